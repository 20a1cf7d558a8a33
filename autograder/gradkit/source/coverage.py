"""Which units a submission works on, from its text: only a worker may parse learners' code."""

import re
import textwrap
from pathlib import PurePosixPath
from typing import NamedTuple

from gradkit.course import Course
from gradkit.course.settings import Unit
from gradkit.records.submission import Submission
from gradkit.source.cells import Reading

# A definition runs up to the next line that starts in the first column.
_DEFINITION = re.compile(
    r"^(?:[ \t]{0,3}def +(\w+)|(\w+) *= *lambda\b)(.*(?:\n(?![^\s#)])(?![ \t]{0,3}def ).*)*)",
    re.MULTILINE,
)
_DOCSTRING = re.compile(r'""".*?(?:"""|\Z)' + r"|'''.*?(?:'''|\Z)", re.DOTALL)
_COMMENT = re.compile(r"#.*")
_FILLER = re.compile(r"raise +NotImplemented.*|pass|\.\.\.|")


class Coverage(NamedTuple):
    answered: frozenset[str]  # units with at least one answer
    present: frozenset[str]  # those too of which there are only stubs


def coverage_of(course: Course, submission: Submission, reading: Reading) -> Coverage:
    unit_of = course.unit_of
    answered = {unit_of[question].id for question in reading.written if question in unit_of}
    present = set()
    for source in reading.sources:
        own = {unit.id for unit in course.settings.units if unit.id in source.name}
        defined = [
            (unit_of[name].id, rest)
            for _, code in source.cells
            for name, rest in _definitions(code)
            if name in course.points
        ]
        # In one unit's own file, another unit's function is only a helper.
        for unit_id, rest in [each for each in defined if each[0] in own] or defined:
            present.add(unit_id)
            if unit_id not in answered and not _is_stub(rest):
                answered.add(unit_id)
    for unit in course.settings.units:
        if named_after(unit, [note.file for note in reading.unreadable]):
            answered.add(unit.id)
        elif any(unit.id in name for name in submission.files):
            present.add(unit.id)
    return Coverage(frozenset(answered), frozenset(present | answered))


def named_after(unit: Unit, names: list[str]) -> list[str]:
    """`Unit09.pdf` is named after `unit09_pooling`."""
    number = rf"(?i)(?<![a-z]){re.escape(unit.id.partition('_')[0])}(?![a-z0-9])"
    return [name for name in names if re.search(number, PurePosixPath(name).name)]


def _definitions(code: str) -> list[tuple[str, str]]:
    """Each top-level function's name, and the text that follows it."""
    text = _DOCSTRING.sub("", textwrap.dedent(code) if code[:1] in " \t" else code)
    return [(function or assigned, rest) for function, assigned, rest in _DEFINITION.findall(text)]


def _is_stub(definition: str) -> bool:
    """`definition` starts after the function's name."""
    text, depth = _COMMENT.sub("", definition), 0
    for mark in re.finditer(r"[][():]", text):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == ":" and depth == 0:
            body = text[mark.end() :].split("\n")
            return all(_FILLER.fullmatch(line.strip()) for line in body)
    return False
