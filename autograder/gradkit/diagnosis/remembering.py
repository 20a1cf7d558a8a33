"""A class's wrong answers behave alike, so what follows from their replies is worked out once."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from msgspec import msgpack

from gradkit.judge.compare import Finding
from gradkit.records.suite import Suite

_BEHAVIOURS = 1024  # for each function

Function = TypeVar("Function", bound=Callable[..., Any])


def once_per_behaviour(function: Function) -> Function:
    """For a function whose result depends only on its first two arguments, a suite and findings.

    It must neither read nor run the learner's code. Its results are shared between learners, so
    nothing may change them.
    """
    known: dict[tuple[int, bytes], tuple[Suite, Any]] = {}

    @wraps(function)
    def remembering(suite: Suite, findings: list[Finding], *others: Any) -> Any:
        seen = [(each.case.idea, each.case.invocation, each.outcome) for each in findings]
        key = id(suite), hashlib.sha256(msgpack.encode(seen)).digest()
        if (entry := known.get(key)) is None:
            if len(known) >= _BEHAVIOURS:
                known.clear()
            # The suite is kept too, so that no other can get its id.
            entry = known[key] = suite, function(suite, findings, *others)
        return entry[1]

    return cast(Function, remembering)
