"""Right max pooling in other styles than the reference's."""

import numpy as np

from checks.sliding_windows import all_windows, scattered, window_count

from .cases import backward, forward


@forward.variant
def running_maximum(x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    sides = [window_count(side, size, stride) for side in x.shape[2:]]
    out = np.full((*x.shape[:2], *sides), -np.inf, dtype=np.float32)
    for n, c, i, j, u, v in np.ndindex(*out.shape, size, size):
        out[n, c, i, j] = max(out[n, c, i, j], x[n, c, i * stride + u, j * stride + v])
    return out


@forward.variant
def maximum_of_window_view(x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    return all_windows(x, size, size, stride).max(axis=(-2, -1))


@forward.variant
def rows_then_columns(x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    for axis in (2, 3):
        starts = np.arange(0, x.shape[axis] - size + 1, stride)
        x = np.maximum.reduce([x.take(starts + offset, axis) for offset in range(size)])
    return x


@forward.variant
def nested_lists(x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    tops, lefts = (range(0, side - size + 1, stride) for side in x.shape[2:])
    maps = [
        [[plane[r : r + size, c : c + size].max() for c in lefts] for r in tops]
        for plane in x.reshape(-1, *x.shape[2:])
    ]
    return np.reshape(maps, (*x.shape[:2], len(tops), len(lefts)))


@backward.variant
def last_winner(dout: np.ndarray, x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    total = np.zeros(x.shape, dtype=np.float32)
    for (n, c, i, j), delta in np.ndenumerate(dout):
        places = [(n, c, i * stride + u, j * stride + v) for u, v in np.ndindex(size, size)]
        total[max(reversed(places), key=lambda place: x[place])] += delta
    return total


@backward.variant
def equal_split(dout: np.ndarray, x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    windows = all_windows(x, size, size, stride)
    winners = windows == windows.max(axis=(4, 5), keepdims=True)
    shares = winners / winners.sum(axis=(4, 5), keepdims=True)
    return scattered(shares * dout[..., None, None], x, stride)


@backward.variant
def first_winner_by_column(
    dout: np.ndarray, x: np.ndarray, size: int = 2, stride: int = 2
) -> np.ndarray:
    by_column = all_windows(x, size, size, stride).swapaxes(4, 5)
    places = by_column.reshape(*dout.shape, -1).argmax(axis=-1)
    n, c, i, j = np.indices(dout.shape)
    total = np.zeros_like(x)
    np.add.at(total, (n, c, i * stride + places % size, j * stride + places // size), dout)
    return total


@backward.variant
def random_winner(dout: np.ndarray, x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    windows = all_windows(x, size, size, stride)
    tickets = np.random.default_rng().uniform(1, 2, windows.shape)
    tickets *= windows == windows.max(axis=(4, 5), keepdims=True)
    drawn = tickets == tickets.max(axis=(4, 5), keepdims=True)
    return scattered(drawn * dout[..., None, None], x, stride)
