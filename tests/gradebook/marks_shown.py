"""Each place where a mark is shown, read back as a number or a word. Keyed by learner."""

import csv
import html
import re
import zipfile

from openpyxl import load_workbook

from gradkit.exports import export
from gradkit.gradebook.marks import class_marks

NO_NUMBER = "no number"  # where a place does not say why
_HEADINGS = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Feedback comments"


def _value(text):
    try:
        return float(text)
    except (TypeError, ValueError):
        return text


def _rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _number_after(pattern, page):
    found = re.search(pattern + r"([\d.]+)", html.unescape(page))
    return float(found[1]) if found else NO_NUMBER


def gradebook(book):
    return {
        m.learner.key: m.state if m.score is None else m.score for m in class_marks(book, "first")
    }


def staff_pages(book, staff):
    def read(learner):
        page = staff.text(f"/assignments/first/learners/{learner.id}")
        number, state = re.search(r'(?s)id="mark">(\S+) .*?class="badge (\w+)', page).groups()
        return float(number) if state == "graded" else state

    return {mark.learner.key: read(mark.learner) for mark in class_marks(book, "first")}


def learners_pages(client, links):
    pages = {key: client.get(f"{link}/assignments/first").text for key, link in links.items()}
    return {key: _number_after('id="mark">', page) for key, page in pages.items()}


def term_totals(book, staff, links, folder):
    """Each place, with what it shows: a percentage, "pending", or None."""

    def read(page):
        text = re.search(r'id="term-total">(.*?)</p>', page)[1]
        return "pending" if "so far" in text else None if "%" not in text else float(text[:-1])

    ids = {mark.learner.key: mark.learner.id for mark in class_marks(book, "first")}
    yield "staff's page", {key: read(staff.text(f"/term/{at}")) for key, at in ids.items()}
    yield "learner's page", {key: read(staff.client.get(link).text) for key, link in links.items()}
    export(book, "csv", folder / "term.csv")
    yield "csv", {r["learner"]: _value(r["term total"] or None) for r in _rows(folder / "term.csv")}


def exports(book, folder, keys):
    """By format. Learners have the Canvas number and the address that their key gives."""
    lines = [f"Participant {n},{key},{key}@example.org,,,6.00," for n, key in enumerate(keys, 70)]
    worksheet = "sheet.csv", "\n".join([_HEADINGS, *lines]).encode()
    for form in ("csv", "feedback"):
        export(book, form, folder / form, "first")
    export(book, "xlsx", folder / "grades.xlsx", "first")
    headings, *cells = load_workbook(folder / "grades.xlsx").active.values
    with zipfile.ZipFile(folder / "feedback") as pages:
        feedback = {name.partition(".")[0]: pages.read(name).decode() for name in pages.namelist()}
    found = {
        "csv": {row["learner"]: _value(row["first total"]) for row in _rows(folder / "csv")},
        "xlsx": {row[0]: row[headings.index("first total")] for row in cells},
        "feedback": {k: _number_after("this assignment: ", feedback.get(k, "")) for k in keys},
    }
    if any(isinstance(mark, float) for mark in found["csv"].values()):
        export(book, "canvas", folder / "canvas", "first", points=6)
        export(book, "moodle", folder / "moodle", "first", worksheet)
        for form, who, column in [
            ("canvas", "Student", "Scaling"),
            ("moodle", "Full name", "Grade"),
        ]:
            given = {row[who]: _value(row[column]) for row in _rows(folder / form)}
            found[form] = {
                k: v if isinstance(v := given.get(k), float) else NO_NUMBER for k in keys
            }
    return found
