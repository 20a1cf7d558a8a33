"""A unit as an nbgrader source notebook."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from nbformat import NotebookNode, from_dict, v4

from gradkit.authoring.notebooks import notebook_of, notebook_with
from gradkit.authoring.regions import SOLUTION_REGION
from gradkit.course.nbgrader_layout import TESTS_MODULE, cell_id_for
from gradkit.course.settings import Unit
from gradkit.records.suite import Suite
from gradkit.source.definitions import top_level
from gradkit.source.written import ANSWER_HEADING, asks_for_output
from gradkit.support.errors import GradkitError

_LAB_GUARD = re.compile(r"""^(if __name__ == ["']__main__["']):""", re.MULTILINE)


def source_notebook(unit: Unit, script: str, suites: Sequence[Suite]) -> NotebookNode:
    """With a test cell for each of `suites`, and a marked cell for each written question."""
    notebook = notebook_of(script)
    _move_helpers_into_answers([cell for cell in notebook.cells if cell.cell_type == "code"])
    waiting = list(suites)
    cells, before = [], ""
    for number, cell in enumerate(each for each in notebook.cells if each.source.strip()):
        cells.append(_with_role(cell, unit, number, before))
        before = cell.source if cell.cell_type == "markdown" else ""
        if cell.cell_type == "code":
            cell.source = _LAB_GUARD.sub(rf"\1 and {TESTS_MODULE}.is_live():", cell.source)
            cells += _test_cells(cell, waiting)
    if waiting:
        raise GradkitError(f"No cell of {unit.id} defines {waiting[0].function} with `def`.")
    setup = v4.new_code_cell(f"import {TESTS_MODULE}  # also lets you import earlier notebooks")
    first_code = next((i for i, cell in enumerate(cells) if cell.cell_type == "code"), 0)
    cells.insert(first_code, _tagged(setup, "setup", locked=True))
    return notebook_with(cells)


def _with_role(cell: NotebookNode, unit: Unit, number: int, before: str) -> NotebookNode:
    """`before` is the text of the cell above, if that is prose."""
    is_output = cell.cell_type == "code" and asks_for_output(before, False)
    if "BEGIN SOLUTION" not in cell.source and not is_output:
        return cell
    prose = cell.source if cell.cell_type == "markdown" else ""
    heading = ANSWER_HEADING.search(before if is_output else prose)
    for question in unit.written:
        if heading and heading[1] == question.id:
            return _tagged(cell, question.id, solution=True, grade=True, points=question.points)
    if cell.cell_type != "code":
        raise GradkitError(
            f"{unit.id} has a solution in a text cell that belongs to none of its written "
            "questions. Start the cell with **Your answer (ID):**, and list ID under `written`."
        )
    return _tagged(cell, f"answer-{number}", solution=True)


def _test_cells(answer: NotebookNode, waiting: list[Suite]) -> Iterator[NotebookNode]:
    """Each holds only one call, since nbgrader prints a test's source in the feedback."""
    defined = [each.name for each in top_level(answer.source)]
    for suite in [each for each in waiting if each.function in defined]:
        waiting.remove(suite)
        cell = v4.new_code_cell(f'{TESTS_MODULE}.mark("{suite.id}")')
        yield _tagged(cell, cell_id_for(suite.id), grade=True, locked=True, points=suite.points)


def _tagged(cell: NotebookNode, grade_id: str, **role: Any) -> NotebookNode:
    plain = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}
    cell.metadata["nbgrader"] = from_dict({**plain, "grade_id": grade_id, **role})
    return cell


def _move_helpers_into_answers(cells: list[NotebookNode]) -> None:
    """nbgrader would turn the solution's private helpers into a top-level `raise`.

    Put just before the marker that ends a neighbouring answer, they vanish with that answer.
    """
    helpers = []
    for cell in cells:
        regions = [found for found in SOLUTION_REGION.finditer(cell.source) if not found["indent"]]
        helpers.append("\n\n".join(found["body"].strip("\n") for found in regions))
        for found in regions:
            cell.source = cell.source.replace(found[0], "").strip("\n")
    hosts = [i for i, cell in enumerate(cells) if cell.source.rstrip().endswith("END SOLUTION")]
    for index, helper in enumerate(helpers):
        if helper and hosts:
            host = cells[max((i for i in hosts if i <= index), default=hosts[0])]
            answer, _, marker = host.source.rstrip().rpartition("\n")
            host.source = f"{answer}\n\n\n{helper}\n{marker}"
        elif helper:
            raise GradkitError(
                "To hide a solution's helper functions from learners, nbgrader needs a cell in "
                "that unit whose last line is ### END SOLUTION."
            )
