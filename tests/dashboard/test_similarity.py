from gradkit.grading.similarity import MOST_HOLDERS, Comparer, functions_in
from gradkit.records.submission import Submission
from tests.dashboard.support import ODD, ORIGINAL, RENAMED, RIGHT


def submission(text):
    return Submission("someone", {"work.py": text.encode()})


def pairs(texts, starter=()):
    found, _ = Comparer(starter).pairs(enumerate(map(submission, texts)))
    return [(pair.first, pair.second) for pair in found]


def test_renaming_and_comments_do_not_hide_a_copy():
    assert pairs([ORIGINAL, RIGHT, ODD + RENAMED, ODD]) == [(0, 2)]


def test_starter_code_short_functions_and_the_usual_answer_are_ignored():
    assert pairs([ORIGINAL, ORIGINAL], starter=[ORIGINAL]) == []
    short = "".join(f"def f{n}(x):\n    return (x * {n} + {n}) ** {n} - [{n}]\n" for n in range(99))
    assert pairs([short, short]) == []
    assert pairs([ORIGINAL] * (MOST_HOLDERS + 1)) == []


def test_the_matching_lines_are_marked():
    padded = RENAMED.replace("# mine\n", '\n    """Two lines\n    of words."""\n', 1)
    first, second = submission(ORIGINAL), submission(padded)
    comparer = Comparer([])
    _, is_unusual = comparer.pairs(enumerate([first, second]))
    [(left, right)] = comparer.side_by_side(first, second, is_unusual)
    assert set(range(2, 10)) <= set(left.shared_lines)
    assert max(right.shared_lines) == 11


def test_functions_are_found_in_code_that_does_not_parse():
    text = "def a(\n    x,\n):\n# why\n    return (\n\nprint(1)\ndef b(): pass\n"
    assert [(each.name, each.text) for each in functions_in(submission(text))] == [
        ("a", "def a(\n    x,\n):\n# why\n    return ("),
        ("b", "def b(): pass"),
    ]
