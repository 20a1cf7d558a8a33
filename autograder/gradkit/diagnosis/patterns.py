"""General diagnoses, which need no catalogue: a flipped sign, a constant factor, a wrong border.

Each is shown only if a public case exhibits it, so that no hidden numbers leave the judge.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gradkit.diagnosis.factors import explain_factor
from gradkit.diagnosis.naming import Spot
from gradkit.diagnosis.traits import wrong_traits
from gradkit.diagnosis.wording import general
from gradkit.judge.compare import RESULT, Finding, agree, close, expected_leaves, form_of
from gradkit.records import Diagnosis
from gradkit.records.messages import Returned
from gradkit.records.suite import Suite
from gradkit.support.printable import excerpt

_ENTRY_CONDITIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "negative": lambda x: x < 0,
    "positive": lambda x: x > 0,
    "exactly 0": lambda x: x == 0,
    "negative or 0": lambda x: x <= 0,
    "positive or 0": lambda x: x >= 0,
}


class WrongArray(NamedTuple):
    """One wrong array."""

    suite: Suite
    finding: Finding
    label: str
    got: np.ndarray
    expected: np.ndarray

    @property
    def name(self) -> str:
        return name_of(self.label)

    def equals(self, ours: np.ndarray, theirs: np.ndarray) -> bool:
        return agree(ours, theirs, self.suite.rtol, self.suite.atol)

    @property
    def right_entries(self) -> np.ndarray:
        return close(self.got, self.expected, self.suite.rtol, self.suite.atol)


def name_of(label: str) -> str:
    return RESULT if label == RESULT else f"`{label}`"


def find_patterns(
    suite: Suite, findings: list[Finding], spots: set[Spot], shown: int | None = None
) -> list[Diagnosis]:
    """What these wrong values have in common. `shown` is the case that is given as the example."""
    by_label: dict[str, list[WrongArray]] = defaultdict(list)
    by_size = sorted(
        enumerate(findings),
        key=lambda x: (x[1].case.hidden, x[0] != shown, len(x[1].case.invocation.arguments)),
    )
    for position, finding in by_size:
        for label, mismatch in finding.wrong.items():
            got, expected = mismatch.got, mismatch.expected
            if (position, label) not in spots or finding.case.measure:
                continue
            if isinstance(got, np.ndarray) and isinstance(expected, np.ndarray):
                by_label[label].append(
                    WrongArray(suite, finding, label, got.astype(float), expected.astype(float))
                )
    example = None if shown is None else findings[shown]
    with np.errstate(all="ignore"):
        patterns = [_pattern_of(wrongs, example) for wrongs in by_label.values()]
    misfits = (
        seen_on(diagnosis, finding, example)
        for position, finding in by_size
        for diagnosis in _misfits(suite, findings, position, spots)
    )
    return [*islice(misfits, 1), *filter(None, patterns)]


def seen_on(diagnosis: Diagnosis, finding: Finding, example: Finding | None) -> Diagnosis:
    """What is printed beside an example is taken to be about it, unless it says otherwise."""
    if example is None or finding is example:
        return diagnosis
    return replace(diagnosis, title=f'{diagnosis.title}, on the case "{finding.case.idea}"')


def _pattern_of(wrongs: list[WrongArray], example: Finding | None) -> Diagnosis | None:
    if all(wrong.finding.case.hidden for wrong in wrongs):
        return None
    seen = [(wrong, _first_pattern(wrong)) for wrong in wrongs]
    counts = Counter(diagnosis.id for _, diagnosis in seen if diagnosis)
    if counts["sign-flipped"] < len(wrongs):
        samples = [(wrong.finding.case, wrong.got, wrong.expected) for wrong in wrongs]
        if factor := explain_factor(wrongs[0].suite, samples):
            return general(
                "constant-factor",
                f"{wrongs[0].name} is {factor}",
                "The method is right but for that factor. Look for a sum that should be a mean "
                "(or the reverse), or a constant that is left out or applied twice.",
            )
    # A single number fits almost any pattern, but has a shape and may be NaN like any other.
    for wrong, diagnosis in sorted(seen, key=lambda x: x[0].got.size == 1 and not _is_plain(x[1])):
        is_shared = diagnosis and 2 * counts[diagnosis.id] > len(wrongs)
        if diagnosis and not wrong.finding.case.hidden and (is_shared or _is_plain(diagnosis)):
            is_shown = any(x.finding is example and same == diagnosis for x, same in seen)
            return diagnosis if is_shown else seen_on(diagnosis, wrong.finding, example)
    return _some_entries(wrongs) or _wrong_step(wrongs)


def _is_plain(diagnosis: Diagnosis | None) -> bool:
    return diagnosis is not None and diagnosis.id in ("wrong-shape", "overflow", "not-finite")


def _with_argument(wrongs: list[WrongArray]) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Each argument that always has the wrong array's shape, and its values."""
    arguments = [each.suite.arguments_of(each.finding.case) for each in wrongs]
    for name in arguments[0]:
        given = [each[name] for each in arguments if name in each]
        shapes = [x.shape for x in given if isinstance(x, np.ndarray)]
        if shapes == [each.got.shape for each in wrongs] == [x.expected.shape for x in wrongs]:
            yield name, given


