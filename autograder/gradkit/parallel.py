"""Spreads independent tasks over the cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from gradkit.batch import available_cores

Task = TypeVar("Task")
Result = TypeVar("Result")


@contextmanager
def parallel_map(
    function: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Iterator[Result]]:
    """The results, in order. Other processes start on them at once, so the block can do more."""
    # Forking shares what is loaded, but is safe only in a process without threads.
    may_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if may_fork else "spawn")
    pool = ProcessPoolExecutor(min(available_cores(), len(tasks)) or 1, context, _end_with_parent)
    try:
        yield pool.map(function, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it, with no traceback
    threading.Thread(target=wait, daemon=True).start()
