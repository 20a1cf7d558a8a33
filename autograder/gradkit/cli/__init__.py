"""The `gradkit` command."""

import os
import sys


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # The judge's arrays are tiny: a BLAS thread pool would only slow its start and its forks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if words[:1] in (["check"], ["grade"], ["regrade"]):  # it loads on another core meanwhile
        from gradkit.execution.interpreter import start_warm_python

        start_warm_python(for_a_class=words[0] != "check")
    from gradkit.cli.dispatch import dispatch

    return dispatch(words)
