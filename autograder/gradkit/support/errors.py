"""The one exception that commands turn into a message."""

from collections.abc import Iterable


class GradkitError(Exception):
    """A problem that the user can fix. Its text names the cause, and needs no traceback."""


def unknown(kind: str, name: str, known: Iterable[str]) -> GradkitError:
    import difflib

    choices = list(known)
    close = difflib.get_close_matches(name, choices, n=1)
    listed = ", ".join(choices[:15]) + ", ..." * (len(choices) > 15)
    advice = f"Did you mean {close[0]}?" if close else f"It has: {listed}."
    return GradkitError(f"The course has no {kind} {name!r}. {advice}")
