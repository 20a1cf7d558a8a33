"""Splits a download from Canvas, Moodle, Blackboard, Brightspace or nbgrader into hand-ins."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import takewhile
from statistics import median
from typing import TypeVar

from gradkit.course import Course
from gradkit.course.nbgrader_layout import TIMESTAMP, earlier_files
from gradkit.intake import limits, names
from gradkit.intake.entries import Entry, Unreadable, below, by_top_name, clean_name
from gradkit.intake.hand_in import HandIn, is_code
from gradkit.intake.times import read_times
from gradkit.records import Note
from gradkit.records.submission import Submission
from gradkit.support.moments import parse_timestamp
from gradkit.support.printable import listed

Name = TypeVar("Name")
Groups = dict[str, list[Entry]]
_RECEIPT_NAME = re.compile(r"[^:\n]+: *(?P<name>.*?) *\((?P<login>[^()\n]+)\)")
_RECEIPT_FILE = re.compile(r"^\t[^:\n]+: (.+)\n\t[^:\n]+: (.+)$", re.MULTILINE)
_MAX_RECEIPT_LINE = 300
_ATTEMPT = re.compile(r"attempt|poging|versuch|intento?|tentativ[aeo]|fors[øö][gk]|försök", re.I)
_BRIGHTSPACE_INDEX = "index.html"
_NO_TIME = f"{TIMESTAMP} holds no date, or one in a time zone that is not the course's."


def lms_hand_ins(groups: Groups, notes: list[str]) -> list[HandIn]:
    """Empty unless the names at the top are an LMS's."""
    if brightspace := _parse_all(groups, names.brightspace_name):
        known, hand_ins = {*brightspace, _BRIGHTSPACE_INDEX}, _brightspace(groups, brightspace)
    elif (blackboard := _parse_all(groups, names.blackboard_name)) and _is_blackboard(blackboard):
        known, hand_ins = set(blackboard), _blackboard(groups, blackboard)
    elif moodle := _parse_all(groups, names.moodle_name):
        known, hand_ins = set(moodle), _moodle(groups, moodle, notes)
    elif (canvas := _canvas_names(groups))[0] and _is_canvas(canvas[0]):
        known, hand_ins = set(canvas[0]), _canvas(groups, *canvas)
    else:
        return []
    if strays := [name for name in groups if name not in known]:
        notes.append(
            f"These were not graded, because their names show no learner: {listed(strays)}."
        )
    return list(hand_ins)


def _parse_all(groups: Groups, parse: Callable[[str], Name | None]) -> dict[str, Name]:
    parsed = {top: name for top in groups if (name := parse(top))}
    rivals = [top for top in groups if top not in parsed and _may_be_work(top, groups[top])]
    return parsed if len(parsed) >= len(rivals) else {}


def _may_be_work(top: str, entries: list[Entry]) -> bool:
    return is_code(top) or entries[-1].is_zip or len(entries[-1].parts) > 1


def _entries_of(groups: Groups, own_names: dict[str, str]) -> list[Entry]:
    """Under the names that the learner gave. A folder with no such name is the LMS's own."""
    entries = []
    for top, name in own_names.items():
        if name:
            entries += [entry._replace(parts=(name, *entry.parts[1:])) for entry in groups[top]]
        else:
            entries += below(groups[top]) or [entry for entry in groups[top] if entry.fault]
    return entries


def _canvas_names(groups: Groups) -> tuple[dict[str, names.CanvasName], set[str]]:
    """Also those with two readings, of which the rest of the download rules out neither."""
    readings = _parse_all(groups, names.canvas_readings)
    plain = [each[0] for each in readings.values() if len(each) == 1]
    usual = median([each.attachment for each in plain if each.attachment] or [0])
    users = defaultdict(set)
    for reading in (reading for each in readings.values() for reading in each):
        users[reading.who].add(reading.user)
    proven = {(each.who, each.user) for each in plain}

    def fitting(both: list[names.CanvasName]) -> list[names.CanvasName]:
        tests = (
            lambda each: (each.who, each.user) in proven,
            # One assignment's uploads have numbers close together.
            lambda each: usual / 2 < each.attachment < usual * 2,
            lambda each: len(users[each.who]) == 1,
        )
        return next((left for test in tests if len(left := [*filter(test, both)]) == 1), both)

    left = {top: fitting(each) for top, each in readings.items()}
    # Until staff say, this only names the hand-in in the judge's results.
    likelier = {top: each[-1 if len(each[0].user) == 1 else 0] for top, each in left.items()}
    return likelier, {top for top, each in left.items() if len(each) > 1}


