"""Provides each exercise's recorded suite: from a kit, from the cache, or by recording it."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gradkit import content
from gradkit.course import Course
from gradkit.records.suite import Case, Group, Suite, Varied, Wrong
from gradkit.support import engine, layout
from gradkit.support.files import write_whole


class SuiteStore:
    """Public cases only, or with `secret` the hidden ones too.

    cached: keep recordings under the course's state folder.
    """

    def __init__(self, course: Course, secret: bytes | None = None, cached: bool = True) -> None:
        self.course = course
        self.secret = secret
        self.cached = cached
        self.has_hidden_cases = secret is not None
        self.loaded: dict[str, Suite] = {}
        self._varied: dict[tuple[str, str, bool], Varied] = {}

    def __getitem__(self, exercise: str) -> Suite:
        if exercise not in self.loaded:
            self.loaded[exercise] = self._load(exercise)
        return self.loaded[exercise]

    def portable(self, exercise: str) -> Suite:
        """The suite with the results of its known mistakes, since a kit lacks their code."""
        from gradkit.authoring.variations import portable

        return portable(self.course, self[exercise])

    def varied(self, suite: Suite, case: Case) -> Varied:
        """The variations of a public case. Outside a kit, they are made when first asked for."""
        key = suite.version, case.idea, bool(case.varied)
        if key not in self._varied:
            if case.varied or self.course.is_kit:
                self._varied[key] = Varied.unpacked(case.varied)
            else:
                from gradkit.authoring.variations import vary

                self._varied[key] = vary(self.course, suite, case)
        return self._varied[key]

    def predictor(self, suite: Suite) -> Callable[[Case, Group], Wrong | None]:
        """Tells what a group of known mistakes gets wrong on a case."""
        if suite.is_portable:
            return Case.recall
        from gradkit.authoring.known_mistakes import KnownMistakes

        return KnownMistakes(self.course, suite).predict

    def public_check(self, address: str) -> Any:
        return content.public_check(self.course, address)

    def _load(self, exercise: str) -> Suite:
        if self.course.is_kit:
            return read_suite(suite_path(self.course.root / layout.KIT_SUITES, exercise))
        folder = self.course.state / "cache" / ("hidden" if self.secret else "public")
        path = suite_path(folder, f"{exercise}.{self._content_key}")
        if self.cached:
            with contextlib.suppress(OSError, msgspec.DecodeError):
                suite, root = read_suite(path), self.course.root
                if all((root / name).read_bytes() == data for name, data in suite.data.items()):
                    return suite
        from gradkit.authoring.recorder import record

        suite = record(self.course, exercise, self.secret)
        if self.cached:
            with contextlib.suppress(OSError):  # a read-only folder only costs time
                self.course.make_state()
                for stale in folder.glob(f"{exercise}.*"):
                    stale.unlink()
                write_whole(path, msgspec.msgpack.encode(suite))
        return suite

    @cached_property
    def _content_key(self) -> str:
        """Changes with anything that a recording is made from."""
        root = self.course.root
        digest = hashlib.sha256((self.secret or b"") + np.__version__.encode())
        digest.update(msgspec.msgpack.encode(self.course.settings))
        digest.update(engine.fingerprint("authoring").encode())
        paths = [*layout.solution_files(root), *(root / layout.CHECKS).rglob("*.py")]
        for path in sorted(paths):
            digest.update(path.read_bytes())
        return digest.hexdigest()[:20]


def suite_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.suite"


def read_suite(path: Path) -> Suite:
    return msgspec.msgpack.decode(path.read_bytes(), type=Suite)
