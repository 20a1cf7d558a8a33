"""Plain folders: whether they hold a class or one learner's work, and who the learners are."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from gradkit.course import Course
from gradkit.intake import limits
from gradkit.intake.entries import KIT_MARK, Entry, Unreadable, below, clean_name
from gradkit.intake.hand_in import DOCUMENTS, OTHER_ARCHIVES, HandIn, is_code
from gradkit.intake.lms import Groups
from gradkit.intake.names import squeezed
from gradkit.records.manifest import SubmitManifest
from gradkit.records.submission import Submission
from gradkit.source.copies import original_stem, without_copy_mark
from gradkit.source.definitions import defined_names, imported_modules
from gradkit.source.local import MAX_FILE_BYTES, packed_name
from gradkit.support import layout
from gradkit.support.printable import listed

_PARTS_OF_WORK = re.compile(
    rf"{layout.EXERCISES}|notebooks|src|old|backup|(?:unit|hw|part|week)[ _-]?\d+"
)
_FILES_OF_WORK = re.compile(
    r"code|work|main|answers?|solutions?|submission|untitled\d*|helpers?|utils?"
    r"|lab_tools|course_data|fast_cnn"
)
_WORDS_FOR_WORK = re.compile(
    r"(?:hand(?:ed)?|in|handin|my|final|fixed|new|homework|assignment|upload|download|archive)\d?"
)
_SAMPLED_ENTRIES = 200
_MAX_LEARNER_CHARACTERS = 200
Known = Mapping[str, bool]  # the learners' ids in lower case, and whether each is on the roster


def is_folder(entries: list[Entry]) -> bool:
    """Of the entries that share a top name."""
    return entries[-1].is_folder or len(entries[-1].parts) > 1


def holds_work(entries: list[Entry]) -> bool:
    return any(entry.is_zip or is_code(entry.parts[-1]) for entry in entries)


def may_be_hand_in(file: str) -> bool:
    return is_code(file) or file.lower().endswith((".zip", *OTHER_ARCHIVES))


def names_work(course: Course, name: str) -> bool:
    """Whether a file or folder is named for what it holds, and so not for a person."""
    stem = without_copy_mark(name.partition(".")[0]).casefold()
    parts = [unit.id for unit in course.settings.units]
    parts += [assignment.id for assignment in course.settings.assignments]
    if _PARTS_OF_WORK.fullmatch(stem) or stem in map(str.casefold, parts):
        return True
    topics = [unit.id.partition("_")[2] for unit in course.settings.units]
    known = {each.casefold() for each in (*course.points, *topics)}
    return is_code(name) and (stem in known or bool(_FILES_OF_WORK.fullmatch(stem)))


def is_marked_as_one(entries: list[Entry]) -> bool:
    """A kit, a course or what `gradkit submit` packed."""
    return any(
        entry.parts in (KIT_MARK, (layout.SUBMISSION_MANIFEST,), (layout.COURSE_FILE,))
        for entry in entries
    )


def is_one_learner(course: Course, groups: Groups, around: Sequence[str], known: Known) -> bool:
    """`around` names the folders that these lie in. A learner's id outweighs all else."""
    work = [top for top, entries in groups.items() if holds_work(entries)]
    listed = [top for top in work if _owner(course, top).casefold() in known]
    if work and all(map(is_code, work)):
        if any(each.casefold() in known for each in around):
            return not listed or _looks_like_one(course, groups)
        if len(listed) >= min(2, len(work)) and not any(names_work(course, t) for t in listed):
            return False
    return _looks_like_one(course, groups)


def possible_senders(
    course: Course, groups: Groups, name: str, is_own_folder: bool, known: Known
) -> dict[str, str]:
    """Of what is read as `name`'s work: whose each file would be, if it may yet be a class."""
    named = [top for top in groups if may_be_hand_in(top) and not names_work(course, top)]
    if len(named) < 2 or known.get(name.casefold()):
        return {}
    if (is_own_folder or name.casefold() in known) and _looks_like_one(course, groups):
        return {}
    imported: set[str] = set()
    for top in [*filter(is_code, groups)][:_SAMPLED_ENTRIES]:
        with suppress(Unreadable):  # reported when its hand-in is collected
            imported |= imported_modules(groups[top][0].read(MAX_FILE_BYTES))
    owners = {_owner(course, top) for top in named if original_stem(top) not in imported}
    if len(owners) < 2 or (is_own_folder and name.casefold() in known):
        return {}
    return {top: owner for top in groups if (owner := _owner(course, top)) in owners}


def _looks_like_one(course: Course, groups: Groups) -> bool:
    work = {top: entries for top, entries in groups.items() if holds_work(entries)}
    loose = [top for top in work if is_code(top)]
    if not work:  # a PDF, say, and no code
        return bool(groups) and not any(
            is_folder(e) or may_be_hand_in(top) for top, e in groups.items()
        )
    if not loose:
        return all(names_work(course, top) and is_folder(work[top]) for top in work)
    if len(work) - len(loose) > 1 and not all(names_work(course, top) for top in work):
        return False
    if 2 * sum(names_work(course, top) for top in work) >= len(work):
        return True
    # Classmates answer the same exercises, while one learner's files answer different ones.
    answered = Counter(
        exercise
        for entries in list(work.values())[:_SAMPLED_ENTRIES]
        for exercise in _exercises_in(course, entries)
    )
    return all(count == 1 for count in answered.values()) and not any(
        entries[0].is_zip for entries in work.values()
    )


