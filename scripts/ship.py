"""Put a trained run into the package, with its weights in fp16 and its confidence calibrated on dev.

coref-qa train experiment=fast hydra.run.dir=runs/fast
python scripts/ship.py runs/fast fast [GROUP.KEY=VALUE ...] [--average SHARE] [--first-pass NAME]
"""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from omegaconf import OmegaConf
from safetensors.torch import load_file

import coref_qa
from coref_qa.cli._hydra import corpus_splits
from coref_qa.metrics.calibration import fit, outcomes
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import SHIPPED

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("run", type=Path)
parser.add_argument("name")
parser.add_argument(
    "overrides", nargs="*", help="settings that need no training, such as linker.eagerness=0.5"
)
parser.add_argument(
    "--average", type=float, help="move the weights by this share towards the transfer stage's"
)
parser.add_argument("--first-pass", help="the shipped model that a run of task=reread started from")
options = parser.parse_args()

best, folder = options.run / "best", SHIPPED / options.name
fitted = "reread_calibration" if options.first_pass else "calibration"
config = replace(checkpoint.read_config(best), **{fitted: checkpoint.UNCALIBRATED})
if config.standalone:
    sys.exit(f"{best} holds a whole encoder; a shipped model is an adapter (trainer.adapter_rank)")
for override in options.overrides:
    name, value = override.split("=")
    group, key = name.split(".")
    getattr(config.model, group)[key] = json.loads(value)
checkpoint.load(best, config)  # fails if an override does not fit

weights = load_file(best / checkpoint.WEIGHTS)
if options.average:
    earlier = load_file(options.run / "stages" / "transfer" / "best" / checkpoint.WEIGHTS)
    weights = {name: weight.lerp(earlier[name], options.average) for name, weight in weights.items()}
if options.first_pass:
    shared = load_file(SHIPPED / options.first_pass / checkpoint.WEIGHTS)
    if any(not weights.pop(name).half().equal(weight) for name, weight in shared.items()):
        sys.exit(f"the first pass of {best} is not {options.first_pass}")
    config = replace(config, first_pass=options.first_pass)
checkpoint.write_config(config, folder)
checkpoint.write_tensors({name: w.half() for name, w in weights.items()}, folder / checkpoint.WEIGHTS)

corpus = OmegaConf.to_container(OmegaConf.load(options.run / "config.yaml").corpus)
(dev,) = corpus_splits(corpus, "dev")
response = [prediction.document for prediction in coref_qa.load(folder).pipe(dev)]
line = fit(*outcomes(dev, response, reread=bool(options.first_pass)))
checkpoint.write_config(replace(config, **{fitted: line}), folder)
conll = coref_qa.score(dev, response, singletons=corpus["singletons"])["conll"]
print(f"{folder}: {(folder / checkpoint.WEIGHTS).stat().st_size / 1e6:.1f} MB, dev CoNLL F1 {conll:.2f}")
