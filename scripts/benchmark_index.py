"""How long adding a document takes as an entity index grows, apart from resolving it. Profiles are made up.

python scripts/benchmark_index.py [SIZE ...]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

import numpy as np

from coref_qa.core.traits import TYPES
from coref_qa.entities.database import Database
from coref_qa.entities.linking import Linker
from coref_qa.entities.parts import Part
from coref_qa.entities.profiles import Profile, Setting
from coref_qa.entities.scorer import scorer_for
from coref_qa.languages.name import Name

PARTS, TIMED = 8, 200
random = Random(0)


def word(number: int) -> str:
    return "".join(Random(number).choices("abcdefghiklmnoprstuv", k=7))


def parts() -> list[Part]:
    """Of people who recur by Zipf's law, with first names and surnames that many share."""
    people = [int(1_000_000 ** random.random()) for _ in range(PARTS)]
    names = [(word(person % 500), word(1000 + person % 20_011)) for person in people]
    setting = Setting(
        frozenset(word(random.randrange(5000)) for _ in range(100)), frozenset(sum(names, ())), "own"
    )
    found = []
    for person, name in zip(people, names, strict=True):
        vector = np.random.default_rng(person).standard_normal(768, np.float32)
        profile = Profile(np.eye(len(TYPES), dtype=np.float32)[0], vector, 0, 0, 2, setting=setting)
        profile.names[Name(name)], profile.heads[name[1]] = 2, 2
        found.append(Part(" ".join(name), True, [], "person", [(0, 1), (2, 3)], profile))
    return found


with tempfile.TemporaryDirectory() as folder:
    database = Database(path := Path(folder, "index.db"), {})
    linker, count = Linker(database, lambda: scorer_for({}, "across")), 0
    ask, known = linker._ask, dict[str, int]()
    print("| documents | ms to add one | peak MB | file MB |\n|---|---|---|---|")
    for size in map(int, sys.argv[1:] or (5000, 50_000)):
        # Filling joins by name, which is quicker than asking.
        def by_name(part: Part) -> tuple[int, dict]:
            if part.name not in known:
                known[part.name] = database.run("INSERT INTO entities VALUES (NULL, NULL)")
            return known[part.name], {}

        linker._ask = by_name
        with database.transaction():
            for number in range(count, size):
                linker.add(f"filled {number}", "", {}, parts())
        linker._ask, count, seconds = ask, size, []
        for number in range(TIMED):
            own, started = parts(), time.perf_counter()
            with database.transaction():
                linker.add(f"timed {size} {number}", "", {}, own)
            seconds.append(time.perf_counter() - started)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(
            f"| {size:,} | {1000 * median(seconds):.0f} | {peak:.0f} | {path.stat().st_size / 1e6:.0f} |",
            flush=True,
        )
