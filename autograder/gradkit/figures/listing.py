"""Reads `animations/figures/UNIT.yml`, which says what a lesson's figures are."""

from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from gradkit.authoring.regions import HEADING
from gradkit.course import Course
from gradkit.support import layout
from gradkit.support.errors import GradkitError

T = TypeVar("T")


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    alt: Annotated[str, Meta(min_length=1)]
    still: str = ""  # the first words of a caption in the unit's lecture
    lab: str = ""  # a function of the unit's solution
    drawing: str = ""  # a function of the .py file beside the list
    section: str = ""
    caption: str = ""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.still, self.lab, self.drawing))) != 1:
            raise ValueError("A figure needs exactly one of `still`, `lab` and `drawing`")
        if not (self.section or self.lab):
            raise ValueError("A still or a drawing needs a `section`")

    @property
    def name(self) -> str:
        return self.still or self.lab or self.drawing


def list_file(course: Course, unit_id: str) -> Path:
    return course.root / layout.FIGURES / f"{unit_id}.yml"


def entries_of(course: Course, unit_id: str) -> list[Entry]:
    path = list_file(course, unit_id)
    entries = read_list(path, Entry)
    for entry in entries:
        if entry.section:
            require_section(course, unit_id, entry.section, path)
    return entries


def read_list(path: Path, kind: type[T]) -> list[T]:
    """Empty if there is no such file."""
    if not path.is_file():
        return []
    try:
        return msgspec.yaml.decode(path.read_bytes(), type=list[kind] | None) or []  # type: ignore[valid-type]
    except msgspec.MsgspecError as error:
        raise GradkitError(f"{path}: {error}") from None


def require_section(course: Course, unit_id: str, section: str, named_in: Path) -> None:
    script = course.root / layout.SOLUTIONS / f"{unit_id}.py"
    if section not in HEADING.findall(script.read_text("utf-8-sig")):
        raise GradkitError(f'{named_in}: {script.name} has no heading "{section}".')
