"""What the JSON formats share: a record a document, as lines, an array or indented objects."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TextIO

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.formats.mentions import Tagged, with_mentions
from coref_qa.formats.source import Source
from coref_qa.text.segmentation.segment import segment

_SPACE = re.compile(r"[ \t\r\n]*")
# JSON allows these raw, but many readers of JSON lines would break the line at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
# Letters of the scripts that put spaces between words.
_TWO_LETTERS = re.compile(r"[^\W\d_\u0e00-\u1dff\u2e80-\U0010ffff]{2}")
_ID_KEYS = ("id", "doc_key")
CLUSTER_KEYS = ("clusters", "predicted_clusters", "clusters_token_offsets")
"""Where a record may have its clusters: the gold first, then e2e-coref's and Maverick's predictions."""
_VIEW = re.compile(r"(predicted_)?clusters(_(strings|text|(char|token)_(offsets|text)))?")
_DEEPEST = 100  # of lists and objects within each other; Python fails to copy or write a few hundred
IF_WORDS = "if the spans count words, as Maverick's do, give --from e2e"


@dataclass(frozen=True)
class Record:
    """One JSON object. Its methods raise bare errors, which ``read`` locates."""

    fields: dict[str, Any]
    source: Source
    line: int

    def id(self) -> str:
        name = next((self.fields[key] for key in _ID_KEYS if self.fields.get(key) is not None), "")
        if not isinstance(name, str | int | float):
            raise CorefError(f"a document's id must be a string or a number, not {shown(name)}")
        return str(name)

    def text(self) -> str:
        if "text" not in self.fields:
            raise CorefError(
                f'no "text" among the keys {shown(list(self.fields))}; predict takes --text-field'
            )
        if not isinstance(text := self.fields["text"], str):
            raise CorefError(f'"text" must be a string, not {shown(text)}')
        return text

    def mentions(self) -> list[tuple[int, Any]]:
        """Each mention as the file has it, with its cluster's index."""
        keys = [key for key in CLUSTER_KEYS if self.fields.get(key) is not None]
        if not keys:
            return []
        if len(keys) > 1 and self.source.role == "response":
            keys = [key for key in keys if key != "clusters"]
        elif len(keys) > 1 and not self.source.role:
            self.source.warn_once(
                f'"{keys[0]}" is read and "{keys[1]}" is not; only score reads that, from a response file',
                self.line,
            )
        clusters = self.fields[keys[0]]
        if not isinstance(clusters, list) or not all(isinstance(cluster, list) for cluster in clusters):
            raise CorefError(f'"{keys[0]}" must be a list of lists of mentions, not {shown(clusters)}')
        return [(index, mention) for index, cluster in enumerate(clusters) for mention in cluster]

    def segment(self, text: str, spans: list[Span], *, verified: bool = False) -> Document:
        """Split a text around its mentions. ``verified`` says that each was checked against a quotation."""
        document = segment(text, id=self.id(), boundaries=spans, language=self.source.language)
        edges = sorted({edge for span in spans for edge in span if edge and not verified})
        if inside := [edge for edge in edges if _TWO_LETTERS.match(text, edge - 1)]:
            # Offsets in bytes, in UTF-16 units or into another copy of the text show up this way.
            near = f"{text[max(inside[0] - 10, 0) : inside[0]]}|{text[inside[0] : inside[0] + 10]}"
            self.source.warn(
                f"check that offsets count code points, or {IF_WORDS}; "
                f"mention edges inside a word, as in {near!r}: {len(inside)}",
                self.line,
            )
        return document

    def cluster(self, document: Document, mentions: list[tuple[int, Span]]) -> Document:
        return with_mentions(document, (Tagged(*mention, self.line) for mention in mentions), self.source)

    def with_extras(self, document: Document, known: Collection[str]) -> Document:
        """Keep the user's own keys in ``meta["extra"]``. Other views of the clusters would go stale."""
        used = next((key for key in _ID_KEYS if self.fields.get(key) is not None), None)
        extra = {
            key: value
            for key, value in self.fields.items()
            if key not in known and key != used and (key not in _ID_KEYS or value is not None)
            if not (_VIEW.fullmatch(key) and (value is None or isinstance(value, list)))
        }
        meta = {**document.meta, "extra": extra} if extra else dict(document.meta)
        if used and not isinstance(self.fields[used], str):
            meta["numbered"] = self.fields[used]
        return replace(document, meta=meta)


