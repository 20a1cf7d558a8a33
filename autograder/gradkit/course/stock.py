"""Keeps a course in step with the one that gradkit comes with, by three-way merges in git."""

import hashlib
import subprocess
import tempfile
import zipfile
from collections import defaultdict
from enum import StrEnum
from pathlib import Path

from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing, write_whole

_DIGEST = b"\0sha256 "  # stands in the record for a file that is not merged line by line
_MOST_CONFLICTS = 127  # git merge-file exits with their number, and with more on an error


class Step(StrEnum):
    TAKEN = "Taken from the newer course"
    MERGED = "Merged with your edits"
    REMOVED = "Removed, as you had not edited them"
    KEPT = "Left as you have them, though the newer course changes them"
    CONFLICT = "Changed in the same lines by both. Choose between <<<<<<< and >>>>>>> in"


def record_stock(stock: Path, root: Path) -> None:
    """Note which version of the stock course `root` has taken in."""
    with (
        replacing(root / layout.STOCK_RECORD) as draft,
        zipfile.ZipFile(draft, "w") as packed,
    ):
        for name, data in _versions_in(stock).items():
            packed.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def upgrade(root: Path, stock: Path, base: Path | None = None) -> dict[Step, list[str]]:
    """`base` is an unedited copy of what `root` began as, for a course that has no record."""
    before, newer = _versions_in(base) if base else _recorded(root), _versions_in(stock)
    _require_committed(root)
    steps: dict[Step, list[str]] = defaultdict(list)
    changes: dict[str, bytes | None] = {}
    for name in sorted(before.keys() | newer.keys()):
        old, new = before.get(name), newer.get(name)
        own = _version_of(root, name) if (root / name).is_file() else None
        if new in (old, own):
            continue
        if own == old:
            step = Step.REMOVED if new is None else Step.TAKEN
            changes[name] = None if new is None else (stock / name).read_bytes()
        elif own is None or new is None or new.startswith(_DIGEST):
            step = Step.KEPT
        else:
            changes[name], step = _merged(own, old or b"", new)
        steps[step].append(name)
    for name, data in changes.items():
        if data is None:
            (root / name).unlink()
        else:
            write_whole(root / name, data)
    record_stock(stock, root)
    return steps


def _version_of(root: Path, name: str) -> bytes:
    data = (root / name).read_bytes()
    if name.endswith((".py", ".yml", ".md", ".js", ".css")):
        return data.replace(b"\r\n", b"\n")  # git may change the ends of lines on Windows
    return _DIGEST + hashlib.sha256(data).digest()


def _versions_in(root: Path) -> dict[str, bytes]:
    """Without exercises/, which is generated."""
    if not (root / layout.COURSE_FILE).is_file():
        raise GradkitError(f"{root} is not a course: it has no {layout.COURSE_FILE}.")
    names = (path.relative_to(root).as_posix() for path in layout.course_files(root))
    return {n: _version_of(root, n) for n in names if not n.startswith(f"{layout.EXERCISES}/")}


def _recorded(root: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(root / layout.STOCK_RECORD) as packed:
            return {name: packed.read(name) for name in packed.namelist()}
    except (FileNotFoundError, zipfile.BadZipFile):
        raise GradkitError(
            f"{layout.STOCK_RECORD} is missing or damaged, so your edits cannot be told from "
            "gradkit's. Give --base DIR: an unedited course from the gradkit that made yours."
        ) from None


def _require_committed(root: Path) -> None:
    status = _git("status", "--porcelain", "--untracked-files=all", ".", cwd=root)
    if status.returncode or status.stdout:
        raise GradkitError(
            "Commit your course to git first, so that you can review the upgrade and take it back: "
            f"{'git init && ' * bool(status.returncode)}git add -A && git commit"
        )


def _merged(own: bytes, old: bytes, new: bytes) -> tuple[bytes, Step]:
    versions = {"yours": own, "earlier": old, "gradkit": new}
    with tempfile.TemporaryDirectory() as folder:
        for name, data in versions.items():
            Path(folder, name).write_bytes(data)
        merge = _git("merge-file", "--stdout", *versions, cwd=Path(folder))
    if not 0 <= merge.returncode <= _MOST_CONFLICTS:
        raise GradkitError(
            f"Nothing was changed. git says: {merge.stderr.decode(errors='replace')}"
        )
    return merge.stdout, Step.CONFLICT if merge.returncode else Step.MERGED


def _git(*words: str, cwd: Path) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *words], cwd=cwd, capture_output=True, check=False)
    except FileNotFoundError:
        raise GradkitError("This needs git, which is not installed.") from None
