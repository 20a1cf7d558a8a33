"""Shows, while a long call runs, how a value that it computes is moving."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from gradkit.records.messages import Followed

_FIRST_PAUSE_SECONDS = 0.2
_PAUSE_GROWTH = 1.3  # so that a run of minutes still fits on a screen


@contextmanager
def following(caller: Callable[..., Any], followed: Followed | None) -> Iterator[None]:
    """Print, now and then, the mean first result of a function that `caller` uses by name."""
    namespace = getattr(caller, "__globals__", {})
    if followed is None or not callable(original := namespace.get(followed.function)):
        yield
        return
    values: list[float] = []
    calls, pause, due = 0, _FIRST_PAUSE_SECONDS, 0.0

    def report() -> None:
        if values:
            print(f"[step {calls}: {followed.label} {sum(values) / len(values):.4g}]")
            values.clear()

    @wraps(original)
    def reporting(*args: Any, **kwargs: Any) -> Any:
        nonlocal calls, pause, due
        result = original(*args, **kwargs)
        calls += 1
        with suppress(TypeError, ValueError, LookupError):
            values.append(float(result[0]))
        if time.monotonic() >= due:
            report()
            due, pause = time.monotonic() + pause, pause * _PAUSE_GROWTH
        return result

    namespace[followed.function] = reporting
    try:
        yield
        report()
    finally:
        namespace[followed.function] = original
