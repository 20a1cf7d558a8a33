"""Records one case: its arguments, and what the reference makes of them."""

import builtins
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from gradkit.authoring import Call, Idea, Near
from gradkit.authoring.steps import steps_of
from gradkit.execution.worker.calling import describe, invoke
from gradkit.judge.compare import expected_leaves, incomparable, with_exception
from gradkit.records import wire
from gradkit.records.messages import Invocation, Returned
from gradkit.records.suite import Case, Suite
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_REFERENCE_BYTES = 2**26
_TOO_GENERAL = (Exception, BaseException, NotImplementedError)  # a stub raises these
_PLAIN = "Use real numbers, text, arrays, tensors, data frames, or lists, tuples and dicts of them."


def record_case(
    suite: Suite, idea: Idea, call: Call, reference: Callable[..., Any], hidden: bool
) -> Case:
    where = f'{suite.id}, "{idea.name}"'
    steps, arguments, names = steps_of(call, reference) if call.steps else ([], call.args, [])
    packed = wire.pack(tuple(arguments))
    invocation = Invocation(packed, _REFERENCE_BYTES, call.times, call.afresh, steps)
    invocation.watched = (*suite.must_call, *suite.must_not_call)
    case = Case(idea.name, hidden, invocation, [], names=names)
    if what := incomparable(case.arguments, is_argument=True):
        raise GradkitError(f"{where}: an argument holds {what}, which cannot be sent. {_PLAIN}")
    if (steps or call.raises) and call.times > 1:
        raise GradkitError(f"{where}: `times` cannot be combined with steps or `raises`.")
    result = _reference_result(where, case, call, reference)
    shown = result if call.expect is None or idea.measure else call.expect
    case.answers = [wire.pack(each) for each in (shown, *call.also)]
    case.role = idea.role or ("edge" if call.raises else "side" if call.times > 1 else "ordinary")
    invocation.max_bytes = 2**18 + 16 * len(case.answers[0])
    if idea.measure:
        traits = call.expect or idea.measure(result, *wire.unpack(invocation.arguments))
        case.measure = address_of(idea.measure)
        case.tolerances = {k: float(v.within) for k, v in traits.items() if isinstance(v, Near)}
        case.traits = wire.pack(
            {k: v.value if isinstance(v, Near) else v for k, v in traits.items()}
        )
    if what := incomparable([case.right_results, case.right_traits if case.measure else None]):
        raise GradkitError(
            f"{where}: the result holds {what}, which cannot be compared. {_PLAIN} "
            "Judge an object by its methods and attributes, as in call(...).then(...)."
        )
    for label, leaf in expected_leaves(suite, case).items():
        if isinstance(leaf, np.ndarray) and not np.isfinite(leaf).all():
            raise GradkitError(f"{where}: the reference gives NaN or infinity for {label}.")
    return case


def _reference_result(where: str, case: Case, call: Call, reference: Callable[..., Any]) -> Any:
    """Run the reference. This also notes in `case` what must be raised and which steps count."""
    invocation = case.invocation
    if call.raises is None:
        outcome: Any = invoke(reference, invocation, False)
    else:
        case.raises = call.raises.__name__
        if vars(builtins).get(case.raises) is not call.raises or call.raises in _TOO_GENERAL:
            raise GradkitError(f"{where}: `raises` needs a built-in exception like ValueError.")
        try:
            outcome = invoke(reference, invocation, False)
        except Exception as error:
            outcome = with_exception(case, describe(error, {}))
        else:
            outcome = None
        if not isinstance(outcome, Returned):
            raise GradkitError(f"{where}: the reference does not raise {case.raises} there.")
    results = [wire.unpack(value) for value in outcome.values]
    if not invocation.steps:
        return results if call.times > 1 else results[0]
    for position, step in enumerate(invocation.steps):
        if step.action == "call" and results[0][step.label] is None:
            del results[0][step.label]
            invocation.steps[position] = msgspec.structs.replace(step, label="")
    if not results[0]:
        raise GradkitError(f"{where}: no step gives a value, so any answer would pass.")
    return results[0]


def address_of(function: Callable[..., Any] | None) -> str:
    if function is None:
        return ""
    if not function.__module__.startswith("public.") or "<" in function.__qualname__:
        raise GradkitError(
            f"{function.__qualname__} must be a top-level function in {layout.PUBLIC_CHECKS}/, "
            "because the learner kit runs it."
        )
    return f"{function.__module__}:{function.__name__}"
