"""Small documents, projects and a real server for the annotation tests."""

import re
import subprocess
import sys
from contextlib import contextmanager

from coref_qa import Document
from coref_qa.annotate.log import Entry
from coref_qa.annotate.project import Project
from coref_qa.annotate.store import Settings, Store, create


def marked(id, *sentences, speakers=None):
    """A document from sentences such as ``[1 Orla ] packed [2 [1 her ] bag ] .``"""
    rows, clusters, unclosed, count = [], {}, [], 0
    for sentence in sentences:
        rows.append([])
        for token in sentence.split():
            if re.fullmatch(r"\[\d+", token):
                unclosed.append((token, count))
            elif token == "]":
                entity, start = unclosed.pop()
                clusters.setdefault(entity, []).append((start, count))
            else:
                rows[-1].append(token)
                count += 1
    return Document.from_words(rows, id=id, speakers=speakers).with_clusters(clusters.values())


KILN = marked(
    "kiln",
    "[1 Orla Venn ] fixed [2 the kiln ] for [3 [1 her ] brother ] .",
    "[3 He ] sold [2 it ] , and [1 she ] thanked [3 him ] .",
)
BOAT = marked("boat", "[1 Orla ] bought [2 a boat ] .", "[1 She ] painted [2 it ] .")
ORLA, THE_KILN, HER, BROTHER, HE, IT, SHE, HIM, ORLA_AGAIN, A_BOAT = range(10)


def start(path, documents=(KILN, BOAT), **settings):
    create(path, documents, Settings(**settings))
    return reopen(path)


def reopen(path):
    return Project(Store(path))


def say(project, verdict, mention=None, *others, mode="pair", withdrawn=(), milliseconds=0):
    project.submit(project.revision, Entry(mode, verdict, mention, others, withdrawn, milliseconds))


def linked(project):
    return [cluster for cluster in project.ledger.clusters() if len(cluster) > 1]


@contextmanager
def served(*arguments):
    """The command in a process of its own, and its address. It ends by SIGKILL."""
    command = [sys.executable, "-m", "coref_qa", "annotate", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            process.kill()
