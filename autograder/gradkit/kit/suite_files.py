"""The public cases and known mistakes as data, for a judge that must not have their code."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import msgspec

from gradkit.authoring.released_numbers import keep_numbers
from gradkit.course import Course
from gradkit.suite_store import SuiteStore, suite_path
from gradkit.support import layout
from gradkit.support.parallel import parallel_map

File = tuple[str, bytes]


def recording(course: Course, exercises: Sequence[str]) -> AbstractContextManager[Iterator[File]]:
    """Each exercise's file, made meanwhile on all cores: every likely group of mistakes is run."""
    suites = SuiteStore(course)
    keep_numbers(course, (suites[each] for each in exercises))
    return parallel_map(partial(_recorded, course), exercises)


def recording_name(exercise: str) -> str:
    return suite_path(Path(layout.KIT_SUITES), exercise).as_posix()


def _recorded(course: Course, exercise: str) -> File:
    suites = SuiteStore(course, cached=False)  # without the secret, so no hidden case is even drawn
    return recording_name(exercise), msgspec.msgpack.encode(suites.portable(exercise))
