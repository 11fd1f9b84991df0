from random import Random

import pytest

SCENES = [
    "{0} walked to the harbour before dawn. {1} said that the tide was late, and {2} waited by the wall.",
    "At noon {0} mended the nets. {1} knew that {3} hands were too slow for the work.",
    "{0} wrote a letter after supper. {1} sealed it and put it in {3} coat.",
]
RAIN = "Rain fell on the hills, and the roads turned to mud for a week."
PEOPLE = [
    ("Mary Venn", "She", "she", "her"),
    ("Thomas Kask", "He", "he", "his"),
    ("Alice Dorn", "She", "she", "her"),
]


@pytest.mark.slow
def test_a_novel_between_two_notes(fast):
    """Alice is only in the first and last paragraphs, 100,000 words apart."""
    random = Random(0)
    middle = [f"{random.choice(SCENES).format(*random.choice(PEOPLE[:2]))} {RAIN}" for _ in range(2800)]
    novel = "\n\n".join([SCENES[0].format(*PEOPLE[2]), *middle, SCENES[2].format(*PEOPLE[2])])
    texts = ["Orla said she won.", novel, "Tibor lost his oar."]
    results = list(fast.pipe(texts))
    assert [result.text for result in results] == texts
    assert [results[0].clusters, results[2].clusters] == [fast(texts[0]).clusters, fast(texts[2]).clusters]

    assert len(results[1].document.words) > 100_000
    names = {person[0] for person in PEOPLE}
    people = [[m for m in cluster if m.text in names] for cluster in results[1].clusters]
    found = [[m.text for m in cluster] for cluster in people if cluster]
    assert sorted(map(set, found), key=min) == [{name} for name in sorted(names)]
    assert all(len(own) >= 0.99 * novel.count(own[0]) for own in found)
    assert [m.start_char for m in next(filter(None, people))] == [0, novel.rindex("Alice Dorn")]
