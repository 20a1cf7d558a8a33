"""One top-level statement of a learner's file, and what can be told of it without running it."""

import __future__

import ast
import dis
import re
from functools import cached_property
from types import CodeType
from typing import NamedTuple

from gradkit.records import Place

_BLOCKS = (ast.stmt, ast.alias, ast.excepthandler, ast.withitem, ast.match_case)
_WRITES = (ast.Store, ast.Del)
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property")
_IMPORT_NAME = dis.opmap["IMPORT_NAME"]
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Import(NamedTuple):
    """`import a.b` has no name; `from .a.b import name` is relative."""

    parts: tuple[str, ...]
    name: str = ""
    is_relative: bool = False


class Statement:
    def __init__(
        self, node: ast.stmt, place: Place | None = None, is_guarded: bool = False
    ) -> None:
        self.node = node
        self.is_guarded = is_guarded  # it lies under `if __name__ == "__main__":`
        self.cell = (place.cell if place else None) or 0
        self.file_name = place.cell_name if place else ""
        self.place = place.at(node.lineno) if place else None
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
                for each in node.decorator_list:  # such as `@f.register`
                    if isinstance(method := getattr(each, "func", each), ast.Attribute):
                        self.calls_method_of.update(root_name(method))
                return
            case ast.alias():
                self.imports.add((node.asname or node.name).partition(".")[0])
                self.binds |= self.imports
            case ast.Name(ctx=ast.Store() | ast.Del()):
                self.binds.add(node.id)
            case ast.Attribute() | ast.Subscript():
                self.changes.update(root_name(node))
                return
            case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
                self.calls_method_of.update(root_name(method))
            case ast.Assign(value=ast.Lambda()):
                self.functions.update(name for each in node.targets for name in root_name(each))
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
        return {name for code in self._codes for name in code.co_names}

    def reads(self, name: str) -> bool:
        """Whether it uses a global of that name: `x.shape` and a local `shape` do not."""
        if name not in self.mentions or name not in self._variables:
            return False
        return name not in self._attributes or name in self._globals

    @cached_property
    def tree(self) -> str:
        """Its meaning, without comments, layout or position."""
        return ast.dump(self.node)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def _variables(self) -> set[str]:
        return {node.id for node in self.nodes if isinstance(node, ast.Name)}

    @cached_property
    def _attributes(self) -> set[str]:
        return {node.attr for node in self.nodes if isinstance(node, ast.Attribute)}

    @cached_property
    def _globals(self) -> set[str]:
        """Exact, but slow."""
        steps = (step for code in self._codes for step in dis.get_instructions(code))
        return {step.argval for step in steps if step.opname.endswith(("_GLOBAL", "_NAME"))}

    @cached_property
    def _codes(self) -> list[CodeType]:
        codes = [] if isinstance(self.code, SyntaxError) else [self.code]
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        return codes

    @cached_property
    def import_list(self) -> list[Import]:
        """Those inside its functions too."""
        if not (self.is_import or any(_IMPORT_NAME in code.co_code[::2] for code in self._codes)):
            return []
        found = []
        for node in [self.node] if self.is_import else self.nodes:
            if isinstance(node, ast.Import):
                found += [Import(tuple(alias.name.split("."))) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                parts = tuple((node.module or "").split("."))
                found += [Import(parts, alias.name, node.level > 0) for alias in node.names]
        return found

    @property
    def makes_callables(self) -> bool:
        """A class, or a function that returns a function of its own."""
        inner = {node.name for node in self.nodes[1:] if isinstance(node, ast.FunctionDef)}
        results = [node.value for node in self.nodes if isinstance(node, ast.Return)]
        return isinstance(self.node, ast.ClassDef) or any(
            isinstance(each, ast.Lambda) or getattr(each, "id", "") in inner for each in results
        )

    @cached_property
    def is_passive(self) -> bool:
        """Whether running it can do nothing but bind its names."""
        return _is_passive(self.node)

    @cached_property
    def is_stub(self) -> bool:
        is_empty = isinstance(self.node, ast.FunctionDef) and all(map(_is_filler, self.node.body))
        return is_empty and not (self.is_decorated and "singledispatch" in self.mentions)

    @property
    def is_decorated(self) -> bool:
        return bool(getattr(self.node, "decorator_list", ()))

    @property
    def tries_to_import(self) -> bool:
        tried = (each for node in self.nodes if isinstance(node, ast.Try) for each in node.body)
        return any(isinstance(each, ast.Import | ast.ImportFrom) for each in tried)

    @property
    def is_exit(self) -> bool:
        match self.node:
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(ast.Name("sys"), name))):
                return name in ("exit", "quit") and not self.cell
        return False

    def may_bind_unseen(self, name: str) -> bool:
        """Through `global`, or by naming it to `globals()`, `setattr` or `exec`."""
        if any(isinstance(node, ast.Global) and name in node.names for node in self.nodes):
            return True
        texts = (getattr(node, "arg", None) or getattr(node, "value", None) for node in self.nodes)
        return not self.mentions.isdisjoint(("globals", "setattr", "exec")) and any(
            isinstance(text, str) and name in re.findall(r"\w+", text) for text in texts
        )


def root_name(node: ast.expr) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _is_passive(node: ast.stmt) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Name("check" | "import_my_work"))):
            return True
        case ast.FunctionDef(decorator_list=decorators):
            return all(getattr(each, "id", "") in _PLAIN_DECORATORS for each in decorators)
        case ast.ClassDef(bases=[], keywords=[], decorator_list=[]):
            return all(map(_is_passive, node.body))
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), value=ast.expr() as value):
            return all(map(_only_builds_data, ast.walk(value)))
    return False


def _only_builds_data(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Attribute) and node.func.attr == "array"
    return not isinstance(node, ast.comprehension | ast.NamedExpr)


def _is_filler(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        return isinstance(raised, ast.Name) and raised.id.startswith("NotImplemented")
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def line_span(node: ast.stmt) -> tuple[int, int]:
    """A statement's lines, decorators included, as the bounds of a slice."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return first - 1, node.end_lineno or first
