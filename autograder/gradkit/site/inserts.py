"""What a course adds to its lessons on the site: figures, and explorers."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from gradkit.course import Course
from gradkit.course.settings import Identifier, Strict
from gradkit.support import layout
from gradkit.support.errors import GradkitError

EXPLORERS = f"{layout.ANIMATIONS}/explorers"
_DECLARATION = "explorers.yml"


@dataclass
class Figure:
    """With `section`, it follows that section's opening prose. With `lab`, it is that lab's."""

    unit: str
    image: bytes
    suffix: str
    alt: str
    caption: str = ""
    section: str = ""
    lab: str = ""


class Explorer(Strict, frozen=True):
    """It ends its section. NAME.js draws it, and may call the functions of NAME.py."""

    name: Identifier
    unit: str
    section: str
    title: str


@dataclass
class Inserts:
    figures: list[Figure] = field(default_factory=list)
    explorers: list[Explorer] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # that explorers ask for, by name


def inserts_for(course: Course, unit_ids: Collection[str]) -> Inserts:
    declared = _declared(course.root / EXPLORERS / _DECLARATION)
    return Inserts(explorers=[each for each in declared if each.unit in unit_ids])


def _declared(path: Path) -> list[Explorer]:
    try:
        return msgspec.yaml.decode(path.read_bytes(), type=list[Explorer]) if path.exists() else []
    except msgspec.DecodeError as error:
        raise GradkitError(f"{path}: {error}") from None
