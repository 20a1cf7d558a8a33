"""Ideas, and ways of drawing them, that several units share."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from checks.small_arrays import among_numbers, numbers
from gradkit.authoring import Call, Exercise, Measure, Role, call

Layout = TypeVar("Layout")


def add_shape_ideas(exercise: Exercise) -> None:
    """The ideas that every function applied entry by entry starts with."""
    exercise.idea("a vector")(lambda rng: call(numbers(rng, int(rng.integers(5, 9)))))
    exercise.idea("a matrix")(lambda rng: call(numbers(rng, 2, int(rng.integers(3, 6)))))
    exercise.idea("an array with four axes")(lambda rng: call(numbers(rng, 2, 1, 2, 3)))


def add_huge_values_idea(exercise: Exercise) -> None:
    @exercise.idea("values near -1000 and 1000", role="edge")
    def huge(rng: np.random.Generator) -> Call:
        return call(among_numbers(rng, *rng.integers(900, 1001, 2) * [-1, 1]))


def add_flat_tails_idea(exercise: Exercise) -> None:
    @exercise.idea("the flat tails", role="edge")
    def tails(rng: np.random.Generator) -> Call:
        near, far = rng.uniform(4, 6, 2).round(1), rng.integers(25, 51, 2)
        return call(among_numbers(rng, near[0], -near[1], far[0], -far[1]))


def add_layout_ideas(
    exercise: Exercise,
    layouts: Mapping[str, Sequence[Layout]],
    fill: Callable[[np.random.Generator, Layout], Call],
    roles: Mapping[str, Role] | None = None,
) -> None:
    """Add an idea for each list of layouts. The first is public, and a hidden case takes another.

    The public cases never change, so whatever they expose is exposed under every secret.
    """

    def draw_from(choices: Sequence[Layout]) -> Callable[[np.random.Generator], Call]:
        return lambda rng: fill(rng, choices[int(rng.integers(len(choices)))])

    for name, (public, *others) in layouts.items():
        example = fill(np.random.default_rng(list(name.encode())), public)
        role = (roles or {}).get(name)
        exercise.idea(name, example=example, hidden=1, role=role)(draw_from(others))


def add_measured_idea(
    exercise: Exercise,
    name: str,
    measure: Measure,
    case_of_size: Callable[[np.random.Generator, int], Call],
    size: int,
    role: Role | None = None,
) -> None:
    """The hidden case is larger than the public one, whose answer would have the same traits."""
    example = case_of_size(np.random.default_rng(0), size)
    add = exercise.idea(name, example=example, measure=measure, hidden=1, role=role)
    add(lambda rng: case_of_size(rng, size + int(rng.integers(1, 10))))
