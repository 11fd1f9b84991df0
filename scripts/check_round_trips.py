"""Send corpus files through every writable format, and score each copy against its source
under each kind of matching.

    python scripts/check_round_trips.py litbank/coref/conll gum/dep

Prints every warning that a source file raises and every copy that differs. Exits 1 if a file
is unreadable, or a copy lost mentions that no warning declared.
"""

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import coref_qa
from coref_qa.formats.reading import Input, find_inputs, read_input
from coref_qa.formats.writing import SUFFIXES, WRITABLE
from coref_qa.metrics.matching import MATCHES
from coref_qa.metrics.pairing import pairs
from coref_qa.metrics.scoring import count_pairs
from coref_qa.text.segmentation.segment import without_torch


def outcome(documents: list[coref_qa.Document], format: str) -> str:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", coref_qa.CorefWarning)
        path = Path(folder, "copy" if format == "brat" else f"copy{SUFFIXES[format]}")
        coref_qa.write(documents, path, format)
        copies = coref_qa.read(path)
        paired = list(pairs(documents, copies))
    notices = " ".join(str(warning.message) for warning in caught)
    for match in MATCHES:
        # CEAF-m is perfect only for identical clusters, and unlike MUC it is so for singletons too.
        if any(
            len(set(counts.ceafm)) > 1 for _, counts in count_pairs(paired, singletons="keep", match=match)
        ):
            return "declared loss" if "mentions dropped" in notices else f"FAILED: {match} match is below 100"
    if format not in ("fastcoref", "brat"):
        if [d.speakers for d in documents] != [d.speakers for d in copies]:
            return "FAILED: speakers differ"
        if [d.sentences for d in documents] != [d.sentences for d in copies]:
            return (
                "same, with sentences joined" if "sentences joined" in notices else "FAILED: sentences differ"
            )
    return "same"


def check(file: Input) -> dict[str, str]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", coref_qa.CorefWarning)
        documents = list(read_input(file))
    for warning in caught:
        print(warning.message)
    return {format: outcome(documents, format) for format in WRITABLE}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    totals: Counter[tuple[str, str]] = Counter()
    for file in find_inputs(parser.parse_args().paths):
        try:
            results = check(file)
        except coref_qa.CorefError as error:
            results = {"any": f"FAILED: {error}"}
        totals.update(results.items())
        for format, result in results.items():
            if result != "same":
                print(f"{file.path} as {format}: {result}", flush=True)
    for (format, result), count in sorted(totals.items()):
        print(f"{format:<10}{count:>5} files  {result}")
    return int(any(result.startswith("FAILED") for _, result in totals))


if __name__ == "__main__":
    with without_torch():
        sys.exit(main())
