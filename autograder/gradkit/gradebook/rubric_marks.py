"""How a written answer's mark is made up of rubric items.

The mark keeps a copy of its items, so that reading a class needs no rubric. `rubrics` rewrites
those copies in the transaction that changes an item.
"""

from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from gradkit.gradebook.schema import rubric_items
from gradkit.support.errors import GradkitError


class Item(NamedTuple):
    id: int
    text: str
    points: float  # negative for a deduction
    version: int


class Choice(NamedTuple):
    """What a marker gave."""

    item_ids: frozenset[int]
    extra: float | None = None  # points beside the items


class Makeup(NamedTuple):
    items: list[Item]
    extra: float | None

    @classmethod
    def of(cls, stored: list[Any]) -> "Makeup":
        return cls([Item(*each) for each in stored[0]], stored[1])

    @property
    def choice(self) -> Choice:
        return Choice(frozenset(each.id for each in self.items), self.extra)

    def total(self, most: float) -> float | None:
        """None when nothing is left of it, so that a removed item never becomes a zero."""
        if not self.items:
            return None
        points = sum(each.points for each in self.items) + (self.extra or 0)
        return round(min(max(0.0, points), float(most)), 2)

    def __str__(self) -> str:
        parts = [f"{each.text} ({each.points:+g})" for each in self.items]
        return "; ".join(parts + [f"other points ({self.extra or 0:+g})"] * bool(self.extra))


_ITEMS = (
    select(*rubric_items.c[Item._fields])
    .filter_by(assignment=bindparam("assignment"), question=bindparam("question"))
    .order_by(rubric_items.c.id)
)


def read_items(db: Connection, assignment: str, question: str) -> list[Item]:
    rows = db.execute(_ITEMS, {"assignment": assignment, "question": question})
    return list(map(Item._make, rows))


def make_up(db: Connection, assignment: str, question: str, choice: Choice, most: float) -> Makeup:
    """With the points that the items have now, whatever the marker's page showed."""
    items = [each for each in read_items(db, assignment, question) if each.id in choice.item_ids]
    if len(items) < len(choice.item_ids):
        raise GradkitError("One of those items is no longer in the rubric, so nothing was saved.")
    return Makeup(items, None if choice.extra is None else checked_points(choice.extra, most))


def checked_points(points: float, most: float) -> float:
    if not abs(round(points, 2)) <= most:
        raise GradkitError(f"The points must be between -{most:g} and {most:g}, not {points:g}.")
    return round(float(points), 2)
