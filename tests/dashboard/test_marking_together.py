"""A small run of `benchmarks.marking`."""

from benchmarks.marking import mark_together
from gradkit.gradebook import Gradebook


def test_markers_in_real_browsers_neither_clash_nor_lose_a_mark(dummy_course):
    with Gradebook(dummy_course) as book:
        given, clashes, lost = mark_together(book, answers=11, markers=2)
    assert (len(given), clashes, lost) == (11, 0, 0)
    assert len({each.marker for each in given}) > 1
