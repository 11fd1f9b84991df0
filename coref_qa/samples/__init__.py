"""What ships in the package for smoke tests and the demo. The documents are model-labelled."""

from pathlib import Path
from typing import Any

from coref_qa.corpora import from_files


def corpus() -> Any:
    folder = Path(__file__).parent
    return from_files(train=str(folder / "train.jsonl"), dev=str(folder / "dev.jsonl"))