def _is_canvas(parsed: dict[str, names.CanvasName]) -> bool:
    """`ann_2031_1_work.py` beside `bo_2031_1_work.py` fits the pattern, but 2031 is no user."""
    people = {(name.user, name.who) for name in parsed.values()}
    return len(people) == len({user for user, _ in people})


def _canvas(
    groups: Groups, parsed: dict[str, names.CanvasName], unsure: set[str]
) -> Iterator[HandIn]:
    by_user = defaultdict(list)
    for top, name in parsed.items():
        by_user[name.user].append(top)
    for user, tops in by_user.items():
        tops.sort(key=lambda top: -parsed[top].attachment)
        about = Submission(
            user,
            {},
            name=parsed[tops[0]].who,
            marked_late=any(parsed[top].late for top in tops),
            source="canvas",
            # Under anonymous grading it is a code, which must not pass for a user's number.
            source_id=f"anon_{user}" if user.isdigit() and not parsed[tops[0]].who else user,
            source_name=tops[0],
            sequence=parsed[tops[0]].attachment,
            has_two_readings=unsure.issuperset(tops),
        )
        yield HandIn(about, _entries_of(groups, {top: parsed[top].file for top in tops}))


def _moodle(
    groups: Groups, parsed: dict[str, names.MoodleName], notes: list[str]
) -> Iterator[HandIn]:
    by_person = defaultdict(list)
    for top, name in parsed.items():
        by_person[name.who, name.participant].append(top)
    # Moodle's number changes with each assignment, so a name is the steadier id where it is unique.
    namesakes = Counter(who for who, _ in by_person)
    if shared := [who for who, count in namesakes.items() if count > 1 and who != "Participant"]:
        notes.append(
            "Several learners share each of these names, so Moodle's number tells them apart: "
            f"{listed(shared)}."
        )
    for (who, participant), tops in by_person.items():
        is_unique = namesakes[who] == 1 and who not in ("", "Participant")
        about = Submission(
            who if is_unique else f"{who} {participant}".strip() or "Default team",
            {},
            name=who,
            source="moodle",
            source_id=participant,
            source_name=tops[0],
        )
        yield HandIn(about, _entries_of(groups, {top: parsed[top].file for top in tops}))


def _brightspace(groups: Groups, parsed: dict[str, names.BrightspaceName]) -> Iterator[HandIn]:
    """It keeps every upload of a learner's, each with its time."""
    uploads = defaultdict(list)
    for top, name in parsed.items():
        uploads[name.user, name.who, name.stamp].append(top)
    namesakes = Counter(who for _, who in {upload[:2] for upload in uploads})
    times = read_times(stamp for _, _, stamp in uploads)
    for user, who, stamp in sorted(uploads, key=lambda each: str(times.get(each[2], ""))):
        tops = uploads[user, who, stamp]
        about = Submission(
            who if namesakes[who] == 1 else f"{who} {user}",
            {},
            name=who,
            submitted_at=times.get(stamp),
            source="brightspace",
            source_id=user,
            source_name=tops[0],
        )
        yield HandIn(about, _entries_of(groups, {top: parsed[top].file for top in tops}))


def _is_blackboard(parsed: dict[str, names.BlackboardName]) -> bool:
    """Its word for an attempt is translated. Any word will do if all share it, and a title."""
    shared = {(name.head.partition("_")[0], name.word) for name in parsed.values()}
    is_class = len(shared) == 1 < len({name.head for name in parsed.values()})
    return is_class or all(_ATTEMPT.fullmatch(word) for _, word in shared)


