"""Every curve and table of docs/active-replication.md. Finished runs are kept, so it can be resumed.

for name in litbank gum ecbplus openboek; do coref-qa data $name; done
python scripts/active_curves.py run runs/active --model runs/ontogum-only/best
python scripts/active_curves.py report runs/active --plots docs
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import fmean

import numpy as np

import coref_qa
from coref_qa import corpora
from coref_qa.active.experiment.plot import plot
from coref_qa.cli import main

SEEDS = (1, 2, 3)
SIX = ["objective-change", "expected-error", "uncertainty"]
SIX += ["closest-apart", "farthest-together", "explore-exploit"]
ECB = ["corpus=ecbplus", "across=true", "documents=150"]
MULTILINGUAL = ["encoder=custom", "encoder.name=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"]
DOMAINS = {
    "events": [*ECB, "mentions=events", "features=events"],
    "entities": [*ECB, "mentions=entities"],
    "dutch": ["{dutch}", "features=neutral", *MULTILINGUAL, "encoder.window=128"],
    "spoken": ["{spoken}"],
}
STRATEGIES = {name: [f"strategy={name}"] for name in ("ensemble", "random", "random-nearby", *SIX)}
VARIANTS = {
    "BL": ["learner.between=0", "learner.threshold=0.5"],
    **{f"noise {noise}": [f"oracle.noise={noise}"] for noise in (0.1, 0.2)},
    **{f"noise {noise}, trusted": [f"oracle.noise={noise}", "careful=false"] for noise in (0.1, 0.2)},
}
ELSEWHERE = {
    f"{d} {s}": [*own, f"strategy={s}"] for d, own in DOMAINS.items() for s in ("ensemble", "random")
}
WITH_MODEL = {
    "model, ensemble": ["{model}", "finetune=true"],
    "model, model-uncertainty": ["{model}", "strategy=model-uncertainty"],
}
ROWS = STRATEGIES | VARIANTS | ELSEWHERE | WITH_MODEL
SUPERVISED, WHOLE_DOCUMENTS = "supervised", (1, 2, 5)
TRAIN = ["linker=features", "proposer=gold", "tracker=none", "trainer.eval_every=null"]
TRAIN += ["trainer.steps=200", "trainer.head_rate=1e-3"]  # the best rate of three on dev


def folder(row: str, seed: int) -> Path:
    return options.folder / row.replace(",", "").replace(" ", "-") / str(seed)


def metrics(run: Path) -> dict | None:
    return json.loads((run / "metrics.json").read_text()) if (run / "metrics.json").exists() else None


def finish(run: Path, *command: str) -> None:
    if not metrics(run) and (status := main([*command, f"hydra.run.dir={run}"])):
        sys.exit(status)


def as_corpus(name: str, splits: dict[str, list[coref_qa.Document]]) -> list[str]:
    for split, documents in splits.items():
        coref_qa.write(documents, options.folder / "data" / name / f"{split}.jsonl")
    return ["corpus=files", *(f"corpus.{s}={options.folder}/data/{name}/{s}.jsonl" for s in splits)]


def splits_of(corpus: dict) -> dict[str, list[coref_qa.Document]]:
    return {split: corpora.documents(rows) for split, rows in corpus.items()}


def expand(override: str) -> list[str]:
    if override == "{model}":
        return [f"model={options.model or sys.exit('these rows need --model')}"]
    if override == "{spoken}":
        genres = ("GUM_vlog_", "GUM_conversation_")
        whole = splits_of(corpora.gum())
        return as_corpus("spoken", {s: [d for d in ds if d.id.startswith(genres)] for s, ds in whole.items()})
    if override == "{dutch}":
        from coref_qa.training.excerpts import excerpt

        whole = splits_of(corpora.openboek())
        return as_corpus("dutch", {s: [excerpt(d, 0, 2000) for d in ds] for s, ds in whole.items()})
    return [override]


def supervised(seed: int) -> None:
    """Label some of the ensemble's documents whole, at one question a mention, and train on those."""
    splits, record = splits_of(corpora.litbank()), {"curve": [], "unseen": []}
    by_id = {document.id: document for document in splits["train"]}
    asked = [by_id[id] for id in metrics(folder("ensemble", seed))["documents"]]
    for count in WHOLE_DOCUMENTS:
        run, labelled = folder(SUPERVISED, seed) / f"{count}-documents", asked[:count]
        corpus = as_corpus(f"litbank-{seed}-{count}", {"train": labelled, "dev": splits["dev"]})
        finish(run, "train", *TRAIN, *corpus, f"seed={seed}")
        resolver, cost = coref_qa.load(run / "best"), sum(len(c) for d in labelled for c in d.clusters)
        for part, key, given in (("curve", asked, labelled), ("unseen", splits["test"], [])):
            found = [resolver(d, mentions=[m for c in d.clusters for m in c]) for d in key[len(given) :]]
            scores = [coref_qa.score(key, given + found, singletons=s)["conll"] for s in ("keep", "drop")]
            record[part].append({"questions": cost, "conll": scores[0], "without_singletons": scores[1]})
    (folder(SUPERVISED, seed) / "metrics.json").write_text(json.dumps(record))


