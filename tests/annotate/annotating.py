"""Small documents, projects and a real server for the annotation tests."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

from toy import labelled

from coref_qa.annotate.log import Entry
from coref_qa.annotate.project import Project
from coref_qa.annotate.store import Settings, Store, create


def marked(id, *sentences, speakers=None):
    return replace(labelled(*sentences, speakers=speakers), id=id)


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