def _blackboard(groups: Groups, parsed: dict[str, names.BlackboardName]) -> Iterator[HandIn]:
    attempts = defaultdict(list)
    for top, name in parsed.items():
        attempts[name.head, name.at].append(top)
    columns = zip(*(head.split("_")[:-1] for head, _ in attempts), strict=False)
    shared_title = "_".join(same[0] for same in takewhile(lambda c: len(set(c)) == 1, columns))
    for (head, at), tops in sorted(attempts.items()):
        receipt = "".join(_text(groups[top][0]) for top in tops if not parsed[top].file)
        login = head.removeprefix(f"{shared_title}_") if shared_title else head.rpartition("_")[2]
        person = _RECEIPT_NAME.match(receipt[:_MAX_RECEIPT_LINE])
        if person and head.endswith(f"_{person['login']}"):
            login = person["login"]
        originals = {stored: original for original, stored in _RECEIPT_FILE.findall(receipt)}
        files = [top for top in tops if parsed[top].file]
        entries = _entries_of(
            groups, {top: base_name(originals.get(top, parsed[top].file)) for top in files}
        )
        about = Submission(
            login or head,
            {},
            name=clean_name(person["name"]) if person else "",
            submitted_at=at,
            source="blackboard",
            source_id=login or head,
            source_name=tops[0],
            assignment=head.removesuffix(f"_{login}"),
            unreadable=()
            if entries
            else (Note(f"No file is attached. See the receipt {tops[0]}."),),
        )
        yield HandIn(about, entries)


def base_name(path: str) -> str:
    return clean_name(re.split(r"[/\\]", path)[-1]) or "file"


def is_nbgrader_tree(entries: list[Entry], is_named_so: bool) -> bool:
    """Whether these are STUDENT/ASSIGNMENT/FILE, as in nbgrader's `submitted` folder."""
    stamped = {entry.parts[0] for entry in entries if entry.parts[2:] == (TIMESTAMP,)}
    if 2 * len(stamped) > len({entry.parts[0] for entry in entries if entry.parts[1:]}):
        return True
    depths = [len(entry.parts) for entry in entries if is_code(entry.parts[-1])]
    return is_named_so and bool(depths) and min(depths) >= 3


def nbgrader_hand_ins(course: Course, entries: list[Entry], notes: list[str]) -> Iterator[HandIn]:
    strays = []
    for student, theirs in by_top_name(entries).items():
        strays += [e.path for e in theirs if len(e.parts) < 3 and not e.is_folder]
        for assignment, found in by_top_name(below(theirs)).items():
            if not (files := below(found)):
                continue
            stamps = [entry for entry in files if entry.parts == (TIMESTAMP,)]
            at = parse_timestamp(_text(stamps[0]), course.settings.timezone) if stamps else None
            about = Submission(
                student,
                {},
                submitted_at=at,
                source="nbgrader",
                source_id=student,
                source_name=f"{student}/{assignment}",
                assignment=assignment,
                notes=(Note(_NO_TIME),) if stamps and not at else (),
            )
            own = [entry for entry in files if entry not in stamps]
            yield HandIn(about, own + _earlier_work(course, assignment, theirs))
    if strays:
        notes.append(
            f"These were not graded, because they are in no assignment's folder: {listed(strays)}."
        )


def _earlier_work(course: Course, assignment: str, theirs: list[Entry]) -> list[Entry]:
    if all(each.id != assignment for each in course.settings.assignments):
        return []
    own = {entry.parts[-1] for entry in theirs if entry.parts[1:2] == (assignment,)}
    wanted = {place for place in earlier_files(course, assignment) if place[1] not in own}
    return [entry._replace(parts=entry.parts[2:]) for entry in theirs if entry.parts[1:] in wanted]


def _text(entry: Entry) -> str:
    try:
        return entry.read(limits.MEGABYTE).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    except Unreadable:
        return ""
