"""Embeddings and attention against PyTorch, and the lesson's transformer."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from gradkit.content import solution_module
from tests.course.autograd import assert_same, output_and_gradients


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit14_attention")


def test_the_embedding_agrees_with_pytorch(unit):
    rng = np.random.default_rng(0)
    tokens, table = rng.integers(4, size=(3, 5)), rng.normal(size=(6, 2))
    dout = rng.normal(size=(3, 5, 2))
    theirs = output_and_gradients(
        lambda table: functional.embedding(torch.tensor(tokens), table), dout, table
    )
    ours = unit.embedding_forward(tokens, table), unit.embedding_backward(dout, tokens, 6)
    assert_same(ours, theirs)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("leading", [(), (2, 3)])
def test_attention_agrees_with_pytorch(unit, leading, causal):
    rng = np.random.default_rng(0)
    (q, k), (v, dout) = rng.normal(size=(2, *leading, 5, 4)), rng.normal(size=(2, *leading, 5, 2))
    theirs = output_and_gradients(
        lambda *qkv: functional.scaled_dot_product_attention(*qkv, is_causal=causal), dout, q, k, v
    )
    out, _ = unit.attention_forward(q, k, v, causal)
    assert_same((out, *unit.attention_backward(dout, q, k, v, causal)), theirs)


def test_several_heads_agree_with_pytorch(unit):
    qkv = np.random.default_rng(0).normal(size=(3, 2, 5, 6))
    layer = torch.nn.MultiheadAttention(6, 3, bias=False, batch_first=True).double()
    with torch.no_grad():
        layer.in_proj_weight[:] = torch.eye(6).repeat(3, 1)
        layer.out_proj.weight[:] = torch.eye(6)
        later = torch.ones(5, 5, dtype=bool).triu(1)
        theirs = layer(*torch.tensor(qkv), attn_mask=later, average_attn_weights=False)
    assert_same(unit.multi_head_attention(*qkv, 3, True), theirs)


def test_the_transformers_gradients_are_its_slopes(unit):
    rng = np.random.default_rng(0)
    model, tokens = unit.Transformer(rng, width=8), unit.mirrored_digits(3, rng)[:, :-1]
    dlogits = rng.normal(size=model.forward(tokens).shape)
    for array, grad in zip(model.params, model.backward(dlogits), strict=True):
        start, step, ends = array.copy(), 1e-6 * rng.normal(size=array.shape), []
        for moved in (start + step, start - step, start):
            array[:] = moved
            ends.append(np.sum(dlogits * model.forward(tokens)))
        assert (ends[0] - ends[1]) / 2 == pytest.approx(np.sum(grad * step), rel=1e-4)


def test_the_transformer_learns_to_look_at_the_mirrored_digit(unit):
    rng = np.random.default_rng(0)
    model = unit.Transformer(rng)
    unit.train_transformer(model, 100, rng)
    unseen = unit.mirrored_digits(200, rng)
    assert (model.forward(unseen[:, :-1]).argmax(axis=1) == unseen[:, 7:].ravel()).all()
    assert (model.weights.mean(axis=0)[:, 6:].argmax(axis=-1) == [5, 4, 3, 2, 1, 0]).all()
