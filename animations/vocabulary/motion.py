"""The few movements that every lecture uses, beside Manim's own."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from manim import (
    Animation,
    FadeIn,
    FadeOut,
    LaggedStart,
    Mobject,
    SurroundingRectangle,
    Transform,
    VMobject,
    interpolate,
    linear,
)

from vocabulary import style

SPARK_LENGTH = 0.45  # as a share of its line


class _Driven(Animation):
    def __init__(self, mobject: Mobject, update: Callable[[float], object], **timing: Any) -> None:
        super().__init__(mobject, **timing)
        self.update = update

    def create_starting_mobject(self) -> Mobject:
        return Mobject()  # `update` needs no copy to start from

    def interpolate_mobject(self, alpha: float) -> None:
        self.update(self.rate_func(min(alpha, 1.0)))


def drive(mobject: Mobject, update: Callable[[float], object], **timing: Any) -> Animation:
    """Call `update(t)` in each frame as t goes from 0 to 1. `mobject` holds all that it changes."""
    return _Driven(mobject, update, **timing)


def tween(
    mobject: Mobject, show: Callable[[Any], object], start: Any, end: Any, **timing: Any
) -> Animation:
    """Call `show(values)` in each frame as the values go from `start` to `end`."""
    return drive(mobject, lambda t: show(interpolate(start, end, t)), **timing)


def pulse(
    lines: Iterable[VMobject], colour: str, backward: bool = False, run_time: float = 1.2
) -> Animation:
    """Send a spark along each straight line: a value going forward, or a gradient coming back."""
    ends = np.array([line.points[[-1, 0] if backward else [0, -1]] for line in lines])
    # As one shape, a hundred sparks cost little more than one.
    sparks = VMobject(stroke_color=colour, stroke_width=9 if len(ends) <= 24 else 2)

    def show(tip: float) -> None:
        along = np.linspace(max(tip - SPARK_LENGTH, 0), min(tip, 1), 4)[:, None]
        sparks.set_points(interpolate(ends[:, :1], ends[:, 1:], along).reshape(-1, 3))

    return tween(
        sparks, show, 0, 1 + SPARK_LENGTH, run_time=run_time, rate_func=linear, remover=True
    )


class _Flight(Transform):
    def __init__(self, source: Mobject, target: Mobject, **timing: Any) -> None:
        super().__init__(target, introducer=True, **timing)
        self.source = source

    def create_target(self) -> Mobject:
        return self.mobject

    def create_starting_mobject(self) -> Mobject:
        return self.mobject.copy().move_to(self.source).fade(1)


def fly(source: Mobject, target: Mobject, **timing: Any) -> Animation:
    """Bring in `target` from where `source` is, to show where a value comes from."""
    return _Flight(source, target, **timing)


def in_turn(animations: Iterable[Any], run_time: float = 1.5, lag: float = 0.3) -> Animation:
    """Start each animation when the one before is `lag` of the way through."""
    return LaggedStart(*animations, lag_ratio=lag, run_time=run_time)


def swap(old: Mobject, new: Mobject, run_time: float) -> Animation:
    """Fade `old` out and only then `new` in, so that the two can share a place."""
    return in_turn([FadeOut(old), FadeIn(new)], run_time, 1)


def outline(mobject: Mobject, colour: str = style.FOCUS, margin: float = 0.1) -> VMobject:
    """A frame that says "look here"."""
    frame = SurroundingRectangle(mobject, color=colour, buff=margin, corner_radius=0.08)
    return frame.set_stroke(width=3).set_z_index(style.TEXT_DEPTH)
