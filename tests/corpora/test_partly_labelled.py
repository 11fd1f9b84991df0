"""TNE, WinoGrande, GICoref and BUG, on items of our own in the upstream layouts."""

import csv
import gzip
import json

import pyarrow as pa
import pytest
import torch
import toy
from pyarrow import parquet

from coref_qa import CorefError, CorefWarning, corpora
from coref_qa.core.partial import Partial, partial_of
from coref_qa.corpora import blanks, gender, wikinews
from coref_qa.corpora.cache import folder
from coref_qa.corpora.public import with_mentions_of
from coref_qa.model.gold import Gold


def place(name, path):
    file = folder(name) / path
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def test_tne_knows_nothing_of_the_pronouns_that_it_leaves_out():
    text = "Orla sold her kiln. She missed it."
    spans = {"a": (0, 4), "b": (10, 18), "c": (20, 23)}
    nps = [{"id": id, "first_char": start, "last_char": end} for id, (start, end) in spans.items()]
    row = {"id": "r1", "text": text, "nps": nps, "coref": [{"members": ["a", "c"]}, {"members": ["b"]}]}
    for split in ("train", "dev"):
        place("tne", f"TNE/data/{split}-v1.1.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    corpus = corpora.tne()
    assert [list(split["id"]) for split in corpus.values()] == [["tne_train_r1"], ["tne_dev_r1"], []]
    (document,) = corpora.documents(corpus["dev"])
    assert toy.texts(document) == [["Orla", "She"], ["her kiln"]]
    assert partial_of(document) == Partial(complete=True, not_mentions=True, unknown=[(2, 3), (7, 8)])


def row(sentence, one, other, answer):
    return {"sentence": sentence, "option1": one, "option2": other, "answer": answer}


@pytest.mark.parametrize(
    ("given", "clusters"),
    [
        (("Tom paid Tibor because _ had rowed.", "Tom", "Tibor", "2"), [["Tom"], ["Tibor", "he"]]),
        (("Mary beat Jane. _ 's oars were new.", "Mary", "Jane", "1"), [["Mary", "Her"], ["Jane"]]),
        (("Tom beat Bob, so we cheered for _ .", "Tom", "Bob", "1"), [["Tom", "him"], ["Bob"]]),
        (
            ("The red pot broke the shelf, as the _ was heavy.", "pot", "shelf", "1"),
            [["The red pot", "it"], ["the shelf"]],
        ),
        (
            ("I took cups and not bowls, as the _ were wet.", "cups", "bowls", "2"),
            [["cups"], ["bowls", "they"]],
        ),
        (("The cups fell off the shelf, as the _ shook.", "cups", "shelf", "2"), None),
        (("Tom paid Mary because _ had rowed.", "Tom", "Mary", "2"), None),
        (("Tom shaved and Bob did not, so the hair in _ beard grew.", "Tom", "Bob", "2"), None),
        (("As _ was late, Tom rang Bob.", "Tom", "Bob", "1"), None),
    ],
)
def test_a_pronoun_fills_winograndes_blank_if_one_fits_both_options(given, clusters):
    document = blanks.item(row(*given), "item")
    assert (document and toy.texts(document)) == clusters


def test_winogrande_reads_the_authors_lines_and_the_hubs_parquet():
    rows = [row("Tom paid Bob as _ had rowed.", "Tom", "Bob", "2"), row("No blank.", "a", "b", "1")]
    place("winogrande", "winogrande/train_l.jsonl").write_text("\n".join(map(json.dumps, rows)))
    parquet.write_table(
        pa.Table.from_pylist(rows), place("winogrande", "winogrande/validation-00000-of-00001.parquet")
    )
    with pytest.warns(CorefWarning, match="left out 2 items"):
        corpus = corpora.winogrande()
    for split in ("train", "dev"):
        (document,) = corpora.documents(corpus[split])
        assert (document.text, partial_of(document)) == (
            "Tom paid Bob as he had rowed.",
            Partial(complete=True, rough=True),
        )


def test_winogrande_teaches_that_only_a_pronoun_may_share_the_answers_entity():
    document = blanks.item(row("Tom paid Bob his wage as _ had rowed.", "Tom", "Bob", "2"), "item")
    tom, bob, his, wage, he = spans = [(0, 1), (2, 3), (3, 4), (3, 5), (6, 7)]
    assert document.spans == [[tom], [bob, he]]
    gold = Gold(torch.tensor([tom, bob, he]), torch.tensor([0, 1, 1]), partial_of(document))
    known = gold.known_links(torch.tensor(spans), torch.tensor([[4]]), torch.arange(4)[None])
    assert dict(zip(spans, known[0].tolist(), strict=False)) == {tom: True, bob: True, his: False, wage: True}


def test_gicoref_keeps_a_repeated_text_once():
    text = "#begin document {}\n\nOrla\t(1)\nsaid\t-\nthey\t(1)\nwon\t-\n\n#end document\n"
    place("gicoref", "into_inclusivecoref/GICoref/coref.combo.conll").write_text(
        text.format("a") + text.format("a_v2")
    )
    with pytest.warns(CorefWarning, match="left out a_v2"):
        (document,) = (d for split in corpora.gicoref().values() for d in corpora.documents(split))
    assert (toy.texts(document), partial_of(document)) == (
        [["Orla", "they"]],
        Partial(complete=True, rough=True),
    )


def test_bug_links_a_profession_with_its_determiner():
    with place("bug", "BUG/gold_BUG.csv").open("w", newline="") as file:
        header = ["sentence_text", "profession", "g", "profession_first_index", "g_first_index"]
        sentence = "Then the old pilot lost her way .\n"
        csv.writer(file).writerows(
            [header, [sentence, "pilot", "her", 3, 5], [sentence, "pilot", "her", 3, 50]]
        )
    with pytest.warns(CorefWarning, match="left out 1 items"):
        (document,) = (d for split in corpora.bug().values() for d in corpora.documents(split))
    assert toy.texts(document) == [["the old pilot", "her"]]


@pytest.mark.parametrize("read", [wikinews.records, blanks.records, gender.bug_records])
def test_a_wrong_download_is_refused(tmp_path, read):
    (tmp_path / "page").write_text("<html>\nNot found\n</html>")
    with pytest.raises(CorefError, match="page: not "):
        read(tmp_path / "page")


def test_gums_other_mentions_become_singletons_unless_one_with_their_head_is_there():
    ours = toy.KILN.with_clusters([[(0, 2), (6, 7)]])
    theirs = toy.PARSED_KILN.with_clusters([[(0, 1), (6, 7)], [(3, 5), (11, 12)]])
    assert toy.texts(with_mentions_of(ours, theirs)) == [["Orla Venn", "her"], ["the kiln"], ["it"]]


def test_a_missing_value_is_refused_by_its_place():
    rows = [row("Tom paid Bob as _ had rowed.", "Tom", "Bob", "2"), row(None, "a", "b", "1")]
    (file := place("winogrande", "train.jsonl")).write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(CorefError, match="item 2 has no text for sentence"):
        blanks.records(file)
    (file := place("bug", "gold.csv")).write_text(",".join(gender._COLUMNS) + "\nA pilot,pilot,she,n/a,3\n")
    with pytest.raises(CorefError, match=r"not gold BUG.*n/a"):
        gender.bug_records(file)
    article = {"id": "r1", "text": "Orla won.", "nps": [{"id": "a", "first_char": 0}], "coref": []}
    place("tne", "TNE/data/train-v1.1.jsonl.gz").write_bytes(
        gzip.compress(f"{json.dumps(article)}\n\n".encode())
    )
    with pytest.raises(CorefError, match=r"tne_train_r1: .*last_char"):
        list(wikinews.articles(folder("tne")))
