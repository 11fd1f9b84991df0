"""Mentions are marked in a text as [1 Orla], where the number names the cluster."""

import re

from coref_qa.text.segmentation.markup import segment_markup
from coref_qa.text.segmentation.segment import segment, word_span


def parse(marked, markup=None):
    text, open_mentions, clusters = "", [], {}
    for piece in re.split(r"(\[\d |\])", marked):
        if re.fullmatch(r"\[\d ", piece):
            open_mentions.append((piece, len(text)))
        elif piece == "]" and open_mentions:
            label, start = open_mentions.pop()
            clusters.setdefault(label, []).append((start, len(text)))
        else:
            text += piece
    known = [span for spans in clusters.values() for span in spans]
    document = segment_markup(text, markup, boundaries=known) if markup else segment(text, boundaries=known)
    return document.with_clusters([word_span(document, *s) for s in spans] for spans in clusters.values())


def table(rows):
    """Each line is a marked text and, after "=>", how its resolved text ends. The rest is unchanged."""
    return [row.strip().replace("\\n", "\n") for row in rows.strip().splitlines()]


def transcript(text):
    """Every word that is spelt like a first or second person is a mention, as for a careless model."""
    document = segment_markup(text, "transcript")
    spoken = ("i", "me", "my", "mine", "myself", "you", "your")
    return document.with_clusters(
        [(n, n + 1)] for n, word in enumerate(document.words) if word.lower() in spoken
    )
