import csv
import io
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from kiln_rows import CLUSTERS, RESOLVED, TEXT

import coref_qa
from coref_qa.model.network import CorefModel


def put(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_a_row_is_a_document_and_the_other_cells_come_back_letter_for_letter(predict, name, delimiter):
    lines = ["id|text|note", f'007|"{TEXT}"|"two\r\nlines"', "1.50||=A1", f'"8"|"{TEXT}"']
    put(name, "".join(line.replace("|", delimiter) + "\r\n" for line in lines))
    status, out, err = predict(name)
    assert (status, err) == (0, "")
    assert all(line.replace("|", delimiter) + delimiter in out for line in lines)
    header, *rows = cells(out, delimiter)
    assert header == ["id", "text", "note", "resolved_text", "clusters"]
    assert [(row[3], json.loads(row[4])) for row in rows] == [
        (RESOLVED, CLUSTERS),
        ("", []),
        (RESOLVED, CLUSTERS),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spreadsheets_titles_and_byte_order_mark_are_kept(predict, encoding):
    put("a.csv", f"sep=;\nNotes of Zoë;\n\nId; Body \n1;{TEXT};;\n  \n\n".encode(encoding))
    assert predict("a.csv --text-field body -o b.csv") == (0, "", "")
    written = Path("b.csv").read_text("utf-8")
    assert written.startswith("\ufeffsep=;\nNotes of Zoë;\n\nId; Body ;resolved_text;clusters\n")
    assert [row[:3] for row in cells(written, ";")[4:]] == [["1", TEXT, RESOLVED]]


def test_a_table_in_a_code_fence_is_refused(predict):
    put("a.csv", f"```csv\nid,text\n1,{TEXT}\n```\n")
    status, out, err = predict("a.csv")
    assert (status, out) == (2, "") and "code fence" in err


def test_tsv_without_quoting_keeps_its_quotation_marks(predict):
    put("a.tsv", 'text\tid\n"Stop," she said.\t1\n"Go\t2\n')
    assert [row["text"] for row in records(predict("a.tsv --to jsonl")[1])] == ['"Stop," she said.', '"Go']


def test_a_cell_that_we_write_is_never_a_formula(predict):
    texts = ["=SUM(A1)", "+cmd", "- item", "@x", " =1", "\tx"]
    put("a.jsonl", "".join(json.dumps({"text": text, "=key": -5, "signed": "-5"}) + "\n" for text in texts))
    header, *rows = cells(predict("a.jsonl --text-field text --to csv")[1])
    assert header[1] == "'=key"
    assert [row[:4] for row in rows] == [[f"'{text}", "-5", "-5", f"'{text}"] for text in texts]


def test_bad_rows_are_reported_by_line_and_the_rest_finish(predict):
    put("a.csv", f'id,text\n1,"{TEXT}"\n2,one,too many\n3,"Stop" she said\n4,{"a " * 60}\n5,"{TEXT}"\n')
    status, out, err = predict("a.csv --max-words 50")
    assert status == 2
    assert [line.split(": ")[2] for line in err.splitlines()] == ["a.csv:3", "a.csv:4", "a.csv:5"]
    assert [(row[0], row[2]) for row in cells(out)[1:]] == [("1", RESOLVED), ("4", ""), ("5", RESOLVED)]


@pytest.mark.parametrize("meta", ['"mine"', '{"links": [1], "extra": 2}'])
def test_a_records_own_keys_come_back_as_they_were_spelt(predict, meta):
    own = '"speakers": 3, "offsets": "x", "clusters": [1], "clusters_k": 2, "doc_key": 4, "id": 7'
    line = f'{{"body": "{TEXT}", "meta": {meta}, {own}, "price": 1.10, "text": null}}'
    put("a.jsonl", line + "\n")
    status, out, _ = predict("a.jsonl --text-field body")
    assert status == 0 and out.startswith(line[:-1])
    assert records(out) == [json.loads(line) | {"resolved_text": RESOLVED, "coref_clusters": CLUSTERS}]


def test_an_indented_array_of_records_and_an_array_of_strings(predict):
    put("records.json", json.dumps([{"body": TEXT, "tags": ["a\nb"]}], indent=2))
    put("strings", json.dumps([TEXT, TEXT]))
    assert records(predict("records.json --text-field body")[1])[0]["tags"] == ["a\nb"]
    assert predict("strings --to resolved") == (0, f"{RESOLVED}\n\n{RESOLVED}\n", "")
    assert "--text-field" in predict("records.json")[2]


@pytest.mark.parametrize(("flags", "written"), [("", 48), ("--text-field text", 49)])
def test_a_null_text_and_a_broken_line_cost_only_themselves(predict, flags, written):
    lines = [json.dumps({"id": n, "text": None if n == 41 else "Rain."}) for n in range(1, 50)]
    put("a.jsonl", "\n".join([*lines[:45], "{broken", *lines[45:]]))
    status, _, err = predict(f"a.jsonl -o b.jsonl {flags}")
    assert status == 2 and len(err.splitlines()) == 2
    assert 'a.jsonl:41: "text" must be a string, not null' in err and "a.jsonl:46: not valid JSON" in err
    assert len(records(Path("b.jsonl").read_text())) == written


def test_parquet_keeps_every_type_and_a_null_row(predict):
    table = pa.table(
        {
            "text": [TEXT, None, ""],
            "when": pa.array([1, None, 3], pa.timestamp("ns", "UTC")),
            "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
            "small": pa.array([1, None, 3], pa.int8()),
            "resolved_text": [[{"a": b"\xff"}], None, []],
        }
    )
    pq.write_table(table, "a.parquet")
    status, _, err = predict("a.parquet -o b.parquet")
    assert status == 2 and "a.parquet: row 2: " in err
    back = pq.read_table("b.parquet")
    assert back.select(range(5)).equals(pq.read_table("a.parquet"))
    assert back.select([5, 6]).to_pydict() == {
        "coref_resolved_text": [RESOLVED, None, ""],
        "clusters": [CLUSTERS, None, []],
    }


def test_tables_cross_between_formats(predict):
    pq.write_table(
        pa.table({"text": [TEXT], "day": [date(1961, 5, 4)], "sum": [Decimal("1.10")]}), "a.parquet"
    )
    for source, target in [("a.parquet", "b.csv"), ("b.csv", "c.jsonl"), ("c.jsonl", "d.parquet")]:
        assert predict(f"{source} --text-field text -o {target}") == (0, "", "")
    [row] = pq.read_table("d.parquet").to_pylist()
    assert (row["day"], row["sum"], row["coref_coref_resolved_text"]) == ("1961-05-04", "1.10", RESOLVED)
    assert [(d.id, d.text, d.meta["extra"]["day"]) for d in coref_qa.read("a.parquet")] == [
        ("a_0", TEXT, "1961-05-04")
    ]


def test_a_folder_of_texts_becomes_a_table(predict):
    put("in/a.txt", TEXT)
    put("in/b.md", f"`it`\n\n{TEXT}")
    rows = cells(predict("in --to csv")[1])
    assert [row[:3] for row in rows[1:]] == [
        ["a", TEXT, RESOLVED],
        ["b", f"`it`\n\n{TEXT}", f"`it`\n\n{RESOLVED}"],
    ]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("out.jsonl", '{"id"'),
        ("out.conll", "#begin"),
        ("out.csv", "id,text"),
        ("out.html", "<!"),
        ("out.txt", "a\n[Orla"),
        ("out.x", "a\n[Orla"),
    ],
)
def test_the_outputs_suffix_picks_its_format(predict, name, start):
    put("a.txt", TEXT)
    assert predict(f"a.txt -o {name}")[0] == 0
    assert Path(name).read_text("utf-8").startswith(start)
    assert {path.name for path in Path().iterdir()} == {"a.txt", name}


