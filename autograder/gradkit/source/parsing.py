"""Turns a cell into statements, so that a syntax error costs only the block it sits in."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gradkit.source.ipython_syntax import as_python

_WRAPPING_MAGICS = ("time", "capture", "prun")  # they run their code as if they were not there
_BLOCK_START = re.compile(r"# ?%%|(?!else\b|elif\b|except\b|finally\b)[^\s#)\]}]")
_DEFINES = re.compile(r"^(?:\s{0,3}def|class)\s+(\w+)", re.MULTILINE)
_MAX_JOINED_BLOCKS = 40  # a string or bracket that spans lines makes false block starts


class Broken(NamedTuple):
    line: int
    text: str
    functions: list[str]


def parse_cell(code: str, in_notebook: bool = True) -> tuple[list[ast.stmt], list[Broken]]:
    """In a script, only a block that starts with `%` or `!` is IPython's."""
    python = code
    try:
        statements, broken = _parse(code), list[Broken]()
    except SyntaxError:
        python = as_python(code) if in_notebook else _unindented(code)
        try:
            statements, broken = _parse(python), []
        except SyntaxError:
            statements, broken = _parse_blocks(python.split("\n"))
    if "%" in code or "get_ipython" in code:
        unwrapper = _Unwrapper(broken, is_export="get_ipython" in code)
        statements = [new for old in statements for new in unwrapper.statements_of(old)]
    return statements, [*broken, *_stray_returns(statements)]


def magic_call(node: ast.AST) -> tuple[str, str] | None:
    """The name and the text of a magic, as IPython writes one in Python."""
    match node:
        case ast.Call(
            ast.Attribute(ast.Call(ast.Name("get_ipython")), "run_line_magic" | "run_cell_magic"),
            [ast.Constant(str(name)), *_, ast.Constant(str(text))],
        ):
            return name, text
        case ast.Call(
            ast.Attribute(ast.Call(ast.Name("get_ipython")), "magic"), [ast.Constant(str(line))]
        ):
            name, _, text = line.partition(" ")
            return name, text
    return None


class _Unwrapper:
    """Puts the code of a `%%time` cell in its place, so that its functions can be found."""

    def __init__(self, broken: list[Broken], is_export: bool) -> None:
        self.broken = broken
        self.is_export = is_export  # the magic's code is then a string on one line

    def statements_of(self, node: ast.stmt) -> list[ast.stmt]:
        call = node.value if isinstance(node, ast.Expr) else None
        magic = magic_call(call) if call else None
        if not (isinstance(call, ast.Call) and magic and magic[0] in _WRAPPING_MAGICS):
            return [node]
        is_cell_magic = len(call.args) == 3
        inner, broken = parse_cell("\n" * (node.lineno - 1 + is_cell_magic) + magic[1])
        if self.is_export:
            broken = [each._replace(line=node.lineno) for each in broken]
            for each in (each for statement in inner for each in ast.walk(statement)):
                ast.copy_location(each, node)
        self.broken += broken
        return inner


def _unindented(code: str) -> str:
    if code[:1] not in " \t\n":
        return code
    import textwrap

    return textwrap.dedent(code)


def _stray_returns(statements: list[ast.stmt]) -> Iterator[Broken]:
    """A body that lost its indentation parses, and would leave what looks like a stub."""
    last_function: list[str] = []
    for node in statements:
        if isinstance(node, ast.FunctionDef):
            last_function = [node.name]
        elif isinstance(node, ast.Return):
            yield Broken(node.lineno, "'return' outside function", last_function)


def _parse(code: str, offset: int = 0) -> list[ast.stmt]:
    try:
        return ast.parse("\n" * offset + code).body
    except (ValueError, RecursionError, MemoryError):
        raise SyntaxError("Python cannot read this code", ("", offset + 1, 0, "")) from None


def _parse_block(lines: list[str], offset: int) -> list[ast.stmt]:
    code = "\n".join(lines)
    return _parse(as_python(code) if code.startswith(("%", "!")) else code, offset)


def _parse_blocks(lines: list[str]) -> tuple[list[ast.stmt], list[Broken]]:
    starts = [0] + [
        index
        for index, (before, line) in enumerate(pairwise(lines), start=1)
        if _BLOCK_START.match(line) and not before.startswith("@")
    ]
    edges = [*starts, len(lines)]
    statements: list[ast.stmt] = []
    broken: list[Broken] = []
    block = 0
    while block < len(starts):
        start, errors = edges[block], []
        for joined, end in enumerate(edges[block + 1 : block + 1 + _MAX_JOINED_BLOCKS]):
            try:
                statements += _parse_block(lines[start:end], start)
            except SyntaxError as error:
                errors.append(error)
                if "never closed" in error.msg or "triple-quoted" in error.msg:
                    continue
                break
            block += joined
            errors = []
            break
        if errors:
            names = _DEFINES.findall("\n".join(lines[start : edges[block + 1]]))
            broken.append(Broken(errors[0].lineno or start + 1, errors[0].msg, names))
        block += 1
    return statements, broken
