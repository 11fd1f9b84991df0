"""Plot the recall of gold mentions before and after the reader, as the proposer keeps fewer spans.

python scripts/plot_recall.py runs/ablations/recovery/1/best docs/recall.png
"""

import sys
from pathlib import Path

import torch
from matplotlib.figure import Figure

from coref_qa import corpora
from coref_qa.model.runtime.precision import convert, fastest_precision, inference
from coref_qa.model.storage import checkpoint
from coref_qa.training.diagnostics import examine, recall

RATIOS = (0.02, 0.05, 0.08, 0.12, 0.2, 0.35)

if len(sys.argv) != 3:
    sys.exit(__doc__)
dev, cpu = corpora.documents(corpora.ontogum()["dev"]), torch.device("cpu")
model = checkpoint.load(Path(sys.argv[1]))
precision = fastest_precision(model.encoder.hidden, cpu)
convert(model, precision, cpu)
words = sum(len(document.offsets) for document in dev)
rows = []
for ratio in RATIOS:
    model.proposer.ratio = ratio
    with inference(precision, cpu):
        examined = [examine(model, document, singletons=False) for document in dev]
    proposed = [result.proposed for result in examined]
    # A recovered span counts only if it was taken as an answer, and so is in a cluster.
    after = [result.proposed.union(*result.response.spans) for result in examined]
    rows.append(
        [
            sum(map(len, proposed)) / words,
            sum(map(len, after)) / words,
            recall(dev, proposed),
            recall(dev, after),
        ]
    )
    print("spans a word {:.3f}, then {:.3f}; recall {:.1f}, then {:.1f}".format(*rows[-1]))

kept, _, before, after = zip(*rows, strict=True)
figure = Figure(figsize=(6.4, 3.6), layout="constrained")
axes = figure.subplots()
axes.plot(kept, after, "o-", color="#d9622b", label="after the reader: also recovered and linked")
axes.plot(kept, before, "s--", color="#1b6ca8", label="before the reader: proposed", markersize=4)
axes.set(xlabel="spans that the proposer keeps, for each word", ylabel="recall of gold mentions, %", xlim=0)
axes.set_title("OntoGUM dev", loc="left")
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False, loc="lower right")
figure.savefig(sys.argv[2], dpi=110)
