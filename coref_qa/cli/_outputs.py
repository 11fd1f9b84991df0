"""What ``predict`` can write, and which of them it is asked for."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO

from coref_qa.cli._io import View
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.formats import WRITABLE
from coref_qa.formats.detect import JSON, kind_of_suffix
from coref_qa.formats.tables import TABLES, writing
from coref_qa.formats.writing import format_for
from coref_qa.jobs.inputs import Inputs

if TYPE_CHECKING:
    from coref_qa.api.prediction import Prediction
    from coref_qa.render.gold import GoldSet

OUTPUTS = ("pretty", "resolved", "html", *WRITABLE, *TABLES)


def default_output(out: str | None, inputs: Inputs, *, folder: bool) -> str:
    """That of the output's suffix. With none, a table comes back as what it was."""
    if out and out != "-" and not folder:
        if (kind := kind_of_suffix(out)) in ("html", *TABLES):
            return str(kind)
        try:
            return format_for(out)
        except CorefError:
            return "pretty"
    formats = set(inputs.formats.values())
    if inputs.tables != inputs.own or len(formats) != 1:
        return "pretty"
    format = formats.pop()
    return "jsonl" if format == JSON or (format == "parquet" and not folder) else str(format)


def table_view(format: str) -> View:
    return View(f".{format}", partial(writing.dump, format=format), partial(writing.save, format=format))


def view(to: str, gold: "GoldSet | None") -> View | str:
    views = {
        "pretty": View(".pretty.txt", _pretty),
        "resolved": View(".resolved.txt", _resolved),
        "html": View(".html", partial(_html, gold=gold)),
    }
    return views.get(to, to)


def _pretty(documents: Iterable[Document], stream: TextIO) -> None:
    from coref_qa.render.terminal import show

    for document in documents:
        show(document, stream)


def _resolved(results: Iterable[tuple[str, Any]], stream: TextIO) -> None:
    for number, (text, _) in enumerate(results):
        stream.write("\n" * bool(number) + text + "\n" * (not text.endswith("\n")))


def _html(results: Iterable[dict[str, "Prediction"]], stream: TextIO, gold: "GoldSet | None") -> None:
    from coref_qa.api.comparison import compare
    from coref_qa.render.page import Inspector, write_page

    def inspectors(predictions: dict[str, "Prediction"]) -> list[Inspector]:
        first, *others = predictions.values()
        key = gold.find(first.document) if gold else None
        return compare(predictions, key).inspectors if others else [first.inspect(key)]

    write_page(chain.from_iterable(map(inspectors, results)), stream)
