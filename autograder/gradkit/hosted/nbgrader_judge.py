"""The judge behind an nbgrader notebook's test cells: a request a line in, a result a line out."""

import sys
from pathlib import Path

import msgspec

from gradkit import layout
from gradkit.course import Course, Settings, open_course
from gradkit.errors import GradkitError
from gradkit.hosted.nbgrader_kernel import Request, work_in
from gradkit.judge import Judge
from gradkit.launcher import Launcher
from gradkit.nbgrader_course import SUBMITTED
from gradkit.records import ExerciseResult
from gradkit.submission import Submission
from gradkit.suite import Suite
from gradkit.suites import Suites, read_suite, suite_path

# At the top of the nbgrader course. It is laid out as a course, so that the judge lends
# prerequisites from its solutions, but its checks are recordings and it holds no secret.
PRIVATE = "gradkit_private"


class _RecordedSuites(Suites):
    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.has_hidden_cases = True

    def _load(self, exercise: str) -> Suite:
        return read_suite(suite_path(self.course.root / layout.KIT_SUITES, exercise))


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
    suites = _hidden_suites(folder) if stage == "autograde" else Suites(open_course(folder))
    # A sandbox would protect nothing: nbgrader runs the same code in the kernel, unconfined.
    return Judge(suites, Launcher(suites.course.settings.limits, sandboxed=False))


def _hidden_suites(folder: Path) -> Suites:
    for parent in folder.parents:
        if (settings := parent / PRIVATE / layout.COURSE_FILE).is_file():
            decoded = msgspec.json.decode(settings.read_bytes(), type=Settings)
            return _RecordedSuites(Course(settings.parent, decoded))
    raise GradkitError(f"The folder {PRIVATE} is missing from the nbgrader course.")


def _result(judge: Judge, folder: Path, request: Request) -> ExerciseResult:
    home = folder.parent
    if judge.suites.has_hidden_cases:  # earlier assignments may never have been autograded
        home = judge.course.root.parent / SUBMITTED / home.name
    files = work_in(judge.course, folder, home)
    if request.cells is not None:
        unit = judge.course.unit_of[request.exercise].id
        files = {name: data for name, data in files.items() if unit not in name}
        cells = [{"source": cell} for cell in request.cells]
        files[f"{unit}.ipynb"] = msgspec.json.encode({"cells": cells})
    submission = Submission("learner", files)
    [result] = judge.judge(submission, [request.exercise]).exercises
    if result.stalled:  # a busy machine must not cost marks
        [result] = judge.judge(submission, [request.exercise]).exercises
    return result
