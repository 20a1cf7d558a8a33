"""Lets a notebook import from earlier units, whether they were written as scripts or notebooks."""

import sys
from functools import lru_cache
from pathlib import Path

from gradkit.course import find_course
from gradkit.execution.loading.units import serve_units
from gradkit.learner.work import prepared_folder
from gradkit.records.messages import Source
from gradkit.source.cells import read_cells
from gradkit.source.local import files_in


def import_my_work() -> None:
    """Make `from unit01_neurons import sigmoid` find your answer, as it was last saved.

    Only what the imported name needs is run, so an earlier notebook's labs and checks are not.
    """
    course = find_course()
    folder = prepared_folder(course)
    serve_units([unit.id for unit in course.settings.units], folder, lambda: _saved(folder))
    if str(folder) not in sys.path:  # for lab_tools, where the notebook is not among the files
        sys.path.append(str(folder))


def _saved(folder: Path) -> list[Source]:
    """The latest save comes first, so it wins where a script and a notebook both answer."""
    saves = sorted(((path.stat().st_mtime_ns, path) for path in files_in(folder)[0]), reverse=True)
    return [_source(path, path.relative_to(folder).as_posix(), time) for time, path in saves]


@lru_cache(maxsize=256)
def _source(path: Path, name: str, saved_at: int) -> Source:
    try:
        return Source(name, read_cells(name, path.read_bytes())[0])
    except ValueError as error:
        print(f"{path} cannot be read: {error}.", file=sys.stderr)
        return Source(name, [])
