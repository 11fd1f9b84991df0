import tarfile
import tempfile
import warnings
from dataclasses import replace
from itertools import pairwise, permutations
from pathlib import Path
from types import SimpleNamespace

import pytest
from format_samples import CONLLU, SAMPLES, line, mentions
from hypothesis import assume, given
from hypothesis import strategies as st

from coref_qa import CorefError, CorefWarning, Document, score
from coref_qa.formats import WRITABLE, read, write
from coref_qa.text.segmentation.segment import segment

WORDLESS = ("fastcoref", "brat")
WORDS = ["Orla", "she", "#", "(1)", "-", "_", "3", ".", "🦉", "Zoe\u0308", "a|b", "Entity=(e1)", "n't", '"']


def through(documents, format):
    """The documents as they come back, and what the writer declared lost."""
    with tempfile.TemporaryDirectory() as folder:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            write(documents, Path(folder, "copy"), format)
        return read(Path(folder, "copy")), [str(warning.message) for warning in caught]


@st.composite
def clustered(draw, document):
    edges = st.lists(st.integers(0, len(document.words)), min_size=2, max_size=2, unique=True)
    spans = edges.map(lambda pair: tuple(sorted(pair)))
    entities = draw(st.dictionaries(spans, st.integers(0, 2), max_size=6)) if document.words else {}
    return document.with_clusters([span for span in entities if entities[span] == e] for e in range(3))


@st.composite
def corpora(draw):
    documents = []
    for name in ["a", "news/b 1"][: draw(st.integers(1, 2))]:
        sentences = draw(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), max_size=3))
        speakers = [[draw(st.sampled_from([None, "Ilse", "Ilse", "A|%41"])) for _ in s] for s in sentences]
        documents.append(draw(clustered(Document.from_words(sentences, id=name, speakers=speakers))))
    return documents


def joined_at_mentions(document):
    spans = [span for cluster in document.spans for span in cluster]
    edges = [0, *(end for _, end in document.sentences if not any(a < end < b for a, b in spans))]
    whole = Document.from_words([document.words[a:b] for a, b in pairwise(edges)], id=document.id)
    return replace(whole, speakers=document.speakers).with_clusters(document.spans)


def crossing(document):
    return any(a < c < b < d for cluster in document.spans for (a, b), (c, d) in permutations(cluster, 2))


@pytest.mark.parametrize("format", WRITABLE)
@given(documents=corpora())
@pytest.mark.slow
def test_words_and_clusters_survive(format, documents):
    if format == "conllu":
        # What it does with documents without words, and with these sentence ends, is tested with udapi.
        documents = [joined_at_mentions(document) for document in documents if document.words]
        assume(documents)
    copies, losses = through(documents, format)
    dropped = format in ("conll", "conllu") and any(map(crossing, documents))
    assert dropped == any("crossing" in loss for loss in losses)
    for copy, document in zip(copies, documents, strict=True):
        assert (copy.id, copy.text) == (document.id, document.text)
        ours, theirs = (
            [{(m.start_char, m.end_char) for m in c} for c in d.clusters] for d in (document, copy)
        )
        if dropped:
            assert all(any(cluster <= whole for whole in ours) for cluster in theirs)
        else:
            assert theirs == ours
        if format not in WORDLESS:
            assert (copy.words, copy.sentences) == (document.words, document.sentences)
            assert copy.speakers == document.speakers


@pytest.mark.parametrize("format", ["jsonl", *WORDLESS])
@given(
    st.text("ab .\r\n\t\u00a0\u2028\u200b\ufeff🦉'", max_size=20).flatmap(
        lambda t: clustered(segment(t, id="t"))
    )
)
@pytest.mark.slow
def test_raw_text_survives_untouched(format, document):
    [copy], losses = through([document], format)
    assert (copy.text, mentions(copy), losses) == (document.text, mentions(document), [])


@pytest.mark.parametrize("source", SAMPLES)
def test_jsonl_is_lossless(load, source):
    documents = [replace(d, meta=d.meta | {"links": [[0, 1, 0.5]]}) for d in load(SAMPLES[source])]
    assert through(documents, "jsonl") == (documents, [])


