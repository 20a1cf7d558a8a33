"""The files that Canvas's gradebook imports."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from gradkit.course.assignments import find_assignment
from gradkit.exports.common import Destination, Marks, Value, number_text, write_rows
from gradkit.exports.sent import Sent
from gradkit.gradebook import Gradebook, class_lists
from gradkit.gradebook.book import set_fact
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.people import Learner, ids_of_kind
from gradkit.gradebook.scaling import scaled
from gradkit.intake.headings import columns_of, plain
from gradkit.intake.roster import CanvasColumn, Roster, heading_row, lms_number, read_roster
from gradkit.intake.tables import read_table, tidy
from gradkit.support.advice import Advice, Remedy
from gradkit.support.errors import GradkitError

_WHO = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]  # Canvas needs this order
_EXCUSED = "EX"
_SAY_POINTS = Remedy(
    "Give Canvas's own export of its gradebook as --worksheet FILE, or give --assignment ID "
    "--points N. The answer is remembered.",
    "Add Canvas's own export of its gradebook, or choose the assignment and fill in its points.",
)
_SAY_COLUMN = Remedy(
    "Give --assignment ID with --column TITLE. If it has no column yet, give --points N.",
    "Choose the assignment and fill in its column, or its points for one that is not listed.",
)
_CLEAR = Remedy(
    "Clear them in Canvas, or give its own export of its gradebook as --worksheet FILE.",
    "Clear them in Canvas, or add its own export of its gradebook here.",
)


class _Column(NamedTuple):
    assignment: str
    target: CanvasColumn
    cells: dict[int, Value]  # by learner; None clears a grade


def read_gradebook(worksheet: tuple[str, bytes]) -> Roster:
    """Canvas's own export gives its learners' ids and its assignments' points."""
    roster = read_roster(*worksheet)
    if not roster.canvas_columns:
        raise GradkitError(f"{worksheet[0]} is not Canvas's gradebook: it has no Points Possible.")
    return roster


def write(book: Gradebook, marks: Marks, out: Path, to: Destination) -> list[str]:
    """Canvas posts an empty cell over a grade, so a file holds only columns with the same rows."""
    targets = _targets(book, list(marks), to)
    ids = _Ids(book)
    files: dict[frozenset[int], list[_Column]] = defaultdict(list)
    lines, records = [], []
    for name, theirs in marks.items():
        target, sent = targets[name], Sent(book, "canvas", name)
        known = [mark for mark in theirs if not ids.is_anonymous(mark.learner)]
        grades = {m.learner.id: g for m in known if (g := _grade(m, target.points)) is not None}
        there = _grades_in(to.worksheet, target, ids)
        cleared, notes = _corrections(sent, theirs, there)
        if cells := grades | dict.fromkeys(cleared):
            files[frozenset(cells)].append(_Column(name, target, cells))
        sent.update(grades)
        records.append(sent)
        scale = f"{number_text(theirs[0].max_score)} points here are {number_text(target.points)}"
        lines += [f"In {name}, {scale} in Canvas's “{target.heading}”.", *notes]
    everyone = [mark.learner for mark in next(iter(marks.values()))]
    first, *others = files.values() or [[_Column(name, each, {}) for name, each in targets.items()]]
    _write_file(out, first, everyone, ids)
    for columns in others:
        path = out.with_stem(f"{out.stem}-{columns[0].assignment}")
        _write_file(path, columns, everyone, ids)
        held = ", ".join(each.assignment for each in columns)
        lines.append(f"Import {path.name} too. It holds {held}, where other learners have marks.")
    for sent in records:
        sent.save()
    return lines + ids.warnings(everyone, set().union(*files))


def _grade(mark: Mark, points: float) -> float | str | None:
    return _EXCUSED if mark.state == "excused" else scaled(mark, points)


def _write_file(path: Path, columns: list[_Column], everyone: list[Learner], ids: "_Ids") -> None:
    table: list[list[Value]] = [
        [*_WHO, *(each.target.heading for each in columns)],
        ["Points Possible", "", "", "", "", *(each.target.points for each in columns)],
    ]
    for who in everyone:
        if who.id in columns[0].cells:
            table.append([*ids.cells(who), *(each.cells[who.id] for each in columns)])
    write_rows(path, table, encoding="utf-8")


def _targets(book: Gradebook, names: list[str], to: Destination) -> dict[str, CanvasColumn]:
    """Each assignment's place in Canvas. What staff said stands until Canvas's own file differs."""
    with book.reading() as db:
        listed = class_lists.canvas_columns(db)
    if to.column or to.points is not None:
        if len(names) > 1:
            raise GradkitError(f"Choose the assignment that this is for: {', '.join(names)}.")
        told = _told(book, names[0], listed, to)
        with book.writing() as db:
            set_fact(db, f"canvas column: {names[0]}", [told.heading, told.title, told.points])
        return {names[0]: told}
    targets = {}
    for name in names:
        said = book.fact(f"canvas column: {name}")
        found = _called(listed, *(said[:1] if said else _titles(book, name)))
        if len(found) == 1 or (said and not found):
            targets[name] = found[0] if found else CanvasColumn(*said)
    if unclear := ", ".join(name for name in names if name not in targets):
        if not listed:
            raise GradkitError(
                Advice(f"Out of how many points is {unclear} in Canvas?", _SAY_POINTS)
            )
        raise GradkitError(
            Advice(f"Which column in Canvas is for {unclear}? {_choices(listed)}", _SAY_COLUMN)
        )
    return targets


