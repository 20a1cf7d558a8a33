"""Which units a submission works on, from its text: only a worker may parse learners' code."""

import re
from typing import NamedTuple

from gradkit.course import Course
from gradkit.sources import Reading
from gradkit.submission import Submission

# A definition runs up to the next line that starts in the first column.
_DEFINITION = re.compile(
    r"^(?:[ \t]{0,8}def +(\w+)|(\w+) *= *lambda\b)(.*(?:\n(?![^\s#)])(?![ \t]{0,3}def ).*)*)",
    re.MULTILINE,
)
_DOCSTRING = re.compile(r'""".*?(?:"""|\Z)' + r"|'''.*?(?:'''|\Z)", re.DOTALL)
_COMMENT = re.compile(r"#.*")
_FILLER = re.compile(r"raise +NotImplemented.*|pass|\.\.\.|")


class Glance(NamedTuple):
    answered: frozenset[str]  # units with at least one answer
    present: frozenset[str]  # those too of which there are only stubs


def glance(course: Course, submission: Submission, reading: Reading) -> Glance:
    unit_of = course.unit_of
    answered = {unit_of[question].id for question in reading.written if question in unit_of}
    present = set()
    for source in reading.sources:
        for _, code in source.cells:
            for function, assigned, rest in _DEFINITION.findall(_DOCSTRING.sub("", code)):
                if (name := function or assigned) in course.points:
                    present.add(unit_of[name].id)
                    if unit_of[name].id not in answered and not _is_stub(rest):
                        answered.add(unit_of[name].id)
    for unit in course.settings.units:
        if any(unit.id in sentence for sentence in reading.unreadable):
            answered.add(unit.id)
        elif any(unit.id in name for name in submission.files):
            present.add(unit.id)
    return Glance(frozenset(answered), frozenset(present | answered))


def _is_stub(definition: str) -> bool:
    """`definition` starts after the function's name."""
    text, depth = _COMMENT.sub("", definition), 0
    for mark in re.finditer(r"[][():]", text):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == ":" and depth == 0:
            body = text[mark.end() :].split("\n")
            return all(_FILLER.fullmatch(line.strip()) for line in body)
    return False
