"""Runs each lecture once for all the tests that need it, and checks the numbers that it shows."""

import sys
from functools import cache
from pathlib import Path

import numpy as np

from gradkit.content import solution_module
from gradkit.course import find_course
from gradkit.support import layout
from gradkit.video.playback import load_lecture
from gradkit.video.rehearsal import rehearse
from gradkit.video.sources import scripts

COURSE = find_course(Path(__file__).parent)
SCRIPTS = scripts(COURSE)
sys.path.append(str(COURSE.root / layout.ANIMATIONS))  # for tests that import the vocabulary


@cache
def rehearsal(unit_id):
    return rehearse(load_lecture(SCRIPTS[unit_id]))


def solutions(unit_id):
    return solution_module(COURSE, unit_id)


def assert_numbers(scene, *states):
    """Every number that `scene` showed is the rounded value of its quantity in one of `states`.

    A state maps quantities to arrays. Give a quantity that changes in several states.
    Each of them must be seen, and no number may be left unexplained.
    """
    expected = {}
    for state in states:
        for quantity, values in state.items():
            expected.setdefault(quantity, []).append(np.asarray(values, dtype=float))
    seen = {quantity: set() for quantity in expected}
    for shown in dict.fromkeys(scene.shown):
        assert shown.quantity in expected, f"{shown} has no expected value"
        entries = [_entry(values, shown.position) for values in expected[shown.quantity]]
        matches = [state for state, entry in enumerate(entries) if _reads(shown.text, entry)]
        assert matches, f"{shown} is none of {entries}"
        seen[shown.quantity].update(matches)
    for quantity, versions in expected.items():
        missing = sorted(set(range(len(versions))) - seen[quantity])
        assert not missing, f"{quantity} never showed {[versions[state] for state in missing]}"


def _entry(values, position):
    """A vector may stand for a single row or column, and the other way round."""
    if len(position) == values.ndim:
        inside = all(index < length for index, length in zip(position, values.shape, strict=True))
        return float(values[position]) if inside else None
    is_vector = values.size == max(values.shape, default=1) and np.count_nonzero(position) <= 1
    return float(values.flat[sum(position)]) if is_vector and sum(position) < values.size else None


def _reads(text, value):
    if value is None:
        return False
    plain = text.replace("−", "-").replace(",", "")
    if plain.endswith("%"):
        plain, value = plain[:-1], 100 * value
    if not np.isfinite(value):
        return plain.lstrip("+") == str(value)
    digits, _, exponent = plain.partition("e")
    last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return abs(float(plain) - value) <= 0.50001 * last_place
