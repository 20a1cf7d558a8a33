"""One round with the LMS: read its roster and columns, send the marks, and read them back."""

import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from msgspec.structs import replace

from gradkit.course.assignments import assignments_of
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import is_published
from gradkit.gradebook.publishing import note_seen, publication_for
from gradkit.integrations.lti import columns, connection, scores, sent, users
from gradkit.integrations.lti.connection import LmsCourse
from gradkit.integrations.lti.scores import Cell
from gradkit.integrations.lti.sent import Sent
from gradkit.support.errors import GradkitError

if TYPE_CHECKING:
    from gradkit.integrations.lti.client import Client

_ROUND_SECONDS = 15
_READING_SECONDS, _READING_AGAIN_SECONDS = 900, 60
_LOCK_SECONDS = 120
_OUTAGES_IN_A_ROW = 3  # end a round
_OUTDATED = "`course.yml` has changed, so no marks are sent until you restart the dashboard."


def sync(book: Gradebook, at_once: bool = True, stop: Callable[[], bool] = lambda: False) -> None:
    """Without `at_once`, only what has waited long enough is asked for or tried again."""
    if not ((lms := connection.lms_of(book)) and lms.course):
        return
    connection.require_extra()
    from gradkit.integrations.lti.client import Client

    is_reading = at_once or time.time() > lms.read_at + (
        _READING_AGAIN_SECONDS if lms.faults else _READING_SECONDS
    )
    try:
        # Two senders could leave an older mark standing over a newer one.
        with (
            FileLock(book.course.state / "lms.lock", timeout=_LOCK_SECONDS),
            closing(Client(book, lms.platform, lms.course)) as client,
        ):
            if is_reading:
                _read(book, client, lms.course)
            if _send_due(book, client, at_once, stop) or is_reading:
                _read_back(book, client, lms.course, is_reading)
    except Timeout:
        raise GradkitError("Another gradkit is sending marks, and will send these too.") from None


def summary(book: Gradebook) -> list[str]:
    """For the terminal. Empty without an LMS."""
    if not ((lms := connection.lms_of(book)) and lms.course):
        return []
    lines = list(lms.faults)
    for assignment in assignments_of(book.course):
        cells = scores.cells_of(book, assignment.id)
        if is_published(book, assignment.id) or any(cell.is_due for cell in cells):
            counts = "; ".join(f"{state}: {n}" for state, n in scores.tally(cells).items())
            lines.append(f"{assignment.id} in the LMS ({counts}).")
            lines += dict.fromkeys(cell.failure.fault for cell in cells if cell.failure)
    if scores.due_cells(book):
        lines.append("A running dashboard goes on trying. So does `gradkit gradebook send`.")
    return lines


def _read(book: Gradebook, client: "Client", course: LmsCourse) -> None:
    now, faults = datetime.now(UTC), []
    try:
        users.follow_roster(book, course, client.roster(), now)
    except GradkitError as error:
        faults.append(f"The roster could not be read, so nobody was added or dropped. {error}")
    try:
        columns.follow_list(book, course, client.line_items())
    except GradkitError as error:
        faults.append(f"The LMS's grade columns could not be read. {error}")
    with book.writing() as db:
        lms = connection.require_course(db, course)
        connection.save_lms(db, replace(lms, read_at=now.timestamp(), faults=faults))


def _read_back(book: Gradebook, client: "Client", course: LmsCourse, again: bool) -> None:
    """A difference is only shown: it may be staff's own change in the LMS, such as an excusal."""
    try:
        for column in sent.columns_to_read(book, again) if client.may_read_results else ():
            sent.record_results(book, column, client.results(column.url))
    except GradkitError as error:
        with book.writing() as db:
            lms = connection.require_course(db, course)
            faults = dict.fromkeys([*lms.faults, f"The marks could not be read back. {error}"])
            connection.save_lms(db, replace(lms, faults=list(faults)))


def _send_due(book: Gradebook, client: "Client", at_once: bool, stop: Callable[[], bool]) -> bool:
    """Whether the LMS accepted anything."""
    from gradkit.integrations.lti.client import Outage

    outages, has_sent = 0, False
    for due in scores.due_cells(book):
        if stop() or outages == _OUTAGES_IN_A_ROW:
            break
        if at_once or not (due.failure and due.failure.again_at > datetime.now(UTC)):
            fault = _send(book, client, due)
            outages = outages + 1 if isinstance(fault, Outage) else 0
            has_sent |= not fault
    return has_sent


def _send(book: Gradebook, client: "Client", due: Cell) -> GradkitError | None:
    if due.sent:  # Moodle refuses a second mark within the same second
        time.sleep(min(max(int(due.sent.at.timestamp()) + 1 - time.time(), 0), 1))
    if not (due.column and (cell := scores.afresh(book, due.column, due.user_id))):
        return None
    this = Sent(cell.score, datetime.now(UTC), tries=cell.failure.tries + 1 if cell.failure else 1)
    # Noted first, since the LMS may take it without our ever hearing so.
    if not sent.record(book, due.column, due.user_id, this):
        return None
    if cell.mark and cell.score.given is not None:
        note_seen(book, cell.mark, publication_for(book, cell.mark))
    try:
        client.send(due.column.url, due.user_id, this.score, this.at)
    except GradkitError as error:
        sent.record(book, due.column, due.user_id, replace(this, fault=str(error)))
        return error
    sent.record(book, due.column, due.user_id, replace(this, is_accepted=True))
    return None


class Syncing:
    """Does a round every few seconds, for as long as the dashboard runs.

    Once its settings are outdated it sends nothing, as it would undo a command's newer marks.
    """

    def __init__(self, book: Gradebook, is_outdated: Callable[[], bool]) -> None:
        self._book, self._is_outdated = book, is_outdated
        self._asked = threading.Event()
        self._closed = False
        self._is_answering = False
        self.fault = ""

    @property
    def is_busy(self) -> bool:
        return self._asked.is_set() or self._is_answering

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def ask(self) -> None:
        self._asked.set()

    def close(self) -> None:
        """It does not wait for a silent LMS: a mark that was on its way is sent again."""
        self._closed = True
        self._asked.set()

    def _work(self) -> None:
        while not self._closed:
            self._is_answering = at_once = self._asked.is_set()
            if at_once:
                self._asked.clear()
            try:
                sync(self._book, at_once, lambda: self._closed or self._is_outdated())
                self.fault = _OUTDATED if self._is_outdated() else ""
            except GradkitError as error:
                self.fault = str(error)
            except Exception as error:
                traceback.print_exc()
                self.fault = f"Sending failed ({error!r}), and will be tried again."
            self._is_answering = False
            self._asked.wait(_ROUND_SECONDS)
