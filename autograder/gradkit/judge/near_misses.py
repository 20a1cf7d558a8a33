"""Finds the right computation in an answer whose results show nothing of it.

Both signs need the whole right result, on hidden cases too. So junk cannot have them, and a forged
reply gains nothing. Values on the way to the result are no such sign: an answer that stops halfway,
and so lacks the central idea, has the same ones as a typo in its last line.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from msgspec.structs import replace

from gradkit.diagnosis.dependence import RunCases, with_arguments
from gradkit.judge.compare import Finding, Leaf, agree, arrays_in, as_leaf, expected_leaves
from gradkit.judge.resemblance import is_informative
from gradkit.records import wire
from gradkit.records.messages import MAX_VARIABLES, Raised, Stopped
from gradkit.records.suite import Case, Suite

_CASES = 3  # of the public ones, and as many hidden ones
_ENTRIES = 24
_ONLY_NUMBERS = (
    "It is right when it is given one number at a time. It must also work on a whole array."
)


def near_miss(
    suite: Suite, findings: list[Finding], run: RunCases, is_in_code: Callable[[str], bool]
) -> str:
    """What the answer does get right, as a sentence. It is empty if nothing was found."""
    if suite.kind != "cases" or any(isinstance(each.outcome, Stopped) for each in findings):
        return ""
    plain = [each for each in findings if _is_plain(suite, each.case)]
    chosen = [
        finding
        for hidden in (False, True)
        for finding in islice((x for x in plain if x.case.hidden == hidden), _CASES)
    ]
    cases = [each.case for each in chosen]
    if not cases or cases[0].hidden:
        return ""
    if names := _holders_of_result(suite, cases, run):
        # The worker may have seen hidden cases, so only a word of the submission is repeated.
        words = [f"`{name}`" for name in names if is_in_code(name)]
        subject = " and ".join(words) if len(words) == len(names) else "its variables"
        return f"The right result is worked out in {subject}, but it is not what comes back."
    crashes = all(isinstance(each.outcome, Raised) for each in chosen)
    return _ONLY_NUMBERS if crashes and _is_right_on_numbers(cases, run) else ""


def _is_plain(suite: Suite, case: Case) -> bool:
    if case.role != "ordinary" or case.measure or case.raises or case.invocation.times > 1:
        return False
    return any(is_informative(case, leaf) for leaf in expected_leaves(suite, case).values())


def _holders_of_result(suite: Suite, cases: list[Case], run: RunCases) -> list[str]:
    """For each part of the result, a variable that ends up holding it on every case."""
    holders: dict[str, set[str]] = {}
    # Most answers are ruled out by the first case.
    for batch in filter(None, (cases[:1], cases[1:])):
        for finding in run([_reporting(case) for case in batch]):
            held = list(_variables(finding))
            for label, right in expected_leaves(suite, finding.case).items():
                if is_informative(finding.case, right):
                    names = {name for name, x in held if agree(x, right, suite.rtol, suite.atol)}
                    holders[label] = holders.get(label, names) & names
        if not all(holders.values()):
            return []
    return list(dict.fromkeys(min(names) for names in holders.values()))


def _reporting(case: Case) -> Case:
    return replace(case, invocation=replace(case.invocation, reports_variables=True))


def _variables(finding: Finding) -> Iterator[tuple[str, Leaf]]:
    """A list may stand for one array, or hold several."""
    packed = {} if isinstance(finding.outcome, Stopped) else finding.outcome.variables
    for name, data in islice(packed.items(), MAX_VARIABLES):
        with suppress(wire.Malformed):
            value = wire.unpack(data)
            for leaf in (as_leaf(value), *islice(arrays_in(value), MAX_VARIABLES)):
                yield name, leaf


def _is_right_on_numbers(cases: list[Case], run: RunCases) -> bool:
    """For a function that works entry by entry."""
    singles = [list(_entries(case)) for case in cases]
    if not all(singles):
        return False
    flat = [single for each in singles for single in each]
    if len({single.answers[0] for single in singles[0]}) < 2:  # a constant would pass
        return False
    return all(finding.passed for batch in (flat[:1], flat[1:]) for finding in run(batch))


def _entries(case: Case) -> Iterator[Case]:
    right, arguments = case.right_results[0], case.arguments
    shapes = {each.shape for each in arguments if isinstance(each, np.ndarray)}
    if isinstance(right, np.ndarray) and shapes == {right.shape}:
        for index in islice(np.ndindex(right.shape), _ENTRIES):
            numbers = [x[index].item() if isinstance(x, np.ndarray) else x for x in arguments]
            yield replace(with_arguments(case, numbers), answers=[wire.pack(right[index].item())])
