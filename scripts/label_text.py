"""Have a model label text, for a smaller one to learn from. No human label is read.

for name in litbank ecbplus qa ontogum probes; do coref-qa data $name; done
python scripts/label_text.py runs/model-labelled [MODEL]
"""

import re
import sys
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


if len(sys.argv) < 2:
    sys.exit(__doc__)
texts = [
    replace(document, clusters=[], meta={})
    for corpus in (corpora.litbank, corpora.ecbplus)
    for document in corpora.documents(corpus()["train"])
]
passages = dict.fromkeys(
    p for questions in (corpora.squad, corpora.quoref) for p in questions()["dev"]["context"]
)
texts += [segment(passage, id=f"passage-{number}") for number, passage in enumerate(passages)]
# The passages, GAP and parts of GUM all come from Wikipedia.
scored = [*corpora.gap().values(), *(corpora.ontogum()[split] for split in ("dev", "test"))]
unseen = set().union(*(phrases(text) for split in scored for text in split["text"]))
texts = [document for document in texts if not phrases(document.text) & unseen]
Random(0).shuffle(texts)
labelled = [prediction.document for prediction in coref_qa.load(*sys.argv[2:]).pipe(texts)]
coref_qa.write(labelled[:DEV_TEXTS], Path(sys.argv[1], "dev.jsonl"))
coref_qa.write(labelled[DEV_TEXTS:], Path(sys.argv[1], "train.jsonl"))
print(f"{len(labelled):,} texts, {sum(len(document.offsets) for document in labelled):,} words")
