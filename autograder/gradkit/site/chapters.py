"""A unit as the blocks of its page."""

import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote

from markupsafe import Markup

from gradkit.course.settings import Unit
from gradkit.figures.store import Figure
from gradkit.learner.workspace import GIVEN
from gradkit.records.suite import Suite
from gradkit.site.assets import Assets
from gradkit.site.browser.lesson import Cell, Lesson
from gradkit.site.inserts import Explorer, Inserts
from gradkit.site.typesetting import Passage, passages
from gradkit.suite_store import SuiteStore
from gradkit.support import layout
from gradkit.support.errors import GradkitError


@dataclass
class Prose:
    kind: ClassVar[str] = "prose"
    html: Markup


@dataclass
class Code:
    kind: ClassVar[str] = "code"
    cell: Cell
    exercises: list[Suite]
    figures: list[Figure]  # of a lab


@dataclass
class Answer:
    kind: ClassVar[str] = "answer"
    cell: Cell


@dataclass
class Section:
    title: str
    heading: Markup
    level: int
    anchor: str
    blocks: list[Prose | Code | Answer] = field(default_factory=list)
    text: str = ""  # to search in
    figures: list[Figure] = field(default_factory=list)
    explorers: list[Explorer] = field(default_factory=list)

    @property
    def opening(self) -> int:
        """How many blocks come before its figures."""
        others = (index for index, block in enumerate(self.blocks) if block.kind != "prose")
        return next(others, len(self.blocks))

    @property
    def lab_images(self) -> list[bytes]:
        return [f.image for block in self.blocks if isinstance(block, Code) for f in block.figures]

    @property
    def exercises(self) -> list[str]:
        return [s.id for block in self.blocks if isinstance(block, Code) for s in block.exercises]


class Chapter:
    def __init__(self, unit: Unit, suites: SuiteStore, inserts: Inserts, assets: Assets) -> None:
        folder = suites.course.root / layout.KIT_STUBS
        self.unit = unit
        self.page = f"{unit.id}.html"
        self.lesson = Lesson(unit.id, (folder / f"{unit.id}.py").read_text("utf-8-sig"))
        self.exercises = [suites[item.id] for item in unit.exercises]
        self.sections = [Section(unit.title, Markup.escape(unit.title), 1, "top")]
        self.label = ""  # such as "Unit 3"
        figures = [each for each in inserts.figures if each.unit == unit.id]
        homes = {suite.id: self._home_of(suite) for suite in self.exercises}
        for cell in self.lesson.cells:
            if cell.kind == "prose":
                self._add_prose(cell, partial(_published, suites.course.root / GIVEN, assets))
            elif cell.kind == "answer":
                self.sections[-1].blocks.append(Answer(cell))
            else:
                own = [suite for suite in self.exercises if homes[suite.id] is cell]
                drawn = [each for each in figures if each.lab in cell.functions]
                self.sections[-1].blocks.append(Code(cell, own, drawn))
        for figure in (each for each in figures if not each.lab):
            section = self.section(figure.section)
            if figure.image not in section.lab_images:
                section.figures.append(figure)
        for explorer in (each for each in inserts.explorers if each.unit == unit.id):
            self.section(explorer.section).explorers.append(explorer)

    @property
    def summary(self) -> str:
        """The titles of its main sections."""
        return " · ".join(section.title for section in self.sections if section.level == 2)

    def _home_of(self, suite: Suite) -> Cell:
        """The cell that defines the answer. If none does, the learner writes it in the last."""
        code = [cell for cell in self.lesson.cells if cell.kind == "code"]
        if not code:
            raise GradkitError(f"{self.lesson.file} has no cell in which to answer {suite.id}.")
        return next((cell for cell in code if suite.function in cell.names), code[-1])

    def _add_prose(self, cell: Cell, image_address: partial[str]) -> None:
        try:
            found = list(passages(cell.text, image_address))
        except GradkitError as error:
            raise GradkitError(f"{self.lesson.file}: {error}") from None
        for passage in found:
            section = self.sections[-1]
            if passage.level == 0:
                section.blocks.append(Prose(passage.html))
                section.text += f" {passage.text}"
            elif passage.level == 1 and len(self.sections) == 1 and not section.text:
                label, colon, _ = passage.text.partition(": ")
                self.label = label if colon else ""
            else:
                self._open_section(passage)

    def _open_section(self, heading: Passage) -> None:
        anchor = "-".join(re.findall(r"\w+", heading.text.lower().replace("’", ""))) or "section"
        if anchor in ("main", "course", *(each.anchor for each in self.sections)):
            anchor += f"-{len(self.sections)}"
        self.sections.append(Section(heading.text, heading.html, max(heading.level, 2), anchor))

    def section(self, title: str) -> Section:
        """Without a title, the opening."""
        for section in self.sections:
            if not title or _letters(section.title) == _letters(title):
                return section
        raise GradkitError(f'{self.lesson.file} has no section "{title}" for a figure or explorer.')


def _letters(title: str) -> str:
    return re.sub(r"\W", "", title).casefold()


def _published(folder: Path, assets: Assets, source: str) -> str:
    """A lesson's own image. The site loads nothing from elsewhere."""
    if source.startswith("data:"):
        return source
    path = (folder / unquote(source)).resolve()
    if not (path.is_relative_to(folder.resolve()) and path.is_file()):
        raise GradkitError(f"The image {source} is not among the files that learners are given.")
    return assets.add(f"image{path.suffix}", path.read_bytes())
