"""Makes plain `pytest` in a kit run the public cases: one test for each exercise and idea."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from gradkit.course import Course, find_course
from gradkit.course.settings import Unit
from gradkit.diagnosis.slips import with_suspects
from gradkit.learner.checker import Checker
from gradkit.learner.work import prepared_folder
from gradkit.records import ExerciseResult
from gradkit.records.submission import CODE_SUFFIXES, Submission
from gradkit.source.local import read_work
from gradkit.suite_store import SuiteStore


def pytest_configure(config: pytest.Config) -> None:
    plugin = CoursePlugin(find_course(config.rootpath))
    config.pluginmanager.register(plugin)
    config.add_cleanup(plugin.resources.close)


class CoursePlugin:
    def __init__(self, course: Course) -> None:
        self.course = course
        self.folder = prepared_folder(course)
        self.suites = SuiteStore(course)
        self.resources = ExitStack()
        self._results: dict[str, ExerciseResult] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Any:
        """A unit replaces what pytest would collect, so that it never imports a learner's file."""
        others = yield
        unit = next(
            (each for each in self.course.settings.units if each.id == file_path.stem), None
        )
        if not unit or file_path.parent != self.folder or file_path.suffix not in CODE_SUFFIXES:
            return others
        is_twin = file_path.suffix != ".py" and file_path.with_suffix(".py").exists()
        if is_twin and not parent.session.isinitpath(file_path):
            return []  # the script's tests judge the answers in either
        return [UnitFile.from_parent(parent, path=file_path, plugin=self, unit=unit)]

    def result(self, exercise: str, session: pytest.Session) -> ExerciseResult:
        """A unit's selected exercises are judged together, so that its file is parsed once."""
        if exercise not in self._results:
            unit = self.course.unit_of[exercise]
            selected = {item.exercise for item in session.items if isinstance(item, IdeaTest)}
            chosen = [item.id for item in unit.exercises if item.id in selected]
            judged = self._checker.check(self._work, chosen)
            for each in judged.exercises:
                self._results[each.id] = with_suspects(each, self._checker.suspects(each))
        return self._results[exercise]

    @cached_property
    def _checker(self) -> Checker:
        return self.resources.enter_context(Checker(self.course))

    @cached_property
    def _work(self) -> Submission:
        return read_work(self.folder)


class UnitFile(pytest.File):
    def __init__(self, *, plugin: CoursePlugin, unit: Unit, **options: Any) -> None:
        super().__init__(**options)
        self.plugin = plugin
        self.unit = unit

    def collect(self) -> Iterator["IdeaTest"]:
        for item in self.unit.exercises:
            for idea in self.plugin.suites[item.id].ideas or [""]:  # a trial is a single test
                name = f"{item.id}[{idea}]" if idea else item.id
                yield IdeaTest.from_parent(
                    self, name=name, plugin=self.plugin, exercise=item.id, idea=idea
                )


class IdeaTest(pytest.Item):
    def __init__(self, *, plugin: CoursePlugin, exercise: str, idea: str, **options: Any) -> None:
        super().__init__(**options)
        self.plugin = plugin
        self.exercise = exercise
        self.idea = idea

    def runtest(self) -> None:
        result = self.plugin.result(self.exercise, self.session)
        idea = next((each for each in result.ideas if each.idea == self.idea), None)
        if not (idea.passed if idea else result.status == "passed"):
            # The first line is all that pytest's summary shows, so it must be about this idea.
            points = result.explanation.points if result.explanation else []
            is_later = idea and points and idea.idea not in points[0].ideas
            own = f"{idea.message}\n\n" if idea and is_later else ""
            pytest.fail(own + result.message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
