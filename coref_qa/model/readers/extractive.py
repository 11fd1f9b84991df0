"""Any extractive question-answering checkpoint as a reader of strings."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.errors import CorefError
from coref_qa.model.readers.passages import Passage
from coref_qa.model.runtime.kernels import by_length, use_our_attention
from coref_qa.model.storage.hub import cache_first, load_tokenizer, quiet

WIDEST = 30
"""Words in the widest answer that is searched for."""
_LONGEST = 512  # subwords
_OF_QUESTIONS = "deepset/roberta-base-squad2", "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4"


@dataclass(frozen=True)
class Read:
    """A query and a passage of n words, as far as they fitted the reader."""

    query: str
    passage: str
    words: list[int]  # the document's number for each
    logits: Tensor  # [n, 2] as an answer's first and last word, against "no answer"; -inf if it was cut off

    def scores(self, spans: Sequence[tuple[int, int]]) -> Tensor:
        """[k]: how well each of the document's spans answers; -inf unless both its ends were read."""
        place = {word: at for at, word in enumerate(self.words)}
        edges = [(place.get(start, -1), place.get(end - 1, -1)) for start, end in spans]
        table = F.pad(self.logits, (0, 0, 0, 1), value=-inf)
        first, last = torch.tensor(edges, dtype=torch.long, device=table.device).view(-1, 2).unbind(1)
        return table[first, 0] + table[last, 1]

    def every_span(self, sentence_ends: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The spans [k, 2] that lie unbroken within a sentence, in the document's words, and scores [k]."""
        device = self.logits.device
        words = torch.tensor(self.words, device=device)
        sentence = torch.tensor([bisect_right(sentence_ends, word) for word in self.words], device=device)
        first, last = torch.triu_indices(len(words), len(words), device=device)
        whole = (last - first < WIDEST) & (words[last] - words[first] == last - first)
        first, last = (side[whole & (sentence[first] == sentence[last])] for side in (first, last))
        return torch.stack([words[first], words[last] + 1], 1), self.logits[first, 0] + self.logits[last, 1]


class ExtractiveReader(nn.Module):
    """Encodes each query together with its passage. If it is ``trained`` here, it needs no answer head."""

    def __init__(self, name: str, revision: str | None = None, *, trained: bool = False) -> None:
        super().__init__()
        self.name, self.revision = name, revision
        self.transformer, tokenizer, missing = cache_first(Path(name), name, revision, _load, what="reader")
        self.was_plain = bool(missing)
        if missing := [key for key in missing if not (trained and key.startswith("qa_outputs."))]:
            raise CorefError(
                f"the reader {name!r} was not trained for extractive question answering: it has no "
                f"{missing[0]}. Choose one that was, such as {_OF_QUESTIONS[0]}, or train it "
                "with experiment=reread."
            )
        self.splitter = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.splitter.no_padding()
        self.splitter.no_truncation()
        self.padding, config = tokenizer.pad_token_id or 0, self.transformer.config
        self.typed = getattr(config, "type_vocab_size", 1) > 1
        # RoBERTa's positions start at 2.
        self.longest = min(_LONGEST, getattr(config, "max_position_embeddings", _LONGEST + 2) - 2)

    def for_questions(self) -> "ExtractiveReader":
        """Its checkpoint as published, as adapters for queries make it forget questions.

        A plain encoder never knew any, so a reader of SQuAD takes its place.
        """
        return ExtractiveReader(*(_OF_QUESTIONS if self.was_plain else (self.name, self.revision))).eval()

    def split(self, text: str) -> Encoding:
        self.splitter.encode_special_tokens = True  # "[SEP]" is text. A pickle forgets this setting.
        # A lone surrogate would stop the tokenizer. Its stand-in is also one character.
        return self.splitter.encode(text.encode(errors="replace").decode(), add_special_tokens=False)

    def forward(self, pairs: Sequence[tuple[str, Passage]]) -> list[Read]:
        encoded = [self._encode(query, passage) for query, passage in pairs]
        rows, device = [row for row, _ in encoded], self.transformer.device
        found: dict[int, Read] = {}
        for batch, length in by_length([len(row) for row in rows], self.longest, device, one=self.training):
            for number in batch:
                rows[number].pad(length, pad_id=self.padding)
            columns = {"input_ids": "ids", "attention_mask": "attention_mask"}
            columns |= {"token_type_ids": "type_ids"} if self.typed else {}
            output = self.transformer(
                **{
                    name: torch.tensor([getattr(rows[n], column) for n in batch], device=device)
                    for name, column in columns.items()
                }
            )
            logits = torch.stack([output.start_logits, output.end_logits], dim=2).float()  # [b, length, 2]
            for number, table in zip(batch, logits, strict=True):
                found[number] = encoded[number][1](table - table[0])
        return [found[number] for number in range(len(rows))]

    def _encode(self, query: str, passage: Passage) -> tuple[Encoding, "partial[Read]"]:
        """The pair's subwords, and the way from their logits to the words'."""
        asked, read = self.split(query), self.split(passage.text)
        if len(asked) > self.longest // 2:
            asked.truncate(self.longest // 2)
            query = query[: asked.offsets[-1][1]]
        room = self.longest - len(asked) - self.splitter.num_special_tokens_to_add(True)
        shown = passage.text
        if len(read) > room:
            read.truncate(room, direction="left")  # the nearest words come last
            shown = shown[read.offsets[0][0] :]
        row = self.splitter.post_process(asked, read)
        control = row.special_tokens_mask
        first = [at for at in range(len(row)) if not control[at]][len(asked) :][:1] or [0]
        starts, ends = [a for a, _ in read.offsets], [b for _, b in read.offsets]
        edges = [(bisect_right(ends, a), bisect_left(starts, b) - 1) for a, b in passage.offsets]
        # A word that was cut off, or that the tokenizer ignores, has no subwords.
        edges = [(a + first[0], b + first[0]) if a <= b else (-1, -1) for a, b in edges]
        return row, partial(_by_word, query, shown, passage.words, edges)


def _by_word(
    query: str, passage: str, words: list[int], edges: list[tuple[int, int]], logits: Tensor
) -> Read:
    table = F.pad(logits, (0, 0, 0, 1), value=-inf)
    where = torch.tensor(edges, device=table.device) % len(table)
    return Read(query, passage, words, table.gather(0, where))


@quiet()
def _load(source: str, revision: str | None) -> tuple[Any, Any, list[str]]:
    """The model, its tokenizer, and the weights that the checkpoint lacks."""
    from transformers import AutoModelForQuestionAnswering

    where = {"revision": revision, "trust_remote_code": False}
    model, report = AutoModelForQuestionAnswering.from_pretrained(
        source, dtype="float32", output_loading_info=True, use_kernels=False, **where
    )
    use_our_attention(model)
    for layer in model.modules():
        if isinstance(layer, nn.Dropout):
            layer.p = 0.0  # it would cost a quarter of a CPU step
    tokenizer = load_tokenizer(source, revision)
    return model.requires_grad_(False), tokenizer, sorted(report["missing_keys"])
