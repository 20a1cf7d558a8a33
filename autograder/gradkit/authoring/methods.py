"""Records which operations an exercise's right answers do, for `judge/methods.py`."""

import ast
import inspect
import textwrap
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from gradkit.authoring import Exercise
from gradkit.authoring.standalone import is_course_module
from gradkit.records.suite import Methods
from gradkit.source.operations import Operations, operations_of


class Written(NamedTuple):
    checks: Exercise
    reference: Callable[..., Any]
    may_call: tuple[str, ...]


def methods_of(exercise: Written, prerequisites: list[Written]) -> Methods | None:
    """Each prerequisite must come after its own."""
    styles: dict[str, list[Counter[str]]] = {}
    for each in prerequisites:
        if found := _answers(each):
            shortest = _lent(styles, 0)
            styles[each.checks.id] = sorted((x.counts(shortest) for x in found), key=Counter.total)
    if not (found := _answers(exercise)):
        return None
    # A learner may write a prerequisite out in any of its styles, in place of calling it.
    turns = [_lent(styles, turn) for turn in range(max(map(len, styles.values()), default=1))]
    counts = {tuple(sorted(each.counts(lent).items())) for each in found for lent in turns}
    optional = sorted({position for each in found for position in each.unread})
    turns[0].pop(exercise.checks.same_as, None)  # a call of it would be the whole answer
    return Methods([dict(each) for each in sorted(counts)], _is_data(exercise), optional, turns[0])


def _lent(styles: dict[str, list[Counter[str]]], turn: int) -> dict[str, dict[str, int]]:
    return {name: dict(sorted(each[turn % len(each)].items())) for name, each in styles.items()}


def _answers(exercise: Written) -> list[Operations]:
    if not (exercise.checks.ideas and isinstance(exercise.reference, FunctionType)):
        return []
    is_data = tuple(_is_data(exercise))
    answers = (exercise.reference, *exercise.checks.variants)
    found = (_read(answer, is_data, exercise.may_call) for answer in answers)
    return [each for each in found if each and (each.own or each.calls)]


@lru_cache(maxsize=1024)
def _read(
    answer: Callable[..., Any], is_data: tuple[bool, ...], may_call: tuple[str, ...]
) -> Operations | None:
    scopes: list[dict[str, Any]] = []

    def code_of(function: Any) -> ast.FunctionDef | None:
        if not (isinstance(function, FunctionType) and is_course_module(function.__module__)):
            return None
        scopes.append(function.__globals__)
        return _parsed(function)

    def helper(name: str) -> ast.FunctionDef | None:
        return code_of(next((scope[name] for scope in scopes if name in scope), None))

    code = code_of(answer)
    return operations_of(code, is_data, helper, may_call) if code else None


@lru_cache(maxsize=1024)
def _parsed(function: FunctionType) -> ast.FunctionDef | None:
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):  # generated code, or a lambda inside a longer expression
        return None
    return node if isinstance(node, ast.FunctionDef) else None


def _is_data(exercise: Written) -> list[bool]:
    first = exercise.checks.ideas[0]
    given = (first.example or first.draw(np.random.default_rng(0))).args
    defaults = [each.default for each in inspect.signature(exercise.reference).parameters.values()]
    return [not _is_setting(each) for each in (*given, *defaults[len(given) :])]


def _is_setting(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_setting, value))
    return isinstance(value, int | np.integer)
