"""Edits of names and numbers."""

import ast
import builtins
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from itertools import combinations

from gradkit.records.search import SlipKind
from gradkit.source.edits.piece import WHOLE_NUMBER, Edit, Piece, expressions_of

_DIGITS_THAT_MATTER = 8
_LONGEST_SUBSCRIPTS = 40


def edits(piece: Piece) -> Iterator[Edit]:
    for node in piece.expressions:
        match node:
            case ast.Name(ctx=ast.Load()):
                yield from _other_reads(piece, node)
            case ast.Name():
                yield from _other_targets(piece, node)
            case ast.Constant(bool(flag)):
                yield piece.replaced(2.5, "value", node, str(not flag))
            case ast.Constant(int(number) | float(number)):
                yield from _other_numbers(piece, node, number)
            case ast.Constant("inf" | "-inf" as text):
                yield piece.replaced(2.5, "sign", node, repr("inf" if "-" in text else "-inf"))
            case ast.Constant(str(text)) if not isinstance(piece.parent[node], ast.Expr):
                for other in _other_texts(piece, text):
                    yield piece.replaced(3.5, "value", node, repr(other))
            case ast.Attribute(attr="random") if piece.root(node) == piece.numpy:
                for name in piece.variables:  # the generator that was handed in
                    yield piece.replaced(3 if name in piece.unread else 5, "name", node, name)
    yield from _of_parameters(piece)
    for statement in piece.statements:
        yield from _throughout(piece, statement)
    for node in piece.values:
        if isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
            for name in _likely_for(piece, node):
                yield piece.replaced(4 if name in piece.unread else 6, "name", node, name)


@cache
def look_alike(one: str, other: str) -> bool:
    if one.lower() == other.lower():
        return True
    return min(len(one), len(other)) > 1 and SequenceMatcher(None, one, other).ratio() >= 0.7


def _likely_for(piece: Piece, node: ast.expr) -> list[str]:
    is_whole = piece.is_whole_number(node)
    return [x for x in piece.variables if (piece.types.get(x) == WHOLE_NUMBER) == is_whole]


def _kind(piece: Piece, node: ast.expr, otherwise: SlipKind) -> SlipKind:
    for parent in piece.ancestors(node):
        if isinstance(parent, ast.keyword) and parent.arg == "axis":
            return "axis"
    return "index" if piece.is_index(node) else otherwise


def _other_reads(piece: Piece, node: ast.Name) -> Iterator[Edit]:
    old, types = node.id, piece.types
    is_unknown = old not in (*piece.variables, *piece.outer, *vars(builtins))
    if is_unknown:
        for name in (*piece.outer, *vars(builtins)):
            if look_alike(old, name):
                yield piece.replaced(1.5, "name", node, name)
        for module in (piece.numpy, "math"):
            yield piece.replaced(2, "name", node, f"{module}.{old}")
        if old in ("np", "numpy"):
            yield _everywhere(piece, 1, "import", old, "__import__('numpy')")
    elif old not in piece.variables and node not in piece.values:
        return
    kind = _kind(piece, node, "name")
    for name in piece.variables:
        rarity = 3 - 1.5 * is_unknown - 1.0 * (name in piece.unread) - 0.25 * look_alike(old, name)
        rarity += 0.75 * (old in types and name in types and types[old] != types[name])
        yield piece.replaced(rarity, kind, node, name)
    if node in piece.values:
        for number in ("0", "1", "2", "-1", ":"):
            is_fitting = piece.is_whole_number(node) or is_unknown
            if number != ":" or kind == "index":
                yield piece.replaced(4 if is_fitting else 5.5, kind, node, number)


def _everywhere(piece: Piece, rarity: float, kind: SlipKind, old: str, new: str) -> Edit:
    uses = (node for node in piece.nodes if isinstance(node, ast.Name) and node.id == old)
    return piece.edit(rarity, kind, *sorted(piece.change(node, new) for node in uses))


def _of_parameters(piece: Piece) -> Iterator[Edit]:
    """A parameter may be misread in the same way wherever it is used."""
    parameters = [node.arg for node in piece.nodes if isinstance(node, ast.arg)]
    uses = Counter(node.id for node in piece.nodes if isinstance(node, ast.Name))
    for name in (each for each in parameters if uses[each] > 1):
        if piece.types.get(name) == "float":  # a share may have been taken for the rest
            yield _everywhere(piece, 4, "meaning", name, f"(1 - {name})")
        for other in parameters:
            if not uses[other] and piece.types.get(other) == piece.types.get(name):
                yield _everywhere(piece, 3.5, "name", name, other)


