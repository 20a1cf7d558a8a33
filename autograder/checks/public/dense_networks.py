"""Measures of random splits and of freshly drawn layers."""

from typing import Any

import numpy as np

Layers = list[tuple[np.ndarray, np.ndarray]]
Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def _identities(x: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    """For each sample in `parts`, its row in `x`, or -1."""
    rows = {sample.tobytes(): row for row, sample in enumerate(x)}
    return np.array([rows.get(each.tobytes(), -1) for each in np.concatenate(parts).astype(float)])


def partition(result: Split, x: np.ndarray, labels: np.ndarray, *_: Any) -> dict[str, Any]:
    rows = _identities(x, result[0], result[2])
    return {
        "each sample appears exactly once": sorted(rows) == list(range(len(x))),
        "each sample keeps its label": np.array_equal(labels[rows], np.concatenate(result[1::2])),
    }


def holdout_chances(results: list[Split], x: np.ndarray, *_: Any) -> dict[str, Any]:
    held_out = [np.isin(range(len(x)), _identities(x, result[2])) for result in results]
    chances = np.mean(held_out, axis=0)
    return {
        "the lowest chance of being held out": chances.min(),
        "the highest chance of being held out": chances.max(),
        "the samples are shuffled": any(np.abs(np.diff(row * 1)).sum() > 1 for row in held_out),
    }


def same_split(results: list[Split], *_: Any) -> dict[str, Any]:
    return {"the same seed gives the same split": np.array_equal(results[0][0], results[1][0])}


def _fresh_layer(name: str, w: np.ndarray, b: np.ndarray) -> dict[str, Any]:
    return {
        f"mean of the weights of {name}": float(w.mean()),
        f"standard deviation of the weights of {name}": float(w.std()),
        f"the biases of {name} are zero": not b.any(),
    }


def fresh_layers(layers: Layers, *_: Any) -> dict[str, Any]:
    traits: dict[str, Any] = {}
    for index, layer in enumerate(layers):
        traits |= _fresh_layer(f"layer {index}", *layer)
    return traits


def fresh_head(layers: Layers, old: Layers, *_: Any) -> dict[str, Any]:
    pairs = zip(layers[:-1], old[:-1], strict=True)
    kept = all(np.allclose(new[k], was[k]) for new, was in pairs for k in (0, 1))
    return {"the other layers keep their values": kept, **_fresh_layer("the head", *layers[-1])}


def bell_shape(layers: Layers, *_: Any) -> dict[str, Any]:
    w = layers[-1][0]
    return {"share of the weights within one standard deviation": np.mean(np.abs(w) < w.std())}


def _same_weights(networks: list[Layers]) -> bool:
    return np.array_equal(networks[0][-1][0], networks[1][-1][0])


def same_again(networks: list[Layers], *_: Any) -> dict[str, Any]:
    w = networks[0][-1][0]
    return {
        "the same seed gives the same weights": _same_weights(networks),
        "the weights differ from one another": bool(w.min() < w.max()),
    }


def all_different(networks: list[Layers], *_: Any) -> dict[str, Any]:
    weights = [w.tobytes() for w, _ in networks[0]]
    return {
        "a second call gives new weights": not _same_weights(networks),
        "each layer has weights of its own": len(set(weights)) == len(weights),
    }
