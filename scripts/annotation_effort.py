"""How many simulated actions on the annotation page bring LitBank dev to 90 CoNLL F1.

Mentions are a model's. Each document is a project of its own, and they take turns, an action each.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import coref_qa
from coref_qa import Document, corpora
from coref_qa.annotate.guessing import guess
from coref_qa.annotate.project import Project
from coref_qa.annotate.simulation import Annotator
from coref_qa.annotate.store import Batch, Settings, Store, create
from coref_qa.metrics.counts import total

TARGET, MARKS, EVERY = 90, (0, 50, 100), 2
# Whether the model's links are kept, and the way of working.
WAYS: dict[str, tuple[bool, Callable[[Annotator], Iterator[str]]]] = {
    "links, least sure first": (True, lambda annotator: annotator.pick_clusters(by_doubt=True)),
    "links, pairs": (True, Annotator.answer_pairs),
    "links, reading order": (True, lambda annotator: annotator.pick_clusters(by_doubt=False)),
    "links, whole text": (True, Annotator.correct_text),
    "mentions, pairs": (False, Annotator.answer_pairs),
    "mentions, reading order": (False, lambda annotator: annotator.pick_clusters(by_doubt=False)),
}


def start(path: Path, gold: Document, guesses: dict, model: str, *, links: bool) -> Store:
    found = [] if links else [[span[1:]] for span, guessed in guesses.items() if guessed.predicted]
    batch = Batch([gold.with_clusters(found)], model=model, guesses={0: guesses} if links else {})
    create(path, batch, Settings(model=model))
    return Store(path)


def run(annotators: list[Annotator], way: Callable[[Annotator], Iterator[str]], most: int) -> list[str]:
    working, actions, cells, reached = [way(annotator) for annotator in annotators], 0, [], None
    for turn in count():
        if turn % EVERY == 0 or not working:
            score = total(annotator.counts() for annotator in annotators).scores()["conll"]
            cells += [f"{score:.1f}"] * (turn in MARKS)
            if score >= TARGET and reached is None:
                reached = f"{actions / len(annotators):.0f}"
        if turn >= MARKS[-1] and (reached or not working or turn >= most):
            break
        working = [steps for steps in working if next(steps, None)]
        actions += len(working)
    return [*cells, reached or f"not in {actions / len(annotators):.0f}: {score:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="literary")
    parser.add_argument("--most", type=int, default=500, help="actions in a document (default: %(default)s)")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), metavar="WAY")
    arguments = parser.parse_args()
    documents, resolver = corpora.documents(corpora.litbank()["dev"]), coref_qa.load(arguments.model)
    guesses = [guess(resolver, {0: document}, mentions_given=False)[0] for document in documents]
    mentions = sum(len(cluster) for document in documents for cluster in document.clusters) / len(documents)
    print(f"documents: {len(documents)}, with {mentions:.0f} gold mentions each")
    print("| way |", " | ".join(f"F1 after {mark}" for mark in MARKS), f"| actions to {TARGET} |")
    for name in arguments.ways:
        links, way = WAYS[name]
        with TemporaryDirectory() as folder, ExitStack() as stack:
            annotators = []
            for number, (gold, own) in enumerate(zip(documents, guesses, strict=True)):
                store = start(Path(folder, f"{number}.db"), gold, own, arguments.model, links=links)
                annotators.append(Annotator(Project(stack.enter_context(closing(store))), 0, gold))
            print(f"| {name} |", " | ".join(run(annotators, way, arguments.most)), "|", flush=True)


if __name__ == "__main__":
    main()
