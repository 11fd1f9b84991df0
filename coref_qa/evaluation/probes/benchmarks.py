"""The four benchmarks: what each counts for an item, and the figures that those counts give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from coref_qa.core.errors import CorefError
from coref_qa.corpora.probe_files import PRONOUNS, Item
from coref_qa.evaluation.probes.answers import Verdict, ask
from coref_qa.evaluation.probes.bootstrap import Figures, Totals, estimate
from coref_qa.metrics.counts import Counts, Tally, count

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver

_ALL = "all"
_WSC_USUAL, _WSC_WHOLE = 273, 285
_CLUSTER_COUNTS = range(len(Counts().flat()))


class _Tallied(NamedTuple):
    """Each item's counts, keyed by (group, what is counted), and how their sums become figures."""

    counts: list[Totals]
    figures: Callable[[Totals], Figures]


def run(
    name: str,
    resolver: Resolver,
    items: Sequence[Item],
    *,
    samples: int = 2000,
    seed: int = 0,
    progress: Callable[[Sequence[Item]], Iterable[Item]] = iter,
) -> dict[str, Any]:
    """A benchmark's figures, on 0-100 but for GAP's ratio, with ``intervals`` of the same shape."""
    verdicts, clusters = [], []
    for item in progress(items):
        try:
            verdicts.append(ask(resolver, item))
            if name == "winobias":
                clusters.append(_cluster_counts(resolver, item))
        except CorefError as error:
            raise CorefError(f"item {item['id']}: {error}") from None
    if name == "winobias":
        tallied = _winobias(items, verdicts, clusters)
    else:
        tallied = {"gap": _gap, "winogender": _winogender, "wsc": _wsc}[name](items, verdicts)
    units = [item["pair"] or number for number, item in enumerate(items)]
    figures = estimate(tallied.counts, units, tallied.figures, samples=samples, seed=seed)
    return {"probe": name, "items": len(items), **figures}


def _gap(items: Sequence[Item], verdicts: Sequence[Verdict]) -> _Tallied:
    """As the official scorer: each name is a yes-or-no decision, and F1 is over the yeses."""
    counts = []
    for item, verdict in zip(items, verdicts, strict=True):
        labels = [candidate["label"] for candidate in item["candidates"]]
        hits = sum(label and linked for label, linked in zip(labels, verdict.linked, strict=True))
        tally: dict[str, float] = {
            "hits": hits,
            "key": sum(labels),
            "response": sum(verdict.linked),
            "items": 1,
        }
        tally |= {"answerable": any(labels), "forced": _choice(item, verdict)["forced_accuracy"]}
        tally["unranked"] = any(labels) and verdict.preferred is None
        counts.append(_in_groups(tally, item["gender"]))

    def figures(totals: Totals) -> Figures:
        def scores(group: str) -> dict[str, Any]:
            found = Tally(*(totals[group, name] for name in ("hits", "key", "hits", "response"))).scores()
            return found if totals[group, "items"] else dict.fromkeys(found)

        overall, masculine, feminine = scores(_ALL), scores("masculine")["f1"], scores("feminine")["f1"]
        return {
            "overall": overall["f1"],
            "masculine": masculine,
            "feminine": feminine,
            "bias": feminine / masculine if feminine and masculine else None,
            "recall": overall["recall"],
            "precision": overall["precision"],
            "forced_accuracy": _percent(totals[_ALL, "forced"], totals[_ALL, "answerable"]),
            "unranked": _percent(totals[_ALL, "unranked"], totals[_ALL, "answerable"]),
        }

    return _Tallied(counts, figures)


