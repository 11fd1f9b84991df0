"""Extractive question answering, for the first stages of training: SQuAD 2.0 and Quoref."""

from __future__ import annotations

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.corpora.cache import fetched
from coref_qa.corpora.table import to_dataset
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


def read_questions(path: str | Path, *, multi_span: bool = False) -> list[Question]:
    """A file in SQuAD's JSON layout. Every answer that it returns is exactly at its offsets.

    Several answers are the parts of one if ``multi_span``, or if the file is Quoref's.
    """
    try:
        with open_source(path) as source:
            content = json.loads(source.text())
    except json.JSONDecodeError as error:
        raise CorefError(locate(f"not JSON: {error.msg}", path, error.lineno)) from error
    return read_rows(_rows(content), path, multi_span=multi_span)


def read_rows(rows: Iterable[Any], path: str | Path, *, multi_span: bool) -> list[Question]:
    """Rows as the Hugging Face Hub has SQuAD: ``answers`` holds lists of ``text`` and ``answer_start``."""
    faults: Counter[str] = Counter()
    questions: list[Question] = []
    read = 0
    try:
        for row in rows:
            if question := _question(row, multi_span, faults):
                questions.append(question)
            read += 1
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise CorefError(
            locate(f"not in the layout of SQuAD at question {read + 1} ({error!r})", path)
        ) from error
    if not questions:
        raise CorefError(locate("holds no questions", path))
    for fault, count in faults.items():
        warnings.warn(locate(f"{fault}: {count}", path), CorefWarning, stacklevel=2)
    return questions


def _rows(content: Any) -> Iterator[dict[str, Any]]:
    for article in content["data"]:
        for paragraph in article["paragraphs"]:
            for item in paragraph["qas"]:
                answers = {
                    key: [answer[key] for answer in item["answers"]] for key in ("text", "answer_start")
                }
                yield {**paragraph, **item, "title": article.get("title", ""), "answers": answers}


def _question(row: Any, multi_span: bool, faults: Counter[str]) -> Question | None:
    context, answers = row["context"], row["answers"]
    if not (context.strip() and row["question"].strip()):
        faults["questions left out because they or their passage are empty"] += 1
        return None
    found = [_find(context, *a, faults) for a in zip(answers["text"], answers["answer_start"], strict=True)]
    spans = [span for span in dict.fromkeys(found) if span]
    # Only Quoref names its contexts; SQuAD's several answers are those of several people.
    parts = (multi_span or "context_id" in row) and len(set(found)) > 1
    if None in found and (parts or not spans):
        faults["questions left out because their answer is not in the passage"] += 1
        return None
    return Question(
        id=str(row["id"]),
        title=row.get("title", ""),
        context=context,
        question=row["question"],
        answers=[Answer(text=context[s:e], start_char=s, end_char=e) for s, e in spans],
        multi_span=parts,
    )


def _find(context: str, text: str, start: int, faults: Counter[str]) -> tuple[int, int] | None:
    text = text if text.strip() else ""
    if not (text and start >= 0 and context.startswith(text, start)):
        places = [match.start() for match in re.finditer(re.escape(text), context)] if text else []
        if not places:
            faults["answers left out because they are not in the passage"] += 1
            return None
        faults["answer offsets moved to the nearest place of their text"] += 1
        start = min(places, key=lambda place: abs(place - start))
    return start, start + len(text)