def _exercises_in(course: Course, entries: list[Entry]) -> set[str]:
    defined: set[str] = set()
    for entry in [each for each in entries if is_code(each.parts[-1])][:_SAMPLED_ENTRIES]:
        try:
            defined.update(defined_names(entry.read(MAX_FILE_BYTES)))
        except Unreadable:
            continue  # reported when its hand-in is collected
    return defined & course.points.keys()


def one_hand_in(course: Course, entries: list[Entry], name: str) -> HandIn:
    manifest = _manifest(entries)
    about = Submission(manifest.learner or name, {}, source_name=name)
    return _with_doubts(course, HandIn(about, entries), name, manifest)


def _with_doubts(course: Course, hand_in: HandIn, name: str, manifest: SubmitManifest) -> HandIn:
    """`name` is the zip's or folder's own, which may be a person's or say only what it holds."""
    about = replace(hand_in.about, assignment=manifest.assignment)
    is_of_work = _is_no_persons_name(course, name, manifest.assignment)
    if manifest.assignment and not manifest.learner and is_of_work:
        about = replace(about, nameless=_digest(hand_in.entries))
    elif manifest.learner and _is_named_for(name, manifest.learner):
        about = replace(about, learner=manifest.learner)
    elif manifest.learner and (not is_of_work or about.learner != manifest.learner):
        about = replace(about, rival_names=(name, manifest.learner))
    return HandIn(about, hand_in.entries)


def _is_no_persons_name(course: Course, name: str, assignment: str) -> bool:
    """Such as `hw1 final (2)`. A number alone may be a student's."""
    stem = without_copy_mark(name).casefold()
    if stem == packed_name(assignment).casefold() or names_work(course, f"{name}.py"):
        return True
    words = [word for word in re.split(r"[\W_]+", stem) if not re.fullmatch(r"\d{0,2}", word)]
    return bool(words) and all(
        _WORDS_FOR_WORK.fullmatch(word) or names_work(course, f"{word}.py") for word in words
    )


def _is_named_for(name: str, learner: str) -> bool:
    """By whole words: `hw1-ann (2)` is named for ann, but `joanna` is not."""
    words = " ".join(["", *map(squeezed, re.split(r"[\W_]+", name)), ""])
    return " ".join(["", *map(squeezed, re.split(r"[\W_]+", learner)), ""]) in words


def _digest(entries: list[Entry]) -> str:
    digest = hashlib.sha256()
    for entry in entries:
        with suppress(Unreadable):  # a folder, or reported when its hand-in is collected
            for chunk in entry.chunks(limits.MAX_NESTED_BYTES):
                digest.update(chunk)
    return digest.hexdigest()[:32]


def class_hand_ins(course: Course, groups: Groups, notes: list[str]) -> list[HandIn]:
    """A learner for each folder, zip or file."""
    folders = sum(map(is_folder, groups.values()))
    by_learner: dict[str, list[str]] = defaultdict(list)
    strays = []
    for top, entries in groups.items():
        if is_folder(entries) or (entries[0].fault and not PurePosixPath(top).suffix):
            by_learner[top].append(top)
        elif folders > 1 and is_code(top) and names_work(course, top):
            strays.append(top)
        # Beside learners' folders, a lone PDF is more likely the instructor's own.
        elif may_be_hand_in(top) or (not folders and top.lower().endswith(DOCUMENTS)):
            by_learner[_owner(course, top)].append(top)
        else:
            strays.append(top)
    if strays:
        notes.append(f"These were not graded, because they belong to no learner: {listed(strays)}.")
    claims = {learner: _claim(groups[tops[0]][0]) for learner, tops in by_learner.items()}
    claimed = Counter((claim.learner, claim.assignment) for claim in claims.values())
    hand_ins = []
    for name, tops in by_learner.items():
        claim = claims[name]
        is_alone = claimed[claim.learner, claim.assignment] == 1 and claim.learner not in by_learner
        inside = (below(groups[top]) if is_folder(groups[top]) else groups[top] for top in tops)
        about = Submission((is_alone and claim.learner) or name, {}, source_name=tops[0])
        hand_in = HandIn(about, [entry for each in inside for entry in each])
        hand_ins.append(_with_doubts(course, hand_in, name, claim))
    return hand_ins


def _owner(course: Course, file: str) -> str:
    """`ann`, from ann.py, ann.tar.gz or ann_unit01_neurons.ipynb."""
    stem = re.sub(r"(?i)(?:\.tar|\.py|\.ipynb)?\.\w+$", "", file)
    units = "|".join(re.escape(unit.id) for unit in course.settings.units)
    return re.sub(rf"[ _-]+(?:{units})$|^(?:{units})[ _-]+(?=\w)", "", stem) or file


def _claim(entry: Entry) -> SubmitManifest:
    if not entry.is_zip or len(entry.parts) > 1:
        return SubmitManifest()
    try:
        with ExitStack() as stack:
            return _manifest(entry.members(stack))
    except Unreadable:
        return SubmitManifest()  # reported when its hand-in is collected


def _manifest(entries: list[Entry]) -> SubmitManifest:
    for entry in entries:
        if entry.parts == (layout.SUBMISSION_MANIFEST,):
            try:
                found = msgspec.json.decode(entry.read(limits.MEGABYTE), type=SubmitManifest)
            except (Unreadable, ValueError, RecursionError):
                break
            learner = clean_name(found.learner[:_MAX_LEARNER_CHARACTERS]).strip()
            return SubmitManifest(learner=learner, assignment=found.assignment)
    return SubmitManifest()
