"""Turns pen strokes into an image, prepared as MNIST's were."""

import numpy as np

SIDE = 28
BOX = 20
_PEN = 1.25  # its radius in pixels, which gives about as much ink as MNIST's digits have
_MOST_DOTS = 1200


def as_mnist(strokes: list[list[list[float]]]) -> np.ndarray:
    """Fitted into 20 by 20 in its own proportions, smoothed, and centred on its centre of mass."""
    lines = [np.array(stroke, float) for stroke in strokes]
    low, high = np.concatenate(lines).min(axis=0), np.concatenate(lines).max(axis=0)
    scale = (BOX - 2 * _PEN) / max((high - low).max(), 1e-9)
    lines = [(line - (low + high) / 2) * scale + (SIDE - 1) / 2 for line in lines]
    travelled = [np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum()) for line in lines]
    gap = max(0.4, sum(each[-1] for each in travelled) / _MOST_DOTS)
    dots = np.hstack([_dots(*each, gap) for each in zip(lines, travelled, strict=True)])
    across, down = (np.arange(SIDE)[:, None] - dots[:, None]) ** 2
    distance = np.sqrt((down[:, None] + across).min(axis=2))
    image = np.clip(_PEN + 0.5 - distance, 0, 1)
    centre = [np.average(np.arange(SIDE), weights=image.sum(axis)) for axis in (1, 0)]
    margin = (SIDE - BOX) // 2
    shift = np.clip(np.round(SIDE / 2 - np.array(centre)), -margin, margin).astype(int)
    return np.roll(image, shift, axis=(0, 1))


def _dots(line: np.ndarray, travelled: np.ndarray, gap: float) -> np.ndarray:
    stops = np.linspace(0, travelled[-1], int(travelled[-1] / gap) + 2)
    return np.array([np.interp(stops, travelled, coordinate) for coordinate in line.T])
