"""Annotation projects as each schema version wrote them. Never write one again."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import coref_qa
from coref_qa import CorefError
from coref_qa.annotate.answers import Conflict
from coref_qa.annotate.log import Action
from coref_qa.annotate.project import Project
from coref_qa.annotate.questions import Questions
from coref_qa.annotate.store import Settings, Store
from coref_qa.annotate.times import summarise
from coref_qa.cli import main

ORLA, THE_KILN, BROTHER, HE = (0, 0, 2), (0, 3, 5), (0, 6, 8), (0, 9, 10)
IT, SHE, ORLA_AGAIN = (0, 11, 12), (0, 14, 15), (1, 0, 1)


def stored(version, tmp_path, script=""):
    source = Path(__file__).with_name(f"version_{version}") / "project.sql"
    with closing(sqlite3.connect(tmp_path / "p.db")) as database:
        database.executescript(source.read_text(encoding="utf-8") + script)
    return tmp_path / "p.db"


def rows(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def linked(project, guessed=False):
    return [cluster for cluster in project.clusters(guessed=guessed) if len(cluster) > 1]


def test_version_1_opens_whole_and_goes_on(tmp_path):
    path, kept = stored(1, tmp_path), "SELECT number, milliseconds, stored_at FROM log"
    before = rows(path, kept)
    project = Project(Store(path))
    assert [document.text for document in project.store.documents] == [
        "Orla Venn fixed the kiln for her brother .\nHe sold it , and she thanked him .",
        "Orla bought a boat .\nShe painted it .",
    ]
    assert project.store.settings == Settings(across=True)
    assert [len(project.mentions(number)) for number in project.numbers] == [8, 4]
    assert linked(project) == [[ORLA, SHE, ORLA_AGAIN], [BROTHER, HE]]
    assert project.labels(0).said("no") == [(ORLA, THE_KILN), (ORLA, BROTHER), (THE_KILN, BROTHER)]
    assert Questions(project).passed() == [(THE_KILN, IT)]
    assert [row["answers"] for row in summarise(project.ledger).values()] == [5, 2, 1]
    assert rows(path, kept) == before and rows(path, "PRAGMA user_version") == [(3,)]

    earlier, later = Questions(project).next_pair()
    project.submit(9, Action("pair", "no", (earlier,), (later,)))
    assert Project(Store(path)).revision == 10
    for revision in (10, 11):  # the new answer, and then the old one that had withdrawn another
        project.submit(revision, Action("pair", "undo"))
    assert linked(project) == [[ORLA, HE, SHE, ORLA_AGAIN]]


def test_correcting_a_pick_of_version_1_leaves_the_later_picks(tmp_path):
    picks = [(5, 0), (7, 5)]  # "it" to Orla, and then "him" to her cluster by way of "it"
    script = "".join(
        f"INSERT INTO log VALUES (NULL, 'cluster', 'yes', {i}, '[{j}]', '[]', 0, '');" for i, j in picks
    )
    project = Project(Store(stored(1, tmp_path, script)))
    with pytest.raises(Conflict) as raised:
        project.submit(11, Action("review", "yes", (IT,), (THE_KILN,)))
    assert (ORLA, IT, True) in raised.value.chain
    project.submit(11, Action("review", "yes", (IT,), (THE_KILN,), ((ORLA, IT),)))
    assert linked(project)[:2] == [[ORLA, SHE, (0, 16, 17), ORLA_AGAIN], [THE_KILN, IT]]


def test_exporting_from_version_1_leaves_the_file_as_it_is(tmp_path):
    path = stored(1, tmp_path)
    before = path.read_bytes()
    assert main(["annotate", "--project", str(path), "--to", "jsonl", "-o", str(tmp_path / "o.jsonl")]) == 0
    assert coref_qa.read(tmp_path / "o.jsonl")[0].spans[0] == [ORLA[1:], SHE[1:]]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "row, message",
    [
        ("11, 'pair', 'yes', 0, '[1]', '[]'", "missing from its log"),
        ("10, 'pair', 'yes', 0, '[99]', '[]'", "entry 10.*no mention 99"),
        ("10, 'pair', 'maybe', 0, '[2]', '[]'", "entry 10.*not a known"),
        ("10, 'pair', 'yes', 0, '[x]', '[]'", "damaged"),
        ("10, 'pair', 'yes', 0, '[2]', '[[2, 5]]'", "entry 10"),
        ("10, 'pair', 'yes', 6, '[1]', '[]'", "contradict"),
    ],
)
def test_a_damaged_file_of_version_1_is_refused_and_left_alone(tmp_path, row, message):
    path = stored(1, tmp_path, f"INSERT INTO log VALUES ({row}, 0, '');")
    before = path.read_bytes()
    with pytest.raises(CorefError, match=message):
        Store(path)
    assert path.read_bytes() == before


# Migrates a copy of the file for each of the migration's statements, and is killed at that statement.
KILLED = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from coref_qa.annotate import store

def connect(path, mode, connect=store._connect):
    database, statements = connect(path, mode), itertools.count()
    database.execute("PRAGMA cache_size = 1")  # so that pages reach the file before the commit
    database.set_trace_callback(lambda _: next(statements) == n and os.kill(os.getpid(), signal.SIGKILL))
    return database

store._connect = connect
for n in itertools.count():
    shutil.copy(sys.argv[1], copy := Path(sys.argv[1]).with_name(f"killed-{n}.db"))
    if not os.fork():
        store.Store(copy)
        os._exit(0)
    print(status := os.wait()[1], flush=True)
    if status != signal.SIGKILL:
        break
"""


