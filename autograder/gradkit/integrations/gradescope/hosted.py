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
from gradkit.records import ExerciseResult, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError

PLAN = "plan.json"
COURSE = "course"


class Plan(Struct):
    assignment: str | None
    exercises: list[str]
    secret: bytes


class _Deadline(Struct):
    due_date: datetime | None = None


class _User(Struct):
    assignment: _Deadline | None = None  # with this learner's extension


class _Metadata(Struct):
    created_at: datetime
    assignment: _Deadline | None = None
    users: list[_User] = []


def prepare(root: Path) -> tuple[Plan, SuiteStore]:
    """Also run when the image is built, so that the suites are recorded once."""
    plan = msgspec.json.decode((root / "source" / PLAN).read_bytes(), type=Plan)
    suites = SuiteStore(open_course(root / "source" / COURSE), plan.secret)
    for exercise in plan.exercises:
        suites[exercise]
    return plan, suites


def grade(root: Path) -> dict[str, Any]:
    """The content of results.json."""
    plan, suites = prepare(root)
    metadata_file = root / "submission_metadata.json"
    metadata = msgspec.json.decode(metadata_file.read_bytes(), type=_Metadata)
    submission = HandIn(Submission("learner", {}), folder_entries(root / "submission")).collect()
    setup = JudgeSetup(
        suites, protected=(root / "source" / PLAN, root / "submission", metadata_file)
    )
    [(_, result)] = judge_all(setup, [Job(submission, plan.exercises)], processes=1)
    return _results(suites, result, _lateness(suites.course, plan, metadata))


def _lateness(course: Course, plan: Plan, metadata: _Metadata) -> Lateness:
    """From the time of submission and never the clock, so that a regrade repeats."""
    assignment = find_assignment(course, plan.assignment) if plan.assignment else None
    deadlines = (metadata.assignment, *(user.assignment for user in metadata.users))
    dates = [each.due_date for each in deadlines if each and each.due_date]
    due = max(dates, default=assignment.due if assignment else None)
    if due is None:
        return ON_TIME
    policy = (assignment and assignment.late) or course.settings.late
    return lateness_at(metadata.created_at, due, policy)


def _results(suites: SuiteStore, result: SubmissionResult, lateness: Lateness) -> dict[str, Any]:
    ungraded = [each.id for each in result.exercises if each.score is None]
    lines = [note.text for note in result.notes]
    if ungraded:
        lines.insert(0, _could_not_grade(", ".join(ungraded)))
    results: dict[str, Any] = {
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": [_test(number, each) for number, each in enumerate(result.exercises, start=1)],
        "leaderboard": leaderboard(suites, result),
        "extra_data": {"could_not_grade": ungraded, "days_late": lateness.days},
    }
    if result.score is not None:
        results["score"] = round(result.score * (100 - lateness.percent) / 100, 2)
        if lateness.percent:
            lines.append(
                f"Late by {lateness.days} started day{'s' * (lateness.days != 1)}: "
                f"{lateness.percent:g}% is taken from {result.score:g} points."
            )
    return results | {"output": "\n".join(lines)}


def _could_not_grade(what: str) -> str:
    return f"Could not grade {what}. This is not a zero: submit again, or tell the course staff."


def _test(number: int, result: ExerciseResult) -> dict[str, Any]:
    test = {
        "number": str(number),
        "name": result.id,
        "status": "passed" if result.status == "passed" else "failed",
        "output": result.message,
        "output_format": "text",
        "extra_data": {"status": result.status, "mistakes": result.mistakes},
    }
    if result.score is None:
        return test | {"name": f"{result.id} (could not grade)"}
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
        results, status = {"output": _could_not_grade("this submission")}, 1
    (root / "results").mkdir(exist_ok=True)
    (root / "results/results.json").write_bytes(msgspec.json.encode(results))
    return status


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]))
    else:
        sys.exit(main(Path(sys.argv[2])))
