"""Spreads independent tasks over the cores."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextlib.contextmanager
def parallel_map(
    function: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Iterator[Result]]:
    """The results, in order. Other processes start on them at once, so the block can do more."""
    pool = process_pool(min(available_cores(), len(tasks)) or 1)
    try:
        yield pool.map(function, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def process_pool(size: int, prepare: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Its processes end with this one, even if that is killed. Each first calls `prepare`."""
    # Forking shares what is loaded, but is safe only in a process without threads.
    may_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if may_fork else "spawn")
    return ProcessPoolExecutor(size, context, _join_pool, (prepare,))


def _join_pool(prepare: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it, with no traceback
    end_with_parent()
    gc.freeze()  # a collection would copy every page that is shared with the parent
    _schedule(as_batch=True)
    if prepare:
        prepare()


@contextlib.contextmanager
def as_batch_work() -> Iterator[None]:
    """In here, a reply that wakes this thread does not interrupt the worker that sent it."""
    has_changed = _schedule(as_batch=True)
    try:
        yield
    finally:
        if has_changed:
            _schedule(as_batch=False)


def _schedule(as_batch: bool) -> bool:
    """Whether it changed anything. Any other policy that the user has chosen stays."""
    if sys.platform == "linux":
        old, new = (os.SCHED_OTHER, os.SCHED_BATCH)[:: 1 if as_batch else -1]
        with contextlib.suppress(OSError):
            if os.sched_getscheduler(0) == old:
                os.sched_setscheduler(0, new, os.sched_param(0))
                return True
    return False


def end_with_parent() -> None:
    """From now on this process ends when the one that started it does, even if that is killed."""

    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
