"""Score against time as `reread` grows, on OntoGUM dev. Needs a machine with nothing else to do.

python scripts/plot_reread.py docs/reread.png
"""

import sys
import time

import torch
from matplotlib.figure import Figure

import coref_qa
from coref_qa import corpora
from coref_qa.metrics.resampling import paired_test
from coref_qa.metrics.scoring import count_documents

if len(sys.argv) != 2:
    sys.exit(__doc__)
key = corpora.documents(corpora.ontogum()["dev"])


def measure(resolver: coref_qa.Resolver) -> tuple[float, list[coref_qa.Document]]:
    list(resolver.pipe(key[:3]))  # kernels are compiled for each new shape
    started = time.perf_counter()
    response = [prediction.document for prediction in resolver.pipe(key)]
    return time.perf_counter() - started, response


def counts(response: list[coref_qa.Document]) -> list:
    return [own for _, own in count_documents(key, response, singletons="drop")]


default, corefqa = coref_qa.load(), coref_qa.load("corefqa")
rereader = corefqa._model.rereader
shipped, rows = rereader.share, []
before, first_pass = measure(default)
for rereader.share in sorted({0.05, shipped, 0.3}):
    rows.append((rereader.share, *measure(corefqa)))
unit = (before + measure(default)[0]) / 2

print(
    f"{torch.cpu.get_capabilities()['cpu_name']}, {torch.get_num_threads()} threads; default: {unit:.1f} s\n"
)
print(
    "| `reread` | × the time of `default` | CoNLL F1 | gain [95% interval] | p |", "|---" * 5 + "|", sep="\n"
)
points = []
for share, seconds, response in [(0, unit, first_pass), *rows]:
    conll = coref_qa.score(key, response, singletons="drop")["conll"]
    test = paired_test(counts(response), counts(first_pass))["conll"]
    gain = "{:+.1f} [{:+.1f}, {:+.1f}] | {:.4f}".format(test["difference"], *test["interval"], test["p"])
    print(f"| {share:g} | {seconds / unit:.1f} | {conll:.1f} | {gain if share else '|'} |")
    points.append((share, seconds / unit, conll))

figure = Figure(figsize=(6.4, 3.6), layout="constrained")
axes = figure.subplots()
axes.plot(*list(zip(*points, strict=True))[1:], "o-", color="#1b6ca8")
for share, *place in points:
    label = "shipped: " * (share == shipped) + f"{share:g}"
    axes.annotate(label, place, xytext=(-4, 7), textcoords="offset points", ha="right")
axes.set(xlabel="time, as a multiple of the first pass's", ylabel="CoNLL F1", xlim=0)
axes.margins(y=0.15)
axes.set_title("corefqa on OntoGUM dev, by the share of queries reread", loc="left")
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(sys.argv[1], dpi=110)
