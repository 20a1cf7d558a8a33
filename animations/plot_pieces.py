"""What the lectures on curves share: pictures that follow a few numbers, and paths being walked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from manim import LEFT, RIGHT, UP, Animation, VGroup, VMobject

from vocabulary import INK, MUTED, NORMAL, Label, Number, Plot, drive, maths

Shapes = list[VMobject]


class Live(VGroup):
    """The shapes that `draw(*state)` returns, redrawn as the state moves.

    `draw` must return the same kinds of shape, and the same words, for every state.
    """

    def __init__(self, draw: Callable[..., Shapes], *state: Any) -> None:
        super().__init__(*draw(*state))
        # A closure, since Manim would deep-copy a method's whole scene with every animation.
        self.draw, self.state = lambda *now: draw(*now), state

    def to(self, *state: Any, run_time: float = 2, **timing: Any) -> Animation:
        pairs = list(zip(self.state, state, strict=True))
        return drive(
            self,
            lambda t: self.show(*((1 - t) * start + t * end for start, end in pairs)),
            run_time=run_time,
            **timing,
        )

    def show(self, *state: Any) -> None:
        """Reshape in place, since Manim lists what it will draw before an animation starts."""
        self.state = state
        fresh = VGroup(*self.draw(*state))
        for shape, model in zip(self.get_family(), fresh.get_family(), strict=True):
            if isinstance(shape, Number):
                shape.set_value(model.value)
            shape.points, shape.stroke_width = model.points, model.stroke_width
            shape.fill_rgbas, shape.stroke_rgbas = model.fill_rgbas, model.stroke_rgbas


def between(stages: Any, position: float) -> np.ndarray:
    """`stages[position]`, where a fractional position blends its two neighbours."""
    first = int(min(position, len(stages) - 1))
    second, part = min(first + 1, len(stages) - 1), position - first
    return (1 - part) * np.asarray(stages[first]) + part * np.asarray(stages[second])


def trail(plot: Plot, path: Any, steps: float, colour: str, width: float = 3) -> Shapes:
    """The line along the first `steps` steps of a path of (x, y) points, and a dot at its head."""
    head = between(path, steps)
    walked = np.vstack([path[: int(steps) + 1], head])
    return [
        plot.curve(walked[:, 0], walked[:, 1], colour, width),
        plot.dot(head[0], head[1], colour, 0.1),
    ]


def readout(
    name: str, value: Any, quantity: str, place: Any, colour: str = INK, form: str = ".2f"
) -> VGroup:
    """A name and its number, which meet at `place`. A name that ends in "=" is maths."""
    title = maths(name) if name.endswith("=") else Label(name, MUTED, NORMAL)
    number = Number(value, quantity, form=form, colour=colour, edge=LEFT)
    title.next_to(place, LEFT, 0.08)
    number.next_to(place, RIGHT, 0.08)
    if not name.endswith("="):
        return VGroup(title, number.align_to(title, UP))
    ink = title.get_all_points()
    sign = ink[ink[:, 0] > ink[:, 0].max() - 0.1, 1].mean()  # the height of the "=" itself
    return VGroup(title.shift((place[1] - 0.03 - sign) * UP), number)


def marks_at(plot: Plot, points: np.ndarray, colour: str, **look: Any) -> VMobject:
    """A mark at each (x, y) row."""
    return plot.scatter(points[:, 0], points[:, 1], colour, **look)


def patch(corners: Any, colour: str, opacity: float = 1) -> VMobject:
    """A filled polygon through points of the frame."""
    shape = VMobject(fill_color=colour, fill_opacity=opacity, stroke_width=0)
    return shape.set_points_as_corners(np.vstack([corners, corners[0]]))


def block(plot: Plot, xs: Any, ys: Any, colour: str) -> VMobject:
    """A filled rectangle between two xs and two ys."""
    return patch(plot.point(np.repeat(xs, 2), [*ys, *ys[::-1]]), colour)


def pointer(start: np.ndarray, end: np.ndarray, colour: str, width: float = 0.03) -> VMobject:
    """An arrow as one shape, which may shrink to nothing."""
    length = max(float(np.linalg.norm(end - start)), 1e-9)
    along = (end - start) / length
    across, head = np.array([-along[1], along[0], 0]), min(7 * width, length)
    side = [(0, width), (length - head, width), (length - head, head / 2)]
    corners = [*side, (length, 0), *((ahead, -aside) for ahead, aside in side[::-1])]
    return patch(start + np.array(corners) @ np.array([along, across]), colour)


def strokes(plot: Plot, lines: Any, colour: str, width: float = 2) -> VMobject:
    """Many lines, each an array of (x, y) points, as one shape."""
    broken = np.vstack([part for line in lines for part in (line, [np.nan, np.nan])])
    return plot.curve(broken[:, 0], broken[:, 1], colour, width)


def canvas(x: tuple[float, float], y: tuple[float, float], width: float, height: float) -> Plot:
    """Coordinates to draw in, with no axes."""
    plot = Plot(x, y, width, height, x_ticks=(), y_ticks=())
    return plot.remove(plot.axes)
