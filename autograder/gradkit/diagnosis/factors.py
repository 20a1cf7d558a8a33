"""Recognises an answer that is right but for a constant factor, and says which factor."""

import math
from collections.abc import Iterator

import numpy as np

from gradkit.judge.compare import Finding, agree
from gradkit.records.suite import Case, Suite

_CLOSE = 1e-4
_NUMBERS = {"2": 2, "√2": math.sqrt(2), "ln 2": math.log(2), "ln 10": math.log(10)}

Sample = tuple[Case, np.ndarray, np.ndarray]  # the case, the answer, and the expected value


def explain_factor(suite: Suite, samples: list[Sample]) -> str:
    """Such as "too large by a factor of N, the number of rows of `x`"; "" if there is none."""
    samples = [(case, got.astype(float), right.astype(float)) for case, got, right in samples]
    with np.errstate(all="ignore"):
        ratios = [ratio_of(suite, got, expected) for _, got, expected in samples]
    if not all(ratios) or len({ratio > 0 for ratio in ratios}) > 1:
        return ""
    # Any one number is some multiple of any other, so that alone shows nothing.
    if sum(len(set(expected[expected != 0])) for _, _, expected in samples) < 2:
        return ""
    sign = "" if ratios[0] > 0 else ", and has the wrong sign"
    sizes = [abs(ratio) for ratio in ratios]
    quantities = [dict(_quantities(suite, case)) for case, _, _ in samples]
    is_constant = all(math.isclose(size, sizes[0], rel_tol=_CLOSE) for size in sizes)
    matches = [
        (name, power)
        for name in quantities[0]
        for power in (1, -1)
        if all(
            math.isclose(size, each.get(name, math.nan) ** power, rel_tol=_CLOSE)
            for size, each in zip(sizes, quantities, strict=True)
        )
    ]
    if not matches:
        return f"{ratios[0]:.4g} times what it should be" if is_constant else ""
    name, power = matches[0]
    factor = sizes[0] ** power
    direction = "off" if factor < 1 else "too large" if power == 1 else "too small"
    if is_constant:  # one value cannot tell a fixed number from a size that happens to equal it
        names = [each for each, same in matches if same == power and each != f"{factor:.4g}"]
        name = f"{factor:.4g}" + "".join(f", which here equals {each}" for each in names[:1])
    return f"{direction} by a factor of {name}{sign}"


def is_one_factor(suite: Suite, parts: list[tuple[Finding, str]]) -> bool:
    """Whether one factor explains all these wrong parts."""
    samples = []
    for finding, label in parts:
        mismatch = finding.wrong[label]
        if isinstance(mismatch.got, str) or isinstance(mismatch.expected, str):
            return False
        samples.append((finding.case, mismatch.got, mismatch.expected))
    return bool(explain_factor(suite, samples))


def ratio_of(suite: Suite, got: np.ndarray, expected: np.ndarray) -> float:
    if got.shape != expected.shape or not expected.any():
        return 0
    ratio = float(np.vdot(got, expected) / np.vdot(expected, expected))
    fits = math.isfinite(ratio) and ratio and agree(got / ratio, expected, suite.rtol, suite.atol)
    return ratio if fits else 0


def _quantities(suite: Suite, case: Case) -> Iterator[tuple[str, float]]:
    """The likeliest factors first."""
    yield from _NUMBERS.items()
    named = list(suite.arguments_of(case).items())
    arrays = [(name, a) for name, a in named if isinstance(a, np.ndarray) and a.ndim and a.size]
    if arrays:
        yield f"N, the number of rows of `{arrays[0][0]}`", len(arrays[0][1])
    for name, value in named:
        if isinstance(value, int | float) and value > 0:
            yield f"`{name}`", value
            yield f"`{name}` squared", value**2
            if value < 1:
                yield f"1 - `{name}`", 1 - value
    for name, array in arrays:
        for axis, length in enumerate(array.shape):
            yield f"`{name}.shape[{axis}]`", length
        yield f"`{name}.size`, the number of its entries", array.size
        yield f"2N, twice the number of rows of `{name}`", 2 * len(array)
