"""Extractive question answering, for the first stages of training: SQuAD 2.0 and Quoref."""

from __future__ import annotations

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from coref_qa.corpora.cache import fetched
from coref_qa.corpora.table import to_dataset
from coref_qa.errors import CorefError, CorefWarning, locate
from coref_qa.formats.source import open_source

if TYPE_CHECKING:
    from datasets import DatasetDict


class Answer(TypedDict):
    text: str
    start_char: int
    end_char: int


class Question(TypedDict):
    """``answers`` are alternatives, or the parts of one answer if ``multi_span``. Empty: unanswerable."""

    id: str
    title: str
    context: str
    question: str
    answers: list[Answer]
    multi_span: bool


def squad() -> DatasetDict:
    """SQuAD 2.0 (Rajpurkar et al. 2018): ``dev``, and ``train`` if it was fetched."""
    return _load(fetched("squad") / "squad")


def quoref() -> DatasetDict:
    """Quoref (Dasigi et al. 2019): ``dev``, and ``train`` if it was fetched."""
    return _load(fetched("quoref") / "quoref")


def _load(folder: Path) -> DatasetDict:
    import pyarrow as pa
    from datasets import DatasetDict

    answer = pa.struct({"text": pa.string(), "start_char": pa.int32(), "end_char": pa.int32()})
    schema = pa.schema(
        dict.fromkeys(("id", "title", "context", "question"), pa.string())
        | {"answers": pa.list_(answer), "multi_span": pa.bool_()}
    )
    splits = {}
    for split in ("train", "dev"):
        # The largest, so that the whole set wins over a sample of it.
        if path := max(folder.glob(f"*{split}*.json"), key=lambda path: path.stat().st_size, default=None):
            splits[split] = to_dataset(pa.Table.from_pylist(read_questions(path), schema))
    return DatasetDict(splits)


def read_questions(path: str | Path) -> list[Question]:
    """A file in SQuAD's JSON layout. Every answer that it returns is exactly at its offsets."""
    faults: Counter[str] = Counter()
    try:
        with open_source(path) as source:
            questions = list(_questions(json.loads(source.text()), faults))
    except json.JSONDecodeError as error:
        raise CorefError(locate(f"not JSON: {error.msg}", path, error.lineno)) from error
    except (KeyError, TypeError, AttributeError) as error:
        raise CorefError(locate(f"not in the layout of SQuAD ({error!r})", path)) from error
    if not questions:
        raise CorefError(locate("holds no questions", path))
    for fault, count in faults.items():
        warnings.warn(locate(f"{fault}: {count}", path), CorefWarning, stacklevel=2)
    return questions


def _questions(content: Any, faults: Counter[str]) -> Iterator[Question]:
    for article in content["data"]:
        for paragraph in article["paragraphs"]:
            context = paragraph["context"]
            for item in paragraph["qas"]:
                found = [_find(context, a["text"], a["answer_start"], faults) for a in item["answers"]]
                spans = [span for span in dict.fromkeys(found) if span]
                # Only Quoref names its contexts; SQuAD's several answers are those of several people.
                multi_span = "context_id" in paragraph and len(set(found)) > 1
                if None in found and (multi_span or not spans):
                    faults["questions left out because their answer is not in the passage"] += 1
                    continue
                yield Question(
                    id=str(item["id"]),
                    title=article.get("title", ""),
                    context=context,
                    question=item["question"],
                    answers=[Answer(text=context[s:e], start_char=s, end_char=e) for s, e in spans],
                    multi_span=multi_span,
                )


def _find(context: str, text: str, start: int, faults: Counter[str]) -> tuple[int, int] | None:
    if not (text and start >= 0 and context.startswith(text, start)):
        places = [match.start() for match in re.finditer(re.escape(text), context)] if text else []
        if not places:
            faults["answers left out because they are not in the passage"] += 1
            return None
        faults["answer offsets moved to the nearest place of their text"] += 1
        start = min(places, key=lambda place: abs(place - start))
    return start, start + len(text)
