"""An error analysis as one picture."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic

_SUFFIXES = (".png", ".svg", ".pdf")
# Told apart by lightness as well as hue.
_TYPES = {"pronoun": "#3b2a6b", "name": "#9a7fc7", "nominal": "#d9cdee"}
_OUTCOMES = {"right": "#1b6ca8", "wrong": "#d9622b", "unlinked": "#f2c078", "undetected": "#dddddd"}
_TITLES = {"type": "mention type", "distance": "distance in sentences", "genre": "genre"}


def check_plot(path: Path) -> None:
    """Raise now what would stop ``plot`` later."""
    if path.suffix.lower() not in _SUFFIXES:
        raise CorefError(f"{path}: a plot's name must end in {', '.join(_SUFFIXES)}")
    if find_spec("matplotlib") is None:
        raise CorefError("plotting needs matplotlib; install it with: pip install 'coref-qa[plot]'")


def plot(errors: dict[str, Any], path: Path) -> None:
    """Draw what ``analyse`` returned."""
    check_plot(path)
    # Not pyplot, which needs a display and keeps global state.
    from matplotlib.figure import Figure

    links = {by: errors["links"][by] for by in _TITLES if errors["links"][by]}
    layout: Any = [["classes", "genre"], ["type", "distance"]]
    if "genre" not in links:
        layout[0][1] = "classes"
    heights = [max(len(errors["classes"]), len(links.get("genre", ()))), 5]
    figure = Figure(figsize=(11, 2.2 + 0.3 * sum(heights)), layout="constrained")
    panels = figure.subplot_mosaic(layout, height_ratios=heights)

    _classes(panels["classes"], errors["classes"])
    for by, groups in links.items():
        _links(panels[by], groups, f"Link accuracy by {_TITLES[by]}")
    handles = panels["type"].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=len(_OUTCOMES), frameon=False)
    with atomic(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=130)


def _classes(axes: Any, classes: dict[str, Any]) -> None:
    labels = [name.replace("_", " ") for name in classes]
    counts = [found["count"] for found in classes.values()]
    parts = {name: [found[name] for found in classes.values()] for name in _TYPES}
    _stack(axes, labels, parts, _TYPES, [f"{count:,}" for count in counts])
    axes.set_xlim(0, 1.15 * max(1, *counts))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set_title("Errors by class", loc="left")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.07), ncols=len(_TYPES), frameon=False)


def _links(axes: Any, groups: dict[str, Any], title: str) -> None:
    labels = [f"{name} ({tally['links']:,})" for name, tally in groups.items()]
    parts = {name: [100 * t[name] / max(1, t["links"]) for t in groups.values()] for name in _OUTCOMES}
    notes = [f"{tally['accuracy']:.0f}%" if tally["links"] else "" for tally in groups.values()]
    _stack(axes, labels, parts, _OUTCOMES, notes)
    axes.set(
        xlim=(0, 112), xticks=range(0, 101, 25), xlabel="% of the key's links (their number in brackets)"
    )
    axes.set_title(title, loc="left")


def _stack(
    axes: Any, labels: list[str], parts: dict[str, list[float]], colours: dict[str, str], notes: list[str]
) -> None:
    left = [0.0] * len(labels)
    for name, widths in parts.items():
        bars = axes.barh(labels, widths, left=left, color=colours[name], label=name)
        left = [a + b for a, b in zip(left, widths, strict=True)]
    axes.bar_label(bars, notes, padding=4)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
