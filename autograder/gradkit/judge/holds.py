"""Decides whether points that were not earned are lost, or wait for staff.

They are lost only if the grader saw the stub, or ran the answer and the fault was the learner's,
or read every file and found no trace of an answer. Every route to a mark passes through here.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from gradkit.judge.context import Context
from gradkit.records import ExerciseResult, Hold, Note, Place
from gradkit.records.manifest import SubmitManifest, Versions, digest_of
from gradkit.records.messages import Definitions, Obstacle, Raised
from gradkit.records.submission import Submission
from gradkit.records.suite import Suite
from gradkit.source import attachments, traces
from gradkit.source.cells import Reading
from gradkit.source.definitions import openings, top_level, written_out
from gradkit.support import layout
from gradkit.support.printable import excerpt, listed

_RESTORING = re.compile(r"^%store +-r", re.MULTILINE)


class Doubt(NamedTuple):
    hold: Hold
    text: str


class Failure(NamedTuple):
    """How an answer that ran did not pass."""

    obstacle: Obstacle | None
    raised: Sequence[Raised]
    in_public: bool  # in a way that `check` would have shown too
    maybe_fixed: Sequence[str] = ()  # those of the submission's that it calls


class Doubts:
    """About one submission. Nothing is searched until an exercise falls short."""

    def __init__(
        self, context: Context, submission: Submission, reading: Reading, found: Definitions
    ) -> None:
        self.course = context.course
        self.submission = submission
        self.reading = reading
        self.found = found
        # On a learner's own machine there is no other Python to blame, and no staff to wait for.
        self.is_grading = context.suites.has_hidden_cases

    def about_missing(self, suite: Suite, result: ExerciseResult) -> Doubt | None:
        """Only a stub was found, or nothing."""
        if doubt := self._trace(suite.function) or _unreadable(self.reading.unreadable):
            return doubt
        if not self.is_grading:
            return None
        if doubt := self._near_miss(suite, result):
            return doubt
        if unread := self._unread(suite, result):
            text = f"No answer was found in the code, but it may be in {listed(unread)}."
            return Doubt(Hold("unread_file", unread[0]), text)
        return self._passed_check(result)

    def about_failure(self, suite: Suite, result: ExerciseResult, failure: Failure) -> Doubt | None:
        if not self.is_grading:
            return None
        age = self._age(result.file)
        newer = [note for note in self.reading.unreadable if self._age(note.file) < age]
        return (
            self._obstacle(failure.obstacle, result.file)
            or self._lost_helper(suite, failure.raised, result.file)
            or _maybe_fixed(failure.maybe_fixed, result.file)
            or (self._passed_check(result) if failure.in_public else None)
            or _unreadable(newer)
            or (self._trace(suite.function, newer_than=age) if age else None)
        )

    def _age(self, file: str) -> int:
        return self.submission.ages.get(file, 0)

    def _saw_stub_among_work(self, suite: Suite, result: ExerciseResult) -> bool:
        """A unit without a single answer may have been done elsewhere, such as on paper."""
        unit = self.course.unit_of[suite.id]
        return bool(result.file) and any(
            next(written_out(code, item.id), None)
            for item in unit.exercises
            for source in self.reading.sources
            if source.name == result.file
            for _, code in source.cells
        )

    def _unread(self, suite: Suite, result: ExerciseResult) -> list[str]:
        """An empty file that is the unit's own, or all there is, was lost on its way."""
        unit, files = self.course.unit_of[suite.id].id, self.submission.files
        documents = [name for name, text in self._documents.items() if text is None]
        if (
            result.file and documents
        ):  # the stub was seen, so a file with a plain purpose is no lead
            documents = [name for name in documents if not self._is_for_another(suite, name)]
        if result.file and not documents and all(data.strip() for data in files.values()):
            return []
        if self._saw_stub_among_work(suite, result):
            return [name for name in documents if suite.id in self._named_by(name)]
        empty = [name for name, data in files.items() if not data.strip()]
        empty = [name for name in empty if unit in name or len(empty) == len(files)]
        return empty + documents

    def _named_by(self, document: str) -> list[str]:
        """The exercises and questions in its name: `relu_grad.png` does not name `relu`."""
        stem = re.sub(r"[\W_]+", "_", PurePosixPath(document).stem.lower())
        named = [item for item in self.course.unit_of if item.lower() in stem]
        return [item for item in named if not any(item in other != item for other in named)]

    def _is_for_another(self, suite: Suite, document: str) -> bool:
        """A picture that the code saves, or the answer to a written question."""
        named = self._named_by(document)
        if named and not any(item in self.course.points for item in named):
            return True
        saving = re.compile(rf"(?:savefig|imsave)\(.*\b{re.escape(PurePosixPath(document).name)}")
        return suite.id not in named and any(map(saving.search, self._codes))

    @cached_property
    def _codes(self) -> list[str]:
        return [code for source in self.reading.sources for _, code in source.cells]

    def _near_miss(self, suite: Suite, result: ExerciseResult) -> Doubt | None:
        """A body without its `def`, or a function under nearly the right name."""
        for source in self.reading.sources:
            if result.file:
                prose = self.reading.prose[source.name]
                found = traces.beside_stub(source, prose, suite.function, lambda: self._lessons)
                how = "beside its stub, as a comment, text or picture"
            else:
                found = traces.misnamed(source, suite.function, lambda: self._lessons)
                how = "under another name"
            if found:
                text = f"`{suite.function}` may be written in {found}, {how}."
                return Doubt(Hold("outside_code", source.name), text)
        if not result.file:
            for name, data in self.submission.files.items():
                if any(written_out(traces.printed_in(data), suite.function)):
                    text = f"`{suite.function}` is in no code cell, but in an output of {name}."
                    return Doubt(Hold("outside_code", name), text)
        return None

    @cached_property
    def _lessons(self) -> str:
        folder = layout.KIT_STUBS if self.course.is_kit else layout.SOLUTIONS
        return "\n".join(p.read_text("utf-8-sig") for p in (self.course.root / folder).glob("*.py"))

    @cached_property
    def _documents(self) -> dict[str, str | None]:
        kept = self.submission.attachments
        names = attachments.documents(kept)
        return {name: attachments.plain_text(name, kept[name]) for name in names}

    def _trace(self, function: str, newer_than: int | None = None) -> Doubt | None:
        """A definition that Python never makes: in prose, a comment, a string or another block."""
        made = {each.file: each.kind for each in self.found.definitions.get(function, ())}
        for file, texts in self._texts.items():
            if newer_than is not None and self._age(file) >= newer_than:
                continue
            if file in made and sum(len(openings(text, function)) for _, text in texts) <= 1:
                continue  # it is the one that was judged
            for place, text in texts:
                for line, words in written_out(text, function):
                    if words not in self._in_lesson(function):
                        return Doubt(
                            Hold("outside_code", file),
                            f"`{function}` is written in {place.at(line)}, but not as code that "
                            "defines it when the file runs. It belongs in a code cell, outside "
                            "any comment, string or other block.",
                        )
        return None

    @cached_property
    def _texts(self) -> dict[str, list[tuple[Place, str]]]:
        texts = {source.name: list(source.cells) for source in self.reading.sources}
        for file, cells in texts.items():
            if not cells or cells[0][0].cell:  # a script's prose is in its code already
                prose = enumerate(self.reading.prose[file], start=1)
                cells += [(Place(file, number), text) for number, text in prose if text]
        return texts | {name: [(Place(name), t)] for name, t in self._documents.items() if t}

    def _in_lesson(self, function: str) -> Iterator[list[str]]:
        """The definitions that the lessons show as examples."""
        for line, words in written_out(self._lessons, function):
            if not self._lessons.split("\n")[line - 1].startswith(
                ("def ", "class ")
            ):  # no solution
                yield words

    def _obstacle(self, obstacle: Obstacle | None, file: str) -> Doubt | None:
        if obstacle is None:
            return None
        if obstacle.place and obstacle.place.file in self.submission.files:
            file = obstacle.place.file
        if obstacle.kind in ("module", "file"):
            return Doubt(Hold("missing_helper", file), obstacle_text(obstacle))
        if obstacle.kind in ("rebound", "unfinished"):
            return Doubt(Hold("other_cell", file), obstacle_text(obstacle))
        return Doubt(Hold("environment", file), obstacle_text(obstacle))

    def _lost_helper(self, suite: Suite, raised: Sequence[Raised], file: str) -> Doubt | None:
        """A function that the answer calls, and that lies in prose or was not handed in."""
        for each in raised:
            undefined = each.missing_name if each.kind == "NameError" else ""
            name = undefined or (each.text if each.kind == "Unwritten" else "")
            if not name.isidentifier():
                continue
            if any(found.name == name for code in self._codes for found in top_level(code)):
                continue
            if undefined and any(_RESTORING.search(code) for code in self._codes):
                text = f"`{name}` may come from `%store`, whose values were not handed in."
                return Doubt(Hold("missing_helper", file), text)
            if doubt := self._trace(name):
                return doubt
            unit = self.course.unit_of.get(name)
            if unit and unit != self.course.unit_of[suite.id] and not undefined:
                text = (
                    f"It needs `{name}`, but {unit.id} was not handed in with this assignment. "
                    "Hand in that file too; `gradkit submit` packs it."
                )
                return Doubt(Hold("missing_helper", file), text)
        return None

    def _passed_check(self, result: ExerciseResult) -> Doubt | None:
        """The claim holds only for the very file that was checked."""
        data = self.submission.files.get(result.file, b"")
        for manifest in self._manifests:
            if manifest.checked.get(result.id) == "passed" and digest_of(data) in manifest.files:
                text = (
                    f"`gradkit submit` recorded that it passed with {manifest.versions}, "
                    f"but it does not pass here, with {Versions.here()}."
                )
                return Doubt(Hold("passed_check", result.file), excerpt(text))
        return None

    @cached_property
    def _manifests(self) -> list[SubmitManifest]:
        found = []
        for name, data in self.submission.attachments.items():
            if attachments.is_manifest(name):
                with contextlib.suppress(ValueError, RecursionError):  # it then claims nothing
                    found.append(msgspec.json.decode(data, type=SubmitManifest))
        return found


