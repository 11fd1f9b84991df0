"""``coref-qa publish``: upload a checkpoint and its card to the Hugging Face Hub."""

import argparse
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="coref-qa publish", description="Upload a checkpoint and its card to the Hugging Face Hub."
    )
    parser.add_argument("folder", type=Path, metavar="CHECKPOINT", help="such as RUN/best")
    parser.add_argument("repository", metavar="REPO", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="let anyone see a new repository")
    options = parser.parse_args(argv)

    from coref_qa.experiments.card import publish

    print(publish(options.folder, options.repository, public=options.public))
    return 0
