"""The progress bar for long work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    label: str, total: float, unit: str, shown: bool = True
) -> Iterator[Callable[[float], None]]:
    """Yield a function that moves the bar to a position. Only a terminal gets to see it."""
    if not (shown and sys.stderr.isatty()):
        yield lambda position: None
        return
    from tqdm import tqdm

    form = "{desc} {bar} {n:.0f} of {total:.0f} {unit}"
    with tqdm(desc=label, total=total, unit=unit, bar_format=form, leave=False) as bar:

        def advance_to(position: float) -> None:
            bar.update(min(position, total) - bar.n)

        yield advance_to


def note_progress(line: str) -> None:
    """Show a line at once, above any bar."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(line, sys.stderr)
    else:
        print(line, file=sys.stderr, flush=True)
