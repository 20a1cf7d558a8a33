"""PyTorch's gradients, to compare the course's own with."""

import numpy as np
import torch


def output_and_gradients(function, dout, *arrays):
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    out = function(*tensors)
    return out.detach(), *torch.autograd.grad(out, tensors, torch.tensor(dout))


def assert_same(ours, theirs):
    for array, tensor in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(array, tensor.numpy(), atol=1e-12, strict=True)
