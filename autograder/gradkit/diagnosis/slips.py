"""Says what is wrong with a line, and never how to put it right."""

from copy import deepcopy

from gradkit.diagnosis.wording import point_at
from gradkit.records import ExerciseResult, Remark
from gradkit.records.search import Signature, SlipKind
from gradkit.records.suite import Case, Suite
from gradkit.support.printable import excerpt

_WHAT_TO_CHECK: dict[SlipKind, str] = {
    "argument": "the arguments of the calls",
    "assignment": "what is assigned or updated",
    "axis": "the axes",
    "bracket": "the brackets",
    "call": "for a missing call or conversion",
    "comparison": "the comparison",
    "extra": "for something that does not belong",
    "function": "which functions and attributes are used",
    "in place": "what is changed in place",
    "indent": "the indentation",
    "index": "the indices",
    "keyword": "the keyword",
    "missing": "for a missing term or factor",
    "name": "the names",
    "number": "the numbers",
    "operator": "the operators",
    "order": "the order of things",
    "return": "what is returned",
    "sign": "the signs",
    "value": "the values",
}


def with_suspects(result: ExerciseResult, suspects: list[Remark]) -> ExerciseResult:
    """A copy that leads with them."""
    if suspects:
        result = deepcopy(result)
        point_at(result, suspects)
    return result


def slip_text(kind: SlipKind) -> str:
    if kind == "loop variable":
        return "This loop takes over a variable of a loop around it, which still needs its own."
    if kind == "position":
        return "Check where this line stands. In another place, it passes every public case."
    return f"Check {_WHAT_TO_CHECK[kind]} on this line. One small change passes every public case."


def signature_text(suite: Suite, signature: Signature, failing: list[Case]) -> str:
    """How a changed `def` line spoils these cases, if it does. A new name spoils nothing."""
    own, given = signature.parameters, [len(case.arguments) for case in failing]
    wanted = f"`{suite.function}({', '.join(suite.parameters)})`"
    pairs = list(zip(own, suite.parameters, strict=False))
    if any(name != right and name in suite.parameters and right in own for name, right in pairs):
        return f"The parameters are in another order than the exercise's, which is {wanted}."
    required = len(own) - len(signature.defaults)
    if not signature.takes_any_number and max(given) > len(own):
        return f"This takes too few parameters. The exercise is {wanted}."
    if required > len(suite.parameters):
        return f"This takes too many parameters. The exercise is {wanted}."
    for index, (name, right) in enumerate(pairs):
        if min(given) <= index < required:
            return f"`{excerpt(name)}` has lost the default value that the exercise gave it."
        default, right_default = signature.defaults.get(name), suite.defaults.get(right)
        if (
            max(given) <= index
            and None not in (default, right_default)
            and default != right_default
        ):
            return f"The default value of `{excerpt(name)}` is not the one that the exercise gave."
    return ""
