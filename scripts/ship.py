"""Put a trained run into the package, with its weights in fp16.

coref-qa train experiment=fast hydra.run.dir=runs/fast
python scripts/ship.py runs/fast fast
"""

import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

from coref_qa.model.checkpoint import CONFIG, WEIGHTS, read_config
from coref_qa.model.locate import SHIPPED

if len(sys.argv) != 3:
    sys.exit(__doc__)
best, folder = Path(sys.argv[1], "best"), SHIPPED / sys.argv[2]
if read_config(best).standalone:
    sys.exit(f"{best} holds a whole encoder; a shipped model is an adapter (trainer.adapter_rank)")
folder.mkdir(exist_ok=True)
shutil.copy(best / CONFIG, folder)
save_file({name: weight.half() for name, weight in load_file(best / WEIGHTS).items()}, folder / WEIGHTS)
print(f"{folder}: {(folder / WEIGHTS).stat().st_size / 1e6:.1f} MB")
