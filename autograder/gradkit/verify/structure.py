"""Checks that a course's files agree with one another."""

import ast
from collections.abc import Iterator

from gradkit.authoring import Exercise, Question
from gradkit.authoring.materials import figures_in
from gradkit.authoring.regions import HEADING
from gradkit.authoring.scripts import Scripts
from gradkit.authoring.stubs import stub_files
from gradkit.content import checks_module
from gradkit.course import Course
from gradkit.course.settings import Unit
from gradkit.source.cells import read_cells
from gradkit.source.statement import Statement
from gradkit.source.written import ANSWER_HEADING, written_answers
from gradkit.support import layout
from gradkit.support.errors import GradkitError


def unit_problems(course: Course, unit: Unit) -> Iterator[str]:
    solution = course.root / layout.SOLUTIONS / f"{unit.id}.py"
    if not solution.is_file():
        yield f"{layout.SOLUTIONS}/{solution.name} is missing."
        return
    if solution not in layout.solution_files(course.root):
        yield f"{solution.name} is a unit, so it cannot have the line {layout.STAFF_ONLY}."
        return
    stubs = stub_files(course, [unit.id])
    for path, text in stubs.items():
        if not path.is_file() or path.read_text("utf-8") != text:
            yield f"{layout.EXERCISES}/{path.name} is out of date. Run: gradkit stubs"
    stub = stubs[course.root / layout.EXERCISES / solution.name]
    listed = {item.id for item in unit.exercises} | {*course.settings.given}
    try:
        list(figures_in(course, stub))
    except GradkitError as error:
        yield str(error)
    for node in ast.parse(stub).body:
        if (
            isinstance(node, ast.FunctionDef)
            and Statement(node).is_stub
            and node.name not in listed
        ):
            yield f"{node.name} has a solution but no entry in {layout.COURSE_FILE}."
    for question in {item.id for item in unit.written} - set(ANSWER_HEADING.findall(stub)):
        yield f"{unit.id} has no cell that starts **Your answer ({question}):**"
    for question in written_answers(read_cells(solution.name, stub.encode())[1]):
        yield (
            f"The lesson's text after the answer to {question} would count as part of that answer. "
            "Put a ## heading before it."
        )
    headings = set(HEADING.findall(stub))
    for checks in vars(checks_module(course, unit.id)).values():
        if isinstance(checks, Exercise):
            yield from _exercise_problems(checks, listed, headings)


def _exercise_problems(checks: Exercise, listed: set[str], headings: set[str]) -> Iterator[str]:
    if checks.id not in listed:
        yield f"{checks.id} has checks but no entry in {layout.COURSE_FILE}."
    if not (checks.hints or isinstance(checks, Question)):
        yield f"{checks.id} has no hints."
    if len({idea.name for idea in checks.ideas}) < len(checks.ideas):
        yield f"{checks.id} has two ideas with one name."
    mistakes = [each for family in checks.families for each in family.mistakes.values()]
    sections = {checks.section, *(each.section for each in (*mistakes, *checks.explains))}
    for section in sorted(sections - headings - {""}):
        yield f'{checks.id} cites the section "{section}", which its lesson lacks.'


def orphans(course: Course) -> Iterator[str]:
    scripts = Scripts(course)
    for path in sorted((course.root / layout.EXERCISES).glob("*.py")):
        if not (course.root / layout.SOLUTIONS / path.name).exists():
            yield f"{layout.EXERCISES}/{path.name} has no file of that name in {layout.SOLUTIONS}/."
    for path in layout.solution_files(course.root):
        if scripts.is_dropped(path.stem) and not scripts.has_checks(path.stem):
            yield f"{layout.SOLUTIONS}/{path.name} has no unit in {layout.COURSE_FILE}."
