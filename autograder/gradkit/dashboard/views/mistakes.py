"""The class's mistakes, ranked, and wrong answers that behave alike."""

from collections.abc import Sequence
from typing import NamedTuple

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.class_view import ClassView
from gradkit.dashboard.display import page_of
from gradkit.dashboard.listings import Code
from gradkit.dashboard.site import site
from gradkit.dashboard.views import assignment_pages, class_view, signature
from gradkit.dashboard.views.editing import tidy
from gradkit.dashboard.views.lectures import catalogue
from gradkit.gradebook import results, work
from gradkit.gradebook.group_comments import GroupKey, set_group_comment
from gradkit.gradebook.insights import Group
from gradkit.records import Diagnosis, ExerciseResult
from gradkit.support.errors import GradkitError
from gradkit.support.wording import counted
from gradkit.video.catalogue import Link

_PER_PAGE = 20
_KIND = "<any(known,unexplained):kind>"

pages = assignment_pages("mistakes")


class Topic(NamedTuple):
    group: Group
    example: ExerciseResult
    diagnosis: Diagnosis | None  # of a known mistake
    video: Link | None

    @property
    def kind(self) -> str:
        return "known" if self.diagnosis else "unexplained"

    @property
    def title(self) -> str:
        if diagnosis := self.diagnosis or next(iter(self.example.diagnoses), None):
            return diagnosis.title
        wrong = [idea.idea for idea in self.example.ideas if not idea.passed]
        if self.example.status != "failed" or not wrong:
            return self.example.message.partition("\n")[0][:160]
        return "Wrong on " + ("every case" if len(wrong) == len(self.example.ideas) else wrong[0])


def topics(groups: Sequence[Group]) -> list[Topic]:
    videos, found = catalogue(), []
    wanted = ((group.work_ids[0], [group.exercise]) for group in groups)
    for group, result in zip(groups, results.results_of(site.book, wanted), strict=True):
        [example] = result.exercises
        diagnosis = next((each for each in example.diagnoses if each.id == group.id), None)
        video = videos.explaining(group.exercise, diagnosis.section if diagnosis else "")
        found.append(Topic(group, example, diagnosis, video))
    return found


@pages.get("/mistakes", defaults={"kind": "known"})
@pages.get(f"/mistakes/{_KIND}")
@allow(Access.STAFF)
def ranked(kind: str) -> str:
    whole = class_view()
    page = page_of(_groups(whole, kind), _PER_PAGE)
    return render_template(
        "mistakes.html",
        kinds=_kinds(whole),
        # One that reaches none of an assistant's learners would tell of another section's work.
        comments={
            group: comment
            for group, comment in whole.group_comments.items()
            if comment.readers or g.staff.sees_everyone
        },
        class_view=whole,
        kind=kind,
        page=page,
        topics=topics(page.rows),
    )


@pages.get(f"/mistakes/{_KIND}/<exercise>/<name>")
@allow(Access.STAFF)
def show(kind: str, exercise: str, name: str) -> str:
    whole = class_view()
    groups, at = _find(whole, kind, exercise, name)
    [topic] = topics([groups[at]])
    example_id = topic.group.work_ids[0]
    return render_template(
        "mistake.html",
        class_view=whole,
        kind=kind,
        topic=topic,
        author=whole.counted[example_id].learner,
        passages=Code(work.submission_of(site.book, example_id)).behind(topic.example),
        comment=whole.group_comments.get((exercise, name)),
        page=page_of(topic.group.work_ids),
        previous=groups[at - 1] if at else None,
        following=next(iter(groups[at + 1 :]), None),
    )


@pages.post(f"/mistakes/{_KIND}/<exercise>/<name>")
@allow(Access.WHOLE_CLASS)
def comment(kind: str, exercise: str, name: str) -> ResponseReturnValue:
    """An empty one takes it back, even from a group that nobody is in any more."""
    text, seen = (tidy(request.form.get(field, "")) for field in ("comment", "comment_was"))
    if not (text or seen):
        raise GradkitError("Write a comment first.")
    whole, members = class_view(), []
    if text:
        groups, at = _find(whole, kind, exercise, name)
        members = groups[at].work_ids
    group = exercise, name
    set_group_comment(site.book, g.assignment.id, group, text, seen, signature())
    if not text:
        flash("The comment is taken back.")
        return redirect(url_for(".ranked", kind=kind))
    flash(f"Saved for {counted(len(members), 'learner')}. They see it once marks are published.")
    return redirect(url_for(".show", kind=kind, exercise=exercise, name=name))


def _kinds(whole: ClassView) -> dict[GroupKey, str]:
    """Of each group that has a comment, and still has members."""
    return {
        key: kind
        for kind in ("known", "unexplained")
        if whole.group_comments
        for group in _groups(whole, kind)
        if (key := (group.exercise, group.id)) in whole.group_comments
    }


def _groups(whole: ClassView, kind: str) -> list[Group]:
    return whole.findings.mistakes if kind == "known" else whole.findings.unexplained


def _find(whole: ClassView, kind: str, exercise: str, name: str) -> tuple[list[Group], int]:
    groups = _groups(whole, kind)
    keys = [(group.exercise, group.id) for group in groups]
    if (exercise, name) not in keys:
        abort(404, "No attempt that counts has this mistake any more.")
    return groups, keys.index((exercise, name))
