"""The trial behind `cnn_speed`: training steps, each timed and each checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gradkit.judge.compare import as_leaf
from gradkit.trial import CallFailed, Session, Verdict
from public.cnn_network import LAYERS, Params, shaped_like
from public.cnn_pace import (
    BATCH_SIZE,
    STEP,
    STEPS_PER_EPOCH,
    draw_step,
    duration,
    first_look,
    settled_step_budget,
    short_cap,
    slowest,
    step_budget,
    stopped_early,
)

STEPS = 30
HALF_MARKS_OVER_BUDGET = 2
_ROUNDS_NEAR_A_BOUNDARY = 3
_NEAR = 1.25
_STEPS_BEFORE_GIVING_UP = 5
_GIVE_UP_OVER_BUDGET = 4

# Relative errors. Rounding now and then tips a ReLU or a pool the other way, which moves a
# gradient by a percent or two in that step. A mistake, or skipped work, shows in nearly all.
_TIGHT, _LOOSE = 1e-3, 0.1
_SHARE_THAT_MUST_BE_TIGHT = 0.75


@dataclass(frozen=True)
class Timing:
    seconds_per_epoch: float
    budget: float

    @property
    def over_budget(self) -> float:
        return self.seconds_per_epoch / self.budget

    @property
    def just_missed(self) -> bool:
        return any(1 < self.over_budget / edge < _NEAR for edge in (1, HALF_MARKS_OVER_BUDGET))


def judge_speed(session: Session) -> Verdict:
    budget = settled_step_budget(session)
    cap = short_cap(budget)
    pace = first_look(session, cap)
    if pace.stopped:
        epoch = budget * STEPS_PER_EPOCH
        metrics = {"budget_seconds_per_epoch": epoch}
        return stopped_early(pace, f"the budget is {duration(epoch)}", metrics)

    errors: list[dict[str, float]] = []
    best = _time_steps(session, cap, errors)
    for _ in range(_ROUNDS_NEAR_A_BOUNDARY - 1):
        if best.just_missed:
            best = min(best, _time_steps(session, cap, errors), key=lambda each: each.over_budget)
    return _verdict(session, best, pace.profile, _fault(session, errors))


def _time_steps(session: Session, cap: float, errors: list[dict[str, float]]) -> Timing:
    """The calibration runs between the steps, so that both meet the same load on the machine."""
    spent = allowed = 0.0
    for done, _ in enumerate(session.progress(range(STEPS), "Timing training steps"), start=1):
        args = draw_step(session, BATCH_SIZE)
        reply = session.call(STEP, *args, cpu_seconds=2 * cap)
        spent += reply.cpu_seconds
        allowed += step_budget(session)
        result = _validated(reply.value, args[0])
        if session.has_reference:
            errors.append(relative_errors(result, session.reference(STEP, *args).value))
        if done >= _STEPS_BEFORE_GIVING_UP and spent > _GIVE_UP_OVER_BUDGET * allowed:
            break
    return Timing(spent / done * STEPS_PER_EPOCH, allowed / done * STEPS_PER_EPOCH)


def _validated(value: Any, params: Params) -> tuple[float, Params]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise CallFailed("failed", f"`{STEP}` should return the pair (loss, grads).")
    loss = as_leaf(value[0])
    if isinstance(loss, str) or loss.size != 1:
        raise CallFailed("failed", f"The loss that `{STEP}` returns should be a single number.")
    return loss.item(), shaped_like(value[1], params, "The second result, grads,")


def relative_errors(got: tuple[float, Params], right: tuple[float, Params]) -> dict[str, float]:
    """By norm, from the output back. A bias alone is too short for a steady norm."""

    def joined(grads: Params, layer: str) -> np.ndarray:
        return np.append(grads[f"{layer}_w"], grads[f"{layer}_b"]).astype(float)

    errors = {"the loss": abs(got[0] - right[0]) / right[0]}
    for layer in reversed(LAYERS):
        expected = joined(right[1], layer)
        distance = np.linalg.norm(joined(got[1], layer) - expected)
        errors[f"the gradient of {layer}"] = float(distance / np.linalg.norm(expected))
    return errors


def _fault(session: Session, errors: list[dict[str, float]]) -> str:
    if not session.has_reference:
        return "" if session.passes(STEP) else f"Fix `{STEP}` first."
    for part in errors[0]:
        sizes = np.array([step[part] for step in errors])
        if not (sizes <= _LOOSE).all() or np.mean(sizes <= _TIGHT) < _SHARE_THAT_MUST_BE_TIGHT:
            return f"On batches of {BATCH_SIZE}, `{STEP}` gets {part} wrong."
    return ""


def _verdict(session: Session, timing: Timing, profile: dict[str, float], fault: str) -> Verdict:
    metrics = {
        "seconds_per_epoch": timing.seconds_per_epoch,
        "budget_seconds_per_epoch": timing.budget,
    }
    times = (
        f"{duration(timing.seconds_per_epoch)} per epoch; the budget is {duration(timing.budget)}."
    )
    if fault:
        # Without the metrics, since a wrong answer's time must not be ranked.
        return Verdict(0, f"{fault} Speed counts only once it is right.\n{times}", profile=profile)
    if not session.has_reference:
        times += " This is an estimate of the graded result."
    if timing.over_budget <= 1:
        return Verdict(1, times, metrics, profile)
    half = timing.over_budget <= HALF_MARKS_OVER_BUDGET
    outcome = "Within twice the budget: half marks." if half else "That is over twice the budget."
    message = f"{times} {outcome}\n{slowest(profile)}".rstrip()
    return Verdict(0.5 if half else 0, message, metrics, profile, timed_out=not half)
