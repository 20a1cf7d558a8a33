"""The smallest failing public case, as text and as data for pictures."""

import math
from itertools import islice
from typing import Any

import numpy as np

from gradkit.judge.compare import RESULT, Finding, Leaf, Mismatch, close, form_of, in_words
from gradkit.records import Example, Grid, Histogram, wire
from gradkit.records.library_values import INDEX, Table
from gradkit.records.messages import Raised, Returned
from gradkit.records.suite import Case, Suite
from gradkit.support.printable import excerpt

_MAX_SHOWN_VALUES = 64
_MAX_GRID_SIDE = 16
_MIN_SAMPLE = 200
_BINS = 40


def example_of(suite: Suite, finding: Finding, labels: list[str]) -> Example:
    """`labels` are the wrong parts to show."""
    case, outcome = finding.case, finding.outcome
    assert not case.hidden
    arguments = {name: show(value) for name, value in suite.arguments_of(case).items()}
    if case.invocation.steps:
        arguments = {"the steps": _steps_text(suite, case)} | arguments
    example = Example(case.idea, arguments)
    for name, value in suite.arguments_of(case).items():
        if "\n" in arguments[name]:
            example.forms[name] = in_words(value)
    if isinstance(outcome, Returned | Raised):
        example.printed = excerpt(outcome.printed)
    if not isinstance(outcome, Returned) or finding.passed or finding.misfit:
        return example
    shown = [(label, finding.wrong[label]) for label in labels][: 4 if case.measure else 1]
    expected, got = [], []
    for label, mismatch in shown:
        if case.measure and _is_flag(mismatch.expected) and _is_flag(mismatch.got):
            expected.append(f'"{label}" to be {str(mismatch.expected).lower()}')
            got.append(f"makes it {str(mismatch.got).lower()}")
            continue
        prefix = "" if label == RESULT else f"{label}: "
        margin = f" ± {case.tolerances[label]:.2g}" if label in case.tolerances else ""
        expected.append(prefix + _hanging(show_leaf(mismatch.expected), prefix) + margin)
        got.append(prefix + _hanging(show_leaf(mismatch.got), prefix))
    example.expected, example.got = "\n".join(expected), "\n".join(got)
    with np.errstate(all="ignore"):
        if "\n" in example.expected + example.got or example.expected == example.got:
            example.first_wrong = _first_wrong(suite, *shown[0])
        if case.measure:
            example.histogram = _histogram(finding.result, case.right_results[0])
        else:
            example.grid = _grid(suite, shown[0][0], shown[0][1].got, shown[0][1].expected)
    return example


def _is_flag(leaf: Leaf) -> bool:
    return not isinstance(leaf, str) and leaf.dtype == bool and not leaf.ndim


def _first_wrong(suite: Suite, label: str, mismatch: Mismatch) -> str:
    got, expected = mismatch.got, mismatch.expected
    name = "result" if label == RESULT else label
    if isinstance(got, str) and not isinstance(expected, str) and not expected.ndim:
        return excerpt(f"`{name}` should be {show(expected)}, but yours is {got}.")
    if isinstance(got, str) or isinstance(expected, str) or got.shape != expected.shape:
        return excerpt(f"`{name}` should be {form_of(expected)}, but yours is {form_of(got)}.")
    wrong = np.argwhere(~close(got, expected, suite.rtol, suite.atol))
    if not (got.ndim and len(wrong)):
        return f"`{name}` should be {show(expected)}, but yours is {show(got)}."
    at = tuple(wrong[0].tolist())
    values = f"should be {show(expected[at].item())}, but yours is {show(got[at].item())}"
    return f"`{name}{list(at)}` {values}. It is wrong at {len(wrong)} of {got.size} entries."


def _steps_text(suite: Suite, case: Case) -> str:
    steps, names = case.invocation.steps, iter(case.names)
    given = len(case.names) - sum(step.count for step in steps)
    lines = [f"it = {suite.function}({', '.join(islice(names, given))})"]
    for step in steps:
        used = ", ".join(islice(names, step.count))
        ending = {"call": f"({used})", "read": "", "set": f" = {used}"}[step.action]
        lines.append(f"it.{step.name}{ending}")
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, start=1))


