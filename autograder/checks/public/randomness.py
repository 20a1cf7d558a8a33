"""Measures for functions that draw random numbers: starting weights, dropout and mini-batches."""

from typing import Any

import numpy as np

Traits = dict[str, Any]


def _repetition(values: np.ndarray) -> str:
    """How the values repeat, if they do. Statistics of so few real draws would be mere noise."""
    if np.all(values == values.flat[0]):
        return "all entries are equal"
    if np.all(values == values[:1]):
        return "all rows are equal"
    return "all columns are equal" if values.ndim > 1 and np.all(values == values[..., :1]) else ""


def _unless_repeated(values: np.ndarray, traits: Traits) -> Traits:
    return dict.fromkeys(traits, words) if (words := _repetition(values)) else traits


def spread(values: np.ndarray, *_: Any) -> Traits:
    """The reciprocal tells apart wrong scales that are all close to zero."""
    variance = values.var(dtype=float)
    traits: Traits = {
        "standard deviation": float(np.sqrt(variance)),
        "1 / variance": float(1 / variance),
    }
    if values.min() >= 0:  # then the scale is not the first thing to put right
        traits = dict.fromkeys(traits, "no entry is negative")
    return _unless_repeated(values, traits)


def bell_shape(values: np.ndarray, *_: Any) -> Traits:
    """All in units of the sample's own spread, so that a wrong scale does not show here."""
    unit = values.std()
    distances = np.abs(values - values.mean()) / unit
    traits = {
        "share of negative entries": float(np.mean(values < 0)),
        "share within 1 standard deviation of the mean": float(np.mean(distances < 1)),
        "share beyond 2.3 standard deviations": float(np.mean(distances > 2.3)),
        "mean, in standard deviations": float(values.mean() / unit),
    }
    return _unless_repeated(values, traits)


def variety(values: np.ndarray, *_: Any) -> Traits:
    """Whether neighbours along each axis are unrelated, as independent draws are."""
    names = ("rows", "columns") if values.ndim == 2 else _IMAGE_AXES
    traits = {f"{name} differ": _unrelated(values, axis) for axis, name in enumerate(names)}
    return _unless_repeated(values, traits)


_IMAGE_AXES = ("entries along the first axis", "channels", "rows of pixels", "columns of pixels")


def _unrelated(values: np.ndarray, axis: int) -> bool:
    along = np.moveaxis(values, axis, 0)
    correlation = np.corrcoef(along[1:].ravel(), along[:-1].ravel())[0, 1]
    return bool(abs(correlation) < 0.5)


def second_draw(draws: list[np.ndarray], *_: Any) -> Traits:
    first, second = draws
    same = np.array_equal(first, second) if np.ptp(first.astype(float)) else _repetition(first)
    return {"the two calls give the same array": same}


def totals_vary(draws: list[np.ndarray], *_: Any) -> Traits:
    """The mean, spread and size of independent draws differ from one sample to the next."""
    values = np.reshape(draws, (len(draws), -1)).astype(float)
    values = values / (np.abs(values).max() or 1)
    totals = (values.mean(axis=1), values.var(axis=1), (values**2).mean(axis=1))
    return {"the totals differ from call to call": bool(min(map(np.ptp, totals)) > 1e-5)}


def mask_totals_vary(results: list[tuple[np.ndarray, np.ndarray]], *_: Any) -> Traits:
    return {f"mask: {name}": x for name, x in totals_vary([mask for _, mask in results]).items()}


def _common_value(values: np.ndarray) -> float | str:
    flat = values.astype(float).ravel()
    alike = flat.size > 0 and np.ptp(flat) <= 1e-5 * abs(flat[0])
    return float(flat[0]) if alike else "not one value"


def zeros_and_survivors(mask: np.ndarray, *_: Any) -> Traits:
    share = float(np.mean(mask == 0))
    repetition = _repetition(mask) if 0 < share < 1 else ""
    return {
        "share of zeros": repetition or (share if np.isfinite(mask).all() else "hidden by NaN"),
        "value of the other entries": _common_value(mask[mask != 0]),
    }


def uniform_output(result: tuple[np.ndarray, np.ndarray], x: np.ndarray, *_: Any) -> Traits:
    out, mask = result
    return {"out / x": _common_value(out / x), "mask": _common_value(mask)}


def masked_output(result: tuple[np.ndarray, np.ndarray], x: np.ndarray, *_: Any) -> Traits:
    out, mask = result
    factors = np.divide(out, x, out=mask.astype(float), where=x != 0)
    return {
        **{f"mask: {name}": value for name, value in zeros_and_survivors(mask).items()},
        **{f"out / x: {name}": value for name, value in zeros_and_survivors(factors).items()},
        "out is zero wherever the mask is": not out[(mask == 0) | (x == 0)].any(),
    }


def second_mask(results: list[tuple[np.ndarray, np.ndarray]], *_: Any) -> Traits:
    return second_draw([mask for _, mask in results])


Batches = list[tuple[np.ndarray, np.ndarray]]


def _row_numbers(batches: Batches, part: int, data: np.ndarray) -> list[int]:
    """Where in `data`, whose rows all differ, each row of the batches came from; -1 if nowhere."""
    places = {row.tobytes(): n for n, row in enumerate(data.astype(np.float32))}
    rows = np.concatenate([batch[part] for batch in batches]).astype(np.float32)
    return [places.get(row.tobytes(), -1) for row in rows]


def epoch(batches: Batches, x: np.ndarray, y: np.ndarray, *_: Any) -> Traits:
    from_x, from_y = _row_numbers(batches, 0, x), _row_numbers(batches, 1, y)
    return {
        "every row of x appears once": sorted(from_x) == list(range(len(x))),
        "every row of y appears once": sorted(from_y) == list(range(len(y))),
        "rows of x and y stay together": from_x == from_y,
    }


def shuffled_epoch(
    batches: Batches, x: np.ndarray, y: np.ndarray, batch_size: int, *_: Any
) -> Traits:
    order = np.array(_row_numbers(batches, 0, x))
    # In a fair shuffle, a row's neighbour seldom comes from the same stretch of the data.
    same_stretch = np.diff(order // batch_size) == 0
    return {
        **epoch(batches, x, y),
        "rows change their places": bool(np.any(order != np.arange(len(x)))),
        "rows get new neighbours": bool(np.mean(np.diff(order) == 1) < 0.5),
        "batches mix rows from all over the data": bool(np.mean(same_stretch) < 0.5),
        "the last batch is drawn from all rows": bool(
            order[-len(batches[-1][0]) :].min() < len(x) - batch_size
        ),
    }


def second_epoch(epochs: list[Batches], x: np.ndarray, y: np.ndarray, *_: Any) -> Traits:
    first, second = (_row_numbers(batches, 0, x) for batches in epochs)
    return {
        "the two calls give the same order": first == second,
        "all rows come from x": -1 not in first + second,
    }
