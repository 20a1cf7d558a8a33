"""Grades one submission inside Gradescope's container, whose /autograder is the argument."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gradkit.course import Course, open_course
from gradkit.course.assignments import find_assignment
from gradkit.gradebook.lateness import ON_TIME, Lateness, lateness_at
from gradkit.grading.batch import Job, JudgeSetup, judge_all
from gradkit.grading.leaderboard import columns_for
from gradkit.intake.entries import folder_entries
from gradkit.intake.hand_in import HandIn
from gradkit.records import ExerciseResult, Note, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from gradkit.support.wording import counted

PLAN = "plan.json"
COURSE = "course"
_WAITING = "Waiting for staff"
_HOLDS_SHOWN_AT_ONCE = ("unread_file", "outside_code")  # these reveal nothing of a hidden case
_PUBLIC_ONLY = "The public cases are shown now, and the points once marks are published."


class Plan(Struct):
    assignment: str | None
    exercises: list[str]
    secret: bytes


class _Deadline(Struct):
    due_date: datetime | None = None


class _User(Struct):
    email: str | None = None
    sid: str | int | None = None
    assignment: _Deadline | None = None  # with this learner's extension


class _Metadata(Struct):
    created_at: datetime
    assignment: _Deadline | None = None
    users: list[_User] = []


def prepare(root: Path) -> tuple[Plan, SuiteStore, SuiteStore]:
    """Also run when the image is built, so that the suites are recorded once.

    The second store has no hidden cases.
    """
    plan = msgspec.json.decode((root / "source" / PLAN).read_bytes(), type=Plan)
    suites = SuiteStore(open_course(root / "source" / COURSE), plan.secret)
    public = SuiteStore(suites.course)
    for exercise in plan.exercises:
        suites[exercise], public[exercise]
    return plan, suites, public


def grade(root: Path) -> dict[str, Any]:
    """The content of results.json."""
    plan, suites, public = prepare(root)
    metadata_file = root / "submission_metadata.json"
    metadata = msgspec.json.decode(metadata_file.read_bytes(), type=_Metadata)
    ids = tuple(str(each) for user in metadata.users for each in (user.email, user.sid) if each)
    submission = HandIn(Submission("learner", {}), folder_entries(root / "submission")).collect()
    submission = msgspec.structs.replace(submission, known_as=ids)
    protected = (root / "source" / PLAN, root / "submission", metadata_file)

    def judged(store: SuiteStore, exercises: list[str]) -> SubmissionResult:
        jobs = [Job(submission, exercises)]
        [(_, result)] = judge_all(JudgeSetup(store, protected), jobs, processes=1)
        return result

    shown = judged(public, [each for each in plan.exercises if not public[each].is_slow])
    result = judged(suites, plan.exercises)
    return _results(suites, shown, result, _lateness(suites.course, plan, metadata))


def _lateness(course: Course, plan: Plan, metadata: _Metadata) -> Lateness:
    """Uses the time of submission and never the clock, so that a regrade gives the same mark."""
    assignment = find_assignment(course, plan.assignment) if plan.assignment else None
    deadlines = (metadata.assignment, *(user.assignment for user in metadata.users))
    dates = [each.due_date for each in deadlines if each and each.due_date]
    due = max(dates, default=assignment.due if assignment else None)
    if due is None:
        return ON_TIME
    policy = (assignment and assignment.late) or course.settings.late
    return lateness_at(metadata.created_at, due, policy)


def _results(
    suites: SuiteStore, shown: SubmissionResult, result: SubmissionResult, lateness: Lateness
) -> dict[str, Any]:
    """`shown` is from the public cases. Until marks are published, nothing else is visible.

    Gradescope requires a score, so one that waits for staff holds the points earned so far.
    """
    held = [each for each in result.exercises if each.score is None]
    unread = [each.id for each in held if each.hold and each.hold.reason in _HOLDS_SHOWN_AT_ONCE]
    lines = [_waiting(", ".join(unread))] * bool(unread) + [note.text for note in shown.notes]
    if lateness.percent:
        lines.append(
            f"Late by {counted(lateness.days or 0, 'started day')}: "
            f"{lateness.percent:g}% is taken from the points."
        )
    tests = [_public_test(each) for each in shown.exercises]
    if held:
        text = _waiting(", ".join(each.id for each in held))
        tests.append(_test(_WAITING, False, text, "after_published"))
    tests += [_marked_test(each, result.notes) for each in result.exercises]
    return {
        "score": round((result.score or 0) * (100 - lateness.percent) / 100, 2),
        "output": "\n".join([*lines, _PUBLIC_ONLY]),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "leaderboard": leaderboard(suites, result),
        "extra_data": {"could_not_grade": [each.id for each in held], "days_late": lateness.days},
    }


def _waiting(what: str) -> str:
    return (
        f"{_WAITING}: could not grade {what}. This is not a zero, and the score is not final. "
        "Submit again, or tell the course staff."
    )


def _test(name: str, passed: bool, output: str, visibility: str) -> dict[str, Any]:
    status = "passed" if passed else "failed"
    text = {"output": output, "output_format": "text"}
    return {"name": name, "status": status, "visibility": visibility, **text}


def _public_test(result: ExerciseResult) -> dict[str, Any]:
    return _test(f"{result.id} (public cases)", result.is_done, result.message, "visible")


def _marked_test(result: ExerciseResult, notes: list[Note]) -> dict[str, Any]:
    told = [note.text for note in notes if note.exercise == result.id]
    output = "\n".join(dict.fromkeys([result.message, *told]))
    test = _test(result.id, result.status == "passed", output, "after_published")
    test["extra_data"] = {"status": result.status, "mistakes": result.mistakes, "hold": result.hold}
    if result.score is None:
        return test | {"name": f"{result.id} (waits for staff)"}
    return test | {"score": result.score, "max_score": result.max_score}


def leaderboard(suites: SuiteStore, result: SubmissionResult) -> list[dict[str, Any]]:
    results, listed = {each.id: each for each in result.exercises}, []
    for column in columns_for(suites.course, [results]):
        if figure := column.figure(results):
            metric = column.metric
            value = 100 * figure.value if metric.percent else figure.value
            listed.append(
                {
                    "name": f"{column.exercise}: {metric.title}" + " (%)" * metric.percent,
                    "value": round(value, 2) if abs(value) >= 1 else float(f"{value:.4g}"),
                    **({"order": "asc"} if metric.best == "lowest" else {}),
                }
            )
    return listed


def main(root: Path) -> int:
    try:
        results, status = grade(root), 0
    except (GradkitError, OSError, msgspec.DecodeError) as error:
        print(error, file=sys.stderr)  # for staff: it may name the course's files
        results, status = {"score": 0, "output": _waiting("this submission")}, 1
    (root / "results").mkdir(exist_ok=True)
    (root / "results/results.json").write_bytes(msgspec.json.encode(results))
    return status


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]))
    else:
        sys.exit(main(Path(sys.argv[2])))