def _hanging(text: str, prefix: str) -> str:
    return text.replace("\n", "\n" + " " * len(prefix))


def show_leaf(leaf: Leaf) -> str:
    return excerpt(leaf) if isinstance(leaf, str) else show(leaf)


def show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        if value.ndim == 0:
            return show(value.item())
        if not 0 < value.size <= _MAX_SHOWN_VALUES:
            return form_of(value)
        return _show_array(np.asarray(value))
    if isinstance(value, Table):
        return _show_table(value)
    if isinstance(value, float):
        return f"{value + 0.0:.6g}"  # adding 0 turns -0 into 0
    if isinstance(value, wire.Rng):
        return f"np.random.default_rng({value.seed})"
    if isinstance(value, wire.Code):
        return value.source.strip()
    if isinstance(value, list | tuple):
        items = [show(item) for item in value]
        joiner = ",\n" if any("\n" in item for item in items) else ", "
        inside = _hanging(joiner.join(items), " ")
        return f"[{inside}]" if isinstance(value, list) else f"({inside}{',' * (len(items) == 1)})"
    return in_words(value) if isinstance(value, dict | wire.Opaque) else repr(value)


def _show_table(table: Table) -> str:
    columns = [
        [name, *map(show, entries.tolist() if isinstance(entries, np.ndarray) else entries)]
        for name, entries in sorted(table.items(), key=lambda item: item[0] != INDEX)
    ]
    if not 0 < sum(map(len, columns)) <= _MAX_SHOWN_VALUES:
        return in_words(table)
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row) for row in zip(*padded, strict=True))


def _show_array(array: np.ndarray) -> str:
    """Like `np.array2string`, which takes longer than judging the whole exercise."""
    cells = [
        f"{x + 0.0:.5g}" if isinstance(x, float) else str(x) for x in array.reshape(-1).tolist()
    ]
    width = max(map(len, cells))
    blocks = [cell.rjust(width) for cell in cells]
    for axis in reversed(range(array.ndim)):
        length = array.shape[axis]
        joiner = ", " if axis == array.ndim - 1 else ",\n" + " " * (axis + 1)
        groups = range(0, len(blocks), length)
        blocks = [f"[{joiner.join(blocks[start : start + length])}]" for start in groups]
    return blocks[0]


def _grid(suite: Suite, label: str, got: Leaf, expected: Leaf) -> Grid | None:
    if isinstance(got, str) or isinstance(expected, str):
        return None
    if got.shape != expected.shape or got.size < 2:
        return None
    wrong = np.atleast_2d(~close(got, expected, suite.rtol, suite.atol))
    *plane, row, column = map(int, np.argwhere(wrong)[0])
    top, left = (index - index % _MAX_GRID_SIDE for index in (row, column))
    window: Any = (*plane, slice(top, top + _MAX_GRID_SIDE), slice(left, left + _MAX_GRID_SIDE))

    def rows(array: np.ndarray) -> list[list[float | None]]:
        values = np.atleast_2d(array)[window].astype(float).tolist()
        return [[x if math.isfinite(x) else None for x in each] for each in values]

    indices = [*map(str, plane), *([f"{top}:", f"{left}:"] if top or left else [])]
    name = ("result" if label == RESULT else label) + (f"[{', '.join(indices)}]" * bool(indices))
    marked = [(row, column) for row, column in np.argwhere(wrong[window]).tolist()]
    return Grid(name, rows(got), rows(expected), marked)


def _histogram(got: Any, expected: Any) -> Histogram | None:
    while isinstance(expected, list | tuple) and expected:
        got, expected = got[0], expected[0]
    if not isinstance(expected, np.ndarray) or expected.size < _MIN_SAMPLE:
        return None
    samples = [np.asarray(each, dtype=float).reshape(-1) for each in (got, expected)]
    both = np.concatenate(samples)
    if not np.abs(both).max() < 1e100:
        return None
    edges = np.histogram_bin_edges(both, _BINS)
    yours, target = ((np.histogram(each, edges)[0] / each.size).tolist() for each in samples)
    return Histogram(edges.tolist(), yours, target)
