"""Whether wrong values still show the right computation, in a way that noise or a copy cannot."""

from collections import defaultdict
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from gradkit.judge.compare import Finding, Leaf, agree, arrays_in, expected_leaves
from gradkit.records.suite import Case, Suite

_LEAST_SQUARED_CORRELATION = 0.8
_LEAST_FREE_VALUES = 3  # fewer correlate by chance
_LEAST_SHARE_OF_VALUES = 1 / 4
_SAME = 1e-4  # relative
_CLEAR_CHANGE = 0.2  # relative; far beyond the noise of a sample
_CLOSE = 0.05  # relative, for a single number
_USUAL_FACTORS = (1, 2, 100)  # a sign, a half or a percentage


class _Pair(NamedTuple):
    case: Case
    got: np.ndarray
    expected: np.ndarray


def is_informative(case: Case, leaf: Leaf) -> bool:
    """Whether it takes work to produce: it is no constant array, and no copy of an argument."""
    if isinstance(leaf, str) or leaf.size == 0:
        return False
    if leaf.ndim == 0:
        return True
    if not leaf.any() or (leaf.size > 1 and (leaf == leaf.flat[0]).all()):
        return False
    return not any(np.array_equal(leaf, given) for given in arrays_in(case.arguments))


def is_effortless(findings: list[Finding]) -> bool:
    """It returns only constants or its own arguments, so where it is right that is by accident."""
    results = [
        [leaf.tobytes() for leaf in arrays_in(each.value) if is_informative(each.case, leaf)]
        for each in findings
    ]
    return not any(results) or (len(results) > 1 and all(each == results[0] for each in results))


def resembles(suite: Suite, findings: list[Finding], wanted: Callable[[str], bool]) -> bool:
    """The public cases decide, so that `check` and `grade` agree.

    The hidden ones must only bear them out, or pasted public answers would earn something.
    """
    series: dict[str, list[_Pair]] = defaultdict(list)
    for finding in findings:
        for label, expected in expected_leaves(suite, finding.case).items():
            got = finding.wrong[label].got if label in finding.wrong else expected
            if isinstance(got, str) or isinstance(expected, str):
                continue
            if wanted(label) and is_informative(finding.case, expected):
                series[label].append(_Pair(finding.case, got, expected))
    has_hidden = any(finding.case.hidden for finding in findings)
    least = 2 if len(series) > 2 else 1  # among many arrays, one is alike by chance
    with np.errstate(all="ignore"):
        for label, pairs in series.items():
            if not pairs[0].case.measure and _is_scaled_copy(pairs):
                continue
            public = [pair for pair in pairs if not pair.case.hidden]
            hidden = [pair for pair in pairs if pair.case.hidden]
            if _moves_in_step(label, public) and _moves_in_step(label, pairs):
                return True
            if sum(map(_is_alike, public)) >= max(len(public) / 2, least) and (
                not has_hidden or sum(map(_is_alike, hidden)) >= max(len(hidden) / 4, 1)
            ):
                return True
    return False


def _is_scaled_copy(pairs: list[_Pair]) -> bool:
    """Always the same multiple of one argument, which takes no more thought than the argument."""
    got = np.concatenate([pair.got.ravel() for pair in pairs]).astype(float)
    for given in zip(*(arrays_in(pair.case.arguments) for pair in pairs), strict=False):
        if all(array.shape == pair.got.shape for array, pair in zip(given, pairs, strict=True)):
            argument = np.concatenate([array.ravel() for array in given]).astype(float)
            if _is_multiple(got, argument, []):
                return True
    return False


def _moves_in_step(label: str, pairs: list[_Pair]) -> bool:
    """A statistic that clearly rises, or clearly falls, wherever the right one clearly rises."""
    if not all(label in pair.case.tolerances and pair.got.ndim == 0 for pair in pairs):
        return False
    if not all(pair.got > 0 for pair in pairs):
        return False
    moves = {
        np.sign(b.got - a.got) * (abs(b.got - a.got) > _CLEAR_CHANGE * max(a.got, b.got))
        for a, b in permutations(pairs, 2)
        if b.expected > 2 * a.expected > 0
    }
    return moves in ({1}, {-1})


