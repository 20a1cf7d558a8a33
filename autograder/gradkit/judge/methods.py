"""Whether an answer's code has the method of a right answer, whatever it returns.

A typo can spoil every value, or crash on every input, but it leaves the operations in place. An
answer that is unfinished, or lacks the central idea, lacks some of them. The code is only read, and
it is read here, because a worker that has run it could claim anything.
"""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from functools import cache

from gradkit.judge.compare import Finding, expected_leaves
from gradkit.judge.resemblance import is_informative
from gradkit.records import Place
from gradkit.records.suite import Methods, Suite
from gradkit.source.operation_kinds import ADD, ARRANGE, DIVIDE, MULTIPLY, RANDOM, SCATTER, WINDOW
from gradkit.source.operations import Operations, operations_of
from gradkit.source.parsing import parse_cell

_MAX_CHARACTERS = 50_000  # of all the functions that are parsed
_MAX_FUNCTION_CHARACTERS = 10_000
_BLOCK_START = re.compile(r"\n(?=def |class |@|# ?%%|if __name__)")
_DEFINITION = re.compile(r"def +(\w+)")
_OPERATIONS_PER_MISSING_ONE = 6  # right answers differ this much in how they factor a formula
_MOST_MISSING = 2
_LEAST_FOR_A_SUBSTITUTION = 3  # in a shorter method, one other operator or name is another idea
_MOVES = Counter([ARRANGE, WINDOW, SCATTER])  # they compute nothing
_OPERATORS = {ADD, MULTIPLY, DIVIDE}


def knows_public_answers(suite: Suite, findings: list[Finding]) -> bool:
    """Of the cases that take work, it passes only public ones. Its code may just look them up."""
    passed = (each.case for each in findings if each.passed and each.case.is_core)
    return any(each.case.hidden for each in findings) and {False} == {
        case.hidden
        for case in passed
        if any(is_informative(case, leaf) for leaf in expected_leaves(suite, case).values())
    }


def has_right_method(suite: Suite, cells: Mapping[Place, str], file: str) -> bool:
    methods = suite.methods
    if methods is None:
        return False
    texts, room = _function_texts(cells, file), _MAX_CHARACTERS

    @cache
    def definition(name: str) -> ast.FunctionDef | None:
        nonlocal room
        text = texts.get(name, "")
        room -= len(text)
        if not text or room < 0:
            return None
        with warnings.catch_warnings(action="ignore"):
            statements = parse_cell(text)[0]
        return next((each for each in statements if isinstance(each, ast.FunctionDef)), None)

    answer = definition(suite.function)
    found = answer and operations_of(answer, methods.is_data, definition, methods.lent)
    return bool(found and any(_follows(found, Counter(each), methods) for each in methods.counts))


def _function_texts(cells: Mapping[Place, str], file: str) -> dict[str, str]:
    """By name, the last definition in this file or else in another, with what follows it."""
    texts = {}
    for place in sorted(cells, key=lambda place: place.file == file):
        for block in _BLOCK_START.split(cells[place]):
            if start := _DEFINITION.match(block):
                texts[start[1]] = block[:_MAX_FUNCTION_CHARACTERS]
    return texts


def _follows(answer: Operations, right: Counter[str], methods: Methods) -> bool:
    right = right - Counter([ARRANGE]) or right  # it is only style, unless it is the whole task
    done = answer.counts(methods.lent)
    size, missing, extra = right.total(), right - done, done - right - _MOVES
    if size == 1 and right.keys() <= _OPERATORS and sum(methods.is_data) < 2:
        return False  # any formula has one of those
    foreign = [name for name in extra if not any(name in x for x in methods.counts)]
    if RANDOM in foreign or extra.total() + len(foreign) > min(size - 1, 1 + size / 2):
        return False  # or noise, or a heap of all operations, could hold any method
    if any(methods.is_data) and not answer.returns_data:
        return False
    if unread := [at for at in answer.unread if at not in methods.optional]:
        is_one_name = len(unread) == 1 and methods.is_data[unread[0]]
        # With an argument left out, little else may differ.
        is_close = not missing and extra.total() <= size // _LEAST_FOR_A_SUBSTITUTION
        return is_one_name and is_close and size >= _LEAST_FOR_A_SUBSTITUTION
    if not right.keys() <= done.keys():
        return False
    if missing.total() == extra.total() == 1 and {*missing, *extra} <= _OPERATORS:
        return size >= _LEAST_FOR_A_SUBSTITUTION
    return missing.total() <= min(size / _OPERATIONS_PER_MISSING_ONE, _MOST_MISSING)
