"""Run the ablations and print their table. Finished runs are kept, and broken ones resume.

coref-qa data litbank; coref-qa data ontogum; coref-qa data qa
python scripts/ablate.py runs/ablations --seeds 1 2 3
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import fmean, stdev

from coref_qa import corpora
from coref_qa.cli import main
from coref_qa.cli._runs import read_run
from coref_qa.metrics.resampling import paired_means

COMMON = ["experiment=quick", "trainer.steps=300", "tracker=none"]
FEW_QUERIES = ["stages=[proposer]", "linker.train_queries=8", "trainer.steps=150"]
SMALL_JOINT = ["reader=joint", "reader.window=128", "reader.query_length=40", "reader.reach=1"]
STAGE_STEPS = 150
# Each row's name, the row that it is compared with, and its overrides.
ROWS = {
    "base": (None, []),
    "layers-0": ("base", ["reader.query_layers=0"]),
    "layers-1": ("base", ["reader.query_layers=1"]),
    "no-backward": ("base", ["linker.backward=false"]),
    "proposed-only": ("base", ["linker.recover=0", "linker.boundary_weight=0"]),
    "all-stages": ("base", ["stages=[squad,quoref,proposer]"]),
    "no-proposer-stage": ("all-stages", ["stages=[squad,quoref]"]),
    "no-question-stages": ("all-stages", ["stages=[proposer]"]),
    "shared": (None, FEW_QUERIES),
    "joint": ("shared", FEW_QUERIES + SMALL_JOINT),
    "speakers": (None, ["corpus=ontogum"]),
    "no-speakers": ("speakers", ["corpus=ontogum", "encoder.speakers=false"]),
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
    overrides = [*COMMON, *ROWS[name][1], f"seed={seed}", f"hydra.run.dir={folder / name / str(seed)}"]
    for stage in ("squad", "quoref", "proposer"):
        if any(override.startswith("stages=") and stage in override for override in overrides):
            overrides.append(f"stages.{stage}.trainer.steps={STAGE_STEPS}")
            overrides += question_files(stage, folder) if stage != "proposer" else []
    if status := main(["train", *overrides]):
        sys.exit(status)


def print_table(folder: Path) -> None:
    runs = {
        name: [read_run(f.parent) for f in sorted(folder.glob(f"{name}/*/metrics.json"))] for name in ROWS
    }
    print(
        "| row | seeds | mention F1 | CoNLL F1 | against | difference [95% interval] |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for name, (against, _) in ROWS.items():
        if not (scores := [run.scores["conll"] for run in runs[name]]):
            continue
        spread, difference = f" ± {stdev(scores):.1f}" if len(scores) > 1 else "", ""
        if against and runs[against]:
            # Only seeds that both rows have, since a seed sets the order of the excerpts in each.
            seeds = {run.seed for run in runs[name]} & {run.seed for run in runs[against]}
            sides = (
                [[*r.counts().values()] for r in runs[row] if r.seed in seeds] for row in (name, against)
            )
            test = paired_means(*sides, samples=2000, seed=0)["conll"]
            difference = "{:+.1f} [{:+.1f}, {:+.1f}]".format(test["difference"], *test["interval"])
        mentions = fmean(run.scores["mentions"] for run in runs[name])
        cells = [
            name,
            len(scores),
            f"{mentions:.1f}",
            f"{fmean(scores):.1f}{spread}",
            against or "",
            difference,
        ]
        print("|", " | ".join(map(str, cells)), "|")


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
