"""The fast paths against plain fp32."""

import pytest
import torch
import toy
from torch import nn
from torch.nn import functional as F

import coref_qa
from coref_qa import CorefError, CorefWarning
from coref_qa.corpora import documents
from coref_qa.model.readers.queries import Template
from coref_qa.model.readers.rereading import Rereader
from coref_qa.model.runtime import fused, precision
from coref_qa.model.runtime.int8 import Int8Linear, kernel_fault
from coref_qa.model.runtime.kernels import attend
from coref_qa.model.storage import checkpoint
from coref_qa.samples import corpus

CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not precision._has_int8(CPU), reason="int8 needs an x86 CPU with AVX2")


@pytest.fixture(
    scope="module", params=[pytest.param(name, marks=pytest.mark.network) for name in ("default", "fast")]
)
def plain(request):
    texts = [document.text for document in documents(corpus()["dev"])]
    return (
        request.param,
        texts,
        list(coref_qa.load(request.param, device="cpu", precision="fp32").pipe(texts)),
    )


@pytest.mark.parametrize(
    ("name", "openvino"),
    [
        ("bf16", False),
        pytest.param("int8", False, marks=needs_int8),
        pytest.param("int8", True, marks=needs_int8),
    ],
)
@pytest.mark.slow
def test_a_faster_precision_keeps_the_links_of_fp32(plain, name, openvino, monkeypatch):
    monkeypatch.setattr(precision, "_fuses", lambda: openvino)
    model, texts, expected = plain
    found = coref_qa.load(model, device="cpu", precision=name).pipe(texts)
    gaps = []
    for ours, theirs in zip(found, expected, strict=True):
        cluster = {mention: number for number, mentions in enumerate(ours.clusters) for mention in mentions}
        confidence = {link.mention: link.confidence for link in ours.links}
        for link in (link for link in theirs.links if link.confidence > 0.75):
            assert cluster[link.mention] == cluster[link.antecedent]
            gaps.append(abs(confidence[link.mention] - link.confidence))
    assert len(gaps) > 15
    assert 0 < sum(gaps) / len(gaps) < 0.02


@needs_int8
@pytest.mark.parametrize("levels", [63, 127])
@torch.no_grad()
def test_int8_survives_an_outlier_channel_and_ignores_its_batch(levels):
    if levels == 127 and not precision.has_vnni():
        pytest.skip("full-range weights need VNNI")
    torch.manual_seed(0)
    linear, rows = nn.Linear(64, 32), torch.randn(200, 64)
    rows[:, 3] += 300
    layer = Int8Linear(linear, rows[:100], levels=levels, dtype=torch.float32)
    torch.testing.assert_close(layer(rows[100:]), linear(rows[100:]), atol=0.05, rtol=0)
    beside_a_giant = layer(torch.stack([rows[150], rows[151] * 1000]))[0]
    assert torch.equal(beside_a_giant, layer(rows[150:151])[0])


@needs_int8
@pytest.mark.parametrize("sure", [0.01, 1])
def test_int8_covers_a_rereader_however_seldom_it_reads(toy_folder, qa_folder, monkeypatch, sure):
    monkeypatch.setattr(precision, "_fuses", lambda: False)
    model = checkpoint.load(toy_folder)
    model.rereader = Rereader(reader=str(qa_folder), query=Template(template="{mention}"), sure=sure)
    layers = precision.convert(model, "int8", CPU).extractive.transformer.base_model.layers
    assert {type(layer.project) for layer in layers} == {Int8Linear}


def test_attention_in_bf16_matches_the_fused_kernel():
    query, key, value, bias = torch.randn(4, 2, 3, 8, 8, generator=torch.Generator().manual_seed(0))
    bias[..., -2:] = -torch.inf
    ours = attend(query.bfloat16(), key.bfloat16(), value.bfloat16(), bias, 0.3)
    expected = F.scaled_dot_product_attention(query, key, value, bias, scale=0.3)
    torch.testing.assert_close(ours.float(), expected, atol=0.03, rtol=0)


@pytest.mark.parametrize(
    ("has", "wide", "narrow"),
    [
        ("int8 vnni bf16", "int8", "bf16"),
        ("int8 vnni bf16 openvino", "int8", "int8"),
        ("int8 vnni", "int8", "int8"),
        ("int8 openvino", "int8", "fp32"),
        ("int8", "int8", "fp32"),
        ("bf16", "bf16", "bf16"),
        ("", "fp32", "fp32"),
    ],
)
def test_the_precision_follows_the_device(has, wide, narrow, monkeypatch):
    monkeypatch.setattr(precision, "native_bf16", lambda _: "bf16" in has)
    monkeypatch.setattr(precision, "_has_int8", lambda _: "int8" in has)
    monkeypatch.setattr(precision, "has_vnni", lambda: "vnni" in has)
    monkeypatch.setattr(fused, "installed", lambda: "openvino" in has)
    assert [precision.fastest_precision(hidden, CPU) for hidden in (768, 384)] == [wide, narrow]


def test_an_unknown_precision_lists_the_known_ones():
    with pytest.raises(CorefError, match="auto, fp32, bf16 or int8"):
        coref_qa.load(precision="fp4")


def _changed_signature(*arguments):
    raise RuntimeError("expected at most 12 arguments\nDeclaration: ...")


def _zeros(rows, *arguments):
    return torch.zeros(len(rows), len(arguments[3]))


@needs_int8
@pytest.mark.parametrize(
    ("operator", "cause"), [(_changed_signature, "at most 12 arguments"), (_zeros, "products are wrong")]
)
def test_int8_gives_way_if_torch_has_changed_its_operators(toy_folder, monkeypatch, operator, cause):
    assert kernel_fault() is None
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", operator)
    with pytest.warns(CorefWarning, match=cause):
        resolver = coref_qa.load(toy_folder, device="cpu", precision="int8")
    with pytest.warns(CorefWarning, match=cause):
        assert precision.fastest_precision(768, CPU) == resolver.precision != "int8"
    assert resolver(toy.KILN).clusters
