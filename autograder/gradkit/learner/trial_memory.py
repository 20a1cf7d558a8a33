"""Remembers each slow trial's result, for as long as the code that it ran stays the same."""

import ast
import contextlib
import hashlib
import re
from functools import cached_property
from pathlib import Path

import msgspec

from gradkit.course import Course
from gradkit.diagnosis.wording import add_remark
from gradkit.execution.worker.loader import Library
from gradkit.learner.workspace import write
from gradkit.records import ExerciseResult
from gradkit.records.messages import Load
from gradkit.records.submission import Submission
from gradkit.records.suite import Suite
from gradkit.source.cells import read_sources
from gradkit.source.script import Statement
from gradkit.support import layout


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
                        "This is its last result, as its code has not changed. "
                        f"To run it again: gradkit check --only {suite.id}",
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
                    write(self._path(suite), msgspec.json.encode((self._key(suite), result)))

    def is_written(self, suite: Suite) -> bool:
        return any(each.kind != "stub" for each in self._library.definitions(suite.function))

    def _path(self, suite: Suite) -> Path:
        return self.course.state / "trials" / f"{suite.id}.json"

    def _key(self, suite: Suite) -> str:
        """From syntax trees, so that comments, labs and other exercises may change freely."""
        order = list(self.course.points)
        called = self._named_in_public_checks.intersection(order[: order.index(suite.id)])
        pending = sorted({suite.function, *suite.may_call, *called})
        seen, code = set(pending), {suite.version}
        while pending:
            name = pending.pop()
            for definition in self._library.definitions(name):
                statements, mentioned = self._library.script(definition.file).needed_for(name, ())
                code.add(repr([definition, *(ast.dump(each.node) for each in statements)]))
                imported = {n for each in statements for n in self._imported(each, mentioned)}
                pending += imported - seen
                seen |= imported
        return hashlib.sha256(repr(sorted(code)).encode()).hexdigest()

    def _imported(self, statement: Statement, mentioned: set[str]) -> set[str]:
        """The names that this statement may fetch from the learner's other files."""
        own = {*self._library.by_module, *self._library.units}
        names: set[str] = set()
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Import | ast.ImportFrom):
                aliases = {alias.name.rpartition(".")[2] for alias in node.names}
                if aliases & (own | {"*"}):
                    names |= mentioned
                elif (getattr(node, "module", None) or "").rpartition(".")[2] in own:
                    names |= aliases
        return names

    @cached_property
    def _library(self) -> Library:
        units = [unit.id for unit in self.course.settings.units]
        return Library(Load(read_sources(self.work).sources, [], units), ())

    @cached_property
    def _named_in_public_checks(self) -> set[str]:
        """A trial may call other exercises than its own, which it then names in a string."""
        folder = layout.KIT_PUBLIC_CHECKS if self.course.is_kit else layout.PUBLIC_CHECKS
        texts = (path.read_text("utf-8") for path in (self.course.root / folder).rglob("*.py"))
        return {name for text in texts for name in re.findall(r"""["'](\w+)["']""", text)}
