"""Gathers for staff each written answer, in whatever form it came. Nothing is dropped silently."""

import base64
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gradkit.authoring.regions import stub_text
from gradkit.course import Course
from gradkit.course.settings import Unit
from gradkit.records.manifest import digest_of
from gradkit.records.submission import Submission
from gradkit.source.attachments import FROM_ANSWERS, documents
from gradkit.source.cells import MAX_ANSWER_CHARACTERS, Reading, read_sources
from gradkit.source.coverage import Coverage, coverage_of
from gradkit.source.definitions import openings
from gradkit.source.written import added_beside, added_to, lines_of
from gradkit.support import layout
from gradkit.support.printable import listed

_IMAGE = re.compile(r"data:image/(\w{1,10})[\w+.-]*;base64,([A-Za-z0-9+/]+)=*")
_COMMENTS = re.compile(r'(?:^#.*\n?)+|^"""(?s:.*?)"""', re.MULTILINE)
# Jupytext's settings, which a script begins with. The learner's own comments may follow at once.
_JUPYTEXT_HEADER = re.compile(r"^# ?---\n# ?jupyter:\n(?:#  .*\n)*# ?---$", re.M)
_FEWEST_WORDS = 8  # of a text far from the question; a name or a title has fewer
BLANK = "[The answer's cell is blank, but it may be here.]"
_NEVER_ASKED = "[This copy of the lesson lacks the question. It may come from an earlier kit.]"


class Looked(NamedTuple):
    submission: Submission  # with the images of its written answers as attachments
    reading: Reading
    coverage: Coverage


def look_through(course: Course, submission: Submission, assignment: str) -> Looked:
    """Without `assignment`, a blank answer is looked for in every unit."""
    reading = read_sources(submission)
    seen = coverage_of(course, submission, reading)
    named = [each.units for each in course.settings.assignments if each.id == assignment]
    attachments = dict(submission.attachments)
    for unit in course.settings.units:
        for question in (item.id for item in unit.written):
            is_asked = question in reading.written or not named or unit.id in named[0]
            if is_asked and (text := _answer(course, unit, question, submission, reading)):
                reading.written[question] = _within_limit(question, text, attachments)
            else:
                reading.written.pop(question, None)
    for question in reading.written.keys() - course.unit_of.keys():
        reading.written[question] = _within_limit(question, reading.written[question], attachments)
    return Looked(replace(submission, attachments=attachments), reading, seen)


def _answer(
    course: Course, unit: Unit, question: str, submission: Submission, reading: Reading
) -> str:
    lesson = _lesson(course, unit)
    typed = reading.written.get(question, "")
    typed = typed if added_to(typed, lesson) else ""  # an export may join the lesson's next cell on
    beside = {
        file: found
        for file, prose in reading.prose.items()
        if any(cell and question in cell for cell in prose)
        if (found := added_beside(question, prose, lesson))
    }
    age = min((submission.ages.get(file, 0) for file in beside), default=0)
    newest = [text for f in beside if submission.ages.get(f, 0) == age for text in beside[f]]
    more = [text for each in newest if (text := added_to(each, lines_of(typed)))]
    if not typed:
        more += _added_elsewhere(course, unit, question, reading, lesson)
        more += _without_output_heading(unit, question, submission, lesson)
        if _is_from_earlier_edition(unit, question, submission, lesson):
            more.append(_NEVER_ASKED)
    # With their digests, so that a new version of a file is marked anew.
    kept = submission.attachments
    if files := [f"{name} ({digest_of(kept[name])[:6]})" for name in documents(kept)]:
        more.append(f"[Also handed in: {listed(files, most=20)}]")
    return "\n\n".join([typed or BLANK, *dict.fromkeys(more)]) if more else typed


def _without_output_heading(
    unit: Unit, question: str, submission: Submission, lesson: frozenset[str]
) -> list[str]:
    """Only its heading tells an answer's code from the rest."""
    heading = f"Your output ({question})"
    if not _lines_with(lesson, heading):
        return []
    files = submission.files
    if any(heading.encode() in data for data in files.values()):
        return []
    lacking = [name for name in files if unit.id in name] or list(files)
    text = f"[The heading {heading} is missing. Look for the output in {listed(lacking)}.]"
    return [text] if lacking else []


def _is_from_earlier_edition(
    unit: Unit, question: str, submission: Submission, lesson: frozenset[str]
) -> bool:
    """Whether the lesson was handed in, but without a question that a later edition added."""
    if not any(each.id == question and each.edition > 1 for each in unit.written):
        return False
    ending = f": {unit.title}"
    headings = [line.encode() for line in _lines_with(lesson, ending) if line.endswith(ending)]
    copies = [data for data in submission.files.values() if any(h in data for h in headings)]
    return bool(copies) and not any(question.encode() in data for data in copies)


def _added_elsewhere(
    course: Course, unit: Unit, question: str, reading: Reading, lesson: frozenset[str]
) -> list[str]:
    """The learner's own prose in this unit's files, and in those that are only prose."""
    found, others = [], [each.id for each in course.settings.units]
    for source in reading.sources:
        code = "\n".join(text for _, text in source.cells)
        prose = [cell for cell in reading.prose[source.name] if cell]
        is_script = bool(source.cells) and source.cells[0][0].cell is None
        is_related = unit.id in source.name or any(question in text for text in (code, *prose))
        if not (is_related or any(other in source.name for other in others)):
            is_prose = not _COMMENTS.sub("", code).strip() if is_script else "def " not in code
            is_related = is_prose or any(openings(code, item.id) for item in unit.exercises)
        if is_related:
            for text in [*([] if is_script else prose), *_comments_in(code)]:
                own = added_to(text, lesson)
                if (
                    len(own.replace("#", "").split()) >= _FEWEST_WORDS
                    or question in own
                    or _IMAGE.search(own)
                ):
                    found.append(own)
    return found


@lru_cache(maxsize=8)
def _comments_in(code: str) -> list[str]:
    return _COMMENTS.findall(_JUPYTEXT_HEADER.sub("", code, count=1))


def _lesson(course: Course, unit: Unit) -> frozenset[str]:
    path = course.root.joinpath(layout.SOLUTIONS, f"{unit.id}.py")
    about = path.stat()
    return _read_lesson(path, (about.st_ctime_ns, about.st_mtime_ns, about.st_size))


@lru_cache(maxsize=64)
def _read_lesson(path: Path, version: object) -> frozenset[str]:
    """A lesson may be edited while a server runs, and then `version` differs."""
    return lines_of(stub_text(path.read_text("utf-8-sig")))


@lru_cache(maxsize=256)
def _lines_with(lesson: frozenset[str], words: str) -> list[str]:
    return [line for line in lesson if words in line]


def _within_limit(question: str, text: str, attachments: dict[str, bytes]) -> str:
    """Images, and the whole of a very long answer, are added to `attachments`."""

    def attach(data: bytes, suffix: str) -> str:
        name = f"{FROM_ANSWERS}{question}-{digest_of(data)[:6]}.{suffix}"
        attachments[name] = data
        return name

    def attach_image(found: re.Match[str]) -> str:
        encoded = found[2][:-1] if len(found[2]) % 4 == 1 else found[2]  # it was cut short
        return attach(base64.b64decode(encoded + "=="), found[1])

    text = _IMAGE.sub(attach_image, text)
    if len(text) <= MAX_ANSWER_CHARACTERS:
        return text
    whole = attach(text.encode(errors="backslashreplace"), "txt")
    return f"{text[:MAX_ANSWER_CHARACTERS]}\n\n[The answer goes on. All of it is in {whole}.]"
