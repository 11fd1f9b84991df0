"""ECB+ under its usual protocol: only the sentences whose annotation was validated."""

import csv
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from coref_qa import formats
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefWarning

DEV_TOPICS = (2, 5, 12, 18, 21, 23, 34, 35)
TEST_TOPICS = range(36, 46)


def split_of(id: str) -> str:
    topic = int(id.partition("_")[0])
    return "dev" if topic in DEV_TOPICS else "test" if topic in TEST_TOPICS else "train"


def validated(root: Path) -> Iterator[Document]:
    """Each text that the CSV lists, cut down to the sentences that it lists."""
    folder = root / "EventStoryLine/ECB+_LREC2014"
    listed = defaultdict(set)
    with (folder / "ECBplus_coreference_sentences.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            listed[f"{row['Topic']}_{row['File']}"].add(int(row["Sentence Number"]))
    paths = sorted(folder.glob("ECB+/*/*.xml"), key=lambda path: (int(path.parent.name), path.name))
    if unlisted := sum(path.stem not in listed for path in paths):
        warnings.warn(
            f"ecbplus: skipped {unlisted} texts with no validated sentence", CorefWarning, stacklevel=1
        )
    for path in paths:
        if path.stem in listed:
            for document in formats.iter_documents(path, "ecb"):
                yield _cut(replace(document, id=path.stem), listed[path.stem])


def _cut(document: Document, wanted: Collection[int]) -> Document:
    ecb = document.meta["ecb"]
    kept = [(n, span) for n, span in zip(ecb["sentences"], document.sentences, strict=True) if n in wanted]
    moved = {old: new for new, old in enumerate(word for _, span in kept for word in range(*span))}
    clusters, details, severed = [], {}, 0
    for cluster, instance, tags in zip(document.spans, ecb["instances"], ecb["tags"], strict=True):
        spans = []
        for (start, end), tag in zip(cluster, tags, strict=True):
            inside = [word in moved for word in range(start, end)]
            if all(inside):
                spans.append((moved[start], moved[end - 1] + 1))
                details[spans[-1]] = instance, tag
            elif any(inside):
                severed += 1
        clusters.append(spans)
    if severed:
        notice = (
            f"{document.id}: mentions left out because they reach beyond the validated sentences: {severed}"
        )
        warnings.warn(notice, CorefWarning, stacklevel=1)
    cut = Document.from_words([document.words[start:end] for _, (start, end) in kept], id=document.id)
    cut = cut.with_clusters(clusters)
    meta = {
        "sentences": [number for number, _ in kept],
        "instances": [details[cluster[0]][0] for cluster in cut.spans],
        "tags": [[details[span][1] for span in cluster] for cluster in cut.spans],
        "discontinuous": [
            [moved[w] for w in words] for words in ecb["discontinuous"] if {*words} <= moved.keys()
        ],
    }
    return replace(cut, meta={"ecb": meta})