def obstacle_text(obstacle: Obstacle) -> str:
    name = f"`{excerpt(obstacle.name, 80)}`" if obstacle.name else "something"
    place = excerpt(str(obstacle.place)) if obstacle.place else "another part of the file"
    match obstacle.kind:
        case "module":
            return f"It imports {name}: a file that was not handed in, or a library not allowed."
        case "file":
            return f"It opens {name}, which was not handed in or is too large to be provided."
        case "refused":
            return "The grader's sandbox refused or lacks something that it uses."
        case "rebound":
            return f"It passes until {place} gives {name} a new value."
        case "unfinished":
            return f"It may depend on {place}, which did not finish."
    return f"The grader has {Versions.here()}, and another version may accept this code."


def _maybe_fixed(names: Sequence[str], file: str) -> Doubt | None:
    if not names:
        return None
    text = (
        f"It calls {listed([f'`{name}`' for name in names])}, which did not pass in an earlier "
        "assignment and was not handed in again. A newer version may be right."
    )
    return Doubt(Hold("missing_helper", file), text)


def _unreadable(notes: Sequence[Note]) -> Doubt | None:
    if not notes:
        return None
    reasons = " ".join(note.text for note in notes)
    text = f"The answer may be in a file that cannot be read. {reasons}"
    return Doubt(Hold("unread_file", notes[0].file), excerpt(text))
