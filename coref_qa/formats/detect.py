"""Telling formats apart by content.

Each test asks for a shape that prose does not have, yet little enough of it that a damaged file
still reaches its own reader and gets that reader's error.
"""

import os
import re
from collections import Counter
from itertools import islice, pairwise
from typing import Any

from coref_qa.formats.conll_columns import BLANKS, BRACKETS, is_cell, word_column
from coref_qa.formats.records import CLUSTER_KEYS, counts_words, has_sentences
from coref_qa.formats.source import Source, split_suffix

JSON = "json"
"""Any of the three JSON formats. Each record says which."""

_SAMPLE = 200
# The signs of a format are looked for in this many lines, so a damaged first one does not hide it.
_OPENING = 3
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*(?:"(?:[^"\\]|\\.)*"\s*:|\}\s*\]?\s*$)|\s*\[\s*\]\s*$')
_OUR_KEYS = re.compile(r"""["'](?:id|text|doc_key|sentences|clusters)["']\s*(?::|$)""")
_XML = re.compile(r"\s*<(?:\?xml\b|Document\b|!DOCTYPE Document\b)")
_CONLL = re.compile(
    r"\s*#\s*(?:begin document(?:\s*$|\s*\(|.*;|.* part \d|\s+\S*[\d_/]\S*\s*$)|end document\s*$)"
)
_CONLLU_COMMENT = re.compile(r"#\s*(?:newdoc\s*$|(?:newdoc id|sent_id|global\.(?:Entity|columns))\s*=)")
_CONLLU_ROW = re.compile(r"\d+(?:[-.]\d+)?(?:[ \t]+\S+){5}[ \t]+(?:\d+|_)(?:[ \t]+\S+){2}[ \t]+(?:_|\S+=.*)$")
_BRAT = re.compile(r"T\d+\t\S+ \d+ \d+|R\d+\t\S+ Arg1:|\*\t\S+ T\d")
_TEXTS = re.compile(r'\s*\[\s*"(?:[^"\\]|\\.)*"\s*(?:,\s*"|\]\s*$)')
_HTML = re.compile(r"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype html|html\b)")
_SUBTITLES = re.compile(r"WEBVTT\b|\d+\n\d\d:\d\d:\d\d,\d+ --> ")
_KINDS = {
    **{f".{name}": name for name in ("csv", "tsv", "parquet", "markdown", "html")},
    **{".md": "markdown", ".htm": "html", ".xhtml": "html", ".vtt": "transcript", ".srt": "transcript"},
    ".eml": "eml",
}
_EMAIL = re.compile(
    r"(?=(?s:.*)^From: )(?=(?s:.*)^(?:MIME-Version|Message-ID|Received): )[\w-]+: ", re.M | re.I
)
_UNREAD = {
    "#FORMAT=WebAnno": "WebAnno TSV, which is not read; export CoNLL 2012 from WebAnno or INCEpTION",
    "CoreNLP-to-HTML.xsl": "CoreNLP's XML, which is not read; run it with -outputFormat json",
    "uima/cas.ecore": "UIMA XMI, which is not read; export CoNLL 2012 from WebAnno or INCEpTION",
}
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>")
_NUMBERED_TAG = re.compile(r"(?i)<[a-z][^<>]* id=[^<>]*>")


def format_of_suffix(name: str) -> str | None:
    """What a file's name suggests."""
    suffix = split_suffix(name)[1]
    if suffix.endswith("conll"):
        return "conll"
    by_suffix = {".conllu": "conllu", ".ann": "brat", ".xml": "ecb", ".txt": "text", ".md": "text"}
    return JSON if suffix in (".json", ".jsonl", ".jsonlines", ".ndjson") else by_suffix.get(suffix)


def kind_of_suffix(name: str) -> str | None:
    """The table or the markup that a file's name suggests."""
    return _KINDS.get(split_suffix(name)[1])


