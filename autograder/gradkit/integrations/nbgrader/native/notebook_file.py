"""A graded notebook as a file that nbgrader's formgrader and feedback can show."""

import html
from typing import Any

import msgspec

from gradkit.integrations.nbgrader.native.finding import Found
from gradkit.integrations.nbgrader.native.marking import CellMark
from gradkit.integrations.nbgrader.native.master import Cell, MasterNotebook, is_code, name_of
from gradkit.integrations.nbgrader.native.repair import Repaired
from gradkit.integrations.nbgrader.native.running import Ran, Run
from gradkit.records.outputs import Display

STAND_IN = "gradkit_stand_in"  # in the metadata of a notebook that only gives staff cells to mark
_NOTICE = '<p style="padding:8px;background:#fff3cd;color:#000"><b>{}</b> {}</p>'
_WAITS = "Not graded automatically: staff mark this cell."


def notebook_file(
    master: MasterNotebook, found: Found, repaired: Repaired, run: Run, marks: dict[str, CellMark]
) -> bytes:
    cells = [
        _cell(cell, run.cells.get(at, Ran([])), marks.get(name_of(cell)))
        for at, cell in enumerate(repaired.cells)
    ]
    if found.doubt:
        notice = _NOTICE.format("For staff:", html.escape(found.doubt[1]))
        cells.insert(0, {"cell_type": "markdown", "metadata": {}, "source": notice})
    for number, cell in enumerate(cells, 1):
        cell["id"] = f"cell-{number}"
    metadata: dict[str, Any] = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    metadata |= {"kernelspec": master.kernelspec} if master.kernelspec else {}
    metadata |= {} if found.notebook else {STAND_IN: True}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def _cell(cell: Cell, ran: Ran, mark: CellMark | None) -> Cell:
    """Of a learner's metadata nothing is kept, since one wrong key stops nbgrader's pages."""
    label = {"nbgrader": cell["metadata"]["nbgrader"]} if name_of(cell) else {}
    plain = {"cell_type": cell["cell_type"], "metadata": label, "source": cell["source"]}
    if not is_code(cell):
        pictures = _pictures(cell.get("attachments"))
        return plain | ({"attachments": pictures} if pictures else {})
    outputs = list(ran.outputs)
    if mark and mark.hold and "points" in label["nbgrader"]:
        notice = _NOTICE.format(_WAITS, html.escape(mark.message))
        outputs.insert(0, Display({"text/html": notice, "text/plain": f"{_WAITS} {mark.message}"}))
    return plain | {"execution_count": ran.count, "outputs": outputs}


def _pictures(attachments: object) -> dict[str, dict[str, str]]:
    try:
        found = msgspec.convert(attachments, dict[str, dict[str, str | list[str]]])
        msgspec.json.encode(found)
    except (msgspec.ValidationError, UnicodeError):
        return {}
    return {
        name: {kind: "".join(data) for kind, data in each.items()} for name, each in found.items()
    }
