"""Both ways, with the real nbgrader and real kernels, on the dummy course."""

import csv
import shutil

import nbformat
import pytest

from gradkit.course.nbgrader_layout import CONFIG, PRIVATE, SANDBOX_LINE
from gradkit.intake import open_intake
from gradkit.integrations.nbgrader import export as export
from gradkit.integrations.nbgrader.hosted.judge import SEED
from gradkit.integrations.nbgrader.marks import write_back
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.conftest import make_dummy_course
from tests.peers.ordinary_course import nbgrader

api = pytest.importorskip("nbgrader.api")

SECRET = b"CANARY-SECRET"
NOTEBOOKS = {"first": "unit1_scaling.ipynb", "second": "unit2_totals.ipynb"}
LAB = """
# %%
if __name__ == "__main__":
    print("THE LAB " + "RAN", tripled_totals(triple(__import__("numpy").eye(2)), 1))
"""
HELPER = "### BEGIN SOLUTION\nTHREE = 3  # CANARY-HELPER\n### END SOLUTION\ndef triple"
# Looks through all that the kernel holds or can see in its folder, for any of the canaries.
SNOOP = """
import gc, os, pathlib, sys
seen = [repr(dict(os.environ)), repr(sys.argv), repr(sys.path), repr(list(sys.modules))]
seen += [x for o in gc.get_objects() for x in gc.get_referents(o) if isinstance(x, (str, bytes))]
seen += [p.read_bytes() for p in pathlib.Path().rglob("*") if p.is_file()]
text = b"".join(x if isinstance(x, bytes) else x.encode(errors="replace") for x in seen)
pathlib.Path("../../../snooped").write_bytes(text)
"""
ANSWERS = {
    # A warning, a helper that is defined after its test cell, and a wrong `negate`.
    ("ann", "first"): ["np.log(0); return times(x, 3)", "return x"],
    ("bo", "first"): ["print(x); return x**3", "while True: pass"],
    # Bo's `triple` is wrong, so it must be lent. This answer then earns partial credit.
    ("bo", "second"): ["return triple(x).sum(axis=1), triple(x).sum(axis=0)"],
}
EXPECTED = {
    ("ann", "triple"): 3,
    ("ann", "negate"): 0,
    ("bo", "triple"): 0,
    ("bo", "negate"): 0,
    ("bo", "tripled_totals"): 3,
}


def fill_in(path, bodies, *extra_cells):
    notebook = nbformat.read(path, 4)
    stubs = [cell for cell in notebook.cells if "raise NotImplementedError()" in cell.source]
    for cell, body in zip(stubs, bodies, strict=True):
        cell.source = cell.source.replace("raise NotImplementedError()", body)
    notebook.cells += [nbformat.v4.new_code_cell(code) for code in extra_cells]
    nbformat.write(notebook, path)


def gradebook(root):
    return api.Gradebook(f"sqlite:///{root / 'gradebook.db'}")


def auto_scores(root):
    with gradebook(root) as book:
        return {
            (grade.student.id, grade.name.removeprefix("test_")): grade.auto_score
            for grade in book.db.query(api.Grade)
        }


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_dummy_course(tmp_path_factory.mktemp("nbgrader") / "course")
    first, second = sorted((course.root / "solutions").glob("*.py"))
    first.write_text(first.read_text().replace("def triple", HELPER).replace("x, 3)", "x, THREE)"))
    second.write_text(second.read_text() + LAB)
    return course


@pytest.fixture(scope="module")
def collected(course):
    """Exported, released, and handed in."""
    root = course.root.parent / "collected"
    export.write(course, SECRET, root, None)
    nbgrader(root, "generate_assignment", "*")
    for (student, assignment), bodies in ANSWERS.items():
        folder = root / "submitted" / student / assignment
        shutil.copytree(root / "release" / assignment, folder)
        extra = ["def times(x, n):\n    return n * x", SNOOP] if student == "ann" else []
        fill_in(folder / NOTEBOOKS[assignment], bodies, *extra)
        (folder / "timestamp.txt").write_text("2031-03-04 17:05:09.123456 UTC")
        (folder / "submission_secret.txt").write_text(student)
    answered = root / "submitted/ann/first" / NOTEBOOKS["first"]
    answered.write_text(answered.read_text().replace("YOUR ANSWER HERE", "It is added thrice."))
    return root


