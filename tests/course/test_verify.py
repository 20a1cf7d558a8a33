"""The real course is sound: `gradkit verify` finds nothing."""

from contextlib import closing

import pytest

from gradkit.authoring.recorder import checks_of
from gradkit.course import open_course
from gradkit.verify.prover import Prover
from gradkit.verify.structure import orphans, unit_problems
from tests.conftest import ROOT

UNITS = open_course(ROOT).settings.units


@pytest.fixture(scope="module")
def prover(course):
    with closing(Prover(course)) as prover:
        yield prover


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.id)
def test_unit(course, prover, unit):
    problems = [*orphans(course), *unit_problems(course, unit)]
    for item in unit.exercises:
        if not checks_of(course, item.id).trial:  # each has slower tests of its own
            problems += prover.problems(item.id, seeds=3, mutate=False)
    assert problems == []
