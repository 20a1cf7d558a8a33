"""`solutions/fast_cnn.py` goes wherever the solutions go, and nowhere that learners do."""

import zipfile

import pytest

from gradkit.authoring.regions import SOLUTION_REGION, stub_text
from gradkit.authoring.stubs import stub_files
from gradkit.integrations.gradescope import export as gradescope
from gradkit.integrations.nbgrader import export as nbgrader
from gradkit.kit.release import release
from gradkit.support import layout

UNIT, LESSON = "unit11_mnist_cnn", "fast_cnn.py"
SECRET = b"a secret for tests"


@pytest.fixture(scope="module")
def lesson(course):
    return (course.root / layout.SOLUTIONS / LESSON).read_text("utf-8")


@pytest.fixture(scope="module")
def unit(course):
    return (course.root / layout.SOLUTIONS / f"{UNIT}.py").read_text("utf-8")


@pytest.fixture(scope="module")
def assignment(course):
    return next(each.id for each in course.settings.assignments if UNIT in each.units)


def answer_lines(script):
    """Those long enough to be nobody else's."""
    bodies = "".join(region["body"] for region in SOLUTION_REGION.finditer(script))
    lines = {line.strip() for line in bodies.splitlines()}
    return {line for line in lines if len(line) >= 40 and not line.startswith(("params:", ")"))}


def holders(folder, lines):
    """The scripts that hold one of the lines, and any file that has the lesson's name."""
    assert lines
    scripts = {path: path.read_text("utf-8") for path in folder.rglob("*.py")}
    assert scripts
    found = {path for path, text in scripts.items() if any(line in text for line in lines)}
    return {path.relative_to(folder).as_posix() for path in {*found, *folder.rglob("fast_cnn*")}}


def test_it_has_no_stub(course, lesson, unit):
    assert LESSON not in {path.name for path in stub_files(course)}
    assert not holders(course.root / layout.EXERCISES, answer_lines(lesson + unit))


def test_its_answers_are_marked_like_any_solution(lesson):
    stub = stub_text(lesson)
    assert "def _" not in stub
    assert stub.count("raise NotImplementedError") == 7  # one for each step


def test_the_judge_does_not_take_it_for_the_reference(course):
    assert LESSON not in {path.name for path in layout.solution_files(course.root)}


@pytest.mark.parametrize("line", [b"\xef\xbb\xbf### STAFF ONLY\r\n", b"x = 1\n### STAFF ONLY \n"])
def test_the_staff_only_line_counts_as_any_editor_saves_it(tmp_path, line):
    (tmp_path / "solutions").mkdir()
    (tmp_path / "solutions/key.py").write_bytes(line)
    (shared := tmp_path / "solutions/tools.py").write_text("x = '### STAFF ONLY'")
    assert layout.solution_files(tmp_path) == [shared]


def test_a_kit_with_released_solutions_gets_only_the_plain_answer(course, lesson, unit, tmp_path):
    release(course, tmp_path / "kit", solutions=[UNIT], undated=True)
    assert holders(tmp_path, answer_lines(unit)) == {f"kit/course/solutions/{UNIT}.py"}
    assert not holders(tmp_path, {line for line in answer_lines(lesson) if line not in unit})


def test_nbgrader_keeps_it_on_the_private_side(course, lesson, unit, assignment, tmp_path):
    nbgrader.write(course, SECRET, tmp_path, assignment)
    assert not holders(tmp_path / "source", answer_lines(lesson + unit))
    assert (tmp_path / nbgrader.PRIVATE / assignment / layout.SOLUTIONS / LESSON).is_file()


def test_the_wheel_and_gradescope_carry_it_with_the_solutions(course, assignment, tmp_path):
    assert course.root / layout.SOLUTIONS / LESSON in layout.course_files(course.root)
    gradescope.write(course, SECRET, tmp_path / "autograder.zip", assignment)
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        copies = [name for name in archive.namelist() if name.endswith(LESSON)]
    assert copies == [f"{gradescope.COURSE}/{layout.SOLUTIONS}/{LESSON}"]
