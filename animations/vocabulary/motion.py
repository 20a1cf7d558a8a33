"""The few movements that every lecture uses, beside Manim's own."""

from collections.abc import Callable, Iterable
from typing import Any

from manim import (
    Animation,
    AnimationGroup,
    LaggedStart,
    Mobject,
    ShowPassingFlash,
    SurroundingRectangle,
    Transform,
    VMobject,
    linear,
)

from vocabulary import style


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


def pulse(
    paths: Iterable[VMobject], colour: str, backward: bool = False, run_time: float = 1.2
) -> Animation:
    """Send a spark along each path: a value going forward, or a gradient coming back."""
    sparks = [VMobject().set_points(path.points[:: -1 if backward else 1]) for path in paths]
    width = 9 if len(sparks) <= 24 else 2.5
    flashes = [
        ShowPassingFlash(spark.set_stroke(colour, width), time_width=0.45, rate_func=linear)
        for spark in sparks
    ]
    return AnimationGroup(*flashes, run_time=run_time)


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


def outline(mobject: Mobject, colour: str = style.FOCUS, margin: float = 0.1) -> VMobject:
    """A frame that says "look here"."""
    frame = SurroundingRectangle(mobject, color=colour, buff=margin, corner_radius=0.08)
    return frame.set_stroke(width=3).set_z_index(style.TEXT_DEPTH)
