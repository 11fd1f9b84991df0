"""How many replacements are right, and how many are kept, by min_confidence. On OntoGUM and LitBank dev.

python scripts/measure_rewriting.py docs/rewriting.png
python scripts/measure_rewriting.py other.png my/checkpoint:litbank
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

import coref_qa
from coref_qa import Document, Mention, Prediction, corpora
from coref_qa.api.entity import rewriter_for
from coref_qa.api.rewriting import MIN_CONFIDENCE
from coref_qa.languages.english.mentions import head_of
from coref_qa.languages.english.rewrite import speakers
from coref_qa.languages.english.rewrite.passage import Passage

RUNS = ("default:ontogum", "corefqa:ontogum", "fast:ontogum", "literary:litbank", "default:litbank")
NAMES = {"ontogum": "OntoGUM", "litbank": "LitBank"}
THRESHOLDS = (0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9)
GOAL, MARKED = (50, 95), MIN_CONFIDENCE
FEWEST = 50  # the share that is right among fewer edits says little


def judged(
    key: Document, prediction: Prediction, what: str, *, partial: bool
) -> Iterator[tuple[float, bool]]:
    """Each edit's confidence, and whether every mention that it replaces is of the entity that it names.

    A ``partial`` key marks only some kinds of entity, so it cannot judge an edit of which it marks no end.
    """
    passage, gold = Passage(prediction.document), Passage(key)
    entity = {mention: number for number, cluster in enumerate(key.clusters) for mention in cluster}
    changes = rewriter_for(prediction.document, prediction.ranking).changes(everything=True)
    claims = {(change.start_char, change.end_char): change.claims for change in changes}

    def is_right(cluster: int, mention: Mention) -> bool:
        """The gold entity has a mention with the name's head word, or with the same wording."""
        if mention not in entity:
            return False
        name = passage.namings[cluster].phrase
        heads = {head_of(key, range(m.start, m.end)) for m in key.clusters[entity[mention]]}
        wordings = {phrase.text(key).lower() for phrase in gold.namings[entity[mention]].phrases.values()}
        same = name.mention in key.clusters[entity[mention]]
        return same or head_of(key, name.words) in heads or name.text(key).lower() in wordings

    for edit in prediction.rewrite(0, replace=what).edits:
        if not (own := claims[edit.start_char, edit.end_char]):
            continue  # a speaker's "I", which rests on no link
        cluster, mention = own[0]
        if not partial or mention in entity or passage.namings[cluster].phrase.mention in entity:
            yield edit.confidence, all(is_right(*claim) for claim in own)


def you_is_the_other(keys: Sequence[Document]) -> list[bool]:
    """In dialogues of two: whether each "you" that would be replaced corefers with the other's "I"."""
    right = []
    for key in keys:
        passage, found = Passage(replace(key, clusters=[])), {span for own in key.spans for span in own}
        selves = speakers.selves(passage, found)
        if len(selves) == 2 == len(set(filter(None, key.speakers))):
            entity = {span: number for number, spans in enumerate(key.spans) for span in spans}
            own = {name: {entity.get((i, i + 1), -1) for i in words} for name, words in selves.items()}
            for change in speakers.changes(passage, {name: name for name in selves}, {}, found):
                if change.chance < 1:
                    right.append(entity.get((change.mention.start, change.mention.end)) in own[change.name])
    return right


def curve(edits: np.ndarray, thresholds: Sequence[float]) -> np.ndarray:
    """[thresholds, 2]: the percentage of edits that are kept, and of those that are right."""
    kept = [edits[edits[:, 0] >= threshold, 1] for threshold in thresholds]
    return 100 * np.array([(len(own) / len(edits), own.mean() if len(own) else np.nan) for own in kept])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("plot")
    parser.add_argument("runs", nargs="*", default=RUNS, metavar="MODEL:CORPUS")
    arguments = parser.parse_args()
    figure = Figure(figsize=(6.8, 4), layout="constrained")
    axes = figure.subplots()
    rows: dict[str, list[str]] = {"pronouns": [], "all": []}
    for run in arguments.runs:
        model, _, corpus = run.rpartition(":")
        keys = corpora.documents(getattr(corpora, corpus)()["dev"])
        pairs = list(zip(keys, coref_qa.load(model).pipe(keys), strict=True))
        for what, table in rows.items():
            edits = np.array(
                [edit for pair in pairs for edit in judged(*pair, what, partial=corpus == "litbank")]
            )
            thresholds = np.unique(np.sort(edits[:, 0])[:-FEWEST])
            points = curve(edits, thresholds)
            cells = [f"{right:.1f} / {kept:.0f}" for kept, right in curve(edits, THRESHOLDS)]
            at_goal = np.flatnonzero(points[:, 0] >= GOAL[0])[-1]
            cells.append(f"{points[at_goal, 1]:.1f} at {thresholds[at_goal]:.2f}")
            sure = np.flatnonzero(points[:, 1] >= GOAL[1])
            cells.append(f"{points[sure[0], 0]:.0f} at {thresholds[sure[0]]:.2f}" if len(sure) else "never")
            table.append(f"| `{model}`, {NAMES[corpus]} | {len(edits):,} | {' | '.join(cells)} |")
            if what == "pronouns":
                (line,) = axes.plot(*points.T, label=f"{model}, {NAMES[corpus]}")
                axes.plot(*curve(edits, [MARKED])[0], "o", color=line.get_color())
    for what, table in rows.items():
        heads = [f'`replace="{what}"`', "edits", *map(str, THRESHOLDS), "right, keeping 50", "kept, 95 right"]
        print(f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *table, "", sep="\n")
    right = you_is_the_other(corpora.documents(corpora.ontogum()["train"]))
    print(
        f'"you" is the other of two speakers in {100 * np.mean(right):.0f}% of {len(right):,} (OntoGUM train)'
    )

    axes.plot([], [], "o", color="grey", label=f"min_confidence={MARKED}")
    axes.plot(*GOAL, "k*", markersize=9, label="95% right, 50% kept")
    axes.set(xlabel="replacements kept, %", ylabel="replacements right, %", xlim=(0, 101))
    axes.set_title("Pronoun replacements on dev, by min_confidence", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(arguments.plot, dpi=110)


if __name__ == "__main__":
    main()