@pytest.fixture(scope="module")
def autograded(collected):
    """With real kernels, as where the sandbox cannot run."""
    root = shutil.copytree(collected, collected.with_name("autograded"))
    (root / CONFIG).write_text((root / CONFIG).read_text().replace(SANDBOX_LINE, ""))
    nbgrader(root, "autograde", "*")
    nbgrader(root, "generate_feedback", "*")
    return root


def test_stock_nbgrader_gives_partial_credit_and_exports_it(autograded):
    written = {("ann", "why_triple"): None, ("bo", "why_triple"): 0}
    assert auto_scores(autograded) == EXPECTED | written
    nbgrader(autograded, "export")
    rows = csv.DictReader((autograded / "grades.csv").read_text().splitlines())
    scores = {(row["student_id"], row["assignment"]): float(row["score"]) for row in rows}
    assert scores["ann", "first"] == scores["bo", "second"] == 3


def test_by_default_nbgrader_grades_an_export_in_the_sandbox(collected, autograded, tmp_path):
    root = shutil.copytree(collected, tmp_path / "nbgrader")
    for student in ("eve", "renamed"):
        shutil.copytree(root / "release/first", root / "submitted" / student / "first")
    peek = f"open({str(root / PRIVATE / 'first' / SEED)!r}, 'rb').read(); return 3 * x"
    fill_in(root / "submitted/eve/first" / NOTEBOOKS["first"], [peek, "return -x"])
    fill_in(path := root / "submitted/renamed/first" / NOTEBOOKS["first"], ["return 3 * x"] * 2)
    path.rename(path.with_name("my work.ipynb"))
    nbgrader(root, "autograde", "*")
    scores = auto_scores(root)
    assert auto_scores(autograded).items() <= scores.items() and not (root / "snooped").exists()
    assert [scores["eve", "triple"], scores["eve", "negate"]] == [None, 1]
    assert scores["renamed", "triple"] == 3
    with gradebook(root) as book:
        assert book.find_grade("test_triple", "unit1_scaling", "first", "eve").needs_manual_grade
    assert "It cubes" in (root / "autograded/bo/first" / NOTEBOOKS["first"]).read_text()


def test_feedback_has_the_diagnoses_and_no_lab_ran(autograded):
    first, second = (page.read_text() for page in sorted(autograded.glob("feedback/bo/*/*.html")))
    assert "It cubes" in first and "It ignores the step" in second
    assert "Judged with the course" in second
    assert "THE LAB RAN" not in second and "most recent call last" not in first + second


def test_no_solution_or_hidden_case_gets_out(autograded, course):
    seed = (autograded / PRIVATE / "first" / SEED).read_bytes()
    suites = SuiteStore(course, seed, cached=False)
    hidden = [case for name in course.points for case in suites[name].cases if case.hidden]
    numbers = [x for case in hidden for x in case.arguments[0].flat]
    canaries = [b"CANARY-", b"np.negative(x)", b"Because three copies", b"def cubes", seed]
    canaries += [x.tobytes() for x in numbers]
    folders = ("release", "autograded", "feedback")
    paths = [p for folder in folders for p in (autograded / folder).rglob("*") if p.is_file()]
    assert len(numbers) > 100 and len(paths) > 100
    for path in [*paths, autograded / "snooped"]:
        data = path.read_bytes()
        assert not [canary for canary in canaries if canary in data], path
    outputs = [
        str(cell.get("outputs"))
        for path in autograded.glob("autograded/*/*/*.ipynb")
        for cell in nbformat.read(path, 4).cells
    ]
    assert "It cubes" in "".join(outputs)
    assert not [x for x in numbers if f"{abs(x):.8f}"[:7] in "".join(outputs)]
    assert b"NBGRADER_EXECUTION" in (autograded / "snooped").read_bytes()
    ours = {case.invocation.arguments for case in SuiteStore(course, SECRET)["triple"].cases}
    assert not ours & {case.invocation.arguments for case in hidden}


