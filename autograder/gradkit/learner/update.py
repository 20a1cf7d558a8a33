"""Puts a release into a kit's folder, leaving all that is the learner's own."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from gradkit.course import Course
from gradkit.learner.workspace import hand_out, keep_edited_stubs
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import write_whole

MANIFEST = f"{layout.KIT}/release.json"
EXERCISES_README = f"{layout.EXERCISES}/README.md"
MAX_RELEASE_BYTES = 2**31
_OWN_FILES = (EXERCISES_README, "README.md", "pyproject.toml")
_OWN_FOLDERS = (layout.KIT, layout.DATA, layout.ANIMATIONS, "engine", "videos")


class Manifest(Struct):
    title: str
    built: datetime
    assignments: list[str]
    units: list[str]
    solutions: list[str]
    files: list[str]


def manifest_in(root: Path) -> Manifest | None:
    if not (root / MANIFEST).is_file():
        return None
    try:
        return msgspec.json.decode((root / MANIFEST).read_bytes(), type=Manifest)
    except msgspec.DecodeError:
        raise GradkitError(f"{root / MANIFEST} is damaged. Delete it, and try again.") from None


def unpack(files: Mapping[str, bytes], root: Path) -> list[str]:
    """Write a release, and remove what only the one before held. Returns notes for the learner."""
    earlier = manifest_in(root)
    notes = keep_edited_stubs(root) if earlier else []
    # The settings go in late, so that an interrupted update never lists checks that are missing.
    for name in sorted(files, key=lambda name: (name == MANIFEST, name == layout.KIT_SETTINGS)):
        path = root / name
        if not path.is_file() or path.read_bytes() != files[name]:
            write_whole(path, files[name])
    for name in earlier.files if earlier else ():
        if name not in files and _belongs_to_release(name):
            (root / name).unlink(missing_ok=True)
    return notes + hand_out(root)


def update(course: Course, archive: Path) -> list[str]:
    """Take in a release's zip. Returns what to tell the learner."""
    if not course.is_kit:
        raise GradkitError("There is no learner kit here. Run this inside your kit's folder.")
    files, new = _read_release(archive)
    if new.title != course.settings.title:
        raise GradkitError(f'{archive} is from another course: "{new.title}".')
    old = manifest_in(course.root)
    if old and new.built < old.built:
        raise GradkitError(f"{archive} is older than the release that this kit already has.")
    project = course.root / "pyproject.toml"
    runs_from_kit = Path(__file__).resolve().is_relative_to(course.root / "engine")
    same_needs = project.is_file() and project.read_bytes() == files.get(project.name)
    notes = unpack(files, course.root)
    had = [unit.id for unit in course.settings.units]
    changes = {
        "These units are new": [unit for unit in new.units if unit not in had],
        "These units are no longer checked": [unit for unit in had if unit not in new.units],
        "`gradkit reset ID --solution` can give you the solutions of these units": new.solutions,
    }
    lines = ["The kit is updated. Every file that you edited in exercises/ is as you left it."]
    lines += [f"{label}: {', '.join(units)}." for label, units in changes.items() if units]
    if not (runs_from_kit and same_needs):
        notes.append("Now install the kit again: python -m pip install -e .")
    return lines + notes


def _read_release(archive: Path) -> tuple[dict[str, bytes], Manifest]:
    if archive.is_dir():  # some browsers unzip what they download
        raise GradkitError(
            f"{archive} is a folder. Give the release's zip, or zip this folder and give that."
        )
    if not archive.exists():
        raise GradkitError(f"There is no file {archive}.")
    try:
        with zipfile.ZipFile(archive) as packed:
            if sum(entry.file_size for entry in packed.infolist()) > MAX_RELEASE_BYTES:
                raise GradkitError(f"{archive} unpacks to over {MAX_RELEASE_BYTES // 2**30} GB.")
            # A release that was unpacked and zipped again lies inside a folder.
            found = [name for name in packed.namelist() if name.endswith(MANIFEST)]
            if not found:
                raise GradkitError(f"{archive} is not a release of a course: it has no {MANIFEST}.")
            top = min(found, key=len).removesuffix(MANIFEST)
            manifest = msgspec.json.decode(packed.read(top + MANIFEST), type=Manifest)
            for name in manifest.files:
                if not _belongs_to_release(name):
                    raise GradkitError(f"{archive} holds {name!r}, which no release may write.")
            return {name: packed.read(top + name) for name in [*manifest.files, MANIFEST]}, manifest
    except (zipfile.BadZipFile, zlib.error, KeyError, msgspec.DecodeError) as error:
        raise GradkitError(f"{archive} is damaged, or is not a zip ({error}).") from None


def _belongs_to_release(name: str) -> bool:
    parts = PurePosixPath(name).parts
    is_plain = len(parts) > 1 and ".." not in parts and not re.search(r"[\\:\0]", name)
    return name in _OWN_FILES or (is_plain and parts[0] in _OWN_FOLDERS)
