"""Pre-training the reader on extractive question answering."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from operator import itemgetter
from random import Random
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.corpora.questions import Answer, Question
from coref_qa.metrics.answers import score_answer
from coref_qa.model.network import CorefModel
from coref_qa.model.readers.written_questions import answer_loss, best_answer
from coref_qa.text.segmentation.segment import segment
from coref_qa.training.diagnostics import SAMPLES
from coref_qa.training.evaluation import sharded
from coref_qa.training.excerpts import like_lengths
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tasks import Evaluation, Losses, Task

_QUESTIONS = 8
"""An example is a passage with at most this many of its questions."""


class QuestionAnswering(Task):
    """A reader may abstain, or answer with several spans, only if some training question does."""

    def __init__(self, train: Sequence[Question], dev: Sequence[Question]) -> None:
        self.train, self.dev = _by_passage(train), _by_passage(dev)
        self.multi_span = any(question["multi_span"] for question in train)
        self.may_abstain = any(not question["answers"] for question in train)

    def batches(self, settings: TrainerSettings, *, size: int, seed: int) -> Iterator[list[list[Question]]]:
        for epoch in count():
            random = Random(f"{seed} {epoch}")
            plans: list[list[Question]] = []
            while len(plans) < size:
                plans += [few for asked in self.train for few in _few(random.sample(asked, len(asked)))]
            yield from like_lengths(
                plans,
                size,
                random,
                lambda plan: (len(plan[0]["context"]) // 200, random.random()),  # noqa: B023 - used at once
            )

    def losses(self, model: CorefModel, plan: list[Question]) -> Losses:
        passage, logits = _read(model, plan)
        losses = []
        for question, scores in zip(plan, logits, strict=True):
            spans = [_covering(passage, answer) for answer in question["answers"]]
            losses.append(answer_loss(scores, spans, multi_span=question["multi_span"]))
        name = f"{plan[0]['title']}, question {plan[0]['id']}"
        return Losses(name, len(passage.offsets), {"answer": torch.stack(losses).mean()})

    @torch.no_grad()
    def evaluate(self, model: CorefModel) -> Evaluation:
        def answer(questions: list[Question]) -> list[list[str]]:
            passage, logits = _read(model, questions)
            found = (best_answer(s, multi_span=self.multi_span, may_abstain=self.may_abstain) for s in logits)
            return [[passage.mention(*span).text for span in spans] for spans in found]

        groups = [few for asked in self.dev for few in _few(asked)]
        rows, scores = [], []
        for questions, answers in zip(groups, sharded(groups, answer), strict=True):
            for question, found in zip(questions, answers, strict=True):
                key = [span["text"] for span in question["answers"]]
                scores.append(score_answer(found, key, multi_span=question["multi_span"]))
                rows.append(
                    {"query": question["question"], "answer": " | ".join(found), "gold": " | ".join(key)}
                )
        exact, f1 = (100 * fmean(column) for column in zip(*scores, strict=True))
        figures = {"f1": f1, "exact_match": exact}
        # Never answering scores about 50 on SQuAD 2.0, and always answering 0 on its other half.
        for name, wanted in (("answerable_f1", True), ("unanswerable_f1", False)):
            if own := [f1 for (_, f1), row in zip(scores, rows, strict=True) if bool(row["gold"]) == wanted]:
                figures[name] = 100 * fmean(own)
        return Evaluation(figures, rows[:: max(1, len(rows) // SAMPLES)][:SAMPLES])


def _read(model: CorefModel, questions: Sequence[Question]) -> tuple[Document, Tensor]:
    """The questions' one passage, and its logits [q, n, 2]."""
    linker: Any = model.linker
    passage = segment(questions[0]["context"])
    asked = [segment(question["question"]) for question in questions]
    for question, document in zip(questions, asked, strict=True):
        if not (passage.offsets and document.offsets):
            raise CorefError(f"question {question['id']} or its passage has no words")
    return passage, linker.answer(passage, asked, model.encoder)


def _covering(passage: Document, answer: Answer) -> Span:
    """The words that an answer touches; some answers are part of a word."""
    offsets = passage.offsets
    first = min(bisect_right(offsets, answer["start_char"], key=itemgetter(1)), len(offsets) - 1)
    return first, max(first + 1, bisect_left(offsets, answer["end_char"], key=itemgetter(0)))


def _by_passage(questions: Sequence[Question]) -> list[list[Question]]:
    passages = defaultdict(list)
    for question in questions:
        passages[question["context"]].append(question)
    return list(passages.values())


def _few(questions: list[Question]) -> list[list[Question]]:
    """Even groups of at most ``_QUESTIONS``."""
    groups = -(-len(questions) // _QUESTIONS)
    return [questions[i::groups] for i in range(groups)]
