"""Axes with curves, points and histograms on them, and a bar chart."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from manim import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    Animation,
    Circle,
    DashedLine,
    Dot,
    Line,
    LineJointType,
    Square,
    VGroup,
    VMobject,
)

from vocabulary import style
from vocabulary.grid import Picture
from vocabulary.motion import tween
from vocabulary.text import Label, Number, written

Range = tuple[float, float]


class Plot(VGroup):
    """Axes. What its methods return is placed on them but not added, so move the plot first.

    A label is words, or a mobject such as a `Formula`. Ticks default to each range's ends.
    """

    def __init__(
        self,
        x: Range,
        y: Range,
        width: float = 5.0,
        height: float = 3.4,
        x_label: str | VMobject | None = None,
        y_label: str | VMobject | None = None,
        x_ticks: Sequence[float] | None = None,
        y_ticks: Sequence[float] | None = None,
        log_y: bool = False,
    ) -> None:
        super().__init__()
        self.x_range, self.y_range, self.log_y = x, y, log_y
        self.area = VMobject(stroke_width=0)
        self.area.set_points_as_corners([style.at(0, 0), style.at(width, height)])
        x0, y0 = self.crossing = tuple(0 if low < 0 < high else low for low, high in (x, y))
        axes = [((x[0], y0), (x[1], y0)), ((x0, y[0]), (x0, y[1]))]
        self.axes = VGroup(*(self.line(*ends, style.MUTED, 2) for ends in axes))
        self.ticks = VGroup()
        for value in x if x_ticks is None else x_ticks:
            self._tick(value, self.point(value, y0), self.point(value, y[0]), DOWN)
        for value in y if y_ticks is None else y_ticks:
            self._tick(value, self.point(x0, value), self.point(x[0], value), LEFT)
        self.add(self.area, self.axes, self.ticks)
        if x_label is not None:
            self.add(_named(x_label).next_to(self.area, DOWN, buff=0.45))
        if y_label is not None:
            self.add(_named(y_label).next_to(self.area, UP, buff=0.2, aligned_edge=LEFT))
        self.center()

    def point(self, x: Any, y: Any) -> np.ndarray:
        """Where (x, y) lies in the frame. Arrays give one point per row."""
        scale: Any = np.log if self.log_y else np.asarray
        (left, right), (low, high) = self.x_range, scale(self.y_range)
        across, up = (np.asarray(x) - left) / (right - left), (scale(y) - low) / (high - low)
        fractions = np.stack(np.broadcast_arrays(across, up, 0.0), axis=-1)
        return self.area.points[0] + fractions * (self.area.points[-1] - self.area.points[0])

    def curve(self, xs: Any, ys: Any, colour: str = style.INK, width: float = 4) -> VMobject:
        """A line through the points, cut off where it leaves the axes."""
        with np.errstate(all="ignore"):
            points = self.point(np.ravel(xs), np.ravel(ys))
            start, step = points[:-1, :2], np.diff(points[:, :2], axis=0)
            # The fractions of each segment at which it crosses the area's four sides.
            low, high = self.area.points[0, :2] - 1e-6, self.area.points[-1, :2] + 1e-6
            crossings = np.stack([(low - start) / step, (high - start) / step])
            enter = np.maximum(crossings.min(axis=0).max(axis=1), 0)
            leave = np.minimum(crossings.max(axis=0).min(axis=1), 1)
        inside = enter < leave
        fractions = np.linspace(enter[inside], leave[inside], 4, axis=1)[..., None]
        flat = (start[inside, None] + fractions * step[inside, None]).reshape(-1, 2)
        line = VMobject(stroke_color=colour, stroke_width=width, joint_type=LineJointType.ROUND)
        return line.set_points(np.pad(flat, ((0, 0), (0, 1))))

    def line(self, start: Range, end: Range, colour: str = style.INK, width: float = 3) -> VMobject:
        return self.curve([start[0], end[0]], [start[1], end[1]], colour, width)

    def tangent(self, x: float, y: float, slope: float, reach: float) -> VMobject:
        """The slope at a point, drawn `reach` to either side in the gradient's colour."""
        ends = [(x + step, y + slope * step) for step in (-reach, reach)]
        return self.line(ends[0], ends[1], style.GRADIENT, 5)

    def dot(self, x: float, y: float, colour: str = style.FOCUS, radius: float = 0.08) -> VMobject:
        return Dot(self.point(x, y), radius, color=colour).set_z_index(style.NEURON_DEPTH)

    def guides(self, x: float, y: float) -> VGroup:
        """Dashed lines from the horizontal axis up to a point, and across to the vertical one."""
        x0, y0 = self.crossing
        legs = [(self.point(x, y0), self.point(x, y)), (self.point(x, y), self.point(x0, y))]
        return VGroup(*(DashedLine(*leg, color=style.MUTED, stroke_width=2) for leg in legs))

    def scatter(
        self, xs: Any, ys: Any, colour: str, radius: float = 0.05, square: bool = False
    ) -> VMobject:
        """Many points as one shape. Give a second class `square` marks as well as its colour."""
        mark = (Square(1.8 * radius) if square else Circle(radius)).points
        points = self.point(np.ravel(xs), np.ravel(ys))[:, None] + mark
        return _filled(colour).set_points(points.reshape(-1, 3))

    def histogram(self, edges: Any, heights: Any, colour: str = style.ACTIVATION) -> VMobject:
        """Bins as one shape, which `Transform` turns smoothly into another with as many."""
        floor = self.y_range[0]
        tops = np.r_[floor, np.repeat(np.clip(heights, *self.y_range), 2), floor]
        return _filled(colour).set_points_as_corners(self.point(np.repeat(edges, 2), tops))

    def heat(self, values: Any, colour: str = style.LOSS, full: float | None = None) -> Picture:
        """An image behind the axes. `values[i, j]` is at the i-th y and j-th x, both rising."""
        picture = Picture(np.asarray(values)[::-1], colour=colour, full=full)
        picture.stretch_to_fit_width(self.area.width).stretch_to_fit_height(self.area.height)
        return picture.move_to(self.area).set_z_index(-1)

    def _tick(self, value: float, on_axis: np.ndarray, on_side: np.ndarray, out: Any) -> None:
        mark = Line(on_axis, on_axis + 0.07 * out, color=style.MUTED, stroke_width=2)
        label = Label(written(value, "g"), style.MUTED, 20).next_to(on_side, out, buff=0.14)
        self.ticks.add(mark, label)


