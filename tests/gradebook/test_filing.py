"""A download must change the marks of its own assignment, and of no other."""

import json

import pytest

from gradkit import grading
from gradkit.authoring.notebooks import notebook_of
from gradkit.authoring.stubs import stub_files
from gradkit.course import open_course
from gradkit.gradebook import Gradebook
from gradkit.gradebook.marks import class_marks
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.source.coverage import coverage_of
from tests.gradebook.classroom import (
    handed_in,
)

HW1, HW2, HW3, HW4 = range(4), range(4, 8), range(8, 10), range(10, 13)


@pytest.fixture
def book(course, tmp_path):
    with Gradebook(open_course(course.root, tmp_path / "state")) as book:
        yield book


def receive(book, tag, answered, learners="abc", source="folder", **choices):
    """Real stubs of every unit, and an answer in some. Nothing is judged."""
    files = {path.name: text.encode() for path, text in stub_files(book.course).items()}
    for number in answered:
        first = book.course.settings.units[number].exercises[0].id
        files[f"mine{number}.py"] = f"def {first}(x):\n    return x  # {tag}\n".encode()
    given = [Submission(each, files, source=source, source_id=each) for each in learners]
    return grading.receive(book, given, **choices)


def counting(book, assignment):
    return {m.learner.key: m.work_id for m in class_marks(book, assignment) if m.counted}


def works_in(batch):
    return {each.learner: each.work_id for each in batch.received}


def test_every_real_stub_is_seen_as_one_and_every_solution_as_an_answer(course):
    def seen(name, text):
        given = Submission("a", {name: text.encode()})
        return coverage_of(course, given, read_sources(given))

    stubs = {path.stem: text for path, text in stub_files(course).items()}
    for unit in course.settings.units:
        stub = stubs[unit.id]
        assert seen("a.py", stub) == (set(), {unit.id})
        assert seen("a.ipynb", json.dumps(notebook_of(stub))) == (set(), {unit.id})
        assert seen("a.py", stub.replace("raise NotImplementedError", "return 1", 1)).answered
        solution = (course.root / "solutions" / f"{unit.id}.py").read_text()
        assert seen("a.py", solution.replace("\n", "\r\n")).answered == {unit.id}


@pytest.mark.parametrize("source", ["folder", "canvas"])
@pytest.mark.parametrize("earlier", [[1], HW1])
@pytest.mark.parametrize("order", [(1, 3, 2), (2, 1, 3), (3, 2, 1)])
def test_homework_2_leaves_1_and_3_alone(book, source, earlier, order):
    downloads = {1: (HW1, "ab"), 2: ([*earlier, *HW2], "abc"), 3: (HW3, "ab")}
    batches = {n: receive(book, n, *downloads[n], source=source) for n in order}
    for number, batch in batches.items():
        assert counting(book, f"hw{number}") == works_in(batch)  # so c is missing from 1 and 3
    assert not counting(book, "hw4")


def test_an_imported_unit_does_not_start_its_assignment(book):
    batch = receive(book, "", [1, *HW2])
    assert not counting(book, "hw1")
    assert "files for hw1 change no marks" in batch.notes[0]


def test_the_whole_course_is_graded_on_all_of_it(book):
    receive(book, "old", range(13))
    batch = receive(book, "new", range(13))
    assert batch.received[0].exercises == list(book.course.points)
    assert all(counting(book, f"hw{n}") == works_in(batch) for n in (1, 2, 3, 4))
    straggler = receive(book, "", HW1, "z")
    assert counting(book, "hw1") == works_in(batch) | works_in(straggler)


def test_one_learner_working_ahead_or_behind(book):
    def work(learner, *texts):
        return handed_in(learner, *(f"def {name}(x):\n    return 1\n" for name in texts))

    before = grading.receive(book, [work("behind", "sigmoid"), work("a", "sigmoid")])
    usual = [work(each, "dense_forward") for each in "abc"]
    odd = [work("ahead", "dense_forward", "flatten"), work("behind", "relu")]
    notes = " ".join(grading.receive(book, usual + odd).notes)
    assert counting(book, "hw1") == works_in(before)
    assert (set(counting(book, "hw2")), counting(book, "hw3")) == ({*"abc", "ahead"}, {})
    assert "from behind" in notes
    assert "not graded for ahead" in notes


def test_a_truly_ambiguous_download_changes_nothing_until_it_is_settled(book):
    first, second = receive(book, 1, HW1), receive(book, 2, HW2)
    unclear = receive(book, 3, [*HW1, 4])
    assert "unclear" in unclear.notes[0]
    assert (counting(book, "hw1"), counting(book, "hw2")) == (works_in(first), works_in(second))
    receive(book, 3, [*HW1, 4], assignment="hw1")
    again = receive(book, 3, [*HW1, 4])
    assert (counting(book, "hw1"), counting(book, "hw2")) == (works_in(again), works_in(second))


def test_stubs_alone_and_a_misleading_name_replace_nothing(book):
    first = receive(book, 1, HW1)
    assert "No answers" in receive(book, 2, []).notes[0]
    assert "nobody has answered" in receive(book, 3, HW2, hint="hw1").notes[0]
    assert counting(book, "hw1") == works_in(first)


def test_a_helper_with_a_later_exercises_name_starts_no_assignment(book):
    own = "def dense_forward(x):\n    return x\n"
    helpers = (
        "def accuracy(x):\n    return 1\nclass Net:\n    def flatten(self):\n        return 1\n"
    )
    batch = grading.receive(
        book, [Submission("a", {"unit04_backprop.py": (own + helpers).encode()})]
    )
    assert batch.received[0].assignments == ["hw2"]


def test_a_class_that_works_ahead_keeps_its_marks_when_the_next_homework_comes(book):
    first = receive(book, 1, [*HW1, 4], source="canvas")
    second = receive(book, 2, [*HW1, *HW2], source="canvas")
    assert (counting(book, "hw1"), counting(book, "hw2")) == (works_in(first), works_in(second))
