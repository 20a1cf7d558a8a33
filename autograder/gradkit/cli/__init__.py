"""The `gradkit` command."""

import atexit
import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # judging makes many objects, and little garbage


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # The judge's arrays are tiny: a BLAS thread pool would only slow its start and its forks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status: list[int] = []
    if words[:1] in (["check"], ["grade"], ["regrade"]):
        from gradkit.execution.interpreter import start_warm_python

        start_warm_python(for_a_class=words[0] != "check")  # it loads on another core meanwhile
        if argv is None:  # the command is all that this process does
            atexit.register(_exit_at_once, status)  # first, so that it runs after all others
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from gradkit.cli.dispatch import dispatch

    status.append(dispatch(words))
    return status[0]


def _exit_at_once(status: list[int]) -> None:
    """Python would now free every object, which takes a twelfth of a whole `check`."""
    if status:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (OSError, AttributeError):  # Python's own exit deals with a full or absent stream
            return
        os._exit(status[0])
