"""Put a trained run into the package, with its weights in fp16.

coref-qa train experiment=fast hydra.run.dir=runs/fast
python scripts/ship.py runs/fast fast [GROUP.KEY=VALUE ...]

The overrides change settings that need no training, such as proposer.min_probability.
"""

import json
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

from coref_qa.model import checkpoint
from coref_qa.model.locate import SHIPPED

if len(sys.argv) < 3:
    sys.exit(__doc__)
best, folder = Path(sys.argv[1], "best"), SHIPPED / sys.argv[2]
config = checkpoint.read_config(best)
if config.standalone:
    sys.exit(f"{best} holds a whole encoder; a shipped model is an adapter (trainer.adapter_rank)")
for override in sys.argv[3:]:
    name, value = override.split("=")
    group, key = name.split(".")
    getattr(config.model, group)[key] = json.loads(value)
checkpoint.load(best, config)  # fails if an override does not fit
checkpoint.write_config(config, folder)
weights = folder / checkpoint.WEIGHTS
save_file({name: weight.half() for name, weight in load_file(best / checkpoint.WEIGHTS).items()}, weights)
print(f"{folder}: {weights.stat().st_size / 1e6:.1f} MB")
