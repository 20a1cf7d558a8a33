import nbformat
import pytest

from gradkit.course import open_course
from gradkit.kit.release import release
from gradkit.learner.reset import restore
from gradkit.support.errors import GradkitError
from tests.conftest import make_dummy_course


def reset(kit, function, **options):
    course = open_course(kit.root)
    return list(restore(course, kit.exercises, course.unit_of[function], [function], **options))


@pytest.mark.parametrize("suffix", [".py", ".ipynb"])
@pytest.mark.parametrize("body", ["return x**3", "return (x *", 's = """\nat the margin\n"""'])
def test_one_stub_returns_and_a_backup_is_kept(kit, suffix, body):
    name = f"unit1_scaling{suffix}"
    kit.answer(name, "negate", "return -x")
    wanted = kit.work()[name]
    kit.answer(name, "triple", body)
    mine = kit.work()[name]
    reset(kit, "triple")
    assert [path.read_bytes() for path in kit.root.glob(".gradkit/backups/*/*")] == [mine]
    if suffix == ".py":
        assert kit.work()[name] == wanted
    else:
        assert nbformat.reads(kit.work()[name], 4) == nbformat.reads(wanted, 4)


def test_later_copies_go_and_windows_line_ends_stay(kit):
    script = kit.exercises / "unit1_scaling.py"
    stub = script.read_bytes().replace(b"\n", b"\r\n")
    script.write_bytes(stub + b"def triple(x):\r\n    return x\r\ntriple = lambda x: 1\r\n")
    assert kit.run("reset", "triple").returncode == 0
    assert script.read_bytes() == stub
    assert "Nothing was changed" in reset(kit, "triple")[0]


def test_in_a_course_the_stub_comes_from_a_solution_as_notepad_saves_it(tmp_path):
    course = make_dummy_course(tmp_path / "course")
    solution, script = (course.root / f"{x}/unit1_scaling.py" for x in ("solutions", "exercises"))
    stub = script.read_bytes()
    script.write_bytes(stub + b"def triple(x):\n    return x\n")
    solution.write_bytes(b"\xef\xbb\xbf" + solution.read_bytes())
    list(restore(course, script.parent, course.unit_of["triple"], ["triple"]))
    assert script.read_bytes() == stub


def test_a_deleted_function_comes_back(kit):
    (kit.exercises / "unit1_scaling.py").write_text("import numpy as np\n")
    nbformat.write(nbformat.v4.new_notebook(), kit.exercises / "unit1_scaling.ipynb")
    reset(kit, "triple")
    nbformat.validate(nbformat.read(kit.exercises / "unit1_scaling.ipynb", 4))
    assert all(b"def triple" in data for name, data in kit.work().items() if "unit1" in name)


def test_an_nbgrader_test_cell_shifts_nothing(kit):
    path = kit.exercises / "unit1_scaling.ipynb"
    test = nbformat.v4.new_code_cell("assert True")
    test.metadata.nbgrader = {"grade": True, "solution": False}
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(0, test)
    nbformat.write(notebook, path)
    kit.answer(path.name, "triple", "return x**3")
    reset(kit, "triple")
    assert nbformat.read(path, 4) == notebook


def test_a_damaged_notebook_is_left_alone(kit):
    kit.answer("unit1_scaling.py", "triple", "return x")
    (kit.exercises / "unit1_scaling.ipynb").write_text('{"cells": [')
    before = kit.work()
    with pytest.raises(GradkitError, match="cannot be read"):
        reset(kit, "triple")
    assert kit.work() == before


def test_a_released_solution_is_adopted_with_its_helpers(dummy_course, kit_at, tmp_path):
    source = dummy_course.root / "solutions/unit1_scaling.py"
    helper = "\n# %%\n### BEGIN SOLUTION\ndef _three():\n    return 3\n### END SOLUTION\n"
    source.write_text(source.read_text().replace("(x, 3)", "(x, _three())") + helper)
    release(dummy_course, tmp_path / "kit", solutions=["1"], undated=True)
    kit = kit_at(tmp_path / "kit")
    kit.answer("unit1_scaling.ipynb", "triple", "return x**3")
    assert kit.run("reset", "triple", "--solution").returncode == 0
    assert kit.statuses("1") == {"triple": "passed", "negate": "not_attempted"}
    assert b"_three" not in kit.work()["unit1_scaling.py"]
    with pytest.raises(GradkitError, match="not been released"):
        reset(kit, "tripled_totals", solution=True)
