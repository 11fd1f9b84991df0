"""Run the ablations and print their table. Finished runs are kept, and broken ones resume.

coref-qa data ontogum; coref-qa data qa
python scripts/ablate.py runs/ablations --seeds 1 2 3
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import fmean, stdev

from coref_qa import corpora
from coref_qa.cli import main
from coref_qa.experiments.runs import read_run
from coref_qa.metrics.resampling import paired_means

COMMON = ["corpus=ontogum", "trainer.steps=1000", "trainer.eval_every=null", "tracker=none"]
NO_LAYERS, NO_BACKWARD = ["reader.query_layers=0"], ["linker.backward=false"]
NO_RECOVERY = ["linker.recover=0", "linker.boundary_weight=0"]
PLAIN = NO_LAYERS + NO_BACKWARD + NO_RECOVERY
QUESTION_STEPS = 400
# Each row is compared with the first.
ROWS = {
    "plain": PLAIN,
    "layers": NO_BACKWARD + NO_RECOVERY,
    "backward": NO_LAYERS + NO_RECOVERY,
    "recovery": NO_LAYERS + NO_BACKWARD,
    "questions": [*PLAIN, "stages=[squad,quoref]"],
    "c2f": ["linker=c2f"],
    "twice-as-long": [*PLAIN, "trainer.steps=2000"],
}


def question_files(name: str, folder: Path) -> list[str]:
    """Split a set's dev questions by article, four fifths to train on, and return the overrides."""
    files = {split: folder.resolve() / f"{name}-{split}.jsonl" for split in ("train", "dev")}
    rows = list(getattr(corpora, name)()["dev"])
    held_out = set(sorted({row["title"] for row in rows})[::5])
    lines: dict[str, list[str]] = {"train": [], "dev": []}
    for row in rows:
        spans = row["answers"]
        answers = {"text": [a["text"] for a in spans], "answer_start": [a["start_char"] for a in spans]}
        lines["dev" if row["title"] in held_out else "train"].append(json.dumps(row | {"answers": answers}))
    folder.mkdir(parents=True, exist_ok=True)
    for split, file in files.items():
        file.write_text("\n".join(lines[split]))
    return [f"stages.{name}.data.{split}={file}" for split, file in files.items()]


def train(name: str, seed: int, folder: Path) -> None:
    overrides = [*COMMON, *ROWS[name], f"seed={seed}", f"hydra.run.dir={folder / name / str(seed)}"]
    for stage in ("squad", "quoref") if name == "questions" else ():
        overrides += [f"stages.{stage}.trainer.steps={QUESTION_STEPS}", *question_files(stage, folder)]
    if status := main(["train", *overrides]):
        sys.exit(status)


def print_table(folder: Path) -> None:
    runs = {
        name: [read_run(f.parent) for f in sorted(folder.glob(f"{name}/*/metrics.json"))] for name in ROWS
    }
    print("| row | each seed | CoNLL F1 | against `plain` [95% interval] |", "|---" * 4 + "|", sep="\n")
    for name, own in runs.items():
        if not (scores := [run.scores["conll"] for run in own]):
            continue
        spread, difference = f" ± {stdev(scores):.1f}" if len(scores) > 1 else "", ""
        # Only seeds that both rows have, since a seed sets the order of the excerpts in each.
        if name != "plain" and (seeds := {run.seed for run in own} & {run.seed for run in runs["plain"]}):
            sides = ([[*r.counts().values()] for r in row if r.seed in seeds] for row in (own, runs["plain"]))
            test = paired_means(*sides, samples=2000, seed=0)["conll"]
            difference = "{:+.1f} [{:+.1f}, {:+.1f}]".format(test["difference"], *test["interval"])
        each = ", ".join(f"{score:.1f}" for score in scores)
        print(f"| `{name}` | {each} | {fmean(scores):.1f}{spread} | {difference} |")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("folder", type=Path)
parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3], help="none only prints the table")
parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
options = parser.parse_args()
for seed in options.seeds:
    for name in options.rows:
        if not (options.folder / name / str(seed) / "metrics.json").exists():
            train(name, seed, options.folder)
print_table(options.folder)