def test_a_student_validates_on_public_cases_with_their_earlier_notebook(collected, tmp_path):
    home = shutil.copytree(collected / "release", tmp_path / "home")
    fill_in(home / "first" / NOTEBOOKS["first"], ["return 3 * x", "return -x"])
    second = home / "second" / NOTEBOOKS["second"]
    fill_in(second, ANSWERS["bo", "second"])
    said = nbgrader(second.parent, "validate", second.name)
    assert "FAILED ON 1 CELL" in said and "It ignores the step" in said


def test_a_live_notebook_runs_labs_and_tests_what_was_typed(collected, tmp_path):
    from nbclient import NotebookClient

    home = shutil.copytree(collected / "release", tmp_path / "home")
    fill_in(home / "first" / NOTEBOOKS["first"], ["return 3 * x", "return -x"])
    unsaved = shutil.copy(home / "second" / NOTEBOOKS["second"], tmp_path)
    fill_in(unsaved, ["kept = triple(x[::step]); return kept.sum(axis=1), kept.sum(axis=0)"])
    notebook = nbformat.read(unsaved, 4)
    NotebookClient(notebook, resources={"metadata": {"path": home / "second"}}).execute()
    test, lab = notebook.cells[-2:]
    assert test.outputs[-1].data["text/plain"] == "4.0" and "THE LAB RAN" in lab.outputs[0].text


def test_the_source_notebooks_pass_their_own_tests(collected):
    assert "Success!" in nbgrader(collected, "validate", f"source/first/{NOTEBOOKS['first']}")


def test_grading_here_writes_the_same_marks_back(collected, autograded, course, gradkit, tmp_path):
    root = shutil.copytree(collected, tmp_path / "nbgrader")
    done = gradkit("grade", root, cwd=course.root)
    assert done.returncode == 0, done.stderr
    assert auto_scores(root) == auto_scores(autograded)
    assert "It cubes" in (root / "feedback/bo/first/unit1_scaling.html").read_text()
    (exchange := tmp_path / "exchange").mkdir()
    nbgrader(root, "release_feedback", "first", f"--Exchange.root={exchange}")
    assert len(list(exchange.rglob("*.html"))) == 2


def test_writing_back_keeps_staff_marks_and_never_zeroes_the_unreadable(
    collected, dummy_judge, tmp_path
):
    root = shutil.copytree(collected, tmp_path / "nbgrader")
    (root / "submitted/bo/first" / NOTEBOOKS["first"]).write_text("{ cut short")
    shutil.copytree(root / "submitted/ann/first", root / "submitted/ann/unreleased")

    def grade():
        with open_intake(root, dummy_judge.course) as intake:
            marks = [(each, dummy_judge.judge(each, ["triple"])) for each in intake]
        return write_back(root, dummy_judge.course, marks)

    grade()
    with gradebook(root) as book:
        book.find_grade("test_triple", "unit1_scaling", "first", "ann").manual_score = 1
        book.db.commit()
    assert any("generate_assignment unreleased" in line for line in grade())
    with gradebook(root) as book:
        ann, bo = (
            book.find_grade("test_triple", "unit1_scaling", "first", s) for s in ("ann", "bo")
        )
        assert (ann.auto_score, ann.score) == (3, 1)
        assert (bo.auto_score, bo.needs_manual_grade) == (None, True)
        assert book.find_submission("first", "ann").timestamp.hour == 17


def test_exporting_again_loses_no_edit(course, tmp_path):
    export.write(course, SECRET, tmp_path, "first")
    (tmp_path / "nbgrader_config.py").write_text("# mine\n")
    assert any("c.Execute.timeout" in line for line in export.write(course, SECRET, tmp_path, None))
    assert (tmp_path / "nbgrader_config.py").read_text() == "# mine\n"
    (tmp_path / "source/first" / NOTEBOOKS["first"]).write_text("edited")
    with pytest.raises(GradkitError, match="your edits"):
        export.write(course, SECRET, tmp_path, None)
