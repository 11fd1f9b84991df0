"""Every field comes back, and a table is read as its writer meant it or not at all."""

import csv
import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from kiln_rows import TEXT

from coref_qa import CorefError, read

VALUES = ["a, b", 'say "no"', "two\nlines", "Zoë", "tab\there", "007", " padded "]


def save(rows, name):
    if name.endswith("parquet"):
        return pq.write_table(pa.Table.from_pylist(rows), name)
    with open(name, "w", encoding="utf-8", newline="") as file:
        if name.endswith("jsonl"):
            return file.writelines(json.dumps(row) + "\n" for row in rows)
        writer = csv.DictWriter(file, list(rows[0]), delimiter="," if name.endswith("csv") else "\t")
        return writer.writeheader(), writer.writerows(rows)


def opened(name):
    if name.endswith("parquet"):
        return pq.read_table(name).to_pylist()
    with open(name, encoding="utf-8", newline="") as file:
        if name.endswith("jsonl"):
            return [json.loads(line) for line in file]
        return list(csv.DictReader(file, delimiter="," if name.endswith("csv") else "\t"))


@pytest.mark.parametrize("target", ["jsonl", "csv", "tsv", "parquet"])
@pytest.mark.parametrize("source", ["jsonl", "csv", "tsv", "parquet"])
def test_every_field_comes_back(predict, source, target):
    dice = random.Random(source + target)
    own = ("author", "language", "clusters_seen", "doc_key")
    rows = [
        {"id": 7 + n, "text": TEXT, "stars": n / 2, "meta": {"shelf": n}}
        | {key: dice.choice(VALUES) for key in own}
        for n in range(6)
    ]
    save(rows, f"in.{source}")
    assert predict(f"in.{source} -o out.{target}")[0] == 0
    for given, back in zip(opened(f"in.{source}"), opened(f"out.{target}"), strict=True):
        if source == target == "jsonl":
            back["meta"] = {"shelf": back["meta"]["shelf"]}
        if target in ("csv", "tsv"):
            given = {
                key: value if isinstance(value, str) else json.dumps(value) for key, value in given.items()
            }
        assert given == {key: back[key] for key in given}


@pytest.mark.parametrize("target", ["jsonl", "parquet"])
def test_a_column_whose_name_comes_again_is_kept(predict, target):
    Path("in.csv").write_text("id,text,id\n1,Orla won,2\n")
    assert predict(f"in.csv -o out.{target}")[0] == 0
    assert [(row["id"], row["id.1"]) for row in opened(f"out.{target}")] == [("1", "2")]


def test_a_data_row_is_never_the_header(predict):
    Path("a.csv").write_text("id,type,body\n1,image,A kiln.\n2,text,A boat.\n3,text,A mill.\n")
    status, out, err = predict("a.csv")
    assert (status, out) == (2, "") and '"id", "type", "body"' in err
    Path("b.csv").write_text("Comment\nLike, comment, subscribe\nOrla won\n")
    assert predict("b.csv --text-field comment -o out.jsonl")[0] == 0
    assert [row["Comment"] for row in opened("out.jsonl")] == ["Like, comment, subscribe", "Orla won"]


@pytest.mark.parametrize(
    "saved",
    [
        "id,text,author\n1,Orla won,Ilse\n2,Tibor lost,Ilse\n,,\n,,\n",
        'id, text, author\n1, Orla won, Ilse\n2, "Tibor lost", Ilse\n',
        "id,text,author,\n1,Orla won,Ilse,\n2,Tibor lost,Ilse,\n",
        "Results,,\nid,text,author\n1,Orla won,Ilse\n2,Tibor lost,Ilse\n",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, saved):
    (tmp_path / "t.csv").write_text(saved)
    found = [(document.text, document.meta["extra"]) for document in read(tmp_path / "t.csv")]
    assert found == [
        ("Orla won", {"id": "1", "author": "Ilse"}),
        ("Tibor lost", {"id": "2", "author": "Ilse"}),
    ]


def test_a_stray_quotation_mark_in_a_tsv_leaves_rows_and_cells_as_they_are(predict):
    lines = ["id\ttext\tnote", '1\t"Orla won\t-1 day', "2\tTibor lost\t=x", '3\tIlse is 6"\tsaid "hi"']
    Path("in.tsv").write_text("\n".join(lines) + "\n")
    assert predict("in.tsv -o out.tsv")[0] == 0
    assert [line.rsplit("\t", 2)[0] for line in Path("out.tsv").read_text().splitlines()] == lines
    Path("quoted.tsv").write_text('id\ttext\n1\t"Orla\nwon"\n2\t"Tibor" lost\n')
    with pytest.raises(CorefError, match=r"quoted\.tsv:4: a quotation mark is unpaired"):
        read("quoted.tsv")


def test_a_spreadsheet_is_refused_both_ways(predict):
    Path("in.txt").write_text(TEXT)
    Path("in.xlsx").write_bytes(b"PK\x03\x04")
    for command in ("in.txt -o x.xlsx", "in.txt --to csv -o x.xlsx", "in.xlsx"):
        status, _, err = predict(command)
        assert status == 2 and "CSV" in err and not Path("x.xlsx").exists()


def test_values_that_python_or_parquet_cannot_hold(predict):
    Path("in").mkdir()
    Path("in/deep.jsonl").write_text('{"text": "Rain.", "m": ' + "[" * 600 + "]" * 600 + "}\n")
    Path("in/fine.txt").write_text(TEXT)
    status, out, err = predict("in --to jsonl")
    assert status == 2 and "deep.jsonl:1: the JSON nests too deeply" in err and len(out.splitlines()) == 1
    pq.write_table(pa.table({"text": [TEXT], "day": pa.array([2_933_000], pa.date32())}), "far.parquet")
    assert predict("far.parquet -o far.csv")[0] == 0 and opened("far.csv")[0]["day"].startswith("10000-")
    Path("empty.jsonl").write_text('{"text": "Rain.", "m": {}}\n')
    status, _, err = predict("empty.jsonl -o out.parquet")
    assert status == 2 and "cannot be written as Parquet" in err


def test_a_rewritten_page_declares_the_encoding_that_it_has(predict):
    page = '<html><meta charset="windows-1252"><p>“Zoë” went to the café, and saw a naïve fiancé.</p>'
    Path("in.html").write_bytes(page.encode("cp1252"))
    assert predict("in.html --to resolved -o out.html")[0] == 0
    assert Path("out.html").read_text("utf-8").strip() == page.replace("windows-1252", "utf-8")


def test_the_encoding_flag_overrules_detection_for_that_command_alone(predict):
    Path("in.txt").write_bytes("Ηλίας".encode("iso-8859-7"))
    assert predict("in.txt --to resolved --encoding iso-8859-7")[1] == "Ηλίας\n"
    assert "no text encoding" in predict("in.txt --encoding klingon")[2]
    Path("in.txt").write_text("Zoë", "utf-8")
    assert predict("in.txt --to resolved")[1] == "Zoë\n"


def test_two_models_make_a_comparison(predict, toy_folder):
    other = Path(__file__).parents[1] / "stored" / "version_1" / "checkpoint"
    Path("in.txt").write_text(TEXT)
    status, out, _ = predict(f"in.txt --model {toy_folder} --model {other} --to html")
    assert status == 0 and out.count('"true" data-compared') == 2
    assert "only predict --to html" in predict(f"in.txt --model {toy_folder} --model {other}")[2]
