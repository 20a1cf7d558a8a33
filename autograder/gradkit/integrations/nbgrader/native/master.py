"""The instructor's notebooks: as nbgrader's gradebook has them, and as they were released."""

import ast
import builtins
import hashlib
import json
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gradkit.source.parsing import parse_cell

Cell = dict[str, Any]  # as in the file, but with its source in one piece
_MAX_NOTEBOOK_BYTES = 100 * 2**20
_HIDDEN_TESTS = re.compile(r"^.*BEGIN HIDDEN TESTS(?s:.*?)END HIDDEN TESTS.*\n?", re.MULTILINE)
_NOT_AHEAD = {"gradkit", "this", "antigravity", "__main__"}  # these act when they are imported


class MasterCell(NamedTuple):
    name: str
    kind: str
    source: str  # with hidden tests, and without solutions
    checksum: str
    is_locked: bool
    is_solution: bool
    is_task: bool
    points: float | None
    grade_key: str  # of its rows in the database
    comment_key: str

    @property
    def is_test(self) -> bool:
        return self.points is not None and self.kind == "code" and not self.is_solution

    @property
    def released_source(self) -> str:
        return _HIDDEN_TESTS.sub("", self.source).strip()

    def metadata(self) -> dict[str, Any]:
        roles = {"solution": self.is_solution, "locked": self.is_locked, "task": self.is_task}
        roles["grade"] = self.points is not None and not self.is_task
        names = {"grade_id": self.name, "checksum": self.checksum, "cell_type": self.kind}
        points = {} if self.points is None else {"points": self.points}
        return {"schema_version": 3, **roles, **names, **points}


class Notebook(NamedTuple):
    cells: list[Cell]
    metadata: dict[str, Any]


@dataclass
class MasterNotebook:
    id: str
    name: str
    kernelspec: dict[str, Any]
    cells: dict[str, MasterCell]
    released: list[Cell] = field(default_factory=list)  # these two are empty if their file is gone
    solved: list[Cell] = field(default_factory=list)

    @cached_property
    def order(self) -> list[str]:
        listed = [name for name in map(name_of, self.released or self.solved) if name in self.cells]
        return list(dict.fromkeys([*listed, *self.cells]))

    @cached_property
    def version(self) -> str:
        tests = sorted((cell.name, cell.checksum) for cell in self.cells.values())
        return hashlib.sha256(repr(tests).encode()).hexdigest()[:20]

    @cached_property
    def imports(self) -> list[str]:
        """The modules that the instructor's own cells import."""
        return _imported(node for _, nodes in self._parsed for node in nodes)

    @cached_property
    def tools(self) -> dict[str, list[str]]:
        """For each test, the dotted names that it calls and that are not the learner's to make."""
        given, answers, variables = set(vars(builtins)), set[str](), set[str]()
        helpers: dict[str, ast.AST] = {}
        for is_answer, nodes in self._parsed:
            for node in nodes:
                if isinstance(node, ast.alias):
                    given.add((node.asname or node.name).partition(".")[0])
                elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                    (answers if is_answer else given).add(node.name)
                    helpers |= {} if is_answer else {node.name: node}
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    variables.add(node.id)
        theirs = answers | variables

        def is_tool(name: str) -> bool:
            root, is_assertion = name.partition(".")[0], "assert" in name.rpartition(".")[2]
            return root not in answers if is_assertion else root in given and root not in theirs

        def reached_by(test: MasterCell) -> list[str]:
            found, new = set[str](), _called(self._nodes[test.source])
            while new := set(filter(is_tool, new)) - found:
                found |= new
                new = _called(n for name in new & helpers.keys() for n in ast.walk(helpers[name]))
            return sorted(found)

        return {cell.name: reached_by(cell) for cell in self.cells.values() if cell.is_test}

    @cached_property
    def code(self) -> dict[str, None]:
        """The text of each of the instructor's code cells, in order."""
        own = [cell["source"] for cell in self.solved or self.released if is_code(cell)]
        return dict.fromkeys(own + [c.source for c in self.cells.values() if c.kind == "code"])

    @cached_property
    def _nodes(self) -> dict[str, list[ast.AST]]:
        return {source: _nodes_of(source) for source in self.code}

    @cached_property
    def _parsed(self) -> list[tuple[bool, list[ast.AST]]]:
        """Whether each cell is an answer, and its syntax."""
        answers = {cell.source for cell in self.cells.values() if cell.is_solution}
        for cell in self.solved or self.released:
            master = self.cells.get(name_of(cell))
            if (master and master.is_solution) or "BEGIN SOLUTION" in cell["source"]:
                answers.add(cell["source"])
        return [(source in answers, nodes) for source, nodes in self._nodes.items()]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


class Assignment(NamedTuple):
    id: str
    name: str
    due: datetime | None
    notebooks: list[MasterNotebook]


def name_of(cell: Cell) -> str:
    label = cell["metadata"].get("nbgrader")
    name = label.get("grade_id") if isinstance(label, dict) else None
    return name if isinstance(name, str) else ""


def is_code(cell: Cell) -> bool:
    return bool(cell["cell_type"] == "code")


def read_notebook(path: Path) -> Notebook | None:
    """None if it is not one. Only what nbformat allows is kept, so that nbgrader can show it."""
    try:
        if path.stat().st_size > _MAX_NOTEBOOK_BYTES:
            return None
        document = json.loads(path.read_bytes())
        cells = [_plain(cell) for cell in document["cells"]]
        return Notebook(cells, dict(document.get("metadata") or {}))
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _plain(cell: Cell) -> Cell:
    if cell["cell_type"] not in ("code", "markdown", "raw"):
        raise ValueError
    source = "".join(cell.get("source") or "").encode(errors="replace").decode()
    plain = {"cell_type": cell["cell_type"], "metadata": dict(cell.get("metadata") or {})}
    return plain | {"source": source} | {k: cell[k] for k in ("id", "attachments") if k in cell}


def libraries_of(notebooks: Iterable[MasterNotebook], given: Mapping[str, Path]) -> list[str]:
    """What the notebooks import, themselves or through the modules that come with them."""
    own: dict[str, list[Path]] = {}
    for name, path in given.items():
        for part in name.removesuffix(".py").split("/") if name.endswith(".py") else ():
            own.setdefault(part, []).append(path)
    pending = [name for notebook in notebooks for name in notebook.imports]
    found, read = [], set()
    while pending:
        top = (name := pending.pop(0)).partition(".")[0]
        if top not in own or top in sys.stdlib_module_names:
            found.append(name)
        elif top not in read:
            read.add(top)
            for path in own[top]:
                pending += _imported(_nodes_of(path.read_text("utf-8", errors="replace")))
    return list(dict.fromkeys(found))


def _imported(nodes: Iterable[ast.AST]) -> list[str]:
    found = []
    for node in nodes:
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found.append(node.module)
    return [name for name in dict.fromkeys(found) if _NOT_AHEAD.isdisjoint(name.split("."))]


def _nodes_of(source: str) -> list[ast.AST]:
    with warnings.catch_warnings(action="ignore"):
        statements = parse_cell(source)[0]
    nodes = (node for statement in statements for node in ast.walk(statement))
    return [node for node in nodes if not isinstance(node, ast.Constant)]


def _called(nodes: Iterable[ast.AST]) -> set[str]:
    calls = (node.func for node in nodes if isinstance(node, ast.Call))
    names = (ast.unparse(each) for each in calls if isinstance(each, ast.Name | ast.Attribute))
    return {name for name in names if re.fullmatch(r"[\w.]+", name)}
