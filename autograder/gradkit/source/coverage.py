"""Which units a submission works on, from its text: only a worker may parse learners' code."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from gradkit.course import Course
from gradkit.course.settings import Unit
from gradkit.records.submission import Submission
from gradkit.source.cells import Reading
from gradkit.source.definitions import top_level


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
            (unit_of[each.name].id, each)
            for _, code in source.cells
            for each in top_level(code)
            if each.name in course.points
        ]
        # In one unit's own file, another unit's function is only a helper.
        for unit_id, definition in [each for each in defined if each[0] in own] or defined:
            present.add(unit_id)
            if unit_id not in answered and not definition.is_stub:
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
