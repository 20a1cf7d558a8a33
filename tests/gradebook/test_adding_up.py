"""Each hand-in is laid over the earlier ones."""

from datetime import timedelta

import pytest

from gradkit import grading
from gradkit.gradebook import people, work
from gradkit.gradebook.layers import laid
from gradkit.gradebook.results import result_of
from gradkit.gradebook.sending import sending
from gradkit.grading.earlier_work import with_earlier_work
from gradkit.records.submission import Submission
from tests.gradebook.classroom import CUBES, DUE, IN_TURN, RIGHT, STAFF, TOTALS, WRITTEN, handed_in

ONE, TWO = "unit1_scaling.py", "unit2_totals.py"
TRIPLE, NEGATE = (part + "\n" for part in RIGHT.split("\n\n"))
STUBS = RIGHT.replace("return 3 * x", "raise NotImplementedError").replace("return -x", "pass")
BEGUN = "def negate(x):\n    y = x\n    raise NotImplementedError('negate')"
HELPED = "from helpers import K\n" + RIGHT.replace("3 * x", "K * x")


def sent(files, learner="ann", **about):
    return Submission(learner, {name: text.encode() for name, text in files.items()}, **about)


@pytest.mark.parametrize(
    ("earlier", "later", "points"),
    [
        ({ONE: CUBES}, {"Untitled3.py": TRIPLE}, 4),
        ({ONE: RIGHT}, {"Untitled3.py": CUBES}, 1),
        ({ONE: RIGHT}, {ONE: STUBS}, 4),
        ({ONE: CUBES}, {ONE: TRIPLE + BEGUN}, 4),
        ({"a.zip/src/w.py": HELPED, "a.zip/src/helpers.py": "K = 2"}, {"helpers-1.py": "K = 3"}, 4),
        ({"w.py": HELPED.replace("K *", "K +"), "helpers.py": "K = 3"}, {"v2/w (1).py": HELPED}, 4),
        ({"w.py": HELPED, "helpers.py": "K = 2"}, {"w.py": STUBS, "helpers.py": "K = 3"}, 4),
        ({"unit-1.py": TRIPLE}, {"unit-2.py": NEGATE}, 4),
        ({ONE: RIGHT}, {TWO: TOTALS + "def triple(x):\n    return 3 * x[0]\n", "n.py": NEGATE}, 4),
    ],
    ids=["any name", "newer wins", "stubs", "half a stub", "only a helper", "earlier helper",
         "kept answer, new helper", "no copies", "pasted as a helper"],
)  # fmt: skip
def test_the_newer_answer_wins_and_the_rest_stays(room, earlier, later, points):
    room.grade(
        sent(earlier, submitted_at=DUE),
        sent(later, submitted_at=DUE + timedelta(1)),
        assignment="first",
    )
    assert room.outcome("ann") == points


def test_the_best_state_holds_the_earlier_answers_too(room):
    room.set_deadline("best")
    room.grade(sent({ONE: CUBES}), sent({"fix.py": TRIPLE}))
    assert room.outcome("ann") == 4


def test_a_state_does_not_grow_with_each_new_version_of_a_file(room):
    versions = [
        sent({ONE: TRIPLE.replace("3", str(n)) + "def negate(x):\n    pass"}) for n in range(9)
    ]
    assert laid(room.book.course, versions).files == versions[-1].files


def test_canvas_file_ids_give_the_order(room):
    for number, text in [(902, TRIPLE), (901, CUBES)]:
        about = {"source": "canvas", "source_id": "7", "source_name": f"a_7_{number}_w.py"}
        room.grade(handed_in("7", text, sequence=number, **about))
    assert room.outcome("7") == 4


def test_withdrawing_and_merging_change_the_later_states(room):
    room.grade(sent({"a.py": TRIPLE}, "home"), sent({"b.py": NEGATE}))
    people.merge(room.book, *(people.find_learner(room.book, k) for k in ("home", "ann")), STAFF)
    grading.judge_queued(room.book, IN_TURN)
    assert room.outcome("ann") == 4
    room.decide("ann", "withdrawn", "1", True)
    assert room.outcome("ann") == 1


