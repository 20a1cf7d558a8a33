"""A learner's file as top-level statements, and the ones that a given name depends on."""

import __future__

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import CodeType

from gradkit.records import Place
from gradkit.records.messages import Source, SyntaxProblem
from gradkit.source.parsing import parse_cell

_BLOCKS = (ast.stmt, ast.alias, ast.excepthandler, ast.withitem, ast.match_case)
_WRITES = (ast.Store, ast.Del)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Statement:
    def __init__(self, node: ast.stmt, place: Place | None = None) -> None:
        self.node = node
        self.file_name = place.cell_name if place else ""
        self.place = place
        self.is_import = isinstance(node, ast.Import | ast.ImportFrom)
        self.is_definition = isinstance(node, _DEFINITIONS)
        self.binds: set[str] = set()
        self.changes: set[str] = set()  # by assigning to an item or an attribute
        self.calls_method_of: set[str] = set()
        self.imports: set[str] = set()
        self.functions: set[str] = set()
        self._note_effects(node)

    def _note_effects(self, node: ast.AST) -> None:
        """Looks at statements and their targets only: expressions can be long, and bind nothing."""
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.binds.add(node.name)
                self.functions.add(node.name)
                return
            case ast.alias():
                self.imports.add((node.asname or node.name).partition(".")[0])
                self.binds |= self.imports
            case ast.Name(ctx=ast.Store()):
                self.binds.add(node.id)
            case ast.Attribute() | ast.Subscript():
                self.changes.update(_root_name(node))
                return
            case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
                self.calls_method_of.update(_root_name(method))
            case ast.Assign(value=ast.Lambda()):
                self.functions.update(name for each in node.targets for name in _root_name(each))
        for _, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, _BLOCKS) or isinstance(getattr(child, "ctx", None), _WRITES):
                    self._note_effects(child)

    @cached_property
    def code(self) -> CodeType | SyntaxError:
        """Some syntax errors, such as `break` outside a loop, only show when compiling."""
        module = ast.Module([self.node], [])
        try:
            # Annotations are never evaluated, so they cannot need or break anything.
            return compile(
                module, self.file_name, "exec", __future__.annotations.compiler_flag, True
            )
        except SyntaxError as error:
            return error

    @cached_property
    def mentions(self) -> set[str]:
        """Every global and attribute name in it."""
        return set() if isinstance(self.code, SyntaxError) else set(_names_in(self.code))

    def reads(self, name: str) -> bool:
        """Whether a mentioned name is a variable here: `x.shape` does not read `shape`."""
        return name in self._variables

    @cached_property
    def _variables(self) -> set[str]:
        return {node.id for node in ast.walk(self.node) if isinstance(node, ast.Name)}

    def may_define(self, name: str) -> bool:
        """`f = g` and `f = np.vectorize(f)` may; `accuracy = train(...)` is a demo."""
        if name in self.functions | self.imports:
            return True
        value = self.node.value if isinstance(self.node, ast.Assign) else None
        if isinstance(value, ast.Call):
            return any(isinstance(each, ast.Name) and each.id == name for each in value.args)
        return isinstance(value, ast.Name | ast.Attribute)

    @property
    def is_main_guard(self) -> bool:
        match self.node:
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), orelse=[]):
                return True
        return False

    @cached_property
    def is_stub(self) -> bool:
        return isinstance(self.node, ast.FunctionDef) and all(map(_is_filler, self.node.body))


class Script:
    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.source = source
        self.statements: list[Statement] = []
        self.problems: list[SyntaxProblem] = []
        for place, code in source.cells:
            nodes, broken = parse_cell(code)
            self.statements += [Statement(one, place) for node in nodes for one in _split(node)]
            self.problems += [
                SyntaxProblem(place.at(line), text, names) for line, text, names in broken
            ]
        self.statements += _stranded_under_main_guard(self.statements)
        answered = {name for each in self.statements if not each.is_stub for name in each.functions}
        imported = {name for each in self.statements for name in each.imports}
        bound = {name for s in self.statements if not s.is_stub for name in s.binds - s.imports}
        self.statements = [s for s in self.statements if not (s.is_stub and s.binds & bound)]
        self.sources_of: dict[str, list[Statement]] = defaultdict(list)
        self.rebound: set[str] = set()  # functions whose name a skipped statement assigns to
        for each in self.statements:
            demos = {name for name in each.binds & answered if not each.may_define(name)}
            self.rebound |= demos
            # `np.testing.assert_allclose(...)` or `plt.plot(...)` uses a module, and is a demo.
            for name in (each.binds - demos) | each.changes | (each.calls_method_of - imported):
                self.sources_of[name].append(each)

    @cached_property
    def binds_indirectly(self) -> bool:
        """Whether a statement might bind a name that it does not spell out."""
        signs = ("global ", "globals(", "exec(", "setattr(")
        return any(sign in code for _, code in self.source.cells for sign in signs)

    def kind_of(self, name: str) -> str | None:
        """How this file defines `name`, as a `Definition.kind`."""
        own = [s for s in self.sources_of.get(name, ()) if name in s.binds - s.imports]
        if any(name in each.functions and not each.is_stub for each in own):
            return "function"
        if any(name in problem.functions for problem in self.problems):
            return "broken"
        if any(not each.is_stub for each in own):
            return "assignment"
        return "stub" if own else None

    def needed_for(self, name: str, given: Iterable[str]) -> tuple[list[Statement], set[str]]:
        """The statements that `name` depends on, imports first, and every name they mention."""
        chosen = set(self.sources_of.get("*", ()))
        mentioned, seen, pending = {name}, {name, *given}, [name]
        while pending:
            for statement in self.sources_of.get(pending.pop(), ()):
                chosen.add(statement)
                if statement.is_import:
                    continue
                mentioned |= statement.mentions
                for other in (statement.mentions & self.sources_of.keys()) - seen:
                    # Imports and functions are cheap to run, so only the rest needs a close look.
                    inert = all(s.is_import or s.is_definition for s in self.sources_of[other])
                    if inert or statement.reads(other):
                        seen.add(other)
                        pending.append(other)
        return imports_first(each for each in self.statements if each in chosen), mentioned


def imports_first(statements: Iterable[Statement]) -> list[Statement]:
    """Notebook cells are often out of order, and a definition should beat an import."""
    return sorted(statements, key=lambda statement: not statement.is_import)


def _stranded_under_main_guard(statements: list[Statement]) -> list[Statement]:
    """Functions that only `if __name__ == "__main__":` defines. They work when the file is run."""
    guards = [s for s in statements if s.is_main_guard]
    elsewhere = {name for s in statements if not (s.is_stub or s in guards) for name in s.binds}
    return [
        Statement(node, guard.place)
        for guard in guards
        for node in ast.iter_child_nodes(guard.node)
        if isinstance(node, ast.FunctionDef) and node.name not in elsewhere
    ]


def _split(node: ast.stmt) -> Iterator[ast.stmt]:
    """One statement per imported name, so that an unneeded one cannot fail for the others."""
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
    else:
        yield node


def _root_name(node: ast.expr) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_filler(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        return isinstance(raised, ast.Name) and raised.id.startswith("NotImplemented")
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)
