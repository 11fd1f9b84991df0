"""Time the scorer on all of LitBank, and on one document of 50,000 mentions.

Needs `coref-qa data litbank`. Each measurement is a whole `coref-qa score` process on CoNLL files,
start-up and reading included. Exits 1 if one is over its budget.
"""

import json
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import coref_qa
from coref_qa import CorefError, Document
from coref_qa.corpora.cache import fetched

MENTIONS = 50_000
RUNS = 3
# The command reports its own peak memory. Linux's ru_maxrss would count this process's as well.
COMMAND = """
import pathlib, re, resource, sys
from coref_qa.cli import main
code = main(sys.argv[1:])
status = pathlib.Path("/proc/self/status")
if status.exists():
    print(1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
sys.exit(code)
"""


def cpu() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor() or platform.machine()


def with_errors(document: Document, rng: random.Random) -> Document:
    """A plausible response: a tenth of the mentions are missed, and a fifth join another entity."""
    clusters: list[list[tuple[int, int]]] = [[] for _ in document.clusters]
    for index, cluster in enumerate(document.spans):
        for span in cluster:
            if (luck := rng.random()) > 0.1:
                clusters[index if luck > 0.3 else rng.randrange(len(clusters))].append(span)
    return document.with_clusters(clusters)


def at_random(rng: random.Random) -> Document:
    """Two of these make one huge connected component, the hard case for CEAF."""
    clusters: list[list[tuple[int, int]]] = [[] for _ in range(MENTIONS // 5)]
    for word in range(MENTIONS):
        rng.choice(clusters).append((word, word + 1))
    return Document.from_words([["it"] * 20] * (MENTIONS // 20), id="long").with_clusters(clusters)


def measure(name: str, key: list[Document], response: list[Document], seconds: float) -> bool:
    times = []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "key.conll"), Path(folder, "response.conll")]
        for documents, path in zip((key, response), paths, strict=True):
            coref_qa.write(documents, path, format="conll")
        command = [sys.executable, "-c", COMMAND, "score", *map(str, paths), "--json"]
        for _ in range(RUNS):
            start = time.perf_counter()
            scores, peak = subprocess.check_output(command, text=True).splitlines()
            times.append(time.perf_counter() - start)
    start = time.perf_counter()
    coref_qa.score(key, response)
    in_memory = time.perf_counter() - start

    elapsed = statistics.median(times)
    within = elapsed < seconds and int(peak) < 1e9
    print(
        f"{name}: {elapsed:.2f} s and {int(peak) / 1e6:.0f} MB from files (median of {RUNS}), "
        f"{in_memory:.2f} s from documents in memory; CoNLL F1 {json.loads(scores)['conll']:.1f}; "
        f"{'within' if within else 'OVER'} the budget of {seconds} s and 1 GB"
    )
    return within


def main() -> int:
    rng = random.Random(0)
    litbank = coref_qa.read(fetched("litbank") / "litbank/coref/conll")
    print(f"CPU: {cpu()}; Python {platform.python_version()}")
    results = [
        measure(f"LitBank, {len(litbank)} documents", litbank, [with_errors(d, rng) for d in litbank], 2),
        measure(f"one document, {MENTIONS:,} mentions", [at_random(rng)], [at_random(rng)], 10),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CorefError as error:
        sys.exit(str(error))
