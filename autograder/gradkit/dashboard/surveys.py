"""Keeps each assignment's survey current, so that a page seldom waits for a whole class."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gradkit.course import Assignment
from gradkit.dashboard.survey import Survey
from gradkit.errors import GradkitError
from gradkit.gradebook import Gradebook
from gradkit.gradebook.assignments import assignments_of
from gradkit.gradebook.audit import Signature
from gradkit.gradebook.decisions import Change, decide
from gradkit.gradebook.marks import class_marks, mark_of

# While uploads and results pour in, a survey serves for this many times as long as it took to read,
# so that summing up a large class cannot crowd out the pages. It is read again half-way through.
_PATIENCE = 40
_POLL_SECONDS = 0.5
_WATCHED_SECONDS = 900  # after staff last opened the assignment


class _Kept(NamedTuple):
    survey: Survey
    changes: int  # the gradebook's count of writes when it was read
    renew_at: float = 0
    good_until: float = 0

    def serves(self, changes: int) -> bool:
        return self.changes == changes or time.monotonic() < self.good_until


class Surveys:
    def __init__(self, book: Gradebook) -> None:
        self.book = book
        self._kept: dict[str, _Kept] = {}
        self._opened_at = dict.fromkeys(assignments_of(book.course), time.monotonic())
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._renewer = threading.Thread(target=self._keep_current, daemon=True)
        self._renewer.start()

    def of(self, assignment: Assignment) -> Survey:
        self._opened_at[assignment] = time.monotonic()
        with self._lock:
            kept = self._kept.get(assignment.id)
            if not (kept and kept.serves(self.book.fact("changes"))):
                kept = self._kept[assignment.id] = self._read(assignment, ahead=False)
            return kept.survey

    def expire(self) -> None:
        """Have the next page show every write so far."""
        with self._lock:
            self._kept = {name: _Kept(old.survey, old.changes) for name, old in self._kept.items()}

    def decide(self, changes: Sequence[Change], by: Signature) -> None:
        """Save decisions about one assignment. The next page shows them."""
        if not changes:
            return
        assignment, learners = changes[0].assignment, {change.learner_id for change in changes}
        try:
            decide(self.book, changes, by)
        finally:
            self.expire()  # after a conflict, too, the editor must see what is there now
        if len(learners) > 1:
            return
        with self._lock:
            mark, now = mark_of(self.book, assignment, min(learners)), self.book.fact("changes")
            for name, kept in self._kept.items():
                if kept.changes + 1 == now:  # nothing else has been written
                    survey = kept.survey.with_mark(mark) if name == assignment else kept.survey
                    self._kept[name] = _Kept(survey, now)

    def close(self) -> None:
        self._closed.set()
        self._renewer.join()

    def _read(self, assignment: Assignment, ahead: bool) -> _Kept:
        changes, started = self.book.fact("changes"), time.thread_time()
        survey = Survey(self.book, assignment, class_marks(self.book, assignment.id))
        if ahead:
            survey.prepare()
        span, now = _PATIENCE * (time.thread_time() - started), time.monotonic()
        return _Kept(survey, changes, now + span / 2, now + span)

    def _keep_current(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            for assignment, opened_at in list(self._opened_at.items()):
                if time.monotonic() < opened_at + _WATCHED_SECONDS:
                    with suppress(GradkitError):  # a page will meet the same fault, and show it
                        self._renew(assignment)

    def _renew(self, assignment: Assignment) -> None:
        with self._lock:
            old = self._kept.get(assignment.id)
        if old and (old.changes == self.book.fact("changes") or time.monotonic() < old.renew_at):
            return
        new = self._read(assignment, ahead=True)
        with self._lock:
            # Staff's own change may have come meanwhile, and must not be hidden.
            is_untouched = old is not None and self._kept.get(assignment.id) is old
            if is_untouched or new.changes == self.book.fact("changes"):
                self._kept[assignment.id] = new