def _told(book: Gradebook, name: str, listed: list[CanvasColumn], to: Destination) -> CanvasColumn:
    said = book.fact(f"canvas column: {name}")
    titles = [to.column] if to.column else said[:1] if said else _titles(book, name)
    found = _called(listed, *titles)
    if len(found) == 1:
        points = found[0].points if to.points is None else to.points
        if points != found[0].points:
            raise GradkitError(
                f"“{found[0].heading}” had {number_text(found[0].points)} points in Canvas's "
                "gradebook. If that has changed, export it from Canvas again and give that file."
            )
        return found[0]
    if found or to.points is None:
        question = f"{titles[0]!r} does not name exactly one column. {_choices(listed)}".strip()
        raise GradkitError(Advice(question, _SAY_COLUMN))
    return CanvasColumn(titles[0], titles[0], to.points)


def _titles(book: Gradebook, name: str) -> list[str]:
    return [find_assignment(book.course, name).title, name]


def _called(listed: list[CanvasColumn], *titles: str) -> list[CanvasColumn]:
    exact = [each for each in listed if each.heading in titles]
    return exact or [each for each in listed if plain(each.title) in map(plain, titles)]


def _choices(listed: list[CanvasColumn]) -> str:
    return f"Canvas has {', '.join(f'“{each.heading}”' for each in listed)}." if listed else ""


def _grades_in(
    worksheet: tuple[str, bytes] | None, target: CanvasColumn, ids: "_Ids"
) -> dict[int, Value]:
    """What Canvas holds now, by learner, as far as it is known."""
    rows = [list(map(tidy, row)) for row in read_table(*worksheet)] if worksheet else [[]]
    headings = rows[heading_row(rows)]
    if target.heading not in headings:
        return {}
    user, column = columns_of(headings)["canvas"], headings.index(target.heading)
    cells = {row[user]: row[column] for row in rows if len(row) > max(user, column)}
    return {
        learner: cells[number] if (grade := lms_number(cells[number])) is None else grade
        for learner, number in ids.canvas.items()
        if number in cells
    }


def _corrections(
    sent: Sent, marks: list[Mark], there: dict[int, Value]
) -> tuple[list[int], list[str]]:
    """Whose grade to clear: only where Canvas is seen to hold what an earlier export put there."""
    cleared, unseen, waiting = {}, [], []
    for mark in sent.taken_back(marks):
        who = mark.learner
        if mark.state != "missing" and sent[who.id] not in (_EXCUSED, 0):
            waiting.append(who.key)
        elif who.id not in there:
            grade = sent[who.id]
            unseen.append(f"{who.key} ({grade if isinstance(grade, str) else number_text(grade)})")
        elif there[who.id] == sent[who.id]:
            cleared[who.id] = who.key
        else:
            del sent[who.id]
    name, notes = marks[0].assignment, list[str]()
    if cleared:
        notes.append(
            f"In {name}, this clears the grade taken back from {', '.join(cleared.values())}."
        )
    if waiting:
        notes.append(f"In {name}, Canvas keeps the earlier grade for now for {', '.join(waiting)}.")
    if unseen:
        fact = (
            f"In {name}, these marks were exported before, and no longer hold: {', '.join(unseen)}."
        )
        notes.append(Advice(fact, _CLEAR))
    return list(cleared), notes


class _Ids:
    def __init__(self, book: Gradebook) -> None:
        self.sis, self.logins = (
            {learner: value for value, learner in ids_of_kind(book, kind).items()}
            for kind in ("sis", "login")
        )
        numbers = ids_of_kind(book, "canvas").items()
        self.canvas = {learner: value for value, learner in numbers if value.isdigit()}
        self.coded = {learner for value, learner in numbers if not value.isdigit()}  # anonymous

    def of(self, who: Learner) -> list[str]:
        return [each.get(who.id, "") for each in (self.canvas, self.sis, self.logins)]

    def is_anonymous(self, who: Learner) -> bool:
        return who.id in self.coded and not any(self.of(who))

    def cells(self, who: Learner) -> list[Value]:
        """Canvas falls back on the first student of the name given, so a name needs an id."""
        if any(ids := self.of(who)):
            return [who.name or who.key, *ids, who.section]
        return [who.key, "", "", who.key, who.section]

    def warnings(self, everyone: list[Learner], written: set[int]) -> list[str]:
        lines: list[str] = []
        if unknown := [w.key for w in everyone if w.id in written and not any(self.of(w))]:
            lines.append(
                f"No Canvas id is known for {name_some(unknown)}, so their id here is given as a "
                "login. To be sure, import Canvas's own export as a roster."
            )
        if hidden := [who.key for who in everyone if self.is_anonymous(who)]:
            lines.append(
                f"Canvas imports no anonymous grade, so these are left out: {name_some(hidden)}. "
                "Enter their marks from the CSV in SpeedGrader."
            )
        return lines
