"""Readers that are shown the answers as text and score each: a language model, or any function."""

from collections.abc import Callable, Sequence
from math import inf, isnan
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn

from coref_qa.core.errors import CorefError
from coref_qa.model.readers.extractive import ExtractiveReader
from coref_qa.model.storage.hub import cache_first, load_tokenizer, quiet

PROMPT = "{passage}\n\n{query}\nAnswer with one of: {answers}."
_ABOUT_A_MENTION = "In “{query}”, who or what does the marked mention refer to?"


class Chooser(Protocol):
    """What ``load(reader=...)`` takes. A higher score is a better answer; they count as logits."""

    def __call__(self, query: str, passage: str, answers: list[str]) -> Sequence[float]: ...


class FunctionReader(nn.Module):
    def __init__(self, function: Chooser) -> None:
        super().__init__()
        self.name, self._function = getattr(function, "__name__", type(function).__name__), (function,)

    def worded(self, query: str, passage: str, answers: list[str]) -> str:
        """The query as the reader gets it."""
        return query

    def forward(self, query: str, passage: str, answers: list[str]) -> list[float]:
        found = self._function[0](query, passage, list(answers))
        try:
            scores = [float(score) for score in found]
        except (TypeError, ValueError):
            scores = []
        if len(scores) != len(answers) or any(isnan(score) or score == inf for score in scores):
            cause = f"the reader {self.name} gave {found!r:.80} for {len(answers)} answers"
            raise CorefError(f"{cause}; it must return a number for each")
        return scores


class GenerativeReader(nn.Module):
    """A sequence-to-sequence or causal model. An answer scores its log-likelihood; nothing is parsed."""

    def __init__(self, name: str, revision: str | None, prompt: str) -> None:
        super().__init__()
        self.name, self.revision, self.prompt = name, revision, prompt
        self.transformer, self.tokenizer = cache_first(Path(name), name, revision, _load, what="reader")

    def worded(self, query: str, passage: str, answers: list[str]) -> str:
        question = query if query.endswith("?") else _ABOUT_A_MENTION.format(query=query)
        # In the order of the alphabet, which says nothing of what the first pass thinks.
        return self.prompt.format(passage=passage, query=question, answers=", ".join(sorted(answers)))

    def forward(self, query: str, passage: str, answers: list[str]) -> list[float]:
        model, tokenizer, text = self.transformer, self.tokenizer, self.worded(query, passage, answers)
        count, causal = len(answers), not model.config.is_encoder_decoder
        asked = self._opening(text) if causal else self._ids(text, control=True)
        gap = " " if causal and not tokenizer.chat_template else ""
        rows = [torch.tensor(self._ids(gap + own, control=not causal) or [0]) for own in answers]
        labels = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-100).to(
            model.device
        )  # [k, t]
        ids = torch.tensor([asked], device=model.device)
        if causal:  # the prompt is read once, and each answer goes on from its last token
            cache = model(ids[:, :-1], use_cache=True).cache
            cache.batch_repeat_interleave(count)
            following = torch.cat([ids[:, -1:].expand(count, 1), labels[:, :-1].clamp(min=0)], dim=1)
            logits = model(following, cache=cache).logits
        else:
            read = model.get_encoder()(ids).last_hidden_state.expand(count, -1, -1)
            logits = model(encoder_outputs=(read,), labels=labels).logits
        losses = nn.functional.cross_entropy(logits.float().transpose(1, 2), labels, reduction="none")
        scores: list[float] = (-losses.sum(1)).tolist()
        return scores

    def _opening(self, text: str) -> list[int]:
        if not self.tokenizer.chat_template:
            return self._ids(f"{text}\nAnswer:", control=True)
        # The user's text is split apart from the template, so that it cannot spell a control token.
        turn = [{"role": "user", "content": "\0"}]
        chat = self.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        before, after = (self.tokenizer.encode(part, add_special_tokens=False) for part in chat.split("\0"))
        return [*before, *self._ids(text, control=False), *after]

    def _ids(self, text: str, *, control: bool) -> list[int]:
        text = text.encode(errors="replace").decode()  # a lone surrogate would stop the tokenizer
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=control, split_special_tokens=True)
        return ids


AnyReader = ExtractiveReader | GenerativeReader | FunctionReader


def reader_for(
    reader: str | Callable[..., Any], revision: str | None, prompt: str, *, trained: bool = False
) -> AnyReader:
    """A checkpoint's own config says which kind it is."""
    if callable(reader):
        return FunctionReader(reader)
    if cache_first(Path(reader), reader, revision, _generates, what="reader"):
        return GenerativeReader(reader, revision, prompt)
    return ExtractiveReader(reader, revision, trained=trained)


@quiet()
def _generates(source: str, revision: str | None) -> bool:
    from transformers import AutoConfig

    heads = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False).architectures or ()
    return any(head.endswith(("CausalLM", "LMHeadModel", "ConditionalGeneration")) for head in heads)


@quiet()
def _load(source: str, revision: str | None) -> tuple[Any, Any]:
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

    where = {"revision": revision, "trust_remote_code": False}
    both = AutoConfig.from_pretrained(source, **where).is_encoder_decoder
    model = (AutoModelForSeq2SeqLM if both else AutoModelForCausalLM).from_pretrained(
        source, dtype="float32", use_kernels=False, **where
    )
    return model.requires_grad_(False), load_tokenizer(source, revision)
