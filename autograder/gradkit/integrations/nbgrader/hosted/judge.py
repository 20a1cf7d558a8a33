"""The process that judges for an exported notebook. It answers each line of input with one."""

import sys
from pathlib import Path

import msgspec

from gradkit.course import Course, open_course
from gradkit.course.nbgrader_layout import PRIVATE, SUBMITTED
from gradkit.course.settings import Settings
from gradkit.execution.processes import ProcessRunner
from gradkit.integrations.nbgrader.hosted.kernel import Request, work_in
from gradkit.judge.judge import Judge
from gradkit.records import ExerciseResult
from gradkit.records.submission import Submission
from gradkit.source.local import read_work
from gradkit.suite_store import SuiteStore
from gradkit.support import layout
from gradkit.support.errors import GradkitError

SEED = "seed"


def serve(place: str, stage: str) -> None:
    folder, judge = Path(place), None
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    for line in sys.stdin.buffer:
        reply: ExerciseResult | str
        try:
            judge = judge or _judge_for(folder, stage)
            reply = _result(judge, folder, msgspec.json.decode(line, type=Request))
        except (GradkitError, OSError) as error:
            reply = str(error)
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()
    if judge:
        judge.close()


def _judge_for(folder: Path, stage: str) -> Judge:
    suites = _hidden_suites(folder) if stage == "autograde" else SuiteStore(open_course(folder))
    # A sandbox would protect nothing: nbgrader runs the same code in the kernel, unconfined.
    return Judge(suites, ProcessRunner(suites.course, sandboxed=False))


def _hidden_suites(folder: Path) -> SuiteStore:
    for parent in folder.parents:
        if (parent / PRIVATE).is_dir():
            break
    return hidden_suites(parent, folder.name)


def hidden_suites(top: Path, assignment: str) -> SuiteStore:
    if not (root := top / PRIVATE / assignment).is_dir():
        raise GradkitError(
            f"The folder {PRIVATE}/{assignment} is missing from the nbgrader course."
        )
    settings = msgspec.json.decode((root / layout.COURSE_FILE).read_bytes(), type=Settings)
    return SuiteStore(Course(root, settings), (root / SEED).read_bytes())


def _result(judge: Judge, folder: Path, request: Request) -> ExerciseResult:
    home = folder.parent
    if judge.suites.has_hidden_cases:  # earlier assignments may never have been autograded
        home = judge.course.root.parents[1] / SUBMITTED / home.name
    files = work_in(judge.course, folder, home)
    if request.cells is not None:
        unit = judge.course.unit_of[request.exercise].id
        others = {each.id for each in judge.course.settings.units} - {unit}
        # The cells replace the saved notebook and its copies, but no unit with a longer name.
        files = {n: data for n, data in files.items() if unit not in n or Path(n).stem in others}
        cells = [{"source": cell} for cell in request.cells]
        files[f"{unit}.ipynb"] = msgspec.json.encode({"cells": cells})
    submission = Submission(home.name, files, attachments=read_work(folder).attachments)
    return judge_with_retry(judge, submission, [request.exercise])[0]


def judge_with_retry(
    judge: Judge, submission: Submission, exercises: list[str]
) -> list[ExerciseResult]:
    """An exercise that stalls is judged again, since a busy machine must not cost marks."""
    return [
        judge.judge(submission, [each.id]).exercises[0] if each.stalled else each
        for each in judge.judge(submission, exercises).exercises
    ]
