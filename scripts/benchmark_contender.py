"""One contender of benchmark.py: reads a JSON list of texts a line, and answers with its measurements."""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Run = Callable[[list[str]], dict[str, Any]]
ROBERTA = "FacebookAI/roberta-base"


def floor() -> Run:
    """What F-coref's encoder alone costs: six layers in fp32, with no padding, tokenizer or heads."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(ROBERTA)
    model = AutoModel.from_pretrained(ROBERTA, num_hidden_layers=6, add_pooling_layer=False).eval()

    @torch.inference_mode()
    def run(texts: list[str]) -> dict[str, Any]:
        windows = [
            part for ids in tokenizer(texts).input_ids for part in torch.tensor([ids]).split(512, dim=1)
        ]
        started = time.perf_counter()
        for window in windows:
            model(window)
        return {"seconds": time.perf_counter() - started}

    return run


def hide_openvino() -> None:
    from coref_qa.model.runtime import fused

    fused.installed = lambda: False


def limit() -> Run:
    """The int8 products of `default`'s encoder and nothing else, on as many subwords as the floor reads."""
    from transformers import AutoTokenizer

    import coref_qa
    from coref_qa.model.runtime.int8 import Int8Linear

    hide_openvino()
    tokenizer, resolver = (
        AutoTokenizer.from_pretrained(ROBERTA),
        coref_qa.load(device="cpu", precision="int8"),
    )
    layers = [part for part in resolver._model.encoder.modules() if isinstance(part, Int8Linear)]
    rows = {
        len(layer.gain): torch.randint(256, (512, len(layer.gain)), dtype=torch.uint8) for layer in layers
    }

    def run(texts: list[str]) -> dict[str, Any]:
        subwords, passes, started = sum(map(len, tokenizer(texts).input_ids)), 10, time.perf_counter()
        for layer in layers * passes:
            layer.product(rows[len(layer.gain)])
        return {"seconds": (time.perf_counter() - started) * subwords / (512 * passes), "precision": "int8"}

    return run


def fastcoref() -> Run:
    """The package itself on six layers of roberta-base. Its heads are untrained, so it has no score."""
    import spacy
    from fastcoref import FCoref
    from fastcoref.coref_models.modeling_fcoref import FCorefModel
    from transformers import AutoConfig, AutoTokenizer

    head = {
        "max_span_length": 30,
        "top_lambda": 0.25,
        "ffnn_size": 1024,
        "dropout_prob": 0.3,
        "max_segment_len": 512,
    }
    config = AutoConfig.from_pretrained(ROBERTA, num_hidden_layers=6)
    config.coref_head = {**head, "max_doc_len": None}
    with tempfile.TemporaryDirectory() as folder:
        FCorefModel(config).save_pretrained(folder)
        AutoTokenizer.from_pretrained(ROBERTA).save_pretrained(folder)
        model = FCoref(folder, device="cpu", nlp=spacy.blank("en"), enable_progress_bar=False)

    def run(texts: list[str]) -> dict[str, Any]:
        model.predict(texts)
        return {}

    return run


def ours(name: str, precision: str, without_openvino: str = "") -> Run:
    import coref_qa

    if without_openvino:
        hide_openvino()
    resolver = coref_qa.load(name, device="cpu", precision=precision)
    stages: dict[str, float] = {}

    def clock(stage: str, owner: Any, attribute: str) -> None:
        function, stages[stage] = getattr(owner, attribute), 0

        def clocked(*arguments: Any, **options: Any) -> Any:
            stages[stage] -= time.perf_counter()
            result = function(*arguments, **options)
            stages[stage] += time.perf_counter()
            return result

        setattr(owner, attribute, clocked)

    clock("words and sentences", sys.modules["coref_qa.api.resolver"], "make_request")
    for stage, part in (("encoder", "encoder"), ("proposer", "proposer"), ("reader and links", "linker")):
        clock(stage, getattr(resolver._model, part), "forward")
    clock("clusters", sys.modules["coref_qa.api.resolver"], "decide")

    def run(texts: list[str]) -> dict[str, Any]:
        stages.update(dict.fromkeys(stages, 0))
        found = [
            [[(m.start_char, m.end_char) for m in c] for c in p.clusters]
            for p in resolver.pipe(texts, progress=False)
        ]
        return {"clusters": found, "stages": stages, "precision": resolver.precision}

    return run


def peak_megabytes() -> int | None:
    """From Linux's own record, since getrusage counts the parent's memory too."""
    status = Path("/proc/self/status")
    return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) // 1024 if status.exists() else None


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    peers = {"floor": floor, "limit": limit, "fastcoref": fastcoref}
    run = peers[sys.argv[1]]() if sys.argv[1] in peers else ours(*sys.argv[1:])
    for line in sys.stdin:
        started = time.perf_counter()
        result = run(json.loads(line))
        common = {
            "seconds": time.perf_counter() - started,
            "peak": peak_megabytes(),
            "precision": "fp32",
            "clusters": None,
        }
        print(json.dumps(common | result), file=answers, flush=True)