def _wrong_step(wrongs: list[WrongArray]) -> Diagnosis | None:
    """For a function that updates an argument: the change is right but for a factor."""
    for name, given in _with_argument(wrongs):
        pairs = zip(wrongs, given, strict=True)
        samples = [(each.finding.case, each.got - x, each.expected - x) for each, x in pairs]
        if factor := explain_factor(wrongs[0].suite, samples):
            title = f"the change from `{name}` to {wrongs[0].name} is {factor}"
            return general("wrong-step", title, "Look at what is added to it, or taken from it.")
    return None


def _some_entries(wrongs: list[WrongArray]) -> Diagnosis | None:
    """For a function that works entry by entry: the wrong entries, by their input."""
    for name, given in _with_argument(wrongs):
        pairs = list(zip(given, wrongs, strict=True))
        if not any(x.right_entries.any() for x in wrongs if not x.finding.case.hidden):
            return None
        for words, holds in _ENTRY_CONDITIONS.items():
            if all(np.array_equal(holds(x), ~each.right_entries) for x, each in pairs):
                title = f"{wrongs[0].name} is wrong at just the entries where `{name}` is {words}"
                return general("some-entries-wrong", title, "Work out one such entry by hand.")
    return None


def _first_pattern(wrong: WrongArray) -> Diagnosis | None:
    if wrong.got.shape != wrong.expected.shape:
        return _swapped(wrong) or _transposed(wrong) or _wrong_shape(wrong)
    return next(filter(None, (pattern(wrong) for pattern in _PATTERNS)), None)


def _wrong_shape(wrong: WrongArray) -> Diagnosis:
    got, expected = wrong.got, wrong.expected
    if got.size == expected.size and wrong.equals(got.reshape(expected.shape), expected):
        advice = "The values are right. Check `keepdims`, and any reshape."
    elif not expected.ndim and got.size:
        total, rows = got.sum(), len(got)
        fits = any(wrong.equals(np.asarray(total / n), expected) for n in (1, rows, got.size))
        advice = f"Its entries are {'right, but ' * fits}never combined into one number."
    elif got.ndim > expected.ndim:
        advice = "It has too many axes: one was not summed away, or broadcasting added one."
    elif got.ndim < expected.ndim:
        advice = "It has too few axes: a sum, mean or maximum took away more than it should."
    else:
        advice = "Work out the length of each axis by hand from the docstring."
    title = f"wrong shape: {wrong.name} is {form_of(got)}, but should be {form_of(expected)}"
    return general("wrong-shape", title, advice)


def _not_finite(wrong: WrongArray) -> Diagnosis | None:
    if np.isfinite(wrong.got).all():
        return None
    outcome = wrong.finding.outcome
    errors = outcome.float_errors if isinstance(outcome, Returned) else []
    title = f"{wrong.name} contains {'NaN' if np.isnan(wrong.got).any() else 'infinity'}"
    if "overflow" in errors:
        return general(
            "overflow",
            f"overflow: {title}",
            "A value grew past what a float can hold; exp does so from about 710. Rearrange the "
            "formula so that the large intermediate value never arises.",
        )
    cause = "a division by zero or the log of zero" if "divide by zero" in errors else "0 / 0"
    return general("not-finite", title, f"Look for {cause}, or the log or root of a negative.")


def _all_zero(wrong: WrongArray) -> Diagnosis | None:
    if wrong.got.any() or wrong.got.size < 2:
        return None
    advice = "Is an array of zeros created, but never filled? Does it hold integers?"
    advice += " Does a running maximum start at 0?"
    return general("all-zero", f"{wrong.name} is all zeros", advice)


def _sign_flipped(wrong: WrongArray) -> Diagnosis | None:
    if not wrong.equals(-wrong.got, wrong.expected):
        return None
    advice = "The size is right. Look for a lost minus, or a subtraction the wrong way round."
    return general("sign-flipped", f"the sign of {wrong.name} is flipped", advice)


def _transposed(wrong: WrongArray) -> Diagnosis | None:
    got = wrong.got
    if got.ndim < 2 or not any(wrong.equals(t, wrong.expected) for t in (got.T, got.mT)):
        return None
    advice = "The values are right, with rows and columns exchanged. Check the order in a product."
    return general("transposed", f"{wrong.name} is transposed", advice)


