"""Trains a small network on points in the plane, out of the learner's own parts."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from answers import Answers, Shown, Unusable, numbers, parts, shades, view

SIZES = (2, 8, 8, 2)
REACH = 2.2  # of the picture, from its centre
_TRAINING, _HELD_OUT, _BATCH = 160, 80, 20
_BOUNDARY_SIDE, _NEURON_SIDE = 36, 10
_GIVEN_STARTS = {
    "uniform": lambda shape, rng: rng.uniform(-1, 1, shape),
    "zeros": lambda shape, rng: np.zeros(shape),
}


class Settings(NamedTuple):
    data: str
    activation: str
    start: str
    optimiser: str
    rate: float
    dropout: float


def points(data: str) -> tuple[np.ndarray, np.ndarray]:
    """Generated. The first 160 are for training."""
    rng, count = np.random.default_rng(1), _TRAINING + _HELD_OUT
    labels, along = np.arange(count) % 2, rng.random(count)
    radius, angle = {
        "rings": (0.55 + 1.05 * labels, 2 * np.pi * along),
        "spirals": (0.25 + 1.7 * along, 6.5 * along + np.pi * labels),
        "corners": (0.7 + 1.2 * rng.random(count), np.pi * (labels + 2 * (along > 0.5)) / 2),
        "moons": (1.15, np.pi * (along + labels)),
    }[data]
    if data == "corners":
        angle = angle + rng.uniform(0.2, np.pi / 2 - 0.2, count)
    places = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    if data == "moons":
        places += np.outer(labels - 0.5, [1.15, 0.55])
    noise = {"spirals": 0.07, "moons": 0.27}.get(data, 0.15)
    return np.clip(places + rng.normal(0, noise, places.shape), -2.1, 2.1), labels


def _grid(side: int) -> np.ndarray:
    centres = REACH * ((2 * np.arange(side) + 1) / side - 1)
    return np.stack(np.meshgrid(centres, -centres), axis=-1).reshape(-1, 2)


class _Run:
    def __init__(self, work: Any, settings: Settings, own: dict[str, Any]) -> None:
        self.work, self.settings, self.own = work, settings, own
        self.rng, self.x, self.labels = np.random.default_rng(0), *points(settings.data)
        self.frame = self.epoch = self.steps = 0
        start = _GIVEN_STARTS.get(settings.start) or own[settings.start]
        self.values: dict[tuple[str, int], np.ndarray] = {}
        for layer, shape in enumerate(pairwise(SIZES)):
            drawn = start(shape, self.rng)
            self.values["w", layer] = numbers(drawn, f"The result of `{settings.start}`", shape)
            self.values["b", layer] = np.zeros(shape[1])
        self.memory = {key: [0 * value, 0 * value] for key, value in self.values.items()}
        self.gradients: dict[tuple[str, int], np.ndarray] = {}

    def one(self, name: str, shape: tuple[int, ...], *arguments: Any) -> np.ndarray:
        return numbers(self.own[name](*arguments), f"The result of `{name}`", shape)

    def predict(
        self, signal: np.ndarray, tape: list[Callable[..., Any]] | None = None
    ) -> list[Any]:
        """Every layer's output. In training, each step notes its way back on `tape`."""
        outputs, name, dropout = [], self.settings.activation, self.settings.dropout
        note = (tape if tape is not None else []).append
        for layer, width in enumerate(SIZES[1:]):
            shape, w, b = (len(signal), width), self.values["w", layer], self.values["b", layer]
            note(partial(self._through_dense, layer, signal))
            signal = self.one("dense_forward", shape, signal.copy(), w, b)
            if layer < len(SIZES) - 2:
                if tape is not None:
                    note(partial(np.multiply, self.one(f"{name}_grad", shape, signal.copy())))
                signal = self.one(name, shape, signal)
                if dropout:
                    result = self.own["dropout_forward"](
                        signal, dropout, self.rng, tape is not None
                    )
                    signal, mask = parts(result, "dropout_forward", out=shape, mask=shape)
                    note(lambda back, m=mask: self.one("dropout_backward", m.shape, back, m))
            outputs.append(signal)
        return outputs

    def _through_dense(self, layer: int, read: np.ndarray, back: np.ndarray) -> np.ndarray:
        w = self.values["w", layer]
        result = self.own["dense_backward"](back, read, w)
        found = parts(result, "dense_backward", dx=read.shape, dw=w.shape, db=w.shape[1:])
        back, self.gradients["w", layer], self.gradients["b", layer] = found
        return back

    def score(self, logits: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
        result = self.own["softmax_cross_entropy"](logits.copy(), labels.copy())
        return parts(result, "softmax_cross_entropy", loss=(), dlogits=logits.shape)

    def train(self) -> None:
        x, labels = self.x[:_TRAINING].copy(), self.labels[:_TRAINING].copy()
        batches = self.own["minibatches"](x, labels, _BATCH, self.rng)
        if not hasattr(batches, "__iter__"):
            raise Unusable("`minibatches` should return or yield (x_batch, y_batch) pairs.")
        for batch in batches:
            if not isinstance(batch, tuple | list) or len(batch) != 2:
                raise Unusable("Each batch from `minibatches` should be (x_batch, y_batch).")
            tape: list[Callable[..., Any]] = []
            logits = self.predict(numbers(batch[0], "A batch from `minibatches`"), tape)[-1]
            back = self.score(logits, np.asarray(batch[1]))[1]
            while tape:
                back = tape.pop()(back)
            self.steps += 1
            self.values = {key: self._stepped(key) for key in self.values}
        self.epoch += 1

    def _stepped(self, key: tuple[str, int]) -> np.ndarray:
        name, rate, memory = self.settings.optimiser, self.settings.rate, self.memory[key]
        now, shape = (self.values[key], self.gradients[key]), self.values[key].shape
        if name == "gradient_step":
            return self.one(name, shape, *now, rate)
        if name == "momentum_step":
            result = self.own[name](*now, memory[0], rate, 0.9)
            value, *self.memory[key] = parts(result, name, w=shape, velocity=shape)
        else:
            result = self.own[name](*now, *memory, self.steps, rate, 0.9, 0.999, 1e-8)
            value, *self.memory[key] = parts(result, name, w=shape, m=shape, v=shape)
        return value

    def picture(self) -> Shown:
        logits, scores = self.predict(self.x)[-1], []
        for rows in (slice(_TRAINING), slice(_TRAINING, None)):
            loss, truth = self.score(logits[rows], self.labels[rows])[0], self.labels[rows]
            right = np.isfinite(logits[rows]).all(axis=1) & (logits[rows].argmax(axis=1) == truth)
            scores.append({"loss": round(loss.item(), 3), "right": round(right.mean(), 3)})
        lead = np.diff(self.predict(_grid(_BOUNDARY_SIDE))[-1]).reshape(-1, _BOUNDARY_SIDE)
        hidden = self.predict(_grid(_NEURON_SIDE))[:-1]
        return {
            "frame": self.frame,
            "epoch": self.epoch,
            "scores": scores,
            "boundary": shades(np.tanh(lead / 2), 1),
            "neurons": [[shades(n.reshape(-1, _NEURON_SIDE)) for n in each.T] for each in hidden],
            "weights": [
                shades(value, 3) for (kind, _), value in self.values.items() if kind == "w"
            ],
        }


_latest: list[_Run] = []


@view
def frame(answers: Answers, shown: Shown, number: int, **chosen: Any) -> None:
    """Goes on from the frame before. With other settings or other code, it starts again."""
    settings = Settings(**chosen)
    own = answers.need(
        *(settings.activation, f"{settings.activation}_grad", "softmax_cross_entropy"),
        *("dense_forward", "dense_backward", "minibatches", settings.optimiser),
        *{settings.start} - _GIVEN_STARTS.keys(),
        *(("dropout_forward", "dropout_backward") if settings.dropout else ()),
    )
    run = _latest.pop() if _latest else None
    if run and (run.work, run.settings, run.frame + 1) == (answers.work, settings, number):
        run.frame = number
        for _ in range(min(1 + number // 4, 5)):  # slowly at first, while much is happening
            run.train()
    else:
        run = _Run(answers.work, settings, own)
    shown.update(run.picture())
    if not all(np.isfinite(value).all() for value in run.values.values()):
        raise Unusable("The weights have become NaN or infinite, so training has ended.")
    _latest.append(run)
