"""What word vectors cannot see about two spans: distance, speakers, nesting and shared words."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.model.encoder import Encoded
from coref_qa.model.proposer import Mentions
from coref_qa.model.spans import distance_buckets

# Anything further looks the same, so that training on excerpts prepares a model for whole books.
_MENTIONS, _SENTENCES, _QUOTES = 64, 16, 6
_SIMILARITY_POWERS = 2


def cues(passage: Encoded, mentions: Mentions, spans: Tensor) -> Tensor:
    """[k, 2] -> [k, 9]: the integers that ``PairFeatures`` compares."""
    start, end = spans.unbind(1)
    # Distance is counted in expected mentions, so it does not depend on how many were proposed.
    expected = mentions.logits.detach().sigmoid().sum(1).double()
    rank = (expected.cumsum(0) - expected).round().long()
    forms = F.pad(passage.form.cumsum(0), (1, 0))
    where = [rank[start], passage.sentence[start], passage.quotes[start], passage.speaker[start]]
    words = [passage.form[start], passage.form[end - 1], forms[end] - forms[start]]
    return torch.stack([start, end, *where, *words], dim=1)


class PairFeatures(nn.Module):
    """Scores a pair's features with weights that the query chooses.

    So "it" can learn to look nearby and a name to look for its own spelling.
    """

    by_mentions: Tensor
    by_sentences: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("by_mentions", distance_buckets(_MENTIONS), persistent=False)
        self.register_buffer("by_sentences", distance_buckets(_SENTENCES), persistent=False)
        distances = int(self.by_mentions.max()) + 1
        sizes = [distances, int(self.by_sentences.max()) + 1, 2 * _QUOTES + 1, 4 * 4, 8, _SIMILARITY_POWERS]
        self.offsets = [sum(sizes[:i]) for i in range(len(sizes))]
        self.weights = nn.Linear(size, sum(sizes))
        with torch.no_grad():
            # Near and alike come first, so that the first shortlists already hold antecedents.
            self.weights.weight.zero_()
            self.weights.bias.zero_()
            self.weights.bias[:distances] = -0.4 * (torch.arange(distances) - distances // 2).abs()
            self.weights.bias[-_SIMILARITY_POWERS:] = 2

    def forward(
        self, weights: Tensor, rows: Tensor, query: Tensor, answer: Tensor, similarity: Tensor
    ) -> Tensor:
        """Score [a, b] pairs; every argument but ``weights`` broadcasts to that shape.

        Args:
            weights: [k, features] from ``self.weights``.
            rows: The query's row in ``weights``.
            query: [..., 9] the query's cues.
            answer: [..., 9] the answer's cues.
            similarity: The cosine between their spellings.
        """
        q_start, q_end, q_rank, q_sentence, q_quotes, q_speaker, q_first, q_last, q_whole = query.unbind(-1)
        a_start, a_end, a_rank, a_sentence, a_quotes, a_speaker, a_first, a_last, a_whole = answer.unbind(-1)
        speakers = (q_speaker == a_speaker) + 2 * ((q_speaker > 0) & (a_speaker > 0))
        nesting = ((q_start <= a_start) & (a_end <= q_end)) + 2 * ((a_start <= q_start) & (q_end <= a_end))
        categories = [
            self.by_mentions[(a_rank - q_rank).clamp(-_MENTIONS, _MENTIONS) + _MENTIONS],
            self.by_sentences[(a_sentence - q_sentence).clamp(-_SENTENCES, _SENTENCES) + _SENTENCES],
            (a_quotes - q_quotes).clamp(-_QUOTES, _QUOTES) + _QUOTES,
            speakers + 4 * nesting,
            (q_first == a_first) + 2 * (q_last == a_last) + 4 * (q_whole == a_whole),
        ]
        base = rows * weights.shape[1]
        score = weights.take(base + self.offsets[-1]) * similarity
        score = score + weights.take(base + self.offsets[-1] + 1) * similarity.square().square()
        for offset, category in zip(self.offsets, categories, strict=False):
            score = score + weights.take(base + offset + category)
        return score