@pytest.mark.slow
def test_a_migration_that_is_killed_at_any_statement_loses_nothing(tmp_path):
    path = stored(1, tmp_path)
    run = subprocess.run([sys.executable, "-c", KILLED, path], capture_output=True, text=True, check=True)
    *killed, last = map(int, run.stdout.split())
    assert len(killed) > 20 and {*killed} == {signal.SIGKILL} and last == 0
    copies = sorted(tmp_path.glob("killed-*.db"))
    half_written = [
        c for c in copies if Path(f"{c}-journal").exists() and c.read_bytes() != path.read_bytes()
    ]
    assert half_written
    whole = Store(path).entries()
    for copy in copies:
        with closing(Store(copy)) as store:
            assert store.entries() == whole


def test_version_2_opens_whole(tmp_path):
    project = Project(Store(stored(2, tmp_path)))
    her, him, labels = (0, 6, 7), (0, 16, 17), project.labels(0)
    assert (project.store.settings, project.store.added) == (Settings(model="made-up"), {"note"})
    assert [guesses.model for guesses in project.store.guesses] == ["made-up", "made-up", "newer"]
    assert linked(project) == [[(0, 1, 2), SHE], [BROTHER, HE], [ORLA_AGAIN, (1, 5, 6)]]
    assert linked(project, guessed=True)[0] == [(0, 1, 2), her, SHE, him]
    assert (0, 2, 3) not in project.mentions(0) and (0, 15, 16) in project.mentions(0)
    assert project.candidates(0) == [IT] and project.mentions(2) == [(2, 0, 1)]
    assert labels.known(THE_KILN, SHE) is False and labels.name([BROTHER, HE]) == "Tibor"
    assert [*map(project.finished, project.numbers)] == [False, True, False]
    assert Questions(project).passed() == [(her,)]
    project.submit(project.revision, Action("pair", "redo"))
    assert [THE_KILN, IT] in linked(project)


def test_a_done_of_version_2_that_was_reopened_confirms_nothing(tmp_path):
    with closing(sqlite3.connect(tmp_path / "p.db")) as database:
        database.executescript((Path(__file__).with_name("version_2") / "reopened.sql").read_text("utf-8"))
    project = Project(Store(tmp_path / "p.db"))
    assert linked(project) == [[ORLA, SHE], [BROTHER, HE]]
    assert project.finished(1) and project.store.held_out() == {1}
    for _ in range(2):  # back to before it was reopened
        project.submit(project.revision, Action("document", "undo"))
    assert project.finished(0) and len(linked(project)[0]) == 4


def test_version_3_opens_whole(tmp_path):
    project = Project(Store(stored(3, tmp_path)))
    assert project.finished(0) and [*map(len, linked(project))] == [4, 2]
    project.submit(project.revision, Action("document", "reopen", document=0))
    assert linked(project) == [[ORLA, SHE], [BROTHER, HE]]
