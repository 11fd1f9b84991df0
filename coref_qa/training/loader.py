"""Cutting, augmenting and tokenising a process's examples, in worker processes if there are any."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from torch.utils.data import DataLoader, Dataset


class Slot(NamedTuple):
    """Seeding by place in the stream leaves no random state to save, or to differ by process."""

    seed: int
    example: Any


@dataclass(frozen=True)
class _Examples(Dataset[list[Slot]]):
    prepare: Callable[[Any, int], Any]

    def __getitem__(self, slots: Any) -> list[Slot]:
        return [Slot(seed, self.prepare(plan, seed)) for seed, plan in slots]


def share_of(batch: list[Any], *, seed: int, step: int, process: int, processes: int) -> list[Slot]:
    places = range(process, len(batch), processes)
    return [Slot(Random(f"{seed} {step} {place}").getrandbits(63), batch[place]) for place in places]


def load(
    shares: Iterable[list[Slot]], prepare: Callable[[Any, int], Any], workers: int
) -> Iterator[list[Slot]]:
    """The same shares in the same order, with ``prepare(plan, seed)`` in place of each plan."""
    loader = DataLoader(
        _Examples(prepare), batch_size=None, sampler=shares, num_workers=workers, collate_fn=list
    )
    return iter(loader)
