"""Turns a cell into statements, so that a syntax error costs only the block it sits in."""

import ast
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_MAGIC = re.compile(r"\s*(?:[%!?]|[\w., ]+=\s*[%!]|[\w.]+\?+\s*$|(?:pip3?|conda) install )")
_TIMED_LINE = re.compile(r"(\s*)%time\s+")
_OTHER_LANGUAGE = re.compile(r"\s*%%(?:bash|sh|script|html|markdown|latex|javascript|js|sql)\b")
_BLOCK_START = re.compile(r"# ?%%|(?!else\b|elif\b|except\b|finally\b)[^\s#)\]}]")
_DEFINES = re.compile(r"^\s{0,3}def\s+(\w+)", re.MULTILINE)
_MAX_MAGICS = 200
_MAX_JOINED_BLOCKS = 40  # a string or bracket that spans lines makes false block starts


class Broken(NamedTuple):
    line: int
    text: str
    functions: list[str]


def parse_cell(code: str) -> tuple[list[ast.stmt], list[Broken]]:
    if _OTHER_LANGUAGE.match(code):
        return [], []
    if code[:1] in " \t\n":
        code = textwrap.dedent(code)  # as IPython does
    lines = code.split("\n")
    try:
        statements, broken = _parse(lines, 0), list[Broken]()
    except SyntaxError:
        statements, broken = _parse_blocks(lines)
    return statements, [*broken, *_stray_returns(statements)]


def _stray_returns(statements: list[ast.stmt]) -> Iterator[Broken]:
    """A body that lost its indentation parses, and would leave what looks like a stub."""
    last_function: list[str] = []
    for node in statements:
        if isinstance(node, ast.FunctionDef):
            last_function = [node.name]
        elif isinstance(node, ast.Return):
            yield Broken(node.lineno, "'return' outside function", last_function)


def _parse(lines: list[str], offset: int) -> list[ast.stmt]:
    """Parse, passing over IPython's magics and shell lines wherever Python trips on one."""
    lines = list(lines)
    for _ in range(_MAX_MAGICS):
        try:
            return ast.parse("\n" * offset + "\n".join(lines)).body
        except SyntaxError as error:
            index = (error.lineno or 0) - offset - 1
            if not (0 <= index < len(lines) and _MAGIC.match(lines[index])):
                raise
            lines[index] = _without_magic(lines[index])
        except (ValueError, RecursionError, MemoryError):
            break
    raise SyntaxError("Python cannot read this code", ("", offset + 1, 0, ""))


def _without_magic(line: str) -> str:
    if _TIMED_LINE.match(line):
        return _TIMED_LINE.sub(r"\1", line, count=1)
    return line[: len(line) - len(line.lstrip())] + "pass"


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
                statements += _parse(lines[start:end], start)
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
