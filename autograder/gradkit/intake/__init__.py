"""Turns whatever an instructor has downloaded into submissions. See docs/lms.md."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from gradkit.course import Course
from gradkit.course.nbgrader_layout import COURSE_MARKS, SUBMITTED, is_nbgrader_course
from gradkit.intake import folders, limits, lms
from gradkit.intake.entries import (
    Entry,
    Unreadable,
    below,
    by_top_name,
    bytes_entry,
    clean_name,
    folder_entries,
    zip_entries,
)
from gradkit.intake.hand_in import HandIn, is_code
from gradkit.records.submission import CODE_SUFFIXES, Submission
from gradkit.source.local import read_work
from gradkit.support.errors import GradkitError
from gradkit.support.printable import listed

__all__ = ["Intake", "open_intake", "read_upload"]

_NOBODY: folders.Known = {}


class Intake:
    """The submissions of one download. Each is read only when its turn comes."""

    def __init__(self, hand_ins: list[HandIn], notes: list[str], assignment_hint: str) -> None:
        self._hand_ins = hand_ins
        self.notes = notes  # for the instructor
        self.assignment_hint = assignment_hint  # an assignment's id, if the download names just one

    def __iter__(self) -> Iterator[Submission]:
        return (hand_in.collect() for hand_in in self._hand_ins)


@contextmanager
def open_intake(path: Path, course: Course, known: folders.Known = _NOBODY) -> Iterator[Intake]:
    """Recognise a file, a folder or a zip. Its submissions can be read inside the `with`."""
    notes: list[str] = []
    with ExitStack() as stack:
        try:
            hand_ins = _hand_ins(path, course, known, notes, stack)
        except Unreadable as error:
            raise GradkitError(f"{path} cannot be read: {error}. Nothing was graded.") from None
        if not hand_ins:
            raise GradkitError(" ".join([f"{path} holds no submissions.", *notes]))
        named = {hand_in.about.assignment for hand_in in hand_ins} - {""}
        yield Intake(hand_ins, notes, _assignment_in(course, named or {path.resolve().name}))


def read_upload(learner: str, filename: str, data: bytes) -> Submission:
    """One uploaded file or zip. What cannot be read is named in `unreadable`, never raised."""
    name = lms.base_name(filename)
    about = Submission(learner, {}, source="upload", source_name=name)
    entry = bytes_entry(name, data)
    with ExitStack() as stack:
        return HandIn(about, _unzipped(entry, 0, stack) or [entry]).collect()


def _hand_ins(
    path: Path, course: Course, known: folders.Known, notes: list[str], stack: ExitStack
) -> list[HandIn]:
    if not path.exists():
        raise GradkitError(f"There is no file or folder {path}.")
    if is_nbgrader_course(path):  # its other folders are large, and none of our business
        return list(lms.nbgrader_hand_ins(course, folder_entries(path / SUBMITTED), notes))
    if path.is_dir():
        return _recognise(folder_entries(path), path.resolve().name, course, known, notes, stack)
    if path.suffix.lower() == ".zip":
        entries = zip_entries(stack.enter_context(path.open("rb")))
        return _recognise(entries, path.stem, course, known, notes, stack)
    if path.suffix.lower() not in CODE_SUFFIXES:
        raise GradkitError(f"{path} is not a .py file, a notebook, a folder or a .zip.")
    work = read_work(path)
    entries = [
        bytes_entry(name, data)._replace(parts=tuple(clean_name(name).split("/")))
        for name, data in (work.files | work.attachments).items()
    ]
    return [folders.one_hand_in(course, entries, clean_name(path.stem))]


def _recognise(
    entries: list[Entry],
    name: str,
    course: Course,
    known: folders.Known,
    notes: list[str],
    stack: ExitStack,
) -> list[HandIn]:
    """Looks inside each folder or zip that only wraps the rest, until a layout fits."""
    trail, zips = [clean_name(name)], 0
    while not folders.is_marked_as_one(entries):
        groups = by_top_name(entries)
        if hand_ins := lms.lms_hand_ins(groups, notes):
            return hand_ins
        if SUBMITTED not in groups and lms.is_nbgrader_tree(entries, trail[-1] == SUBMITTED):
            return list(lms.nbgrader_hand_ins(course, entries, notes))
        wrapper = _wrapper(groups)
        if wrapper and folders.is_folder(groups[wrapper]) and below(groups[wrapper]):
            entries = below(groups[wrapper])
            trail.append(wrapper)
        elif wrapper and (members := _unzipped(groups[wrapper][0], zips, stack)):
            entries, zips = members, zips + 1
            trail.append(Path(wrapper).stem)
        elif folders.is_one_learner(course, groups, trail, known):
            break
        else:
            return folders.class_hand_ins(course, groups, notes)
        if beside := [top for top in groups if top != wrapper and SUBMITTED not in groups]:
            notes.append(f"Only {wrapper} was graded, and not what is beside it: {listed(beside)}.")
    people = [
        each for each in trail[1:] if each != trail[0] and not folders.names_work(course, each)
    ]
    listed_in = [each for each in trail if known.get(each.casefold())]
    name = [*listed_in, *people, trail[0]][0]
    hand_in = folders.one_hand_in(course, entries, name)
    if folders.is_marked_as_one(entries):
        return [hand_in]
    tops = by_top_name(entries)
    senders = folders.possible_senders(course, tops, name, bool(people), known)
    if not senders and folders.possible_senders(course, tops, name, False, known):
        notes.append(f"{name} was read as one learner's folder.")
    return [HandIn(replace(hand_in.about, senders=senders), hand_in.entries)]


def _wrapper(groups: lms.Groups) -> str:
    """The one folder or zip that holds all the work, if there is one."""
    if SUBMITTED in groups and any(mark in groups for mark in COURSE_MARKS):
        return SUBMITTED
    candidates = [
        top
        for top, entries in groups.items()
        if folders.is_folder(entries) or folders.may_be_hand_in(top)
    ]
    if len(candidates) == 1 and not is_code(candidates[0]):
        return candidates[0]
    return ""


def _unzipped(entry: Entry, zips: int, stack: ExitStack) -> list[Entry]:
    """Nothing for a zip that cannot be read. Collecting it as a hand-in then says why."""
    try:
        members = entry.members(stack) if entry.is_zip and zips < limits.MAX_NESTING else []
    except Unreadable:
        return []
    return [] if all(member.is_folder for member in members) else members


def _assignment_in(course: Course, texts: set[str]) -> str:
    def words(text: str) -> str:
        return " " + re.sub(r"[\W_]+", " ", text).casefold().strip() + " "

    found = [
        [a.id for a in course.settings.assignments if a.id.casefold() == text.casefold()]
        or [
            assignment.id
            for assignment in course.settings.assignments
            if words(assignment.id) in words(text) or words(assignment.title) == words(text)
        ]
        for text in texts
    ]
    return found[0][0] if len(found[0]) == 1 and all(each == found[0] for each in found) else ""
