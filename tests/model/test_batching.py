"""Texts that are joined, or cut into sections, against the same texts read whole and alone."""

from collections import Counter
from math import inf

import pytest
import torch
import toy
from stories import story
from torch.overrides import TorchFunctionMode

from coref_qa import Document
from coref_qa.core.partial import Partial, with_partial
from coref_qa.model import joining, network
from coref_qa.model.network import Known
from coref_qa.model.runtime.precision import convert, inference

# Of one word, of no clusters, and of more than one block of words.
TEXTS = [
    toy.KILN,
    Document.from_words([["Orla"]]),
    story(1, 60),
    *toy.SEEN[:2],
    story(2, 5).with_clusters([]),
]
PARTLY = [
    with_partial(toy.KILN, Partial(apart=[(0, 1)])),
    with_partial(story(3), Partial(complete=True, rough=True)),
    with_partial(story(4), Partial(not_mentions=True)),
]
EAGER = "proposer.min_probability=0.0001"


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(joining, "_CPU_WORDS", joining._GPU_WORDS)


def sure_of_its_mentions(*overrides):
    """Untrained, but only likely mentions search for unproposed answers."""
    model = toy.untrained(EAGER, *overrides)
    model.proposer.by_width.data += 3
    return model


def table(links):
    """Every answer's parts, by query and answer."""
    spans, parts = links.span_list, torch.stack([links.mention, links.forward, links.backward], 2)
    return {
        (spans[q], spans[links.answers[q, c]]): parts[q, c]
        for q, c in (links.total > -inf).nonzero().tolist()
    }


@pytest.mark.parametrize("layers", [0, 2])
@torch.no_grad()
def test_joined_texts_get_the_links_that_they_get_alone(layers):
    model, passes = sure_of_its_mentions(f"reader.query_layers={layers}", "linker.max_answers=5"), []
    hook = model.linker.register_forward_hook(lambda *_: passes.append(1))
    together = model.link(TEXTS)
    hook.remove()
    assert len(passes) == 1 and not all(links.proposed.all() for links in together)
    for found, text in zip(together, TEXTS, strict=True):
        (alone,) = model.link([text])
        assert found.spans.equal(alone.spans) and found.proposed.equal(alone.proposed)
        torch.testing.assert_close(table(found), table(alone), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("part", "texts"),
    [
        ("reader=shared", TEXTS),
        ("reader.query_layers=0", TEXTS[:2] + PARTLY),
        ("reader=joint", [toy.KILN, *toy.SEEN[:2]]),
        ("linker=c2f", TEXTS),
    ],
)
def test_a_batchs_loss_and_gradients_are_the_sum_of_its_excerpts(part, texts):
    model = toy.untrained(part) if part == "reader=joint" else sure_of_its_mentions(part)
    trained = [weight for weight in model.parameters() if weight.requires_grad]

    def gradients(*documents):
        loss = sum(model(*documents).values()) * sum(len(d.words) for d in documents) / 100
        return torch.cat(
            [loss[None], *map(torch.flatten, torch.autograd.grad(loss, trained, materialize_grads=True))]
        )

    torch.testing.assert_close(gradients(*texts), sum(map(gradients, texts)), atol=2e-3, rtol=1e-3)


class Waits(TorchFunctionMode):
    """Counts the calls for which the host must wait until a GPU has caught up."""

    READS = (
        *("item", "tolist", "cpu", "numpy", "__int__", "__float__", "__bool__", "__index__"),
        *("nonzero", "masked_select", "bincount", "unique", "unique_consecutive", "isin"),
        *("repeat_interleave", "tensor", "new_tensor"),
    )

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        if name in ("__getitem__", "__setitem__"):
            keys = args[1] if isinstance(args[1], tuple) else args[1:2]
            self.counts["mask"] += any(isinstance(k, torch.Tensor) and k.dtype == torch.bool for k in keys)
        elif name in self.READS and not (name == "repeat_interleave" and isinstance([*args, None][1], int)):
            self.counts[name] += 1
        return function(*args, **kwargs or {})


def waits(model, texts):
    with Waits() as mode:
        sum(model(*map(model.encoder.tokenize, texts)).values()).backward()
    return mode.counts


@pytest.mark.parametrize(("layers", "most"), [(0, 45), (2, 65)])
def test_a_batch_waits_for_the_device_no_more_often_for_holding_more_excerpts(layers, most, monkeypatch):
    monkeypatch.setattr("coref_qa.model.runtime.kernels._CPU_PADDING", 512)
    monkeypatch.setattr("coref_qa.model.runtime.kernels._CPU_TOKENS", 32768)
    model = sure_of_its_mentions(f"reader.query_layers={layers}").train()
    few, many = (waits(model, [story(seed) for seed in range(count)]) for count in (2, 12))
    assert few == many and 0 < many.total() <= most


@pytest.mark.parametrize("known", [Known(), Known([(i, i + 3) for i in range(0, 1700, 7)], complete=True)])
@torch.no_grad()
def test_a_text_in_sections_gets_the_links_that_it_gets_whole(known, monkeypatch):
    """Proposals and recovery are budgeted by block, so here nothing limits the one, and the other is off."""
    settings = ["proposer.ratio=9", "proposer.max_width=1", "linker.recover=0", "linker.neighbourhood=60"]
    settings += ["reader.query_layers=0", "encoder.window=64", "linker.memory=0", "linker.max_answers=8"]
    model, text = toy.untrained(EAGER, *settings), story(5, 320)
    model.linker.features.weights.bias[: model.linker.features.offsets[1]] = 0  # ranks are rounded by section
    (whole,) = model.link([text], [known])
    monkeypatch.setattr(network, "_SECTION", 200)
    sizes = []
    model.encoder.register_forward_hook(lambda _, __, passages: sizes.extend(map(len, passages)))
    (found,) = model.link([text], [known])
    assert sum(sizes) == len(text.words) and max(sizes) < 400
    assert found.spans.equal(whole.spans)
    torch.testing.assert_close(found.total, whole.total, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("memory", "reached"), [(0, False), (8, True)])
@torch.no_grad()
def test_the_memory_carries_a_name_across_sections(memory, reached, monkeypatch):
    monkeypatch.setattr(network, "_SECTION", 100)
    model = toy.untrained("linker.neighbourhood=50", f"linker.memory={memory}", "encoder.window=64")
    document = Document.from_words([["Orla", "left"], *[["a"] * 20] * 40, ["Orla", "returned"]])
    (links,) = model.link([document], [Known([(0, 1), (802, 803)], complete=True)])
    assert [*table(links)] == [((802, 803), (0, 1))] * reached


def test_a_text_is_read_in_sections_in_bf16(monkeypatch):
    monkeypatch.setattr(network, "_SECTION", 100)
    model = toy.untrained("linker.neighbourhood=50", "encoder.window=64")
    convert(model, "bf16", cpu := torch.device("cpu"))
    with inference("bf16", cpu):
        (links,) = model.link([story(5, 320)])
    assert len(links.vectors) == len(links.spans) > 0
