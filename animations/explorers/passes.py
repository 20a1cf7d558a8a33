"""The 2-3-1 network of the worked example, on inputs that the learner chooses."""

import numpy as np
from answers import Answers, Shown, parts, view

WEIGHTS = {
    "w1": np.array([[0.5, -0.5, 1.0], [0.25, 0.75, -1.0]]),
    "b1": np.array([-1.0, 0.0, 0.0]),
    "w2": np.array([[1.0], [-1.0], [2.0]]),
    "b2": np.array([-0.5]),
}
_NUDGES = np.array([-1e-3, 0, 1e-3])


def _fresh() -> dict[str, np.ndarray]:
    return {name: values.copy() for name, values in WEIGHTS.items()}


@view
def forward(answers: Answers, shown: Shown, x1: int, x2: int) -> None:
    (tiny_forward,) = answers.need("tiny_forward").values()
    result = tiny_forward(np.array([[x1, x2]], float), *_fresh().values())
    hidden, prediction = parts(result, "tiny_forward", a1=(1, 3), pred=(1, 1))
    shown.update(hidden=hidden[0], prediction=prediction.item())


@view
def backward(answers: Answers, shown: Shown, x1: int, x2: int, target: int) -> None:
    """Each gradient, beside the slope of the loss that the same function reports."""
    (tiny_backprop,) = answers.need("tiny_backprop").values()
    shapes = {f"d{name}": values.shape for name, values in WEIGHTS.items()}

    def run(name: str = "b2", index: tuple[int, ...] = (0,), nudge: float = 0) -> list[np.ndarray]:
        weights = _fresh()
        weights[name][index] += nudge
        sample = np.array([[x1, x2]], float), np.array([[target]], float)
        return parts(tiny_backprop(*sample, *weights.values()), "tiny_backprop", loss=(), **shapes)

    loss, *gradients = run()
    shown.update(loss=loss.item(), rows={})
    for name, gradient in zip(WEIGHTS, gradients, strict=True):
        for index, claimed in np.ndenumerate(gradient):
            slope = np.gradient([run(name, index, each)[0] for each in _NUDGES], _NUDGES)[1]
            agrees = np.isclose(claimed, slope, rtol=2e-3, atol=5e-5)
            row = {"gradient": round(claimed, 6), "slope": round(slope, 6), "agrees": agrees}
            shown["rows"][f"{name}{list(index)}"] = row