class Bars(VGroup):
    """A bar for each value, with the value at its tip, recorded as `quantity[i]`.

    `span` is the range of values that fits the height. Without a `quantity` there are no numbers.
    """

    def __init__(
        self,
        values: Any,
        quantity: str | None = None,
        labels: Sequence[str | VMobject] = (),
        colour: str = style.ACTIVATION,
        span: Range = (0, 1),
        width: float = 4.0,
        height: float = 2.5,
        form: str = ".2f",
        size: float = style.SMALL,
    ) -> None:
        super().__init__()
        self.values = np.ravel(values).astype(float)
        self.plot = Plot((0, len(self.values)), span, width, height, x_ticks=(), y_ticks=())
        self.plot.axes.remove(self.plot.axes[1])
        self.bars = VGroup(*(_filled(colour) for _ in self.values))
        self.numbers, self.labels = VGroup(), VGroup()
        if quantity:
            named = enumerate(self.values)
            self.numbers.add(*(Number(v, quantity, (i,), form, size=size) for i, v in named))
        for i, label in enumerate(labels):
            foot, gap = self.plot.point(i + 0.5, span[0]), 0.45 if span[0] < 0 else 0.15
            self.labels.add(_named(label, size).next_to(foot, DOWN, buff=gap))
        self.add(self.plot, self.bars, self.numbers, self.labels).set_values(self.values)

    def set_values(self, values: Any) -> Self:
        self.values = np.ravel(values).astype(float)
        base = np.clip(0, *self.plot.y_range)
        for i, value in enumerate(self.values):
            tip = np.clip(np.nan_to_num(value), *self.plot.y_range)
            xs = i + np.array([0.15, 0.15, 0.85, 0.85])
            self.bars[i].set_points_as_corners(self.plot.point(xs, [base, tip, tip, base]))
            if self.numbers.submobjects:
                number, side = self.numbers[i].set_value(value), DOWN if value < 0 else UP
                number.next_to(self.plot.point(i + 0.5, tip), side, buff=0.1)
        return self

    def to(self, values: Any, **timing: Any) -> Animation:
        return tween(self, self.set_values, self.values, np.ravel(values), **timing)


def legend(colours: dict[str, str], size: float = style.SMALL) -> VGroup:
    """A stroke of each colour beside its name."""
    entries = [
        VGroup(Line(LEFT, 0.6 * LEFT, color=colour), Label(name, size=size)).arrange(RIGHT, 0.15)
        for name, colour in colours.items()
    ]
    return VGroup(*entries).arrange(DOWN, buff=0.12, aligned_edge=LEFT)


def _filled(colour: str) -> VMobject:
    return VMobject(fill_color=colour, fill_opacity=1, stroke_width=0)


def _named(label: str | VMobject, size: float = style.SMALL) -> VMobject:
    return Label(label, style.MUTED, size) if isinstance(label, str) else label
