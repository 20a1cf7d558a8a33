"""Calls a learner's function with one small edit at a time, for a judge that seeks the fault."""

import __future__

import ast
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from msgspec.structs import replace

from gradkit.execution.worker import calling
from gradkit.execution.worker.sightings import Sightings, fresh_surroundings, place_of
from gradkit.execution.worker.stepping import Stepper
from gradkit.records import Place
from gradkit.records.messages import Invocation, Kept, Raised, Returned, Search
from gradkit.records.search import Choice, Length, Origin, Signature, Slip, Survey
from gradkit.source.edits import edits_of, flow
from gradkit.source.edits.names import names_in
from gradkit.source.edits.piece import Edit, Piece
from gradkit.source.edits.statements import reused_variables
from gradkit.source.edits.waste import waste_in
from gradkit.source.parsing import parse_cell

_MAX_NODES = 3000  # in all the code that is edited: some three hundred lines
_CRASH_LINE_BONUS = 0.25


@dataclass
class _Part:
    """A top-level statement that the failing calls rely on."""

    piece: Piece
    start: Place
    namespace: dict[str, Any]

    def place(self, line: int) -> Place:
        return self.start.at(self.start.line + line - 1)

    def edited(self, edit: Edit) -> "_Rewrite":
        text = edit.applied_to(self.piece.text)
        padded, flags = "\n" * (self.start.line - 1) + text, __future__.annotations.compiler_flag
        return _Rewrite(self, text, compile(padded, self.start.cell_name, "exec", flags, True))


class _Rewrite(NamedTuple):
    part: _Part
    text: str
    code: CodeType


