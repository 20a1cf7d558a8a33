"""Puts into words the wrong traits of a result that is measured, such as a random one."""

import math
from collections.abc import Callable, Iterator

from gradkit.diagnosis.conditions import facts_of
from gradkit.diagnosis.examples import show_leaf
from gradkit.diagnosis.wording import general
from gradkit.judge.compare import Finding, Leaf
from gradkit.records import Diagnosis
from gradkit.records.messages import Returned
from gradkit.records.suite import Suite

_MAX_LISTED = 2
_MIN_VALUES_OF_SETTING = 2
_FORMULAS: dict[str, Callable[[float], float]] = {
    "{}": lambda x: x,
    "1 - {}": lambda x: 1 - x,
    "1 / {}": lambda x: 1 / x,
    "1 / (1 - {})": lambda x: 1 / (1 - x),
}


def wrong_traits(
    suite: Suite, finding: Finding, labels: list[str], findings: list[Finding]
) -> Iterator[Diagnosis]:
    """Each may be a fault of its own, so more than the first is given."""
    distinct: dict[tuple[str, ...], tuple[str, str, str]] = {}  # one for each way of being wrong
    for label in labels:
        mismatch = finding.wrong[label]
        values = _shown(finding, label, mismatch.got), _shown(finding, label, mismatch.expected)
        if "\n" not in "".join(values):
            is_in_words = isinstance(mismatch.got, str)  # then it has one cause for every trait
            distinct.setdefault(values[: 1 if is_in_words else 2], (label, *values))
    sentences = []
    for label, got, right in list(distinct.values())[:_MAX_LISTED]:
        if {got, right} == {"True", "False"}:
            should, does = ("should", "does not") if right == "True" else ("should not", "does")
            sentences.append(f"It {should} hold that {label}, but it {does}")
        elif isinstance(finding.wrong[label].got, str):
            sentences.append(f'"{label}" should be {right}, but the check found: {got}')
        else:
            formula = _formula(suite, label, findings)
            sentences.append(f'"{label}" is {got}{formula}, but should be {right}')
    if sentences and labels[0] in finding.case.tolerances:
        yield general("wrong-statistic", ". ".join(sentences), "Chance cannot explain that.")
    elif sentences:
        yield general("wrong-trait", ". ".join(sentences), "Compare it with the docstring.")


def _shown(finding: Finding, label: str, leaf: Leaf) -> str:
    if label in finding.case.tolerances and not isinstance(leaf, str):
        return f"{float(leaf):.3g}"
    return show_leaf(leaf).strip("'")


def _formula(suite: Suite, label: str, findings: list[Finding]) -> str:
    """Such as ", which is 1 - `p`", if that holds on every case where the trait is wrong."""
    seen = []
    for finding in findings:
        if label in finding.wrong and isinstance(finding.outcome, Returned):
            got = finding.wrong[label].got
            value = math.nan if isinstance(got, str) or got.ndim else float(got)
            slack = finding.case.tolerances.get(label, suite.rtol * abs(value) + suite.atol)
            seen.append((facts_of(suite, finding.case).settings, value, slack))
    for name in seen[0][0]:
        values = [settings.get(name, math.nan) for settings, *_ in seen]
        if len({x for x in values if 0 < x < 1}) < _MIN_VALUES_OF_SETTING:
            continue
        for words, formula in _FORMULAS.items():
            pairs = zip(values, seen, strict=True)
            if all(
                abs(formula(x) - got) <= slack < math.inf
                for x, (_, got, slack) in pairs
                if 0 < x < 1
            ):
                return f", which is {words.format(name)}"
    return ""
