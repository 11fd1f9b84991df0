import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from annotating import (
    BROTHER,
    HE,
    HER,
    HIM,
    IT,
    KILN,
    ORLA,
    ORLA_AGAIN,
    SHE,
    THE_KILN,
    linked,
    marked,
    places,
    reopen,
    say,
    start,
)
from fastapi.testclient import TestClient

from coref_qa import Document
from coref_qa.annotate import passages, sheet
from coref_qa.annotate.server import listen, make_app

HOME = "http://127.0.0.1:8765"


def connect(project):
    return TestClient(make_app(project), base_url=HOME)


@pytest.fixture
def project(tmp_path):
    return start(tmp_path / "kiln.db")


@pytest.fixture
def client(project):
    with connect(project) as client:
        yield client


def look(client, **view):
    return client.post("/state", json=view).json()["state"]


def post(client, state, verb, mention=None, *targets, headers=None, tab="one", milliseconds=0, **more):
    action = {"mode": "pair", "verb": verb, "mentions": [mention] if mention else [], "targets": targets}
    body = {name: state[name] for name in ("identity", "revision")} | {"action": action | more, "view": {}}
    return client.post("/log", json=body | {"tab": tab, "milliseconds": milliseconds}, headers=headers)


def test_an_answer_sent_many_times_at_once_is_stored_once(client, project):
    state = look(client)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: post(client, state, "yes", ORLA, SHE, milliseconds=n), range(4)))
    assert {(reply.status_code, reply.json()["state"]["revision"]) for reply in replies} == {(200, 1)}
    state = post(client, look(client), "yes", ORLA, HER).json()["state"]
    assert [post(client, state, "undo").status_code for _ in range(2)] == [200, 200]
    assert linked(reopen(project.store.path)) == [[ORLA, SHE]]


def test_a_tab_that_is_behind_is_told_and_brought_up_to_date(client, project, tmp_path):
    behind = look(client)
    post(client, behind, "yes", ORLA, SHE)
    reply = post(client, behind, "no", ORLA, IT)
    assert reply.status_code == 409 and reply.json()["error"].startswith("Not stored")
    assert reply.json()["state"] == look(client)
    other = start(tmp_path / "other.db")  # another annotator's, with the same documents
    assert "another project" in post(connect(other), behind, "no", ORLA, IT).json()["error"]
    assert (project.revision, other.revision) == (1, 0)


def test_only_the_same_tab_can_resend_and_that_stores_nothing_more(client, project):
    before = look(client)
    post(client, before, "yes", ORLA, SHE)
    assert post(client, before, "yes", ORLA, SHE, tab="two").status_code == 409
    post(client, look(client), "undo", tab="two")
    assert post(client, before, "yes", ORLA, SHE).status_code == 200
    assert project.revision == 2 and not linked(project)


def test_joining_two_large_clusters_is_flagged_in_a_review_and_in_the_list(client, project):
    for pair in [(ORLA, HER), (ORLA, SHE), (BROTHER, HE), (BROTHER, HIM)]:
        say(project, "yes", *pair)
    assert [look(client, pair=[SHE, other])["question"]["welds"] for other in (HIM, IT)] == [True, False]
    say(project, "unsure", THE_KILN, ORLA, mode="cluster")
    choices = look(client, mode="cluster")["question"]["choices"]
    assert {choice["size"]: choice["welds"] for choice in choices} == {3: True, 1: False}


def test_a_contradiction_comes_back_as_its_chain(client, project):
    say(project, "yes", ORLA, HER)
    say(project, "no", HER, HE)
    state = look(client, pair=[HE, ORLA])
    assert (state["question"]["mode"], state["question"]["known"]) == ("review", "no")
    chain = post(client, state, "yes", ORLA, HE).json()["conflict"]["chain"]
    said = sorted((link["a"]["text"], link["b"]["text"], link["same"]) for link in chain)
    assert said == [("Orla Venn", "her", True), ("her", "He", False)] and project.revision == 2
    assert post(client, state, "yes", ORLA, HE, withdrawn=[[ORLA, HER]]).status_code == 200
    assert linked(project) == [[ORLA, HE]]


