"""What both timed trials share: the time budget, and a quick look at how slow an answer is."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gradkit.trial import CallFailed, Reply, Session, Verdict
from public.cnn_network import Params, draw_mask, draw_params
from public.mnist import as_images, read_mnist

STEP = "cnn_loss_and_grads"
BATCH_SIZE = 64
STEPS_PER_EPOCH = 938

# One step of the ordinary im2col solution takes as long as this many calibration workloads.
ORDINARY_COST = 0.96
BUDGET_OVER_ORDINARY = 2

# The mix of an im2col step, so that both speed up and slow down together on another machine.
_CALIBRATION = """
import numpy as np

def workload():
    for _ in range(4):  # long enough for the coarse CPU clock of Windows
        once()

def once():
    block = np.full((64, 30, 20, 20), 0.5)
    table = block.transpose(0, 2, 3, 1).reshape(-1, 30)
    weights = np.full((30, 12), 0.25)
    product = table @ weights
    table.T @ product
    spread = (product @ weights.T).reshape(64, 20, 20, 30).transpose(0, 3, 1, 2)
    block[:, :, 2:18, 2:18] += spread[:, :, :16, :16]
    np.maximum(product, 0).reshape(-1, 4).sum(axis=1)
"""
_CALIBRATION_RUNS = 5
_SHORTEST_CAP = 1.0
_CAP_OVER_BUDGET = 30
_NOISE = 0.05


def step_budget(session: Session) -> float:
    """The seconds that a step may take for full marks, from one run of the calibration."""
    workload = session.run_own(_CALIBRATION, "workload").cpu_seconds
    return BUDGET_OVER_ORDINARY * ORDINARY_COST * workload


def settled_step_budget(session: Session) -> float:
    step_budget(session)  # the first run pays for starting the worker
    return fmean(step_budget(session) for _ in range(_CALIBRATION_RUNS))


def short_cap(budget: float) -> float:
    """The seconds after which a single step is hopeless."""
    return max(_SHORTEST_CAP, _CAP_OVER_BUDGET * budget)


def draw_step(session: Session, n: int) -> tuple[Params, np.ndarray, np.ndarray, np.ndarray]:
    """New weights and images, so that nothing can be reused. The noise also breaks pooling ties."""
    pixels, labels = read_mnist(session.root, "train")
    rng = session.rng
    rows = rng.integers(len(pixels), size=n)
    digits = as_images(pixels[rows])
    x = (1 - _NOISE) * digits + _NOISE * rng.random(digits.shape, np.float32)
    return draw_params(rng), x, labels[rows], draw_mask(rng, n)


@dataclass(frozen=True)
class Pace:
    """A rough time for one epoch, and the share of each of the learner's functions."""

    seconds_per_epoch: float
    profile: dict[str, float]
    stopped: bool = False  # a whole batch did not finish, so the time is projected
    at_least: bool = False  # the time is only what the cap proves


def within(attempt: Callable[[], Reply]) -> Reply | None:
    """None if the call was still computing at its cap."""
    try:
        return attempt()
    except CallFailed as failure:
        if failure.status != "timeout" or failure.stalled:
            raise
        return None


def first_look(session: Session, cap: float) -> Pace:
    """One whole step under the cap or, failing that, a projection from tiny batches."""

    def step(n: int, seconds: float) -> Reply:
        return session.call(STEP, *draw_step(session, n), cpu_seconds=seconds, profile=True)

    if within(lambda: step(BATCH_SIZE, cap)) is None:
        pace = project(step, cap, proven=cap * STEPS_PER_EPOCH)
        if not (pace.at_least and pace.profile):  # otherwise, perhaps only loading was slow
            return pace
        whole = within(lambda: step(BATCH_SIZE, cap))
        return Pace(whole.cpu_seconds * STEPS_PER_EPOCH, whole.profile) if whole else pace
    warm = step(BATCH_SIZE, 2 * cap)
    return Pace(warm.cpu_seconds * STEPS_PER_EPOCH, warm.profile)


def project(run: Callable[[int, float], Reply], cap: float, proven: float) -> Pace:
    """Scale up `run(images, cpu_seconds)` on one image and on two. An epoch exceeds `proven`."""
    one = within(lambda: run(1, 5 * cap))
    if one is None:
        return Pace(proven, {}, stopped=True, at_least=True)
    if one.cpu_seconds < cap / 4:  # short enough for loading the code to distort it
        one = run(1, 5 * cap)
    two = within(lambda: run(2, 5 * cap)) if one.cpu_seconds < 2 * cap else None
    per_image = two.cpu_seconds - one.cpu_seconds if two else one.cpu_seconds
    seconds = (one.cpu_seconds + (BATCH_SIZE - 1) * per_image) * STEPS_PER_EPOCH
    return Pace(max(seconds, proven), (two or one).profile, stopped=True, at_least=seconds < proven)


def stopped_early(pace: Pace, allowed: str, metrics: dict[str, float]) -> Verdict:
    projection = f"{'over' if pace.at_least else 'about'} {duration(pace.seconds_per_epoch)}"
    advice = slowest(pace.profile) or "Not even one image finished. Is there an endless loop?"
    message = f"Stopped early: the projected time is {projection} per epoch, and {allowed}."
    metrics = {"seconds_per_epoch": pace.seconds_per_epoch, **metrics}
    return Verdict(0, f"{message}\n{advice}", metrics, pace.profile, timed_out=True)


def slowest(profile: dict[str, float]) -> str:
    if not profile:
        return ""
    name = max(profile, key=lambda name: profile[name])
    return f"The slowest layer is `{name}`, with {profile[name]:.0%} of the time."


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    longer = f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
    return f"{seconds:,.0f} s ({longer})"
