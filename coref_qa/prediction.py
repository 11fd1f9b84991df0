"""What a resolver returns."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from coref_qa.document import Document, Mention
from coref_qa.errors import CorefError
from coref_qa.explanation import Explanation, Ranking, query_text
from coref_qa.render.page import fragment
from coref_qa.text.resolve import resolved_text


@dataclass(frozen=True)
class Link:
    """The model's claim that two mentions corefer, and the probability that it is right."""

    mention: Mention
    antecedent: Mention
    confidence: float


@dataclass(frozen=True)
class Prediction:
    """A resolved ``document``, and the scores that resolved it."""

    document: Document
    _ranking: Ranking = field(compare=False)

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def clusters(self) -> list[list[Mention]]:
        """Entities in order of first mention, each in text order."""
        return self.document.clusters

    @cached_property
    def links(self) -> list[Link]:
        """The links that the model chose, in text order. Must-links are not among them."""
        mention = self.document.mention
        return [
            Link(mention(*link["mention"]), mention(*link["antecedent"]), link["confidence"])
            for link in self.document.meta["links"]
        ]

    def resolved_text(self) -> str:
        """The text with third-person pronouns replaced by what they stand for."""
        return resolved_text(self.document)

    def explain(self, mention: Mention) -> Explanation:
        """The query of one of this prediction's mentions, and its ranked answers."""
        if not isinstance(mention, Mention):
            raise CorefError(f"explain takes a Mention from this prediction, not {type(mention).__name__}")
        answers = self._ranking.answers_to(self.document, mention)
        if answers is None or mention != self.document.mention(mention.start, mention.end):
            raise CorefError(
                f"{mention.text!r} at {mention.start_char} was not a query of this prediction; "
                "use resolver.ask to query any span"
            )
        antecedent = next((link.antecedent for link in self.links if link.mention == mention), None)
        cluster = next((cluster for cluster in self.clusters if mention in cluster), [mention])
        return Explanation(mention, query_text(self.document, mention), answers, antecedent, cluster)

    def to_dict(self) -> dict[str, Any]:
        """``id``, ``text``, ``clusters`` and ``links`` as JSON values."""
        return {
            "id": self.document.id,
            "text": self.text,
            "clusters": [[asdict(mention) for mention in cluster] for cluster in self.clusters],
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
        return fragment(self.document)