def _is_alike(pair: _Pair) -> bool:
    case, got, expected = pair.case, pair.got.astype(float), pair.expected.astype(float)
    if not is_informative(case, got) or not np.isfinite(got).all():
        return False
    given = [array.astype(float) for array in arrays_in(case.arguments)]
    if expected.size == 1:  # a lone trait, such as a mean of 0, is what noise has too
        is_trait = bool(case.measure) and (case.tolerances or pair.expected.dtype.kind == "b")
        return not is_trait and _is_rescaled(got.sum(), expected.sum(), given)
    if _shares_values(got, expected, given):
        return True
    if got.size != expected.size:
        return False
    if got.ndim > 1 and agree(got.T, expected, _SAME, 1e-9):
        return True
    bases = [array.ravel() for array in given if array.shape == expected.shape]
    got, expected = got.ravel(), expected.ravel()
    return _is_multiple(got, expected, bases) or _correlates(got, expected, bases)


def _is_rescaled(got: float, expected: float, given: list[np.ndarray]) -> bool:
    """Whether the two are close, or differ by a usual factor, a setting or an axis's length."""
    if abs(got) == 1:  # any size would be a factor away from it
        return False
    if expected % 1 and abs(got / expected - 1) < _CLOSE:
        return True
    sizes = {1, *(n for array in given for n in (*array.shape, array.size))}
    settings = [float(array) for array in given if array.ndim == 0]
    factors = np.abs(np.outer([*sizes, *settings], _USUAL_FACTORS)).ravel()
    ratios = np.abs([[got / expected], [got / (1 - expected)]])  # a share may be its complement
    return bool(np.isclose(np.append(factors, 1 / factors), ratios, _SAME, 0).any())


def _shares_values(got: np.ndarray, expected: np.ndarray, given: list[np.ndarray]) -> bool:
    """Many of the right values are there, perhaps in other places or in another shape."""

    def values(*arrays: np.ndarray) -> set[float]:
        flat = np.concatenate([[], *(array.ravel() for array in arrays)])
        return set(flat.round(5).tolist()) - {0, 1, -1}

    yours, right, inputs = values(got), values(expected), values(*given)
    if right - inputs:  # passing an input on is no merit where something had to be computed
        yours, right = yours - inputs, right - inputs
    shared = len(yours & right)
    return shared >= max(1, _LEAST_SHARE_OF_VALUES * max(len(yours), len(right)))


def _is_multiple(got: np.ndarray, expected: np.ndarray, bases: list[np.ndarray]) -> bool:
    """The result, or the change that it makes to an argument, is off by one factor."""
    for base in (0, *bases):
        yours, right = got - base, expected - base
        factor = yours @ right / (right @ right)
        if np.count_nonzero(right) > 1 and agree(yours / factor, right, _SAME, 1e-9):
            return True
    return False


def _correlates(got: np.ndarray, expected: np.ndarray, bases: list[np.ndarray]) -> bool:
    """They rise and fall together, beyond what the arguments alone would explain."""
    columns = np.column_stack([np.ones(len(got)), *bases, *(base**2 for base in bases)])
    if len(got) - columns.shape[1] < _LEAST_FREE_VALUES:
        return False
    both = np.column_stack([got / abs(got).max(), expected / abs(expected).max()])
    yours, right = (both - columns @ np.linalg.lstsq(columns, both, rcond=None)[0]).T
    if min(abs(yours).max(), abs(right).max()) < _SAME:
        return False
    return bool(
        (yours @ right) ** 2 >= _LEAST_SQUARED_CORRELATION * (yours @ yours) * (right @ right)
    )
