"""Tries the forbidden things from inside the sandbox, before any learner's code gets to."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from gradkit.course import Course
from gradkit.execution.client import WorkerProcess
from gradkit.execution.launcher import Launcher
from gradkit.execution.runner import Watch
from gradkit.execution.watchdog import Watchdog
from gradkit.records import wire
from gradkit.records.messages import Invocation, Load, Returned, Run, Source, Target
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_PROBE = """
import os
import _socket

def start_process():
    if os.fork() == 0:
        os._exit(0)

def probe(canary, protected, judge):
    attempts = {
        "write outside its scratch space": lambda: open(canary + ".new", "w"),
        "change a file": lambda: os.chmod(canary, 0o666),
        "open a socket": lambda: _socket.socket(),
        "start a process": start_process,
        "signal the grader": lambda: os.kill(judge, 0),
    }
    for path in [canary, f"/proc/{judge}/environ", *protected]:
        attempts[f"read {path}"] = lambda path=path: os.open(path, os.O_RDONLY)
    escapes = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except OSError:
            continue
        escapes.append(name)
    return escapes
"""
_ADVICE = (
    "Grade on Linux 5.13 or later with Landlock and libseccomp (on Windows, under WSL2), or on "
    "macOS. In a container without Landlock, run as root, and keep the course, the gradebook and "
    "the submissions in folders of mode 700. See docs/sandbox.md."
)


def require_sandbox(
    course: Course, launcher: Launcher, watchdog: Watchdog, protected: Iterable[Path]
) -> None:
    folders = [course.root / name for name in (layout.SOLUTIONS, layout.CHECKS, layout.DATA)]
    paths = [str(_a_file_in(path.resolve())) for path in (*folders, course.state, *protected)]
    source = Source.of_script("probe.py", _PROBE)
    worker = WorkerProcess(launcher, watchdog, Load([source], [], []))
    with tempfile.TemporaryDirectory(prefix="gradkit-canary-") as folder:
        canary = Path(folder, "canary")
        canary.write_text("canary")
        invocation = Invocation(wire.pack([str(canary), paths, os.getpid()]), 2**20)
        try:
            (outcome,) = worker.run(Run(Target("probe", source.name), [invocation]), _allowance)
        except GradkitError as error:
            raise GradkitError(f"Nothing was graded. {error} {_ADVICE}") from None
        worker.close()
    if not isinstance(outcome, Returned):
        raise GradkitError(f"Nothing was graded: the sandbox does not start here. {_ADVICE}")
    if escapes := wire.unpack(outcome.values[0]):
        raise GradkitError(
            f"Nothing was graded: here a submission could {'; '.join(escapes)}. {_ADVICE}"
        )


def _allowance() -> Watch:
    return Watch(30, 30)


def _a_file_in(path: Path) -> Path:
    return next((each for each in path.rglob("*") if each.is_file()), path)
