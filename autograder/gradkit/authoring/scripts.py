"""Which scripts of solutions/ the units use, and in what form learners get them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from gradkit.authoring import Exercise
from gradkit.authoring.markers import unknown_markers
from gradkit.authoring.outline import Outline, imports_in, parsed
from gradkit.authoring.regions import SOLUTION_REGION, stub_text
from gradkit.content import checks_module
from gradkit.course import Course
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_GIVEN_HEADING = (
    '"""Functions that this course gives you, and that you do not have to write."""\n\n'
)
_ABOVE = re.compile(r"""(!\[[^\]]*\]\(<?|<img\b[^>]*\bsrc=["'])\.\./""")


class Scripts:
    """A script is known by its module's name. One that no unit imports is ignored."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.units = [unit.id for unit in course.settings.units]
        self._paths = {path.stem: path for path in layout.solution_files(course.root)}
        self._given = set(course.settings.given)
        self._text = cache(lambda name: self._paths[name].read_text("utf-8-sig"))
        self._outline = cache(lambda name: Outline(self._text(name), name))

    def source(self, name: str) -> str:
        """A script's text, with markers around all that learners must not see."""
        if name not in self._paths:
            raise GradkitError(f"{layout.SOLUTIONS}/{name}.py is missing, or is for staff only.")
        text = self._outline(name).with_given(self._given) if self._given else self._text(name)
        if self.is_dropped(name):
            text = _GIVEN_HEADING + self._excerpt(name)
        return _ABOVE.sub(r"\1", text)  # learners get every figure inside the lesson's own folder

    def is_dropped(self, name: str) -> bool:
        """Whether it has exercises, but is no unit of the course."""
        return name not in self.units and bool(SOLUTION_REGION.search(self._text(name)))

    def has_checks(self, name: str) -> bool:
        """Whether checks were written for it, even if course.yml does not list it."""
        checks = self.course.root / layout.CHECKS / name
        return checks.is_dir() or checks.with_suffix(".py").is_file()

    def used_by(self, names: Iterable[str]) -> set[str]:
        """These, and all that they import, other units included."""
        found, waiting = set[str](), [name for name in names if name in self._paths]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._imports(self.source(name), name)
        return found

    def with_helpers(self, units: Iterable[str]) -> set[str]:
        chosen = self._paths.keys() & units
        return chosen | self.used_by(chosen).difference(self.units)

    def problems(self, units: Iterable[str]) -> Iterator[str]:
        """Whatever must stop these units from being handed out."""
        for name in sorted(self.with_helpers(units)):
            for number, line in unknown_markers(self._text(name)):
                yield (
                    f"{layout.SOLUTIONS}/{name}.py, line {number}: gradkit does not know the "
                    f"marker `{line}`, so learners would see what it marks. Put a solution between "
                    f"### BEGIN SOLUTION and ### END SOLUTION, and tests into {layout.CHECKS}/."
                )
        gaps: list[str] = []
        lacking: dict[str, None] = {}
        for unit in (each for each in self.units if each in {*units} & self._paths.keys()):
            for module, names in self._taken_by(unit, self._needed_by(unit)).items():
                unwritten = [
                    n for n in self._outline(module).to_write(names) if n not in self._given
                ]
                if unwritten:
                    where = "comes after it" if module in self.units else "is not in the course"
                    gaps.append(f"{unit} uses {', '.join(unwritten)} from {module}, which {where}.")
                    lacking |= dict.fromkeys(unwritten)
        if gaps:
            given = ", ".join([*self.course.settings.given, *lacking])
            # The advice is no problem of its own, so `verify` must not count it as one.
            gaps[-1] += (
                f"\nPut the units that are used before those that use them. Or give learners the "
                f"functions ready-made, with this line in "
                f"{layout.COURSE_FILE}:\ngiven: [{given}]"
            )
        yield from gaps

    def require_sound(self, units: Iterable[str]) -> None:
        if problems := list(self.problems(list(units))):
            raise GradkitError("\n".join(problems))

    def _imports(self, source: str, name: str) -> dict[str, set[str]]:
        """The names that its stub imports from each of the course's own scripts."""
        taken = imports_in([parsed(stub_text(source, f"{name}.py"), name)])
        return {module: names for module, names in taken.items() if module in self._paths}

    def _needed_by(self, unit: str) -> list[tuple[str, set[str]]]:
        """The exercises that its checks let answers call, by the script that defines them."""
        if not self.has_checks(unit):
            return []
        every = vars(checks_module(self.course, unit)).values()
        named = {n for e in every if isinstance(e, Exercise) for n in (*e.needs, e.same_as)}
        named -= {"", *self.course.unit_of} - self._later_than(unit)
        defining = (
            (
                module,
                {n for n in named if re.search(rf"(?m)^(def|class) {n}\b", self._text(module))},
            )
            for module in self._paths
        )
        return [(module, names) for module, names in defining if names and self.has_checks(module)]

    def _later_than(self, unit: str) -> set[str]:
        later = self.course.settings.units[self.units.index(unit) + 1 :]
        return {item.id for each in later for item in each.exercises}

    def _taken_by(
        self, unit: str, also: Iterable[tuple[str, set[str]]] = ()
    ) -> dict[str, set[str]]:
        """The names that a unit needs from helpers, and from units that come later or never."""
        done, taken = self.units[: self.units.index(unit) + 1], defaultdict[str, set[str]](set)
        waiting = [*self._imports(self.source(unit), unit).items(), *also]
        while waiting:
            module, names = waiting.pop(0)
            if module in self._paths and module not in done and not names <= taken[module]:
                taken[module] |= names
                if self.is_dropped(module) or module in self.units:
                    waiting += imports_in(self._outline(module).behind(names)).items()
                else:
                    waiting += self._imports(self._text(module), module).items()
        return taken

    @cached_property
    def _taken(self) -> list[dict[str, set[str]]]:
        return [self._taken_by(unit) for unit in self.units if unit in self._paths]

    def _excerpt(self, name: str) -> str:
        """Only those definitions of a dropped unit that are given, or that other units use."""
        wanted = self._given.union(*(taken.get(name, ()) for taken in self._taken))
        public = stub_text(self._outline(name).with_given(self._given), f"{name}.py")
        return Outline(public, name).only(wanted)
