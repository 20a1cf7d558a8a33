"""Batch norm, judged by sequences of calls on one layer."""

import numpy as np

from checks.small_arrays import mixed, rate
from gradkit.authoring import Call, Exercise, Mistake, call

from .spreads import EPS_OUTSIDE, TOLERANCE, nearly_constant_rows, varied_rows

Gradients = tuple[np.ndarray, np.ndarray, np.ndarray]

batch_norm = Exercise(
    "BatchNorm",
    section="Batch normalisation",
    hints=[
        "Write forward for training first. Each feature is a column, so its mean and variance run "
        "down the samples, and have the shape of gamma.",
        "Assign the new running statistics to the attributes, or they are lost when the method "
        "ends. A prediction only reads them, and still scales and shifts.",
        "Let forward store the normalised values and the root on self. Then backward is the "
        "lesson's formula, with both means taken down the samples.",
    ],
    parts=["forward", "backward", "running_mean", "running_var"],
    weights=[4, 4, 1, 1],
    derivative=True,
    rtol=TOLERANCE,
    atol=TOLERANCE,
    needs=["column_means", "scale_columns"],
)


def batch(rng: np.random.Generator, samples: int, features: int) -> np.ndarray:
    return varied_rows(rng, features, samples).T.copy()


def trained_layer(rng: np.random.Generator, features: int, *settings: float) -> Call:
    layer = call(features, *settings)
    return layer.set("gamma", mixed(rng, features)).set("beta", mixed(rng, features))


def settled_layer(rng: np.random.Generator, features: int, *settings: float) -> Call:
    layer = trained_layer(rng, features, *settings).set("running_mean", mixed(rng, features))
    return layer.set("running_var", 1 + abs(mixed(rng, features)))


def with_statistics(layer: Call) -> Call:
    return layer.read("running_mean").read("running_var")


@batch_norm.idea("a new layer with one feature", role="simple")
def one_feature(rng: np.random.Generator) -> Call:
    layer = with_statistics(call(1).then("forward", batch(rng, 4, 1), True))
    return layer.then("backward", mixed(rng, 4, 1))


@batch_norm.idea("training with a scale and a shift")
def training(rng: np.random.Generator) -> Call:
    layer = trained_layer(rng, 3).then("forward", batch(rng, 4, 3), True)
    return layer.then("backward", mixed(rng, 4, 3))


@batch_norm.idea("two batches in turn")
def two_batches(rng: np.random.Generator) -> Call:
    layer = trained_layer(rng, 2, rate(rng, 0.6, 0.85))
    layer = layer.then("forward", batch(rng, 4, 2), True).then("forward", batch(rng, 5, 2), True)
    return with_statistics(layer).then("backward", mixed(rng, 5, 2))


@batch_norm.idea("a prediction")
def prediction(rng: np.random.Generator) -> Call:
    layer = settled_layer(rng, 3).then("forward", batch(rng, 4, 3), False)
    return with_statistics(layer.then("forward", mixed(rng, 1, 3), False))


@batch_norm.idea("training on features that hardly vary", role="edge")
def hardly_varying(rng: np.random.Generator) -> Call:
    x = nearly_constant_rows(rng, 3, 4).T.copy()
    return trained_layer(rng, 3).then("forward", x, True).then("backward", mixed(rng, 4, 3))


@batch_norm.idea("a large eps", role="edge")
def large_eps(rng: np.random.Generator) -> Call:
    layer = settled_layer(rng, 2, 0.8, rate(rng)).then("forward", batch(rng, 4, 2), False)
    layer = with_statistics(layer.then("forward", batch(rng, 4, 2), True))
    return layer.then("backward", mixed(rng, 4, 2))


