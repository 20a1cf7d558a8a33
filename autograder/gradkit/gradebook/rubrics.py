"""A written question's rubric. A change to an item reaches every mark that used it."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from gradkit.course.assignments import Scheme
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.decisions import Conflict
from gradkit.gradebook.rubric_marks import Item, Makeup, checked_points, read_items
from gradkit.gradebook.schema import audit, decisions, rubric_items
from gradkit.support.errors import GradkitError, unknown

KEYS = "1234567890qwertyuiop"  # one for each item
LONGEST_TEXT = 300


class Rubric:
    def __init__(self, book: Gradebook, assignment: str, question: str) -> None:
        scheme = Scheme.of(book.course, assignment)
        if question not in scheme.questions:
            raise unknown(f"written question in {assignment} called", question, scheme.questions)
        self._book, self._most = book, scheme.most_for(question)
        self._assignment, self._question = scheme.assignment.id, question
        self._subject = {"assignment": self._assignment, "item": question}

    def items(self) -> list[Item]:
        with self._book.reading() as db:
            return read_items(db, self._assignment, self._question)

    def add(self, text: str, points: float, by: Signature) -> Item:
        new = self._checked(Item(0, text, points, 1))
        with self._book.writing() as db:
            if len(read_items(db, self._assignment, self._question)) >= len(KEYS):
                raise GradkitError(f"A rubric has at most {len(KEYS)} items.")
            place = {"assignment": self._assignment, "question": self._question}
            db.execute(rubric_items.insert(), {**new._asdict(), **place, "id": None})
            log(db, by, "rubric", after=_words(new), **self._subject)
            return read_items(db, self._assignment, self._question)[-1]

    def change(self, edited: Item, by: Signature) -> None:
        """Its version is the one that the editor saw."""
        new = self._checked(edited)._replace(version=edited.version + 1)
        with self._book.writing() as db:
            old = self._as_seen(db, edited.id, edited.version)
            if (old.text, old.points) != (new.text, new.points):
                db.execute(rubric_items.update().filter_by(id=old.id), new._asdict())
                self._rewrite_marks(db, old, new, by)

    def remove(self, item_id: int, version: int, by: Signature) -> None:
        """An answer that had no other item waits for a mark again."""
        with self._book.writing() as db:
            old = self._as_seen(db, item_id, version)
            db.execute(rubric_items.delete().filter_by(id=old.id))
            self._rewrite_marks(db, old, None, by)

    def _checked(self, item: Item) -> Item:
        if not 0 < len(text := " ".join(item.text.split())) <= LONGEST_TEXT:
            raise GradkitError(f"Describe the item in 1 to {LONGEST_TEXT} characters.")
        return item._replace(text=text, points=checked_points(item.points, self._most))

    def _as_seen(self, db: Connection, item_id: int, version: int) -> Item:
        items = {each.id: each for each in read_items(db, self._assignment, self._question)}
        if (item := items.get(item_id)) and item.version == version:
            return item
        how = f"That item has become “{_words(item)}”" if item else "That item was removed"
        raise Conflict.since(how)

    def _rewrite_marks(self, db: Connection, old: Item, new: Item | None, by: Signature) -> None:
        log(db, by, "rubric", before=_words(old), after=new and _words(new), **self._subject)
        scores = {"kind": "score", **self._subject}
        signed = {"who": by.who, "at": datetime.now(UTC), "why": f"Rubric item: {old.text}"}
        rewritten, entries = [], []
        query = select(decisions).filter_by(**scores).where(decisions.c.rubric.is_not(None))
        for row in db.execute(query).all():
            if found := self._rewritten(row, old, new):
                columns, moves = found
                version = {"version": row.version + bool(moves)}
                rewritten.append({"whose": row.learner_id, **columns, **version})
                entries += [
                    {**scores, **signed, "learner_id": row.learner_id, "before": was, "after": now}
                    for was, now in moves
                ]
        if rewritten:
            theirs = decisions.c.learner_id == bindparam("whose")
            db.execute(decisions.update().filter_by(**scores).where(theirs), rewritten)
        if entries:
            db.execute(audit.insert(), entries)

    def _rewritten(
        self, row: Row[Any], old: Item, new: Item | None
    ) -> tuple[dict[str, Any], list[tuple[float, float | None]]] | None:
        """A decision's new columns and each move of a mark, or None if it never used the item.

        The marks of the learner's other texts change too, as any of them may count again.
        """
        makeups = {text: Makeup.of(stored) for text, stored in row.rubric.items()}
        using = [text for text, each in makeups.items() if old.id in each.choice.item_ids]
        if not using:
            return None
        marks, moves = {**(row.earlier or {}), row.basis: row.value}, []
        for text in using:
            items = [new if each.id == old.id else each for each in makeups[text].items]
            makeups[text] = makeups[text]._replace(items=list(filter(None, items)))
            if (total := makeups[text].total(self._most)) != marks[text]:
                moves.append((marks[text], total))
                marks[text] = total
        value = marks.pop(row.basis)
        earlier = {text: mark for text, mark in marks.items() if mark is not None}
        rubric = {text: each for text, each in makeups.items() if each.items}
        return {"value": value, "earlier": earlier or None, "rubric": rubric or None}, moves


def _words(item: Item) -> str:
    return str(Makeup([item], None))