def test_a_written_answer_stays_and_its_mark_comes_back(room):
    room.grade(handed_in("ann", CUBES + WRITTEN))
    room.decide("ann", "score", "why_triple", 2)
    room.grade(handed_in("ann", RIGHT))
    assert room.outcome("ann") == 6
    assert sending(room.book, 2, result_of(room.book, 2, ["triple", "negate"])) == (
        (["part0.py"], [], [], ["triple", "negate"], ["why_triple"])
    )
    room.grade(handed_in("ann", RIGHT + WRITTEN.replace("Three", "Four")))
    room.decide("ann", "score", "why_triple", 0.5)
    assert room.outcome("ann") == 4.5
    room.decide("ann", "withdrawn", "3", True)
    assert room.outcome("ann") == 6


def test_a_later_document_does_not_hide_a_typed_answer(room):
    room.grade(handed_in("ann", RIGHT + WRITTEN))
    room.grade(Submission("ann", {}, attachments={"proof.pdf": b"%PDF-1.7"}), assignment="first")
    text = work.written_answers(room.book, [2], "why_triple")[2]
    assert ("proof.pdf" in text, "Three copies." in text, room.mark("ann").points) == (
        True,
        True,
        4,
    )


def test_what_earlier_assignments_lend(room):
    room.grade(sent({ONE: RIGHT, "helpers.py": "K = 3", "ahead.py": TOTALS}), assignment="first")
    code = "from unit1_scaling import triple\nimport ahead\nfrom helpers import K\n"
    room.grade(sent({TWO: code.replace("import ahead\n", "") + TOTALS.replace("3 *", "K *")}))
    assert room.outcome("ann", "second") == 4
    whole = with_earlier_work(room.book, 2, sent({TWO: code}), ["tripled_totals"])
    assert whole.files.keys() == {TWO, "helpers.py", ONE}


IMPORT = "from unit1_scaling import negate, triple\n"
CALLS = IMPORT + TOTALS.replace("3 * x[::step]", "triple(x)[::step]")
WRONG_NEGATE = RIGHT.replace("-x", "x")


@pytest.mark.parametrize("listed", ['same_as="triple"', "needs=[]"])
@pytest.mark.parametrize(
    ("earlier", "later", "status"),
    [
        (RIGHT, CALLS, "passed"),
        (WRONG_NEGATE, CALLS, "passed"),
        (WRONG_NEGATE, CALLS.replace("sum(0)", "max(0)"), "failed"),
        (CUBES, CALLS, "could_not_grade"),
        (STUBS, CALLS, "could_not_grade"),
        (NEGATE, CALLS, "could_not_grade"),
        (CUBES, CALLS.replace(IMPORT, "from unit1_scaling import negate\n" + CUBES), "failed"),
    ],
    ids=["right", "another is wrong", "own mistake", "wrong", "stub", "absent", "sent again"],
)
def test_a_function_that_is_not_lent_need_not_be_sent_again(room, listed, earlier, later, status):
    room.edit("autograder/checks/unit2_totals.py", 'needs=["triple"]', listed)
    room.grade(sent({ONE: earlier}), assignment="first")
    room.grade(sent({TWO: later}), assignment="second")
    assert room.mark("ann", "second").cell("tripled_totals").status == status


@pytest.mark.parametrize("earlier", [CUBES, STUBS])
def test_an_earlier_mistake_does_not_cost_again_where_the_function_is_lent(room, earlier):
    room.grade(sent({ONE: earlier}), assignment="first")
    room.grade(sent({TWO: CALLS}))
    assert room.outcome("ann", "second") == 4


def test_an_assignment_may_choose_its_own_attempt(room):
    room.edit("course.yml", "title: Scaling, ", "title: Scaling, counts: best, ")
    room.grade(sent({ONE: RIGHT}), sent({ONE: CUBES}))
    room.grade(sent({TWO: TOTALS}), sent({TWO: "def tripled_totals(x, step):\n    return 0"}))
    assert (room.outcome("ann"), room.outcome("ann", "second")) == (4, 0)
