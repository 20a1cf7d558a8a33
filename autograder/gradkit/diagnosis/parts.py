"""Says which parts of a result are right, and which arguments were changed."""

from collections.abc import Iterator

from gradkit.diagnosis.wording import general
from gradkit.judge.compare import Finding, expected_leaves
from gradkit.records import Diagnosis
from gradkit.records.messages import Returned
from gradkit.records.suite import Suite

_MAX_PARTS_LISTED = 4


def some_parts(suite: Suite, findings: list[Finding]) -> Iterator[Diagnosis]:
    returned = [each for each in findings if isinstance(each.outcome, Returned)]
    public = [each for each in returned if not each.case.hidden and not each.case.measure]
    if all(finding.passed or finding.misfit for finding in public):
        return
    wrong = dict.fromkeys(label for finding in returned for label in finding.wrong)
    widest = max((expected_leaves(suite, finding.case) for finding in public), key=len)
    if right := [label for label in widest if label not in wrong]:
        names = [f"`{label}`" for label in widest if label in wrong]
        title = f"only {', '.join(names)} {'is' if len(names) == 1 else 'are'} wrong"
        title = title if len(names) <= _MAX_PARTS_LISTED else "not every part is wrong"
        yield general("some-parts-wrong", title, f"Right on every case: {', '.join(right)}.")


def changed_arguments(suite: Suite, findings: list[Finding]) -> Iterator[Diagnosis]:
    changed = {
        (position, name)
        for finding in findings
        for position, name in enumerate(suite.names_in(finding.case))
        if position in finding.changed
    }
    if names := list(dict.fromkeys(f"`{name}`" for _, name in sorted(changed))):
        yield general(
            "argument-changed",
            f"the argument {' and '.join(names)} is changed in place",
            "The caller still needs its array. `x -= ...` and `x[...] = ...` write into it, "
            "and `y = x` makes no copy.",
        )
