"""Makes an object of a learner's class, and takes it through a case's steps."""

from collections.abc import Callable
from copy import deepcopy
from functools import reduce
from itertools import islice
from typing import Any

from gradkit.records import wire
from gradkit.records.messages import Invocation, Progress, Step

_PROGRESS = "gradkit_progress"


def take_steps(make: Callable[..., Any], arguments: list[Any], invocation: Invocation) -> Any:
    """What each step gave, by its label. `arguments` are the constructor's, then each step's."""
    given = iter(arguments)
    subject = make(*islice(given, len(arguments) - sum(step.count for step in invocation.steps)))
    results: dict[str, Any] = {}
    for number, step in enumerate(invocation.steps):
        try:
            value = _take(subject, step, list(islice(given, step.count)))
        except Exception as error:
            vars(error)[_PROGRESS] = Progress(number, wire.pack(results))
            raise
        if step.label:  # copied now, since a later step may change it in place
            value = None if value is subject else value
            results[step.label] = wire.unpack(wire.pack(value, invocation.max_bytes))
    return results


def progress_before(error: BaseException) -> Progress | None:
    return vars(error).get(_PROGRESS)


def _take(subject: Any, step: Step, arguments: list[Any]) -> Any:
    *path, name = step.name.split(".")
    owner = reduce(getattr, path, subject)
    if step.action == "set":  # the value is then the object's own, to change as it likes
        return setattr(owner, name, deepcopy(arguments[0]))
    value = getattr(owner, name)
    return value(*arguments) if step.action == "call" else value
