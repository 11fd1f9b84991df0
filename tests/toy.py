"""Small documents and models that several test files use."""

import re
from itertools import permutations, product
from random import Random

import torch
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from coref_qa import Document
from coref_qa.core.clusters import Partition
from coref_qa.model.storage.build import Blueprint, build
from coref_qa.text.syntax.parse import Word, with_parse


def labelled(*sentences, speakers=None):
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
    return Document.from_words(rows, id="toy", speakers=speakers).with_clusters(clusters.values())


KILN = labelled(
    "[1 Orla Venn ] fixed [2 the kiln ] for [3 [1 her ] brother ] .",
    "[3 He ] sold [2 it ] in [4 Brindle ] , and [1 she ] thanked [3 him ] .",
)
# The same words with links that no rule, and no model of KILN, would give.
OTHERWISE = labelled(
    "[1 Orla Venn ] fixed [2 the kiln ] for [3 [1 her ] brother ] .",
    "[1 He ] sold [2 it ] in [4 Brindle ] , and [3 she ] thanked [2 him ] .",
)


def meetings(*shifts):
    """Two people and two pronouns in every order, after ``shift`` other words, so that no place tells."""
    people = permutations(["[1 Mary ]", "[2 the man ]"])
    sequels = ["[1 She ] thanked [2 him ] .", "[2 He ] thanked [1 her ] ."]
    return [
        labelled(f"{'and ' * shift}{one} met {other} .", sequel)
        for shift, (one, other), sequel in product(shifts, people, sequels)
    ]


SEEN, UNSEEN = meetings(0, 1, 2, 4, 5, 6), meetings(3)


def parse(*sentences):
    """From sentences such as ``PROPN:2:nsubj VERB:0:root``, with heads counted from 1 as in CoNLL-U."""
    rows = [
        (at, *word.split(":", 2)) for sentence in sentences for at, word in enumerate(sentence.split(), 1)
    ]
    return [Word(tag, int(head) and int(head) - at, relation) for at, tag, head, relation in rows]


PARSED_KILN = with_parse(
    KILN,
    parse(
        "PROPN:3:nsubj PROPN:1:flat VERB:0:root DET:5:det NOUN:3:obj ADP:8:case PRON:8:nmod:poss NOUN:3:obl "
        "PUNCT:3:punct",
        "PRON:2:nsubj VERB:0:root PRON:2:obj ADP:5:case PROPN:2:obl PUNCT:9:punct CCONJ:9:cc PRON:9:nsubj "
        "VERB:2:conj PRON:9:obj PUNCT:2:punct",
    ),
)


def config(*overrides, name="train"):
    with initialize_config_module("coref_qa.conf", version_base="1.3"):
        return OmegaConf.to_container(compose(name, list(overrides)), resolve=True)


def blueprint(*overrides, singletons=True):
    encoder = [] if any(override.startswith("encoder=") for override in overrides) else ["encoder=tiny"]
    composed = config(*encoder, *overrides)
    for group, key in (("reader", "size"), ("linker", "size"), ("proposer", "hidden")):
        if key in composed[group] and not any(o.startswith(f"{group}.{key}=") for o in overrides):
            composed[group][key] = 64
    parts = {group: composed[group] for group in ("encoder", "proposer", "reader", "linker")}
    trained = {key: composed["trainer"][key] for key in ("adapter_rank", "frozen_layers")}
    return Blueprint(**parts, **trained, singletons=singletons)


def untrained(*overrides, **options):
    torch.manual_seed(0)
    return build(blueprint(*overrides, **options)).eval()


def overfit(model, document, steps=80):
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=4e-3)
    for _ in range(steps):
        sum(model(document).values()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    return model


def learn(model, documents, steps, **options):
    """One document a step, at a falling rate."""
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=4e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for document in Random(0).choices(documents, k=steps):
        sum(model(document, **options).values()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return model


def texts(prediction):
    return [[mention.text for mention in cluster] for cluster in prediction.clusters]


def closure(mentions, links, **corrections):
    """The clusters of these links, taken in order."""
    partition = Partition(mentions, **corrections)
    for a, b in links:
        partition.join(a, b)
    return partition.clusters()
