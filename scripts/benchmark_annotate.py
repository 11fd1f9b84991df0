"""Time from submitting an answer to having the next question, through a real annotation server.

The text is generated and the answers are simulated from its clusters. Each time covers the request,
storing the answer, the learner's update and the reply, but not the browser's drawing.
"""

import argparse
import json
import random
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import coref_qa
from coref_qa import Document

SYLLABLES = ["or", "la", "ti", "bor", "ven", "kas", "il", "se", "dor", "mar", "nel", "ru", "bri", "sko"]
VERBS = ["met", "thanked", "followed", "called", "paid", "warned", "visited", "asked"]
ENDINGS = ["late that evening", "before the storm", "after work again", "early next morning"]


def generate(documents: int, words: int, mentions: int) -> tuple[list[Document], dict[tuple, int]]:
    """Documents that each stop at so many words or mentions, and each mention's entity."""
    rng = random.Random(0)
    names = [["".join(rng.sample(SYLLABLES, 3)).title() for _ in range(2)] for _ in range(40 + 5 * documents)]
    made, entities = [], {}
    for number in range(documents):
        cast = rng.sample(range(len(names)), 40 if documents == 1 else 10)
        sentences, spans, seen, length = [], [], set(), 0
        while length < words and len(spans) < mentions:
            sentence: list[str] = []
            for role, entity in enumerate(rng.sample(cast, 2)):
                pronoun = [["She", "her"], ["He", "him"]][entity % 2][role]
                wording = rng.choice([names[entity][1:], [pronoun]]) if entity in seen else names[entity]
                spans.append((length + len(sentence), length + len(sentence) + len(wording)))
                sentence += [
                    *wording,
                    *([*rng.choice(ENDINGS).split(), "."] if role else [rng.choice(VERBS)]),
                ]
                entities[number, *spans[-1]] = entity
                seen.add(entity)
            sentences.append(sentence)
            length += len(sentence)
        made.append(Document.from_words(sentences, id=f"text{number}").with_clusters([s] for s in spans))
    return made, entities


def post(connection: HTTPConnection, path: str, body: dict[str, Any]) -> dict[str, Any]:
    connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
    reply = json.load(connection.getresponse())
    if "error" in reply or "state" not in reply:
        raise SystemExit(f"the server refused {body}: {reply}")
    return reply["state"]


def measure(connection: HTTPConnection, mode: str, entities: dict[tuple, int], answers: int) -> list[float]:
    view, times = {"mode": mode}, []
    state = post(connection, "/state", view)
    while len(times) < answers and (action := decide(state, entities, len(times))):
        body = {"identity": state["identity"], "revision": state["revision"], "tab": "", "view": view}
        start = perf_counter()
        state = post(connection, "/log", body | {"action": {"mode": mode, **action}})
        times.append(1000 * (perf_counter() - start))
    return times


def decide(state: dict[str, Any], entities: dict[tuple, int], done: int) -> dict[str, Any] | None:
    """The right answer to the question. In the whole text, a move to another entity, right or not."""
    if sheet := state.get("sheet"):
        mention = sheet["mentions"][done % len(sheet["mentions"])]
        target = sheet["entities"][mention["entity"] - 1]
        return {"verb": "move", "mentions": [mention["id"]], "targets": [target["id"]], "guessed": True}
    if not (question := state["question"]):
        return None
    mention = question["a"]["id"]
    others = [other["id"] for other in question.get("choices") or [question["b"]]]
    right = [other for other in others if entities[tuple(other)] == entities[tuple(mention)]][:1]
    return {"verb": "yes" if right else "no", "mentions": [mention], "targets": right or others}


def run(documents: list[Document], entities: dict[tuple, int], flags: list[str], answers: int) -> None:
    words = sum(len(document.words) for document in documents)
    print(f"documents: {len(documents)}, words: {words:,}, mentions: {len(entities):,}", *flags, flush=True)
    with TemporaryDirectory() as folder:
        coref_qa.write(documents, Path(folder, "texts.jsonl"))
        command = [sys.executable, "-m", "coref_qa", "annotate", "texts.jsonl", "--project", "p.db", *flags]
        start = perf_counter()
        with subprocess.Popen(
            [*command, "--port", "0"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                if not (address := server.stdout.readline().strip()):
                    raise SystemExit(server.stderr.read())
                print(f"  ready after {perf_counter() - start:.1f} s")
                connection = HTTPConnection(urlsplit(address).netloc)
                for mode in ("pair", "cluster", "document"):
                    times = measure(connection, mode, entities, answers)
                    slow = quantiles(times, n=20, method="inclusive")[-1]
                    figures = f"median {median(times):.0f} ms, 95th percentile {slow:.0f} ms"
                    print(
                        f"  {mode:<9}{len(times)} answers: {figures}, slowest {max(times):.0f} ms", flush=True
                    )
            finally:
                server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=100, help="in each mode (default: %(default)s)")
    answers = max(parser.parse_args().answers, 2)
    run(*generate(1, words=2000, mentions=2000), [], answers)
    run(*generate(200, words=2000, mentions=50), ["--across"], answers)


if __name__ == "__main__":
    main()
