"""A class's wrong answers behave alike, so what follows from their replies is worked out once."""

import hashlib
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

from msgspec import msgpack

from gradkit.judge.compare import Finding
from gradkit.records.suite import Suite

_RESULTS = 1024  # for each function

Function = TypeVar("Function", bound=Callable[..., Any])


def once_per(key_of: Callable[..., Hashable]) -> Callable[[Function], Function]:
    """For a function whose result depends only on a suite, and on `key_of` its other arguments.

    Its results are shared between learners, so nothing may change them.
    """

    def decorate(function: Function) -> Function:
        known: dict[tuple[int, Hashable], tuple[Suite, Any]] = {}

        @wraps(function)
        def remembering(suite: Suite, *others: Any, **named: Any) -> Any:
            key = id(suite), key_of(*others, **named)
            if (entry := known.get(key)) is None:
                if len(known) >= _RESULTS:
                    known.clear()
                # The suite is kept too, so that no other can get its id.
                entry = known[key] = suite, function(suite, *others, **named)
            return entry[1]

        return cast(Function, remembering)

    return decorate


def _behaviour(findings: list[Finding], *tools: object) -> bytes:
    seen = [(each.case.idea, each.case.invocation, each.outcome) for each in findings]
    return hashlib.sha256(msgpack.encode(seen)).digest()


def once_per_behaviour(function: Function) -> Function:
    """For a function of a suite and findings, which neither reads nor runs the learner's code."""
    return once_per(_behaviour)(function)
