"""WinoGrande's items as documents: a pronoun fills the blank, and has one of two antecedents."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.core.partial import Partial, with_partial
from coref_qa.languages.english import agreement, gendered, lexicon
from coref_qa.languages.english.mentions import FUNCTION_WORDS, PRONOUNS
from coref_qa.text.segmentation.segment import segment, word_span

FILES = {
    "train": "train_l.jsonl|train-00000-of-00001.parquet",
    "dev": "dev.jsonl|validation-00000-of-00001.parquet",
}
_COLUMNS = ["sentence", "option1", "option2", "answer"]
_BLANK = re.compile(r"(?P<article>\b[Tt]he\s+)?_(?P<clitic>\s*['’]s\b)?")
# As subject, object and possessive.
_HE, _SHE = ("he", "him", "his"), ("she", "her", "her")
_IT, _THEY = ("it", "it", "its"), ("they", "them", "their")
_BEFORE_A_SUBJECT = lexicon.CONJUNCTIONS | lexicon.words("since as after before until")
_VERB_NUMBER = dict.fromkeys(("is", "was", "has", "does"), _IT) | dict.fromkeys(
    ("are", "were", "have"), _THEY
)
_MODIFIERS = 2


def records(file: Path) -> list[dict[str, str]]:
    """From the authors' JSON lines, or from the hub's Parquet."""
    from pyarrow import ArrowException, json, parquet

    try:
        table = parquet.read_table(file) if file.suffix == ".parquet" else json.read_json(file)
        rows = table.select(_COLUMNS).to_pylist()
    except (ArrowException, KeyError) as error:
        raise CorefError(f"{file}: not a split of WinoGrande ({error})") from error
    for number, row in enumerate(rows, 1):
        if missing := [key for key, value in row.items() if not isinstance(value, str)]:
            raise CorefError(f"{file}: item {number} has no text for {missing[0]}")
    return rows


def items(root: Path) -> Iterator[Document]:
    skipped = 0
    for split, names in FILES.items():
        file = next(path for name in names.split("|") if (path := root / "winogrande" / name).is_file())
        for number, row in enumerate(records(file), 1):
            if document := item(row, f"winogrande_{split}_{number}"):
                yield document
            else:
                skipped += 1
    if skipped:
        notice = f"winogrande: left out {skipped} items in which no pronoun could stand for both options"
        warnings.warn(notice, CorefWarning, stacklevel=1)


def item(row: dict[str, str], id: str) -> Document | None:
    """None unless one pronoun fits the blank whichever option is meant, and both come before it."""
    sentence, options = row["sentence"], [row["option1"], row["option2"]]
    if not (blank := _BLANK.search(sentence)) or not (pronoun := _pronoun(blank, options)):
        return None
    text = sentence[: blank.start()] + pronoun + sentence[blank.end() :]
    found = [[at.span() for at in re.finditer(rf"(?i)\b{re.escape(o)}s?\b", text)] for o in options]
    own = (blank.start(), blank.start() + len(pronoun))
    if not all(spans and spans[0] < own for spans in found):
        return None
    document = segment(text, id=id, boundaries=[own, *found[0], *found[1]])
    clusters = [{_phrase(document, word_span(document, *span)) for span in spans} for spans in found]
    clusters[int(row["answer"]) - 1].add(word_span(document, *own))
    if any(a < d and c < b for a, b in clusters[0] for c, d in clusters[1]):
        return None
    # Both options always agree with the pronoun. With no other wrong answer, a model unlearns agreement.
    pronouns = {(at, at + 1) for at, word in enumerate(document.words) if word.lower() in PRONOUNS}
    partial = Partial(complete=True, rough=True, unknown=sorted(pronouns.difference(*clusters)))
    return with_partial(document.with_clusters(clusters), partial)


def _pronoun(blank: re.Match[str], options: list[str]) -> str | None:
    before, after = blank.string[: blank.start()].strip(), blank.string[blank.end() :].split()
    previous, following = "".join(before.lower().split()[-1:]), "".join(after[:1]).lower().rstrip(".,")
    if not (forms := _forms(options, following, thing=bool(blank["article"]))):
        return None
    if previous in lexicon.ARTICLES or following in ("one", "ones"):
        return None
    opens = not before or before[-1] in ".!?"
    if blank["clitic"]:
        pronoun = forms[2]
    elif not following:
        pronoun = forms[1]
    elif opens or previous in _BEFORE_A_SUBJECT or previous[-1] in ",;" or _is_verb(following):
        pronoun = forms[0]
    elif following in FUNCTION_WORDS:
        pronoun = forms[1]
    else:  # "the hair in _ beard" lacks its "'s", and "gave _ money" does not
        return None
    return pronoun.capitalize() if opens else pronoun


def _is_verb(word: str) -> bool:
    return word in lexicon.AUXILIARIES or lexicon.is_past(word)


def _forms(options: list[str], following: str, *, thing: bool) -> tuple[str, str, str] | None:
    if thing:
        numbers = {agreement.of_phrase(option.lower().split(), name=False).number for option in options}
        return (
            None
            if len(numbers) > 1
            else _VERB_NUMBER.get(following, _THEY if agreement.PLURAL in numbers else _IT)
        )
    # An item's two names are of one gender, so it is enough to know either.
    names = {option.lower() for option in options}
    masculine, feminine = (
        bool(names & {*side}) for side in (gendered.FIRST_NAMES, gendered.FIRST_NAMES.values())
    )
    return None if masculine == feminine else _HE if masculine else _SHE


def _phrase(document: Document, span: Span) -> Span:
    """With its determiner, if only a few modifiers lie between."""
    if document.words[span[0]].istitle():
        return span
    for start in range(span[0] - 1, max(-1, span[0] - _MODIFIERS - 2), -1):
        word = document.words[start].lower()
        if word in lexicon.DETERMINERS - {"that"}:
            return start, span[1]
        if word in FUNCTION_WORDS or not word.isalpha() or lexicon.is_past(word):
            break
    return span
