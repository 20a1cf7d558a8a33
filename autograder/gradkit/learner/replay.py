"""Finds a learner's bug to replay, and the course's scene that draws it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gradkit.course import Course
from gradkit.judge.evidence import Evidence, Judged, judge_with_evidence
from gradkit.judge.judge import Judge
from gradkit.learner.work import edited, module_of, with_imports
from gradkit.records import ExerciseResult
from gradkit.records.submission import Submission
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.video.sources import replay_scripts


def replayable(course: Course, only: str | None) -> list[str]:
    """The exercises that `--only` names, or without it all that have a replay."""
    scripts = replay_scripts(course)
    if not scripts:
        raise GradkitError(
            f"No exercise of this {'kit' if course.is_kit else 'course'} has a replay."
        )
    chosen = list(scripts) if only is None else course.select(only)
    for exercise in chosen:
        if exercise not in scripts:
            raise GradkitError(
                f"{exercise} has no replay. These have one: {', '.join(scripts)}.\n"
                f"For feedback on it, run: gradkit check --only {exercise}"
            )
    return chosen


def find_bug(judge: Judge, work: Submission, exercises: list[str]) -> list[Judged]:
    """Wrong values come first, then other failures, then right answers, then unwritten ones."""
    course = judge.course
    files = with_imports(course, work.files, map(module_of, edited(course, work.files)))

    def rank(judged: Judged) -> tuple[bool, ...]:
        result, evidence = judged
        status = result.status
        return status == "not_attempted", status == "passed", not evidence, bool(result.fix_first)

    return sorted(judge_with_evidence(judge, Submission(work.learner, files), exercises), key=rank)


def replay_scene(course: Course, result: ExerciseResult, evidence: Evidence) -> Callable[..., Any]:
    """A lecture, ready to film or rehearse."""
    from gradkit.video.playback import load_lecture

    animations = course.root / layout.ANIMATIONS
    return partial(load_lecture(replay_scripts(course)[result.id], animations), result, evidence)
