"""The actions of `gradkit gradebook` that record a decision about a learner."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from gradkit.cli import judging
from gradkit.course.assignments import assignments_of
from gradkit.gradebook import Gradebook, audit, people
from gradkit.gradebook.audit import Signature
from gradkit.gradebook.decisions import TOTAL, Kind, decide
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.publishing import publication_for
from gradkit.gradebook.typed import parse_days, parse_lateness, parse_points
from gradkit.report.staff import listings
from gradkit.support.errors import GradkitError, unknown
from gradkit.support.moments import parse_deadline
from gradkit.support.printable import printable
from gradkit.support.wording import counted

_HAVE_SEEN = "They have seen their results: new work needs `gradkit gradebook count`."


def signature(given: Namespace) -> Signature:
    return Signature(given.who or audit.login_name(), given.why)


def extra_time(book: Gradebook, given: Namespace) -> str:
    learners, name = _learners(book, given.learner), assignments_of(book.course)[0].id
    days = None if given.undo else parse_days(_need(given, "days"))
    changes = [mark_of(book, name, each.id).change("extra time", TOTAL, days) for each in learners]
    decide(book, changes, signature(given))
    granted = counted(days or 0, "extra day")
    lines = []
    for learner in learners:
        lines.append(f"{learner.key} now has {granted} on every deadline.")
        for each in assignments_of(book.course) if days else ():
            now = publication_for(book, mark := mark_of(book, each.id, learner.id))
            if learner.id in now.seen_at and now.has_time(mark):
                lines.append(f"  {each.id}: {_HAVE_SEEN}")
    return printable("\n".join(lines))


def give_mark(book: Gradebook, given: Namespace) -> str:
    item = _locate(book, given)
    return _decide(book, given, "score", item, lambda: parse_points(_need(given, "points")))


def comment(book: Gradebook, given: Namespace) -> str:
    return _decide(book, given, "comment", _locate(book, given), lambda: _need(given, "text"))


def extend(book: Gradebook, given: Namespace) -> str:
    zone = book.course.settings.timezone
    return _decide(
        book, given, "extension", TOTAL, lambda: parse_deadline(_need(given, "deadline"), zone)
    )


def excuse(book: Gradebook, given: Namespace) -> str:
    return _decide(book, given, "excused", TOTAL, lambda: True)


def late(book: Gradebook, given: Namespace) -> str:
    zone, item = book.course.settings.timezone, given.attempt
    return _decide(
        book, given, "lateness", item, lambda: parse_lateness(_need(given, "when"), zone)
    )


def count(book: Gradebook, given: Namespace) -> str:
    return _decide(book, given, "counts", TOTAL, lambda: _need(given, "attempt"))


def withdraw(book: Gradebook, given: Namespace) -> str:
    return _decide(book, given, "withdrawn", given.attempt, lambda: True)


def _decide(
    book: Gradebook, given: Namespace, kind: Kind, item: str | None, read: Callable[[], Any]
) -> str:
    """Without an item, it is about the attempt that counts."""
    learners = _learners(book, given.learner)
    value = None if given.undo else read()
    before = [mark_of(book, given.assignment, learner.id) for learner in learners]
    if item is None and (idle := [m.learner.key for m in before if not m.counted]):
        raise GradkitError(f"No attempt at {given.assignment} counts for {', '.join(idle)}.")
    changes = [m.change(kind, str(m.work_id) if item is None else item, value) for m in before]
    made = (m.decision(kind, each.item).value for m, each in zip(before, changes, strict=True))
    if given.undo and all(each is None for each in made):
        raise GradkitError(
            "There is no such decision to take back. `gradkit gradebook show LEARNER` lists theirs."
        )
    sharing = assignments_of(book.course) if book.course.settings.late.slip_days else []
    others = [mark_of(book, each.id, learner.id) for learner in learners for each in sharing]
    decide(book, changes, signature(given))
    if kind in ("withdrawn", "lateness"):
        judging.judge_new_states(book)
    lines = []
    for old in before:
        new = mark_of(book, old.assignment, old.learner.id)
        lines.append(f"{old.learner.key}, {old.assignment}: {old} -> {new}")
        if new.counted and kind in ("lateness", "extension"):
            lines.append(f"  {listings.lateness_text(new)}")
        if kind == "extension" and value and new.learner.id in publication_for(book, new).seen_at:
            lines.append(f"  {_HAVE_SEEN}")
    for old in (each for each in others if each.assignment != before[0].assignment):
        if (new := mark_of(book, old.assignment, old.learner.id)).score != old.score:
            lines.append(f"{old.learner.key}, {old.assignment}: {old} -> {new}, through slip days")
    return printable("\n".join(lines))


def _learners(book: Gradebook, text: str) -> list[people.Learner]:
    """One, or several with commas between. A name may hold a comma, so the whole is tried first."""
    try:
        return [people.find_learner(book, text)]
    except people.NoSuchLearner:
        return list(dict.fromkeys(people.find_learner(book, n.strip()) for n in text.split(",")))


def _locate(book: Gradebook, given: Namespace) -> str:
    """The item that ITEM names, setting the assignment. `hw1/softmax` says both."""
    given.assignment, _, item = given.item.partition("/")
    if not item and (unit := book.course.unit_of.get(given.item)):
        holders = [each.id for each in assignments_of(book.course) if unit.id in each.units]
        if len(holders) > 1:
            choices = " or ".join(f"{each}/{given.item}" for each in holders)
            raise GradkitError(f"{given.item} is in several assignments. Write {choices}.")
        given.assignment, item = holders[0], given.item
    elif not item:
        names = [each.id for each in assignments_of(book.course)]
        if given.assignment.casefold() not in map(str.casefold, names):
            known = [*names, *book.course.unit_of]
            raise unknown("assignment, exercise or question", given.item, known)
    return item


def _need(given: Namespace, word: str) -> str:
    if getattr(given, word) is None:
        raise GradkitError(
            f"Give the {word.upper()} as well, or add --undo to take a decision back."
        )
    return getattr(given, word)
