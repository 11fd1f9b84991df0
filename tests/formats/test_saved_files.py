"""Files as people save them, and telling what they are."""

import gzip
import random

import pytest
from format_samples import CONLL, CONLLU, MENTIONS, SAMPLES, mentions

from coref_qa import CorefError, CorefWarning
from coref_qa.formats import read

ENCODED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip-utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}
TYPED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "spaces": lambda text: text.replace("\t", "    "),
    "trailing-space": lambda text: text.replace("\n", " \t\n"),
    "blank-lines": lambda text: "\n \n" + text.replace("\n\n", "\n\n \n\n") + "\n\n",
    "no-last-newline": str.rstrip,
}


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("saved", ENCODED | TYPED)
def test_each_reads_like_the_clean_file(load, format, saved):
    [clean], [other] = load(SAMPLES[format], format), load((ENCODED | TYPED)[saved](SAMPLES[format]))
    assert (other.id, mentions(other)) == ("kiln", MENTIONS)
    assert (other.text, other.sentences, other.speakers) == (clean.text, clean.sentences, clean.speakers)


@pytest.mark.parametrize("format", ["conll", "conllu", "e2e"])
def test_joined_files_with_byte_order_marks(load, format):
    assert [mentions(d) for d in load(SAMPLES[format].encode("utf-8-sig") * 2)] == [MENTIONS] * 2


@pytest.mark.parametrize("saved", ENCODED)
def test_plain_text_is_untouched(load, saved):
    text = "“Zoë”  fixed\x00 the kiln .\r\n\r\nShe\u00a0sold it to the harbour pilot.\r\n"
    assert load(ENCODED[saved](text))[0].text == text


def test_windows_1252_is_read_with_a_warning(load):
    with pytest.warns(CorefWarning, match="sample: not UTF-8, so read as Windows-1252"):
        assert load("Rain.\n“Zoë” left.".encode("cp1252"))[0].text == "Rain.\n“Zoë” left."


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_text_is_a_document(load, text):
    assert [(d.text, d.words) for d in load(text, name="empty.txt")] == [(text, [])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7\n1 0 obj", "sample: this is not text but application/pdf"),
        (b"PK\x03\x04word/document.xml", "sample: this is not text but application/zip"),
        (random.Random(0).randbytes(2000), "sample: this is not text"),
        (bytes(100), "sample: this is not text"),
        (gzip.compress(CONLL.encode())[:-20], "sample: the gzip file is damaged"),
        ("Zoë left.\n".encode() + b"caf\xe9", "sample:2: bytes that are not UTF-8"),
        ("Orla left.".encode("utf-16")[:-1], "sample:1: bytes that are not UTF-16"),
    ],
    ids=range(7),
)
def test_what_is_not_text_is_refused_by_name(load, content, message):
    with pytest.raises(CorefError, match=message):
        load(content)


@pytest.mark.parametrize(
    "text",
    [
        "# Begin document review\n\nOrla read it.",
        "# begin document review\n\nOrla read it.",
        "# text = what Orla wrote\nShe sold it.",
        "[1] Orla fixed the kiln.",
        "[Laughter] She did.",
        '{"Hello," she said.}',
        "{name} fixed the kiln.",
        "<b>Orla</b> hid her key.",
        "1\tOrla fixed the kiln.\n2\tShe sold it.",
        "1 Orla won (3)\n2 Tibor lost (1)",
        "1 Orla bought the old kiln 2 days after that",
        "Orla said -\nTibor said -",
        "T1 was late, 3 4 times.",
        "42",
        "Orla wrote this.\nShe used CoNLL.\nIt starts\nlike so:\n#begin document (x); part 000",
    ],
)
def test_prose_is_never_taken_for_a_format(load, text):
    assert [(d.text, d.tokenized) for d in load(text)] == [(text, False)]


@pytest.mark.parametrize(
    "content",
    [
        '{"text": "cut sho',
        '{"text"',
        "{'text': 'Python quotes'}",
        'ext": "a lost start"}\n{"text": "Fine."}',
        CONLL[40:],
        CONLLU[:150],
        CONLLU.split("\n", 6)[6],
        SAMPLES["ecb"][:200],
    ],
    ids=range(8),
)
def test_a_damaged_file_is_never_taken_for_prose(load, content):
    with pytest.raises(CorefError, match=r"sample:\d+: "):
        load(content)


@pytest.mark.parametrize("name", ["a.conll", "a.v4_gold_conll", "a.conllu", "a.jsonl", "a.xml"])
@pytest.mark.parametrize("content", ["", "Orla fixed the kiln."])
def test_a_formats_suffix_on_prose_or_nothing_is_an_error(load, name, content):
    with pytest.raises(CorefError, match=name):
        load(content, name=name)


def test_content_wins_over_the_suffix(load):
    assert mentions(load(CONLLU, name="a.conll")[0]) == mentions(load(CONLL, name="a.txt")[0]) == MENTIONS


def test_a_folder_is_read_in_order_without_hidden_files(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("c.txt", "b/c.txt", "a.txt", ".hidden"):
        (tmp_path / name).write_text("Rain.")
    assert [document.id for document in read(tmp_path)] == ["a", "b/c", "c"]


def test_a_named_format_picks_its_files_from_a_folder(tmp_path):
    (tmp_path / "kiln.v4_gold_conll").write_bytes(CONLL.encode())
    (tmp_path / "README").write_text("A corpus.")
    with pytest.warns(CorefWarning, match="skipped: 1"):
        assert [document.id for document in read(tmp_path, "conll")] == ["kiln"]


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(CorefError, match="holds no files"):
        read(tmp_path)
    with pytest.raises(CorefError, match="absent: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(CorefError, match="unknown format 'xlsx'"):
        read(tmp_path, "xlsx")
