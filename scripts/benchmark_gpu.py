"""``benchmark.py gpu``: does a device agree with the CPU, and does training keep it busy?"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import torch

import coref_qa
from coref_qa import Document

STEPS = 40
READERS = {
    "shared": "experiment=ontogum stages=[] trainer.batch_words={words}",
    "shared, query layers": "experiment=ontogum stages=[] reader.query_layers=2 trainer.batch_words={words}",
    "joint": "experiment=joint corpus=ontogum stages=[]",
    "rereader": "experiment=corefqa trainer.batch_size=8",
}


def agreement(models: Sequence[str], key: Sequence[Document], device: str) -> Iterator[list[object]]:
    """Each model's clusters on ``device``, against its own on the CPU in fp32. Stops if they differ."""
    for model in models:
        expected = [p.document for p in coref_qa.load(model, device="cpu", precision="fp32").pipe(key)]
        for precision, least in (("fp32", 99.5), ("auto", 90)):
            resolver = coref_qa.load(model, device=device, precision=precision)
            resolver(key[0])
            if on_gpu := device == "cuda":
                torch.cuda.reset_peak_memory_stats()
            started = time.perf_counter()
            found = [p.document for p in resolver.pipe(key, batch_words=32768)]
            speed = sum(len(document.offsets) for document in key) / (time.perf_counter() - started)
            if (same := coref_qa.score(expected, found, singletons="keep")["conll"]) < least:
                sys.exit(f"{model} in {resolver.precision} agrees with the CPU at only {same:.1f} CoNLL F1")
            peak = torch.cuda.max_memory_allocated() >> 20 if on_gpu else ""
            yield [model, resolver.precision, f"{same:.1f}", f"{speed:,.0f}", peak]


def training(readers: dict[str, str], precisions: Sequence[str], steps: int) -> Iterator[list[object]]:
    """Each run is killed after its first save and resumed. The device is watched until the last step."""
    for name, recipe in readers.items():
        for precision in precisions:
            with tempfile.TemporaryDirectory() as folder:
                settings = f"steps={steps} save_every={steps // 4} eval_every=null precision={precision}"
                command = [sys.executable, "-m", "coref_qa", "train", *recipe.split(), "tracker=none"]
                command += [*(f"trainer.{each}" for each in settings.split()), f"hydra.run.dir={folder}"]
                state = Path(folder, "last", "state.safetensors")
                with subprocess.Popen(command, stdout=sys.stderr) as first:
                    while first.poll() is None and not state.exists():
                        time.sleep(0.05)
                    first.kill()
                if not state.exists():
                    sys.exit(f"{name} in {precision} failed before its first save")
                saved, samples = state.stat().st_mtime_ns, []
                with subprocess.Popen(command, stdout=sys.stderr) as second:
                    while second.poll() is None:
                        if state.stat().st_mtime_ns != saved and not Path(folder, "best").exists():
                            samples += _watch()
                        time.sleep(0.05)
                if second.returncode:
                    sys.exit(f"{name} in {precision} failed after resuming")
                metrics = json.loads(Path(folder, "metrics.json").read_text())
            busy = (
                [f"{fmean(s[0] for s in samples):.0f}%", max(s[1] for s in samples)] if samples else ["", ""]
            )
            yield [name, precision, f"{metrics['words'] / metrics['seconds']:,.0f}", *busy]


def _watch() -> list[list[int]]:
    """The first GPU's utilisation and megabytes in use; nothing without one."""
    if not torch.cuda.is_available():
        return []
    query = "--query-gpu=utilization.gpu,memory.used --format=csv,noheader,nounits --id="
    uuid = f"GPU-{torch.cuda.get_device_properties(0).uuid}"
    line = subprocess.check_output(["nvidia-smi", *f"{query}{uuid}".split()], text=True)
    return [[int(figure) for figure in line.split(",")]]
