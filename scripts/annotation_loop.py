"""What fine-tuning on a partly annotated project gains, with simulated answers about LitBank.

A project of training documents is annotated, exported, fine-tuned on and guessed again, by the commands of
the manual. LitBank dev is unseen: it is in no project, and chooses no checkpoint.
"""

import argparse
import shutil
from contextlib import closing
from itertools import islice
from pathlib import Path

import coref_qa
from coref_qa import Document, corpora
from coref_qa.annotate import intake
from coref_qa.annotate.log import Action
from coref_qa.annotate.project import Project
from coref_qa.annotate.simulation import Annotator
from coref_qa.annotate.store import Settings, Store, create
from coref_qa.cli import main as command
from coref_qa.metrics import score
from coref_qa.metrics.counts import total


def run(*arguments: object) -> None:
    if command([*map(str, arguments)]):
        raise SystemExit(1)


def annotate(path: Path, gold: list[Document], finished: int, actions: int) -> None:
    with closing(Store(path)) as store:
        project = Project(store)
        for number, document in enumerate(gold):
            annotator = Annotator(project, number, document)
            if number < finished:
                spent = len([*annotator.correct_text()])
                project.submit(project.revision, Action("document", "finish", document=number, guessed=True))
            else:
                spent = len([*islice(annotator.pick_clusters(by_doubt=True), actions)])
            print(f"{document.id}: {spent} actions")


def row(name: str, model: str | Path, path: Path, gold: list[Document], unseen: list[Document]) -> str:
    with closing(Store(path)) as store:
        project = Project(store)
        left = [Annotator(project, n, gold[n]).counts() for n in project.numbers if not project.finished(n)]
    predicted = [p.document for p in coref_qa.load(model).pipe(d.with_clusters([]) for d in unseen)]
    figures = [total(left).scores(), *(score(unseen, predicted, singletons=s) for s in ("keep", "drop"))]
    return f"| {name} | " + " | ".join(f"{scores['conll']:.1f}" for scores in figures) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, for the project and the runs")
    parser.add_argument("--model", required=True, help="one that has not learned LitBank's labels")
    parser.add_argument("--documents", type=int, default=10)
    parser.add_argument("--finished", type=int, default=2, help="of which the first is dev")
    parser.add_argument("--actions", type=int, default=100, help="in each unfinished document")
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    folder, model, corpus = arguments.folder, arguments.model, corpora.litbank()
    gold, unseen = corpora.documents(corpus["train"])[: arguments.documents], corpora.documents(corpus["dev"])

    coref_qa.write(gold, texts := folder / "texts.jsonl")
    create(path := folder / "p.db", intake.gather([str(texts)], None, model), Settings(model=model))
    annotate(path, gold, arguments.finished, arguments.actions)
    run("annotate", "--project", path, "--to", "training", "-o", folder)
    whole = [document for document in coref_qa.read(folder / "train.jsonl") if "partial" not in document.meta]
    coref_qa.write(whole, folder / "finished.jsonl")

    rows = [row("not fine-tuned", model, path, gold, unseen)]
    for seed in range(1, arguments.seeds + 1):
        for name, data in {"finished documents only": "finished", "also partly labelled": "train"}.items():
            output = folder / f"{data}-{seed}"
            files = f"corpus.train={folder / data}.jsonl", f"corpus.dev={folder}/dev.jsonl"
            budget = f"seed={seed}", f"trainer.steps={arguments.steps}", f"hydra.run.dir={output}"
            run("train", "experiment=finetune", f"init={model}", *files, *budget)
            run("annotate", "--project", shutil.copy(path, output / "p.db"), "--guess", output / "best")
            rows.append(row(f"{name}, seed {seed}", output / "best", output / "p.db", gold, unseen))
    print("| CoNLL F1 | unfinished documents | unseen | unseen, without singletons |", *rows, sep="\n")


if __name__ == "__main__":
    main()
