"""Writes a live function out as code cells, with all that it uses as it is right now."""

import ast
import base64
import inspect
import io
import linecache
import sys
from collections.abc import Collection, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from gradkit.execution.loading.shell import SHELL_NAMES
from gradkit.source.needs import SETTINGS
from gradkit.source.parsing import parse_cell
from gradkit.source.statement import Statement, line_span

MAX_VALUE_BYTES = 400_000  # of one array; the judge reads a million characters to a file


class NoOrigin(Exception):
    """No statement visibly makes this value."""


class Snapshot:
    """`namespace` is the notebook's. `modules` are the learner's files, which stay imports."""

    def __init__(
        self, namespace: dict[str, Any], modules: Collection[str], units: Collection[str]
    ) -> None:
        self.namespace = namespace
        self.modules = modules
        self.helpers = set(modules) - set(units)
        self.cells: list[tuple[str, str]] = []  # the name that each binds, and its code
        self.history = _history(namespace)
        # Whether nothing but these cells can have shaped the function.
        self.is_exact = not any(word in text for text in self.history for word in SETTINGS)
        self._seen = set(SHELL_NAMES)

    def add(self, name: str) -> None:
        if name in self._seen or name not in self.namespace:
            return
        self._seen.add(name)
        value = self.namespace[name]
        if code := self._import(name, value) or _assignment(name, value):
            origin = getattr(value, "__module__", None) or getattr(value, "__name__", "")
            self.is_exact &= str(origin).partition(".")[0] not in self.helpers
            self.cells.append((name, code))
            return
        statement, lines = self._origin(name, value)
        self.is_exact &= isinstance(statement.node, ast.FunctionDef) and statement.is_passive
        for used in sorted(statement.mentions):
            if statement.reads(used):
                self.add(used)
        first, end = line_span(statement.node)
        # Blank lines in front keep the line numbers that the learner sees in the cell.
        code = "\n" * first + "\n".join(lines[first:end])
        if name not in statement.binds:
            code += f"\n{name} = {min(statement.functions)}"
        self.cells.append((name, code))

    def _import(self, name: str, value: Any) -> str:
        if isinstance(value, ModuleType):
            return f"import {value.__name__} as {name}"
        module, original = getattr(value, "__module__", None), getattr(value, "__name__", "")
        if isinstance(value, np.ufunc) and getattr(np, original, None) is value:
            module = "numpy"
        if not module or not original.isidentifier() or module == self.namespace.get("__name__"):
            return ""
        is_there = module in self.modules or getattr(sys.modules.get(module), original, 0) == value
        return f"from {module} import {original} as {name}" if is_there else ""

    def _origin(self, name: str, value: Any) -> tuple[Statement, list[str]]:
        """A function knows its own cell. Anything else comes from the last cell to bind it."""
        if isinstance(value, FunctionType) and value.__globals__ is self.namespace:
            function = inspect.unwrap(value)
            code = getattr(function, "__code__", value.__code__)
            text = "".join(linecache.getlines(code.co_filename))
            for statement in _statements(text):
                spans_it = code.co_firstlineno - 1 in range(*line_span(statement.node))
                if spans_it and statement.functions and "<locals>" not in code.co_qualname:
                    return statement, text.split("\n")
        for text in reversed(self.history):
            for statement in reversed(list(_statements(text)) if name in text else []):
                if name in statement.binds:
                    return statement, text.split("\n")
        raise NoOrigin(name)


def _history(namespace: dict[str, Any]) -> list[str]:
    """The cells that have been run, as they were typed, or else the script."""
    if "_ih" in namespace and "get_ipython" in namespace:
        return list(namespace["get_ipython"]().history_manager.input_hist_raw[1:])
    return ["".join(linecache.getlines(namespace.get("__file__", "")))]


def _statements(text: str) -> Iterator[Statement]:
    return (Statement(node) for node in parse_cell(text)[0])


def _assignment(name: str, value: Any) -> str:
    """Data goes by its present value, however many cells it took to compute."""
    try:
        return f"{name} = {_expression(value)}"
    except (TypeError, RecursionError):
        return ""


def _expression(value: Any) -> str:
    kind = type(value)
    if value is None or kind in (bool, int, str, bytes, range, slice):
        return repr(value)
    if kind in (float, complex):
        return f"{kind.__name__}({str(value)!r})"
    if kind in (list, tuple, set, frozenset):
        return f"{kind.__name__}([{', '.join(map(_expression, value))}])"
    if kind is dict:
        return f"dict({_expression(list(value.items()))})"
    is_array = isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject
    if not is_array or value.nbytes > MAX_VALUE_BYTES:
        raise TypeError(kind)
    saved = io.BytesIO()
    np.save(saved, value)
    data = f"__import__('base64').b64decode({base64.b64encode(saved.getvalue())!r})"
    loaded = f"__import__('numpy').load(__import__('io').BytesIO({data}))"
    return loaded if isinstance(value, np.ndarray) else f"{loaded}[()]"
