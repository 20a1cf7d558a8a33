"""Says what is wrong with a line, and never how to put it right."""

from copy import deepcopy

from gradkit.diagnosis.wording import point_at
from gradkit.records import ExerciseResult, Place, Remark
from gradkit.records.search import Signature, Slip, SlipKind
from gradkit.records.suite import Case, Suite
from gradkit.support.printable import excerpt

_WHAT_TO_CHECK: dict[SlipKind, str] = {
    "argument": "the arguments of the calls",
    "assignment": "what is assigned or updated",
    "axis": "the axes",
    "bracket": "the brackets",
    "call": "whether a step is missing",
    "comparison": "the comparison",
    "extra": "for something that does not belong",
    "function": "which functions and attributes are used",
    "in place": "what is changed in place",
    "indent": "the indentation",
    "index": "the indices",
    "keyword": "the keyword",
    "meaning": "what each argument stands for",
    "missing": "for a missing term or factor",
    "name": "that the right names are used",
    "number": "the numbers",
    "operator": "the operators",
    "order": "the order of things",
    "return": "what is returned",
    "sign": "the signs",
    "value": "the values",
}
_SENTENCES: dict[SlipKind, str] = {
    "guard": "This line refuses an input that the exercise allows.",
    "loop variable": "This loop takes over a variable of a loop around it, which still needs it.",
    "overwritten": "This line replaces the value that the caller gave.",
    "position": "Check where this line stands.",
}
MISSING_IMPORT = "It uses NumPy under a name that no import gives it. Check the `import` line."
_CHANGES = {
    1: "One small change",
    2: "Two small changes",
    3: "Three small changes",
    4: "Four small changes",
}


def with_suspects(result: ExerciseResult, suspects: list[Remark]) -> ExerciseResult:
    """A copy that leads with them."""
    if suspects:
        result = deepcopy(result)
        point_at(result, suspects)
    return result


def slip_leads(slips: list[Slip], count: int, repairs_all: bool) -> list[tuple[Place, str]]:
    """For those that may be shown, of `count` edits that were made together."""
    changes, ending = _CHANGES[count], "s" * (count == 1)
    effect = f"make{ending} the check pass" if repairs_all else f"put{ending} part of it right"
    kinds: dict[Place, list[SlipKind]] = {}
    for slip in slips:
        if slip.kind != "import":
            kinds.setdefault(slip.place, []).append(slip.kind)
    leads = [(place, _advice(list(dict.fromkeys(each)))) for place, each in kinds.items()]
    if any(slip.is_repeated for slip in slips):
        changes += ", repeated on similar lines further down,"
    return [(place, f"{text} {changes} {effect}.") for place, text in leads[:1]] + leads[1:]


def _advice(kinds: list[SlipKind]) -> str:
    topics = [_WHAT_TO_CHECK[kind] for kind in kinds if kind in _WHAT_TO_CHECK]
    check = [f"Also check {x}." if n else f"Check {x} on this line." for n, x in enumerate(topics)]
    return " ".join([_SENTENCES[kind] for kind in kinds if kind in _SENTENCES] + check)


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
