"""What a resolver returns."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from coref_qa.api.confidence import Evidence
from coref_qa.api.entity import Entity, entities_in, rewriter_for
from coref_qa.api.rewriting import MIN_CONFIDENCE, Rewrite, rewrite
from coref_qa.core.document import Document, Mention
from coref_qa.core.errors import CorefError
from coref_qa.core.explanation import Explanation, answers_to, given
from coref_qa.core.ranking import Ranking
from coref_qa.core.reasons import reason_for
from coref_qa.render.gold import GoldSet, GoldSource
from coref_qa.render.page import Inspector
from coref_qa.text.segmentation.markup import visible

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Link:
    """The model's claim that two mentions corefer, and the probability that it is right.

    If ``calibrated``, that probability was fitted to held-out text. If not, it is the scorer's own.
    """

    mention: Mention
    antecedent: Mention
    confidence: float
    calibrated: bool = True


@dataclass(frozen=True)
class Prediction:
    """A resolved ``document``, and the scores that resolved it."""

    document: Document
    evidence: Evidence = field(compare=False)

    @property
    def ranking(self) -> Ranking:
        """Every query's scores, as arrays."""
        return self.evidence.ranking

    @property
    def language(self) -> str:
        """The ISO 639 code of the language that the text was resolved in."""
        return self.document.language or "en"

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def clusters(self) -> list[list[Mention]]:
        """Entities in order of first mention, each in text order."""
        return self.document.clusters

    @cached_property
    def entities(self) -> list[Entity]:
        """The clusters, each with its name."""
        return entities_in(self.document, rewriter_for(self.document, self.ranking), self.ranking)

    @cached_property
    def links(self) -> list[Link]:
        """The links that the model chose, in text order. Must-links are not among them."""
        mention = self.document.mention
        return [
            Link(
                mention(*link["mention"]),
                mention(*link["antecedent"]),
                link["confidence"],
                link.get("calibrated", True),
            )
            for link in self.document.meta["links"]
        ]

    def resolved_text(self) -> str:
        """The text with third-person pronouns replaced by what they stand for, where that is sure enough."""
        return self.rewrite().text

    def rewrite(
        self, min_confidence: float = MIN_CONFIDENCE, replace: str = "pronouns", style: str = "replace"
    ) -> Rewrite:
        """The resolved text with its edits, and the way from it back to the source.

        Args:
            min_confidence: Edits that are less sure than this, from 0 to 1, are not made.
            replace: ``pronouns``, or ``all`` to expand descriptions and short names too.
            style: ``replace``, or ``annotate`` to keep the mention, as in "She [Orla Venn] sold it".
                Text that is not English is always annotated.
        """
        return rewrite(
            self.document, self.evidence, min_confidence=min_confidence, replace=replace, style=style
        )

    def explain(self, mention: Mention) -> Explanation:
        """The query of one of this prediction's mentions, and its ranked answers."""
        if not isinstance(mention, Mention):
            raise CorefError(f"explain takes a Mention from this prediction, not {type(mention).__name__}")
        answers = answers_to(self.document, self.ranking, mention)
        if answers is None or mention != self.document.mention(mention.start, mention.end):
            raise CorefError(
                f"{mention.text!r} at {mention.start_char} was not a query of this prediction; "
                "use resolver.ask to query any span"
            )
        taken = self.ranking.choices[mention.start, mention.end].answer
        antecedent = self.document.mention(*taken) if taken else None
        cluster = next((cluster for cluster in self.clusters if mention in cluster), [mention])
        shown = visible(self.document)
        query, passage, note = given(shown, self.ranking, shown.mention(mention.start, mention.end))
        reason = reason_for(shown, self.ranking, (mention.start, mention.end))
        return Explanation(mention, query, answers, antecedent, cluster, passage, note, reason)

    def inspect(self, gold: GoldSource | None = None) -> Inspector:
        """The inspector, to display in a notebook or to ``save`` as a page.

        Args:
            gold: The right clusters, against which wrong and missed links are marked: a ``Document``
                of this text however it is split into words, or a path or a list that holds one.
        """
        key = None if gold is None else GoldSet(gold).key(self.document)
        return Inspector(self.document, self.ranking, [entity.name for entity in self.entities], key)

    def to_frame(self) -> "pd.DataFrame":
        """Every answer to every query, ε included, a row each."""
        from coref_qa.render.frame import frame

        return frame(self.document, self.ranking)

    def to_dict(self) -> dict[str, Any]:
        """``id``, ``text``, ``clusters``, ``entities`` and ``links`` as JSON values."""
        return {
            "id": self.document.id,
            "text": self.text,
            "clusters": [[asdict(mention) for mention in cluster] for cluster in self.clusters],
            "entities": [entity.summary() for entity in self.entities],
            "links": [asdict(link) for link in self.links],
        }

    def __repr__(self) -> str:
        shown = [
            [mention.text for mention in cluster[:5]] + [...] * (len(cluster) > 5)
            for cluster in self.clusters[:5]
        ]
        more = f" and {len(self.clusters) - 5} more" if len(self.clusters) > 5 else ""
        return f"<Prediction {shown}{more}>".replace(", Ellipsis]", ", ...]")

    def _repr_html_(self) -> str:
        return self.inspect()._repr_html_()
