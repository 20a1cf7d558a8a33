"""Edits of whole statements: their kind, their indentation and their order."""

import ast
from collections.abc import Iterator
from itertools import combinations, pairwise, product

from gradkit.source.edits.names import names_in
from gradkit.source.edits.operators import ARITHMETIC, other_operators
from gradkit.source.edits.piece import Change, Edit, Piece

_UPDATES = tuple(f"{sign}=" for sign in ARITHMETIC[:5])
_MAX_USES_RENAMED = 8
_MAX_SHIFTED = 3


def edits(piece: Piece) -> Iterator[Edit]:
    for statement in piece.statements:
        yield from _of_kind(piece, statement)
        if isinstance(statement, ast.For):
            yield from _own_loop_variables(piece, statement)
    for node in piece.nodes:
        if isinstance(node, ast.FunctionDef):
            yield from _overwritten_parameters(piece, node)
            for one, other in combinations(node.args.args, 2):
                is_own = piece.parent[node] is piece.tree
                yield piece.swapped(1, "signature", one, other)._replace(rarity=1 if is_own else 4)
        for field in ("body", "orelse") if isinstance(node, ast.stmt) else ():
            yield from _of_block(piece, node, getattr(node, field, []))


def _of_kind(piece: Piece, node: ast.stmt) -> Iterator[Edit]:
    start = piece.start(node)
    match node:
        case ast.AugAssign(target, _, value):
            left, right = piece.operator_between(target, value)
            old, name = piece.text[left : right - 1], piece.source(target)
            for rarity, sign in other_operators(old, ARITHMETIC[:6]):
                yield piece.edit(rarity, "operator", (left, right, f"{sign}="))
            yield piece.edit(3, "assignment", (left, right, "="))
            yield piece.replaced(
                3, "in place", node, f"{name} = {name} {old} {piece.operand(value)}"
            )
        case ast.Assign([target], value):
            left, right = piece.operator_between(target, value)
            for update in _UPDATES:
                yield piece.edit(
                    2.75 if update == "+=" else 3.25, "assignment", (left, left + 1, update)
                )
            if piece.source(value)[0] in "+-":
                new = f"{piece.source(value)[0]}="
                yield piece.edit(2, "assignment", (left, piece.start(value) + 1, new))
            yield piece.swapped(3, "order", target, value)
            if isinstance(value, ast.Call):  # it works in place, and gives None
                yield piece.replaced(3.5, "assignment", node, piece.source(value))
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            yield from _of_unused_value(piece, node, value)
        case ast.Break() | ast.Continue() | ast.Pass():
            for word in ("break", "continue"):
                yield piece.replaced(3, "keyword", node, word)
        case ast.If() | ast.While():
            old = next(x for x in ("if", "elif", "while") if piece.text.startswith(x, start))
            for word in ("if", "elif", "while"):
                yield piece.edit(3.5, "keyword", (start, start + len(old), word))
        case ast.Return(value):
            yield from _of_return(piece, node, value)
        case ast.Assert() | ast.Raise():
            yield _without_guards(piece, node)


def _without_guards(piece: Piece, first: ast.stmt) -> Edit:
    """Those after it too, since a check of the height has its twin for the width."""
    later = [x for x in piece.nodes if type(x) is type(first) and x.lineno > first.lineno]
    changes = (
        piece.change(each, "pass" + "\n" * piece.source(each).count("\n"))
        for each in [first, *later]
    )
    return piece.edit(3, "guard", *changes)._replace(line=first.lineno, is_repeated=bool(later))


def _overwritten_parameters(piece: Piece, function: ast.FunctionDef) -> Iterator[Edit]:
    parameters = [each.arg for each in function.args.args]
    for statement in function.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant()) if name in parameters:
                yield piece.replaced(2, "overwritten", statement, "pass")


def _of_unused_value(piece: Piece, node: ast.stmt, value: ast.expr) -> Iterator[Edit]:
    source = piece.source(value)
    yield piece.replaced(2.5, "return", node, f"return {source}")
    match value:
        case ast.Call(ast.Name("print"), shown):
            yield piece.replaced(2, "return", node, f"return {', '.join(map(piece.source, shown))}")
            return
        case ast.Compare(left, [ast.Eq()], [right]):
            yield piece.edit(1.5, "assignment", (*piece.operator_between(left, right), "="))
        case ast.BinOp(left):
            while isinstance(left, ast.BinOp):
                left = left.left
            yield piece.replaced(1.5, "assignment", node, f"{piece.source(left)} = {source}")
    for name in piece.variables:
        rarity = 2.5 if name in names_in(value) else 4
        yield piece.replaced(rarity, "assignment", node, f"{name} = {source}")


