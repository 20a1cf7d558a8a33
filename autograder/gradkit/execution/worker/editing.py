"""Calls a learner's function with one small edit at a time, for a judge that seeks the fault."""

import __future__

import ast
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gradkit.execution.worker import calling
from gradkit.execution.worker.stepping import Stepper
from gradkit.records import Place
from gradkit.records.messages import Invocation, Raised, Returned, Search
from gradkit.records.search import Signature, Slip, Survey
from gradkit.source.edits import edits_of
from gradkit.source.edits.names import names_in
from gradkit.source.edits.piece import WHOLE_NUMBER, Edit, Piece
from gradkit.source.edits.statements import reused_variables
from gradkit.source.edits.waste import waste_in
from gradkit.source.parsing import parse_cell

_MAX_NODES = 3000  # in all the code that is edited: some three hundred lines
_OUTPUT_BYTES = 2**20
_CRASH_LINE_BONUS = 0.25


@dataclass
class _Part:
    """A top-level statement that the failing calls rely on."""

    piece: Piece
    start: Place
    namespace: dict[str, Any]

    def place(self, line: int) -> Place:
        return self.start.at(self.start.line + line - 1)

    def compiled(self, edit: Edit) -> CodeType:
        text = "\n" * (self.start.line - 1) + edit.applied_to(self.piece.text)
        return compile(
            text, self.start.cell_name, "exec", __future__.annotations.compiler_flag, True
        )


