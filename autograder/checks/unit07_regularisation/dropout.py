"""The dropout layer, forward and backward."""

import numpy as np

from checks.random_cases import IGNORES_RNG, RESEEDS, add_independence_idea, add_two_call_ideas
from checks.small_arrays import mixed, rate
from gradkit.authoring import Call, Exercise, Mistake, call, seeded
from public.randomness import mask_totals_vary, masked_output, second_mask, uniform_output
from unit07_regularisation import dropout_mask

from .mask import KEEPS_WITH_DROP_RATE, NOT_RESCALED, mask_traits

SECTION = "Dropout in training and prediction"

dropout_forward = Exercise(
    "dropout_forward",
    section=SECTION,
    hints=[
        "There are two cases. Deal with prediction first: nothing is dropped and nothing is "
        "scaled.",
        "In training, draw one mask, use it, and return that same mask. It already holds the "
        "rescaling.",
    ],
    needs=["dropout_mask"],
    parts=["out", "mask"],
)


def training_case(rng: np.random.Generator, x: np.ndarray, percentages: list[int]) -> Call:
    drop_prob = int(rng.choice(percentages)) / 100
    traits = mask_traits(x.shape, drop_prob).items()
    expected = {f"{part}: {name}": value for part in ("mask", "out / x") for name, value in traits}
    expected["out is zero wherever the mask is"] = True
    return call(x, drop_prob, seeded(rng), True, expect=expected)


dropout_forward.idea("prediction", measure=uniform_output, role="side")(
    lambda rng: call(mixed(rng, 8, 6), rate(rng, 0.35), seeded(rng), False)
)
dropout_forward.idea("training", measure=masked_output)(
    lambda rng: training_case(rng, rng.choice(mixed(rng, 20), (100, 20)), [17, 19, 21, 23, 27])
)
dropout_forward.idea("training on images that hold zeros", measure=masked_output)(
    lambda rng: training_case(
        rng, rng.choice(mixed(rng, 20).clip(min=0), (20, 4, 5, 5)), [61, 63, 67, 69, 71]
    )
)
add_two_call_ideas(
    dropout_forward,
    "a new mask on every call",
    "the same mask from the same seed",
    second_mask,
    lambda rng: call(np.ones((int(rng.integers(50, 150)), 4)), 0.4, seeded(rng), True),
)
add_independence_idea(
    dropout_forward,
    mask_totals_vary,
    lambda rng: call(np.ones((int(rng.integers(20, 40)), 10)), 0.4, seeded(rng), True),
)


@dropout_forward.mistakes(
    scales_prediction=Mistake(
        "dropout-prediction-scaled-down",
        "Predictions are multiplied by the keep rate",
        "That belongs to the older form of dropout. Our mask already has mean 1, so prediction "
        "needs no correction.",
        severity="slip",
    ),
    prediction_times_drop=Mistake(
        "dropout-prediction-times-drop-rate",
        "Predictions are multiplied by drop_prob",
        "Our mask already has mean 1, so in prediction the input passes as it is. (The older form "
        "of dropout does scale here, but by the keep rate.)",
        severity="slip",
    ),
    prediction_scaled_up=Mistake(
        "dropout-prediction-scaled-up",
        "Predictions are divided by the keep rate",
        "Scaling up makes good the neurons that were dropped. In prediction none are.",
        severity="slip",
    ),
    no_mask=Mistake(
        "dropout-prediction-mask-none",
        "In prediction, the mask is None",
        "A mask of ones says that everything passed, and lets `dropout_backward` work in either "
        "mode.",
        severity="edge",
    ),
    swapped=KEEPS_WITH_DROP_RATE,
    not_rescaled=NOT_RESCALED,
    scaled_again=Mistake(
        "dropout-output-rescaled-again",
        "The output is divided by the keep rate a second time",
        "The mask already holds the rescaling.",
        severity="slip",
    ),
    plain_mask=Mistake(
        "dropout-returns-unscaled-mask",
        "The returned mask holds 0 and 1, without the rescaling",
        "The backward pass has only this mask to go on, so it must be exactly what x was "
        "multiplied by.",
        severity="slip",
    ),
    from_output=Mistake(
        "dropout-mask-from-output",
        "The mask is reconstructed from the output",
        "Where x is zero, the output is zero whether or not the neuron survived. Return the mask "
        "that was drawn.",
        severity="edge",
    ),
    second_draw=Mistake(
        "dropout-returns-another-mask",
        "The returned mask is not the one that was applied",
        "Each call of `dropout_mask` draws anew. The backward pass has to block the very neurons "
        "that the forward pass dropped.",
        severity="slip",
    ),
    unapplied=Mistake(
        "dropout-mask-not-applied",
        "The mask is drawn but not applied",
        "In training, the output is the input with the mask's zeros and scale multiplied in.",
        severity="central",
    ),
    ignores_rng=IGNORES_RNG,
    reseeds=RESEEDS,
)
def dropout_layer(
    x: np.ndarray,
    drop_prob: float,
    rng: np.random.Generator,
    training: bool,
    *,
    scales_prediction: bool = False,
    prediction_times_drop: bool = False,
    prediction_scaled_up: bool = False,
    no_mask: bool = False,
    swapped: bool = False,
    not_rescaled: bool = False,
    scaled_again: bool = False,
    plain_mask: bool = False,
    from_output: bool = False,
    second_draw: bool = False,
    unapplied: bool = False,
    ignores_rng: bool = False,
    reseeds: bool = False,
) -> tuple[np.ndarray, np.ndarray | None]:
    keep = 1 - drop_prob
    if not training:
        if scales_prediction:
            x = x * keep
        elif prediction_times_drop:
            x = x * drop_prob
        elif prediction_scaled_up:
            x = x / keep
        return x, (None if no_mask else np.ones(x.shape))
    if ignores_rng:
        rng = np.random.default_rng(np.random.randint(2**31))
    elif reseeds:
        rng = np.random.default_rng(0)
    kept = rng.random(x.shape) < (drop_prob if swapped else keep)
    mask = kept * 1.0 if not_rescaled else kept / keep
    out = x if unapplied else mask * x
    if scaled_again:
        out = out / keep
    if plain_mask:
        mask = kept * 1.0
    elif from_output:
        mask = (out != 0) / keep
    elif second_draw:
        mask = dropout_mask(x.shape, drop_prob, rng)
    return out, mask


