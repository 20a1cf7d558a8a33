"""What one running dashboard holds."""

import secrets
import shutil
import tempfile
import threading
from pathlib import Path

from flask import current_app
from werkzeug.local import LocalProxy

from gradkit.dashboard.background import Background
from gradkit.dashboard.class_view import ClassViews
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import is_generated
from gradkit.intake.limits import MEGABYTE

MAX_DOWNLOAD_BYTES = 1000 * MEGABYTE
MAX_UPLOAD_BYTES = 20 * MEGABYTE  # a learner's, and any other form
UPLOADS_PER_HOUR = 10


class Site:
    def __init__(
        self, book: Gradebook, videos: Path, address: str, jobs: int | None = None
    ) -> None:
        self.book = book
        self.course = book.course
        self.videos = videos
        self.address = address  # as a browser sees it
        self.token = secrets.token_urlsafe(24)
        self.is_generated = is_generated(book)
        self.class_views = ClassViews(book)
        self.background = Background(book, jobs)
        self.uploading = threading.Lock()
        self.scratch = Path(tempfile.mkdtemp(prefix="exports-", dir=self.course.state))

    def close(self) -> None:
        self.background.close()
        shutil.rmtree(self.scratch, ignore_errors=True)


site: Site = LocalProxy(lambda: current_app.extensions["site"])  # type: ignore[assignment]
