"""What a course adds to its lessons on the site: figures, and explorers."""

from collections.abc import Sequence
from dataclasses import dataclass

from gradkit.course import Course
from gradkit.course.settings import Identifier, Strict
from gradkit.figures.listing import read_list, require_section
from gradkit.figures.store import Figure, figures_of
from gradkit.site.recordings import recordings
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_DECLARATION = "explorers.yml"


class Explorer(Strict, frozen=True):
    """It ends its section. NAME.js draws it, and may call the functions of NAME.py."""

    name: Identifier
    unit: str
    section: str
    title: str


@dataclass
class Inserts:
    figures: list[Figure]
    explorers: list[Explorer]
    files: dict[str, bytes]  # that explorers ask for, by name


def inserts_for(course: Course, unit_ids: Sequence[str]) -> Inserts:
    path = course.root / layout.EXPLORERS / _DECLARATION
    explorers = [each for each in read_list(path, Explorer) if each.unit in unit_ids]
    for each in explorers:
        require_section(course, each.unit, each.section, path)
        if not path.with_name(f"{each.name}.js").is_file():
            raise GradkitError(f"{path}: there is no {each.name}.js beside it.")
    files = recordings(course, {each.name for each in explorers})
    return Inserts(figures_of(course, unit_ids, with_labs=True), explorers, files)
