"""A probe's files, and its result for a resolver."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.core.errors import CorefError
from coref_qa.core.progress import watched
from coref_qa.corpora.cache import fetched
from coref_qa.corpora.probe_files import Item, read_gap, read_winobias, read_winogender, read_wsc

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver

READERS = {"gap": read_gap, "winobias": read_winobias, "winogender": read_winogender, "wsc": read_wsc}
_PATTERNS = {
    "gap": "gap-*.tsv",
    "winobias": "*_stereotyped_type?.txt*",
    "winogender": "all_sentences.tsv",
    "wsc": "WSCollection.xml",
}
_SPLITS = {
    "gap": {"dev": "gap-development.tsv", "validation": "gap-validation.tsv", "test": "gap-test.tsv"},
    "winobias": {split: f"*_stereotyped_type?.txt.{split}" for split in ("dev", "test")},
    "wsc": {"dev": "WSCollection.xml"},
}


def run_probe(
    probe: str,
    resolver: "Resolver",
    items: Sequence[Item],
    files: Sequence[Path],
    *,
    model: str,
    samples: int = 2000,
    seed: int = 0,
) -> dict[str, Any]:
    from tqdm import tqdm

    from coref_qa.evaluation.probes.benchmarks import run

    bar = partial(tqdm, desc=probe, unit=" items", leave=False, disable=not watched())
    result = run(probe, resolver, items, progress=bar, samples=samples, seed=seed)
    return result | {"files": [file.name for file in files], "model": model, "samples": samples, "seed": seed}


def fetched_files(probe: str, split: str) -> list[Path]:
    """One split's files, from ``coref-qa data probes``."""
    if (pattern := _SPLITS.get(probe, {}).get(split)) is None:
        _check_name(probe)
        splits = "".join(f"split={name}, " for name in _SPLITS.get(probe, ()))
        raise CorefError(f"{probe} has no fetched split {split!r}; give {splits}or probe_files=PATH")
    if not (files := sorted(fetched(probe).rglob(pattern))):
        raise CorefError(f"{fetched(probe)} holds no {pattern}; give it as probe_files=PATH")
    return files


def _check_name(probe: str) -> None:
    if probe not in READERS:
        raise CorefError(f"there is no probe {probe!r}; choose from {', '.join(READERS)}")


def read_items(probe: str, files: Sequence[Path]) -> list[Item]:
    return [item for file in files for item in _read(probe, file)]


def find_files(probe: str, paths: Sequence[Path]) -> list[Path]:
    _check_name(probe)
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(path.rglob(_PATTERNS[probe])) if path.is_dir() else [path]
        if not found:
            raise CorefError(f"{path}: holds no {_PATTERNS[probe]}; give the file itself")
        # Published figures are for one split, so pooling them has to be asked for.
        if len({file.suffix if probe == "winobias" else file for file in found}) > 1:
            names = ", ".join(file.name for file in found)
            raise CorefError(f"{path}: holds more than one split ({names}); give the files of one")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _read(probe: str, file: Path) -> list[Item]:
    items = READERS[probe](file)
    # Pairs are numbered afresh in each file, except that WinoBias has a split's halves in two.
    scope = file.suffix if probe == "winobias" else file
    for item in items:
        item["pair"] = item["pair"] and f"{scope}:{item['pair']}"
    return items
