"""Which of a learner's files is each notebook of the assignment."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from gradkit.integrations.nbgrader.native.master import (
    Assignment,
    MasterNotebook,
    Notebook,
    read_notebook,
)
from gradkit.integrations.nbgrader.native.repair import likeness
from gradkit.records import Hold
from gradkit.support.printable import listed

_ENOUGH_LIKENESS = 0.5


class Found(NamedTuple):
    notebook: Notebook | None
    file: str = ""
    doubt: tuple[Hold, str] | None = None  # why every cell that did not pass waits for staff
    earlier: Path | None = None  # where it lies, if it was not sent this time


def find_notebooks(
    assignment: Assignment, files: Mapping[str, Path], expected: Collection[str]
) -> dict[str, Found]:
    """By notebook name. `expected` are the files that came with the assignment or from nbgrader."""
    masters = {f"{master.name}.ipynb": master for master in assignment.notebooks}
    others = [name for name in files if name not in masters and name not in expected]
    copies: dict[str, dict[str, Notebook]] = {master.name: {} for master in assignment.notebooks}
    strays = []
    for name in others:
        notebook = read_notebook(files[name]) if ".ipynb" in name.lower() else None
        if notebook and (master := _most_alike(assignment, notebook)):
            copies[master.name][name] = notebook
        else:
            strays.append(name)
    return {
        master.name: _choose(file, files, copies[master.name], strays)
        for file, master in masters.items()
    }


def _most_alike(assignment: Assignment, notebook: Notebook) -> MasterNotebook | None:
    """None if two fit equally well."""
    shares = [likeness(master, notebook.cells) for master in assignment.notebooks]
    best = max(shares)
    is_clear = best >= _ENOUGH_LIKENESS and shares.count(best) == 1
    return assignment.notebooks[shares.index(best)] if is_clear else None


def _choose(
    file: str, files: Mapping[str, Path], copies: dict[str, Notebook], strays: list[str]
) -> Found:
    if file in files:
        if not (own := read_notebook(files[file])):
            return Found(None, file, (Hold("unread_file", file), f"{file} cannot be read."))
        copies = {file: own} | copies
    if not copies:
        text = f"There is no {file}, but the answers may be in {listed(strays)}."
        return Found(None, doubt=(Hold("unread_file", strays[0]), text) if strays else None)
    (name, first), *rest = copies.items()
    if rivals := [other for other, notebook in rest if _text(notebook) != _text(first)]:
        text = f"{name} was graded, but {listed(rivals)} holds other answers."
        return Found(first, name, (Hold("competing_files", rivals[0]), text))
    return Found(first, name)


def _text(notebook: Notebook) -> list[str]:
    return [cell["source"] for cell in notebook.cells]
