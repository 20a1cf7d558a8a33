"""`gradkit render`: make the lecture videos, or a replay of a learner's bug."""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from gradkit.course import Course, find_course
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.video.catalogue import clock, default_folder
from gradkit.video.quality import DRAFT, FINAL
from gradkit.video.requirements import require_manim, require_piper
from gradkit.video.sources import blaming, scripts

if TYPE_CHECKING:
    from gradkit.video.rehearsal import Rehearsal

BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("units", nargs="*", metavar="UNIT", help="such as 4 or backprop (default: every lecture)")
    add("--draft", action="store_true", help="480p at 15 frames a second, for a quick look")
    add("--out", type=Path, metavar="DIR", help="where to write (default: videos/ in the course)")
    add("--narrate", action="store_true", help="add speech; downloads a Piper voice once")
    add("--jobs", type=int, metavar="N", help="videos to render at once (default: one per core)")
    add("--sheet", action="store_true", help="no video: a still per caption, and layout faults")
    add = parser.add_argument_group("replay my bug").add_argument
    add("--from", type=Path, dest="work", metavar="FILE", help="your script, notebook or folder")
    add("--only", metavar="ID", help="the exercise (default: the first that is wrong)")


def run(arguments: argparse.Namespace) -> int:
    course = find_course()
    if arguments.jobs is not None and arguments.jobs < 1:
        raise GradkitError(f"--jobs must be at least 1, not {arguments.jobs}.")
    folder = (arguments.out or default_folder(course)).expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise GradkitError(f"{folder} is a file. Give --out a folder.")
    if arguments.work or arguments.only is not None:
        return _replay(course, folder, arguments)
    unit_ids = _chosen(course, arguments.units)
    if arguments.sheet:
        return _make_sheets(course, unit_ids, folder)
    return _make_videos(course, unit_ids, folder, arguments)


def _chosen(course: Course, names: list[str]) -> list[str]:
    lectures = scripts(course)
    if not lectures and course.is_kit:
        raise GradkitError(
            "A learner kit has no lectures to render. Open videos/index.html.\n"
            "To replay a bug of yours, run: gradkit render --from FILE"
        )
    if not lectures:
        raise GradkitError(f"{course.root / layout.ANIMATIONS} has no script named after a unit.")
    unit_ids = list(dict.fromkeys(course.unit(name).id for name in names)) or list(lectures)
    for unit_id in unit_ids:
        if unit_id not in lectures:
            raise GradkitError(f"{unit_id} has no lecture. Choose from: {', '.join(lectures)}.")
    return unit_ids


def _make_videos(
    course: Course, unit_ids: list[str], folder: Path, arguments: argparse.Namespace
) -> int:
    from tqdm import tqdm

    from gradkit.video.batch import Job, outdated, render_all
    from gradkit.video.page import write_index

    quality = DRAFT if arguments.draft else FINAL
    jobs = outdated(course, unit_ids, folder, quality, arguments.narrate)
    for unit_id in sorted(set(unit_ids) - {job.script.stem for job in jobs}):
        print(f"{unit_id}: up to date")
    if jobs:
        require_manim()
        if arguments.narrate:
            require_piper()
    folder.mkdir(parents=True, exist_ok=True)
    progress, failures = dict.fromkeys(jobs, 0.0), 0

    def report(job: Job, seconds: float) -> None:
        progress[job] = min(seconds / job.expected_seconds, 1)
        bar.update(sum(progress.values()) - bar.n)

    with (
        tqdm(total=len(jobs), desc="Rendering", bar_format=BAR, leave=False, disable=None) as bar,
        closing(render_all(jobs, arguments.jobs or os.cpu_count() or 1, report)) as outcomes,
    ):
        for job, outcome in outcomes:
            report(job, job.expected_seconds)
            if isinstance(outcome, GradkitError):
                failures += 1
                bar.write(f"gradkit: {outcome}", file=sys.stderr)
            else:
                write_index(course, folder)
                length = f"{clock(outcome.seconds)}, {outcome.size / 1e6:.1f} MB"
                bar.write(f"{outcome.name}: {folder / outcome.movie} ({length})")
    print(f"Open {write_index(course, folder)}")
    return 2 if failures else 0


def _make_sheets(course: Course, unit_ids: list[str], folder: Path) -> int:
    require_manim()
    from gradkit.video.playback import load_lecture
    from gradkit.video.rehearsal import rehearse

    faulty = False
    for unit_id in unit_ids:
        script = scripts(course)[unit_id]
        with blaming(script):
            rehearsal = rehearse(load_lecture(script), stills=True)
        faulty |= _show_sheets(rehearsal, rehearsal.lecture_faults(course.unit_of), folder, unit_id)
    return int(faulty)


def _show_sheets(rehearsal: "Rehearsal", faults: list[str], folder: Path, name: str) -> bool:
    from gradkit.video.rehearsal import write_sheets

    print(f"{name}: {clock(rehearsal.scene.time)} long, faults: {len(faults)}")
    for line in [*faults, *write_sheets(rehearsal.stills, folder, name)]:
        print(f"  {line}")
    return bool(faults)


def _replay(course: Course, folder: Path, arguments: argparse.Namespace) -> int:
    from gradkit.judge.judge import Judge
    from gradkit.learner.replay import find_bug, replay_scene, replayable
    from gradkit.learner.work import prepared_folder
    from gradkit.source import local
    from gradkit.suite_store import SuiteStore

    if arguments.units or arguments.narrate:
        raise GradkitError("A replay takes no UNIT and no --narrate. Choose it with --only ID.")
    exercises = replayable(course, arguments.only)
    path = (arguments.work or prepared_folder(course)).expanduser()
    work = local.read_work(path)
    with Judge(SuiteStore(course)) as judge:
        judged = find_bug(judge, work, exercises)
    result, evidence = judged[0]
    if result.status == "not_attempted":
        print(f"Nothing to replay: {path} has no answer yet to {', '.join(exercises)}.")
        return 1
    if result.status == "passed":
        right = ", ".join(each.id for each, _ in judged if each.status == "passed")
        print(f"No bug to replay. Right on every public case: {right}.")
        return 0
    print(f"{result.id}: {result.message}\n")
    if evidence is None:
        print("Nothing to replay: it returns no wrong value to draw. Fix the above first.")
        return 1
    require_manim()
    scene, name = replay_scene(course, result, evidence), f"replay_{result.id}"
    folder.mkdir(parents=True, exist_ok=True)
    if arguments.sheet:
        from gradkit.video.rehearsal import rehearse

        rehearsal = rehearse(scene, stills=True)
        return int(_show_sheets(rehearsal, rehearsal.faults, folder, name))
    from gradkit.video.film import film

    print("Rendering the replay...", flush=True)
    video = film(scene, folder, name, DRAFT if arguments.draft else FINAL)
    print(f"Open {folder / video.movie} ({clock(video.seconds)})")
    return 0
