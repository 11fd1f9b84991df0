"""Tables as CSV, Markdown or LaTeX, in which a setting's text stays text."""

import csv
import io
import re
import warnings
from collections.abc import Callable
from typing import NamedTuple

from coref_qa.cli._tables import aligned, plain
from coref_qa.core.errors import CorefWarning
from coref_qa.formats.tables.delimited import as_cell

_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LATEX = {sign: rf"\text{name}{{}}" for sign, name in _NAMED.items()} | {
    sign: f"\\{sign}" for sign in "&%$#_{}"
}


class Table(NamedTuple):
    """A header and rows, whose first ``left`` columns are labels and the rest figures."""

    rows: list[list[str]]
    left: int


def written(tables: list[Table], notes: list[str], suffix: str) -> str:
    """Any other suffix than those of ``STYLES`` is plain text."""
    if suffix not in STYLES:
        return "\n\n".join([*(aligned(rows, left=left) for rows, left in tables), "\n".join(notes)]).rstrip()
    for note in notes:
        warnings.warn(note, CorefWarning, stacklevel=2)
    return STYLES[suffix]([Table([[*map(plain, row)] for row in rows], left) for rows, left in tables])


def _csv(tables: list[Table]) -> str:
    """One header, with the columns of all tables, and an interval's two ends apart."""
    records = [dict(zip(rows[0], row, strict=True)) for rows, _ in tables for row in rows[1:]]
    for record in records:
        if (interval := record.pop("95% interval", None)) is not None:
            record["95% low"], _, record["95% high"] = interval.partition(" to ")
    columns = list(dict.fromkeys(name for record in records for name in record))
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(as_cell, columns))
    writer.writerows(
        [as_cell("" if own.get(name) == "-" else own.get(name)) for name in columns] for own in records
    )
    return text.getvalue().removesuffix("\n")


def _markdown(tables: list[Table]) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", cell) for cell in cells) + " |"

    return "\n\n".join(
        "\n".join([line(header), "|" + "---|" * left + "---:|" * (len(header) - left), *map(line, rows)])
        for (header, *rows), left in tables
    )


def _latex(tables: list[Table]) -> str:
    def line(cells: list[str], left: int) -> str:
        texts = ["".join(_LATEX.get(character, character) for character in cell) for cell in cells]
        figures = [re.sub(r"(?<![\w-])([-+])(?=\d)", r"$\1$", text) for text in texts[left:]]
        # After a line's end, a bracket or a star would be read as part of it.
        return " & ".join([re.sub(r"^[\[*]", r"{}\g<0>", text) for text in texts[:left]] + figures) + r" \\"

    blocks = [
        [
            rf"\begin{{tabular}}{{{'l' * left}{'r' * (len(header) - left)}}}",
            *(r"\toprule", line(header, left), r"\midrule", *(line(row, left) for row in rows)),
            *(r"\bottomrule", r"\end{tabular}"),
        ]
        for (header, *rows), left in tables
    ]
    return "% Needs \\usepackage{booktabs}\n" + "\n\n".join(map("\n".join, blocks))


STYLES: dict[str, Callable[[list[Table]], str]] = {".csv": _csv, ".md": _markdown, ".tex": _latex}
