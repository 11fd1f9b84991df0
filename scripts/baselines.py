"""Compare the linkers on LitBank and the proposers on GUM. Finished runs are kept, and broken ones resume.

coref-qa data litbank; coref-qa data gum
python scripts/baselines.py train runs/baselines
python scripts/baselines.py time runs/baselines     # on a quiet machine
python scripts/baselines.py table runs/baselines

Give all three the same --steps, --rates, --seed and --encoder.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from statistics import median

import coref_qa
from coref_qa import corpora
from coref_qa.cli import main
from coref_qa.experiments.runs import read_run
from coref_qa.metrics.resampling import paired_means

ENCODER_RATE, HEAD_RATE = 2e-4, 1e-3
LINKERS = {
    name: [f"linker={name}"] for name in ("qa", "pair", "features", "e2e", "c2f", "higher-order", "entity")
} | {"pair-all": ["linker=pair", "linker.decoding=best", "linker.sampling=all"]}
# Run only when --rows names them.
VARIANTS = {
    "pair-best": ["linker=pair", "linker.decoding=best"],
    "c2f-no-match": ["linker=c2f", "linker.string_match=false"],
}
UNFILTERED = ["proposer=rules", "proposer.drop_pleonastic=false"]
PROPOSERS = {
    "span": [],
    "rules": UNFILTERED,
    "rules-hard-filters": [
        "proposer=rules",
        "proposer.drop_appositives=true",
        "proposer.drop_predicates=true",
    ],
    "rules-learned-filter": [*UNFILTERED, "proposer.anaphoricity=0.05"],
}
ROWS = LINKERS | VARIANTS | PROPOSERS
MENTIONS = ("predicted", "gold")


def folder(row: str, rate: float) -> Path:
    return options.folder / f"{options.encoder}-{options.steps}-steps-seed-{options.seed}" / row / f"{rate:g}"


def metrics(run: Path) -> dict | None:
    return json.loads((run / "metrics.json").read_text()) if (run / "metrics.json").exists() else None


def finish(run: Path, *command: str) -> None:
    if not metrics(run) and (status := main([*command, f"hydra.run.dir={run}"])):
        sys.exit(status)


def chosen(row: str) -> Path | None:
    """The run that is best on dev, once every rate has been tried."""
    runs = [folder(row, rate) for rate in options.rates]
    return max(runs, key=lambda run: metrics(run)["dev"]["conll"]) if all(map(metrics, runs)) else None


def train(row: str) -> None:
    corpus, rates = ("gum", [1]) if row in PROPOSERS else ("litbank", options.rates)
    common = [f"corpus={corpus}", f"encoder={options.encoder}", f"seed={options.seed}", "tracker=none"]
    common += [f"trainer.steps={options.steps}", "trainer.eval_every=null", "trainer.save_every=100"]
    for rate in rates:
        scaled = [f"trainer.encoder_rate={ENCODER_RATE * rate:g}", f"trainer.head_rate={HEAD_RATE * rate:g}"]
        finish(folder(row, rate), "train", *common, *scaled, *ROWS[row])
    if row not in PROPOSERS and (run := chosen(row)):
        for mentions in MENTIONS:
            test = [f"model={run / 'best'}", "corpus=litbank", "split=test", f"mentions={mentions}"]
            finish(run / f"test-{mentions}", "evaluate", *test)


def measure(row: str) -> None:
    """Words a second on three test documents: the median of three passes, after one to compile kernels."""
    if row in PROPOSERS:
        return
    if not (run := chosen(row)):
        print(f"{row} is not timed, as its training has not finished", file=sys.stderr)
        return
    resolver, documents = coref_qa.load(run / "best"), corpora.documents(corpora.litbank()["test"])[:3]
    speeds = {}
    for mentions in MENTIONS:
        seconds = []
        for _ in range(4):
            started = time.perf_counter()
            for document in documents:
                gold = [mention for cluster in document.clusters for mention in cluster]
                resolver(document, mentions=gold if mentions == "gold" else None, progress=False)
            seconds.append(time.perf_counter() - started)
        speeds[mentions] = sum(len(document.offsets) for document in documents) / median(seconds[1:])
    (run / "speed.json").write_text(json.dumps(speeds))
    print(row, resolver, speeds, file=sys.stderr)


def against(run: Path, other: Path | None) -> str:
    if other is None or other == run or not metrics(other):
        return ""
    test = paired_means(*([[*read_run(side).counts().values()]] for side in (run, other)))["conll"]
    return "{:+.1f} [{:+.1f}, {:+.1f}]".format(test["difference"], *test["interval"])


def linker_row(row: str) -> list[str] | None:
    if not (run := chosen(row)) or not all(tests := [metrics(run / f"test-{m}") for m in MENTIONS]):
        return None
    dev = [(f"{metrics(folder(row, r))['dev']['conll']:.1f}", folder(row, r) == run) for r in options.rates]
    speeds = json.loads((run / "speed.json").read_text()) if (run / "speed.json").exists() else {}
    return [
        " / ".join(f"**{f1}**" if best else f1 for f1, best in dev),
        *(f"{test['test']['conll']:.1f}" for test in tests),
        against(run / "test-predicted", (qa := chosen("qa")) and qa / "test-predicted"),
        *(f"{round(speeds[m], -2):,.0f}" if speeds else "not timed" for m in MENTIONS),
    ]


def proposer_row(row: str) -> list[str] | None:
    if not (found := metrics(folder(row, 1))):
        return None
    kept = found["dev"]["mentions"]
    figures = (found["proposer_recall"], kept["recall"], kept["precision"], found["dev"]["conll"])
    return [*(f"{figure:.1f}" for figure in figures), against(folder(row, 1), folder("span", 1))]


def show(title: str, header: list[str], rows: dict[str, list[str] | None]) -> None:
    if missing := [name for name, cells in rows.items() if not cells]:
        print(f"not finished: {', '.join(missing)}", file=sys.stderr)
    if lines := [[f"`{name}`", *cells] for name, cells in rows.items() if cells]:
        print(f"{title}; {options.encoder}, {options.steps} steps, seed {options.seed}.\n")
        print(*(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *lines)), "", sep="\n")


def tables() -> None:
    rates = " / ".join(f"{rate:g}" for rate in options.rates)
    header = ["linker", f"dev, rates × {rates}", "test", "test, gold mentions", "test − `qa` [95% interval]"]
    rows = {row: linker_row(row) for row in options.rows if row not in PROPOSERS}
    show("CoNLL F1 on LitBank fold 0", [*header, "words/s", "words/s, gold mentions"], rows)
    header = ["proposer", "recall of proposals", "final mention recall", "precision", "CoNLL F1"]
    rows = {row: proposer_row(row) for row in options.rows if row in PROPOSERS}
    show("GUM dev, with `linker=qa`", [*header, "− `span` [95% interval]"], rows)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("action", choices=["train", "time", "table"])
parser.add_argument("folder", type=Path)
parser.add_argument("--steps", type=int, default=300)
parser.add_argument(
    "--rates", type=float, nargs="+", default=[1, 2], help="multiples of both default learning rates"
)
parser.add_argument("--rows", nargs="+", choices=ROWS, default=[*LINKERS, *PROPOSERS])
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--encoder", default="minilm-l6")
options = parser.parse_args()
for name in options.rows if options.action != "table" else ():
    (train if options.action == "train" else measure)(name)
tables()