@pytest.mark.parametrize(
    "answer, more, message",
    [
        (("yes", ORLA, ORLA), {}, "two different mentions"),
        (("yes", ORLA, (0, 2, 3)), {}, "no mention at words 2 to 3"),
        (("yes", ORLA, (-1, 0, 1)), {}, "no document -1"),
        (("add", (0, 4, 99)), {}, "not a span"),
        (("add", ORLA), {}, "a mention already"),
        (("resize", ORLA, (1, 1, 2)), {}, "stays in its document"),
        (("move", ORLA), {}, "not the mentions that move takes"),
        (("merge", ORLA, ORLA), {}, "one entity already"),
        (("split", ORLA), {}, "of its own already"),
        (("name", ORLA), {"name": "x" * 201}, "at most 200"),
        (("name", ORLA), {"name": " "}, "changes nothing"),
        (("finish",), {"document": 2}, "needs a document"),
        (("reopen",), {"document": 0}, "not finished"),
        (("delete",), {}, "needs a mention"),
        (("redo",), {}, "nothing to redo"),
        (("yes", ORLA, ORLA_AGAIN), {}, "different documents"),
        (("yes", ORLA, HER, SHE), {"mode": "cluster"}, "one other"),
        (("yes", ORLA), {}, "one other"),
        (("maybe", ORLA, HER), {}, "verb"),
        (("undo",), {}, "nothing to undo"),
        (("no", ORLA, HER), {"withdrawn": [[ORLA, HER]]}, "to withdraw"),
        (("no", ORLA, HER), {"milliseconds": 10**30}, "not a time"),
    ],
)
def test_a_senseless_answer_is_refused(client, project, answer, more, message):
    reply = post(client, look(client), *answer, **more)
    assert reply.status_code == 400 and message in reply.json()["error"]
    assert not project.store.entries()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "notes.example"},
        {"Host": "localhost.notes.example:8765"},
        {"Host": "notes.example:8765", "Origin": "http://notes.example:8765"},
        {"Origin": "http://notes.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_hosts_and_origins_can_neither_read_nor_write(client, project, headers):
    assert post(client, look(client), "yes", ORLA, SHE, headers=headers).status_code == 403
    assert client.post("/state", json={}, headers=headers).status_code == 403
    assert client.get("/export?to=jsonl", headers=headers).status_code == 403
    assert not project.store.entries()


def test_only_the_page_is_served_and_only_on_loopback(client):
    page = client.get("/", headers={"Host": "localhost:9000", "Origin": "http://localhost:9000"})
    policy = page.headers["content-security-policy"]
    assert page.status_code == 200 and "default-src 'none'" in policy and "unsafe" not in policy
    for path in ("/docs", "/redoc", "/openapi.json", "/assets/server.py", "/assets/absent.js"):
        assert client.get(path).status_code == 404
    assert client.post("/state", content="{}", headers={"Content-Type": "text/plain"}).status_code == 403
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_passages_mark_nested_mentions_after_any_characters(tmp_path):
    document = marked(
        "\ud83d", "🦉 \ud83d Zoe\u0308 !", "[1 [2 उसकी ] नाव ] डूबी ।", speakers=["אורלה", "<b>"]
    )
    (passage,) = look(connect(start(tmp_path / "p.db", [document])), pair=places(document))["question"][
        "passages"
    ]
    assert passage["document"] == "\ud83d"
    assert [
        (p["speaker"], [tuple(piece.values()) for piece in p["pieces"]]) for p in passage["paragraphs"]
    ] == [
        ("אורלה", [("🦉 \ud83d Zoe\u0308 !", [])]),
        ("<b>", [("उसकी", ["a", "b"]), (" नाव", ["b"]), (" डूबी ।", [])]),
    ]


def test_a_paragraph_runs_the_way_that_most_of_its_sentence_does():
    document = marked("", "Orla left .", "Tibor אמר שהסירה טבעה .", "אורלה said nothing at all .")
    ways = [(words, passages.direction(document, words)) for words in passages.paragraphs(document, (1, 10))]
    assert ways == [((1, 3), "ltr"), ((3, 8), "rtl"), ((8, 10), "ltr")]


def test_context_is_bounded_without_sentence_ends_and_joins_when_widened():
    document, marks = Document.from_words([["word"] * 900]), {"a": (200, 201), "b": (400, 401)}
    near = passages.passages(document, marks, 30)
    assert [len("".join(p["text"] for p in part["paragraphs"][0]["pieces"]).split()) for part in near] == [
        46,
        46,
    ]
    assert [part["cut"] for part in passages.passages(document, marks, 240)] == [[False, True]]


def test_long_lists_come_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "PART_WORDS", 900)
    document = marked("long", *(f"[{n} Name{n} ] left ." for n in range(310)))
    project, mentions = start(tmp_path / "p.db", [document]), places(document)
    for mention in mentions[1:12]:
        say(project, "unsure", mention, mode="cluster")
    say(project, "yes", mentions[20], mentions[305])
    client = connect(project)
    questions = [look(client, mode="cluster", longer=longer)["question"] for longer in (0, 1)]
    assert [(q["a"]["text"], len(q["choices"]), q["more"]) for q in questions] == [
        ("Name12", 9, True),
        ("Name12", 12, False),
    ]
    state = look(client, section=[0, 1])
    listed = [[mention["text"] for mention in cluster["mentions"]] for cluster in state["clusters"]]
    assert state["parts"] == 2 and listed[:2] == [["Name20", "Name305"], ["Name300"]]
    text = look(client, section=[0, 1], mode="document")["sheet"]
    assert (text["paragraphs"][0]["start"], len(text["mentions"]), len(text["entities"])) == (900, 10, 309)
    assert client.post("/state", json={"section": [0, 2]}).status_code == 400


def test_downloads_say_what_they_hold_and_what_they_lose(client):
    reply = client.get("/export?to=brat&clusters=completed")
    about = json.loads(reply.headers["x-export"])
    assert about["name"] == "kiln.completed.zip"
    assert "the guesses" in about["notes"][0] and "brat cannot hold" in about["notes"][1]
    assert zipfile.ZipFile(io.BytesIO(reply.content)).read("kiln.txt").decode() == KILN.text
    assert client.get("/export?to=text").status_code == 400
