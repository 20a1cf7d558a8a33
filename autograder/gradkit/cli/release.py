"""`gradkit release`"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from gradkit.course import find_course
from gradkit.kit.release import release, zip_beside


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a new folder, or that of an earlier release")
    add("--assignments", metavar="ID,ID", help="only these, and the units they need", **NAME_LISTS)
    add("--solutions", metavar="UNIT,UNIT", help="add these units' solutions", **NAME_LISTS)
    add("--no-deadline", action="store_true", help="allow solutions of units with no deadline")


def _names(text: str) -> list[str]:
    if names := text.replace(",", " ").split():
        return names
    raise ArgumentTypeError("name at least one")


NAME_LISTS: dict[str, Any] = {"type": _names, "action": "extend", "default": []}


def run(arguments: Namespace) -> int:
    folder = arguments.folder.expanduser().resolve()
    manifest = release(
        find_course(), folder, arguments.assignments, arguments.solutions, arguments.no_deadline
    )
    archive = zip_beside(folder)
    print(f"Assignments: {', '.join(manifest.assignments) or 'none'}")
    print(f"Units: {', '.join(manifest.units)}")
    print(f"Solutions: {', '.join(manifest.solutions) or 'none'}")
    if manifest.solutions:
        print("Anyone who has an extension, or hands in late, will be able to read them.")
    print(f"The kit is in {folder}. Hand out {archive} ({archive.stat().st_size / 1e6:.1f} MB).")
    return 0
