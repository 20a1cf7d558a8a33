"""The queue of regrade requests. Learners make them in the portal."""

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.display import page_of
from gradkit.dashboard.listings import Code
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_or_404, signature, visible_learners
from gradkit.dashboard.views.attachments import attached_to
from gradkit.dashboard.views.editing import require_same_attempt
from gradkit.gradebook import regrade_requests, results, work
from gradkit.gradebook.audit import is_published
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.regrade_requests import LONGEST_TEXT, Request, score_of
from gradkit.gradebook.typed import parse_points

pages = Blueprint("requests", __name__, url_prefix="/requests")


@pages.app_template_global()
def open_requests() -> int:
    return regrade_requests.queue_length(site.book, g.staff.sections)


@pages.get("")
@allow(Access.STAFF)
def queue() -> str:
    is_open = request.args.get("show") != "answered"
    return render_template(
        "requests.html",
        is_open=is_open,
        page=page_of(regrade_requests.queue(site.book, g.staff.sections, is_open)),
        learners={each.id: each for each in visible_learners()},
    )


@pages.get(f"/<{ID}:number>")
@allow(Access.STAFF)
def show(number: int) -> str:
    asked, mark = _find(number)
    shown = {}
    if mark.work_id and asked.item in mark.scheme.points:
        submission = work.submission_of(site.book, mark.work_id)
        exercises = [each for each in mark.scheme.exercises if each == asked.item]
        judged = results.result_of(site.book, mark.work_id, exercises).exercises
        texts = work.written_answers(site.book, [mark.work_id], asked.item)
        shown = {
            "judged": [(each, Code(submission).behind(each)) for each in judged],
            "text": texts.get(mark.work_id, ""),
            "attached": attached_to(submission),
        }
    theirs = regrade_requests.find(site.book, learner_id=asked.learner_id, item=asked.item)
    return render_template(
        "request.html",
        asked=asked,
        mark=mark,
        is_marked=not asked.item or asked.item in mark.scheme.points,  # or course.yml has changed
        score=score_of(mark, asked.item),
        earlier=[e for e in theirs if e.assignment == asked.assignment and e.id < asked.id],
        is_published=is_published(site.book, asked.assignment),
        longest=LONGEST_TEXT,
        **shown,
    )


@pages.post(f"/<{ID}:number>")
@allow(Access.STAFF)
def reply(number: int) -> ResponseReturnValue:
    """Then on to the next one that waits."""
    (asked, mark), form, changes = _find(number), request.form, []
    if typed := form.get("score", "").strip():
        version = form.get("score_version", -1, type=int)
        changes.append(mark.change("score", asked.item, parse_points(typed), version))
    require_same_attempt(mark, changes)
    regrade_requests.reply_to(site.book, asked, form["reply"], changes, signature())
    flash("Your reply is saved" + ", with the new mark" * bool(changes) + ".")
    waiting = regrade_requests.queue(site.book, g.staff.sections)
    if onward := [each for each in waiting if each.id > number] or waiting:
        return redirect(url_for(".show", number=onward[0].id))
    return redirect(url_for(".queue"))


def _find(number: int) -> tuple[Request, Mark]:
    visible = {each.id for each in visible_learners()}
    found = [e for e in regrade_requests.find(site.book, id=number) if e.learner_id in visible]
    if not found:
        abort(404, "There is no such request.")
    g.assignment = assignment_or_404(found[0].assignment)
    return found[0], mark_of(site.book, g.assignment.id, found[0].learner_id)
