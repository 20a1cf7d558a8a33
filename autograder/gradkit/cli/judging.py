"""The options and progress bars of the commands that judge stored work."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from gradkit.gradebook import Gradebook, results
from gradkit.grading import Options, judge_queued
from gradkit.support.errors import GradkitError
from gradkit.support.progress import note_progress, progress_bar


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--only", metavar="ID,ID", help="just these exercises")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="grade N at a time (default: all cores)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")


def options_from(arguments: Namespace) -> AbstractContextManager[Options]:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise GradkitError("--jobs must be at least 1.")
    return options_with(arguments.jobs, arguments.scheduler)


@contextmanager
def options_with(jobs: int | None, scheduler: str | None) -> Iterator[Options]:
    with ExitStack() as stack:
        bars, labels = [], ["Grading"]
        started = 0.0

        def show(done: int, total: int) -> None:
            nonlocal started
            if not done:
                started = time.monotonic()
            # The bar runs a thread, so it waits until the judges have been forked.
            if done == 1:
                stack.close()
                bar = progress_bar(labels[-1], total, "submissions", started=started)
                bars.append(stack.enter_context(bar))
            if done:
                bars[-1](done)
            if done == total:
                stack.close()

        def announce_training(count: int) -> None:
            labels.append("Training")
            if count > 1:
                note_progress(
                    f"The quick exercises' marks are saved. {count} submissions now train. "
                    "If you stop this, the same command carries on from there."
                )

        yield Options(jobs, scheduler, on_progress=show, on_training=announce_training)


def judge_new_states(book: Gradebook) -> None:
    """Once an attempt is taken out or moved, the later ones are combined and judged again."""
    if results.queue_length(book):
        with options_with(None, None) as options:
            judge_queued(book, options)
