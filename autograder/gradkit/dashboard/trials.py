"""Trial runs of timed and training exercises, which a browser cannot check.

They use only what a kit's `check` knows, so there is nothing hidden to show, and no result is
stored. They have a queue of their own, so that no mark waits behind one.
"""

import threading
from datetime import UTC, datetime
from typing import NamedTuple

from werkzeug.exceptions import ServiceUnavailable, TooManyRequests

from gradkit.dashboard.background import Run, TaskQueue
from gradkit.gradebook import Gradebook, trial_runs
from gradkit.gradebook.versions import fresh_suites
from gradkit.grading import Options
from gradkit.grading.batch import JudgeSetup
from gradkit.records.submission import Submission
from gradkit.report.page import render_card
from gradkit.support.wording import counted

MAX_IN_LINE = 30


class Trial(NamedTuple):
    id: int
    exercise: str
    files: dict[str, bytes]
    run: Run  # once it is done, its lines are the status and the card


class Trials:
    def __init__(self, book: Gradebook) -> None:
        self._book = book
        self._queue = TaskQueue(book.course, 1)
        self._latest: dict[int, Trial] = {}  # by learner
        self._asking = threading.Lock()

    def ask(self, learner_id: int, exercise: str, work: Submission) -> Trial:
        """Asking again for the one that is under way, as after a reload, joins it."""
        with self._asking:
            if (last := self._latest.get(learner_id)) and not last.run.is_over:
                if (last.exercise, last.files) == (exercise, work.files):
                    return last
                raise TooManyRequests(
                    f"Your trial run of {last.exercise} has not ended yet. Try again when it has."
                )
            self._require_room(learner_id)
            number = trial_runs.begin(self._book, learner_id, exercise)
            run = self._queue.add(f"Trial run of {exercise}", _try, number, exercise, work)
            trial = self._latest[learner_id] = Trial(number, exercise, work.files, run)
            return trial

    def find(self, learner_id: int, number: int) -> Trial | None:
        last = self._latest.get(learner_id)
        return last if last and last.id == number else None

    def ahead_of(self, trial: Trial) -> int:
        line = self._line()
        return line.index(trial.run) if trial.run in line else 0

    @property
    def failure(self) -> list[str]:
        """For staff: why the server could not run the latest one, if it could not."""
        over = [run for run in self._queue.runs if run.is_over]
        return over[-1].lines if over and over[-1].state == "failed" else []

    def close(self) -> None:
        self._queue.close()

    def _line(self) -> list[Run]:
        return [run for run in self._queue.runs if not run.is_over]

    def _require_room(self, learner_id: int) -> None:
        if allowed_at := trial_runs.next_allowed(self._book, learner_id):
            minutes = int((allowed_at - datetime.now(UTC)).total_seconds()) // 60 + 1
            raise TooManyRequests(
                f"You have had {trial_runs.PER_HOUR} trial runs within an hour. Try again in"
                f" {counted(minutes, 'minute')}. You can hand in at any time.",
                retry_after=60 * minutes,
            )
        if len(self._line()) >= MAX_IN_LINE:
            raise ServiceUnavailable(
                f"{MAX_IN_LINE} trial runs are in line already. Try again in a few minutes."
            )


def _try(
    book: Gradebook, options: Options, number: int, exercise: str, work: Submission
) -> list[str]:
    with JudgeSetup(fresh_suites(book, hidden=False), sandboxed=True).judge() as judge:
        [result] = judge.judge(work, [exercise]).exercises
        if kept := judge.kept.get(exercise):
            trial_runs.keep(book, number, kept)
    return [result.status, str(render_card(result, styles=False))]
