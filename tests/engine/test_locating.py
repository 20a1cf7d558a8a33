"""The search for a wrong answer's line. The answers here are our own, on the real course."""

import textwrap

import pytest

from gradkit.diagnosis.slips import with_suspects
from gradkit.judge import edit_search
from gradkit.judge.judge import Judge
from gradkit.judge.locating import find_suspects
from gradkit.records import Place
from gradkit.records.submission import Submission
from gradkit.report.page import render_card
from gradkit.report.terminal import result_text, suspects_text
from gradkit.suite_store import SuiteStore

MEANS = """\
import numpy as np

def column_means(x):
    height, width = x.shape
    means = np.zeros(width)
    for c in range(width):
        running = 0.0
        r = 0
        while r < height:
            running += x[r, c]
            r += 1
        means[c] = running / height
    return means
"""
SIZE = """\
def conv_output_size(size, kernel, stride=1, pad=0):
    room = size + 2 * pad - kernel
    return room // stride + 1
"""
LEAKY = "def leaky_relu(z, slope=0.01):\n    return z * (z > 0) + slope * z * (z <= 0)\n"
PENALTY = """\
import numpy as np
from tools import squares

def l2_penalty(w, lam):
    return lam * np.sum(squares(w))
"""


@pytest.fixture(scope="module")
def judge(course):
    with Judge(SuiteStore(course)) as opened:
        yield opened


def located(judge, exercise, files):
    files = {"a.py": files} if isinstance(files, str) else files
    work = Submission("", {name: textwrap.dedent(text).encode() for name, text in files.items()})
    [verdict] = judge.judge(work, [exercise]).exercises
    assert verdict.status != "passed"
    assert verdict.places == []
    result = with_suspects(verdict, find_suspects(judge, work, verdict))
    assert (result.score, result.status) == (verdict.score, verdict.status)
    return result


def lines_of(result):
    return [place.line for place in result.places]


@pytest.mark.parametrize(
    ("right", "typo", "line", "words"),
    [
        ("x[r, c]", "x[r, r]", 10, "indices"),
        ("running / height", "running / width", 12, "names"),
        ("running / height", "running / hieght", 12, "names"),
        ("running += x", "running -= x", 10, "operators"),
        ("running += x", "running = x", 10, "assigned"),
        ("running = 0.0", "running = 1.0", 7, "numbers"),
        ("r < height", "r <= height", 9, "comparison"),
        ("np.zeros(width)", "np.zeroes(width)", 5, "functions"),
        ("in range(width)", "in width", 6, "step is missing"),
        ("    return means", "        return means", 13, "indentation"),
        ("    return means", "    print(means)", 13, "returned"),
        ("running / height", "running", 12, "missing term"),
        ("    height, width", "    é = 'é'; width, height", 4, "order"),
    ],
)
def test_a_typo_is_shown_its_line_and_kind_but_not_its_fix(judge, right, typo, line, words):
    result = located(judge, "column_means", MEANS.replace(right, typo))
    assert result.places == [Place("a.py", None, line)]
    [suspect] = result.explanation.suspects
    assert words in suspect.text
    assert result.message.startswith(suspect.text)
    assert suspect.quote.source == MEANS.replace(right, typo).split("\n")[line - 1].strip()


def test_the_cause_is_shown_and_not_the_crash_downstream(judge):
    result = located(judge, "column_means", MEANS.replace("zeros(width)", "zeros(width - 1)"))
    assert lines_of(result) == [5]
    assert "line 12" in result.message


def test_a_misspelling_is_blamed_where_it_is_read(judge):
    code = MEANS.replace("    return means", "    means = np.array(means)\n    return maens")
    assert lines_of(located(judge, "column_means", code)) == [14]


def test_a_crash_gives_the_indices_of_the_loops_around_it(judge):
    code = """
        def column_means(x):
            for unrelated in range(7):
                pass
            for i in range(2):
                for j, _ in enumerate(x):
                    if (i, j) == (1, 0):
                        raise ValueError("no")
    """
    result = located(judge, "column_means", code)
    assert "when i = 1, j = 0\n" in result.message
    assert result.places == []


def test_a_slip_is_found_in_another_file_and_in_a_constant(judge):
    tools = "def squares(w):\n    return w * 2\n"
    files = {"a.py": PENALTY, "tools.py": tools}
    assert located(judge, "l2_penalty", files).places == [Place("tools.py", None, 2)]
    files["tools.py"] = "POWER = 3\n\n" + tools.replace("* 2", "** POWER")
    assert located(judge, "l2_penalty", files).places == [Place("tools.py", None, 1)]


