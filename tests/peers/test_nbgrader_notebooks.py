"""The real course's notebooks, through nbgrader's own release steps but without a kernel."""

import ast

import pytest

from gradkit.authoring.recorder import checks_of
from gradkit.authoring.regions import stub_text
from gradkit.integrations.nbgrader.notebook import source_notebook
from gradkit.records.suite import Suite

steps = pytest.importorskip("nbgrader.preprocessors")


def statements(code):
    lines = code.replace("NotImplementedError()", "NotImplementedError")
    lines = lines.replace(" and course_tests.is_live()", "")
    return sorted(
        text for node in ast.parse(lines).body if "course_tests" not in (text := ast.unparse(node))
    )


def code_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def test_each_source_is_the_solution_and_each_release_is_the_stub(course):
    for unit in course.settings.units:
        script = (course.root / "solutions" / f"{unit.id}.py").read_text("utf-8")
        suites = [
            Suite(
                id=item.id,
                function=checks_of(course, item.id).function or item.id,
                points=item.points,
                **{"parameters": [], "rtol": 0, "atol": 0, "cpu_seconds": 1},
            )
            for item in unit.exercises
        ]
        notebook = source_notebook(unit, script, suites)
        assert statements(code_of(notebook)) == statements(script)
        for step in (steps.CheckCellMetadata(), steps.ClearSolutions()):
            notebook, _ = step.preprocess(notebook, {})
        assert statements(code_of(notebook)) == statements(stub_text(script))
        assert code_of(notebook).count("__main__") == code_of(notebook).count("is_live()")
        points = sum(cell.metadata.get("nbgrader", {}).get("points", 0) for cell in notebook.cells)
        assert points == sum(item.points for item in unit.exercises + unit.written)
