"""The backward passes of the sigmoid and the ReLU."""

from dataclasses import astuple

import numpy as np

from checks.small_arrays import among_numbers, mixed
from gradkit.authoring import Call, Exercise, Mistake, call
from public.edge_cases import gradient_around_zero
from unit01_neurons import sigmoid, sigmoid_grad

SECTION = "Backward through an activation"
SLOPE_ONLY = Mistake(
    "backward-ignores-dout",
    "The local slope is returned without dout",
    "The slope says how the activation responds to z. To say how the loss responds, the chain rule "
    "multiplies it by the gradient that arrives from above.",
    severity="central",
)
DOUT_ADDED = Mistake(
    "backward-adds-dout",
    "dout is added to the local slope",
    "Sensitivities along one path multiply. If dout is zero, the loss does not depend on this "
    "neuron, and nothing may be handed on.",
    severity="slip",
)
DOUT_ONLY = Mistake(
    "backward-ignores-slope",
    "dout is handed on unchanged",
    "That would be right if there were no activation. Where the activation is flat, a change in z "
    "does not reach the loss, so the gradient must shrink.",
    severity="central",
)

sigmoid_backward = Exercise(
    "sigmoid_backward",
    section=SECTION,
    hints=[
        "The chain rule multiplies two things: what arrives from above, and the local slope.",
        "You wrote the sigmoid's slope in unit 1. Each entry has its own, so multiply entry by "
        "entry.",
    ],
    needs=["sigmoid", "sigmoid_grad"],
    derivative=True,
)
sigmoid_backward.idea("an incoming gradient of 1", role="side")(
    lambda rng: call(np.ones(4), mixed(rng, 4))
)
sigmoid_backward.idea("any incoming gradient")(lambda rng: call(mixed(rng, 4), mixed(rng, 4)))
sigmoid_backward.idea("several samples at once")(
    lambda rng: call(mixed(rng, 3, 2), mixed(rng, 3, 2))
)
sigmoid_backward.idea("a stack of images")(lambda rng: call(*mixed(rng, 2, 2, 1, 2, 2)))
sigmoid_backward.idea("huge inputs", role="edge")(
    lambda rng: call(mixed(rng, 3), np.array([-1000, *mixed(rng, 1), 1000]))
)


@sigmoid_backward.mistakes(
    slope_only=SLOPE_ONLY,
    added=DOUT_ADDED,
    divided=Mistake(
        "backward-divides-by-slope",
        "dout is divided by the local slope",
        "Going backward does not mean inverting the function. The chain rule multiplies slopes in "
        "either direction, so a flat sigmoid shrinks the gradient.",
        severity="slip",
    ),
    z_as_activation=Mistake(
        "sigmoid-backward-z-as-activation",
        "z is treated as if it were the sigmoid's output",
        "The slope a(1 - a) is written in terms of the activation a. This function receives z, the "
        "value before the sigmoid.",
        severity="slip",
    ),
    sigmoid_twice=Mistake(
        "sigmoid-backward-sigmoid-twice",
        "The sigmoid is applied twice",
        "`sigmoid_grad` takes z and applies the sigmoid itself. Given the activation, it finds the "
        "slope at the wrong place.",
        severity="slip",
    ),
    value_for_slope=Mistake(
        "sigmoid-backward-value-for-slope",
        "The sigmoid's value is used in place of its slope",
        "For a large z the sigmoid is near 1 but flat, so almost no gradient should pass.",
        severity="slip",
    ),
    slope_at_dout=Mistake(
        "sigmoid-backward-arguments-swapped",
        "dout and z have changed roles",
        "The slope is taken at z, where the forward pass was. dout only scales it.",
        severity="slip",
    ),
)
def through_sigmoid(
    dout: np.ndarray,
    z: np.ndarray,
    *,
    slope_only: bool = False,
    added: bool = False,
    divided: bool = False,
    z_as_activation: bool = False,
    sigmoid_twice: bool = False,
    value_for_slope: bool = False,
    slope_at_dout: bool = False,
) -> np.ndarray:
    if slope_at_dout:
        dout, z = z, dout
    if z_as_activation:
        slope = z * (1 - z)
    elif sigmoid_twice:
        slope = sigmoid_grad(sigmoid(z))
    elif value_for_slope:
        slope = sigmoid(z)
    else:
        slope = sigmoid_grad(z)
    if slope_only:
        return slope
    if added:
        return dout + slope
    return dout / slope if divided else dout * slope


