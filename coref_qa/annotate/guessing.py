"""Running a model for a project's guesses. Unlike the rest of the package, this needs torch."""

from collections.abc import Mapping

from tqdm import tqdm

from coref_qa.annotate.guesses import Guess, chained
from coref_qa.annotate.labels import Place
from coref_qa.api.prediction import Prediction
from coref_qa.api.resolver import Resolver
from coref_qa.core.document import Document, Span
from coref_qa.core.progress import watched
from coref_qa.core.ranking import EPSILON

_CANDIDATE = 0.1  # a less likely span is not worth a look
_ANSWERS, _FAINT = 16, 1e-4
_DIGITS = 4


def guess(
    resolver: Resolver, documents: Mapping[int, Document], *, mentions_given: bool
) -> dict[int, dict[Place, Guess]]:
    """For each numbered document, guesses whose links make exactly the clusters that the model predicts."""
    found: dict[int, dict[Place, Guess]] = {}
    for number, document in tqdm(
        documents.items(), "guessing", unit=" documents", disable=not watched(), leave=False
    ):
        given = [mention for cluster in document.clusters for mention in cluster] if mentions_given else None
        found[number] = {}
        if document.offsets and given != []:
            found[number] = _guesses(
                number, resolver(document.with_clusters([]), mentions=given, progress=False)
            )
    return found


def _guesses(number: int, prediction: Prediction) -> dict[Place, Guess]:
    def place(span: Span) -> Place:
        return number, span[0], span[1]

    ranking, chosen = prediction.ranking, prediction.document.meta["links"]
    assert ranking.chances is not None
    chance = dict(zip(map(place, ranking.rows), ranking.chances.tolist(), strict=True))
    confidence = {place(link["mention"]): link["confidence"] for link in chosen}
    antecedents = chained(
        [[*map(place, cluster)] for cluster in prediction.document.spans],
        {place(link["mention"]): place(link["antecedent"]) for link in chosen},
    )
    kept = {*antecedents, *(span for span, probability in chance.items() if probability >= _CANDIDATE)}
    places, guesses = [*map(place, ranking.rows)], {}
    for span in sorted(kept):
        rows, numbers = ranking.ranked(ranking.rows[span[1:]])
        probabilities = dict(zip(rows.tolist(), numbers[:, -1].tolist(), strict=True))
        alone = round(probabilities.pop(EPSILON), _DIGITS)
        answers = [
            (places[row], round(probability, _DIGITS))
            for row, probability in probabilities.items()
            if probability >= _FAINT and places[row] in kept and places[row] < span
        ]
        antecedent = antecedents.get(span)
        sure = confidence.get(span, 1 - alone) if antecedent else alone
        probability = round(chance[span], _DIGITS)
        guesses[span] = Guess(
            span in antecedents, probability, antecedent, sure, (*answers[:_ANSWERS],), alone
        )
    return guesses