def id_of(document: Document) -> str | float:
    """A number again, if that is what the document's record had."""
    number = document.meta.get("numbered")
    return number if isinstance(number, int | float) and str(number) == document.id else document.id


def has_sentences(fields: dict[str, Any]) -> bool:
    """Whether ``sentences`` holds lists of words."""
    sentences = fields.get("sentences")
    return isinstance(sentences, list) and bool(sentences) and all(isinstance(s, list) for s in sentences)


def counts_words(fields: dict[str, Any]) -> bool:
    """Whether a record that has a text shows that its spans count words."""
    tokens = fields.get("tokens")
    worded = isinstance(tokens, list) and bool(tokens) and all(isinstance(token, str) for token in tokens)
    return worded or "clusters_token_offsets" in fields


class Value(NamedTuple):
    """A JSON value with its line and its own spelling. A text alone, in an array of them, has no spelling."""

    line: int
    fields: Any
    raw: str


def read(source: Source, annotation: bool, parse: Callable[[Record, bool], Document]) -> Iterator[Document]:
    for index, value in enumerate(values(source)):
        if isinstance(value, CorefError):
            source.reject(value)
            continue
        try:
            if not isinstance(value.fields, dict):
                raise CorefError(f"a document must be a JSON object, not {shown(value.fields)}")
            document = parse(Record(value.fields, source, value.line), annotation)
        except CorefError as error:
            source.reject(source.error(str(error), value.line))
        else:
            yield source.named(document, index)


def _is_by_line(source: Source) -> bool:
    first = list(islice((line for _, line in source.lines() if line.strip()), 2))
    opens, closes = first and first[0].lstrip().startswith("{"), first and first[0].rstrip().endswith("}")
    return bool(opens and (closes or first[-1].startswith("{")))


def values(source: Source) -> Iterator[Value | CorefError]:
    """Broken JSON is an error in its place. JSON lines go on after it, while an array cannot."""
    by_line = _is_by_line(source)
    for number, text in source.lines() if by_line else [(1, source.text())]:
        try:
            yield from _scan(text, number, source, texts=not by_line) if text.strip() else ()
        except CorefError as error:
            if not by_line:
                raise
            yield error


def _scan(text: str, first_line: int, source: Source, *, texts: bool) -> Iterator[Value]:
    """The values in a text, or in its arrays, one at a time so that each has its line.

    With ``texts``, a string in the first array is a text. In later ones it would be a word.
    """
    decoder = json.JSONDecoder()
    line, counted = first_line, 0
    in_array = False

    def skip(position: int) -> int:
        space = _SPACE.match(text, position)
        return space.end() if space else position

    position = skip(0)
    try:
        while position < len(text) or in_array:
            if text.startswith("]" if in_array else "[", position):
                in_array, texts, position = not in_array, texts and not in_array, skip(position + 1)
                continue
            line, counted = line + text.count("\n", counted, position), position
            value, end = decoder.raw_decode(text, position)
            raw, position = text[position:end], skip(end)
            if in_array and text.startswith(",", position):
                position = skip(position + 1)
            elif in_array and not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            if raw.count("[") + raw.count("{") > _DEEPEST and _too_deep(value):
                raise RecursionError
            alone = texts and in_array and isinstance(value, str)
            yield Value(line, {"text": value}, "") if alone else Value(line, value, raw)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise source.error(cause, first_line + error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise source.error("the JSON nests too deeply or holds too long a number", line) from None


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        inner = (
            own.values() if isinstance(own, dict) else own for own in level if isinstance(own, dict | list)
        )
        level = [each for own in inner for each in own]
    return bool(level)


def pair(value: Any, what: str) -> Span:
    """Two whole numbers. Data frames write them as 3.0."""
    if isinstance(value, list) and len(value) == 2:
        if type(value[0]) is type(value[1]) is int:
            return value[0], value[1]
        if all(type(edge) is int or (type(edge) is float and edge.is_integer()) for edge in value):
            return int(value[0]), int(value[1])
    raise CorefError(f"{what} must be two whole numbers, not {shown(value)}")


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."


def write(fields: dict[str, Any], stream: TextIO, extra: dict[str, Any] | None = None) -> None:
    fields = fields | {key: value for key, value in (extra or {}).items() if key not in fields}
    try:
        line = json.dumps(fields, ensure_ascii=False)
    except TypeError as error:
        raise CorefError(f"a document's meta may hold only JSON values: {error}") from None
    stream.write((line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n")
