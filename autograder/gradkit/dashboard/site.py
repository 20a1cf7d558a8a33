"""What one running dashboard holds."""

import hashlib
import shutil
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

from flask import current_app
from werkzeug.local import LocalProxy

from gradkit.dashboard.background import Background
from gradkit.dashboard.changed_checks import ChangedChecks
from gradkit.dashboard.class_view import ClassViews
from gradkit.dashboard.lesson_builds import LessonBuilds
from gradkit.dashboard.pacing import Pacing
from gradkit.dashboard.searches import Searches
from gradkit.dashboard.trials import Trials
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import is_generated
from gradkit.gradebook.tokens import new_token
from gradkit.intake.limits import MEGABYTE
from gradkit.integrations.lti.sync import Syncing
from gradkit.support import layout

MAX_DOWNLOAD_BYTES = 1000 * MEGABYTE
MAX_UPLOAD_BYTES = 20 * MEGABYTE  # a learner's, and any other form
UPLOADS_PER_HOUR = 10
SAVES_PER_MINUTE = 240  # one tab makes at most 40


class Site:
    def __init__(
        self, book: Gradebook, videos: Path, address: str, jobs: int | None = None
    ) -> None:
        self.book = book
        self.course = book.course
        self.videos = videos
        self.address = address  # as a browser sees it
        self.is_local = urlsplit(address).hostname in ("127.0.0.1", "localhost", "::1")
        self.course_key = hashlib.sha256(bytes(self.course.state)).hexdigest()[:12]
        self.token = new_token()  # signs the owner in
        self.is_generated = is_generated(book)
        self.class_views = ClassViews(book)
        self.changed_checks = ChangedChecks(book)
        self._settings = self._read_settings()
        self.background = Background(book, jobs)
        self.searches = Searches(book.course)
        self.lessons = LessonBuilds(book, videos)
        self.trials = Trials(book)
        self.saves = Pacing(SAVES_PER_MINUTE)
        self.syncing = Syncing(book, lambda: self.settings_have_changed)
        self.closed = threading.Event()
        self.uploading = threading.Lock()
        self.scratch = Path(tempfile.mkdtemp(prefix="exports-", dir=self.course.state))

    def sign_in_link(self, token: str) -> str:
        return f"{self.address}/sign-in?token={token}"

    @property
    def settings_have_changed(self) -> bool:
        return self._read_settings() != self._settings

    def _read_settings(self) -> bytes | None:
        try:
            return (self.course.root / layout.COURSE_FILE).read_bytes()
        except FileNotFoundError:  # some editors save by deleting first
            return None

    def close(self) -> None:
        self.closed.set()
        self.syncing.close()
        self.background.close()
        self.searches.close()
        self.lessons.close()
        self.trials.close()
        shutil.rmtree(self.scratch, ignore_errors=True)


site: Site = LocalProxy(lambda: current_app.extensions["site"])  # type: ignore[assignment]
