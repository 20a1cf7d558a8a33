"""The sample class of `gradkit demo`. Its gradebook is kept apart from the real one."""

import random
import re
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from gradkit.authoring.recorder import checks_of
from gradkit.authoring.standalone import as_source
from gradkit.course import Course
from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.course.settings import Assignment
from gradkit.demo.samples import SampleClass, learner_ids
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import Signature, set_generated
from gradkit.gradebook.people import import_roster
from gradkit.intake.roster import RosterEntry
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.support import layout

CLASS_SIZE = 24
_FIRST_DEADLINE = datetime(2026, 9, 25, 17, tzinfo=UTC)
_SHARE_MISSING, _SHARE_LATE = 0.06, 0.12


def sample_course(course: Course) -> Course:
    """The same course with a deadline every two weeks, and a state folder of its own."""
    dated = tuple(
        replace(assignment, due=_FIRST_DEADLINE + timedelta(weeks=2 * index))
        for index, assignment in enumerate(assignments_of(course))
    )
    return Course(course.root, replace(course.settings, assignments=dated), course.state / "demo")


def new_sample_gradebook(course: Course) -> Gradebook:
    course.make_state()
    sample = sample_course(course)
    shutil.rmtree(sample.state, ignore_errors=True)
    book = Gradebook(sample)
    set_generated(book)
    roster = [
        RosterEntry(learner, f"Sample learner {learner[-2:]}", section=f"Lab {'AB'[index % 2]}")
        for index, learner in enumerate(learner_ids(CLASS_SIZE))
    ]
    import_roster(book, roster, Signature("gradkit demo", "a generated class"))
    return book


def sample_submissions(course: Course, assignment: Assignment) -> Iterator[Submission]:
    assert assignment.due
    draw = random.Random(assignment.id)
    exercises = exercises_of(course, assignment)
    if any(checks_of(course, exercise).trial for exercise in exercises):
        work = _two_learners(course, exercises)  # training takes seconds for each learner
    else:
        work = SampleClass(course, draw.randrange(2**32)).learners(exercises, CLASS_SIZE)
        work = (each for each in work if draw.random() > _SHARE_MISSING)
    model_answers = read_sources(Submission("", _encoded(_solutions(course)))).written
    for learner, files in work:
        for unit in course.units_in(assignment):
            for question in unit.written:
                answer = _first_sentences(model_answers.get(question.id, ""), draw.randint(1, 6))
                cell = f"%% [markdown]\n**Your answer ({question.id}):**\n{answer}"
                comment = re.sub(r"(?m)^", "# ", cell)
                files[f"{unit.id}.py"] = f"{files.get(f'{unit.id}.py', '')}\n\n{comment}\n"
        hours = draw.uniform(1, 50) * (1 if draw.random() < _SHARE_LATE else -1)
        yield Submission(
            learner, _encoded(files), submitted_at=assignment.due + timedelta(hours=hours)
        )


def _two_learners(course: Course, exercises: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """One has the course's own solutions, and the other has only begun the timed work."""
    first, second, *_ = learner_ids(CLASS_SIZE)
    yield first, _solutions(course)
    timed = [checks_of(course, each) for each in exercises if checks_of(course, each).timed]
    files = {
        f"{course.unit_of[function].id}.py": as_source(variant, function)
        for function in {checks.function for checks in timed} & course.points.keys()
        for variant in checks_of(course, function).variants[:1]
    }
    if files:
        yield second, files


def _solutions(course: Course) -> dict[str, str]:
    folder = course.root / layout.SOLUTIONS
    return {
        f"{u.id}.py": (folder / f"{u.id}.py").read_text("utf-8-sig") for u in course.settings.units
    }


def _first_sentences(text: str, count: int) -> str:
    return "".join(re.findall(r".+?(?:\.\s|\Z)", text, re.DOTALL)[:count]).strip()


def _encoded(files: dict[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}
