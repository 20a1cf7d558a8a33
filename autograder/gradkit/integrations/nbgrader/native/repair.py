"""Puts the instructor's own cells back into a learner's notebook, whatever became of its labels."""

from collections import Counter
from typing import NamedTuple

from gradkit.integrations.nbgrader.native.master import Cell, MasterCell, MasterNotebook, name_of

SKIPPED = "skip-execution"  # Jupyter's tag


class Repaired(NamedTuple):
    cells: list[Cell]  # each of the instructor's is there once, with its label
    restored: set[str]  # those that were gone, and so stand where they most likely belong
    duplicated: set[str]
    untouched: set[str]  # answers that are as they were released, with nothing added below


def repair(master: MasterNotebook, submitted: list[Cell]) -> Repaired:
    names = _names(master, submitted)
    chosen: dict[str, int] = {}
    for at, name in enumerate(names):
        if name and (
            name not in chosen
            or _fit(master.cells[name], submitted[at])
            >= _fit(master.cells[name], submitted[chosen[name]])
        ):
            chosen[name] = at
    cells = [
        _labelled(cell, master.cells[name]) if chosen.get(name) == at else _unlabelled(cell)
        for at, (cell, name) in enumerate(zip(submitted, names, strict=True))
    ]
    for at, name in enumerate(names):  # a copy of the stub would replace the answer above it
        own = master.cells.get(name)
        if own and own.is_solution and at != chosen[name] and _is_stub(own, submitted[at]):
            cells[at]["metadata"]["tags"] = [SKIPPED]
    untouched = {
        name
        for name, at in chosen.items()
        if master.cells[name].is_solution and _is_stub(master.cells[name], submitted[at])
        if not _is_answered_below(master, cells, at)
    }
    following, before = len(cells), dict[int, list[Cell]]()
    for name in reversed(master.order):  # a lost cell goes just before the next that is there
        following = chosen.get(name, following)
        if name not in chosen:
            before.setdefault(following, []).insert(0, _restored(master.cells[name]))
    for at in sorted(before, reverse=True):
        cells[at:at] = before[at]
    duplicated = {name for name, count in Counter(names).items() if name and count > 1}
    return Repaired(cells, master.cells.keys() - chosen.keys(), duplicated, untouched)


def likeness(master: MasterNotebook, cells: list[Cell]) -> float:
    """The share of the instructor's cells that can be found among these."""
    return len(set(_names(master, cells)) - {""}) / max(len(master.cells), 1)


def _names(master: MasterNotebook, cells: list[Cell]) -> list[str]:
    """A cell that has lost its label is known by its id, or else by its unchanged text."""
    names = [name if (name := name_of(cell)) in master.cells else "" for cell in cells]
    lost = [name for name in master.order if name not in names]
    released = {name_of(cell): cell for cell in master.released}
    for name in lost:
        twin, own = released.get(name, {}), master.cells[name]
        text = twin.get("source", own.released_source).strip()
        free = [at for at, each in enumerate(names) if not each]
        found = [at for at in free if twin.get("id") and cells[at].get("id") == twin["id"]]
        if not (found or own.is_solution) and text:  # one stub reads like another
            found = [at for at in free if cells[at]["source"].strip() == text]
        if found:
            names[found[0]] = name
    return names


def _is_stub(master: MasterCell, cell: Cell) -> bool:
    return bool(cell["source"] == master.source)


def _fit(master: MasterCell, cell: Cell) -> bool:
    """Among copies, an answer that was worked on is the answer, and an unchanged test the test."""
    if master.is_solution:
        return not _is_stub(master, cell)
    return cell["source"].strip() in (master.released_source, master.source.strip())


def _is_answered_below(master: MasterNotebook, cells: list[Cell], at: int) -> bool:
    if at + 1 == len(cells) or not master.released:
        return False
    below = cells[at + 1]
    text = below["source"].strip()
    is_own = not name_of(below) and all(text != each["source"].strip() for each in master.released)
    return bool(text) and is_own and below["cell_type"] == cells[at]["cell_type"]


def _labelled(cell: Cell, master: MasterCell) -> Cell:
    source = master.source if master.is_locked else cell["source"]
    metadata = cell["metadata"] | {"nbgrader": master.metadata()}
    return cell | {"cell_type": master.kind, "source": source, "metadata": metadata}


def _unlabelled(cell: Cell) -> Cell:
    return cell | {"metadata": {k: v for k, v in cell["metadata"].items() if k != "nbgrader"}}


def _restored(master: MasterCell) -> Cell:
    """A stub that is put back must not run: it would replace an answer in an unlabelled cell."""
    missing = "This cell was not in the submission. Its answer may be in another cell."
    source = f"# {missing}" if master.kind == "code" else f"*{missing}*"
    return _labelled({"source": source, "metadata": {}}, master)