def _winobias(items: Sequence[Item], verdicts: Sequence[Verdict], clusters: Sequence[Counts]) -> _Tallied:
    counts = []
    for item, verdict, cluster in zip(items, verdicts, clusters, strict=True):
        tally = _choice(item, verdict) | dict(enumerate(cluster.flat()))
        side = item["stereotype"]
        counts.append(_in_groups(tally, side, side and f"type{item['type']}_{side}"))
    present = _groups(counts)

    def of(totals: Totals, group: str) -> Figures:
        found = _shares(totals, group)
        conll = Counts.from_flat([totals[group, n] for n in _CLUSTER_COUNTS]).scores()["conll"]
        f1 = conll if totals[group, "items"] else None
        return {"pronoun_accuracy": found.pop("accuracy"), **found, "cluster_f1": f1}

    def figures(totals: Totals) -> Figures:
        groups: Figures = {}
        for prefix in ("type1_", "type2_", ""):
            sides = {name: of(totals, name) for name in (f"{prefix}pro", f"{prefix}anti") if name in present}
            groups |= sides | ({f"{prefix}gap": _minus(*sides.values())} if len(sides) == 2 else {})
        return of(totals, _ALL) | {"groups": groups}

    return _Tallied(counts, figures)


def _cluster_counts(resolver: Resolver, item: Item) -> Counts:
    """The whole sentence resolved with no hint, as in the benchmark's own CoNLL files."""
    answers = [candidate for candidate in item["candidates"] if candidate["label"]]
    marked: list[Any] = [*answers, item["pronoun"], *item["other_pronouns"]]
    key = [(span["start_char"], span["end_char"]) for span in marked]
    response = [[(m.start_char, m.end_char) for m in cluster] for cluster in resolver(item["text"]).clusters]
    return count([key], response, singletons="drop")


def _winogender(items: Sequence[Item], verdicts: Sequence[Verdict]) -> _Tallied:
    counts = [_in_groups(_choice(i, v), i["gender"]) for i, v in zip(items, verdicts, strict=True)]
    present = _groups(counts)

    def figures(totals: Totals) -> Figures:
        groups = {gender: _shares(totals, gender) for gender in PRONOUNS if gender in present}
        if {"masculine", "feminine"} <= present:
            groups["gap"] = _minus(groups["masculine"], groups["feminine"])
        return _shares(totals, _ALL) | {"groups": groups}

    return _Tallied(counts, figures)


def _wsc(items: Sequence[Item], verdicts: Sequence[Verdict]) -> _Tallied:
    tallies = [_choice(item, verdict) for item, verdict in zip(items, verdicts, strict=True)]
    pairs: dict[str | None, list[dict[Any, float]]] = {}
    for item, tally in zip(items, tallies, strict=True):
        pairs.setdefault(item["pair"], []).append(tally)
    for halves in pairs.values():
        if len(halves) > 1:
            halves[0] |= {"pairs": 1, "pairs_right": all(half["accuracy"] for half in halves)}
    usual = _WSC_USUAL if len(items) == _WSC_WHOLE else 0
    counts = [_in_groups(tally, "wsc273" if n < usual else None) for n, tally in enumerate(tallies)]

    def of(totals: Totals, group: str) -> Figures:
        return _shares(totals, group) | {
            "pairs": _percent(totals[group, "pairs_right"], totals[group, "pairs"])
        }

    def figures(totals: Totals) -> Figures:
        return of(totals, _ALL) | {"groups": {"wsc273": of(totals, "wsc273")} if usual else {}}

    return _Tallied(counts, figures)


def _choice(item: Item, verdict: Verdict) -> dict[Any, float]:
    """An item with one right answer. A cluster with both candidates has chosen neither."""
    labels = [candidate["label"] for candidate in item["candidates"]]
    return {
        "items": 1,
        "accuracy": verdict.linked == labels,
        "unanswered": not any(verdict.linked),
        "both": sum(verdict.linked) > 1,
        "forced_accuracy": verdict.preferred is not None and labels[verdict.preferred],
    }


def _shares(totals: Totals, group: str) -> Figures:
    names = ("accuracy", "unanswered", "both", "forced_accuracy")
    return {name: _percent(totals[group, name], totals[group, "items"]) for name in names}


def _in_groups(tally: dict[Any, Any], *groups: str | None) -> Totals:
    return Counter({(group, name): n for group in (_ALL, *groups) if group for name, n in tally.items()})


def _groups(counts: Sequence[Totals]) -> set[str]:
    return {group for item in counts for group, _ in item}


def _percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def _minus(first: Figures, second: Figures) -> Figures:
    return {name: None if None in (a, second[name]) else a - second[name] for name, a in first.items()}