@pytest.mark.parametrize(
    "extra",
    [
        "if height > 0:\n        means = means[::-1] + 5",
        "for _ in range(1):\n        means = np.sort(means) + 5",
        "means = means * height",
    ],
)
def test_an_edit_that_only_switches_code_off_shows_nothing(judge, extra):
    code = MEANS.replace("    return means", f"    {extra}\n    return means")
    assert located(judge, "column_means", code).places == []


def test_two_lines_that_are_equally_likely_show_nothing(judge):
    code = "def gradient_step(w, grad, lr):\n    step = 0.0 - lr * grad\n    return w - step\n"
    assert located(judge, "gradient_step", code).places == []


@pytest.mark.parametrize(
    ("exercise", "code", "words"),
    [
        ("conv_output_size", SIZE.replace("size, kernel,", "kernel, size,"), "another order"),
        ("conv_output_size", SIZE.replace("(size,", "(self, size,"), "another order"),
        ("conv_output_size", SIZE.replace(", stride=1, pad=0", ""), "too few"),
        ("leaky_relu", LEAKY.replace("0.01", "0.1"), "default value of `slope`"),
        ("leaky_relu", LEAKY.replace("=0.01", ""), "`slope` has lost"),
    ],
)
def test_a_changed_signature_is_noticed(judge, exercise, code, words):
    result = located(judge, exercise, code)
    assert (lines_of(result), words in result.message) == ([1], True)


def test_an_unchanged_signature_is_not_blamed_for_names_swapped_in_the_body(judge):
    code = "def gradient_step(w, grad, lr):\n    return grad - lr * w\n"
    assert lines_of(located(judge, "gradient_step", code)) == [2]


def test_a_reused_loop_variable_is_noticed(judge):
    code = """\
        def column_means(x):
            sums = [0.0] * len(x[0])
            for i in range(len(x[0])):
                for i in range(len(x)):
                    sums[i] += x[i][i]
            return [total / len(x) for total in sums]
    """
    result = located(judge, "column_means", code)
    assert (lines_of(result), "takes over a variable" in result.message) == ([4], True)
    result = located(judge, "column_means", code.replace("total /", "np.cos(total) * 7 /"))
    assert (result.places, "line 4 takes over `i`" in result.message) == ([], True)


def test_a_syntax_error_and_a_misspelling_need_no_repair(judge):
    assert lines_of(located(judge, "column_means", MEANS.replace("< height:", "< height"))) == [9]
    two_slips = MEANS.replace("np.zeros", "np.nought").replace("/ height", "** 0.3 - 7.5")
    assert lines_of(located(judge, "column_means", two_slips)) == [5]


def test_a_missing_import_is_not_blamed_on_the_line_that_needs_it(judge):
    result = located(judge, "column_means", MEANS.replace("import numpy as np", ""))
    assert (result.places, "Check the `import` line" in result.message) == ([], True)


@pytest.mark.parametrize("typo", ["x[r, cc]", "x[r, c"], ids=["crash", "syntax"])
def test_a_line_is_quoted_once(judge, typo):
    work = Submission("", {"a.py": MEANS.replace("x[r, c]", typo).encode()})
    [verdict] = judge.judge(work, ["column_means"]).exercises
    suspects = find_suspects(judge, work, verdict)
    result = with_suspects(verdict, suspects)
    in_terminal = result_text(verdict) + suspects_text(verdict, suspects)
    assert lines_of(result) == [10]
    for shown in (result.message, render_card(result), in_terminal):
        assert shown.count(f"running += {typo}") == 1
        assert shown.count("Python cannot read") <= 1


def test_the_search_ends_at_its_count(judge, monkeypatch):
    monkeypatch.setattr(edit_search, "MAX_EDITS", 2)
    assert located(judge, "column_means", MEANS.replace("/ height", "")).places == []


def test_an_endless_answer_with_endless_edits_is_searched_in_the_sandbox(dummy_judge):
    code = """\
        def triple(x):
            total, count = 0, 0
            while count < 3:
                total = total + x
                count + 1
            return total
    """
    result = located(dummy_judge, "triple", code)
    assert (result.status, lines_of(result)) == ("timeout", [5])
