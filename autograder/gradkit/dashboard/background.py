"""Runs slow tasks in other processes, so that they never hold up a page.

There are three queues, so that neither a learner's public results nor an export waits behind a
whole class's marks.
"""

import multiprocessing
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Literal

from gradkit.course import Course
from gradkit.dashboard import tasks
from gradkit.gradebook import Gradebook, results
from gradkit.grading import Options
from gradkit.support.errors import GradkitError
from gradkit.support.parallel import available_cores
from gradkit.support.progress import time_left

_RUNS_KEPT = 12


@dataclass(eq=False)
class Run:
    title: str
    task: Callable[..., list[str]]
    arguments: tuple[Any, ...]
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    done: int = 0
    total: int = 0
    is_training: bool = False
    time_left: str = ""
    lines: list[str] = field(default_factory=list)
    asked_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def is_over(self) -> bool:
        return self.state in ("done", "failed")


class TaskQueue:
    """One task at a time, in a process that is started when it is first needed."""

    def __init__(self, course: Course, processes: int) -> None:
        self._course, self._processes = course, processes
        self._runs: deque[Run] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._child: tuple[BaseProcess, Connection] | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def runs(self) -> list[Run]:
        with self._changed:
            return list(self._runs)

    def add(self, title: str, task: Callable[..., list[str]], *arguments: Any) -> Run:
        """Unless the same is waiting already."""
        with self._changed:
            same = [run for run in self._runs if (run.task, run.arguments) == (task, arguments)]
            if waiting := [run for run in same if run.state == "waiting"]:
                return waiting[0]
            over = [run for run in self._runs if run.is_over]
            for run in {*over[:-_RUNS_KEPT], *(run for run in same if run.is_over)}:
                self._runs.remove(run)
            self._runs.append(Run(title, task, arguments))
            self._changed.notify()
            return self._runs[-1]

    def close(self) -> None:
        """Whatever was cut short is still in the gradebook's queue."""
        with self._changed:
            self._closed = True
            self._changed.notify()
            if self._child:
                self._child[0].kill()
        self._thread.join()
        self._end_child()

    def _work(self) -> None:
        while run := self._next():
            try:
                succeeded = self._follow(run)
            except (EOFError, OSError) as error:
                self._end_child()
                succeeded, run.lines = False, [f"The grader stopped ({error!r}). No work is lost."]
            run.state = "done" if succeeded else "failed"

    def _next(self) -> Run | None:
        with self._changed:
            while not self._closed:
                if run := next((each for each in self._runs if each.state == "waiting"), None):
                    run.state = "running"
                    return run
                self._changed.wait()
        return None

    def _follow(self, run: Run) -> bool:
        pipe = self._pipe()
        pipe.send((run.task, run.arguments))
        started = time.monotonic()
        while (message := pipe.recv())[0] in ("progress", "training"):
            run.is_training |= message[0] == "training"
            run.done, run.total = message[1:]
            started = started if run.done else time.monotonic()
            run.time_left = time_left(run.done, run.total, time.monotonic() - started)
        run.lines = message[1]
        return message[0] == "done"

    def _pipe(self) -> Connection:
        if self._child and not self._child[0].is_alive():
            self._end_child()
        with self._changed:
            if self._closed:
                raise EOFError
            if not self._child:
                context = multiprocessing.get_context("spawn")  # forking is unsafe among threads
                ours, theirs = context.Pipe()
                arguments = (self._course, self._processes, theirs)
                process = context.Process(target=_serve_tasks, args=arguments)
                with theirs:
                    process.start()
                self._child = process, ours
            return self._child[1]

    def _end_child(self) -> None:
        with self._changed:
            child, self._child = self._child, None
        if child:
            child[0].kill()
            child[0].join()
            child[1].close()


def _serve_tasks(course: Course, processes: int, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    options = Options(
        processes,
        on_progress=lambda *figures: pipe.send(("progress", *figures)),
        on_training=lambda count: pipe.send(("training", 0, count)),
    )
    with suppress(EOFError, ConnectionError):  # the server has gone
        while True:
            task, arguments = pipe.recv()
            try:
                with Gradebook(course, create=False) as book:
                    outcome = "done", task(book, options, *arguments)
            except ConnectionError:
                raise
            except (GradkitError, OSError) as error:
                outcome = "failed", [str(error)]
            except Exception as error:
                traceback.print_exc()
                outcome = "failed", [f"The grader failed ({error!r}). No work is lost."]
            pipe.send(outcome)


class Background:
    def __init__(self, book: Gradebook, jobs: int | None) -> None:
        self._book = book
        self.marks = TaskQueue(book.course, jobs or max(available_cores() - 1, 1))
        self.public = TaskQueue(book.course, 1)
        self.exports = TaskQueue(book.course, 1)  # and comparisons of code

    @property
    def runs(self) -> list[Run]:
        """The newest first. Checks of public cases are of note only when they fail."""
        failed = [run for run in self.public.runs if run.state == "failed"]
        return sorted([*self.marks.runs, *failed], key=lambda run: run.asked_at, reverse=True)

    @property
    def is_busy(self) -> bool:
        return not all(run.is_over for run in self.marks.runs)

    @property
    def has_failed(self) -> bool:
        return any(run.state == "failed" for run in self.runs[:1])

    def grade_uploads(self) -> None:
        self.public.add("Checking uploads on the public cases", tasks.check_uploads)
        self.marks.add("Grading uploads and unfinished work", tasks.grade_queued)

    def grade_download(self, path: Path) -> None:
        self.marks.add(f"Grading {path.name}", tasks.grade_download, path)

    def resume(self) -> None:
        """Take up whatever the last server left."""
        for path in tasks.waiting_downloads(self._book.course):
            self.grade_download(path)
        if results.queue_length(self._book) or results.uploads_without_public_result(self._book):
            self.grade_uploads()

    def close(self) -> None:
        for queue in (self.marks, self.public, self.exports):
            queue.close()
