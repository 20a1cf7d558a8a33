"""All that a page asks of Python. Requests and replies are JSON."""

import importlib
import io
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gradkit.course import open_course
from gradkit.course.settings import Assignment
from gradkit.diagnosis.slips import with_suspects
from gradkit.records import ExerciseResult, Place
from gradkit.report.page import render_card
from gradkit.site.browser import running
from gradkit.site.browser.alarm import Alarm
from gradkit.site.browser.checking import BrowserChecker
from gradkit.site.browser.runner import restoring
from gradkit.site.browser.work import KIT_EXPLORERS, OWN_FILE, Handout, Work
from gradkit.source.local import packed_name
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_UNCHECKED = "Your work was packed without a check, because some of it hangs or crashes Python."
_UNPLACED = "not-in-this-release.txt"

Reply = dict[str, Any]


class _Request(msgspec.Struct):
    name: str
    texts: dict[str, str]
    options: dict[str, Any]


class ExploredWork(msgspec.Struct, frozen=True):
    """All that an explorer is given. Two are equal for as long as the learner changes nothing."""

    work: Work

    def function(self, name: str) -> Any:
        return self.work.function(name)

    def file(self, name: str) -> Path:
        return self.work.file(name)

    def describe(self, error: BaseException) -> str:
        """A crash, in the judge's words and with the learner's line."""
        return running.described(error, self.work)[0]


class Session:
    def __init__(self, root: str, signal_in: Callable[[float], None]) -> None:
        self.course = open_course(Path(root))
        self.alarm = Alarm(signal_in)
        self.checker = BrowserChecker(self.course, self.alarm)
        self.handout = Handout(self.course)
        self.work = Work(self.handout, {})
        self._latest: tuple[Work, ExerciseResult] | None = None
        sys.path.append(str(self.course.root / KIT_EXPLORERS))

    def answer(self, text: str) -> str:
        request = msgspec.json.decode(text, type=_Request)
        if request.texts != self.work.texts:
            self.work = Work(self.handout, request.texts)
        try:
            reply = {"value": getattr(self, request.name)(**request.options)}
        except GradkitError as error:
            reply = {"error": str(error)}
        return msgspec.json.encode(reply, enc_hook=_plain).decode()

    def check(self, exercise: str) -> Reply:
        self._latest = None
        return self._shown(self._judged(exercise))

    def locate(self, exercise: str) -> Reply:
        """The same verdict with its faulty line, which takes longer to find."""
        result = self._judged(exercise)
        return self._shown(with_suspects(result, self.checker.suspects(result)))

    def run(self, key: str) -> Reply:
        with restoring(self.work.folder):
            steps = running.run_cell(self.work, key, self.alarm)
        return {"steps": steps, "marks": self._marks([s.place for s in steps if s.place])}

    def explore(self, explorer: str, function: str, values: dict[str, Any]) -> Any:
        module, work = importlib.import_module(explorer), self.work
        try:
            with restoring(work.folder), work.importable():
                sys.stdout = sys.stderr = io.StringIO()
                with self.alarm.limiting({str(module.__file__)}, running.SECONDS, running.SECONDS):
                    return getattr(module, function)(ExploredWork(work), **values)
        except BaseException as error:
            raise GradkitError(running.described(error, work)[0]) from None

    def pack(
        self, assignment: str = "", exercise: str = "", learner: str = "", checked: bool = True
    ) -> Reply:
        """The zip of `gradkit submit`: for an assignment, or unchecked for an exercise's trial."""
        from gradkit.learner import submit

        course, suites = self.course, self.checker.suites
        units = (course.unit_of[exercise].id,) if exercise else tuple(self.handout.lessons)
        chosen = course.assignment(assignment) if assignment else Assignment("", "", units)
        work = submit.needed_work(suites, self.work.submission(), chosen)
        self._latest = None  # the checker looks for lines in the work that it saw last
        if checked and not exercise:
            result = submit.checked(self.checker, work, chosen)
        else:
            result = self.checker.check(work, [])
        path = course.root / f"{packed_name(chosen.id)}.zip"
        submit.pack(work, chosen, learner, path, result)
        warnings = list(submit.warnings(result)) if checked else [_UNCHECKED]
        return {"name": path.name, "data": path.read_bytes(), "warnings": warnings}

    def export(self) -> Reply:
        """Every file that has work in it, to be unzipped in a kit."""
        given, packed = self.handout.scripts, io.BytesIO()
        files = {name: text for name, text in self.work.scripts.items() if text != given.get(name)}
        known = (*self.handout.cells, *(OWN_FILE + name for name in self.work.scripts))
        if rest := [f"# {k}\n{text}\n" for k, text in self.work.texts.items() if k not in known]:
            files[_UNPLACED] = "\n".join(rest)
        if not files:
            raise GradkitError("There is no work in this browser yet.")
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(f"{layout.EXERCISES}/{name}", text)
        return {"name": "my-work.zip", "data": packed.getvalue(), "warnings": []}

    def bring(self, files: dict[str, str]) -> Any:
        from gradkit.site.browser.bringing import bring

        return bring(self.handout, msgspec.convert(files, dict[str, bytes]))

    def _judged(self, exercise: str) -> ExerciseResult:
        """The latest is kept for `locate`, since an endless loop takes seconds to judge."""
        if not (self._latest and self._latest[0] is self.work and self._latest[1].id == exercise):
            (result,) = self.checker.check(self.work.submission(), [exercise]).exercises
            self._latest = self.work, result
        return self._latest[1]

    def _shown(self, result: ExerciseResult) -> Reply:
        points = result.explanation.points if result.explanation else []
        crashes = [each.crash.quote.place for each in points if each.crash and each.crash.quote]
        return {
            "status": result.status,
            "score": result.score,
            "message": result.message,
            "html": render_card(result, styles=False),
            "marks": self._marks(result.places or crashes),
            "mayBeLocated": result.may_be_located,
            "fixFirst": result.fix_first,
        }

    def _marks(self, places: list[Place]) -> list[tuple[str, int]]:
        return [mark for place in places if (mark := self.work.cell_at(place))]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, str):  # markup
        return "".join(value)
    raise TypeError(f"{type(value).__name__} cannot be sent to the page")
