"""A learner's file as top-level statements, and the ones that a given name is built from."""

import ast
import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

from gradkit.records import Place
from gradkit.records.messages import Source, SyntaxProblem
from gradkit.source.parsing import parse_cell
from gradkit.source.statement import Statement

_INDIRECT = ("global ", "globals(", "setattr(", "exec(")
_WRAPPERS = ("partial", "vectorize", "frompyfunc")


class Script:
    """`statements` are those that importing the file would run."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.source = source
        self.problems: list[SyntaxProblem] = []
        found: list[Statement] = []
        for place, code in source.cells:
            nodes, broken = parse_cell(code, in_notebook=place.cell is not None)
            found += [each for node in nodes for each in _statements_of(node, place)]
            self.problems += [
                SyntaxProblem(place.at(line), text, names) for line, text, names in broken
            ]
        self._all = _without_superseded(found, {p.place.cell for p in self.problems} - {None})
        unguarded = {n for s in self._all if not (s.is_guarded or s.is_stub) for n in s.binds}
        for each in self._all:  # a function that only the main guard defines works when it is run
            each.is_guarded &= not (each.is_definition and each.binds - unguarded)
        self._index([each for each in self._all if not each.is_guarded])

    def _index(self, statements: list[Statement]) -> None:
        self.statements = statements
        self.memo: dict[str, Any] = {}  # for what `needs.py` works out once
        answered = {name for each in statements if not each.is_stub for name in each.functions}
        imported = {name for each in statements for name in each.imports}
        self.sources_of: dict[str, list[Statement]] = defaultdict(list)
        for each in statements:
            demos = {name for name in each.binds & answered if not self._may_define(each, name)}
            # `np.testing.assert_allclose(...)` or `plt.plot(...)` uses a module, and is a demo.
            for name in (each.binds - demos) | each.changes | (each.calls_method_of - imported):
                self.sources_of[name].append(each)

    def _may_define(self, statement: Statement, name: str) -> bool:
        """`f = g`, `f = np.vectorize(f)` and `f = make_f(3)` may; `f = train(...)` is a demo."""
        if name in statement.functions | statement.imports:
            return True
        match statement.node:
            case ast.Assign(value=ast.Call(called, arguments)):
                named = {each.id for each in arguments if isinstance(each, ast.Name)}
                callee = getattr(called, "id", getattr(called, "attr", ""))
                makers = (each.makes_callables for each in self.sources_of.get(callee, ()))
                return name in named or callee in _WRAPPERS or any(makers)
            case ast.Assign(value=ast.Name() | ast.Attribute()):
                return True
        return False

    @cached_property
    def as_main(self) -> "Script":
        """With the statements under `if __name__ == "__main__":`."""
        return self._with(self._all) if len(self._all) > len(self.statements) else self

    @cached_property
    def superseded(self) -> list[Statement]:
        """Those whose name the learner's kernel later took from a cell higher up."""
        counts, found = self.source.counts, list[Statement]()
        latest: dict[str, int] = {}
        for each in self.statements if counts else ():
            count, names = counts.get(each.cell, 0), each.binds - each.imports
            if any(latest.get(name, 0) > count for name in names):
                found.append(each)
            latest |= {name: max(count, latest.get(name, 0)) for name in names}
        return found

    def before_cell(self, cell: int) -> "Script":
        """Up to that cell; or, if it is superseded, with all but the superseded statements."""
        if any(each.cell == cell for each in self.superseded):
            left_out = set(self.superseded)
            return self._with([each for each in self.statements if each not in left_out])
        return self._with([each for each in self.statements if each.cell < cell])

    def _with(self, statements: list[Statement]) -> "Script":
        variant = copy.copy(self)
        vars(variant).pop("superseded", None)
        variant._index(statements)
        return variant

    def contains(self, words: Iterable[str]) -> bool:
        return any(word in code for word in words for _, code in self.source.cells)

    @cached_property
    def _may_bind_unseen(self) -> bool:
        return self.contains(_INDIRECT)

    def kind_of(self, name: str, units: Collection[str] = ()) -> str | None:
        """How this file defines `name`, as a `Definition.kind`. A unit's import defines nothing."""
        binders = [each for each in self.sources_of.get(name, ()) if name in each.binds]
        own = [each for each in binders if name not in each.imports]
        if any(name in each.functions and not each.is_stub for each in own):
            return "function"
        if any(name in problem.functions for problem in self.problems):
            return "broken"
        if any(not each.is_stub for each in own):
            return "assignment"
        if binders and name in binders[-1].imports:
            imports = binders[-1].import_list
            if not any(each.name == name and each.parts[-1] in units for each in imports):
                return "assignment"
        if self._may_bind_unseen and any(s.may_bind_unseen(name) for s in self.statements):
            return "assignment"
        return "stub" if own else None

    def needed_for(self, name: str, given: Iterable[str]) -> tuple[list[Statement], set[str]]:
        """The statements that `name` is built from, in order, and every name they mention."""
        chosen, _ = self.built_from({name}, set(given))
        mentioned = {name}.union(*(each.mentions for each in chosen if not each.is_import))
        return [each for each in self.statements if each in chosen], mentioned

    def built_from(self, names: set[str], given: set[str]) -> tuple[set[Statement], set[str]]:
        """The statements that bind or change these names or those they read, and all such names."""
        chosen: set[Statement] = set()
        seen = names - given
        pending = [*seen, "*"]
        while pending:
            for statement in self.sources_of.get(pending.pop(), ()):
                if statement not in chosen:
                    chosen.add(statement)
                    new = self.read_by(statement) - seen - given
                    seen |= new
                    pending += new
        return chosen, seen

    def read_by(self, statement: Statement) -> set[str]:
        """Imports and functions are cheap to run, so only other names need a close look."""
        if statement.is_import:
            return set()
        return {
            name
            for name in statement.mentions
            if all(s.is_import or s.is_definition for s in self.sources_of.get(name, ()))
            or statement.reads(name)
        }


def _statements_of(node: ast.stmt, place: Place) -> list[Statement]:
    match node:
        case ast.If(
            ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), body, []
        ):
            return [
                Statement(one, place, is_guarded=True) for n in body for one in split_imports(n)
            ]
    return [Statement(one, place) for one in split_imports(node)]


def _without_superseded(found: list[Statement], broken_cells: set[int | None]) -> list[Statement]:
    """A stub undoes no answer. Nor does what never runs: a broken cell, or code after `exit()`."""

    def bound_by(statements: Iterable[Statement]) -> set[str]:
        return {name for s in statements if not s.is_stub for name in s.binds - s.imports}

    exits = (index for index, each in enumerate(found) if each.is_exit and not each.is_guarded)
    never_run = {*found[next(exits, len(found)) :], *(s for s in found if s.cell in broken_cells)}
    intact = bound_by(each for each in found if each not in never_run)
    found = [each for each in found if not (each in never_run and each.binds & intact)]
    bound = bound_by(each for each in found if each.is_definition or not each.is_guarded)
    return [each for each in found if not (each.is_stub and each.binds & bound)]


def tried_imports(statement: Statement) -> list[Statement]:
    """Those of a `try` block, where one absent library would skip the others too."""
    body = statement.node.body if isinstance(statement.node, ast.Try) else []
    found = (Statement(one, statement.place) for node in body for one in split_imports(node))
    return [each for each in found if each.is_import and "*" not in each.binds]


def split_imports(node: ast.stmt) -> Iterator[ast.stmt]:
    """One statement per imported name, so that an unneeded one cannot fail for the others."""
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
    else:
        yield node
