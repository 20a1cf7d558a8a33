"""Fills the site's templates."""

from pathlib import Path
from typing import Any

import jinja2
import msgspec

from gradkit.course import Course
from gradkit.learner.workspace import stub_digest
from gradkit.site import typesetting
from gradkit.site.assets import Assets
from gradkit.site.chapters import Chapter, Code
from gradkit.site.hosting import POLICY
from gradkit.video import catalogue


def pages(kit: Course, chapters: list[Chapter], assets: Assets) -> dict[str, bytes]:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {}  # or the exercises would lose their order
    templates.filters.update(
        inline=typesetting.inline,
        highlighted=typesetting.highlighted,
        hint=typesetting.with_code,
        clock=catalogue.clock,
        digest=lambda text: stub_digest(text.encode())[:8],
        address=lambda figure: assets.add("figure.png", figure.image),
    )
    assets.add("search.json", _search_index(chapters))
    videos = catalogue.Catalogue(kit.root / catalogue.FOLDER).videos
    shared: dict[str, Any] = {
        "course": kit.settings,
        "chapters": chapters,
        "parts": _parts(kit, chapters),
        "assets": assets,
        "policy": POLICY,
        "data": _course_data(kit, chapters, assets),
    }

    def render(template: str, **values: Any) -> bytes:
        return templates.get_template(template).render(shared | values).encode()

    made = {name: render(name, chapter=None, page=name) for name in ("index.html", "work.html")}
    for chapter in chapters:
        video = videos.get(chapter.unit.id)
        made[chapter.page] = render("lesson.html", chapter=chapter, page=chapter.page, video=video)
    return made


def _parts(kit: Course, chapters: list[Chapter]) -> list[tuple[Any, list[Chapter]]]:
    """Runs of units, each with the first assignment that holds them, or None."""
    parts: list[tuple[Any, list[Chapter]]] = []
    for chapter in chapters:
        holding = (each for each in kit.settings.assignments if chapter.unit.id in each.units)
        assignment = next(holding, None)
        if not parts or parts[-1][0] != assignment:
            parts.append((assignment, []))
        parts[-1][1].append(chapter)
    return parts


def _course_data(kit: Course, chapters: list[Chapter], assets: Assets) -> dict[str, Any]:
    """As web/course.js describes it."""
    exercises = {
        suite.id: {
            "cell": block.cell.key,
            "page": chapter.page,
            "calls": suite.may_call,
            "isSlow": suite.is_slow,
        }
        for chapter in chapters
        for section in chapter.sections
        for block in section.blocks
        if isinstance(block, Code)
        for suite in block.exercises
    }
    return {"title": kit.settings.title, "exercises": exercises, "files": dict(assets.addresses)}


def _search_index(chapters: list[Chapter]) -> bytes:
    return msgspec.json.encode(
        [
            {
                "address": f"{chapter.page}#{section.anchor}",
                "unit": chapter.unit.title,
                "title": section.title,
                "names": " ".join(section.exercises),
                "text": section.text.strip(),
            }
            for chapter in chapters
            for section in chapter.sections
        ]
    )
