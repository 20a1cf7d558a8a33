"""One learner's work on one assignment, and staff's decisions about it."""

from typing import Any

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import exercises_of, items_of
from gradkit.dashboard import tasks
from gradkit.dashboard.access import Access, allow, may
from gradkit.dashboard.display import name_of
from gradkit.dashboard.listings import Code, differences
from gradkit.dashboard.site import site
from gradkit.dashboard.views import (
    ID,
    assignment_pages,
    class_view,
    learner_or_404,
    learners_mark,
    signature,
)
from gradkit.dashboard.views.attachments import attached_to
from gradkit.dashboard.views.editing import save_form
from gradkit.dashboard.views.lectures import chapters_for
from gradkit.gradebook import audit, results, work
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.group_comments import group_comments_on
from gradkit.gradebook.mark_record import Attempt, Mark
from gradkit.gradebook.publishing import publication_for
from gradkit.records import SubmissionResult

_TRAIL_SHOWN = 8
_PATH = f"/learners/<{ID}:learner_id>"

pages = assignment_pages("learner")


@pages.get(_PATH)
@allow(Access.STAFF)
def show(learner_id: int) -> str:
    mark = learners_mark(learner_id)
    attempt, view = _attempt(mark), request.args.get("view")
    whole = class_view()
    order, at = whole.ordered_by("name"), whole.place_by_name.get(learner_id, -1)
    shown = _VIEWS.get(view or "", _results)(mark, attempt) if attempt else {}
    publication = publication_for(site.book, mark)
    return render_template(
        "learner.html",
        mark=mark,
        attempt=attempt,
        view=view if view in _VIEWS else "results",
        concerns=concerns([mark]),
        hold=publication.hold_on(mark),
        seen_at=publication.seen_at.get(learner_id),
        trail=audit.trail(site.book, learner_id, _TRAIL_SHOWN),
        previous=order[at - 1].learner if 0 < at < len(order) else None,
        following=order[at + 1].learner if at + 1 < len(order) else None,
        **shown,
    )


@pages.post(_PATH)
@allow(Access.STAFF)
def save(learner_id: int) -> ResponseReturnValue:
    flash("Saved." if save_form(learners_mark(learner_id)) else "Nothing had changed.")
    attempt = request.form.get("work", type=int)
    return redirect(url_for(".show", learner_id=learner_id, attempt=attempt))


@pages.post(f"{_PATH}/regrade")
@allow(Access.STAFF)
def regrade(learner_id: int) -> ResponseReturnValue:
    learner = learner_or_404(learner_id)
    exercises = exercises_of(site.course, g.assignment)
    site.background.marks.add(
        f"Regrading {name_of(learner)}", tasks.regrade, exercises, learner.id, signature()
    )
    if may("grading.show"):
        return redirect(url_for("grading.show"))
    flash("The regrade has started. Reload this page to see its result.")
    return redirect(url_for(".show", learner_id=learner_id))


def _attempt(mark: Mark) -> Attempt | None:
    if (asked := request.args.get("attempt", type=int)) is None:
        return mark.counted or next(reversed(mark.attempts), None)
    found = [attempt for attempt in mark.attempts if attempt.work.id == asked]
    return found[0] if found else abort(404, "This learner has no such attempt.")


def _located(attempt: Attempt) -> tuple[SubmissionResult, set[str]]:
    result = results.result_of(site.book, attempt.work.id, exercises_of(site.course, g.assignment))
    return site.searches.located(attempt.work.id, result, request.args.get("locate"))


def _results(mark: Mark, attempt: Attempt) -> dict[str, Any]:
    result, to_locate = _located(attempt)
    submission = work.submission_of(site.book, attempt.work.id)
    return {
        "items": items_of(site.course, g.assignment),
        "cells": mark.cells(),
        "notes": result.notes,
        "to_locate": to_locate,
        "judged": {each.id: each for each in result.exercises},
        "written": {each.id: each.text for each in result.written},
        "code": Code(submission),
        "kept": submission.files.keys() | submission.attachments.keys(),
        "attached": attached_to(submission),
        "group_comments": group_comments_on(mark),
        "videos": chapters_for(result.exercises),
    }


def _code(mark: Mark, attempt: Attempt) -> dict[str, Any]:
    code, asked = Code(work.submission_of(site.book, attempt.work.id)), request.args.get("file", "")
    file = asked if asked in code.files else next(iter(code.files), "")
    result, _ = _located(attempt)
    return {"files": code.files, "file": file, "passages": code.of_file(file, result.exercises)}


def _changes(mark: Mark, attempt: Attempt) -> dict[str, Any]:
    if not (at := mark.attempts.index(attempt)):
        return {"changes": None}
    before, after = (
        work.submission_of(site.book, a.work.id) for a in mark.attempts[at - 1 : at + 1]
    )
    return {"changes": list(differences(before, after))}


_VIEWS = {"results": _results, "code": _code, "changes": _changes}
