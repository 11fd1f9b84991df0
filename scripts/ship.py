"""Put a trained run into the package, with its weights in fp16 and its confidence calibrated on dev.

python scripts/ship.py RUN NAME [KEY=VALUE ...]            the run's best weights
python scripts/ship.py RUN NAME [KEY=VALUE ...] --first-pass default     a rereader over a shipped model
python scripts/ship.py large literary --convention litbank               another name for a convention
python scripts/ship.py RUN entity_scorer                                 the scorer of a run of task=entities
"""

import argparse
import json
import sys
from dataclasses import replace
from functools import reduce
from pathlib import Path

from omegaconf import OmegaConf
from safetensors.torch import load_file

import coref_qa
from coref_qa.entities.scorer import FILE
from coref_qa.experiments.config import corpus_splits
from coref_qa.metrics.calibration import fit, outcomes
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import SHIPPED

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("run")
parser.add_argument("name")
parser.add_argument("overrides", nargs="*", help="such as conventions.litbank.eagerness=0.5")
parser.add_argument("--first-pass", help="the shipped model to put a run of task=reread over")
parser.add_argument("--other-languages", help="the shipped model that is handed any other language")
parser.add_argument("--convention", help="RUN is a shipped model, whose weights NAME shares")
options = parser.parse_args()
folder = SHIPPED / options.name

if options.name == FILE.stem:
    scorers = checkpoint.read_config(Path(options.run, "best")).model.decoding["entities"]
    FILE.write_text(json.dumps(scorers).replace('], "', '],\n"') + "\n")
    sys.exit()

if options.convention:
    config = checkpoint.read_config(SHIPPED / options.run).predicting(options.convention)
    checkpoint.write_config(replace(config, first_pass=options.run), folder)
    (folder / checkpoint.WEIGHTS).unlink(missing_ok=True)
    sys.exit()

best = Path(options.run, "best")
config, weights = checkpoint.read_config(best), load_file(best / checkpoint.WEIGHTS)
if config.standalone:
    sys.exit(f"{best} holds a whole encoder; a shipped model is an adapter (trainer.adapter_rank)")
config = replace(config, other_languages=options.other_languages)
for override in options.overrides:
    name, value = override.split("=")
    group, *path, key = name.split(".")
    reduce(dict.get, path, getattr(config.model, group))[key] = json.loads(value)
if conventions := config.model.conventions:
    # Or one convention would take over another's.
    for own in conventions.values():
        own.setdefault("eagerness", config.model.linker["eagerness"])
    config = config.predicting(next(iter(conventions)))
checkpoint.load(best, config)  # fails if an override does not fit

if options.first_pass:
    # A rereader reads text, not the first pass's vectors, so it fits any first pass.
    first = checkpoint.read_config(SHIPPED / options.first_pass)
    weights = {name: w for name, w in weights.items() if name.startswith(checkpoint.REREADER)}
    config = replace(
        first,
        model=replace(first.model, reread=config.model.reread),
        first_pass=options.first_pass,
        other_languages=None,
        trained_on=first.trained_on | config.trained_on,
    )
folder.mkdir(exist_ok=True)
checkpoint.write_tensors({name: w.half() for name, w in weights.items()}, folder / checkpoint.WEIGHTS)
print(f"{folder}: {(folder / checkpoint.WEIGHTS).stat().st_size / 1e6:.1f} MB")


def calibrated(corpus: dict, convention: str | None = None) -> tuple[float, float]:
    """For the model in ``folder``, which must have none yet for these links."""
    (dev,) = corpus_splits(corpus, "dev")
    response = [prediction.document for prediction in coref_qa.load(folder, convention=convention).pipe(dev)]
    conll = coref_qa.score(dev, response, singletons=corpus["singletons"])["conll"]
    print(f"{corpus['name']} dev CoNLL F1 {conll:.2f}")
    return fit(*outcomes(dev, response, reread=bool(options.first_pass)))


# The run has calibrated the other conventions, which holds unless their settings change here.
run = OmegaConf.to_container(OmegaConf.load(Path(options.run, "config.yaml")))
keys = [override.split(".") for override in options.overrides if not options.first_pass]
changed = {name for group, own, *_ in keys for name in ([own] if group == "conventions" else conventions)}
others = {e["convention"]: e["corpus"] for e in run.get("mix", {}).values() if e["convention"] in changed}
fitted = "reread_calibration" if options.first_pass else "calibration"
kept = {name: line for name, line in config.other_calibrations.items() if name not in others}
checkpoint.write_config(replace(config, **{fitted: checkpoint.UNCALIBRATED}, other_calibrations=kept), folder)
lines = {name: calibrated(corpus, name) for name, corpus in others.items()}
checkpoint.write_config(
    replace(config, **{fitted: calibrated(run["corpus"])}, other_calibrations=kept | lines), folder
)
