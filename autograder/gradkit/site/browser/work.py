"""A learner's texts as the files of a kit."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from gradkit.course import Course
from gradkit.execution.loading.execution import Site
from gradkit.execution.loading.library import Library
from gradkit.execution.loading.loader import Loader
from gradkit.execution.loading.units import serve_units
from gradkit.records import Place
from gradkit.records.messages import Load, Source, Target
from gradkit.records.submission import Submission
from gradkit.site.browser.lesson import Lesson, Texts
from gradkit.suite_store import SuiteStore
from gradkit.support import layout
from gradkit.support.files import write_whole

OWN_FILE = "file/"  # begins the key of a module that the learner brought from a kit
KIT_EXPLORERS = "explorers"  # these two are folders of the kit
SITE_FILES = "files"


class Handout:
    """What the course gave out."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.suites = SuiteStore(course)
        paths = sorted((course.root / layout.KIT_STUBS).glob("*.py"))
        self.scripts = {path.name: path.read_text("utf-8") for path in paths}
        units = (unit.id for unit in course.settings.units)
        self.lessons = {unit: Lesson(unit, self.scripts[f"{unit}.py"]) for unit in units}
        self.cells = {c.key: c for each in self.lessons.values() for c in each.cells if c.key}


class Work:
    def __init__(self, handout: Handout, texts: Texts) -> None:
        self.handout = handout
        self.texts = texts
        own = {k.removeprefix(OWN_FILE): t for k, t in texts.items() if k.startswith(OWN_FILE)}
        self.scripts = handout.scripts | own
        self.spans: dict[str, dict[str, range]] = {}
        for lesson in handout.lessons.values():
            self.scripts[lesson.file], self.spans[lesson.file] = lesson.filled(texts)

    def submission(self) -> Submission:
        files = {name: text.encode(errors="replace") for name, text in self.scripts.items()}
        return Submission("", files)

    def cell_at(self, place: Place) -> tuple[str, int] | None:
        """The key of the cell that holds this line, and the line's number there."""
        for key, span in self.spans.get(place.file, {}).items():
            if place.line in span:
                return key, span.index(place.line) + 1
        return None

    def function(self, name: str) -> Any:
        """As the learner has it now, or None while it is not written."""
        library = self.loader.library
        unit = self.handout.course.unit_of.get(name)
        found = {each.file: each.kind for each in library.definitions(name)}
        file = f"{unit.id}.py" if unit else next(iter(found), "")
        if found.get(file, "stub") == "stub":
            return None
        loaded = self.loader.load(Target(name, file))
        if loaded.error:
            raise loaded.error
        return loaded.value

    def file(self, name: str) -> Path:
        """One of the site's files, which the call must have named."""
        return self.handout.course.root / SITE_FILES / name

    @cached_property
    def sources(self) -> list[Source]:
        return [Source.of_script(name, text) for name, text in self.scripts.items()]

    @cached_property
    def loader(self) -> Loader:
        library = Library(Load(self.sources, [], list(self.handout.lessons)))
        return Loader(library, Site(str(self.folder)))

    @cached_property
    def folder(self) -> Path:
        """Where its files lie, for code that imports them."""
        folder = self.handout.course.root / layout.EXERCISES
        for name, data in self.submission().files.items():
            write_whole(folder / name, data)
        return folder

    def lay_out_data(self, file: str) -> None:
        """Puts the data files that a unit's exercises may open beside it."""
        suites, unit = self.handout.suites, self.handout.course.unit(file.removesuffix(".py"))
        for item in unit.exercises:
            for name, data in suites[item.id].data.items():
                write_whole(self.folder / name, data)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Inside, an import finds these files, as it does in a kit's notebook."""
        finders, path = list(sys.meta_path), list(sys.path)
        serve_units(self.handout.lessons, self.folder, lambda: self.sources)
        sys.path.append(str(self.folder))
        sys.path_importer_cache.pop(str(self.folder), None)
        try:
            yield
        finally:
            sys.meta_path[:], sys.path[:] = finders, path
            for name in self.scripts:
                module = name.removesuffix(".py").replace("/", ".")
                if module not in sys.stdlib_module_names:
                    sys.modules.pop(module, None)
