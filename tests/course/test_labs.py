"""Every lab draws its picture, and every example in a docstring is true."""

import doctest
import re

import matplotlib
import pytest

from gradkit.content import solution_module
from tests.conftest import ROOT

matplotlib.use("Agg")

UNITS = sorted((ROOT / "solutions").glob("unit*.py"))
LESSONS = [*UNITS, ROOT / "solutions/fast_cnn.py"]
LABS = [
    (path.stem, lab) for path in LESSONS for lab in re.findall(r"def (lab_\w+)", path.read_text())
]


@pytest.mark.parametrize(("unit", "lab"), LABS)
def test_lab_draws(course, unit, lab):
    import matplotlib.pyplot as plt

    plt.close("all")
    getattr(solution_module(course, unit), lab)(quick=True)
    assert plt.get_fignums()
    assert any(axes.has_data() or axes.texts for axes in plt.gcf().axes)


@pytest.mark.parametrize("unit", [path.stem for path in UNITS])
def test_docstring_examples(course, unit):
    failed, attempted = doctest.testmod(solution_module(course, unit))
    assert attempted
    assert not failed
