"""The two rings of unit 1: cut by a line, carried through layers, and lifted into 3-D."""

from functools import cached_property

import numpy as np
from manim import VMobject

from course_functions import solutions
from plot_pieces import Shapes, between, canvas, marks_at, patch, pointer, strokes
from vocabulary import ACTIVATION, FAINT, FOCUS, INK, LOSS, MUTED, Formula, Plot, at

neurons = solutions("unit01_neurons")

AROUND = np.linspace(0, 2 * np.pi, 73)
CIRCLE = np.column_stack([np.cos(AROUND), np.sin(AROUND)])


def two_classes(plot: Plot, points: np.ndarray, second: np.ndarray) -> Shapes:
    first = marks_at(plot, points[~second], ACTIVATION, radius=0.045)
    return [first, marks_at(plot, points[second], LOSS, square=True)]


def level_line(plot: Plot, w: np.ndarray, b: float, colour: str, width: float = 4) -> VMobject:
    """The line on which x . w + b is zero."""
    foot, along = -b * w / (w @ w), 50 * np.array([-w[1], w[0]]) / np.linalg.norm(w)
    return plot.line(foot - along, foot + along, colour, width)


class Lift:
    """Three hidden neurons, and the space of their activations.

    That space is drawn standing on its corner, with the diagonal (1, 1, 1) pointing up. The output
    neuron's plane is then level, and the rings really do rise.
    """

    FLAT_SCALE, SCALE = 0.95, 4.3

    def __init__(
        self, count: int, angles: np.ndarray, weight: float, bias: float, cut: float
    ) -> None:
        self.points, self.outer = neurons.make_rings(count)
        self.directions = np.column_stack([np.cos(angles), np.sin(angles)])
        self.w, self.b, self.cut = weight * self.directions, bias, cut
        self.axes = np.column_stack([np.sqrt(2 / 3) * self.directions, np.full(3, np.sqrt(1 / 3))])
        self.plot = canvas((-4.6, 4.6), (-2.9, 2.9), 9.2, 5.8).move_to(at(-2.2, 0.22))
        self.mesh = [radius * CIRCLE for radius in (0.5, 1, 1.5, 2, 2.5)]
        self.mesh += [np.linspace(0, 2.5 * spoke, 16) for spoke in CIRCLE[:-1:4]]

    def hidden(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([neurons.logistic_regression(x, w, self.b) for w in self.w])

    def fires(self, x: np.ndarray) -> np.ndarray:
        return neurons.perceptron(self.hidden(x), np.ones(3), -self.cut)

    @cached_property
    def boundary(self) -> np.ndarray:
        """Where the output neuron starts to fire, on the way out from the centre."""
        rays = np.linspace(0, 2.5 * CIRCLE, 400, axis=1)
        return np.array([ray[self.fires(ray).argmax()] for ray in rays])

    def draw(self, tilt: float, risen: float, turn: float, plane: float, edge: float) -> Shapes:
        """`turn` is in radians. The rest go from 0 to 1; the last two fade parts in."""
        elevation = np.radians(90 - 78 * tilt)
        right = np.array([np.cos(turn), -np.sin(turn), 0])
        away = np.array([np.sin(turn), np.cos(turn), 0])
        up = np.sin(elevation) * away + np.array([0, 0, np.cos(elevation)])

        def seen(space: np.ndarray) -> np.ndarray:
            return np.column_stack([space @ right, space @ up - 1.9 * tilt])

        def placed(x: np.ndarray) -> np.ndarray:
            flat = self.FLAT_SCALE * np.pad(x, ((0, 0), (0, 1)))
            return seen(between([flat, self.SCALE * self.hidden(x) @ self.axes], risen))

        plot, origin = self.plot, seen(np.zeros((1, 3)))[0]
        shapes = [strokes(plot, map(placed, self.mesh), FAINT, 1.5)]
        for k, tip in enumerate(seen(1.15 * self.SCALE * risen * self.axes), start=1):
            arrow = pointer(plot.point(*origin), plot.point(*tip), MUTED, 0.018)
            name = Formula(f"a_{k}", INK).move_to(plot.point(*tip) + at(0, 0.25))
            shapes += [arrow.set_opacity(risen), name.set_opacity(risen**4)]
        level = np.full(len(CIRCLE), self.SCALE * self.cut / np.sqrt(3))
        sheet = plot.point(*seen(np.column_stack([3.6 * CIRCLE, level])).T)
        inner, outer = two_classes(plot, placed(self.points), self.outer)
        shapes += [inner, patch(sheet, FOCUS, 0.25 * plane), outer]
        return [*shapes, plot.curve(*placed(self.boundary).T, FOCUS).set_stroke(opacity=edge)]
