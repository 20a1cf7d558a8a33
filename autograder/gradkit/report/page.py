"""Fills the report's templates. Everything that goes in is escaped."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from gradkit.course import Course
from gradkit.diagnosis.wording import crash_under, transition
from gradkit.records import ExerciseResult, IdeaResult, SubmissionResult
from gradkit.records.suite import UNCHANGED
from gradkit.report.pictures import picture_svg
from gradkit.report.terminal import score_text
from gradkit.video.catalogue import Link

_CODE = re.compile(r"^( {4}.+)|`([^`\n]+)`", re.MULTILINE)


class _Section(NamedTuple):
    title: str
    totals: SubmissionResult


def render_report(
    course: Course,
    result: SubmissionResult,
    *,
    heading: str = "",
    mark: str = "",  # shown in place of the exercises' total
    remarks: Sequence[str] = (),
    videos: Mapping[str, Link] | None = None,
) -> str:
    """One self-contained page. `videos`, by exercise, are links to files on this computer."""
    by_unit: dict[str, list[ExerciseResult]] = {}
    for each in result.exercises:
        unit = course.unit_of.get(each.id)  # a stored result may outlive its exercise
        by_unit.setdefault(unit.title if unit else "Other exercises", []).append(each)
    return _template("page").render(
        course=course.settings,
        heading=heading or "Your progress",
        mark=mark,
        remarks=remarks,
        result=result,
        sections=[_Section(name, SubmissionResult.of("", rows)) for name, rows in by_unit.items()],
        videos=videos or {},
    )


def render_card(result: ExerciseResult, video: Link | None = None, styles: bool = True) -> str:
    """One exercise, to go inside another page, such as a notebook."""
    return _template("card").render(result=result, video=video, styles=styles)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(prose=_prose, picture=picture_svg, telling_ideas=_telling_ideas)
    environment.globals.update(
        score_text=score_text, transition=transition, crash_under=crash_under
    )
    return environment.get_template(f"{name}.html.jinja")


def _prose(text: str) -> Markup:
    """Sets names in backticks, and the indented lines that quote a learner's code, as code."""
    return Markup(_CODE.sub(r"<code>\1\2</code>", str(escape(text))))


def _telling_ideas(result: ExerciseResult) -> list[IdeaResult]:
    """Unchanged arguments earn nothing alone, and a cross would claim that they were changed."""
    something_is_right = any(idea.passed for idea in result.ideas)
    return [idea for idea in result.ideas if something_is_right or idea.idea != UNCHANGED]
