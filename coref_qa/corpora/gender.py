"""Two corpora about people's pronouns: GICoref and gold BUG. Neither has published splits."""

import csv
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from coref_qa import formats
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.core.partial import Partial, with_partial
from coref_qa.languages.english import lexicon

_COLUMNS = {
    "sentence_text": str,
    "profession": str,
    "g": str,
    "profession_first_index": int,
    "g_first_index": int,
}


def _split(name: str, one_in: int) -> str:
    return "train" if zlib.crc32(name.encode()) % one_in else "dev"


def gicoref(root: Path) -> Iterator[Document]:
    """It marks every mention of a person, and no thing. Two versions of a text share a split."""
    seen = set()
    for document in formats.iter_documents(root / "into_inclusivecoref/GICoref/coref.combo.conll", "conll"):
        if document.text in seen:
            warnings.warn(f"gicoref: left out {document.id}, a repeated text", CorefWarning, stacklevel=1)
            continue
        seen.add(document.text)
        id = f"gicoref_{_split(document.id.removesuffix('_v2'), 6)}_{document.id}"
        yield with_partial(replace(document, id=id, meta={}), Partial(complete=True, rough=True))


def bug_records(file: Path) -> list[dict[str, Any]]:
    try:
        with file.open(encoding="utf-8-sig", newline="") as lines:
            return [{key: kind(row[key]) for key, kind in _COLUMNS.items()} for row in csv.DictReader(lines)]
    except (ValueError, KeyError, TypeError, csv.Error) as error:
        raise CorefError(f"{file}: not gold BUG ({error!r})") from error


def bug(root: Path) -> Iterator[Document]:
    """One link a sentence, from a pronoun to a profession."""
    skipped = 0
    for number, row in enumerate(bug_records(root / "BUG/gold_BUG.csv"), 1):
        words = row["sentence_text"].split()
        lower, noun, pronoun = [w.lower() for w in words], row["profession_first_index"], row["g_first_index"]
        if lower[noun : noun + 1] + lower[pronoun : pronoun + 1] != [
            row["profession"].lower(),
            row["g"].lower(),
        ]:
            skipped += 1
            continue
        start = noun
        for at in range(noun - 1, max(-1, noun - 5), -1):
            if lower[at] in lexicon.DETERMINERS - {"that"}:
                start = at
            if start == at or lower[at] in lexicon.PREPOSITIONS or not lower[at][0].isalnum():
                break
        document = Document.from_words([words], id=f"bug_{_split(' '.join(words), 10)}_{number}")
        linked = document.with_clusters([[(start, noun + 1), (pronoun, pronoun + 1)]])
        yield with_partial(linked, Partial(rough=True))
    if skipped:
        notice = f"bug: left out {skipped} items whose words are not where their columns say"
        warnings.warn(notice, CorefWarning, stacklevel=1)
