"""One of the course's own scripts, as top-level statements and the names that join them."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from gradkit.authoring.regions import SOLUTION_REGION
from gradkit.source.script import split_imports
from gradkit.source.statement import line_span
from gradkit.support.errors import GradkitError

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
EVERYTHING = "*"


def parsed(text: str, name: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise GradkitError(f"{name}.py, line {error.lineno}: {error.msg}.") from None


def imports_in(nodes: Iterable[ast.AST]) -> dict[str, set[str]]:
    """The names that are taken from each module."""
    every = [inner for node in nodes for inner in ast.walk(node)]
    found: dict[str, set[str]] = defaultdict(set)
    for node in every:
        if isinstance(node, ast.ImportFrom):
            found[node.module or ""] |= {alias.name for alias in node.names}
        for alias in node.names if isinstance(node, ast.Import) else ():
            found[alias.name] |= {
                use.attr
                for use in every
                if isinstance(use, ast.Attribute) and isinstance(use.value, ast.Name)
                if use.value.id == (alias.asname or alias.name)
            }
    return found


class Outline:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._lines = text, text.split("\n")
        self._statements = [one for node in parsed(text, name).body for one in split_imports(node)]
        self._binding: dict[str, list[ast.stmt]] = defaultdict(list)
        for node in self._statements:
            for bound in _names_bound_by(node):
                self._binding[bound].append(node)

    def behind(self, names: Collection[str]) -> list[ast.stmt]:
        """The statements that these names need, in their order."""
        waiting = list(self._binding if EVERYTHING in names else names)
        found = set(self._binding.get(EVERYTHING, ()))
        while waiting:
            for node in set(self._binding.get(waiting.pop(), ())) - found:
                found.add(node)
                waiting += (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        return [node for node in self._statements if node in found]

    def to_write(self, names: Collection[str]) -> list[str]:
        """The definitions behind these names that have a solution inside."""
        defined = (node for node in self.behind(names) if isinstance(node, _DEFINITIONS))
        return [node.name for node in defined if SOLUTION_REGION.search(self._text_of(node))]

    def with_given(self, given: Collection[str]) -> str:
        """The script without the markers around the `given` functions and their helpers."""
        kept = {
            at
            for node in self.behind(given)
            if getattr(node, "name", None) in given
            or not SOLUTION_REGION.search(self._text_of(node))
            for at in range(*line_span(node))
        }

        def opened(region: re.Match[str]) -> str:
            first = self._text.count("\n", 0, region.start("body"))
            lines = enumerate(region["body"].split("\n")[:-1], first)
            shown = "".join(f"{line}\n" for at, line in lines if at in kept)
            return (shown or region[0]) if region["indent"] else shown + region[0]

        return SOLUTION_REGION.sub(opened, self._text)

    def only(self, names: Collection[str]) -> str:
        """A module of just what these names need."""
        nodes = self.behind(names)
        imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        rest = (self._text_of(node) for node in nodes if node not in imports)
        return "\n\n".join(["".join(f"{ast.unparse(node)}\n" for node in imports), *rest])

    def _text_of(self, node: ast.stmt) -> str:
        """Its text, with any END SOLUTION marker after it: a comment is no part of the node."""
        start, end = line_span(node)
        while end < len(self._lines) and re.match(r"[ \t]+#|\s*$", self._lines[end]):
            end += 1
        return "\n".join(self._lines[start:end]).rstrip() + "\n"


def _names_bound_by(node: ast.stmt) -> set[str]:
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    targets = getattr(node, "targets", []) if not hasattr(node, "target") else [node.target]
    return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
