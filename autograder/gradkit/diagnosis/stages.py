"""Where an argument lists stages, such as layers, names the first that goes wrong."""

from collections.abc import Iterator, Sequence
from typing import Any

from gradkit.diagnosis.patterns import seen_on
from gradkit.diagnosis.wording import general
from gradkit.judge.compare import Finding
from gradkit.records import Diagnosis
from gradkit.records.suite import Suite, Variation

_ADVICE = "Start there, since anything that is computed from it may be spoiled too."


def first_wrong_item(
    suite: Suite, findings: Sequence[Finding], example: Finding | None
) -> Diagnosis | None:
    """For a result with an item for each stage. The right end shows where the work starts."""
    fitting = [x for x in findings if x.result is not None and not (x.misfit or x.case.measure)]
    found = [(finding, each) for finding in fitting for each in _wrong_items(suite, finding)]
    if not found:
        return None
    finding, items = max(found, key=lambda x: (len(x[1][2]), x[0] is example))
    diagnosis = _first_wrong(*items)
    fits_example = any(x is example and _first_wrong(*each) == diagnosis for x, each in found)
    return diagnosis if fits_example or not diagnosis else seen_on(diagnosis, finding, example)


def _first_wrong(argument: str, part: str, keys: list[Any], wrong: list[bool]) -> Diagnosis | None:
    if all(wrong):
        title = f"`{part}` is wrong for every item of `{argument}`, the first and last included"
        return general("first-wrong-stage", title, "Look at what all of them are computed from.")
    if wrong[0] and wrong[-1]:
        return None
    backwards = not wrong[-1] and wrong[0]
    key = keys[len(wrong) - 1 - wrong[::-1].index(True) if backwards else wrong.index(True)]
    start = "going back from the last" if backwards else "going from the first"
    title = f"{start}, `{part}` first goes wrong at `{argument}[{key!r}]`"
    return general("first-wrong-stage", title, _ADVICE)


def _wrong_items(
    suite: Suite, finding: Finding
) -> Iterator[tuple[str, str, list[Any], list[bool]]]:
    right = finding.case.right_results[0]
    if finding.case.invocation.steps or finding.case.raises:
        return
    parts = dict(zip(suite.parts, right, strict=False)) if suite.parts else {"result": right}
    for argument, stages in suite.arguments_of(finding.case).items():
        for part, items in parts.items():
            if len(keys := _keys(stages)) > 1 and keys == _keys(items):
                starts = [f"{part}[{key!r}]" for key in keys]
                wrong = [any(label.startswith(x) for label in finding.wrong) for x in starts]
                if any(wrong):
                    yield argument, part, keys, wrong


def _keys(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value)
    return list(range(len(value))) if isinstance(value, list) else []


def first_wrong_addition(
    suite: Suite, base: Finding, varied: Sequence[tuple[Variation, Finding]]
) -> Diagnosis | None:
    """For a single result, from trying the first stage alone, then the first two, and so on."""
    shortened = [(x.argument, finding) for x, finding in varied if x.kind == "shortened"]
    if not shortened:
        return None
    argument = shortened[0][0]
    position = suite.names_in(base.case).index(argument)
    findings = [*(finding for name, finding in shortened if name == argument), base]
    passed = {len(each.case.arguments[position]): each.passed for each in findings}
    first = min(length for length, is_right in passed.items() if not is_right)
    if not passed.get(first - 1):
        return None
    title = (
        f"it is right with `{argument}[:{first - 1}]`, and first goes wrong when "
        f"`{argument}[{first - 1}]` is added"
    )
    return general("first-wrong-stage", title, "Look at what passes from one to the next.")
