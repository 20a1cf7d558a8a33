"""Hands a kit's stubs out into exercises/, the one folder that belongs to the learner.

No release holds a file of exercises/ that a learner edits, so even unzipping one over their
folder loses nothing. This module needs only the standard library, since installing runs it too.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from gradkit.support import layout
from gradkit.support.files import write_whole

# A learner can edit a stub by mistake, so only these digests say what the course wrote.
RELEASED = f"{layout.KIT_STUBS}/.released"
GIVEN = f"{layout.KIT}/given"  # data files and figures, by their paths from exercises/
_RECORD = ".handed-out"  # the digest of each stub as it was last offered
_REPLACED = f"{layout.EXERCISES}/.replaced"


def hand_out(root: Path) -> list[str]:
    """Add what is missing and renew what was never touched. Returns what to tell the learner."""
    folder = root / layout.EXERCISES
    before, released = _digests_in(folder / _RECORD), released_digests(root)
    offered, notes = dict(before), []
    for stub in _stubs(root):
        own, digest, earlier = folder / stub.name, released.get(stub.name), before.get(stub.name)
        if digest == earlier and _is_older(stub, own):
            continue  # it has nothing new, and a notebook's figures are slow to read
        data = stub.read_bytes()
        if digest is None or digest != stub_digest(data):
            notes += _rescue(stub, own, untouched=(digest, earlier))
            continue
        offered[stub.name] = digest
        if own.exists() and earlier in (digest, None):
            continue
        if not own.exists():
            write_whole(own, data)
        elif stub_digest(own.read_bytes()) == earlier:
            _keep_copy(root, own)  # kits once recorded an edited stub as the course's own
            write_whole(own, data)
        elif own.read_bytes() != data:
            notes.append(
                f"The course has revised {stub.name}. Yours is as you left it; "
                f"the new text is in {layout.KIT_STUBS}/{stub.name}."
            )
    if offered != before:
        write_whole(folder / _RECORD, digest_list(offered))
    return notes + _hand_out_data(root)


def _is_older(stub: Path, own: Path) -> bool:
    """A file that is moved into place keeps its own time, but has a new `st_ctime`."""
    times = stub.stat()
    return own.exists() and max(times.st_mtime_ns, times.st_ctime_ns) < own.stat().st_mtime_ns


def _hand_out_data(root: Path) -> list[str]:
    """Checks use the course's copy, so the learner's own runs must see the same."""
    notes = []
    for given in filter(Path.is_file, (root / GIVEN).rglob("*")):
        name = f"{layout.EXERCISES}/{given.relative_to(root / GIVEN).as_posix()}"
        data, own = given.read_bytes(), root / name
        if own.exists() and stub_digest(own.read_bytes()) == stub_digest(data):
            continue
        if own.exists():
            notes.append(f"{name} is now the course's version. Yours is {_keep_copy(root, own)}.")
        write_whole(own, data)
    return notes


def _rescue(stub: Path, own: Path, untouched: tuple[str | None, ...]) -> list[str]:
    """Of a stub that the learner has worked in."""
    data = stub.read_bytes()
    place = f"{layout.EXERCISES}/{stub.name}"
    edited = f"You have edited {layout.KIT_STUBS}/{stub.name}, which is not checked or handed in."
    if not own.exists() or stub_digest(own.read_bytes()) in untouched:
        write_whole(own, data)
        return [f"{edited} It is now copied to {place}. Go on there."]
    is_newer = stub.stat().st_mtime > own.stat().st_mtime and own.read_bytes() != data
    return [f"{edited} Move what you want to keep into {place}."] if is_newer else []


def keep_edited_stubs(root: Path) -> list[str]:
    """Before a release replaces them. Returns what to tell the learner."""
    released = released_digests(root)
    stubs = [s for s in _stubs(root) if stub_digest(s.read_bytes()) != released.get(s.name)]
    notes = hand_out(root) if stubs else []
    return notes + [
        f"Your version of {layout.KIT_STUBS}/{stub.name} is kept as {_keep_copy(root, stub)}."
        for stub in stubs
    ]


def _keep_copy(root: Path, path: Path) -> str:
    data = path.read_bytes()
    copy = f"{_REPLACED}/{stub_digest(data)[:8]}/{path.name}"
    write_whole(root / copy, data)
    return copy


def released_digests(root: Path) -> dict[str, str]:
    """Of each stub, by its name. One that the release does not list is taken as it is."""
    listed = _digests_in(root / RELEASED)
    return {s.name: listed.get(s.name) or stub_digest(s.read_bytes()) for s in _stubs(root)}


def _stubs(root: Path) -> list[Path]:
    folder = root / layout.KIT_STUBS
    names = [each.name for each in os.scandir(folder) if each.is_file()] if folder.is_dir() else []
    return [folder / name for name in sorted(names) if "." in name and name[0] != "."]


def digest_list(digests: Mapping[str, str]) -> bytes:
    return "".join(f"{digest} {name}\n" for name, digest in digests.items()).encode()


def _digests_in(path: Path) -> dict[str, str]:
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {line[65:]: line[:64] for line in lines}


def stub_digest(data: bytes) -> str:
    """Git may change the ends of lines on Windows."""
    has_returns = b"\r" in data  # many times quicker to find out than `replace` is
    return hashlib.sha256(data.replace(b"\r\n", b"\n") if has_returns else data).hexdigest()
