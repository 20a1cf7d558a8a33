"""The figures, data files and public checks that some units use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import normpath
from typing import NamedTuple
from urllib.parse import unquote

from gradkit.authoring.outline import imports_in, parsed
from gradkit.course import Course
from gradkit.records.suite import Suite
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_SHOWN = re.compile(r"""!\[[^\]]*\]\((?:<([^>]+)>|([^)\s]+))|<img\b[^>]*\bsrc=["']([^"']+)""")
_QUOTED = re.compile(r"""(?=["'`]([^"'`\n]+)["'`])""")
_JOINED = re.compile(r"""["']\)?\s*[/,]\s*f?["']""")  # as in root / "data" / "iris.csv"
_DATA_PATH = re.compile(rf"""(?<![\w-]){layout.DATA}/(\w[^\s"'`)<>,;]*)""")
_ABOUT_DATA = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)


class Materials(NamedTuple):
    beside: dict[str, Path]  # by their paths from the lessons' folder
    data: dict[str, Path]  # from the course's top folder
    public: dict[str, Path]  # from the folder of public checks


def materials_of(course: Course, stubs: Sequence[str], suites: Sequence[Suite]) -> Materials:
    """`stubs` are the scripts as learners get them, so a solution's own files stay behind."""
    addresses = [a for suite in suites for a in (suite.trial, *(c.measure for c in suite.cases))]
    public = public_checks_named(course, "\n".join([*stubs, *addresses]))
    in_lessons = _data_named(course.root, "\n".join(stubs))
    in_lessons |= {name: course.root / name for suite in suites for name in suite.data}
    in_checks = _data_named(
        course.root, "\n".join(p.read_text("utf-8-sig") for p in public.values())
    )
    figures = {name: path for stub in stubs for name, path in figures_in(course, stub)}
    return Materials(figures | in_lessons, in_lessons | in_checks, public)


def figures_in(course: Course, stub: str) -> Iterator[tuple[str, Path]]:
    prose = "\n".join(re.findall(r"(?m)^#.*", stub))
    shown = [unquote("".join(found)) for found in _SHOWN.findall(re.sub(r"`[^`]*`", "", prose))]
    for name in map(normpath, shown):
        if ":" in name:
            continue
        paths = (folder / name for folder in (course.root / layout.SOLUTIONS, course.root))
        path = next((each for each in paths if each.is_file()), None)
        if not path or name.startswith(("..", "/")) or path.suffix.lower() not in layout.IMAGES:
            raise GradkitError(
                f"A lesson shows {name}, but there is no such image in {layout.SOLUTIONS}/ or in "
                "the course's folder."
            )
        yield name, path


def public_checks_named(course: Course, text: str) -> dict[str, Path]:
    """The files of public checks that `text` names, and all that they import."""
    folder = course.root / layout.PUBLIC_CHECKS
    modules = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.py"))}
    wanted, found = _public_names(text), dict[str, Path]()
    while new := {
        name: path
        for name, path in modules.items()
        if name not in found and re.split(r"[/.]", name)[0] in {*wanted, "__init__"}
    }:
        found |= new
        for path in new.values():
            code = path.read_text("utf-8-sig")
            wanted |= _public_names(code)
            for module, names in imports_in([parsed(code, path.stem)]).items():
                wanted |= names if module in ("", "public") else {module.partition(".")[0]}
    return found


def _public_names(text: str) -> set[str]:
    return set(re.findall(r"\bpublic\.(\w+)", text))


def _data_named(root: Path, text: str) -> dict[str, Path]:
    """The data files that `text` names in quotes, by their path, or by their folder's path.

    In a path, an f-string's {field} matches anything.
    """
    folder, quoted = root / layout.DATA, set(_QUOTED.findall(text))
    paths = _DATA_PATH.findall(_JOINED.sub("/", text)) + _DATA_PATH.findall(text)
    patterns = {re.sub(r"\{.*?(\}|$)", "*", path).rstrip("./:") for path in paths}
    files = {path.relative_to(folder).as_posix(): path for path in layout.data_files(root)}
    named = {
        name
        for name in files
        if quoted & {name, f"{layout.DATA}/{name}", f"../{layout.DATA}/{name}"}
        or any(_fits(name, pattern, patterns) for pattern in patterns)
    }
    folders = {parent for name in named for parent in files[name].parents}
    named |= {n for n, p in files.items() if p.parent in folders and _ABOUT_DATA.fullmatch(p.name)}
    return {f"{layout.DATA}/{name}": files[name] for name in sorted(named)}


def _fits(name: str, pattern: str, others: Iterable[str]) -> bool:
    """A folder stands for all of its files, unless some of them are named."""
    is_whole = name.startswith(f"{pattern}/") and not any(
        other.startswith(f"{pattern}/") for other in others
    )
    return is_whole or fnmatchcase(name, pattern)
