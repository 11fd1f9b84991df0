"""How sure a model is that a mention is of the entity that its cluster is named after."""

from collections.abc import Sequence
from dataclasses import dataclass

from coref_qa.core.document import Span
from coref_qa.core.ranking import EPSILON, Ranking
from coref_qa.text.rewrite.confidence import Confidence
from coref_qa.text.rewrite.passage import Passage


@dataclass(frozen=True)
class Evidence:
    """What a document's clusters rest on. ``learned`` is whether the model learned the text's language."""

    ranking: Ranking
    must_link: Sequence[tuple[Span, Span]] = ()
    learned: bool = True

    def __call__(self, passage: Passage) -> Confidence:
        ranking, spans = self.ranking, list(self.ranking.rows)
        told = {max(pair): min(pair) for pair in self.must_link if pair[0] != pair[1]}

        def answers(span: Span) -> list[tuple[Span, float]]:
            if span in told:
                return [(told[span], 1.0)]
            rows, scores = ranking.ranked(ranking.rows[span])
            chances = zip(rows.tolist(), scores[:, -1].tolist(), strict=True)
            return [(spans[row], chance) for row, chance in chances if row != EPSILON]

        chosen = passage.document.meta["links"]
        links = [(tuple(link["mention"]), tuple(link["antecedent"]), link["confidence"]) for link in chosen]
        return Confidence(passage, [*links, *((*pair, 1.0) for pair in self.must_link)], answers)