def run() -> None:
    for row in options.rows:
        for seed in (seed for seed in SEEDS if not metrics(folder(row, seed))):
            if row == SUPERVISED:
                supervised(seed)
            else:
                overrides = [part for override in ROWS[row] for part in expand(override)]
                finish(folder(row, seed), "active", *overrides, "unseen=test", f"seed={seed}")


def mean(row: str, part: str = "curve") -> list[dict[str, float]]:
    """The mean curve over the seeds. ``same_head.curve`` and ``same_head.unseen`` are single points."""
    runs = [metrics(folder(row, seed)) for seed in SEEDS]
    curves = [[m["same_head"][part.partition(".")[2]]] if "." in part else m[part] for m in runs]
    return [{key: fmean(p[key] for p in points) for key in points[0]} for points in zip(*curves, strict=True)]


def report() -> None:
    print("| row | questions | 0 | 20% | 50% | all | range | no singletons | unseen, 0 | unseen, all |")
    for row in (row for row in options.rows if row != SUPERVISED):
        curve, unseen, runs = mean(row), mean(row, "unseen"), [metrics(folder(row, seed)) for seed in SEEDS]
        x, y = ([point[key] for point in curve] for key in ("questions", "conll"))
        cells = [f"{np.interp(share * x[-1], x, y):.1f}" for share in (0, 0.2, 0.5, 1)]
        ends = sorted(f"{m['curve'][-1]['conll']:.1f}" for m in runs)
        cells += [f"{ends[0]}–{ends[-1]}", f"{curve[-1]['without_singletons']:.1f}"]
        cells += [f"{point['conll']:.1f}" for point in (unseen[0], unseen[-1])]
        print(f"| {row} | {x[-1]:,.0f} | {' | '.join(cells)} |")
        if options.details:
            print("   ", [mean(row, f"same_head.{part}") for part in ("curve", "unseen")], unseen[-1])
            for key in ("welds", "errors", "chosen_by", "finetuning"):
                print(f"    {key}:", [m.get(key) for m in runs])
    if SUPERVISED in options.rows:
        for own, other in zip(mean(SUPERVISED), mean(SUPERVISED, "unseen"), strict=True):
            print(f"| {SUPERVISED} | {own['questions']:,.0f} | {own['conll']:.1f} | {other['conll']:.1f} |")
    if options.plots:
        draw(options.plots)


def draw(to: Path) -> None:
    plot(
        {"LitBank, documents asked about": {row: mean(row) for row in STRATEGIES}},
        to / "active-strategies.png",
    )
    rows = ["ensemble", "BL", "noise 0.1", "noise 0.2", *WITH_MODEL, SUPERVISED]
    parts = {"LitBank, documents asked about": "curve", "LitBank, unseen documents": "unseen"}
    plot(
        {title: {row: mean(row, p) for row in rows} for title, p in parts.items()}, to / "active-variants.png"
    )
    titles = {
        "events": "ECB+ events",
        "entities": "ECB+ entities",
        "dutch": "OpenBoek",
        "spoken": "GUM speech",
    }
    panels = {
        title: {strategy: mean(f"{domain} {strategy}") for strategy in ("ensemble", "random")}
        | {"same lemma or head": mean(f"{domain} random", "same_head.curve")}
        for domain, title in titles.items()
    }
    plot(panels, to / "active-domains.png")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("action", choices=["run", "report"])
parser.add_argument("folder", type=Path)
parser.add_argument(
    "--rows", nargs="+", choices=[*ROWS, SUPERVISED], default=[*ROWS, SUPERVISED], metavar="ROW"
)
parser.add_argument("--model", help="a model that has not seen LitBank")
parser.add_argument("--plots", type=Path, help="the folder to draw into")
parser.add_argument("--details", action="store_true", help="also print baselines, welds and errors")
options = parser.parse_args()
{"run": run, "report": report}[options.action]()