class Editor:
    """`spared` functions are other exercises, which are judged on their own."""

    def __init__(
        self,
        function: Callable[..., Any],
        cells: calling.Cells,
        failing: list[tuple[Invocation, int]],
        spared: Collection[str],
    ) -> None:
        self.function = function
        self.cells = cells
        self.types: dict[str, str] = {}
        self.namespaces: dict[str, dict[str, Any]] = {}  # by cell
        self.crashes: set[tuple[str, int]] = set()
        runs = [self._observe(invocation, steps) for invocation, steps in failing]
        self.parts: list[_Part] = []
        self.edits: list[tuple[_Part, Edit]] = []
        if runs:
            with suppress(SyntaxError, RecursionError):
                self.parts = list(self._parts(set.intersection(*runs), set.union(*runs), spared))
                self.edits = self._likeliest_first()

    def survey(self, search: Search) -> Survey:
        loops = ((part, x) for part in self.parts for x in part.piece.statements)
        return Survey(
            len(self.edits),
            self._slip(search.edits[-1]) if search.edits else None,
            self._signature(),
            [
                (part.place(loop.lineno), name)
                for part, loop in loops
                if isinstance(loop, ast.For)
                for name in reused_variables(part.piece, loop)
            ][:1],
            any(part.piece.unread for part in self.parts),
        )

    def call(self, invocation: Invocation, edit: int | None, max_steps: int) -> Returned | Raised:
        calling.fresh_surroundings(_OUTPUT_BYTES)
        stepper = Stepper(self.cells, max_steps)
        reply: Returned | Raised
        try:
            with self._edited(edit) as function, stepper:
                reply = calling.invoke(function, invocation, True)
        except BaseException as error:
            reply = Raised(type(error).__name__)
        reply.trace = stepper.trace
        return reply

    @contextmanager
    def _edited(self, index: int | None) -> Iterator[Callable[..., Any]]:
        """Runs the edited statement in place of the old one, and afterwards puts all back."""
        if index is None:
            yield self.function
            return
        part, edit = self.edits[index]
        code = part.compiled(edit)
        spaces = list({id(each): each for each in self.namespaces.values()}.values())
        saved = [dict(each) for each in spaces]
        before, function = dict(part.namespace), self.function
        try:
            exec(code, part.namespace)
            for name in _bound_by(part.piece.tree.body[0]):
                old, new = before.get(name), part.namespace[name]
                function = new if old is self.function else function
                for space in spaces if callable(old) else ():  # other files may have imported it
                    space.update({key: new for key, value in space.items() if value is old})
            yield function
        finally:
            for space, values in zip(spaces, saved, strict=True):
                space.clear()
                space.update(values)

    def _observe(self, invocation: Invocation, max_steps: int) -> set[tuple[str, int]]:
        def note(frame: FrameType) -> None:
            self.namespaces[frame.f_code.co_filename] = frame.f_globals
            read = {name: frame.f_globals.get(name) for name in frame.f_code.co_names}
            data = {name: value for name, value in read.items() if _is_data(value)}
            for name, value in (data | dict(frame.f_locals)).items():
                self.types.setdefault(name, _type_of(value))

        calling.fresh_surroundings(_OUTPUT_BYTES)
        stepper = Stepper(self.cells, max_steps, note)
        try:
            with stepper:
                calling.invoke(self.function, invocation, False)
        except BaseException as error:
            entry, last = error.__traceback__, None
            while entry:
                if (cell := entry.tb_frame.f_code.co_filename) in self.cells:
                    last = cell, entry.tb_lineno
                entry = entry.tb_next
            self.crashes.update([last] if last and isinstance(error, Exception) else [])
        return set(stepper.trace.lines)

    def _parts(
        self, always: set[tuple[str, int]], ever: set[tuple[str, int]], spared: Collection[str]
    ) -> Iterator[_Part]:
        """The definitions that ran, and then the constants that they read."""
        found: list[_Part] = []
        files = {self.cells[cell][0].file: space for cell, space in self.namespaces.items()}
        statements = [
            (place, code, node)
            for place, code in self.cells.values()
            if place.file in files
            for node in parse_cell(code)[0]
            if set(spared).isdisjoint(_bound_by(node))
        ]

        def part(place: Place, code: str, node: ast.stmt, whole: bool) -> _Part:
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
            lines = code.split("\n")[first - 1 : node.end_lineno]
            suspect = [
                number
                for number in range(1, len(lines) + 1)
                if whole or (place.cell_name, first + number - 1) in always
            ]
            space, text = files[place.file], textwrap.dedent("\n".join(lines)) + "\n"
            used = set(names_in(node))
            outer = [name for name in space if name in used or _is_own_tool(space[name])]
            return _Part(Piece(text, suspect, self.types, outer), place.at(first), space)

        for place, code, node in statements:
            span = range(node.lineno, (node.end_lineno or 0) + 1)
            if _bound_by(node) and any((place.cell_name, line) in ever for line in span):
                found.append(part(place, code, node, whole=False))
        read = {name for each in found for name in names_in(each.piece.tree) if name in self.types}
        for place, code, node in statements:
            is_shared = any(self._is_global(name, found) for name in read & {*_bound_by(node)})
            if isinstance(node, ast.Assign) and is_shared and _is_formula(node.value):
                found.append(part(place, code, node, whole=True))
        if sum(len(each.piece.nodes) for each in found) <= _MAX_NODES:
            yield from found

    def _is_global(self, name: str, parts: list[_Part]) -> bool:
        """A demo's `x = 3` has nothing to do with a function's own `x`."""
        for node in (node for part in parts for node in part.piece.nodes):
            match node:
                case ast.arg(own) | ast.Name(own, ast.Store()) if own == name:
                    return False
        return True

    def _likeliest_first(self) -> list[tuple[_Part, Edit]]:
        """Each distinct text once. The sort is stable, so the order is fixed."""
        found = []
        for part in self.parts:
            for edit in edits_of(part.piece):
                crashed = (part.start.cell_name, part.place(edit.line).line) in self.crashes
                found.append(
                    (part, edit._replace(rarity=edit.rarity - _CRASH_LINE_BONUS * crashed))
                )
        found.sort(key=lambda each: each[1].rarity)
        seen = {hash(part.piece.text) for part in self.parts}
        distinct = []
        for part, edit in found:
            if (key := hash(edit.applied_to(part.piece.text))) not in seen:
                seen.add(key)
                distinct.append((part, edit))
        return distinct

    def _slip(self, index: int | None) -> Slip | None:
        if index is None:
            return None
        part, edit = self.edits[index]
        added = 0
        with suppress(SyntaxError):
            added = waste_in(ast.parse(edit.applied_to(part.piece.text))) - waste_in(
                part.piece.tree
            )
        return Slip(part.place(edit.line), edit.kind, edit.rarity, added)

    def _signature(self) -> Signature | None:
        function = self.function
        if not isinstance(function, FunctionType) or hasattr(function, "__wrapped__"):
            return None
        code = function.__code__
        if code.co_filename not in self.cells:
            return None
        names, values = code.co_varnames[: code.co_argcount], function.__defaults__ or ()
        defaults = zip(reversed(names), reversed(values), strict=False)
        return Signature(
            self.cells[code.co_filename][0].at(code.co_firstlineno),
            list(names),
            {
                name: float(value) if type(value) in (int, float) else None
                for name, value in defaults
            },
            bool(code.co_flags & inspect.CO_VARARGS),
        )


def _bound_by(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
            return [name]
    return []


def _is_formula(node: ast.expr) -> bool:
    return not any(isinstance(each, ast.Call | ast.Lambda) for each in ast.walk(node))


def _is_data(value: Any) -> bool:
    return isinstance(value, int | float | np.ndarray | np.number | list | tuple)


def _is_own_tool(value: Any) -> bool:
    return isinstance(value, FunctionType | ModuleType)


def _type_of(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"array{value.ndim}"
    if isinstance(value, int | np.integer):
        return WHOLE_NUMBER
    return "float" if isinstance(value, float | np.floating) else type(value).__name__
