import re

from gradkit.authoring.stubs import stub_files
from gradkit.grading.similarity import MOST_HOLDERS, Comparer, Crowd, functions_of
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from tests.dashboard.support import ODD, ORIGINAL, RENAMED, RIGHT


def submission(text):
    return Submission("someone", {"work.py": text.encode()})


def pairs(texts, starter=()):
    found = Comparer(starter).compare(enumerate(map(submission, texts))).pairs
    return [(pair.first, pair.second) for pair in found]


def test_renaming_and_comments_do_not_hide_a_copy():
    assert pairs([ORIGINAL, RIGHT, ODD + RENAMED, ODD]) == [(0, 2)]


def test_variables_named_like_builtins_do_not_hide_a_copy():
    copy = ORIGINAL
    names = {"seen": "input", "total": "self", "rows": "type", "row": "id", "limit": "match"}
    for name, builtin in names.items():
        copy = re.sub(rf"\b{name}\b", builtin, copy)
    [pair] = Comparer([]).compare(enumerate(map(submission, [ORIGINAL, copy]))).pairs
    assert pair.share == 1


def test_a_class_that_copied_the_solution_or_one_another_is_listed():
    work = list(enumerate(map(submission, [RIGHT, *[RENAMED + RENAMED.replace("max", "-")] * 12])))
    everyone_else = list(range(1, 13))
    assert Comparer([], [submission(ORIGINAL)]).compare(work).crowds == [Crowd(everyone_else, True)]
    assert Comparer([], [submission(RIGHT)]).compare(work).crowds == [Crowd(everyone_else, False)]
    assert Comparer([]).compare(work[:3]).crowds == []


def test_a_copy_of_the_courses_shortest_solutions_is_listed_and_its_stubs_are_not(course):
    stubs = {path.name: text for path, text in stub_files(course).items()}
    names = [f"{unit}.py" for unit in course.settings.assignments[0].units]
    solved = Submission("", {n: (course.root / "solutions" / n).read_bytes() for n in names})
    untouched = Submission("", {name: stubs[name].encode() for name in names})
    found = Comparer(stubs.values(), [solved]).compare(enumerate([solved, untouched] * 9))
    assert found.crowds == [Crowd(list(range(0, 18, 2)), True)]


def test_starter_code_short_functions_and_the_usual_answer_are_ignored():
    assert pairs([ORIGINAL, ORIGINAL], starter=[ORIGINAL]) == []
    short = "".join(f"def f{n}(x):\n    return (x * {n} + {n}) ** {n} - [{n}]\n" for n in range(99))
    assert pairs([short, short]) == []
    assert pairs([ORIGINAL] * (MOST_HOLDERS + 1)) == []


def test_the_matching_lines_are_marked():
    padded = RENAMED.replace("# mine\n", '\n    """Two lines\n    of words."""\n', 1)
    first, second = submission(ORIGINAL), submission(padded)
    comparer = Comparer([])
    is_unusual = comparer.compare(enumerate([first, second])).is_unusual
    [(left, right)] = comparer.side_by_side(first, second, is_unusual)
    assert set(range(2, 10)) <= set(left.shared_lines)
    assert max(right.shared_lines) == 11


def test_functions_are_found_in_code_that_does_not_parse():
    text = "def a(\n    x,\n):\n# why\n    return (\n\nprint(1)\ndef b(): pass\n"
    found = functions_of(read_sources(submission(text)).sources)
    assert [(each.name, each.text) for each in found] == [
        ("a", "def a(\n    x,\n):\n# why\n    return ("),
        ("b", "def b(): pass"),
    ]
