"""One top-level statement as text and as a tree, and an edit of that text."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from gradkit.records.search import SlipKind
from gradkit.source.edits.waste import unread_stores, waste_in

Change = tuple[int, int, str]  # the text from one offset to another, and what replaces it
WHOLE_NUMBER = "int"
_NOT_COMPUTED = (ast.Assert, ast.Raise, ast.JoinedStr, ast.arguments)


class Edit(NamedTuple):
    """`rarity` ranks the slip that it undoes: each point is about a third as likely."""

    rarity: float
    kind: SlipKind
    line: int
    changes: tuple[Change, ...]
    is_repeated: bool = False  # on a later line

    def applied_to(self, text: str) -> str:
        for start, end, new in sorted(self.changes, reverse=True):
            text = text[:start] + new + text[end:]
        return text


class Piece:
    """What a run of the code showed narrows the edits.

    suspect_lines: those that every failing case ran. types: of each variable, in a word.
    outer: the names that its module binds.
    """

    def __init__(
        self,
        text: str,
        suspect_lines: Collection[int],
        types: Mapping[str, str],
        outer: Collection[str],
    ) -> None:
        self.text = text
        self.tree = ast.parse(text)
        self.suspect_lines = suspect_lines
        self.types = types
        self.outer = outer
        self.lines = text.split("\n")
        self.line_starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.nodes: list[Any] = list(ast.walk(self.tree))
        self.parent = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.numpy = next((name for name in ("np", "numpy") if name in outer), "np")

    @cached_property
    def variables(self) -> list[str]:
        """Its own, and the module's data that it reads."""
        found = [node.arg for node in self.nodes if isinstance(node, ast.arg)]
        for node in self.nodes:
            match node:
                case ast.Name(name, ctx) if isinstance(ctx, ast.Store) or name in self.types:
                    found.append(name)
        return list(dict.fromkeys(found))

    @cached_property
    def unread_stores(self) -> list[ast.Name | ast.arg]:
        return unread_stores(self.tree)

    @cached_property
    def waste(self) -> int:
        return waste_in(self.tree)

    @cached_property
    def unread(self) -> set[str]:
        """Names whose value goes unused. A slip often lies where one of them was meant."""
        names = {each.id if isinstance(each, ast.Name) else each.arg for each in self.unread_stores}
        return names - {"_"}

    @cached_property
    def only_measured(self) -> set[str]:
        """Parameters of which nothing but the shape is read."""
        names = (node for node in self.nodes if isinstance(node, ast.Name))
        used = {x.id for x in names if getattr(self.parent[x], "attr", "") != "shape"}
        return {node.arg for node in self.nodes if isinstance(node, ast.arg)} - used

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """The suspect ones."""
        found = [node for node in self.nodes if isinstance(node, ast.stmt)]
        return [node for node in found if any(n in self.suspect_lines for n in _own_lines(node))]

    @cached_property
    def expressions(self) -> list[ast.expr]:
        return [each for statement in self.statements for each in expressions_of(statement)]

    @cached_property
    def values(self) -> list[ast.expr]:
        """The expressions that stand for data, and so can be part of a longer one."""
        return [node for node in self.expressions if self._is_value(node)]

    def _is_value(self, node: ast.expr) -> bool:
        match node, self.parent[node]:
            case (ast.Slice() | ast.Starred() | ast.Tuple() | ast.Lambda(), _) | (_, ast.Expr()):
                return False
            case _, ast.Call(func) if func is node:
                return False
            case ast.Name(name), ast.Attribute() if name not in self.variables:
                return False
            case ast.Attribute(), ast.Attribute(attr) if hasattr(node, "value"):
                return attr in ("T", "shape", "size") or self.root(node) in self.variables
            case ast.Constant(value), _:
                return type(value) in (int, float)
        return not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)

    def root(self, node: ast.expr) -> str:
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        return node.id if isinstance(node, ast.Name) else ""

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def is_index(self, node: ast.AST) -> bool:
        for parent in self.ancestors(node):
            if isinstance(parent, ast.Subscript) and parent.slice is node:
                return True
            if isinstance(parent, ast.Call | ast.stmt):
                break
            node = parent
        return False

    def may_be_whole(self, name: str) -> bool:
        """A variable that no run reached may be anything."""
        return self.types.get(name, WHOLE_NUMBER) == WHOLE_NUMBER

    def is_whole_number(self, node: ast.AST) -> bool:
        match node:
            case ast.Name(name):
                return self.types.get(name) == WHOLE_NUMBER
            case ast.Constant(value):
                return type(value) is int
            case ast.BinOp(left, op, right) if not isinstance(op, ast.Div):
                return self.is_whole_number(left) and self.is_whole_number(right)
            case ast.UnaryOp(operand=operand):
                return self.is_whole_number(operand)
            case ast.Call(ast.Name("len" | "int")) | ast.Attribute(attr="size" | "ndim"):
                return True
            case ast.Subscript(ast.Attribute(attr="shape"), index):
                return not isinstance(index, ast.Slice)
        return False

    def start(self, node: Any) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, column: int) -> int:
        """The tree counts columns in bytes."""
        return self.line_starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

    def source(self, node: ast.AST) -> str:
        return self.text[self.start(node) : self.end(node)]

    def operand(self, node: ast.AST) -> str:
        """Its source, in brackets if it would not hold together without."""
        is_tight = isinstance(node, ast.Name | ast.Call | ast.Attribute | ast.Subscript)
        return self.source(node) if is_tight else f"({self.source(node)})"

    def change(self, node: ast.AST, new: str) -> Change:
        return self.start(node), self.end(node), new

    def operator_between(self, left: ast.AST, right: ast.AST) -> tuple[int, int]:
        start = self.end(left)
        gap = re.sub(r"#.*", lambda m: " " * len(m[0]), self.text[start : self.start(right)])
        found = re.search(r"is\s+not|not\s+in|[^\s()\\]+", gap)
        return (start + found.start(), start + found.end()) if found else (start, start)

    def edit(self, rarity: float, kind: SlipKind, *changes: Change) -> Edit:
        return Edit(rarity, kind, self.text.count("\n", 0, changes[0][0]) + 1, changes)

    def replaced(self, rarity: float, kind: SlipKind, node: ast.AST, new: str) -> Edit:
        return self.edit(rarity, kind, self.change(node, new))

    def swapped(self, rarity: float, kind: SlipKind, one: ast.AST, other: ast.AST) -> Edit:
        changes = self.change(one, self.source(other)), self.change(other, self.source(one))
        return self.edit(rarity, kind, *changes)


def expressions_of(node: ast.AST) -> Iterator[ast.expr]:
    """Those that bear on the result, without the ones in a statement's inner blocks."""
    match node:
        case ast.Call(ast.Name("print")) | ast.FunctionDef() | ast.ClassDef():
            return
    if isinstance(node, _NOT_COMPUTED):
        return
    if isinstance(node, ast.expr):
        yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from expressions_of(child)


def _own_lines(node: ast.stmt) -> range:
    body = getattr(node, "body", None)
    return range(
        node.lineno, max(body[0].lineno - 1 if body else node.end_lineno or 0, node.lineno) + 1
    )
