"""The questions of a training stage: from the Hugging Face Hub, the corpus cache or the user's files."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from coref_qa.core.errors import CorefError
from coref_qa.corpora.questions import Question, quoref, read_questions, read_rows, squad

_SAMPLE = Path(__file__).parents[1] / "samples" / "questions.json"
_CACHED: dict[str, Callable[[], Any]] = {
    "squad": squad,
    "quoref": quoref,
    "smoke": lambda: dict.fromkeys(("train", "dev"), read_questions(_SAMPLE, multi_span=False)),
}
_BUILDERS = {".jsonl": "json", ".parquet": "parquet"}
_WITHOUT_THE_HUB = (
    ". Give files as the stage's data.train and data.dev, "
    "or run `coref-qa data qa` and set its data.source to squad or quoref."
)


def question_sets(
    *, source: str, revision: str | None, train: str | None, dev: str | None, multi_span: bool
) -> tuple[list[Question], list[Question]]:
    """The train and dev questions. A split that is not given as a file comes from ``source``.

    Args:
        source: ``squad`` or ``quoref`` in the corpus cache, or a hub id or folder for ``load_dataset``.
        multi_span: Whether a row's answers are the parts of one answer, as in Quoref.
    """
    files = {"train": train, "dev": dev}
    sets = {split: _from_file(Path(str(file)), multi_span) for split, file in files.items() if file}
    if missing := [split for split in files if split not in sets]:
        splits = _CACHED[source]() if source in _CACHED else _load(source, source, revision=revision)
        for split in missing:
            rows = splits.get(split) or splits.get({"dev": "validation"}.get(split))
            if not rows:
                raise CorefError(
                    f"the question set {source} has no {split} split; give a file as data.{split}"
                )
            sets[split] = list(rows) if source in _CACHED else read_rows(rows, source, multi_span=multi_span)
    return sets["train"], sets["dev"]


def _from_file(path: Path, multi_span: bool) -> list[Question]:
    path = path.expanduser()
    if not path.is_file():
        raise CorefError(f"{path}: no such file of questions")
    if not (builder := _BUILDERS.get(path.suffix.lower())):
        return read_questions(path, multi_span=multi_span)
    rows: Iterable[Any] = _load(path, builder, data_files=str(path))["train"]
    return read_rows(rows, path, multi_span=multi_span)


def _load(name: str | Path, source: str, **options: Any) -> Any:
    from datasets import load_dataset

    try:
        return load_dataset(source, **options)
    except Exception as error:  # datasets passes on whatever its readers and the network raise
        cause = (str(error.__cause__ or error) or type(error).__name__).splitlines()[0]
        cure = "" if isinstance(name, Path) else _WITHOUT_THE_HUB
        raise CorefError(f"{name}: cannot load these questions ({cause}){cure}") from error
