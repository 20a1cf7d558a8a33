"""Answers with several faults, or with one that no small edit repairs. They are our own."""

import pytest

from gradkit.judge import edit_chains
from gradkit.judge.judge import Judge
from gradkit.suite_store import SuiteStore
from tests.engine.test_locating import MEANS, lines_of, located

ADAM = """\
import numpy as np

def adam_step(w, grad, m, v, t, lr=0.001, beta1=0.9, beta2=0.999, eps=1e-8):
    m = beta1 * m + (1 - beta1) * grad
    v = beta2 * v + (1 - beta2) * grad**2
    mean = m / (1 - beta1**t)
    spread = np.sqrt(v / (1 - beta1**t))
    return w + lr * mean / (spread + eps), m, v
"""
POOLING = """\
import numpy as np

def max_pool_forward(x, size=2, stride=2):
    rows = (x.shape[2] - size) // stride + 1
    columns = (x.shape[3] - size) // stride + 1
    out = np.zeros((len(x), x.shape[1], rows, columns))
    for i, j in np.ndindex(rows, columns):
        top, left = i * stride, j * stride
        out[:, :, i, j] = x[:, :, top : top + size, left : left + size].max(axis=(2, 3))
    return out
"""
DENSE = """\
import numpy as np

def dense_backward(dout, x, w):
    dx, dw, db = None, None, None
    dx = dout @ w.T
    dw = x.T @ dout
    db = dout.sum(axis=0)
    return dx, dw, db
"""
UNRELATED = "np.cos(7 * {}) ** 3"


@pytest.fixture(scope="module")
def judge(course):
    with Judge(SuiteStore(course)) as opened:
        yield opened


def said(result):
    return "\n".join(x for each in result.explanation.suspects for x in (each.text, *each.details))


def test_a_slip_behind_a_crash_is_found(judge):
    code = MEANS.replace("np.zeros", "np.zeroes").replace("/ height", "/ width")
    result = located(judge, "column_means", code)
    assert lines_of(result) == [5, 12]
    assert "Two small changes make the check pass." in result.message


def test_slips_in_two_parts_are_found(judge):
    code = DENSE.replace("dout @ w.T", "-dout @ w.T").replace("dout.sum", "dout.max")
    assert sorted(lines_of(located(judge, "dense_backward", code))) == [5, 7]


def test_two_slips_that_spoil_the_same_values_are_found(judge):
    assert sorted(lines_of(located(judge, "adam_step", ADAM))) == [7, 8]


def test_a_slip_that_was_copied_is_one_slip(judge):
    code = """\
        import numpy as np
        def softmax(z):
            return np.exp(z - np.max(z)) / np.exp(z - np.max(z)).sum(axis=-1, keepdims=True)
    """
    assert "One small change makes" in said(located(judge, "softmax", code))


def test_a_repair_of_one_part_is_shown_and_the_other_part_is_traced(judge):
    code = DENSE.replace("dout @ w.T", "-dout @ w.T").replace(
        "x.T @", UNRELATED.format("x.T") + " @"
    )
    result = located(judge, "dense_backward", code)
    assert lines_of(result) == [5, 6]
    assert "puts part of it right" in said(result)
    assert "`dw` is wrong, and comes from this line." in said(result)


def test_a_part_that_comes_from_two_lines_is_shown_neither(judge):
    code = DENSE.replace("    dw = x.T", f"    y = {UNRELATED.format('x')}\n    dw = y.T")
    assert located(judge, "dense_backward", code).places == []


def test_a_known_mistake_behind_a_misspelling_is_named(judge):
    code = """\
        import numpy as np
        def softplus(z):
            grown = np.exp(z)
            return np.log(1 + grwon)
    """
    result = located(judge, "softplus", code)
    assert lines_of(result) == [4, 3]
    assert "Mistake: The exponential overflows" in said(result)
    assert result.mistakes == []


def test_a_mistake_that_an_edit_would_make_is_not_named(judge):
    """Dividing `truth` by the batch size mends the loss, and gives a known wrong gradient."""
    code = """\
        import numpy as np
        def softmax_cross_entropy(z, labels):
            e = np.exp(z - z.max(axis=1, keepdims=True))
            probs = e / e.sum(axis=1, keepdims=True)
            truth = np.eye(z.shape[1])[labels]
            return -np.sum(truth * np.log(probs)), probs - truth
    """
    result = located(judge, "softmax_cross_entropy", code)
    assert "Mistake" not in said(result)
    assert set(lines_of(result)) == {6}


def test_the_search_for_several_slips_ends_at_its_count(judge, monkeypatch):
    monkeypatch.setattr(edit_chains, "MAX_CALLS", 0)
    assert 7 not in lines_of(located(judge, "adam_step", ADAM))


def test_a_guard_against_valid_input_is_shown_with_its_condition(judge):
    guards = "".join(f"    assert (x.shape[{k}] - size) % stride == 0\n" for k in (2, 3))
    result = located(
        judge, "max_pool_forward", POOLING.replace("    rows =", guards + "    rows =")
    )
    assert lines_of(result) == [4]
    assert "refuses an input" in said(result)
    assert "One small change, repeated on similar lines further down, makes" in said(result)


@pytest.mark.parametrize(("right", "typo"), [("[k] == j", "[k] == i"), ("(labels)", "(label)")])
def test_slow_loops_on_a_large_case_do_not_hide_the_line(judge, right, typo):
    code = """\
        import numpy as np
        def confusion_matrix(predicted, labels, num_classes):
            table = np.zeros((num_classes, num_classes))
            for i in range(num_classes):
                for j in range(num_classes):
                    for k in range(len(labels)):
                        if labels[k] == i and predicted[k] == j:
                            table[i][j] += 1
            return table
    """
    result = located(judge, "confusion_matrix", code.replace(right, typo))
    assert typo in result.explanation.suspects[0].quote.source
    assert "One small change makes" in said(result) and result.score == 0.45


def test_the_lines_of_wrong_lengths_are_shown(judge):
    code = POOLING.replace("- size) // stride + 1", "+ 1) // size")
    result = located(judge, "max_pool_forward", code)
    assert lines_of(result) == [4, 5]
    assert "gives a length of" in said(result)


def test_the_line_that_changes_an_argument_is_shown(judge):
    code = "def relu_grad(z):\n    high = z > 0\n    z[~high] = 0\n    z[high] = 1\n    return z\n"
    assert lines_of(located(judge, "relu_grad", code)) == [3]


def test_what_a_crash_hides_is_read_from_the_code(judge):
    code = DENSE.replace("dout @ w.T", "np.linalg.cholesky(dout[0])").replace(
        "db = dout.sum(axis=0)", "pass"
    )
    words = said(located(judge, "dense_backward", code))
    assert "`db` is never worked out" in words and "`dw`" not in words
    assert "given for `w` is never used" in words and "`x`" not in words


def test_a_loop_that_cannot_end_is_shown(dummy_judge):
    code = """\
        def triple(x):
            total, count = x * 0, 0
            while count < 3:
                total = x.copy()
            return total
    """
    result = located(dummy_judge, "triple", code)
    assert (lines_of(result), "never ends" in said(result)) == ([3], True)


def test_a_missing_copy_is_shown_with_the_line_that_writes(judge):
    code = "def relu_backward(dout, z):\n    dz = dout\n    dz[z <= 0] = 0\n    return dz\n"
    assert lines_of(located(judge, "relu_backward", code)) == [2, 3]
