"""Turns a function of the course into a file such as a learner would hand in."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from gradkit.source.statement import Statement
from gradkit.support.errors import GradkitError


def as_source(
    function: Callable[..., Any],
    name: str,
    flags: Collection[str] = (),
    switched_on: Collection[str] = (),
) -> str:
    """`function`, renamed, with its mistakes' flags resolved and all that it uses written out."""
    return ast.unparse(as_module(function, name, flags, switched_on)) + "\n"


def as_module(
    function: Callable[..., Any],
    name: str,
    flags: Collection[str] = (),
    switched_on: Collection[str] = (),
    given: Mapping[str, Any] | None = None,
) -> ast.Module:
    """`given` names the functions that will be there anyway, and are not written out."""
    values = {flag: flag in switched_on for flag in flags if flag}
    seen: dict[str, Any] = {**(given or {}), name: function}
    body = list(_definition(function, name, values, seen))
    body.sort(key=lambda node: not isinstance(node, ast.Import | ast.ImportFrom))
    return ast.fix_missing_locations(ast.Module(body, []))


def _definition(
    function: Any, name: str, flags: dict[str, bool], seen: dict[str, Any]
) -> Iterator[ast.stmt]:
    node = ast.parse(textwrap.dedent(_source_of(function))).body[0]
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        raise GradkitError(f"{name} must be written with `def`, at the top level of its file.")
    node.name = name
    is_class = isinstance(node, ast.ClassDef)
    node.decorator_list = [x for x in node.decorator_list if is_class and not _registers(x)]
    scope = dict(_globals_of(function))
    node = _Simplifier(flags, scope).visit(node)
    for used in sorted(_global_names(node) & scope.keys()):
        value = scope[used]
        if used not in seen:
            seen[used] = value
            yield from _binding(used, value, seen)
        elif seen[used] is not value and not (np.isscalar(value) and seen[used] == value):
            raise GradkitError(f"{function.__name__} involves two things that are named {used}.")
    yield node


def _registers(decorator: ast.expr) -> bool:
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return getattr(called, "attr", "") in ("mistake", "mistakes", "variant")


def _method_of(made: type) -> FunctionType | None:
    """A course's modules are not in `sys.modules`, so only a method knows where its class lies."""
    own = (each for each in vars(made).values() if isinstance(each, FunctionType))
    return next((x for x in own if Path(x.__code__.co_filename).is_file()), None)


def _globals_of(function: Any) -> dict[str, Any]:
    owner: Any = _method_of(function) if inspect.isclass(function) else function
    return owner.__globals__


def _source_of(function: Any) -> str:
    if not inspect.isclass(function):
        return inspect.getsource(function)
    if method := _method_of(function):
        for node in ast.parse(Path(method.__code__.co_filename).read_text("utf-8-sig")).body:
            if isinstance(node, ast.ClassDef) and node.name == function.__name__:
                return ast.unparse(node)
    raise GradkitError(f"{function.__name__} needs a method, and to be at its file's top level.")


def _binding(name: str, value: Any, seen: dict[str, Any]) -> Iterator[ast.stmt]:
    def renamed(original: str) -> str:
        return original if original == name else f"{original} as {name}"

    if isinstance(value, FunctionType | type) and is_course_module(value.__module__):
        yield from _definition(value, name, {}, seen)
    elif isinstance(value, ModuleType):
        yield ast.parse(f"import {renamed(value.__name__)}").body[0]
    elif hasattr(value, "__name__"):
        module = getattr(value, "__module__", "numpy")
        yield ast.parse(f"from {module} import {renamed(value.__name__)}").body[0]
    else:
        with np.printoptions(legacy="1.25"):  # NumPy's scalars as bare numbers
            is_array = isinstance(value, np.ndarray)
            text = f"np.array({value.tolist()})" if is_array else repr(value)
        yield ast.parse(f"{name} = {text}").body[0]


def is_course_module(module: str) -> bool:
    """Libraries stay in `sys.modules`, while a course's modules are taken out once imported."""
    return module not in sys.modules


def _global_names(node: ast.FunctionDef | ast.ClassDef) -> set[str]:
    import symtable

    def names(table: symtable.SymbolTable) -> set[str]:
        used = {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        return used.union(*map(names, table.get_children()))

    return names(symtable.symtable(ast.unparse(node), node.name, "exec"))


class _Simplifier(ast.NodeTransformer):
    """Drops annotations and docstrings, and the branches that the flags rule out."""

    def __init__(self, flags: dict[str, bool], scope: dict[str, Any]) -> None:
        self.flags = flags
        self.scope = scope

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        kept = [(arg, default) for arg, default in keywords if arg.arg not in self.flags]
        node.args.kwonlyargs = [arg for arg, _ in kept]
        node.args.kw_defaults = [default for _, default in kept]
        node.returns = None
        node.body = node.body[ast.get_docstring(node) is not None :]
        self.generic_visit(node)
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(body := getattr(node, "body", None), list):
            exits = (i for i, each in enumerate(body) if isinstance(each, ast.Return))
            body[:] = body[: next(exits, len(body)) + 1] or [ast.Pass()]
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.ClassDef:
        """A class's flags are attributes of it, and a dataclass needs its annotations."""
        body = node.body[ast.get_docstring(node) is not None :]
        kept = [each for each in body if self.flags.keys().isdisjoint(Statement(each).binds)]
        node.body = [each if isinstance(each, ast.AnnAssign) else self.visit(each) for each in kept]
        return node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt | None:
        self.generic_visit(node)
        if node.value is None:
            return None
        return ast.copy_location(ast.Assign([node.target], node.value), node)

    def visit_Assign(self, node: ast.Assign) -> ast.stmt | None:
        self.generic_visit(node)
        return None if list(map(ast.unparse, node.targets)) == [ast.unparse(node.value)] else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self.flags[node.id]) if node.id in self.flags else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if getattr(node.value, "id", "") == "self" and node.attr in self.flags:
            return ast.Constant(self.flags[node.attr])
        module = self.scope.get(getattr(node.value, "id", ""))
        if isinstance(module, ModuleType) and is_course_module(module.__name__):
            self.scope[node.attr] = getattr(module, node.attr)
            return ast.Name(node.attr, ast.Load())
        return self.generic_visit(node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        is_decided = isinstance(node.op, ast.Not) and _truth(node.operand) is not None
        return ast.Constant(not _truth(node.operand)) if is_decided else node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        deciding = isinstance(node.op, ast.Or)
        if any(_truth(value) is deciding for value in node.values):
            return ast.Constant(deciding)
        node.values = [value for value in node.values if _truth(value) is None]
        return node if len(node.values) > 1 else [*node.values, ast.Constant(not deciding)][0]

    def visit_If(self, node: ast.If | ast.IfExp) -> Any:
        self.generic_visit(node)
        if _truth(node.test) is None:
            return node
        return node.body if _truth(node.test) else node.orelse

    visit_IfExp = visit_If


def _truth(node: ast.expr) -> bool | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, bool) else None
