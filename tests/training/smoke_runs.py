"""Small runs of ``train``, and questions for them."""

import json
import sys

from safetensors.torch import load_file

import coref_qa
from coref_qa.cli import main

SMOKE = ["experiment=smoke", "trainer.precision=fp32", "reader.size=64", "proposer.hidden=64"]
COMMAND = [sys.executable, "-m", "coref_qa", "train"]
PASSAGE = "Orla fixed the kiln in May. Tibor sold it to Ilse and to Bram."
QUESTIONS = {
    "Who fixed it?": ["Orla"],
    "What was sold?": ["the kiln"],
    "Who bought it?": ["Ilse", "Bram"],
    "Where is the moon?": [],
}


def train(folder, *overrides, base=SMOKE):
    assert main(["train", *base, *overrides, f"hydra.run.dir={folder}"]) == 0
    return metrics(folder)


def corpus_of(document):
    """Overrides that train and score on this document."""
    coref_qa.write([document], "own.jsonl")
    return ["corpus=files", "corpus.train=own.jsonl", "corpus.dev=own.jsonl"]


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def weights(folder, which="last"):
    return load_file(folder / which / "model.safetensors")


def question_rows(passage=PASSAGE):
    """As the Hugging Face Hub lays them out."""
    return [
        {
            "id": str(number),
            "title": "Kilns",
            "context": passage,
            "question": question,
            "answers": {"text": texts, "answer_start": [passage.index(text) for text in texts]},
        }
        for number, (question, texts) in enumerate(QUESTIONS.items())
    ]


def question_stage(name, folder, steps, train=(PASSAGE,), dev=(PASSAGE,)):
    """Overrides that give a stage these questions, about each of a split's passages."""
    data = []
    for split, passages in {"train": train, "dev": dev}.items():
        rows = [row | {"id": f"{n}.{row['id']}"} for n, p in enumerate(passages) for row in question_rows(p)]
        file = folder / f"questions-{split}.jsonl"
        file.write_text("\n".join(map(json.dumps, rows)))
        data.append(f"stages.{name}.data.{split}={file}")
    return [*data, f"stages.{name}.trainer.steps={steps}"]
