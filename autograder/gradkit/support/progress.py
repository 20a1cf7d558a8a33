"""The progress bar for long work."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_FEWEST_TO_FORECAST = 5
_SECONDS_BEFORE_FORECAST = 5


def time_left(done: float, total: float, seconds: float) -> str:
    """At the pace so far. It is empty until enough is done to tell."""
    if not _FEWEST_TO_FORECAST <= done < total or seconds < _SECONDS_BEFORE_FORECAST:
        return ""
    minutes = math.ceil(seconds / done * (total - done) / 60)
    return f"about {minutes} minutes left" if minutes > 1 else "under a minute left"


@contextmanager
def progress_bar(
    label: str, total: float, unit: str, shown: bool = True, started: float | None = None
) -> Iterator[Callable[[float], None]]:
    """Yield a function that moves the bar to a position. Only a terminal gets to see it.

    Given the `time.monotonic()` at which the work `started`, the bar also shows the time left.
    """
    if not (shown and sys.stderr.isatty()):
        yield lambda position: None
        return
    from tqdm import tqdm

    form = "{desc} {bar} {n:.0f} of {total:.0f} {unit}{postfix}"
    with tqdm(desc=label, total=total, unit=unit, bar_format=form, leave=False) as bar:

        def advance_to(position: float) -> None:
            if started is not None:
                bar.set_postfix_str(time_left(position, total, time.monotonic() - started), False)
            bar.update(min(position, total) - bar.n)

        yield advance_to


def note_progress(line: str) -> None:
    """Show a line at once, above any bar."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(line, sys.stderr)
    else:
        print(line, file=sys.stderr, flush=True)
