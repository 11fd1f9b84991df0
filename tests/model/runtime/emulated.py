"""Trains and predicts on "cuda", with every kind of model and part. `.ci/run` gives it to an emulator."""

import sys
import tempfile
from pathlib import Path

import torch

import coref_qa

TEXT = "Orla Venn fixed the kiln for Tibor. He thanked her, and Ms. Venn sold it."
GERMAN = "Maren Holt hat den alten Ofen gekauft, weil sie ihn für ihre Werkstatt braucht."
SMOKE = ["experiment=smoke", "trainer.steps=1", "trainer.eval_every=null", "trainer.workers=0"]
RUNS = {
    "a pretrained encoder, with heads and asking back": [
        *("encoder=minilm-l6", "trainer.adapter_rank=4", "traits=heads", "decoding=entities"),
        *("linker.backward_size=16", "reader.query_layers=0"),
    ],
    "the joint reader in fp16": ["reader=joint", "trainer.precision=fp16"],
    "two conventions": ["mix=[generated]", "mix.generated.convention=other", "mix.generated.corpus.texts=9"],
}
MODELS = {
    **{name: {"model": name} for name in ("fast", "default", "large", "corefqa")},
    "a function": {"model": "fast", "reader": lambda query, passage, answers: [0] * len(answers)},
    "a language model": {"model": "fast", "reader": "google/flan-t5-small"},
    "a causal language model": {"model": "fast", "reader": "HuggingFaceTB/SmolLM2-135M-Instruct"},
}

if not torch.cuda.is_available():
    sys.exit("this needs a GPU, or an emulator of one")
with tempfile.TemporaryDirectory() as folder:
    coref_qa.write([coref_qa.load("fast", device="cpu")(TEXT)], file := Path(folder, "kiln.jsonl"))
    files = ["corpus=files", f"corpus.train={file}", f"corpus.dev={file}"]
    for number, (name, overrides) in enumerate(RUNS.items()):
        run = coref_qa.train([*SMOKE, *files, *overrides], output=Path(folder, str(number)))
        assert run.resolver.device.type == "cuda", name
        print("trained", name, flush=True)
    rereader = ["experiment=reread", "init=fast", "task.adapters_from_first_pass=false", "reread.ask_back=2"]
    coref_qa.train([*rereader, *files, "tracker=none", "trainer.steps=1"], output=Path(folder, "rereader"))
    print("trained a rereader", flush=True)
for name, settings in MODELS.items():
    resolver = coref_qa.load(**settings)
    assert resolver.device.type == "cuda" and resolver(TEXT).links, name
    print("resolved with", name, flush=True)
assert coref_qa.load("multilingual")(GERMAN).language == "de"
assert coref_qa.EntityIndex(model="fast").add([TEXT, f"{TEXT} She left."]) == 2
print("resolved with multilingual, and linked")