def _other_targets(piece: Piece, node: ast.Name) -> Iterator[Edit]:
    statement = next(each for each in piece.ancestors(node) if isinstance(each, ast.stmt))
    loops = [each for each in piece.ancestors(statement) if isinstance(each, ast.For)]
    is_reused = isinstance(statement, ast.For) and any(
        node.id in names_in(loop.target) for loop in loops
    )
    others = [each for each in _bindings(piece, node.id) if each is not node]
    known = (*piece.variables, *piece.outer, *vars(builtins))
    unknown = [name for name in names_in(piece.tree) if name not in known]
    for name in (*piece.variables, *unknown):
        rarity = 3 if name in unknown else 4.5
        if node in piece.unread_stores:
            is_alike = look_alike(node.id, name)
            if name not in unknown:
                rarity -= 2 if is_alike else 0.5
            elif others and not is_alike:
                # It goes unused under a name that has another job, while `name` has no value.
                rarity = 0.25 if isinstance(others[0], ast.arg) else -0.5
        if is_reused:
            yield piece.replaced(1 if name in unknown else 3, "loop variable", node, name)
        else:
            yield piece.replaced(rarity, "name", node, name)


def _bindings(piece: Piece, name: str) -> Iterator[ast.AST]:
    for node in piece.nodes:
        match node:
            case ast.arg(bound) | ast.Name(bound, ast.Store()) if bound == name:
                yield node


def names_in(tree: ast.AST) -> list[str]:
    return list(dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name)))


def _throughout(piece: Piece, statement: ast.stmt) -> Iterator[Edit]:
    """One name for another all along a line, or two names in each other's places."""
    uses = defaultdict(list)
    for node in expressions_of(statement):
        if isinstance(node, ast.Name) and node.id in piece.variables:
            uses[node.id].append(node)
    for old, nodes in uses.items():
        for name in _likely_for(piece, nodes[0]) if len(nodes) > 1 else ():
            rarity = 4.5 - (name in piece.unread)
            yield piece.edit(rarity, "name", *(piece.change(node, name) for node in nodes))
        for other in uses:
            is_read = any(isinstance(x.ctx, ast.Load) for x in (*nodes, *uses[other]))
            if is_read and old < other and piece.types.get(old) == piece.types.get(other):
                changes = [piece.change(node, other) for node in nodes]
                changes += [piece.change(node, old) for node in uses[other]]
                yield piece.edit(4.5, "order", *changes)
    numbers = [x for x in expressions_of(statement) if isinstance(x, ast.Constant)]
    for one, other_number in combinations(numbers[:6], 2):
        yield piece.swapped(4.5, "order", one, other_number)
    for value in dict.fromkeys(number.value for number in numbers):
        alike = [number for number in numbers if number.value == value]
        for name in piece.variables if len(alike) > 1 else ():
            rarity = 3.5 if name in piece.unread else 5.5
            yield piece.edit(rarity, "number", *(piece.change(each, name) for each in alike))


def _other_numbers(piece: Piece, node: ast.Constant, number: float) -> Iterator[Edit]:
    kind, text = _kind(piece, node, "number"), piece.source(node)
    near = [number + 1, number - 1] if number == int(min(number, 1e6)) else []
    for other in near:
        yield piece.replaced(2.75, kind, node, repr(other))
    usual = [0, 1, 2, -1, 3, -2] if type(number) is int else [0.0, 1.0, 2.0]
    if kind == "number":
        usual += [0.5, number * 10, number / 10, number * 2, number / 2, float(number)]
        usual += [1 / number] if number else []
    for other in usual:
        yield piece.replaced(3.75, kind, node, repr(other))
    if kind == "number":
        for far in ("float('inf')", "-float('inf')", "1e-8", "1e-12", "None"):
            yield piece.replaced(4.25, kind, node, far)
    elif kind == "index":
        yield piece.replaced(4, kind, node, ":")
    for name in piece.variables:
        is_whole = piece.may_be_whole(name)
        rarity = 3.5 if kind == "index" and is_whole else 4.5 if kind == "number" else 5.5
        yield piece.replaced(rarity - (name in piece.unread), kind, node, name)
    if len(text) > 3:
        for mistyped in _digit_slips(text):
            yield piece.replaced(4, kind, node, mistyped)


def _other_texts(piece: Piece, text: str) -> Iterator[str]:
    """Another key of the same code or, in the subscripts of `einsum`, other letters."""
    for node in piece.expressions:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
    yield from (text.lower(), text.upper(), "constant")
    if "->" in text and len(text) < _LONGEST_SUBSCRIPTS:
        for at, here in enumerate(text):
            for letter in sorted(filter(str.isalpha, set(text))) if here.isalpha() else ():
                yield text[:at] + letter + text[at + 1 :]
            yield text[:at] + text[at + 1 : at + 2] + here + text[at + 2 :]


def _digit_slips(text: str) -> Iterator[str]:
    for at in range(min(len(text), _DIGITS_THAT_MATTER)):
        before, here, after = text[:at], text[at], text[at + 1 :]
        yield before + after
        yield before + after[:1] + here + after[1:]
        for digit in "0123456789":
            yield before + digit + after
            yield before + digit + here + after
