"""The course's files that an answer may read. They travel inside the exercise's suite."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import PurePosixPath

from gradkit.course import Course
from gradkit.records.suite import Suite
from gradkit.source.attachments import require_room
from gradkit.support import layout
from gradkit.support.errors import GradkitError


def read_data(course: Course, exercise: str, names: Iterable[str]) -> dict[str, bytes]:
    data, size = {}, 0
    for name in sorted(set(names)):
        path, parts = course.root / name, PurePosixPath(name).parts
        if parts[:1] != (layout.DATA,) or ".." in parts or not path.is_file():
            raise GradkitError(
                f"{exercise} names {name}, but the course's {layout.DATA}/ folder has no such "
                f"file. Write the path as in {layout.DATA}/heights.csv."
            )
        size += path.stat().st_size
        require_room(course.settings.limits, size, exercise)
        data["/".join(parts)] = path.read_bytes()
    return data


def beside_its_data(course: Course, suite: Suite) -> AbstractContextManager[None]:
    """Inside this, the course's own code finds its data at the same paths as in a worker."""
    return chdir(course.root) if suite.data else nullcontext()
