"""Links with given scores."""

from math import inf

import torch

from coref_qa.model.links import Links


def links_of(spans, scores, *, recovered=(), chances=None, **more):
    """``scores`` has the totals of each query's answers. Queries and answers are places among ``spans``."""
    width = max(map(len, scores.values()), default=0) + 1
    answers, totals = torch.zeros(len(spans), width, dtype=torch.long), torch.full((len(spans), width), -inf)
    for query, own in scores.items():
        for place, answer in enumerate(sorted(own, key=own.get, reverse=True)):
            answers[query, place], totals[query, place] = answer, own[answer]
    proposed = torch.tensor([row not in recovered for row in range(len(spans))], dtype=torch.bool)
    chances, none = torch.tensor(chances or [0.9] * len(spans)), torch.zeros_like(totals)
    bounds, rows = torch.tensor(spans, dtype=torch.long).view(-1, 2), torch.arange(len(spans))
    return Links(bounds, proposed, chances.log(), rows, answers, totals, none, none, **more)