@sigmoid_backward.variant
def slope_from_tanh(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    return (1 - np.tanh(z / 2) ** 2) * dout / 4


@sigmoid_backward.variant
def slope_from_plain_formula(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    a = 1 / (1 + np.exp(-z))
    return dout * a * (1 - a)


relu_backward = Exercise(
    "relu_backward",
    section=SECTION,
    hints=[
        "A ReLU is a gate. Where was it open during the forward pass?",
        "Multiply what arrives by the ReLU's slope at z, which you wrote in unit 2.",
    ],
    needs=["relu", "relu_grad"],
    derivative=True,
)


def gate_case(rng: np.random.Generator, *shape: int) -> Call:
    """Gradients of both signs meet both open and closed gates."""
    z = mixed(rng, *shape)
    dout = np.empty(shape)
    for side in (z > 0, z < 0):
        dout[side] = mixed(rng, int(side.sum()))
    return call(dout, z)


relu_backward.idea("positive inputs", role="side")(
    lambda rng: call(mixed(rng, 4), np.abs(mixed(rng, 4)))
)
relu_backward.idea("inputs of both signs")(lambda rng: gate_case(rng, 4))
relu_backward.idea("several samples at once")(lambda rng: gate_case(rng, 2, 3))


@relu_backward.idea("inputs near zero, in a stack of images", role="edge")
def gated_images(rng: np.random.Generator) -> Call:
    dout, z = gate_case(rng, 2, 1, 2, 2).args
    return call(dout, z / 1000)


@relu_backward.idea("an input of exactly zero", measure=gradient_around_zero, role="edge")
def at_the_kink(rng: np.random.Generator) -> Call:
    z = among_numbers(rng, 0)
    return call(mixed(rng, len(z)), z)


@relu_backward.mistakes(
    slope_only=SLOPE_ONLY,
    added=DOUT_ADDED,
    gate_from_dout=Mistake(
        "relu-backward-gates-on-dout",
        "The gate looks at the sign of dout, not of z",
        "Whether a neuron was on was settled in the forward pass. An active neuron must pass on "
        "negative gradients too, or its output could never be raised.",
        severity="slip",
    ),
    inverted=Mistake(
        "relu-backward-gate-inverted",
        "The gradient passes where z is negative",
        "That is the flat side of the ReLU, where z has no effect. It is the positive side that "
        "has slope 1.",
        severity="slip",
    ),
    value_for_slope=Mistake(
        "relu-backward-value-for-slope",
        "The ReLU's value is used in place of its slope",
        "On the positive side the ReLU rises with slope 1, however large z is.",
        severity="slip",
    ),
    sign_for_slope=Mistake(
        "relu-backward-negative-slope",
        "The slope is -1 where z is negative",
        "That is the slope of the absolute value. The ReLU is flat on the negative side.",
        severity="slip",
    ),
    by_division=Mistake(
        "relu-backward-divides-by-zero",
        "The slope is found by dividing by z, which gives NaN at 0",
        "Exact zeros are common in a network, and one NaN spoils every weight. A comparison needs "
        "no division.",
        severity="edge",
    ),
)
def through_relu(
    dout: np.ndarray,
    z: np.ndarray,
    *,
    slope_only: bool = False,
    added: bool = False,
    gate_from_dout: bool = False,
    inverted: bool = False,
    value_for_slope: bool = False,
    sign_for_slope: bool = False,
    by_division: bool = False,
) -> np.ndarray:
    if gate_from_dout:
        slope = np.where(dout > 0, 1.0, 0.0)
    elif inverted:
        slope = np.where(z > 0, 0.0, 1.0)
    elif value_for_slope:
        slope = np.maximum(z, 0)
    elif sign_for_slope:
        slope = np.sign(z)
    elif by_division:
        slope = np.maximum(z, 0) / z
    else:
        slope = np.where(z > 0, 1.0, 0.0)
    if slope_only:
        return slope
    return dout + slope if added else dout * slope


@sigmoid_backward.mistake(*astuple(DOUT_ONLY))
@relu_backward.mistake(*astuple(DOUT_ONLY))
def activation_skipped(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    return dout


@relu_backward.variant
def zeroing_a_copy(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    dz = dout.copy()
    dz[z < 0] = 0
    return dz