@batch_norm.mistakes(
    whole_batch=Mistake(
        "batch-norm-over-all-features",
        "One mean and one variance are taken over the whole array",
        "Each feature has its own scale, so each column needs its own mean and variance, taken "
        "over the samples only.",
        severity="slip",
    ),
    unscaled_prediction=Mistake(
        "batch-norm-prediction-unscaled",
        "A prediction leaves out gamma and beta",
        "The next layer was trained on scaled and shifted values. Only the source of the mean and "
        "the variance changes in a prediction.",
        "Running statistics",
        severity="slip",
    ),
    averages_std=Mistake(
        "batch-norm-running-std",
        "running_var averages the standard deviation",
        "It must average the variance. A prediction takes the root of it, so it would take the "
        "root twice.",
        "Running statistics",
        severity="slip",
    ),
    eps_outside=Mistake(
        "batch-norm-eps-outside-root", "eps is added after the root", EPS_OUTSIDE, severity="edge"
    ),
    prediction_without_eps=Mistake(
        "batch-norm-prediction-without-eps",
        "A prediction leaves out eps",
        "A feature that was constant in training has a running variance near 0, so a prediction "
        "needs the same guard. It should also divide by what training divided by.",
        "Running statistics",
        severity="edge",
    ),
)
class SloppyBatchNorm:
    whole_batch = unscaled_prediction = averages_std = False
    eps_outside = prediction_without_eps = False

    def __init__(self, features: int, momentum: float = 0.9, eps: float = 1e-5) -> None:
        self.momentum, self.eps = momentum, eps
        self.gamma, self.beta = np.ones(features), np.zeros(features)
        self.running_mean, self.running_var = np.zeros(features), np.ones(features)

    def root(self, var: np.ndarray) -> np.ndarray:
        return np.sqrt(var) + self.eps if self.eps_outside else np.sqrt(var + self.eps)

    def forward(self, x: np.ndarray, training: bool) -> np.ndarray:
        if not training:
            var = self.running_var
            divisor = np.sqrt(var) if self.prediction_without_eps else self.root(var)
            z = (x - self.running_mean) / divisor
            return z if self.unscaled_prediction else z * self.gamma + self.beta
        axis = None if self.whole_batch else 0
        mean, var = np.mean(x, axis), np.var(x, axis)
        self.divisor = self.root(var)
        self.z = (x - mean) / self.divisor
        spread = self.divisor if self.averages_std else var
        self.running_mean = self.running_mean + (1 - self.momentum) * (mean - self.running_mean)
        self.running_var = self.running_var + (1 - self.momentum) * (spread - self.running_var)
        return self.z * self.gamma + self.beta

    def backward(self, dout: np.ndarray) -> Gradients:
        dgamma, dbeta = (dout * self.z).sum(0), dout.sum(0)
        dx = self.gamma / self.divisor * (dout - (dbeta + self.z * dgamma) / len(dout))
        return dx, dgamma, dbeta


@batch_norm.variant
class StepByStep:
    """The paper's chain of small steps, with the running statistics updated in place."""

    def __init__(self, features: int, momentum: float = 0.9, eps: float = 1e-5) -> None:
        self.keep, self.tiny = momentum, eps
        self.gamma, self.beta = np.ones(features), np.zeros(features)
        self.running_mean, self.running_var = np.zeros(features), np.ones(features)

    def forward(self, x: np.ndarray, training: bool) -> np.ndarray:
        mu, var = self.running_mean, self.running_var
        if training:
            mu = x.sum(axis=0) / len(x)
            var = ((x - mu) ** 2).sum(axis=0) / len(x)
            for running, new in ((self.running_mean, mu), (self.running_var, var)):
                running *= self.keep
                running += (1 - self.keep) * new
        self.cache = x - mu, var + self.tiny
        return self.gamma * (x - mu) * (var + self.tiny) ** -0.5 + self.beta

    def backward(self, dout: np.ndarray) -> Gradients:
        (centred, var), n = self.cache, len(dout)
        dnormed = dout * self.gamma
        dvar = np.sum(dnormed * centred * -0.5 * var**-1.5, axis=0)
        dmu = np.sum(-dnormed * var**-0.5, axis=0) + dvar * np.mean(-2 * centred, axis=0)
        dx = dnormed * var**-0.5 + dvar * 2 * centred / n + dmu / n
        return dx, np.sum(dout * centred * var**-0.5, axis=0), np.sum(dout, axis=0)


@batch_norm.variant
class ColumnByColumn:
    """One feature at a time, with the full matrix of slopes."""

    def __init__(self, features: int, momentum: float = 0.9, eps: float = 1e-5) -> None:
        self.m, self.eps = momentum, eps
        self.gamma, self.beta = np.ones(features), np.zeros(features)
        self.running_mean, self.running_var = np.zeros(features), np.ones(features)

    def forward(self, x: np.ndarray, training: bool) -> np.ndarray:
        self.x, out = x.copy(), np.empty(x.shape)
        for j, column in enumerate(x.T):
            mean, var = self.running_mean[j], self.running_var[j]
            if training:
                self.running_mean[j] = self.m * mean + (1 - self.m) * column.mean()
                self.running_var[j] = self.m * var + (1 - self.m) * column.var()
                mean, var = column.mean(), column.var()
            out[:, j] = self.beta[j] + self.gamma[j] * (column - mean) / np.sqrt(var + self.eps)
        return out

    def backward(self, dout: np.ndarray) -> Gradients:
        n, features = dout.shape
        dx, dgamma = np.empty(dout.shape), np.empty(features)
        for j, column in enumerate(self.x.T):
            s = np.sqrt(column.var() + self.eps)
            z = (column - column.mean()) / s
            slopes = (np.eye(n) - (1 + np.outer(z, z)) / n) * self.gamma[j] / s
            dx[:, j], dgamma[j] = slopes @ dout[:, j], z @ dout[:, j]
        return dx, dgamma, np.ones(n) @ dout
