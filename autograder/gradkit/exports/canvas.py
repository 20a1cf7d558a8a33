"""The file that Canvas's gradebook imports."""

from pathlib import Path

from gradkit.course.assignments import find_assignment
from gradkit.exports.common import Marks, Value, write_rows
from gradkit.gradebook import Gradebook
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.people import ids_of_kind

_WHO = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]  # Canvas needs this order


def write(book: Gradebook, marks: Marks, out: Path) -> list[str]:
    canvas, sis, logins = (
        {learner: value for value, learner in ids_of_kind(book, kind).items()}
        for kind in ("canvas", "sis", "login")
    )
    # Anonymous grading gives codes in place of user ids.
    canvas = {learner: value for learner, value in canvas.items() if value.isdigit()}
    titles = [find_assignment(book.course, name).title for name in marks]
    table: list[list[Value]] = [
        [*_WHO, *titles],
        ["Points Possible", "", "", "", "", *(each[0].max_score for each in marks.values())],
    ]
    unknown = []
    for theirs in zip(*marks.values(), strict=True):
        who = theirs[0].learner
        scores = ["EX" if mark.state == "excused" else mark.score for mark in theirs]
        if all(score is None for score in scores):
            continue
        ids = [canvas.get(who.id, ""), sis.get(who.id, ""), logins.get(who.id, "")]
        if not any(ids):
            ids[-1] = who.key
            unknown.append(who.key)
        table.append([who.name or who.key, *ids, who.section, *scores])
    write_rows(out, table, encoding="utf-8")
    lines = [f"Canvas finds an assignment by its title: {'; '.join(titles)}."]
    if unknown:
        lines.append(
            f"No Canvas id is known for {name_some(unknown)}, so their id here is given as a "
            "login. To be sure, import Canvas's own export with `gradkit gradebook roster`."
        )
    return lines
