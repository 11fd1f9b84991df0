"""Each rewrite keeps the labels on the right words."""

from random import Random

import pytest
import toy

from coref_qa import CorefError
from coref_qa.core.partial import Partial, partial_of, with_partial
from coref_qa.training.augment import augmented, check_augment


def rewritten(document, kind, seed=0):
    (result,) = augmented(document, {kind: 1.0}, Random(seed))
    return result.text.replace("\n", " "), toy.texts(result)


@pytest.mark.parametrize(
    ("kind", "sentences", "text", "clusters"),
    [
        (
            "singular_they",
            ["[1 Orla ] rows .", "[1 She ] often tries [2 [1 her ] oars ] , and we pay [1 her ] ."],
            "Orla rows . They often try their oars , and we pay them .",
            [["Orla", "They", "their", "them"], ["their oars"]],
        ),
        (
            "singular_they",
            ["[1 Mr. Venn ] said [1 he ] was late ."],
            "Mr. Venn said he was late .",
            [["Mr. Venn", "he"]],
        ),
        (
            "collective_they",
            ["[1 The bank ] said [1 it ] watches [1 its ] staff , who love [1 it ] ."],
            "The bank said they watch their staff , who love them .",
            [["The bank", "they", "their", "them"]],
        ),
        (
            "lone_possessives",
            ["[1 Orla ] took [2 [1 her ] coat ] , and [3 [1 her ] hat ] .", "[3 It ] fell ."],
            "Orla took hers , and her hat . It fell .",
            [["Orla", "hers", "her"], ["her hat", "It"]],
        ),
    ],
)
def test_pronouns(kind, sentences, text, clusters):
    assert rewritten(toy.labelled(*sentences), kind) == (text, clusters)


NAMED = toy.labelled(
    "[1 Orla Venn ] sold [2 [1 her ] kiln ] .", "We paid [1 Orla 's ] price in [3 Brindle ] ."
)


@pytest.mark.parametrize("seed", range(5))
def test_a_persons_name_is_replaced_wherever_it_stands_and_a_places_is_not(seed):
    text, ((first, her, last), *others) = rewritten(NAMED, "roles", seed)
    role = first.removeprefix("The ")
    assert text == f"The {role} sold her kiln . We paid the {role} 's price in Brindle ."
    assert (her, last, others) == ("her", f"the {role} 's", [["her kiln"], ["Brindle"]])

    text, ((first, _, last), *_) = rewritten(NAMED, "placeholders", seed)
    assert text == f"{first} sold her kiln . We paid {first} 's price in Brindle ."
    assert first.isupper()
    assert last == f"{first} 's"

    _, ((first, _, last), *_) = rewritten(NAMED, "defined_terms", seed)
    assert first.startswith("Orla Venn (")
    assert first.endswith(f'" {last.split()[1]} " )')


def test_a_name_that_two_people_share_stays():
    document = toy.labelled("[1 Anna Venn ] met [2 Tom Venn ] , and [1 she ] paid [2 him ] .")
    assert rewritten(document, "roles")[0] == document.text


def test_a_label_is_a_mention_of_whoever_says_i():
    turns = ["[1 I ] won .", "[1 I ] did .", "Did [1 you ] ?", "[1 I ] said so .", "Yes ."]
    document = toy.labelled(*turns, speakers=["Orla", "Orla", "Tibor", "Orla", "Tibor"])
    (result,) = augmented(document, {"speaker_labels": 1.0}, Random(0))
    assert (
        result.text.lower() == "orla : i won .\ni did .\ntibor : did you ?\norla : i said so .\ntibor : yes ."
    )
    assert [" ".join(c).lower() for c in toy.texts(result)] == ["orla i i you orla i", "tibor tibor"]
    # Raw text gets speakers from its labels, unless they are not recognised.
    variants = [augmented(document, {"speaker_labels": 1.0}, Random(seed))[0] for seed in range(20)]
    assert {tuple(dict.fromkeys(map(str.lower, own.speakers))) for own in variants} == {(), ("orla", "tibor")}


@pytest.mark.parametrize("seed", range(20))
def test_all_at_once_lose_no_sentence_and_keep_partial_labels_partial(seed):
    whole = toy.labelled(*["[1 Orla ] sold [2 it ] .", "Then [1 she ] left ."] * 4, speakers=["Tibor"] * 8)
    shares = dict.fromkeys(toy.config("augment=kinds")["augment"], 0.7)
    pieces = augmented(with_partial(whole, Partial(apart=True)), shares, Random(seed))
    assert sum(len(piece.sentences) for piece in pieces) == 8
    assert sum(m.text == "it" for piece in pieces for c in piece.clusters for m in c) == 4
    assert all(partial_of(piece) == Partial(apart=True) for piece in pieces)


@pytest.mark.parametrize("shares", [{"shorts": 0.1}, {"short": 2}, {"short": -1}, {"short": "all"}])
def test_a_bad_share_is_refused(shares):
    with pytest.raises(CorefError, match=r"augment\.short"):
        check_augment(shares)
