"""An nbgrader course as a gradkit course, so that the dashboard and exports can show its marks.

Each notebook is a unit, each test an exercise, and each cell that staff mark a written question.
"""

import json
import re
from pathlib import Path
from typing import Any

from gradkit.course import Course, open_course
from gradkit.integrations.nbgrader.native.directory import Directory
from gradkit.integrations.nbgrader.native.master import Assignment, MasterNotebook, is_code, name_of
from gradkit.support import layout
from gradkit.support.files import write_whole

_IDS = "ids.json"
_MAX_ID = 56  # with room for a number
_MARKER = re.compile(r"^.*(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME).*\n?", re.MULTILINE)


class Outline:
    """Writes the course under the state folder. A cell keeps its id when others are added."""

    def __init__(self, directory: Directory, assignments: list[Assignment]) -> None:
        state = Path(directory.root, layout.STATE)
        self._root = state / layout.NBGRADER_OUTLINE
        known = self._root / _IDS
        self._ids: dict[str, str] = json.loads(known.read_bytes()) if known.is_file() else {}
        units = [(each, master) for each in assignments for master in each.notebooks]
        is_zeroed = directory.penalty_method == "zero"
        settings = {
            "title": Path(directory.root).name or "nbgrader",
            "late": {"percent_per_day": 100 * is_zeroed},
            "assignments": [self._assignment(each) for each in assignments],
            "units": [self._unit(*each) for each in units],
        }
        files = {f"{layout.SOLUTIONS}/{self.id_of(*e)}.py": self._lesson(*e) for e in units}
        files[_IDS] = json.dumps(self._ids)
        files[layout.COURSE_FILE] = json.dumps(settings, ensure_ascii=False, indent=1)  # also YAML
        state.mkdir(mode=0o700, exist_ok=True)
        for name, text in files.items():
            write_whole(self._root / name, text.encode())
        self.course: Course = open_course(self._root, state)

    def id_of(
        self, assignment: Assignment, master: MasterNotebook | None = None, cell: str = ""
    ) -> str:
        """Its own name where that is free, and otherwise with those of its parents before it."""
        names = [assignment.name, *([master.name] if master else []), *([cell] if cell else [])]
        key = json.dumps(names)
        if key not in self._ids:
            taken = {
                value.casefold()
                for other, value in self._ids.items()
                if len(json.loads(other)) == len(names)
            }
            tried = [_plain(names[-n:], bool(master)) for n in range(1, len(names) + 1)]
            tried += [f"{tried[-1]}_{number}" for number in range(2, len(taken) + 3)]
            self._ids[key] = next(each for each in tried if each.casefold() not in taken)
        return self._ids[key]

    def _assignment(self, assignment: Assignment) -> dict[str, Any]:
        units = [self.id_of(assignment, master) for master in assignment.notebooks]
        due = {"due": assignment.due.isoformat()} if assignment.due else {}
        return {"id": self.id_of(assignment), "title": assignment.name, "units": units, **due}

    def _unit(self, assignment: Assignment, master: MasterNotebook) -> dict[str, Any]:
        items: dict[str, list[dict[str, Any]]] = {"exercises": [], "written": []}
        for cell in (master.cells[name] for name in master.order):
            if cell.points is not None:
                item = {"id": self.id_of(assignment, master, cell.name), "points": cell.points}
                items["exercises" if cell.is_test else "written"].append(item)
        return {"id": self.id_of(assignment, master), "title": master.name, **items}

    def _lesson(self, assignment: Assignment, master: MasterNotebook) -> str:
        """The model answers for the marking page, and the code that every learner was given."""
        parts = [f"# %%\n{cell['source']}" for cell in master.released if is_code(cell)]
        for cell in master.solved:
            own = master.cells.get(name_of(cell))
            if own and own.points is not None and not own.is_test:
                heading = f"**Your answer ({self.id_of(assignment, master, own.name)})**"
                lines = [heading, *(f" {line}" for line in cell["source"].split("\n"))]
                parts.append("# %% [markdown]\n" + "\n".join(f"# {line}" for line in lines))
        return _MARKER.sub("", "\n\n".join(parts)) + "\n"


def _plain(names: list[str], is_identifier: bool) -> str:
    text = re.sub(r"[^A-Za-z0-9_]+" if is_identifier else r"[^A-Za-z0-9_-]+", "_", "_".join(names))
    text = text[-_MAX_ID:].strip("_-") or "n"
    return f"n{text}" if is_identifier and text[0].isdigit() else text
