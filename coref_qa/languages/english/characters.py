"""Which of a document's names are one person's: "Orla", "Miss Orla Venn" and not "Mrs. Venn"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from coref_qa.core.document import Document, Span
from coref_qa.languages.english import agreement, gendered, lexicon
from coref_qa.languages.english.agreement import FEMININE, MASCULINE
from coref_qa.languages.english.first_names import stem
from coref_qa.languages.english.mentions import FUNCTION_WORDS, THIRD_PERSON
from coref_qa.languages.name import Name

_EPITHETS = lexicon.words("old young little poor dear")
_TITLES = (
    (gendered.NEUTRAL_TITLES - gendered.BEFORE_PLACES - _EPITHETS)
    | {*gendered.TITLES, *gendered.TITLES.values()}
    | lexicon.words(
        "mr mrs ms miss madam madame monsieur aunt uncle king queen prince princess father mother"
    )
)
_SUFFIXES = {"jr": "jr", "junior": "jr", "sr": "sr", "senior": "sr"} | {n: n for n in ("ii", "iii", "iv")}
_LONGEST = 5  # words
_CLEAR = 0.8
"""A short name goes to a fuller one that has this share of the mentions of all that it could stand for."""


def parsed(words: Sequence[str]) -> Name:
    """Any name. What stands before its title, such as an epithet, is left out."""
    own = [stem(word) for word in words if stem(word)]
    own = own[own[:1] == ["the"] :] or own
    suffix = own.pop() if len(own) > 1 and own[-1] in _SUFFIXES else ""
    at = max((n for n, word in enumerate(own[:-1]) if word in _TITLES or word in _EPITHETS), default=-1)
    gender = agreement.of_phrase(own, name=True).gender if own else 0
    title = own[at] if at >= 0 and own[at] not in _EPITHETS else ""
    return Name(tuple(own[at + 1 :]), title, _SUFFIXES.get(suffix, ""), gender * (gender != agreement.NEUTER))


def name_of(document: Document, span: Span) -> Name | None:
    """None unless the span is a name and nothing else, apart from a title, an epithet or an "'s"."""
    if span[1] - span[0] > _LONGEST or "".join(document.words[slice(*span)]).islower():
        return None
    given = [word for word in document.words[slice(*span)] if stem(word)]
    while given and given[0].lower() in _EPITHETS:
        del given[0]
    titled = len(given) > 1 and stem(given[0]) in _TITLES
    own = tuple(map(stem, given[titled:]))
    if not own or not all(word[0].isupper() for word in given[titled:]):
        return None
    if FUNCTION_WORDS.intersection(own) or (len(own) == 1 and own[0] in _TITLES | gendered.NOUNS.keys()):
        return None
    suffix = _SUFFIXES.get(own[-1], "") if len(own) > 1 else ""
    return Name(own[: len(own) - bool(suffix)], stem(given[0]) if titled else "", suffix)


def characters(
    document: Document, spans: Iterable[Span], antecedents: Mapping[Span, Span]
) -> list[list[Span]]:
    """Those of ``spans`` that name a person, by person. A name that several could have is left out.

    ``antecedents`` has each query's best answer. The pronouns among them show who is a he or a she.
    """
    pronouns: dict[Span, list[str]] = defaultdict(list)
    for (start, end), answer in antecedents.items():
        if end == start + 1 and (word := document.words[start].lower()) in THIRD_PERSON:
            pronouns[answer].append(word)
    places: dict[Name, list[Span]] = defaultdict(list)
    for span in sorted(spans):
        if name := name_of(document, span):
            places[name].append(span)
    gender = {
        name: _gender(name, [p for s in own for p in pronouns.get(s, ())]) for name, own in places.items()
    }
    by_word: dict[str, list[Name]] = defaultdict(list)
    person: dict[Name, Name] = {}  # each name's fullest form
    for name in sorted(places, key=lambda name: (-len(name.words), not name.title, -len(places[name]))):
        if gender[name] == agreement.NEUTER:
            continue
        fuller = Counter[Name]()
        for other in by_word[name.words[0]]:
            if name.shortens(other) and _may_shorten(name, gender[name], other, gender[other]):
                fuller[person[other]] += len(places[other])
        best, count = fuller.most_common(1)[0] if fuller else (name, 0)
        if fuller and count >= _CLEAR * fuller.total() and (gender[best] or best.title):
            person[name] = best
        elif len(places[name]) > fuller.total():  # the text's usual name for somebody
            person[name] = name
        else:
            continue
        for word in set(name.words):
            by_word[word].append(name)
    people: dict[Name, list[Span]] = defaultdict(list)
    for name, fullest in person.items():
        if gender[fullest] or fullest.title:
            people[fullest] += places[name]
    return [sorted(own) for own in people.values()]


def _may_shorten(name: Name, gender: int, other: Name, theirs: int) -> bool:
    if {gender, theirs} == {MASCULINE, FEMININE}:
        return False
    # "Mr. Venn" may be the father of "Mr. Tibor Venn", and "Tibor" is the husband of "Mrs. Tibor Venn".
    by_surname = name.title and (name.words[0] != other.words[0] or name.words == other.words)
    return not by_surname and not (other.title == "mrs" and not name.title and gender != FEMININE)


def _gender(name: Name, pronouns: list[str]) -> int:
    if name.title and (titled := agreement.of_phrase([name.title, "_"], name=True).gender):
        return titled
    votes = Counter(agreement.of_pronoun(pronoun).gender for pronoun in pronouns)
    votes[agreement.of_phrase(name.words, name=True).gender] += 2
    del votes[0]
    return votes.most_common(1)[0][0] if votes else 0
