"""Questions are marked without their keys ever reaching a learner."""

import json
import re

import msgspec
import pytest

from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.kinds.conftest import blocks, checked, write_course

CHOICE, OWN = "A multiple-choice question", "A question with each learner's own numbers"
NUMBER = 'from gradkit.authoring import Question\nq = Question("q", within=WITHIN)'
BARE = """from gradkit.authoring import *
q = Exercise("q")
q.idea("the answer")(lambda rng: call())"""


def own_answer(example, learner, bias=True):
    asked = checked(example, f"def layer_size(): return {learner!r}, None")
    assert asked.status == "not_attempted"
    n, m = map(int, re.search(r"n = (\d+), m = (\d+)", asked.message).groups())
    return f"def layer_size(): return {learner!r}, {n * m + m * bias}"


def test_the_pages_choice_right_wrong_and_empty(example):
    question = example(CHOICE)
    assert question.grade(question.solution).score == 4
    wrong = question.grade(question.changed('return "b"', 'return "a"'))
    assert (wrong.score, wrong.mistakes) == (0, ["sigmoid-steepest"])
    assert question.grade(question.stub).status == "not_attempted"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        *[(each, 4) for each in ('" B"', '"(b)"', '["b"]', '"b."')],
        *[(each, 0) for each in ('"c"', '"a, b"', '["a", "b", "c"]', "None", '""', "...")],
        *[(each, None) for each in ('"tanh"', "b", "2", '{"b"}', '"b or c"', "'b")],
    ],
)
def test_a_choice_is_read_in_any_spelling_or_else_waits(example, body, outcome):
    assert example(CHOICE).grade(f"def steepest_at_zero():\n    return {body}").score == outcome


def test_an_answer_that_is_no_function_waits(example):
    assert example(CHOICE).grade('steepest_at_zero = "b"').hold.reason == "unclear_answer"


def test_numbers(made):
    question = made("def q(): return 0.25", NUMBER.replace("WITHIN", "0.01"))
    answers = {"0.26": 4, "0.24": 4, '"1/4"': 4, "0.261": 0, "0,25": None, '"25%"': None}
    assert {x: question.grade(f"def q(): return {x}").score for x in answers} == answers
    cells = [{"source": each} for each in ("n = 4", "def q(): return 1 / n", "n = len(str(99))")]
    assert question.grade({"a.ipynb": json.dumps({"cells": cells})}).hold.reason == "other_cell"


def test_a_large_whole_number_must_be_exact(made):
    question = made("def q(): return 175_000_012_288", NUMBER.replace("WITHIN", "None"))
    answers = {"175_000_012_288": 4, "175_000_012_288 / 49 * 49": 4, "175_000_012_287": 0}
    assert {x: question.grade(f"def q(): return {x}").score for x in answers} == answers


def test_a_fraction_needs_a_tolerance(tmp_path):
    course = write_course(tmp_path, "def q(): return 1 / 3", NUMBER.replace("WITHIN", "None"))
    with pytest.raises(GradkitError, match="needs `within`"):
        SuiteStore(course)["q"]


@pytest.mark.parametrize("kind", ["choice", "number", "bare", "own"])
def test_what_a_kit_holds_does_not_depend_on_the_key(tmp_path, kind):
    (choice, choices), (own, draw) = blocks(CHOICE, "python"), blocks(OWN, "python")
    versions = {
        "choice": [
            (choice, choices),
            (choice.replace('return "b"', 'return "a"'), choices.replace('"a"', '"c"')),
        ],
        "number": [(f"def q(): return {x}", NUMBER.replace("WITHIN", f"{x / 9}")) for x in (1, 70)],
        "bare": [(f"def q(): return {x}", BARE) for x in ("'b'", 1234)],
        "own": [(own, draw), (own, draw.replace("n * m + m", "n + m"))],
    }[kind]
    courses = [write_course(tmp_path / str(at), *texts) for at, texts in enumerate(versions)]
    first, second = (SuiteStore(each).portable(*each.points) for each in courses)
    assert msgspec.msgpack.encode(first) == msgspec.msgpack.encode(second)


def test_check_says_the_same_of_right_and_wrong(example):
    right, wrong = (checked(example(CHOICE), f"def steepest_at_zero(): return '{x}'") for x in "ba")
    assert (right.status, right.score) == ("answered", None)
    assert msgspec.json.encode(right).replace(b"is b", b"is a") == msgspec.json.encode(wrong)
    unclear = checked(example(CHOICE), "def steepest_at_zero(): return 'tanh'")
    assert unclear.status == "failed" and 'Return one of "a", "b", "c"' in unclear.message


def test_an_exercise_without_arguments_is_marked_as_a_question(made):
    question = made("def q(): return 1234", BARE)
    answers = {"1234": 4, "1234.0": 4, "1235": 0, '"1234"': None}
    assert {x: question.grade(f"def q(): return {x}").score for x in answers} == answers
    assert "1234" not in question.grade("def q(): return 1").message


def test_the_pages_own_numbers_right_wrong_and_empty(example):
    question = example(OWN)
    assert question.grade(own_answer(question, " Learner")).score == 4
    assert question.grade(own_answer(question, "learner", bias=False)).mistakes == ["no-bias"]
    assert question.grade(question.stub).status == "not_attempted"
    assert question.grade(question.changed("39668", "None")).status == "not_attempted"
    assert question.grade("def layer_size(): return 12").hold.reason == "unclear_answer"


def test_another_id_waits_until_the_roster_knows_it(example, gradkit, tmp_path):
    course = write_course(tmp_path / "course", *blocks(OWN, "python"))
    anns = own_answer(example(OWN), "ann@example.edu")
    for learner, code in {"ann": anns, "bob": anns, "cy": own_answer(example(OWN), "cy")}.items():
        (tmp_path / "class" / learner).mkdir(parents=True)
        (tmp_path / "class" / learner / "lesson.py").write_text(code)

    def scores():
        run = gradkit("grade", tmp_path / "class", "--assignment=hw", "--json", cwd=course.root)
        results = json.loads(run.stdout)["submissions"]
        return {each["learner"]: each["exercises"][0]["score"] for each in results}

    assert scores() == {"ann": None, "bob": None, "cy": 4}
    roster = tmp_path / "roster.csv"  # invented people
    roster.write_text("id,name,email\nann,Ann A,Ann@example.edu\nbob,Bob B,bob@example.edu\n")
    assert gradkit("gradebook", "roster", roster, cwd=course.root).returncode == 0
    assert scores() == {"ann": 4, "bob": None, "cy": 4}
