"""Have a model label text, for a smaller one to learn from. No human label is read.

for name in litbank ecbplus qa ontogum probes; do coref-qa data $name; done
python scripts/label_text.py runs/model-labelled [MODEL] [--singletons] [--tne N]
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from random import Random

import coref_qa
from coref_qa import corpora
from coref_qa.text.segmentation.segment import segment

DEV_TEXTS = 20


def phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[i : i + 10]) for i in range(len(words) - 9)}


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("folder", type=Path)
parser.add_argument("model", nargs="?", default="default")
parser.add_argument("--singletons", action="store_true", help="for a learner with corpus.every_mention")
parser.add_argument("--tne", type=int, default=0, help="also label this many of TNE's training articles")
options = parser.parse_args()
texts = [
    replace(document, clusters=[], meta={})
    for corpus in (corpora.litbank, corpora.ecbplus)
    for document in corpora.documents(corpus()["train"])
]
if options.tne:
    articles = corpora.documents(corpora.tne()["train"].select(range(options.tne)))
    texts += [replace(document, clusters=[], meta={}) for document in articles]
passages = dict.fromkeys(
    p for questions in (corpora.squad, corpora.quoref) for p in questions()["dev"]["context"]
)
texts += [segment(passage, id=f"passage-{number}") for number, passage in enumerate(passages)]
# The passages, GAP and parts of GUM all come from Wikipedia.
scored = [*corpora.gap().values(), *(corpora.ontogum()[split] for split in ("dev", "test"))]
unseen = set().union(*(phrases(text) for split in scored for text in split["text"]))
texts = [document for document in texts if not phrases(document.text) & unseen]
Random(0).shuffle(texts)
teacher = coref_qa.load(options.model, singletons=options.singletons or None)
labelled = [prediction.document for prediction in teacher.pipe(texts)]
coref_qa.write(labelled[:DEV_TEXTS], options.folder / "dev.jsonl")
coref_qa.write(labelled[DEV_TEXTS:], options.folder / "train.jsonl")
print(f"{len(labelled):,} texts, {sum(len(document.offsets) for document in labelled):,} words")
