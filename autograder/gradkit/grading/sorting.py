"""Which assignment each hand-in of a download is for. Where that is not plain, it is a question."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from gradkit.course import Course
from gradkit.course.assignments import assignments_of, find_assignment
from gradkit.gradebook.parcels import Parcel
from gradkit.records.questions import Question
from gradkit.records.submission import Submission

EVERY = "all"
_ONE_ASSIGNMENT_EACH = ("canvas", "moodle", "blackboard", "brightspace")


class Clues(NamedTuple):
    """What one hand-in says about itself."""

    named: str  # by its manifest or its nbgrader folder
    answered: list[str]  # the assignments that it has answers for
    present: list[str]  # and those of which it has only stubs


class Sorted(NamedTuple):
    assignments: list[str]  # that it is for or, if it is unclear, may be for
    is_clear: bool = True


def clues_in(course: Course, parcels: Sequence[Parcel]) -> list[Clues]:
    every = assignments_of(course)

    @cache
    def touching(units: frozenset[str]) -> list[str]:
        return [each.id for each in every if units.intersection(each.units)]

    return [Clues(named_by(course, p.packed.about), *map(touching, p.coverage)) for p in parcels]


def named_by(course: Course, submission: Submission) -> str:
    """Blackboard's title is only a hint, as it was not chosen with this course's ids in mind."""
    name = "" if submission.source == "blackboard" else submission.assignment.casefold()
    return next((a.id for a in assignments_of(course) if a.id.casefold() == name), "")


def chosen(course: Course, word: str) -> list[str]:
    """The assignments that staff name: one, several with commas between them, or all."""
    every = [each.id for each in assignments_of(course)]
    if word.casefold() in map(str.casefold, every):
        return [find_assignment(course, word).id]
    if word == EVERY:
        return every
    named = {find_assignment(course, each.strip()).id for each in word.split(",")}
    return [each for each in every if each in named]


def sort(
    course: Course, clues: Sequence[Clues], told: list[str], insisted: bool, hint: str
) -> list[Sorted]:
    every = [each.id for each in assignments_of(course)]
    if told and (insisted or not _speak_against(clues, told)):
        return [Sorted(told)] * len(clues)
    unnamed = list(clues) if told else [each for each in clues if not each.named]
    if claimed := told or [hint] * bool(hint):
        plain = [] if _speak_against(unnamed, claimed) else claimed
    else:
        found = (
            {name for each in unnamed for name in each.answered}
            or {each.named for each in clues if each.named}
            or {name for each in unnamed for name in each.present}
            or set(every)
        )
        plain = list(found) if len(found) == 1 else []
    usual = _usual(unnamed) or set(every)

    def place(each: Clues) -> Sorted:
        if each.named and not told:
            return Sorted([each.named])
        possible = {*usual, *each.answered, *claimed}
        return Sorted(plain or [name for name in every if name in possible], bool(plain))

    return list(map(place, clues))


def as_filed_before(
    places: Sequence[Sorted], filed: Sequence[Collection[str]], source: str
) -> list[Sorted]:
    """A stored hand-in needs no question, nor does the rest of the same LMS download."""
    known = {name for each in filed for name in each}
    shared = sorted(known) if len(known) == 1 and source in _ONE_ASSIGNMENT_EACH else []
    return [
        place if place.is_clear or not (before or shared) else Sorted(sorted(before) or shared)
        for place, before in zip(places, filed, strict=True)
    ]


def question(
    course: Course, clues: Sequence[Clues], about: Sequence[int], claimed: Sequence[str]
) -> Question:
    counts = Counter(name for at in about for name in clues[at].answered)
    every = assignments_of(course)
    held = ", ".join(f"{a.id} ({counts[a.id]} of {len(about)})" for a in every if counts[a.id])
    facts = f"They hold answers to {held}." if held else "No answers were found in them."
    if claimed:
        facts = f"They came as {', '.join(claimed)}, but most seem to be other work. {facts}"
    choices = {each.id: each.title for each in every} | {EVERY: "Every assignment of the course"}
    text = f"Which assignment were these files handed in for? {facts}"
    return Question("assignment", text, choices, about=tuple(about))


def _speak_against(clues: Sequence[Clues], assignments: list[str]) -> bool:
    """Whether most of those that say anything are other homework."""
    said = [[each.named] if each.named else each.answered for each in clues]
    against = [set(assignments).isdisjoint(names) for names in said if names]
    return 2 * sum(against) > len(against)


def _usual(clues: Sequence[Clues]) -> set[str]:
    """What everyone in an unclear download is judged on. It decides no mark."""
    found = [each.answered for each in clues if each.answered]
    found = found or [each.present for each in clues if each.present]
    counts = Counter(name for names in found for name in names)
    return {name for name in counts if counts[name] >= min(len(found) / 2, max(counts.values()))}
