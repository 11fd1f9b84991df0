"""Small documents, projects and a real server for the annotation tests."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

from toy import labelled

from coref_qa.annotate.guesses import Guess
from coref_qa.annotate.log import Action
from coref_qa.annotate.project import Project
from coref_qa.annotate.store import Batch, Settings, Store, create, spans_of


def marked(id, *sentences, speakers=None):
    return replace(labelled(*sentences, speakers=speakers), id=id)


KILN = marked(
    "kiln",
    "[1 Orla Venn ] fixed [2 the kiln ] for [3 [1 her ] brother ] .",
    "[3 He ] sold [2 it ] , and [1 she ] thanked [3 him ] .",
)
BOAT = marked("boat", "[1 Orla ] bought [2 a boat ] .", "[1 She ] painted [2 it ] .")


def places(*documents):
    return [(number, *span) for number, document in enumerate(documents) for span in spans_of(document)]


PLACES = places(KILN, BOAT)
ORLA, THE_KILN, HER, BROTHER, HE, IT, SHE, HIM, ORLA_AGAIN, A_BOAT = PLACES[:10]
GOLD = [[ORLA, HER, SHE], [THE_KILN, IT], [BROTHER, HE, HIM]]
VENN, FIXED = (0, 1, 2), (0, 2, 3)


def guess(antecedent=None, confidence=0.99, *rivals, probability=1.0, predicted=True):
    """Each rival is an answer and its probability."""
    answers = ((antecedent, confidence), *rivals) if antecedent else rivals
    return Guess(predicted, probability, antecedent, confidence, answers, 1 - sum(p for _, p in answers))


# A model that misses "it", takes "fixed" for a mention, and gives "He", and so "him", to Orla.
GUESSES = {
    ORLA: guess(),
    FIXED: guess(probability=0.7),
    THE_KILN: guess(),
    HER: guess(ORLA, 0.9),
    BROTHER: guess(),
    HE: guess(HER, 0.55, (BROTHER, 0.4)),
    IT: guess(None, 0.6, (THE_KILN, 0.4), probability=0.2, predicted=False),
    SHE: guess(ORLA, 0.95),
    HIM: guess(HE),
}


def start(path, documents=(KILN, BOAT), **settings):
    create(path, Batch(documents), Settings(**settings))
    return reopen(path)


def start_guessed(path, guesses=GUESSES, **settings):
    boat = {place: guess() for place in PLACES[8:]}
    batch = Batch([KILN.with_clusters([]), BOAT.with_clusters([])], {}, "made-up", {0: guesses, 1: boat})
    create(path, batch, Settings(model="made-up", **settings))
    return reopen(path)


def reopen(path):
    return Project(Store(path))


def say(project, verb, mention=None, *targets, mode="pair", withdrawn=(), milliseconds=0):
    action = Action(mode, verb, (mention,) if mention else (), targets, withdrawn)
    project.submit(project.revision, action, milliseconds=milliseconds)


def edit(project, verb, *mentions, to=None, guessed=True, **more):
    action = Action("document", verb, mentions, (to,) if to else (), guessed=guessed, **more)
    project.submit(project.revision, action)


def linked(project, guessed=False):
    return [cluster for cluster in project.clusters(guessed=guessed) if len(cluster) > 1]


def verdicts(project):
    return {
        pair: said[0] for labels in project.ledger.pools.values() for pair, said in labels.answers.items()
    }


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
