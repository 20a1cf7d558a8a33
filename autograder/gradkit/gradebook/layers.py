"""Lays a hand-in's files over those that were sent before.

The judge takes each answer from the youngest file that has one, by `Submission.ages`. So an older
file is dropped here only where it plainly holds no answer that is needed; in doubt it stays.
"""

import re
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import takewhile
from pathlib import PurePosixPath

from msgspec.structs import replace

from gradkit.course import Course
from gradkit.records import Note
from gradkit.records.submission import Submission
from gradkit.source.attachments import is_manifest
from gradkit.source.cells import code_of
from gradkit.source.copies import original_stem
from gradkit.source.coverage import named_after
from gradkit.source.definitions import (
    TextDefinition,
    bindings,
    defined_names,
    imported_modules,
    top_level,
)

FILE_FIELDS = ("files", "attachments")  # of a Submission
_Functions = dict[str, list[TextDefinition]]
_KEPT_MARK = re.compile(r" \(earlier(?: \d+)?\)$")


def laid(course: Course, hand_ins: Sequence[Submission]) -> Submission:
    """The state that these make, oldest first. All but its files are the last one's."""
    if len(hand_ins) == 1:
        return hand_ins[0]
    return reduce(lambda old, new: _over(course, old, new), map(unwrapped, hand_ins))


def places_over(old: Submission, new: Submission) -> dict[str, bool]:
    """Each of the new files, and whether it takes the place of an old one."""
    old, new = unwrapped(old), unwrapped(new)
    before = set(map(_module, old.files))
    places = _places(old.files, new.files)
    code = {path: _module(places[path]) in before for path in places if _is_importable(path)}
    return code | {p: p in old.attachments for p in new.attachments if not is_manifest(p)}


def sent_name(path: str) -> str:
    """A file's own name, without what marks it as kept beside a newer one."""
    name = PurePosixPath(path)
    return _KEPT_MARK.sub("", name.stem) + name.suffix


def bound_names(course: Course, data: bytes) -> list[str]:
    """What a file may define. Taking a function from another unit does not answer it."""
    return bindings(data, but_from=[unit.id for unit in course.settings.units])


def _over(course: Course, old: Submission, new: Submission) -> Submission:
    places = _places(old.files, new.files)
    files = {places[path]: data for path, data in new.files.items()}
    ages = {places.get(path, path): age for path, age in new.ages.items()}
    newer = {_module(path): _functions(data) for path, data in files.items()}
    step = 1 + max(ages.values(), default=0)
    for path, data in old.files.items():
        kept = path
        if _module(path) in newer:
            if files.get(path) == data or _is_superseded(course, data, newer[_module(path)]):
                continue
            if _is_importable(path) or path in files:
                kept = _free_name(path, [*files, *old.files])
        files[kept], ages[kept] = data, old.ages.get(path, 0) + step
    earlier = [data for path, data in files.items() if ages.get(path)]
    for path, data in old.files.items():
        successor = files.get(path, data)
        is_gone = successor != data and data not in earlier
        if is_gone and _is_missed(course, path, data, successor, earlier):
            # As a rival copy, it makes a failing answer that imports this module wait for staff.
            files[PurePosixPath(path).with_stem(f"{PurePosixPath(path).stem} (0)").as_posix()] = (
                data
            )
    unread = [note for note in old.unreadable if _is_still_unread(course, note, old, new)]
    # An earlier manifest says what `check` found in files that may have changed since.
    attached = {
        path: data
        for path, data in old.attachments.items()
        if path not in new.attachments and not is_manifest(path)
    }
    for path in {*(note.file for note in unread), *attached} - {*files, *new.attachments}:
        if all(note.file != path for note in new.unreadable):
            ages[path] = old.ages.get(path, 0) + step
    unreadable = tuple(dict.fromkeys([*new.unreadable, *unread]))
    attachments = attached | new.attachments
    return replace(new, files=files, attachments=attachments, ages=ages, unreadable=unreadable)