def _of_return(piece: Piece, node: ast.stmt, value: ast.expr | None) -> Iterator[Edit]:
    parts = value.elts if isinstance(value, ast.Tuple) else [value] if value else []
    texts = list(map(piece.source, parts))
    for at in range(len(texts) + 1):
        for name in piece.variables:
            new = ", ".join([*texts[:at], name, *texts[at:]])
            yield piece.replaced(
                3 if name in piece.unread else 4.5, "return", node, f"return {new}"
            )
        if isinstance(value, ast.Tuple):
            new = ", ".join(texts[:at] + texts[at + 1 :])
            yield piece.replaced(4, "return", node, f"return {new}")


def _of_block(piece: Piece, owner: ast.stmt, block: list[ast.stmt]) -> Iterator[Edit]:
    if len(block) > 1 and not isinstance(owner, ast.FunctionDef | ast.ClassDef):
        outer = [owner, *piece.ancestors(owner)]
        columns = [x.col_offset for x in outer if isinstance(x, ast.stmt) and x.col_offset]
        for count in range(1, min(len(block), _MAX_SHIFTED + 1)):
            for depth, column in enumerate(dict.fromkeys(columns)):
                yield _shifted(piece, 2 + 0.5 * (count + depth), block[-count:], column)
        if isinstance(block[0], ast.Assign):  # a starting value that belongs before the loop
            yield _moved(piece, block[0], before=owner)
    for index, (before, statement) in enumerate(pairwise(block), start=1):
        for depth, column in enumerate(_open_columns(before)):
            for count in range(1, min(len(block) - index, _MAX_SHIFTED) + 1):
                yield _shifted(
                    piece, 2 + 0.5 * (count + depth), block[index : index + count], column
                )
        if isinstance(before, ast.Assign | ast.AugAssign) and before in piece.statements:
            if isinstance(statement, ast.For | ast.While):
                yield _moved(piece, before, before=statement.body[0])
            else:
                yield _moved(piece, statement, before=before)._replace(rarity=5)


def _open_columns(statement: ast.stmt) -> Iterator[int]:
    """The indentation of each block that ends where the statement does."""
    while isinstance(statement, ast.For | ast.While | ast.If):
        statement = (statement.orelse or statement.body)[-1]
        yield statement.col_offset


def _lines_at(piece: Piece, statements: list[ast.stmt], column: int) -> Change:
    first, last, old = (
        statements[0].lineno,
        statements[-1].end_lineno or 0,
        statements[0].col_offset,
    )
    lines = piece.lines[first - 1 : last]
    blank = piece.lines[first - 1][:1] if old else " "
    shifted = (blank * column + line[:old].lstrip() + line[old:] + "\n" for line in lines)
    return piece.line_starts[first - 1], piece.line_starts[last], "".join(shifted)


def _shifted(piece: Piece, rarity: float, statements: list[ast.stmt], column: int) -> Edit:
    return piece.edit(rarity, "indent", _lines_at(piece, statements, column))


def _moved(piece: Piece, statement: ast.stmt, before: ast.stmt) -> Edit:
    start, end, text = _lines_at(piece, [statement], before.col_offset)
    at = piece.line_starts[before.lineno - 1]
    return piece.edit(4, "position", (start, end, ""), (at, at, text))


def reused_variables(piece: Piece, loop: ast.For) -> list[str]:
    """Those of this loop that a loop around it has too."""
    outer = (each.target for each in piece.ancestors(loop) if isinstance(each, ast.For))
    taken = {name for target in outer for name in names_in(target)} - {"_"}
    return [name for name in names_in(loop.target) if name in taken]


def _own_loop_variables(piece: Piece, loop: ast.For) -> Iterator[Edit]:
    """Each use in the body may have meant the inner variable or the outer one."""
    reused = reused_variables(piece, loop)

    def renamings(*trees: ast.AST) -> list[Change]:
        nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name))
        return [piece.change(node, f"{node.id}_inner") for node in nodes if node.id in reused]

    uses = renamings(*loop.body)
    if reused and len(uses) <= _MAX_USES_RENAMED:
        for chosen in product((True, False), repeat=len(uses)):
            changes = (use for use, is_inner in zip(uses, chosen, strict=True) if is_inner)
            yield piece.edit(2, "loop variable", *renamings(loop.target), *changes)
