import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import closure

from coref_qa.core.clusters import Contradiction, Partition
from coref_qa.core.errors import CorefError

MENTION = st.integers(0, 11)
PAIR = st.tuples(MENTION, MENTION)


def components(mentions, links):
    groups = [{mention} for mention in mentions]
    for pair in links:
        touched = [group for group in groups if group & set(pair)]
        groups = [group for group in groups if group not in touched] + [set().union(*touched)]
    return sorted(sorted(group) for group in groups)


def broken(clusters, cannot_link):
    return [(a, b) for a, b in cannot_link if any(a in cluster and b in cluster for cluster in clusters)]


@settings(max_examples=300)
@given(st.lists(MENTION), st.lists(PAIR, min_size=5), st.lists(PAIR, max_size=3), st.lists(PAIR, max_size=5))
def test_closure_matches_brute_force(mentions, links, must_link, cannot_link):
    everything = set(mentions).union(*links, *must_link, *cannot_link)
    if offending := broken(components(everything, must_link), cannot_link):
        with pytest.raises(Contradiction) as raised:
            closure(mentions, links, must_link=must_link, cannot_link=cannot_link)
        assert raised.value.pair == offending[0]
        return
    kept = list(must_link)
    for link in links:
        if not broken(components(everything, [*kept, link]), cannot_link):
            kept.append(link)
    found = closure(iter(mentions), iter(links), must_link=iter(must_link), cannot_link=iter(cannot_link))
    assert found == components(everything, kept)


def test_the_earlier_link_wins():
    orla, tibor, they = (0, 1), (2, 3), (5, 6)
    links = [(they, tibor), (they, orla)]
    assert closure([], links, cannot_link=[(orla, tibor)]) == [[orla], [tibor, they]]
    assert closure([], links[::-1], cannot_link=[(orla, tibor)]) == [[orla, they], [tibor]]


def test_a_refused_join_leaves_room_for_the_next_answer():
    partition = Partition("abcd", must_link=[("a", "b")], cannot_link=[("b", "d")])
    assert not partition.allows("d", "a")
    assert not partition.join("d", "a")
    assert partition.join("d", "c") and partition.join("c", "d")
    assert partition.find("c") == partition.find("d") != partition.find("a")
    assert not partition.allows("a", "c")
    assert partition.allows("a", "unseen")
    assert partition.clusters() == [["a", "b"], ["c", "d"]]


def test_a_contradiction_names_its_pair_and_survives_pickle():
    with pytest.raises(CorefError, match="keeps 1 and 3 apart, but must_link joins them") as raised:
        closure([], [], must_link=[(1, 2), (2, 3)], cannot_link=[(1, 4), (1, 3)])
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.pair, str(copy)) == ((1, 3), str(raised.value))
    with pytest.raises(Contradiction, match="the same mention"):
        closure([], [], cannot_link=[(1, 1)])


def test_a_long_chain_needs_no_recursion():
    chain = list(range(20_000))
    links = [(n + 1, n) for n in chain[:-1]]
    assert closure(chain, links) == [chain]
    assert closure(chain, links, cannot_link=[(n, -1) for n in chain]) == [[-1], chain]
