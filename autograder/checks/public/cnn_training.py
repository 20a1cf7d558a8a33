"""The trial behind `train_cnn`: the learner's own loop on all of MNIST, scored on the test set."""

from contextlib import suppress

import numpy as np

from gradkit.authoring import Mistake, seeded
from gradkit.trial import CallFailed, Followed, Reply, Session, Verdict
from public.cnn_network import Params, draw_params, shaped_like
from public.cnn_pace import (
    STEP,
    STEPS_PER_EPOCH,
    Pace,
    duration,
    first_look,
    project,
    settled_step_budget,
    short_cap,
    slowest,
    stopped_early,
    within,
)
from public.mnist import as_images, read_mnist
from public.training import (
    BARELY_MOVED,
    DIVERGED,
    NOT_FROM_THE_START,
    ONE_DIGIT,
    descends_from,
    is_mostly_one_digit,
    predicted_digits,
    renamed_digits,
)

PASS_ACCURACY = 0.97
EPOCHS_AT_BUDGET = 2
_IMAGES = 60_000
_REHEARSAL_IMAGES = 1024
_HOPELESS_OVER_CAP = 2
_SCORING_BATCH = 100
_BARELY = 0.02  # of the starting weights' norm

UNCHANGED = Mistake(
    "weights-returned-unchanged",
    "The starting weights come back unchanged",
    "An update makes new arrays, and leaves the old ones as they were. Store the new ones under "
    "their keys, and return that dictionary. Assigning to a loop's variable stores nothing.",
)
SOME_UNCHANGED = Mistake(
    "some-parameters-never-updated",
    "Some of the eight arrays are never updated",
    "They come back exactly as they started, so that part of the network stays random. Every key "
    "needs its update in every step: check the loop over keys, and its indentation.",
)
SYMPTOMS = (UNCHANGED, SOME_UNCHANGED, BARELY_MOVED, DIVERGED, ONE_DIGIT)


class _Training:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.start = draw_params(session.rng, bias_spread=0)
        self.seed = seeded(session.rng)
        self.names = renamed_digits(session.rng)
        budget = settled_step_budget(session)
        self.step_cap = short_cap(budget)
        self.cap = EPOCHS_AT_BUDGET * STEPS_PER_EPOCH * budget

    def run(self, count: int, cpu_seconds: float) -> Reply:
        pixels, labels = read_mnist(self.session.root, "train")
        args = (self.start, as_images(pixels[:count]), self.names[labels[:count]], self.seed)
        if count < _IMAGES:
            return self.session.call("train_cnn", *args, cpu_seconds=cpu_seconds, profile=True)
        return self.session.call(
            "train_cnn",
            *args,
            cpu_seconds=cpu_seconds,
            label="Training",
            follow=Followed(STEP, "loss"),
        )

    def rehearse(self) -> tuple[Pace, bool]:
        """The pace on a few images, and whether it is hopeless. In doubt, the real run decides."""
        hopeless = _HOPELESS_OVER_CAP * self.cap
        share = _REHEARSAL_IMAGES / _IMAGES
        overran = False
        try:
            if reply := within(lambda: self.run(_REHEARSAL_IMAGES, share * hopeless)):
                return Pace(reply.cpu_seconds / share, reply.profile), False
            overran = True
        except CallFailed as failure:  # a loop may rightly count on being given all the images
            if failure.stalled:
                raise
        # A fixed number of steps would overrun too, so look at the cost of a single step.
        with suppress(CallFailed):
            pace = first_look(self.session, self.step_cap)
            return pace, overran and pace.seconds_per_epoch > hopeless
        if overran:
            with suppress(CallFailed):
                pace = project(self.run, self.step_cap, proven=hopeless)
                return pace, bool(pace.profile)
        return Pace(0, {}), False


def judge_training(session: Session) -> Verdict:
    training = _Training(session)
    allowed = f"training may take {duration(training.cap)} in all"
    pace, hopeless = training.rehearse()
    if hopeless:
        return stopped_early(pace, allowed, {})
    if not session.has_reference and not session.passes("cnn_logits"):
        message = "Fix `cnn_logits` first: on your computer, it scores the trained weights."
        return Verdict(0, message, profile=pace.profile)

    reply = within(lambda: training.run(_IMAGES, training.cap))
    if reply is None:
        message = (
            f"It was stopped at the time limit: {allowed}, which is {EPOCHS_AT_BUDGET} epochs at "
            f"the budget. Train for fewer epochs, or speed up the layers.\n{slowest(pace.profile)}"
        )
        return Verdict(0, message.rstrip(), profile=pace.profile, timed_out=True)

    trained = shaped_like(reply.value, training.start, "The result")
    if not all(np.isfinite(array).all() for array in trained.values()):
        return _failed(session, "The returned weights are not all finite.", DIVERGED, {}, pace)
    pixels, labels = read_mnist(session.root, "test")
    predicted = _predict(session, trained, pixels, training.step_cap)
    accuracy = float(np.mean(predicted == training.names[labels]))
    metrics = {"accuracy": accuracy, "train_seconds": reply.cpu_seconds}
    message = (
        f"{accuracy:.2%} of the test digits are right ({PASS_ACCURACY:.0%} earns the mark), after "
        f"{duration(reply.cpu_seconds)} of the {duration(training.cap)} allowed."
    )
    if accuracy >= PASS_ACCURACY:
        if not descends_from(training.start.values(), trained.values()):
            return Verdict(0, NOT_FROM_THE_START)
        in_digit_order = {key: trained[key][..., training.names] for key in ("fc2_w", "fc2_b")}
        return Verdict(1, message, metrics, pace.profile, kept=trained | in_digit_order)
    return _failed(session, message, _symptom(training.start, trained, predicted), metrics, pace)


def _predict(session: Session, params: Params, pixels: np.ndarray, cap: float) -> np.ndarray:
    """Only images leave the judge, never their labels."""
    predicted = []
    for part in session.progress(np.split(pixels, len(pixels) // _SCORING_BATCH), "Scoring"):
        if session.has_reference:
            reply = session.reference("cnn_logits", params, as_images(part))
        else:
            try:
                reply = session.call("cnn_logits", params, as_images(part), cpu_seconds=2 * cap)
            except CallFailed as failure:
                message = f"`cnn_logits` could not score {len(part)} test images. {failure}"
                raise CallFailed(failure.status, message, failure.stalled) from None
        predicted.append(predicted_digits(reply.value, len(part), "cnn_logits"))
    return np.concatenate(predicted)


def _symptom(start: Params, trained: Params, predicted: np.ndarray) -> Mistake | None:
    same = [np.array_equal(trained[key], start[key]) for key in start]
    if any(same):
        return UNCHANGED if all(same) else SOME_UNCHANGED
    before, after = (np.concatenate([p[key].ravel() for key in start]) for p in (start, trained))
    if np.linalg.norm(after.astype(float) - before) < _BARELY * np.linalg.norm(before):
        return BARELY_MOVED
    return ONE_DIGIT if is_mostly_one_digit(predicted) else None


def _failed(
    session: Session, message: str, symptom: Mistake | None, metrics: dict[str, float], pace: Pace
) -> Verdict:
    if STEP in pace.profile and not session.passes(STEP):  # then any symptom may stem from it
        return Verdict(0, f"{message}\nFix `{STEP}` first.", metrics, pace.profile)
    return Verdict(0, message, metrics, pace.profile, mistakes=(symptom.id,) if symptom else ())
