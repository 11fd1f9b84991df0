"""Learning curves as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from coref_qa.core.files import atomic
from coref_qa.metrics.error_plot import check_plot

Curve = Sequence[Mapping[str, float]]
# Told apart by marker as well as hue.
_COLOURS = ("#000000", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f7f7f", "#6a3d9a")
_MARKERS = "os^vDPX<>"


def plot(panels: Mapping[str, Mapping[str, Curve]], path: Path) -> None:
    """Draw titled panels side by side, each with named curves. A curve of one point is a level line."""
    check_plot(path)
    # Not pyplot, which needs a display and keeps global state.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(2.4 + 3.9 * len(panels), 3.8), layout="constrained")
    names = list(dict.fromkeys(name for curves in panels.values() for name in curves))
    row, lines = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], {}
    for axes, (title, curves) in zip(row, panels.items(), strict=True):
        for name, curve in curves.items():
            n = names.index(name) % len(_COLOURS)
            x, y = ([point[key] for point in curve] for key in ("questions", "conll"))
            if len(curve) == 1:
                lines[name] = axes.axhline(y[0], color=_COLOURS[n], linestyle="--", linewidth=1)
            else:
                (lines[name],) = axes.plot(
                    x, y, color=_COLOURS[n], marker=_MARKERS[n], markersize=3.5, lw=1.2
                )
        axes.set_title(title, loc="left")
        axes.set_xlabel("simulated answers")
        axes.grid(axis="y", color="#e6e6e6")
        axes.spines[["top", "right"]].set_visible(False)
    row[0].set_ylabel("CoNLL F1")
    figure.legend(lines.values(), lines.keys(), loc="outside right center", frameon=False)
    with atomic(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=90)
