"""The shipped models on a folder of several languages, with no flags."""

from itertools import product

import pytest

import coref_qa
from coref_qa.cli import main

pytestmark = [pytest.mark.network, pytest.mark.slow]

# Each text, with its pronouns for the woman and for the man.
TEXTS = {
    "de": (
        "{0} arbeitet seit Jahren in der Werkstatt. Sie hat gestern einen alten Ofen repariert. "
        "Am Abend kam {1} vorbei. Er wollte den Ofen sofort kaufen.",
        ("Sie", "Er"),
    ),
    "es": (
        "{0} trabaja desde hace años en el taller. Ella reparó ayer un horno viejo. "
        "Por la tarde llegó {1} con un camión. Él quería comprar el horno enseguida.",
        ("Ella", "Él"),
    ),
    "fr": (
        "{0} travaille depuis des années à l'atelier. Elle a réparé hier un vieux four. "
        "Le soir, {1} est passé avec un camion. Il voulait acheter le four tout de suite.",
        ("Elle", "Il"),
    ),
    "en": (
        "{0} has worked in the shop for years. She mended an old kiln yesterday. "
        "In the evening {1} came by. He wanted to buy the kiln at once.",
        ("She", "He"),
    ),
}
CASTS = [("Maren Holt", "Pavel Brandt"), ("Lucía Reyes", "David Okafor"), ("Ilse", "Henri")]


def test_most_pronouns_are_resolved_in_each_language(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    cases = {}
    for number, (language, cast) in enumerate(product(TEXTS, CASTS)):
        text = TEXTS[language][0].format(*cast)
        (folder / f"{number}.txt").write_text(text, "utf-8")
        cases[text] = language, cast
    output = tmp_path / "all.jsonl"
    assert main(["predict", str(folder), "--to", "jsonl", "-o", str(output)]) == 0

    right = dict.fromkeys(TEXTS, 0)
    for document in coref_qa.read(output):
        language, cast = cases[document.text.strip()]
        assert (document.language or "en") == language
        clusters = [{mention.text for mention in cluster} for cluster in document.clusters]
        right[language] += sum({*pair} in clusters for pair in zip(cast, TEXTS[language][1], strict=True))
    assert min(right.values()) >= 5, right  # of 6
