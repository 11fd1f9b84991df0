"""Count, in whole novels, how many entities share one character's name. They have no labels to score.

coref-qa data novels
python scripts/characters.py literary [NUMBER_OF_NOVELS]
"""

import sys
from collections import Counter, defaultdict
from statistics import fmean

import coref_qa
from coref_qa.corpora.cache import fetched
from coref_qa.languages.english.characters import name_of
from coref_qa.languages.name import Name

MAIN = 10  # names of each novel

if len(sys.argv) < 2:
    sys.exit(__doc__)
resolver = coref_qa.load(sys.argv[1])
novels = sorted(fetched("novels").glob("litbank/original/*.txt"), key=lambda file: file.stat().st_size)
print("| novel | words | entities for each name | in its largest entity | names that share it |")
print("|---" * 5 + "|")
for file in novels[: int(sys.argv[2]) if sys.argv[2:] else None]:
    document = resolver(file.read_text("utf-8")).document
    entities: dict[Name, Counter[int]] = defaultdict(Counter)
    for number, cluster in enumerate(document.spans):
        for name in filter(None, (name_of(document, span) for span in cluster)):
            entities[name][number] += 1
    main = sorted(entities.values(), key=Counter.total, reverse=True)[:MAIN]
    largest = [counts.most_common(1)[0] for counts in main]
    share = 100 * sum(count for _, count in largest) / sum(map(Counter.total, main))
    # Putting everybody in one entity would be perfect on the other two.
    shared = sum(n for n in Counter(entity for entity, _ in largest).values() if n > 1)
    print(
        f"| {file.stem} | {len(document.words):,} | {fmean(map(len, main)):.1f} | {share:.0f}% | {shared} |"
    )
