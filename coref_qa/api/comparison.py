"""Where several predictions of one text disagree."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.api.prediction import Prediction
from coref_qa.core.document import Mention, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.ranking import EPSILON
from coref_qa.formats.writing import text_file
from coref_qa.render.faults import characters
from coref_qa.render.gold import GoldSet, GoldSource, Key
from coref_qa.render.page import Inspector, fragment, write_page
from coref_qa.render.queries import Disputes, Stand

if TYPE_CHECKING:
    import pandas as pd

_UNASKED = Stand(None, None)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """An inspector for each prediction, with the disputed queries marked. ``len`` counts those."""

    _text: str
    _disputed: Disputes
    _inspectors: dict[str, Inspector]
    _gold: Key | None

    def __len__(self) -> int:
        return len(self._disputed)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each disputed mention and prediction: its antecedent and, with gold, if that is right."""
        import pandas as pd

        rows: list[list[Any]] = []
        for span, stands in self._disputed.items():
            for name, (answer, probability) in stands.items():
                found = [None] * 3 if answer is None else [self._text[slice(*answer)], *answer]
                right = self._gold and self._gold.holds(span, answer)
                rows.append([self._text[slice(*span)], *span, name, *found, probability, right])
        columns = ["mention", "start_char", "end_char", "prediction"]
        columns += ["answer", "answer_start_char", "answer_end_char", "probability", "right"]
        types = dict.fromkeys(columns[5:7], "Int64") | {"probability": float, "right": "boolean"}
        table = pd.DataFrame(rows, columns=columns).astype(types)
        return table.drop(columns="right") if self._gold is None else table

    @property
    def inspectors(self) -> list[Inspector]:
        """One for each prediction. On one page they step together."""
        return list(self._inspectors.values())

    def save(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML file."""
        with text_file(Path(path)) as stream:
            write_page(self.inspectors, stream)

    def __repr__(self) -> str:
        return (
            f"<Comparison of {', '.join(self._inspectors)}: {len(self)} disputed; display it, or to_frame()>"
        )

    def _repr_html_(self) -> str:
        return fragment(self.inspectors)


def compare(predictions: Mapping[str, Prediction], gold: GoldSource | None = None) -> Comparison:
    """Compare two or more predictions of one text, by name. ``gold`` is as in ``Prediction.inspect``.

    Two agree on a mention if neither links it, or if both hold their two antecedents to be one entity.
    """
    if not isinstance(predictions, Mapping) or len(predictions) < 2:
        raise CorefError("compare takes two or more predictions by name, as in {'a': p, 'b': q}")
    named = {str(name): prediction for name, prediction in predictions.items()}
    first = next(iter(named.values()))
    for name, prediction in named.items():
        if not isinstance(prediction, Prediction):
            raise CorefError(f"{name!r} is {type(prediction).__name__}, not the Prediction of one text")
        if prediction.text != first.text:
            raise CorefError(f"{name!r} is a prediction of another text; compare one text at a time")
    links = {name: _stands(prediction) for name, prediction in named.items()}
    entities = {
        name: {_characters(m): number for number, cluster in enumerate(prediction.clusters) for m in cluster}
        for name, prediction in named.items()
    }

    def agree(span: Span, *names: str) -> bool:
        a, b = (links[name].get(span, _UNASKED).answer for name in names)
        return a == b or bool(a and b and all(entities[n].get(a, -1) == entities[n].get(b) for n in names))

    disputed = {
        span: {name: own.get(span, _UNASKED) for name, own in links.items()}
        for span in sorted({span for own in links.values() for span in own})
        if not all(agree(span, *pair) for pair in combinations(named, 2))
    }
    key = None if gold is None else GoldSet(gold).key(first.document)
    inspectors = {
        name: replace(prediction.inspect(), _gold=key, _name=name, _disputed=disputed)
        for name, prediction in named.items()
    }
    return Comparison(first.text, disputed, inspectors, key)


def _stands(prediction: Prediction) -> dict[Span, Stand]:
    ranking, stands = prediction.ranking, {}
    for row, span in enumerate(characters(prediction.document, ranking)):
        answers, scores = ranking.ranked(row)
        stands[span] = Stand(None, float(scores[answers == EPSILON, -1][0]))
    for link in prediction.links:
        stands[_characters(link.mention)] = Stand(_characters(link.antecedent), link.confidence)
    return stands


def _characters(mention: Mention) -> Span:
    return mention.start_char, mention.end_char
