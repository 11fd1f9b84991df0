"""A resolved document as HTML that needs nothing from the network."""

from collections.abc import Iterable
from html import escape
from typing import TextIO

from coref_qa.document import Document
from coref_qa.render.marks import marked

_GOLDEN_ANGLE = 137.5


def fragment(document: Document) -> str:
    pieces = []
    for piece in marked(document):
        if isinstance(piece, str):
            pieces.append(escape(piece))
        elif piece.opens:
            colour = f"hsl({piece.entity * _GOLDEN_ANGLE % 360:.0f} 80% 55% / 0.3)"
            pieces.append(f'<span style="background:{colour};border-radius:.25em;padding:.1em .2em">')
        else:
            pieces.append(f"<sub>{piece.entity}</sub></span>")
    return (
        f'<div dir="auto" style="white-space:pre-wrap;line-height:1.9;max-width:50em">{"".join(pieces)}</div>'
    )


def write_page(documents: Iterable[Document], stream: TextIO) -> None:
    stream.write('<!doctype html>\n<meta charset="utf-8">\n<meta name="color-scheme" content="light dark">\n')
    stream.write('<title>coref-qa</title>\n<body style="font-family:system-ui;margin:2em">\n')
    for document in documents:
        stream.write(f"<h2>{escape(document.id)}</h2>\n{fragment(document)}\n")