def _swapped(wrong: WrongArray) -> Diagnosis | None:
    for label, other in expected_leaves(wrong.suite, wrong.finding.case).items():
        if isinstance(other, np.ndarray) and other.any() and wrong.equals(wrong.got, other):
            title = f"`{label}` is returned in the place of {wrong.name}"
            return general("parts-swapped", title, "Check the order of the returned values.")
    return None


def _argument_returned(wrong: WrongArray) -> Diagnosis | None:
    for name, argument in wrong.suite.arguments_of(wrong.finding.case).items():
        if isinstance(argument, np.ndarray) and wrong.equals(wrong.got, argument):
            title = f"{wrong.name} is just `{name}`, as it came in"
            return general("argument-returned", title, "Is the computed value the one returned?")
    return None


def _truncated(wrong: WrongArray) -> Diagnosis | None:
    if wrong.got.size < 2 or not wrong.equals(wrong.got, np.trunc(wrong.expected)):
        return None
    advice = "An array of integers drops the fraction of whatever is stored in it; so does `//`."
    return general("truncated", f"{wrong.name} is cut down to whole numbers", advice)


def _rearranged(wrong: WrongArray) -> Diagnosis | None:
    ordered = np.sort(wrong.expected, axis=None)
    if len(set(ordered)) < 3 or not wrong.equals(np.sort(wrong.got, axis=None), ordered):
        return None
    advice = "A reshape does not move axes: check each reshape, transpose and index."
    return general("rearranged", f"{wrong.name} has the right values in the wrong places", advice)


def _one_row(wrong: WrongArray) -> Diagnosis | None:
    if wrong.got.ndim < 2 or len(wrong.got) < 2:
        return None
    right_rows = wrong.right_entries.reshape(len(wrong.got), -1).all(axis=1)
    row = int(right_rows.argmax())
    if right_rows.sum() != 1 or row not in (0, len(wrong.got) - 1) or not wrong.got[row].any():
        return None
    title = f"{wrong.name} is right for the {'last' if row else 'first'} row only"
    advice = "Look for a `return` inside a loop, a line outside its loop, or a fixed index."
    return general("one-row-only", title, advice)


def _border(wrong: WrongArray) -> Diagnosis | None:
    if wrong.got.ndim < 3 or min(wrong.got.shape[-2:]) < 2:
        return None
    right = wrong.right_entries
    inside = (right[..., 1:-1, 1:-1], right[..., :-1, :-1])
    if not any(part.size and part.all() for part in inside):
        return None
    advice = "Check the padding, and where each loop starts and stops."
    return general("border-only", f"{wrong.name} is wrong only at the border", advice)


def _offset(wrong: WrongArray) -> Diagnosis | None:
    gap = wrong.got - wrong.expected
    if np.ptp(wrong.expected) == 0 or not wrong.equals(wrong.got - gap.mean(), wrong.expected):
        return None
    title = f"every entry of {wrong.name} is off by the same amount ({gap.mean():+.4g})"
    return general("constant-offset", title, "A term is missing, or is added too often.")


_PATTERNS: tuple[Callable[[WrongArray], Diagnosis | None], ...] = (
    *(_not_finite, _all_zero, _sign_flipped, _transposed, _swapped, _argument_returned),
    *(_truncated, _rearranged, _one_row, _border, _offset),
)


def _misfits(
    suite: Suite, findings: list[Finding], position: int, spots: set[Spot]
) -> Iterator[Diagnosis]:
    finding = findings[position]
    open_labels = [label for label in finding.wrong if (position, label) in spots]
    if finding.case.hidden or not open_labels or not isinstance(finding.outcome, Returned):
        return
    first = finding.wrong[open_labels[0]]
    if finding.case.raises and _is_last_step(finding, open_labels[0]):
        title = f"it should raise {finding.case.raises}, but raises nothing"
        yield general("raises-nothing", title, "The docstring says which inputs to refuse.")
    elif finding.result is None:
        advice = "Every path through it must end in `return` with a value."
        yield general("returned-none", "the function returned None", advice)
    elif finding.misfit:
        advice = "The docstring says what to return, and in which order."
        yield general("wrong-structure", finding.misfit, advice)
    elif finding.case.measure:
        yield from wrong_traits(suite, finding, open_labels, findings)
    elif isinstance(first.got, str) and isinstance(first.expected, str):
        title = f"{name_of(open_labels[0])} is {first.got}, but should be {first.expected}"
        yield general("wrong-value", excerpt(title), "Compare it with the docstring.")
    elif isinstance(first.got, str):
        title = f"{name_of(open_labels[0])} is {first.got}, but should be {form_of(first.expected)}"
        yield general("wrong-type", title, "Only numbers and arrays of numbers are compared.")


def _is_last_step(finding: Finding, label: str) -> bool:
    steps = finding.case.invocation.steps
    return not steps or label == steps[-1].label
