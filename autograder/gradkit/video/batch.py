"""Renders the lectures that are missing or out of date, several at a time."""

import multiprocessing
import signal
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from gradkit.course import Course
from gradkit.support.errors import GradkitError
from gradkit.support.parallel import end_with_parent
from gradkit.video.catalogue import Catalogue, Video, write_manifest
from gradkit.video.quality import Quality
from gradkit.video.sources import Fingerprints, blaming

TYPICAL_SECONDS = 200
POLL_SECONDS = 0.2


class Job(NamedTuple):
    script: Path
    folder: Path
    quality: Quality
    narrate: bool
    fingerprint: str
    expected_seconds: float  # for the progress bar


Outcome = tuple[Job, Video | GradkitError]
Report = Callable[[Job, float], None]  # hears how many seconds of a job have been drawn


def outdated(
    course: Course, unit_ids: Sequence[str], folder: Path, quality: Quality, narrate: bool
) -> list[Job]:
    fingerprints, videos, jobs = Fingerprints(course), Catalogue(folder).videos, []
    for unit_id in unit_ids:
        fingerprint, old = fingerprints.of(unit_id, (quality, narrate)), videos.get(unit_id)
        if old is None or old.fingerprint != fingerprint:
            script, seconds = (
                fingerprints.lectures[unit_id],
                old.seconds if old else TYPICAL_SECONDS,
            )
            jobs.append(Job(script, folder, quality, narrate, fingerprint, seconds))
    return jobs


def render_all(
    jobs: Sequence[Job], processes: int, report: Report
) -> Generator[Outcome, None, None]:
    """Yield each job as it ends. A fault in one script does not stop the others."""
    if min(processes, len(jobs)) > 1:
        yield from _in_parallel(jobs, min(processes, len(jobs)), report)
    else:
        yield from ((job, _render(job, report)) for job in jobs)


def _render(job: Job, report: Report) -> Video | GradkitError:
    from gradkit.video.film import film
    from gradkit.video.narration import Narrator
    from gradkit.video.playback import load_lecture

    try:
        with ExitStack() as stack, blaming(job.script):
            narrator = stack.enter_context(closing(Narrator())) if job.narrate else None
            lecture, name = load_lecture(job.script), job.script.stem
            video = film(lecture, job.folder, name, job.quality, narrator, lambda s: report(job, s))
    except GradkitError as error:
        return error
    video = replace(video, fingerprint=job.fingerprint)
    write_manifest(video, job.folder)
    return video


def _in_parallel(jobs: Sequence[Job], processes: int, report: Report) -> Iterator[Outcome]:
    context = multiprocessing.get_context("spawn")
    drawn, stop = context.RawArray("d", len(jobs)), context.Event()
    with ProcessPoolExecutor(processes, context, _start_worker, (drawn, stop)) as pool:
        running = {pool.submit(_work, job, slot): slot for slot, job in enumerate(jobs)}
        try:
            while running:
                finished = wait(running, POLL_SECONDS).done
                for slot in running.values():
                    report(jobs[slot], drawn[slot])
                for future in finished:
                    yield jobs[running.pop(future)], future.result()
        except BrokenProcessPool as error:
            message = "A rendering process was killed. If memory ran out, try --jobs 1."
            raise GradkitError(message) from error
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


_worker: dict[str, Any] = {}


def _start_worker(drawn: Any, stop: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and sets `stop`
    _worker.update(drawn=drawn, stop=stop)
    end_with_parent()


def _work(job: Job, slot: int) -> Video | GradkitError:
    def report(_: Job, seconds: float) -> None:
        if _worker["stop"].is_set():
            raise KeyboardInterrupt
        _worker["drawn"][slot] = seconds

    report(job, 0)
    return _render(job, report)
