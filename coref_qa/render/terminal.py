"""A resolved document for a terminal: numbered brackets, in colour where there is any."""

import re
from collections import Counter
from typing import TextIO

from rich.console import Console
from rich.text import Text

from coref_qa.core.document import Document
from coref_qa.core.explanation import printable
from coref_qa.render.marks import marked

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_WORDINGS = 6


def show(document: Document, stream: TextIO) -> None:
    page = Text()
    if document.id:
        page.append(printable(document.id) + "\n", "bold underline")
    styles = [""]
    for piece in marked(document):
        if isinstance(piece, str):
            page.append(_CONTROL.sub("\ufffd", re.sub(r"\r\n?", "\n", piece)), styles[-1])
        elif piece.opens:
            styles.append(_style(piece.entity))
            page.append("[", styles[-1])
        else:
            page.append("]" + str(piece.entity).translate(_SUBSCRIPTS), styles.pop())
    page.rstrip()
    page.append("\n\n" if document.clusters else "\n\nNo coreference found.\n")
    for number, cluster in enumerate(document.clusters, 1):
        counts = Counter(printable(mention.text) for mention in cluster)
        wordings = [text + f" ×{count}" * (count > 1) for text, count in counts.items()]
        more = [f"and {len(wordings) - _WORDINGS} more"] * (len(wordings) > _WORDINGS)
        page.append(f"{number:>3}", _style(number)).append(f"  {' · '.join(wordings[:_WORDINGS] + more)}\n")
    console = Console(file=stream, soft_wrap=True)
    # A line at a time: rich is quadratic in the styled spans of one text.
    for line in page.split(allow_blank=True):
        console.print(line)


def _style(entity: int) -> str:
    return f"bold {_COLOURS[(entity - 1) % len(_COLOURS)]}"