def unwrapped(hand_in: Submission) -> Submission:
    """Without the zips and folders around all of its code, whose names change with each sending."""
    levels = zip(*(path.split("/")[:-1] for path in hand_in.files), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    imported = set[str]().union(*map(imported_modules, hand_in.files.values() if shared else ()))
    depth = next((at for at, folder in enumerate(shared) if folder in imported), len(shared))
    prefix = "".join(f"{folder}/" for folder in shared[:depth])
    moved = {
        name: {path.removeprefix(prefix): each for path, each in getattr(hand_in, name).items()}
        for name in (*FILE_FIELDS, "ages")
    }
    unreadable = tuple(replace(n, file=n.file.removeprefix(prefix)) for n in hand_in.unreadable)
    return replace(hand_in, **moved, unreadable=unreadable)


def _places(old: dict[str, bytes], new: dict[str, bytes]) -> dict[str, str]:
    """Where each new file goes. A loose `helpers-1.py` takes the place of `src/helpers.py`."""
    places = {path: path for path in new}
    taken, before = set(map(_module, new)), {_module(p) for p in old if _is_importable(p)}
    for path in new:
        name = PurePosixPath(path)
        if "/" in path or _module(path) in before or not _is_importable(path):
            continue
        stems = (name.stem, original_stem(path))
        same = [each for each in before - taken if each.rpartition("/")[2] in stems]
        if len(same) > 1:  # the one that Python would find first, if the code imports it
            imported = set[str]().union(*map(imported_modules, old.values()))
            same = [each for each in same if "/" not in each and each in imported]
        if len(same) == 1:
            places[path] = same[0] + name.suffix
            taken.add(same[0])
    return places


def _module(path: str) -> str:
    """Equal for a script, the notebook of its name, and their earlier versions."""
    return _KEPT_MARK.sub("", path.rpartition(".")[0] or path)


def _is_importable(path: str) -> bool:
    return not _KEPT_MARK.search(PurePosixPath(path).stem)


def _free_name(path: str, taken: Collection[str]) -> str:
    suffix, number = PurePosixPath(path).suffix, 1
    free = f"{_module(path)} (earlier){suffix}"
    while free in taken:
        number += 1
        free = f"{_module(path)} (earlier {number}){suffix}"
    return free


def _is_superseded(course: Course, data: bytes, newer: _Functions) -> bool:
    """Whether each exercise that the file may answer is written, or the same, in its successor."""
    own, bound = _functions(data), bound_names(course, data)

    def is_covered(name: str) -> bool:
        ours, theirs = own.get(name, []), newer.get(name, [])
        if theirs and theirs[-1].is_finished:
            return True
        is_same = [each.text for each in ours] == [each.text for each in theirs]
        return bound.count(name) == len(ours) and (is_same or all(e.is_stub for e in ours))

    return all(map(is_covered, course.points.keys() & bound))


def _is_missed(course: Course, path: str, old: bytes, new: bytes, earlier: list[bytes]) -> bool:
    """Whether a newer helper has lost a function that an earlier file takes from it."""
    module = PurePosixPath(path).stem
    if any(module == unit.id for unit in course.settings.units):
        return False
    lost = [name.encode() for name in defined_names(old).difference(bindings(new))]
    users = (data for data in earlier if lost and module in imported_modules(data))
    return any(name in data for data in users for name in lost)


def _is_still_unread(course: Course, note: Note, old: Submission, new: Submission) -> bool:
    if original_stem(note.file) in map(original_stem, new.files):
        return False
    if units := [unit for unit in course.settings.units if named_after(unit, [note.file])]:
        return not all(named_after(unit, list(new.files)) for unit in units)
    return bool(old.files) or not new.files  # code replaces a hand-in that had none


def _functions(data: bytes) -> _Functions:
    found: _Functions = {}
    for each in (each for code in code_of(data) for each in top_level(code)):
        found.setdefault(each.name, []).append(each)
    return found