def is_parquet(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(5) == b"PAR1\x15" or kind_of_suffix(path) == "parquet"


def detect(source: Source) -> str:
    """The content decides. The suffix only keeps a file that shows no format from passing as prose."""
    lines = list(islice((line[:2000].strip() for _, line in source.lines() if line.strip()), _SAMPLE))
    rows = [line for line in lines if not line.startswith("#")]
    places = [place for place, line in enumerate(lines) if not line.startswith("#")]
    opening = lines[: places[_OPENING]] if len(places) > _OPENING else lines
    start = "\n".join(opening[:20])
    kind = kind_of_suffix(source.path.name) if source.path else None
    for sign, what in _UNREAD.items():
        if any(sign in line and line[0] in "#<" for line in lines[:3]) and kind in (None, "tsv"):
            raise source.error(f"this is {what}")
    if not kind and _EMAIL.match(source.head().lstrip().partition("\n\n")[0]):
        return "eml"
    # A cell or a block of code can hold anything, and so look like any format.
    if kind and kind != "tsv":
        return kind
    if _HTML.match(start) or _SUBTITLES.match(start):
        return "html" if _HTML.match(start) else "transcript"
    if _JSON.match(start) or _TEXTS.match(start) or (not kind and any(map(_is_record, rows[:2]))):
        return JSON
    if _XML.match(start) or any(row.startswith("<token t_id=") for row in rows[:_OPENING]):
        return "ecb"
    if any(_CONLL.match(line) for line in opening) or lines[-1:] == ["#end document"]:
        return "conll"
    if any(_CONLLU_COMMENT.match(line) for line in opening) or any(map(_is_conllu, rows[:_OPENING])):
        return "conllu"
    if any(_BRAT.match(line) for line in rows[:_OPENING]):
        return "brat"
    shaped = _has_conll_shape([row.split() for row in rows])
    if shaped and (sure := _is_conll_table(rows)):
        return "conll"
    format = kind or (format_of_suffix(source.path.name) if source.path else None) or "text"
    if format == "text" and shaped and sure is None:
        source.warn("this may be CoNLL or prose, and is read as prose; give --from conll or --from text")
    elif format == "text" and (kind := _unknown_structure(rows)):
        source.warn(
            f"this looks like {kind} in no known format, and is read as prose; --from text confirms it"
        )
    return format


def _unknown_structure(rows: list[str]) -> str | None:
    most = 0.8 * len(rows)
    # A number, a tab and a sentence are a numbered paragraph.
    if (
        len(rows) > 1
        and sum("\t" in row and not re.fullmatch(r"[\d.)]+\t[^\t]* [^\t]*", row) for row in rows) > most
    ):
        return "tab-separated columns"
    wrapped = rows and _MARKUP.match(rows[0]) and (rows[-1].endswith(">") or _MARKUP.fullmatch(rows[0]))
    return "markup" if wrapped or sum(len(_NUMBERED_TAG.findall(row)) for row in rows) > 1 else None


def _is_record(row: str) -> bool:
    """A line with one of our keys, and at least one of its two ends left."""
    return bool(_OUR_KEYS.search(row)) and (row[0] in "{[" or row[-1] == "}")


def _is_conllu(row: str) -> bool:
    cells = row.split("\t")
    tabbed = len(cells) >= 8 and cells[0].isdecimal() and ("_" in cells or "Entity=" in row)
    return (tabbed or bool(_CONLLU_ROW.match(row))) and not BRACKETS.fullmatch(cells[-1]) and cells[-1] != "-"


def _is_conll_table(lines: list[str]) -> bool | None:
    """Whether rows of CoNLL's shape hold a word each, as verses and steps do not. None if nothing tells."""
    if sum("\t" in line and " " not in line for line in lines) * 2 > len(lines):
        return True
    rows = [line.split() for line in lines]
    word = word_column(rows)
    brackets = any(BRACKETS.fullmatch(row[-1]) for row in rows)
    tags = [cell for row in rows for cell in row[word + 1 : len(row) - is_cell(row[-1])]]
    if not tags:
        return brackets or rows[0][word - 1 : word] == ["0"] or None
    if sum(cell in BLANKS or "*" in cell for cell in tags) * 3 >= len(tags):
        return True
    return brackets and (sum(not cell.islower() for cell in tags) * 2 > len(tags) or None)


def _has_conll_shape(rows: list[list[str]]) -> bool:
    """Rows with no header: a name and two counters, or even columns that end in brackets and blanks."""
    if len(rows) < 2:
        return False
    most = 0.8 * len(rows)
    counted = [row for row in rows if len(row) > 3 and row[1].isdecimal() and row[2].isdecimal()]
    steps = sum(a[:2] == b[:2] and int(b[2]) == int(a[2]) + 1 for a, b in pairwise(counted))
    if len(counted) > most and steps * 2 >= len(counted):
        return True
    even = Counter(map(len, rows)).most_common(1)[0][1] > most
    blanks = sum(len(row) > 1 and row[-1] in BLANKS for row in rows)
    brackets = sum(len(row) > 1 and bool(BRACKETS.fullmatch(row[-1])) for row in rows)
    numbered = sum(row[0].isdigit() for row in rows) > most
    inner = brackets and sum(len(row) > 1 and row[-1].isdecimal() for row in rows)
    if even and blanks + brackets + inner > most:
        return bool(blanks and (brackets or numbered))
    # "0 Orla (1)" and "1 left": nothing at all stands for "no mention".
    return (
        brackets > 0
        and rows[0][0] == "0"
        and numbered
        and all(len(row) == 2 + _ends_in_brackets(row) for row in rows)
    )


def _ends_in_brackets(row: list[str]) -> bool:
    return len(row) > 2 and bool(BRACKETS.fullmatch(row[-1]))


def json_format(fields: dict[str, Any], annotation: bool) -> str:
    """Which JSON format a record is. Without annotation, fastcoref is a subset of jsonl."""
    if "format_version" in fields or "offsets" in fields:
        return "jsonl"
    if "text" not in fields:
        return "e2e" if "sentences" in fields or "tokens" in fields else "jsonl"
    if has_sentences(fields):
        return "e2e"
    listed = [fields[key] for key in CLUSTER_KEYS if isinstance(fields.get(key), list)]
    firsts = [c[0] for clusters in listed for c in clusters if isinstance(c, list) and c]
    if not listed or (firsts and isinstance(firsts[0], dict)):
        return "jsonl"
    if counts_words(fields):
        return "e2e"
    return "fastcoref" if firsts and annotation else "jsonl"
