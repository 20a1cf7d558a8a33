"""One assignment for gradkit, stock nbgrader and otter-grader, with the same submissions.

The peers get what their users would write: plain assertions, on the same cases as gradkit's, in
one public and one hidden test for each function.
"""

import json
import zipfile
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell, new_notebook

from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.authoring.standalone import as_source
from gradkit.course import Course
from gradkit.demo.samples import SampleClass
from gradkit.suite_store import SuiteStore

EXERCISES = (
    *("sigmoid_grad", "softmax", "cross_entropy"),
    *("dense_backward", "conv2d_forward", "max_pool_forward"),
)
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def assertions(suites: SuiteStore, exercise: str, hidden: bool) -> str:
    def literal(value: Any) -> str:
        return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)

    suite, lines = suites[exercise], []
    for case in (case for case in suite.cases if case.hidden == hidden):
        right = case.right_results[0]
        lines.append(f"got = {exercise}({', '.join(map(literal, case.arguments))})")
        parts = enumerate(right) if isinstance(right, tuple) else [(None, right)]
        for index, part in parts:
            got = "got" if index is None else f"got[{index}]"
            lines.append(f"np.testing.assert_allclose({got}, {literal(part)}, 1e-4, 1e-5)")
    return "\n".join(lines)


def _cell(source: str, name: str, is_test: bool) -> Any:
    flags = {"grade": is_test, "solution": not is_test, "locked": is_test, "grade_id": name}
    points = {"points": 1} if is_test else {}
    return new_code_cell(source, metadata={"nbgrader": {"schema_version": 3, **flags, **points}})


def _solution(course: Course, exercise: str) -> str:
    return as_source(reference_of(course, checks_of(course, exercise)), exercise)


def write_nbgrader_source(course: Course, folder: Path) -> None:
    suites = SuiteStore(course, b"for the peers", cached=False)
    earlier = {name for each in EXERCISES for name in suites[each].needs} - set(EXERCISES)
    given = [_solution(course, name) for name in course.points if name in earlier]
    cells = [new_code_cell("\n".join(["import numpy as np", *given]))]
    for name in EXERCISES:
        solution = f"### BEGIN SOLUTION\n{_solution(course, name)}### END SOLUTION"
        hidden = f"### BEGIN HIDDEN TESTS\n{assertions(suites, name, True)}\n### END HIDDEN TESTS"
        cells.append(_cell(solution, name, is_test=False))
        cells.append(_cell(assertions(suites, name, False), f"{name}_public", is_test=True))
        cells.append(_cell(hidden, f"{name}_hidden", is_test=True))
    (folder / "source/hw").mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), folder / "source/hw/hw.ipynb")


def write_class(course: Course, released: Path, folder: Path, size: int, seed: int) -> None:
    """Each learner's copy of the released notebook, with generated answers, right and wrong."""
    notebook = json.loads(released.read_text())
    cells = {
        cell["metadata"].get("nbgrader", {}).get("grade_id"): cell for cell in notebook["cells"]
    }
    for learner, answers in SampleClass(course, seed).answers(EXERCISES, size):
        for exercise, statements in answers.items():
            own = [each for each in statements if not each.startswith("from unit")]
            cells[exercise]["source"] = "\n\n".join([f"# {learner}", *own])
        (folder / learner / "hw").mkdir(parents=True)
        (folder / learner / "hw/hw.ipynb").write_text(json.dumps(notebook))


def write_otter_autograder(course: Course, path: Path) -> None:
    suites = SuiteStore(course, b"for the peers", cached=False)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("otter_config.json", "{}")
        for name in EXERCISES:
            lines = ["from otter.test_files import test_case", "OK_FORMAT = False", f"{name=}"]
            for hidden in (False, True):
                body = assertions(suites, name, hidden).replace("\n", "\n    ")
                lines.append(f"@test_case(points=1, {hidden=})")
                lines.append(f"def test_{hidden:d}(np, {name}):\n    {body}")
            archive.writestr(f"tests/{name}.py", "\n".join(lines))
