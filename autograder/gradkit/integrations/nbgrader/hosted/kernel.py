"""What the test cells of an nbgrader notebook call.

This runs in the learner's kernel, so it never loads a hidden case or a solution. The judge does,
in a process of its own.
"""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import msgspec
from msgspec import Struct

from gradkit.course import Course, open_course
from gradkit.course.nbgrader_layout import earlier_files
from gradkit.execution.loading.units import serve_units
from gradkit.records import ExerciseResult
from gradkit.records.messages import Source
from gradkit.records.submission import Submission
from gradkit.report.terminal import result_text
from gradkit.source.cells import read_sources
from gradkit.source.local import read_work
from gradkit.support import engine
from gradkit.support.errors import GradkitError

_COLUMNS = 96
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]);"
    "from gradkit.integrations.nbgrader.hosted.judge import serve; serve(*sys.argv[2:])"
)


class Request(Struct):
    exercise: str
    cells: list[str] | None = None  # those run so far, in place of the notebook as it was saved


def is_live() -> bool:
    """Whether a person is running the notebook, and not nbgrader."""
    return "NBGRADER_EXECUTION" not in os.environ


class TestCells:
    """Answers the test cells of the notebooks in one assignment's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stage = os.environ.get("NBGRADER_EXECUTION", "live")
        self._judge: subprocess.Popen[bytes] | None = None

    def mark(self, exercise: str) -> float:
        """Print the feedback, and give the points as nbgrader reads partial credit."""
        result = self._ask(Request(exercise, _cells_run() if self.stage == "live" else None))
        if result.score is None and not result.is_done:  # nbgrader knows only points and errors
            raise GradkitError(f"Could not grade {exercise}; staff must mark it. {result.message}")
        # Of a failed cell, `nbgrader validate` shows only what went to stderr.
        complains = self.stage == "validate" and not result.is_done
        print(feedback_text(result), file=sys.stderr if complains else sys.stdout)
        return float(result.score or 0)

    def _ask(self, request: Request) -> ExerciseResult:
        judge = self._judge = self._judge or self._start()
        assert judge.stdin and judge.stdout
        try:
            judge.stdin.write(msgspec.json.encode(request) + b"\n")
            judge.stdin.flush()
            reply = msgspec.json.decode(judge.stdout.readline(), type=ExerciseResult | str)
        except BaseException as error:  # after an interrupt, its answer would go to the next cell
            self._judge = None
            judge.kill()
            with contextlib.suppress(OSError):
                judge.communicate()
            if not isinstance(error, OSError | msgspec.DecodeError):
                raise
            reply = "The judge stopped. Its message is in the log of Jupyter or nbgrader."
        if isinstance(reply, str):
            raise GradkitError(f"Could not grade {request.exercise}. {reply}")
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        installed = str(engine.PACKAGE.parent)
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _START, installed, str(self.folder), self.stage],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=sys.__stderr__,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )


def feedback_text(result: ExerciseResult) -> str:
    """The result as text, wrapped because nbgrader's feedback page cuts long lines off."""
    return "\n".join(
        textwrap.fill(line, _COLUMNS, subsequent_indent=" " * (len(line) - len(line.lstrip())))
        for line in result_text(result).splitlines()
    )


def _cells_run() -> list[str] | None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return list(shell.history_manager.input_hist_raw) if shell else None


def work_in(course: Course, folder: Path, home: Path) -> dict[str, bytes]:
    """An assignment's files, and the earlier notebooks from the folders in `home`."""
    paths = (home.joinpath(*place) for place in earlier_files(course, folder.name))
    earlier = {path.name: path.read_bytes() for path in paths if path.is_file()}
    return earlier | read_work(folder).files


def import_units_from(folder: Path) -> None:
    """Lets `from unit01_neurons import sigmoid` read that notebook, without running its labs."""
    course = open_course(folder)
    units = [unit.id for unit in course.settings.units]

    def read() -> list[Source]:
        return read_sources(Submission("learner", work_in(course, folder, folder.parent))).sources

    serve_units(units, folder, read)
