"""Known mistakes are named when they are there, and general patterns when they are not."""

import pytest


def totals(rows="kept.sum(1)", columns="kept.sum(0)", kept="3 * x[::step]"):
    return f"def tripled_totals(x, step):\n    kept = {kept}\n    return {rows}, {columns}"


@pytest.mark.parametrize(
    ("source", "mistakes"),
    [
        (totals(kept="3 * x"), ["totals-ignore-step"]),
        (totals(rows="kept.mean(1)"), ["totals-average-rows"]),
        (totals("kept.mean(1)", kept="3 * x"), ["totals-ignore-step", "totals-average-rows"]),
        (totals("kept.mean(1)", "kept.max(0)"), ["totals-average-rows"]),
        (totals(rows="kept.max(1)"), []),
        (totals(rows="kept.sum(1) / 2"), []),  # a mean only where there are two columns
    ],
)
def test_known_mistakes(grade_dummy, source, mistakes):
    result = grade_dummy(source, "tripled_totals")["tripled_totals"]
    assert (result.status, result.mistakes) == ("failed", mistakes)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (totals(rows="kept.sum(1) / len(x)"), "`rows` is too small by a factor of N, the number"),
        (totals(columns="kept.sum(0) * 2"), "`columns` is too large by a factor of 2"),
        (totals(kept="3 * step * x[::step]"), "`step`"),
        (totals(rows="-kept.sum(1)"), "The sign of `rows` is flipped"),
        (totals(rows="kept.max(1)"), "Only `rows` is wrong"),
        (totals("kept.sum(0)", "kept.sum(1)"), "`columns` is returned in the place of `rows`"),
        (totals(rows="kept.sum(1, keepdims=True)"), "The values are right. Check `keepdims`"),
        (totals(kept="3 * x"), 'It is wrong only on the case "a step of 2 or more".'),
        (
            totals(kept="x @ x[0, :1]"),
            "line 2:  kept = x @ x[0, :1]\n  where x has shape (1, 3)",
        ),
        ("def tripled_totals(x, step): return x", "but should be (rows, columns)"),
        ("def negate(x): return -x if x > 0 else x", "want one value, and got a whole array"),
        ("def negate(x): return x ^ 2", "a power is written `**`"),
        ("def negate(x): return -x.mT", "is transposed"),
        ("def negate(x): return x * 0", "all zeros"),
        ("def negate(x): return 1 - x", "off by the same amount (+1)"),
        ("def negate(x): return -x[::-1]", "wrong places"),
        ("def negate(x): return (-x).astype(int)", "whole numbers"),
        ("def negate(x): return -x * 2.0 ** (x * 0 + 5000)", "Overflow"),
        ("def negate(x):\n y = 0 * x\n y[0] = -x[0]\n return y", "right for the first row only"),
        ("def negate(x):\n y = -x\n y[..., -1] = 0\n return y", "wrong only at the border"),
        ("def negate(x):\n x *= -1\n return x", "argument `x` is changed in place"),
    ],
)
def test_general_patterns(grade_dummy, source, words):
    exercise = source[4 : source.index("(")]
    assert words in grade_dummy(source, exercise)[exercise].message


def test_credit_follows_the_ideas(grade_dummy):
    def score(source):
        return grade_dummy(source, "tripled_totals")["tripled_totals"].score

    assert score(totals(kept="3 * x")) == 3
    assert score(totals(kept="x.__imul__(3)[::step]")) == 3.2
    assert score(totals(kept="0 * x")) == 0


def test_lists_and_single_precision_are_right(grade_dummy):
    source = totals("kept.sum(1).tolist()", "kept.astype('float32').sum(0)")
    assert grade_dummy(source, "tripled_totals")["tripled_totals"].status == "passed"


def test_a_slight_error_is_wrong(grade_dummy):
    assert grade_dummy("def triple(x): return 3.0015 * x", "triple")["triple"].score == 0


def test_answers_that_behave_alike_are_grouped(grade_dummy):
    bodies = ("x * x * 0.1", "x**2 / 10", "abs(x)")
    first, second, third = (
        grade_dummy(f"def triple(x): return {body}", "triple")["triple"].behaviour
        for body in bodies
    )
    assert first == second != third
