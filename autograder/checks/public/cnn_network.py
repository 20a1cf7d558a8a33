"""The shapes of the timed CNN, its random inputs, and the checking of what an answer returns."""

from typing import Any

import numpy as np

from gradkit.trial import CallFailed
from public.training import checked_array

Params = dict[str, np.ndarray]

# The weights' shape, the number of biases, and the spread of the starting weights.
LAYERS = {
    "conv1": ((8, 1, 5, 5), 8, 0.283),
    "conv2": ((16, 8, 5, 5), 16, 0.1),
    "fc1": ((256, 128), 128, 0.088),
    "fc2": ((128, 10), 10, 0.125),
}


def draw_params(rng: np.random.Generator, bias_spread: float = 0.1) -> Params:
    params = {}
    for layer, (shape, outputs, spread) in LAYERS.items():
        params[f"{layer}_w"] = spread * rng.standard_normal(shape, np.float32)
        params[f"{layer}_b"] = bias_spread * rng.standard_normal(outputs, np.float32)
    return params


def draw_mask(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.choice(np.array([0, 1.25, 1.25, 1.25, 1.25], np.float32), (n, 128))


def shaped_like(value: Any, params: Params, name: str) -> Params:
    """`value` as float32 arrays, or `CallFailed` unless it has the keys and shapes of `params`."""
    if not isinstance(value, dict):
        raise CallFailed("failed", f"{name} should be a dictionary with the keys of `params`.")
    arrays = {}
    for key, right in params.items():
        if key not in value:
            raise CallFailed("failed", f"{name} lacks the key {key!r}.")
        array = checked_array(value[key], right.shape, f"In {name.lower()}, {key!r}")
        with np.errstate(over="ignore"):
            arrays[key] = array.astype(np.float32)
    return arrays


def the_loss(result: tuple[float, Params], *_: Any) -> dict[str, Any]:
    return {"loss": result[0]}


def dense_gradients(result: tuple[float, Params], *_: Any) -> dict[str, Any]:
    return {f"grads[{key!r}]": result[1][key] for key in ("fc2_w", "fc2_b", "fc1_w", "fc1_b")}


def conv_gradients(result: tuple[float, Params], *_: Any) -> dict[str, Any]:
    keys = ("conv2_w", "conv2_b", "conv1_w", "conv1_b")
    return {f"grads[{key!r}]": result[1][key] for key in keys}