@dropout_forward.mistake(
    "dropout-in-prediction",
    "Neurons are dropped in prediction too",
    "Dropout is for training only. A prediction should use all neurons, and come out the same "
    "every time.",
    severity="slip",
)
def always_dropping(
    x: np.ndarray, drop_prob: float, rng: np.random.Generator, training: bool
) -> tuple[np.ndarray, np.ndarray]:
    mask = dropout_mask(x.shape, drop_prob, rng)
    return mask * x, mask


@dropout_forward.variant
def rate_of_zero_in_prediction(
    x: np.ndarray, drop_prob: float, rng: np.random.Generator, training: bool
) -> list[np.ndarray]:
    keep = 1 - drop_prob * training
    kept = rng.binomial(1, keep, x.shape)
    return [np.where(kept, x / keep, 0), kept / keep]


dropout_backward = Exercise(
    "dropout_backward",
    section=SECTION,
    hints=[
        "The forward pass multiplied each entry by a fixed number. What is the slope of that?",
        "The chain rule multiplies dout by that slope, entry by entry. Nothing else is needed.",
    ],
)


def backward_case(rng: np.random.Generator, scale: float, *shape: int) -> Call:
    return call(mixed(rng, *shape), (mixed(rng, *shape) > 0) * scale)


dropout_backward.idea("a mask of ones, as in prediction", role="side")(
    lambda rng: call(mixed(rng, 4), np.ones(4))
)
dropout_backward.idea("dropped and rescaled entries")(lambda rng: backward_case(rng, 1.25, 5))
dropout_backward.idea("several samples at once")(lambda rng: backward_case(rng, 2.5, 2, 3))


@dropout_backward.mistakes(
    no_zeros=Mistake(
        "dropout-backward-mask-not-applied",
        "The gradient is rescaled, but reaches dropped neurons too",
        "A dropped neuron had no effect on the loss, so its gradient is zero.",
        severity="central",
    ),
    no_scale=Mistake(
        "dropout-backward-not-rescaled",
        "The gradient is masked but not rescaled",
        "A survivor's value was scaled up going forward, so its effect on the loss is larger by "
        "the same factor.",
        severity="slip",
    ),
    scaled_twice=Mistake(
        "dropout-backward-rescaled-twice",
        "The gradient is rescaled twice",
        "The mask already holds the rescaling.",
        severity="slip",
    ),
    divided=Mistake(
        "dropout-backward-divides",
        "The gradient is divided by the mask",
        "Going backward does not mean inverting the step. The chain rule multiplies by the slope.",
        severity="slip",
    ),
    untouched=Mistake(
        "dropout-backward-ignores-mask",
        "dout is handed on unchanged",
        "Dropout has no weights, but it does have a slope: zero for the dropped neurons, and more "
        "than 1 for the survivors.",
        severity="central",
    ),
    inverted=Mistake(
        "dropout-backward-mask-inverted",
        "The gradient reaches only the dropped neurons",
        "The zeros in the mask mark the neurons that had no effect. It is the others that get a "
        "gradient.",
        severity="slip",
    ),
)
def through_dropout(
    dout: np.ndarray,
    mask: np.ndarray,
    *,
    no_zeros: bool = False,
    no_scale: bool = False,
    scaled_twice: bool = False,
    divided: bool = False,
    untouched: bool = False,
    inverted: bool = False,
) -> np.ndarray:
    if no_zeros:
        return dout * mask.max()
    if no_scale:
        return dout * (mask > 0)
    if scaled_twice:
        return dout * mask * mask.max()
    if divided:
        return dout / mask
    if untouched:
        return dout
    return dout * (mask == 0) if inverted else mask * dout


@dropout_backward.variant
def survivors_only(dout: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.where(mask == 0, 0, dout * mask.max())
