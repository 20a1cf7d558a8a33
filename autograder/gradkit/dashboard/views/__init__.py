"""The pages. Each module has a blueprint, `pages`; this one holds what they share."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, g, request
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import find_assignment
from gradkit.course.settings import Assignment
from gradkit.dashboard.class_view import ClassView
from gradkit.dashboard.site import site
from gradkit.gradebook.audit import Signature, is_published
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.people import Learner, everyone, learner_by_id
from gradkit.support.errors import GradkitError

# The longest number that SQLite is sure to take.
ID = "int(max=999999999999999999)"


def assignment_pages(name: str) -> Blueprint:
    """Pages under one assignment, which views and templates find in `g.assignment`."""
    pages = Blueprint(name, __name__, url_prefix="/assignments/<assignment>")

    @pages.url_value_preprocessor
    def take(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.assignment_id = (values or {}).pop("assignment")

    @pages.before_request
    def look_up() -> None:  # only now, when the visitor is known to be staff
        g.assignment = assignment_or_404(g.assignment_id)
        g.is_published = is_published(site.book, g.assignment.id)

    @pages.url_defaults
    def fill_in(endpoint: str, values: dict[str, Any]) -> None:
        if "assignment" not in values:
            values["assignment"] = g.assignment.id

    return pages


def assignment_or_404(name: str) -> Assignment:
    try:
        return find_assignment(site.course, name)
    except GradkitError as error:
        abort(404, str(error))


def learner_or_404(learner_id: int) -> Learner:
    """To an assistant, someone outside their sections does not exist."""
    learner = learner_by_id(site.book, learner_id)
    if not (learner and g.staff.sees(learner)):
        abort(404, "There is no such learner.")
    return learner


def visible_learners() -> list[Learner]:
    return list(filter(g.staff.sees, everyone(site.book)))


def learners_mark(learner_id: int) -> Mark:
    return mark_of(site.book, g.assignment.id, learner_or_404(learner_id).id)


def class_view() -> ClassView:
    """Of the learners whom this member of staff sees."""
    return site.class_views.of(g.assignment, g.staff.sections)


def download(name: str, kind: str, write: Callable[[Path], object]) -> ResponseReturnValue:
    """The file that `write` makes, of which no copy stays on the server."""
    with tempfile.TemporaryDirectory(dir=site.scratch) as folder:
        write(path := Path(folder, name))
        headers = {"Content-Type": kind, "Content-Disposition": f"attachment; filename={name}"}
        return path.read_bytes(), headers


def signature(why: str = "") -> Signature:
    return Signature(g.staff.name, request.form.get("why", why).strip())
