"""What word vectors cannot see about two spans: distance, speakers, nesting and shared words."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.model.encoder import Encoded
from coref_qa.model.encoder.spans import distance_buckets
from coref_qa.model.mentions import Mentions

# Anything further looks the same, so that training on excerpts prepares a model for whole books.
_MENTIONS, _SENTENCES, _QUOTES = 64, 16, 6
_SIMILARITY_POWERS = 2
_FADE_FROM = 512  # words
NAME_WORDS = 5
_FIXED_POINT = 2**24  # sums of whole numbers are exact, and not every GPU has doubles


class Cues(NamedTuple):
    """The integers that are compared, for spans in any shape. Words are known by their hashes."""

    start: Tensor
    end: Tensor
    rank: Tensor  # mentions before it
    sentence: Tensor
    quotes: Tensor
    speaker: Tensor
    first: Tensor
    last: Tensor
    wording: Tensor
    first_name: Tensor  # its first and last words that look like names; 0 for none
    last_name: Tensor
    named: Tensor  # it ends in a name, or one word after
    names: Tensor  # [..., NAME_WORDS] its last name words; 0 where it has fewer

    @classmethod
    def of(cls, passage: Encoded, mentions: Mentions, spans: Tensor) -> "Cues":
        """For ``spans`` [k, 2]; each field has k rows."""
        start, end = spans.unbind(1)
        # Distance is counted in expected mentions, so it does not depend on how many were proposed.
        expected = (mentions.logits.detach().sigmoid().sum(1) * _FIXED_POINT).long()
        before = expected.cumsum(0) - expected
        rank = (before - before[passage.origin] + _FIXED_POINT // 2) // _FIXED_POINT
        form, forms = passage.form, F.pad(passage.form.cumsum(0), (1, 0))
        words = torch.arange(len(passage), device=spans.device)
        last_name = words.where(passage.named, -1).cummax(0).values[end - 1]
        first_name = words.where(passage.named, len(words) - 1).flip(0).cummin(0).values.flip(0)[start]
        has_name = last_name >= start
        # Name words are numbered in text order, so that those of a span are a run of numbers.
        numbers = F.pad(passage.named.cumsum(0), (1, 0))
        by_number = form.new_zeros(len(form) + 1).scatter(
            0, numbers[1:] * passage.named, form * passage.named
        )
        run = numbers[end, None] - torch.arange(NAME_WORDS, device=spans.device)
        return cls(
            *(
                start,
                end,
                rank[start],
                passage.sentence[start],
                passage.quotes[start],
                passage.speaker[start],
            ),
            *(form[start], form[end - 1], forms[end] - forms[start]),
            *(form[first_name] * has_name, form[last_name] * has_name, has_name & (last_name >= end - 2)),
            by_number[run * (run > numbers[start, None])],
        )

    def at(self, rows: Tensor) -> "Cues":
        return Cues(*(field[rows] for field in self))


class PairFeatures(nn.Module):
    """Scores a pair's features with weights that the query chooses.

    So "it" can learn to look nearby and a name to look for its own spelling.

    Excerpts cannot teach that "the house" fifty pages back is rarely the same house, so beyond
    their length a pair loses ``fade`` for each doubling of its distance, unless both are names.
    """

    by_mentions: Tensor
    by_sentences: Tensor

    def __init__(self, size: int, fade: float) -> None:
        super().__init__()
        self.fade = fade
        self.register_buffer("by_mentions", distance_buckets(_MENTIONS), persistent=False)
        self.register_buffer("by_sentences", distance_buckets(_SENTENCES), persistent=False)
        distances = int(self.by_mentions.max()) + 1
        sizes = [
            distances,
            int(self.by_sentences.max()) + 1,
            2 * _QUOTES + 1,
            4 * 4,
            8,
            4,
            _SIMILARITY_POWERS,
        ]
        self.offsets = [sum(sizes[:i]) for i in range(len(sizes))]
        self.weights = nn.Linear(size, sum(sizes))
        with torch.no_grad():
            # Near and alike come first, so that the first shortlists already hold antecedents.
            self.weights.weight.zero_()
            self.weights.bias.zero_()
            self.weights.bias[:distances] = -0.4 * (torch.arange(distances) - distances // 2).abs()
            self.weights.bias[-_SIMILARITY_POWERS:] = 2
            self.weights.bias[self.offsets[-1] - 1] = 3  # two names with a word in common

    def forward(
        self, weights: Tensor, cues: Cues, queries: Tensor, answers: Tensor, similarity: Tensor
    ) -> Tensor:
        """Score [a, b] pairs. The last three arguments broadcast to that shape.

        Args:
            weights: [k, features] from ``self.weights``.
            queries: Each pair's query, as a row of ``weights`` and ``cues``.
            answers: Each pair's answer, likewise.
            similarity: The cosine between their spellings.
        """
        q, a = cues.at(queries), cues.at(answers)
        speakers = (q.speaker == a.speaker) + 2 * ((q.speaker > 0) & (a.speaker > 0))
        nesting = ((q.start <= a.start) & (a.end <= q.end)) + 2 * ((a.start <= q.start) & (q.end <= a.end))
        shared_name = (q.first_name == a.first_name) | (q.first_name == a.last_name)
        shared_name |= (q.last_name == a.first_name) | (q.last_name == a.last_name)
        both_named = q.named & a.named
        categories = [
            self.by_mentions[(a.rank - q.rank).clamp(-_MENTIONS, _MENTIONS) + _MENTIONS],
            self.by_sentences[(a.sentence - q.sentence).clamp(-_SENTENCES, _SENTENCES) + _SENTENCES],
            (a.quotes - q.quotes).clamp(-_QUOTES, _QUOTES) + _QUOTES,
            speakers + 4 * nesting,
            (q.first == a.first) + 2 * (q.last == a.last) + 4 * (q.wording == a.wording),
            (shared_name & (q.last_name > 0)) + 2 * both_named,
        ]
        base = queries * weights.shape[1]
        score = weights.take(base + self.offsets[-1]) * similarity
        score = score + weights.take(base + self.offsets[-1] + 1) * similarity.square().square()
        for offset, category in zip(self.offsets, categories, strict=False):
            score = score + weights.take(base + offset + category)
        doublings = ((a.start - q.start).abs() / _FADE_FROM).clamp(min=1).log2()
        return score - self.fade * doublings * ~both_named
