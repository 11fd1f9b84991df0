"""Speed, memory and accuracy on real documents. docs/speed.md explains each table.

python scripts/benchmark.py peers [--fastcoref PYTHON] [--precisions] [--avx2] [--models NAME ...]
python scripts/benchmark.py long | short | readers | startup
python scripts/benchmark.py gpu [--rehearse]
python scripts/benchmark.py distance --model FOLDER

Needs `coref-qa data` for ontogum and litbank (and pronouns, for gpu), and a machine with nothing else to do.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import Any

import benchmark_gpu
import torch
from hydra import compose, initialize_config_module

import coref_qa
from coref_qa import Document, corpora
from coref_qa.model.storage.build import Blueprint, build
from coref_qa.model.storage.checkpoint import shipped
from coref_qa.text.segmentation.segment import segment, word_span

AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
SHIPPED = ("fast", "default")
TIMED = [name for name in shipped() if name != "literary"]  # which has the weights of `large`


class Contender:
    """A resolver in a process of its own, so that its peak memory is its own."""

    def __init__(self, name: str, python: str = sys.executable) -> None:
        command = [python, str(Path(__file__).with_name("benchmark_contender.py")), *name.split()]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __call__(self, texts: Sequence[str]) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(texts), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def peers(options: argparse.Namespace) -> None:
    key = corpora.documents(corpora.ontogum()["dev"])
    texts, words = [document.text for document in key], sum(len(document.offsets) for document in key)
    precisions = ("auto", "fp32", "bf16", "int8") if options.precisions else ("auto",)
    names = ["floor", "limit", *(f"{model} {each}" for model in options.models for each in precisions)]
    names += [f"{model} auto without-openvino" for model in SHIPPED if model in options.models]
    contenders = {name: Contender(name) for name in names}
    if options.fastcoref:
        contenders["fastcoref"] = Contender("fastcoref", options.fastcoref)
    for contender in contenders.values():
        contender(texts[:2])
    rounds = [
        {name: contender(texts) for name, contender in contenders.items()} for _ in range(options.rounds)
    ]
    speed = {name: words / median(run[name]["seconds"] for run in rounds) for name in contenders}

    def conll(clusters: list[Any] | None) -> str:
        if clusters is None:
            return ""
        response = [
            ours.with_clusters([word_span(ours, *span) for span in cluster] for cluster in found)
            for ours, found in zip((segment(d.text, id=d.id) for d in key), clusters, strict=True)
        ]
        return f"{coref_qa.score(key, response, singletons='drop')['conll']:.2f}"

    print(f"OntoGUM dev as raw text: {words:,} words, the median of {options.rounds} rounds\n")
    table(
        ["", "precision", "words/s", "× floor", "peak MB", "CoNLL F1"],
        (
            [
                name,
                run["precision"],
                f"{speed[name]:,.0f}",
                f"{speed[name] / speed['floor']:.2f}",
                run["peak"],
                conll(run["clusters"]),
            ]
            for name, run in rounds[-1].items()
        ),
    )
    staged = {name: run for name, run in rounds[-1].items() if name.endswith("auto")}
    shares = (
        [name, *(f"{t / run['seconds']:.0%}" for t in run["stages"].values())] for name, run in staged.items()
    )
    table(["", *staged[f"{options.models[0]} auto"]["stages"]], shares)


def long(options: argparse.Namespace) -> None:
    words = "\n\n".join(d.text for d in corpora.documents(corpora.litbank(fold=0)["train"])).split(" ")
    rows = []
    for model in SHIPPED:
        contender = Contender(f"{model} auto")
        short, novel = (segment(" ".join(words[:size])) for size in (10_000, 100_000))
        short, novel = (d.text[: d.offsets[size][0]] for d, size in ((short, 10_000), (novel, 100_000)))
        contender([short])
        before, whole, after = contender([short]), contender([novel]), contender([short])
        seconds = (before["seconds"] + after["seconds"]) / 2
        rows.append(
            [
                model,
                f"{seconds:.1f}",
                f"{whole['seconds']:.1f}",
                f"{whole['seconds'] / seconds:.1f}",
                whole["peak"],
                whole["peak"] - before["peak"],
            ]
        )
    table(
        ["", "10,000 words, s", "100,000 words, s", "ratio", "peak MB", "of which the extra 90,000 words"],
        rows,
    )


def short(options: argparse.Namespace) -> None:
    key = corpora.documents(corpora.litbank(fold=0)["dev"])
    sentences = [d.mention(*span).text for d in key for span in d.sentences if 10 <= span[1] - span[0] <= 40]
    batch, rows = sentences[:200], []
    words = sum(len(segment(text).offsets) for text in batch)
    for model in TIMED:
        contender = Contender(f"{model} auto")
        contender(sentences[200:260])
        seconds, alone = contender(batch)["seconds"], median(contender([t])["seconds"] for t in batch[:30])
        rows.append([model, f"{len(batch) / seconds:.0f}", f"{words / seconds:,.0f}", f"{1000 * alone:.0f}"])
    print(f"{len(batch)} sentences of LitBank dev, of {words / len(batch):.0f} words on average\n")
    table(["", "texts/s through pipe", "words/s", "one alone, ms"], rows)


def gpu(options: argparse.Namespace) -> None:
    key = corpora.documents(corpora.ontogum()["dev"])
    if options.rehearse:
        device, models, key, precisions = "cpu", ["fast"], key[:2], ["fp32"]
        readers = {"shared": "experiment=smoke trainer.batch_words=200"}
    elif torch.cuda.is_available():
        print(torch.cuda.get_device_name())
        device, models, precisions = "cuda", shipped(), ["bf16", "fp16"]
        readers = {name: recipe.format(words=8192) for name, recipe in benchmark_gpu.READERS.items()}
    else:
        sys.exit("torch finds no CUDA GPU; --rehearse tries a small part of this on the CPU")
    header = ["model", "precision", "CoNLL F1 against the CPU", "words/s", "peak MB"]
    table(header, benchmark_gpu.agreement(models, key, device))
    header = ["reader", "precision", "words/s in training", "utilisation", "peak MB"]
    table(header, benchmark_gpu.training(readers, precisions, benchmark_gpu.STEPS))


def readers(options: argparse.Namespace) -> None:
    """Untrained, on gold mentions, so that both readers answer the same queries."""
    document = corpora.documents(corpora.litbank(fold=0)["dev"])[0]
    mentions = [mention for cluster in document.clusters for mention in cluster]
    seconds = {}
    for reader, repeats in (("shared", 5), ("joint", 1)):
        with initialize_config_module("coref_qa.conf", version_base="1.3"):
            config = compose("train", ["encoder=minilm-l6", f"reader={reader}"])
        parts = {group: dict(config[group]) for group in ("encoder", "proposer", "reader", "linker")}
        model = build(Blueprint(**parts, singletons=True)).eval()
        resolver = coref_qa.Resolver(model, (1, 0), torch.device("cpu"), "auto", len(document.offsets))
        resolver("Orla said that she won.")
        seconds[reader] = median(timed(resolver, document, mentions=mentions) for _ in range(repeats))
    print(f"MiniLM-L6 on {len(document.offsets):,} words with {len(mentions)} mentions\n")
    table(
        ["reader", "seconds", "× joint"],
        ([r, f"{t:.2f}", f"{seconds['joint'] / t:.0f}"] for r, t in seconds.items()),
    )


def distance(options: argparse.Namespace) -> None:
    key = corpora.documents(corpora.litbank(fold=0)["dev"])
    resolver = coref_qa.load(options.model)
    linker: Any = resolver._model.linker
    singletons = "keep" if resolver._model.singletons else "drop"

    def conll(documents: Sequence[Document]) -> str:
        return f"{coref_qa.score(documents, resolver.pipe(documents), singletons=singletons)['conll']:.2f}"

    joined = Document.from_words([d.words[start:end] for d in key for start, end in d.sentences])
    joined = joined.with_clusters(
        [(start + shift, end + shift) for start, end in cluster]
        for d, shift in zip(key, accumulate((len(d.offsets) for d in key), initial=0), strict=False)
        for cluster in d.spans
    )
    rows = [["as trained", conll(key)], ["the ten excerpts joined into one text", conll([joined])]]
    linker.neighbourhood = 512
    rows.append(["neighbourhood of 512 subwords, with memory", conll(key)])
    linker.memory = 0
    rows.append(["neighbourhood of 512 subwords, no memory", conll(key)])
    table(["LitBank dev", "CoNLL F1"], rows)


def startup(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        key, passage = f"{folder}/key.conll", str(Path(coref_qa.__file__).parent / "samples" / "passage.txt")
        coref_qa.write(corpora.documents(corpora.litbank(fold=0)["dev"]), key)
        commands = {
            "--help": ["--help"],
            "train --help": ["train", "--help"],
            "score, ten LitBank documents": ["score", key, key],
            **{
                f"predict --model {model}, 100 words": ["predict", "--model", model, passage]
                for model in SHIPPED
            },
        }
        launch = [sys.executable, "-m", "coref_qa"]
        seconds = {}
        for name, command in commands.items():
            if command[0] == "predict":
                os.environ["COREF_QA_PREPARED"] = f"{folder}/{command[2]}"
                seconds[f"{name}, the first time"] = timed(subprocess.check_output, launch + command)
            seconds[name] = median(timed(subprocess.check_output, launch + command) for _ in range(3))
        imports = [sys.executable, "-c", "import torch, transformers.modeling_utils"]
        seconds[f"(python: {imports[2]})"] = median(timed(subprocess.check_output, imports) for _ in range(3))
    table(["coref-qa", "seconds"], ([name, f"{t:.2f}"] for name, t in seconds.items()))


def timed(function: Any, *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


if __name__ == "__main__":
    tables = {
        function.__name__: function for function in (peers, long, short, gpu, readers, distance, startup)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", nargs="?", default="peers", choices=tables)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--precisions", action="store_true", help="peers: also run each model in every precision"
    )
    parser.add_argument("--models", nargs="+", default=TIMED, help="peers: the models to run")
    parser.add_argument("--fastcoref", metavar="PYTHON", help="peers: an interpreter that has fastcoref")
    parser.add_argument("--avx2", action="store_true", help="peers, long: hold the kernels to AVX2")
    parser.add_argument("--rehearse", action="store_true", help="gpu: a small part of it, on the CPU")
    parser.add_argument("--model", default="default", help="distance: the model to score")
    arguments = parser.parse_args()
    os.environ.update(AVX2 if arguments.avx2 else {})
    cpu = torch.cpu.get_capabilities()
    level = (
        "held to AVX2"
        if arguments.avx2
        else ", ".join(k for k in ("avx2", "avx512_bf16", "avx512_vnni") if cpu.get(k))
    )
    print(f"{cpu['cpu_name']} ({level}), {torch.get_num_threads()} threads, torch {torch.__version__}")
    tables[arguments.table](arguments)