class Editor:
    """`spared` functions are other exercises, which are judged on their own."""

    def __init__(
        self,
        function: Callable[..., Any],
        cells: calling.Cells,
        failing: list[tuple[Invocation, int]],
        spared: Collection[str],
        kept: Sequence[_Rewrite] = (),
    ) -> None:
        self.function = function
        self.cells = cells
        self.spared = spared
        self.kept = kept
        self.namespaces = {each.part.start.cell_name: each.part.namespace for each in kept}
        self.further: dict[int, Editor] = {}  # by the edit that each keeps
        self.seen = Sightings(cells, self.namespaces)
        for invocation, steps in failing:
            with self._edited(None) as current:
                self.seen.add(current, invocation, steps)
        self.parts: list[_Part] = []
        self.edits: list[tuple[_Part, Edit]] = []
        if runs := self.seen.lines:
            with suppress(SyntaxError, RecursionError):
                self.parts = list(self._parts(set.intersection(*runs), set.union(*runs)))
                self.edits = self._likeliest_first()
        self._survey = self._first_survey()

    def after(self, kept: Sequence[Kept]) -> "Editor":
        if not kept:
            return self
        number, failing = kept[0].edit, kept[0].failing
        if number not in self.further:
            part, edit = self.edits[number]
            rewrites = [*self.kept, part.edited(edit)]
            self.further[number] = Editor(self.function, self.cells, failing, self.spared, rewrites)
        return self.further[number].after(kept[1:])

    def survey(self, search: Search) -> Survey:
        last = search.edits[-1] if search.edits else None
        rarity = self.edits[last][1].rarity if isinstance(last, int) else 0
        return replace(self._survey, rarity=rarity, slips=list(map(self._slip, search.described)))

    def _first_survey(self) -> Survey:
        loops = [(part, x) for part in self.parts for x in part.piece.statements]
        survey = Survey(
            edits=len(self.edits),
            signature=self._signature(),
            reused_variables=[
                (part.place(loop.lineno), name)
                for part, loop in loops
                if isinstance(loop, ast.For)
                for name in reused_variables(part.piece, loop)
            ][:1],
            has_unread_values=any(part.piece.unread for part in self.parts),
            stuck_loops=[part.place(loop.lineno) for part, loop in loops if flow.is_stuck(loop)],
            symptoms=self.seen.symptoms,
        )
        for part in self.parts:
            function = part.piece.tree.body[0]
            is_answer = survey.signature and part.start == survey.signature.place
            if is_answer and isinstance(function, ast.FunctionDef):
                others = [name for x in self.parts for name in _bound_by(x.piece.tree.body[0])]
                survey.unread_parameters = flow.unread_parameters(function)
                survey.origins = [self._origin(part, x) for x in flow.slices(function, others)]
        return survey

    def _origin(self, part: _Part, found: flow.Slice) -> Origin:
        lengths = [
            Length(part.place(line), axis, [each.get(name) for each in self.seen.whole_numbers])
            for name, line, axis in found.lengths
        ]
        return Origin(list(map(part.place, found.lines)), lengths, found.is_never_filled)

    def call(self, invocation: Invocation, edit: Choice, max_steps: int) -> Returned | Raised:
        fresh_surroundings()
        stepper = Stepper(self.cells, max_steps)
        reply: Returned | Raised
        try:
            with self._edited(edit) as function, stepper:
                reply = calling.invoke(function, invocation, True)
        except BaseException as error:
            reply = Raised(type(error).__name__, place=place_of(error, self.cells))
        reply.trace = stepper.trace
        return reply

    @contextmanager
    def _edited(self, choice: Choice) -> Iterator[Callable[..., Any]]:
        """Runs the edited statements in place of the old ones, and afterwards puts all back."""
        rewrites = [*self.kept, *self._rewrites(choice)]
        spaces = list({id(x): x for x in self.namespaces.values()}.values()) if rewrites else []
        saved, function = [dict(each) for each in spaces], self.function
        try:
            for part, _, code in rewrites:
                before = dict(part.namespace)
                exec(code, part.namespace)
                for name in _bound_by(part.piece.tree.body[0]):
                    old, new = before.get(name), part.namespace[name]
                    function = new if old is function else function
                    for space in spaces if callable(old) else ():  # others may have imported it
                        space.update({key: new for key, value in space.items() if value is old})
            yield function
        finally:
            for space, values in zip(spaces, saved, strict=True):
                space.clear()
                space.update(values)

    def _rewrites(self, choice: Choice) -> list[_Rewrite]:
        numbers = [choice] if isinstance(choice, int) else choice or []
        match [self.edits[number] for number in numbers]:
            case [(part, one), (same, other)] if part is same:
                return [part.edited(one._replace(changes=one.changes + other.changes))]
            case chosen:
                return [part.edited(edit) for part, edit in chosen]

    def _parts(self, always: set[tuple[str, int]], ever: set[tuple[str, int]]) -> Iterator[_Part]:
        """The definitions that ran, and then the constants that they read."""
        found: list[_Part] = []
        rewritten = {each.part.start: each.text for each in self.kept}
        files = {self.cells[cell][0].file: space for cell, space in self.namespaces.items()}
        statements = [
            (place, code, node)
            for place, code in self.cells.values()
            if place.file in files
            for node in parse_cell(code)[0]
            if set(self.spared).isdisjoint(_bound_by(node))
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
            text, used = rewritten.get(place.at(first), text), set(names_in(node))
            outer = [name for name in space if name in used or _is_own_tool(space[name])]
            return _Part(Piece(text, suspect, self.seen.types, outer), place.at(first), space)

        for place, code, node in statements:
            span = range(node.lineno, (node.end_lineno or 0) + 1)
            if _bound_by(node) and any((place.cell_name, line) in ever for line in span):
                found.append(part(place, code, node, whole=False))
        read = {
            name for each in found for name in names_in(each.piece.tree) if name in self.seen.types
        }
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
                crashed = part.place(edit.line) in self.seen.crashes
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

    def _slip(self, index: int) -> Slip:
        part, edit = self.edits[index]
        text, added = edit.applied_to(part.piece.text), 0
        with suppress(SyntaxError):
            added = waste_in(ast.parse(text)) - part.piece.waste
        renumbers = edit.kind == "position" or text.count("\n") != part.piece.text.count("\n")
        place = part.place(edit.line)
        return Slip(place, edit.kind, edit.rarity, added, renumbers, edit.is_repeated)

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


def _is_own_tool(value: Any) -> bool:
    return isinstance(value, FunctionType | ModuleType)
