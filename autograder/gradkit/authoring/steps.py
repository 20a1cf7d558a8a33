"""Turns the steps of a case on an object into a recording, with a name for all that they use."""

import inspect
from collections.abc import Callable, Collection
from itertools import count, islice
from typing import Any

from gradkit.authoring import Call
from gradkit.records.messages import Step


def steps_of(call: Call, made_by: Any) -> tuple[list[Step], list[Any], list[str]]:
    """The steps, all the arguments in order, and a name for each argument."""
    arguments = list(call.args)
    names = _parameters(made_by, len(arguments))
    steps: list[Step] = []
    for number, (action, name, args) in enumerate(call.steps, start=2):
        last = name.rpartition(".")[2]
        own = [last] if action == "set" else _method_parameters(made_by, name, len(args))
        for each in own:
            names.append(_unused(each, names))
        label = f"{name}({', '.join(names[len(arguments) :])})" if action == "call" else name
        if any(label == step.label for step in steps):
            label += f" at step {number}"
        steps.append(Step(action, name, len(args), "" if action == "set" else label))
        arguments += args
    return steps, arguments, names


def call_with(arguments: list[Any], steps: list[Step]) -> Call:
    """The reverse of `steps_of`."""
    given = iter(arguments)
    first = tuple(islice(given, len(arguments) - sum(step.count for step in steps)))
    taken = tuple((step.action, step.name, tuple(islice(given, step.count))) for step in steps)
    return Call(first, steps=taken)


def _method_parameters(made_by: Any, name: str, given: int) -> list[str]:
    method = getattr(made_by, name, None)
    is_plain = inspect.isfunction(inspect.getattr_static(made_by, name, None))
    return _parameters(method, given + is_plain)[is_plain:]


def _parameters(function: Callable[..., Any] | None, given: int) -> list[str]:
    try:
        found = inspect.signature(function).parameters.values() if function else ()
    except (TypeError, ValueError):
        found = ()
    names = [each.name for each in found if each.kind <= each.POSITIONAL_OR_KEYWORD]
    while len(names) < given:
        names.append(_unused("value", names))
    return names[:given]


def _unused(name: str, taken: Collection[str]) -> str:
    if name not in taken:
        return name
    return next(each for n in count(2) if (each := f"{name}_{n}") not in taken)
