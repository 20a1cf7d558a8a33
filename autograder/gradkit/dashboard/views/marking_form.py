"""Turns the marking form into decisions, for everyone who gave that answer."""

from flask import request

from gradkit.dashboard.site import site
from gradkit.dashboard.views import signature
from gradkit.dashboard.views.editing import require_same_attempt, tidy
from gradkit.gradebook.decisions import Change, decide
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marking_queue import Answer
from gradkit.gradebook.rubric_marks import Choice
from gradkit.gradebook.typed import parse_points
from gradkit.support.wording import number

_TICK = "tick_"  # then the item's id


def choice_in(mark: Mark, question: str) -> Choice | None:
    """What their answer was given, if it is marked. A typed mark has no items."""
    if (cell := mark.cell(question)).status != "marked":
        return None
    makeup = mark.makeup(question)
    return makeup.choice if makeup else Choice(frozenset(), cell.score)


def as_text(choice: Choice | None) -> str:
    """For `score_was`, which tells a changed form from one that was left alone."""
    return f"{sorted(choice.item_ids)} {number(choice.extra)}" if choice else ""


def marked_with(mark: Mark, answer: Answer, question: str) -> list[Mark]:
    """The others whom a change reaches. One who was given a different mark keeps it."""
    same = (None, choice_in(mark, question))
    return [each for each in answer.marks if each is not mark and choice_in(each, question) in same]


def save_marking(mark: Mark, answer: Answer, question: str) -> None:
    form, choice, changes = request.form, _chosen(), []
    others = marked_with(mark, answer, question)
    if as_text(choice) != form["score_was"]:
        changes.append(_score(mark, question, choice, form.get("score_version", -1, type=int)))
        changes += [_score(each, question, choice) for each in others]
    comment, was = tidy(form.get("comment", "")), tidy(form["comment_was"])
    if comment != was:
        version = form.get("comment_version", -1, type=int)
        changes.append(mark.change("comment", question, comment or None, version))
        changes += [
            each.change("comment", question, comment or None)
            for each in others
            if (each.decision("comment", question).value or "") in ("", was)
        ]
    require_same_attempt(mark, changes)
    decide(site.book, changes, signature())


def _chosen() -> Choice | None:
    form = request.form
    ticked = (form.get(name, 0, type=int) for name in form if name.startswith(_TICK))
    typed = form.get("score", "").strip()
    choice = Choice(frozenset(ticked), parse_points(typed) if typed else None)
    return choice if choice.item_ids or typed else None


def _score(mark: Mark, question: str, choice: Choice | None, version: int | None = None) -> Change:
    value = choice if choice is None or choice.item_ids else choice.extra
    return mark.change("score", question, value, version)
