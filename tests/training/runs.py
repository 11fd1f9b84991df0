"""Small runs of ``train``, and questions for them."""

import json
import sys

from safetensors.torch import load_file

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


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def weights(folder, which="last"):
    return load_file(folder / which / "model.safetensors")


def question_rows():
    """As the Hugging Face Hub lays them out."""
    return [
        {
            "id": str(number),
            "title": "Kilns",
            "context": PASSAGE,
            "question": question,
            "answers": {"text": texts, "answer_start": [PASSAGE.index(text) for text in texts]},
        }
        for number, (question, texts) in enumerate(QUESTIONS.items())
    ]


def question_stage(name, folder, steps):
    """Overrides that give a stage these questions."""
    file = folder / "questions.jsonl"
    file.write_text("\n".join(map(json.dumps, question_rows())))
    data = [f"stages.{name}.data.{split}={file}" for split in ("train", "dev")]
    return [*data, f"stages.{name}.trainer.steps={steps}"]
