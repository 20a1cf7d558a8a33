"""What a result really depends on: which arguments, and which entries of an image."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeGuard

import numpy as np
from msgspec.structs import replace

from gradkit.diagnosis.conditions import facts_of
from gradkit.diagnosis.examples import show
from gradkit.diagnosis.patterns import name_of
from gradkit.diagnosis.wording import general
from gradkit.judge.compare import Aligner, Finding, Leaf, agree, close, expected_leaves
from gradkit.records import Diagnosis, Window, wire
from gradkit.records.messages import CallResult, Returned
from gradkit.records.suite import Case, Link, Suite, Variation

_MAX_PLANE = 64

RunCases = Callable[[list[Case]], list[Finding]]
Cell = tuple[int, int]


def leaves_of(suite: Suite, case: Case, outcome: CallResult) -> dict[str, Leaf]:
    """What was returned, by label. Nothing after a crash."""
    if not isinstance(outcome, Returned) or len(outcome.values) != 1:
        return {}
    aligned = Aligner(suite, case).leaves(wire.unpack(outcome.values[0]), case.right_results[0])
    return {label: got for label, got, _ in aligned}


def with_arguments(case: Case, arguments: Sequence[Any]) -> Case:
    """It keeps the case's answers, which no longer fit it."""
    invocation = replace(case.invocation, arguments=wire.pack(tuple(arguments)))
    return replace(case, invocation=invocation, recorded=b"", varied=b"")


def misused_arguments(
    suite: Suite, base: Finding, labels: Sequence[str], varied: Sequence[tuple[Variation, Finding]]
) -> Iterator[Diagnosis]:
    """Arguments that a wrong part ignores, or heeds although the right one does not."""
    if isinstance(base.outcome, Returned) and "overflow" in base.outcome.float_errors:
        return  # an overflow wipes out the effect of any argument
    for label in labels:
        got, right = base.wrong[label].got, base.wrong[label].expected
        if isinstance(got, str) or not got.any() or not np.isfinite(got).all():
            continue
        moves: dict[str, set[tuple[bool, bool]]] = {}
        for variation, finding in varied:
            yours = leaves_of(suite, finding.case, finding.outcome).get(label)
            target = expected_leaves(suite, finding.case).get(label)
            if variation.kind != "shortened" and yours is not None and target is not None:
                moved = not agree(yours, got, 0, 0), not agree(target, right, 0, 0)
                moves.setdefault(variation.argument, set()).add(moved)
        for variation, finding in varied:
            seen = moves.pop(variation.argument, set()) - {(False, False)}
            if not seen:
                continue
            name, change = f"`{variation.argument}`", _change(suite, variation, base.case)
            if seen == {(False, True)} and _matters(suite, finding.case, label, right):
                title = f"{name_of(label)} should change when {change}, but stays the same"
                advice = f"Is {name} really used, or does something else stand in its place?"
                yield general("argument-ignored", title, advice)
            elif seen == {(True, False)} and variation.kind == "setting":
                title = f"{name_of(label)} changes when {change}, but should not ({base.case.idea})"
                yield general("argument-misused", title, f"Does {name} stand in another's place?")


def _matters(suite: Suite, case: Case, label: str, right: Leaf) -> bool:
    return not agree(expected_leaves(suite, case)[label], right, suite.rtol, suite.atol)


def _change(suite: Suite, variation: Variation, case: Case) -> str:
    if variation.kind == "shuffled":
        return f"the entries of `{variation.argument}` change places"
    name = f"`{variation.argument}`"
    old, new = (facts_of(suite, each).settings[name] for each in (case, variation.case))
    return f"{name} goes from {show(old)} to {show(new)}"


def raised_in_turn(suite: Suite, case: Case) -> dict[Cell, Case]:
    """The case with each entry of its first image made the largest by far, if it has images."""
    image, *others = case.arguments or [None]
    result = next(iter(expected_leaves(suite, case).values()))
    if not (_is_stack(image) and _is_stack(result)) or image.dtype.kind != "f":
        return {}
    cases = {}
    for row, column in np.ndindex(image.shape[-2:]):
        raised = image.copy()
        _plane(raised)[row, column] += 10 * (1 + np.abs(image).max())
        cases[row, column] = with_arguments(case, [raised, *others])
    return cases


def links_of(suite: Suite, before: Leaf, after: dict[Cell, Leaf | None]) -> list[Link] | None:
    """Which entries of the result's first plane each raised entry moved. None if unknown."""
    links = []
    for cell, result in after.items():
        if not (_is_stack(before) and _is_stack(result)) or before.shape != result.shape:
            return None
        moved = ~close(_plane(result), _plane(before), suite.rtol, suite.atol)
        links += [(cell, (row, column)) for row, column in np.argwhere(moved).tolist()]
    return links


def wrong_window(suite: Suite, base: Finding, right: list[Link], run: RunCases) -> Window | None:
    """The first entry that is tied to other entries than it should be."""
    label, expected = next(iter(expected_leaves(suite, base.case).items()))
    got = base.wrong[label].got if label in base.wrong else None
    if not right or not _is_stack(got) or not _is_stack(expected):
        return None
    if got.ndim != expected.ndim or not np.isfinite(got).all():
        return None
    raised = raised_in_turn(suite, base.case)
    findings = zip(raised, run(list(raised.values())), strict=True)
    after = {cell: leaves_of(suite, each.case, each.outcome).get(label) for cell, each in findings}
    if not (yours := links_of(suite, got, after)):
        return None
    image, source = base.case.arguments[0], suite.names_in(base.case)[0]
    target = name_of(label).strip("`").removeprefix("the ")
    rows, columns = np.minimum(got.shape[-2:], expected.shape[-2:]).tolist()
    # A window lies in the larger plane: a forward pass reads it, and a backward pass writes it.
    if _plane(expected).size <= _plane(image).size:
        for cell in np.ndindex(rows, columns):
            mine, wanted = ([a for a, b in links if b == cell] for links in (yours, right))
            if mine != wanted:
                plane = _entry(source, image)
                caption = f"`{_entry(target, got, cell)}` responds to these entries of `{plane}`:"
                return Window(caption, image.shape[-2:], mine, wanted)
        return None
    for cell in raised:
        mine, wanted = ([b for a, b in links if a == cell] for links in (yours, right))
        if mine != wanted and got.shape == expected.shape:
            plane = _entry(target, got)
            caption = f"`{_entry(source, image, cell)}` reaches these entries of `{plane}`:"
            return Window(caption, expected.shape[-2:], mine, wanted)
    return None


def _is_stack(value: Any) -> TypeGuard[np.ndarray]:
    """Of planes that are small enough to draw."""
    is_stack = isinstance(value, np.ndarray) and value.ndim > 2 and value.size > 0
    return is_stack and _plane(value).size <= _MAX_PLANE


def _plane(array: Any) -> np.ndarray:
    return array[(0,) * (array.ndim - 2)]


def _entry(name: str, array: np.ndarray, cell: tuple[int, ...] = ()) -> str:
    return f"{name}[{', '.join(map(str, (0,) * (array.ndim - 2) + cell))}]"