def test_min_confidence_reaches_the_resolved_text(predict):
    put("a.txt", TEXT)
    assert predict("a.txt --to resolved --min-confidence 1 --replace all")[1] == TEXT + "\n"


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_a_file_that_runs_out_of_memory_is_named_and_the_others_finish(predict, monkeypatch, error):
    link = CorefModel.link

    def limited(self, documents, *more):
        if any(len(document.words) > 50 for document in documents):
            raise error
        return link(self, documents, *more)

    monkeypatch.setattr(CorefModel, "link", limited)
    for name, text in {"a": TEXT, "b": TEXT * 3, "c": TEXT}.items():
        put(f"in/{name}.txt", text)
    status, _, err = predict("in --to resolved -o out/")
    assert status == 2 and err.startswith("coref-qa: error: in/b.txt: memory ran out")
    assert {path.name[0]: path.read_text() for path in Path("out").iterdir()} == dict.fromkeys(
        "ac", RESOLVED + "\n"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (
            "a.csv --text-field body",
            'no column is called "body"; predict --text-field chooses among "id", "text"',
        ),
        ("a.txt --text-field body", "--text-field is for tables"),
        ("a.txt --min-confidence 0.5", "add --to resolved"),
        ("a.txt --replace all -o b.conll", "add --to resolved"),
        ("a.csv --min-confidence 80", "from 0 to 1"),
        ("a.csv --to parquet", "add -o"),
        ("a.csv --resume", "add -o"),
        ("a.txt --resume -o b.html", "cannot continue --to html"),
        ("--shard 0/2", "needs files"),
        ("a.csv --shard 0/2 -o out/", "give -o a file"),
        ("a.csv --workers 0", "1 or more"),
        ("a.csv b.csv -o c.csv", "different columns"),
        ("a.txt --from parquet", "cannot be read as Parquet"),
        ("mixed.jsonl --text-field text -o c.parquet", "a column has one type"),
        ("empty.csv", "holds no rows"),
    ],
)
def test_a_mistake_is_one_message(predict, arguments, cause):
    put("a.csv", "id,text\n1,Rain.\n")
    put("b.csv", "text\nRain.\n")
    put("empty.csv", "text\n")
    put("a.txt", "Rain.")
    put("mixed.jsonl", '{"text": "a", "id": 1}\n{"text": "b", "id": "two"}\n')
    status, out, err = predict(arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