@pytest.mark.parametrize("format", WRITABLE)
def test_nested_mentions_of_one_entity_survive(format):
    words = ["a", "pause", "(", "six", "weeks", ")", "in", "trading"]
    document = Document.from_words([words], id="d").with_clusters([[(0, 8), (3, 5)]])
    assert mentions(through([document], format)[0][0]) == [["a pause ( six weeks ) in trading", "six weeks"]]


@pytest.mark.parametrize("format", WRITABLE)
def test_e2e_ends_are_inclusive_in_every_export(load, format):
    documents = load(line(sentences=[["Orla", "Venn", "said", "she", "won"]], clusters=[[[0, 1], [3, 3]]]))
    assert mentions(through(documents, format)[0][0]) == [["Orla Venn", "she"]]


@pytest.mark.parametrize(
    ("format", "lost"),
    [
        ("conllu", []),
        ("conll", ["zeros", "own spacing", "other annotation"]),
        ("fastcoref", ["zeros", "word and sentence boundaries", "speakers", "other annotation"]),
    ],
)
def test_losses_are_counted_once_for_all_documents(load, format, lost):
    losses = through(load(CONLLU * 3), format)[1]
    assert len(losses) == len(lost)
    assert all(kind in loss and loss.endswith(": 3") for kind, loss in zip(lost, losses, strict=True))


@pytest.mark.parametrize(
    ("format", "words"), [("conll", ["New_York", "a_b"]), ("conllu", ["New York", "a_b"])]
)
def test_white_space_in_words_never_breaks_a_table(format, words):
    [copy], losses = through([Document.from_words([["New York", "a\nb"]], id="d")], format)
    assert copy.words == words
    assert any("words written with _" in loss for loss in losses)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonlines", "a.conll", "a.conllu.gz"])
def test_the_suffix_picks_the_format_and_predictions_are_accepted(tmp_path, name):
    document = Document.from_words([["Orla"]], id="d").with_clusters([[(0, 1)]])
    write([SimpleNamespace(document=document)], tmp_path / name)
    format = name.split(".")[1].replace("jsonlines", "e2e")
    assert read(tmp_path / name, format)[0].spans == document.spans
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.jsonl").write_text("old")
    with pytest.raises(CorefError, match="only documents and predictions can be written, not str"):
        write([Document.from_words([["Orla"]]), "Tibor"], tmp_path / "a.jsonl")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.jsonl", "old")]


@pytest.mark.parametrize(("name", "format"), [("a.txt", None), ("a.jsonl", "ecb")])
def test_a_format_that_cannot_be_written(tmp_path, name, format):
    with pytest.raises(CorefError, match="jsonl, conll, conllu"):
        write([], tmp_path / name, format)


def test_brat_files_stay_in_their_folder_and_apart(tmp_path):
    with pytest.warns(CorefWarning, match="documents renamed: 1"):
        write([segment("Rain.", id="../up")], tmp_path / "out", "brat")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    with pytest.raises(CorefError, match="two documents have the id 'a'"):
        write([segment("Rain.", id="a"), segment("Sun.", id="a")], tmp_path / "out", "brat")


@pytest.mark.slow
@pytest.mark.parametrize(("corpus", "suffix"), [("litbank", ".conll"), ("gum", ".conllu")])
def test_a_real_file_scores_100_through_every_format(shared, tmp_path, corpus, suffix):
    with tarfile.open(shared / "data" / f"{corpus}.tar.xz", "r|xz") as archive:
        member = next(member for member in archive if member.name.endswith(suffix))
        (tmp_path / "real").write_bytes(archive.extractfile(member).read())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CorefWarning)
        documents = read(tmp_path / "real")
    for format in WRITABLE:
        copies = through(documents, format)[0]
        scores = [score(documents, copies, match=match)["conll"] for match in ("exact", "partial", "head")]
        assert scores == pytest.approx([100] * 3), format
