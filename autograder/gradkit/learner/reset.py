"""Puts the course's version of a function back into a script or notebook, after a backup."""

import ast
import json
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

from gradkit.course import Course
from gradkit.course.settings import Unit
from gradkit.learner.work import edited, shown_path
from gradkit.records import Place
from gradkit.records.messages import Source
from gradkit.source.cells import read_cells
from gradkit.source.definitions import top_level
from gradkit.source.parsing import parse_cell
from gradkit.source.script import Script
from gradkit.source.statement import line_span
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import write_whole


def restore(
    course: Course, folder: Path, unit: Unit, functions: list[str], solution: bool = False
) -> Iterator[str]:
    """Restore stubs, or adopt released solutions. Yields what to tell the learner."""
    stub = _stub(course, unit)
    original = _solution(course, unit) if solution else stub
    paths = [
        path for path in (folder / f"{unit.id}{s}" for s in (".py", ".ipynb")) if path.exists()
    ]
    if not paths:
        raise GradkitError(f"There is no {unit.id}.py or {unit.id}.ipynb in {folder}.")
    # An answer put into the twin that the learner never uses could later compete with their own.
    in_use = edited(course, {path.name: path.read_bytes() for path in paths})
    paths = [path for path in paths if path.name in in_use] or paths
    replacements = {name: _pieces(original, stub, name) for name in functions}
    revisions = {path: _revised(path, replacements) for path in paths}  # all or nothing
    what = f"the {'solution' if solution else 'stub'} of {', '.join(functions)}"
    for path, revised in revisions.items():
        if revised is not None:
            backup = _back_up(course, path)
            write_whole(path, revised)
            yield f"{shown_path(path)} now holds {what}. Your version is in {shown_path(backup)}."
            if path.suffix == ".ipynb":
                yield "If that notebook is open, reload it from disk before you save it."
    if not any(revisions.values()):
        yield f"Nothing was changed, because {unit.id} already holds {what}."


def _stub(course: Course, unit: Unit) -> str:
    if course.is_kit:
        path = course.root / layout.KIT_STUBS / f"{unit.id}.py"
        if edited(course, {path.name: path.read_bytes()}):
            raise GradkitError(
                f"{shown_path(path)} has been edited, so it is no longer the stub. "
                "`gradkit update` with the kit's zip puts it back, and keeps your version."
            )
        return path.read_text("utf-8")
    from gradkit.authoring.stubs import stub_files

    return stub_files(course, [unit.id])[course.root / layout.EXERCISES / f"{unit.id}.py"]


def _solution(course: Course, unit: Unit) -> str:
    path = course.root / layout.KIT_SOLUTIONS / f"{unit.id}.py"
    if not path.is_file():
        raise GradkitError(f"The solutions of {unit.id} have not been released to this kit.")
    return path.read_text("utf-8")


def _pieces(original: str, stub: str, function: str) -> list[str]:
    """The private helpers that the function needs, which a stub lacks, and then the function."""
    script, given = (Script(Source.of_script("", text)) for text in (original, stub))
    lines = original.split("\n")
    needed, _ = script.needed_for(function, ())
    helpers = [each for each in needed if each.binds - given.sources_of.keys()]
    own = [each for each in needed if function in each.functions]
    return ["\n".join(lines[slice(*line_span(each.node))]) for each in [*helpers, *own[-1:]]]


def _revised(path: Path, replacements: dict[str, list[str]]) -> bytes | None:
    """None where nothing would change."""
    data = path.read_bytes()
    try:
        before = dict(read_cells(path.name, data)[0])
        text = data.decode("utf-8-sig")
    except ValueError as error:
        raise GradkitError(
            f"{path} cannot be read: {error}. Rename it, and `gradkit check` brings a fresh copy."
        ) from None
    cells = list(before.values())
    for function, pieces in replacements.items():
        _replace(cells, function, pieces)
    if cells == list(before.values()):
        return None
    if path.suffix == ".py":
        script = "\n\n\n# %%\n".join([*(cell.rstrip() for cell in cells[:-1]), cells[-1]])
        return script.replace("\n", "\r\n" if "\r\n" in text else "\n").encode()
    return _with_code(json.loads(text), before, cells)


def _replace(cells: list[str], function: str, pieces: list[str]) -> None:
    """The first definition gives way, and any later one goes, since the last one would win."""
    *helpers, definition = pieces
    missing = [helper for helper in helpers if not any(helper in cell for cell in cells)]
    new = "\n\n\n".join([*missing, definition]).split("\n")
    for index, cell in enumerate(cells):
        lines, spans = cell.split("\n"), _definitions(cell, function)
        for start, end in reversed(spans):
            lines[start:end] = new if (start, end) == spans[0] else []
        cells[index], new = "\n".join(lines), [] if spans else new
    if new:
        cells.append("\n".join(new) + "\n")


def _definitions(code: str, function: str) -> list[tuple[int, int]]:
    """Line ranges, including those of definitions that Python cannot read."""
    nodes, _ = parse_cell(code)
    lines = code.split("\n")
    parsed = {
        node.lineno - 1: line_span(node)
        for node in nodes
        if getattr(node, "name", "") == function or _assigns_lambda(node, function)
    }
    readable = {index for node in nodes for index in range(*line_span(node))}
    spans = list(parsed.values())
    for each in top_level(code):
        if each.name == function and each.line - 1 not in readable:
            end = each.line + each.text.count("\n")
            while lines[end - 1][:1] == "#" or not lines[end - 1].strip():  # the next cell's prose
                end -= 1
            spans.append((each.line - 1, end))
    return sorted(spans)


def _assigns_lambda(node: ast.stmt, function: str) -> bool:
    if not (isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)):
        return False
    return [getattr(target, "id", "") for target in node.targets] == [function]


def _with_code(notebook: dict[str, Any], before: dict[Place, str], after: list[str]) -> bytes:
    """Not every code cell is in `before`."""
    cells = notebook["cells"]
    for place, code in zip_longest(before, after):
        if place is None:
            cell: dict[str, Any] = {"cell_type": "code", "metadata": {}}
            cells.append(cell)
            if notebook.get("nbformat_minor", 0) >= 5:
                cell["id"] = f"restored-{len(cells)}"
        elif code == before[place]:
            continue
        else:
            cell = cells[(place.cell or 0) - 1]
        cell.update(source=code.splitlines(True), outputs=[], execution_count=None)
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def _back_up(course: Course, path: Path) -> Path:
    backups = course.make_state() / "backups"
    backups.mkdir(exist_ok=True)
    folder = tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d_%H%M%S}_", dir=backups)
    backup = Path(folder, path.name)
    backup.write_bytes(path.read_bytes())
    return backup
