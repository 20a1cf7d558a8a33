"""Remembers each slow trial's result, for as long as the code that it ran stays the same."""

import contextlib
from functools import cached_property
from pathlib import Path

import msgspec

from gradkit.course import Course
from gradkit.diagnosis.wording import add_remark
from gradkit.execution.loading.fingerprint import fingerprint
from gradkit.execution.loading.library import Library
from gradkit.records import ExerciseResult
from gradkit.records.messages import Load
from gradkit.records.submission import Submission
from gradkit.records.suite import Suite
from gradkit.source.attachments import data_files
from gradkit.source.cells import read_sources
from gradkit.source.definitions import quoted_words
from gradkit.support import layout
from gradkit.support.files import write_whole


class TrialMemory:
    def __init__(self, course: Course, work: Submission) -> None:
        self.course = course
        self.work = work

    def recall(self, suites: list[Suite]) -> dict[str, ExerciseResult]:
        results = {}
        for suite in suites:
            with contextlib.suppress(OSError, msgspec.DecodeError):
                data = self._path(suite).read_bytes()
                key, result = msgspec.json.decode(data, type=tuple[str, ExerciseResult])
                if key == self._key(suite):
                    add_remark(
                        result,
                        "This is the result of its last run, because its code has not changed. "
                        f"To repeat the run, use: gradkit check --only {suite.id}",
                    )
                    results[suite.id] = result
        return results

    def remember(self, suites: list[Suite], results: list[ExerciseResult]) -> None:
        trials = {suite.id: suite for suite in suites}
        for result in results:
            says_nothing = result.stalled or result.status in ("not_attempted", "could_not_grade")
            if result.id in trials and not says_nothing:
                suite = trials[result.id]
                with contextlib.suppress(OSError):  # a read-only folder only costs time
                    self.course.make_state()
                    write_whole(self._path(suite), msgspec.json.encode((self._key(suite), result)))

    def keep(self, kept: dict[str, bytes], results: list[ExerciseResult]) -> None:
        """Takes each file out of `kept`, and saves it where the learner can find it."""
        for result in (each for each in results if each.id in kept):
            name = f"{layout.WEIGHTS}/{result.id}.npz"
            with contextlib.suppress(OSError):
                write_whole(self.course.root / name, kept.pop(result.id))
                add_remark(result, f"What it trained is saved as {name}.")

    def is_written(self, suite: Suite) -> bool:
        return any(each.kind != "stub" for each in self._library.definitions(suite.function))

    def _path(self, suite: Suite) -> Path:
        return self.course.state / "trials" / f"{suite.id}.json"

    def _key(self, suite: Suite) -> str:
        order = list(self.course.points)
        called = self._named_in_public_checks.intersection(order[: order.index(suite.id)])
        functions = {suite.function, *suite.may_call, *called}
        return f"{suite.version} {fingerprint(self._library, functions)}"

    @cached_property
    def _library(self) -> Library:
        units = [unit.id for unit in self.course.settings.units]
        data = data_files(self.work.attachments)
        return Library(Load(read_sources(self.work).sources, [], units, data))

    @cached_property
    def _named_in_public_checks(self) -> set[str]:
        """A trial may call other exercises than its own, which it then names in a string."""
        folder = layout.KIT_PUBLIC_CHECKS if self.course.is_kit else layout.PUBLIC_CHECKS
        texts = (path.read_text("utf-8-sig") for path in (self.course.root / folder).rglob("*.py"))
        return {name for text in texts for name in quoted_words(text)}
