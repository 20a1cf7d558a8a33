"""`check(softmax)` in a notebook: judges the function as it is in the running kernel."""

import atexit
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from gradkit.course import Course, find_course
from gradkit.diagnosis.slips import with_suspects
from gradkit.diagnosis.wording import add_remark
from gradkit.learner.checker import Checker
from gradkit.learner.snapshot import NoOrigin, Snapshot
from gradkit.learner.videos import videos_for
from gradkit.learner.work import module_of, prepared_folder, with_imports
from gradkit.records import ExerciseResult, Place, Remark
from gradkit.records.submission import Submission
from gradkit.records.suite import Suite
from gradkit.report.terminal import result_text, suspects_text
from gradkit.source.definitions import imported_modules
from gradkit.source.local import read_work
from gradkit.support.errors import GradkitError, unknown
from gradkit.video.catalogue import Link

_idle: list[Checker] = []  # kept between calls, since starting one takes longer than checking


def check(exercise: Callable[..., Any] | str) -> None:
    """Judge a function, such as `check(softmax)`, or an exercise by its id, and show the result."""
    namespace = sys._getframe(1).f_globals
    course = find_course()
    with _checker_for(course) as checker:
        suite = checker.suites[_exercise_id(course, exercise, namespace)]
        if not isinstance(exercise, str) and namespace.get(suite.function) is not exercise:
            namespace = getattr(inspect.unwrap(exercise), "__globals__", namespace)
        works = _live_works(course, suite, namespace)
        results = (checker.check(work, [suite.id], trials="rerun").exercises[0] for work in works)
        for result in results:
            if result.is_done:
                break
        video = videos_for(checker.suites, [result]).get(suite.id)
        if suite.hints and result.may_be_located:
            add_remark(result, f"For a hint, run `!gradkit hint {suite.id}` in a cell.")
        _display(result, video, partial(checker.suspects, result))


@contextmanager
def _checker_for(course: Course) -> Iterator[Checker]:
    if _idle and (_idle[0].course.root, _idle[0].course.settings) != (course.root, course.settings):
        _close_idle()
    checker = _idle.pop() if _idle else Checker(course)
    checker.suites.loaded.clear()  # an update may have brought other cases
    try:
        yield checker
    except BaseException:  # an interrupt can leave it halfway through an exchange
        checker.close()
        raise
    _idle.append(checker)


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _exercise_id(course: Course, exercise: Any, namespace: dict[str, Any]) -> str:
    if isinstance(exercise, str):
        names = [exercise]
    elif callable(exercise):
        own_name = getattr(exercise, "__name__", "")
        bound = [name for name in course.points if namespace.get(name) is exercise]
        names = [own_name] if own_name in bound else [*bound, own_name]
    else:
        raise GradkitError("Give check the function itself, without calling it: check(softmax).")
    if names[0] not in course.points:
        raise unknown("exercise", names[0], course.points)
    return names[0]


def _live_works(course: Course, suite: Suite, namespace: dict[str, Any]) -> Iterator[Submission]:
    """The function as it is now. Where that may miss something, also all cells run so far."""
    saved = read_work(prepared_folder(course))
    modules = set(map(module_of, saved.files))
    if namespace.get("__name__") in modules:  # it was imported, so the saved file is the answer
        yield replace(saved, files=with_imports(course, saved.files, [namespace["__name__"]]))
        return
    live = f"{course.unit_of[suite.id].id}-live.ipynb"

    def work_of(cells: list[tuple[str, str]]) -> Submission:
        data = msgspec.json.encode({"cells": [{"source": code} for _, code in cells]})
        names = {Place(live, number): name for number, (name, _) in enumerate(cells, start=1)}
        files = {**with_imports(course, saved.files, imported_modules(data)), live: data}
        return replace(saved, files=files, cell_names=names)

    snapshot = Snapshot(namespace, modules, [unit.id for unit in course.settings.units])
    others = course.points if suite.is_slow else ()  # a trial may call other exercises
    try:
        for name in [suite.function, *(each for each in others if callable(namespace.get(each)))]:
            snapshot.add(name)
    except NoOrigin:
        snapshot.is_exact = False
    else:
        yield work_of([(f"the cell of `{name}`", code) for name, code in snapshot.cells])
    if not snapshot.is_exact:
        yield work_of([(f"In [{n}]", code) for n, code in enumerate(snapshot.history, start=1)])


def _display(
    result: ExerciseResult, video: Link | None, find_suspects: Callable[[], list[Remark]]
) -> None:
    """The verdict is shown at once, and the faulty line is added when it has been found."""
    ipython = sys.modules.get("IPython")
    if ipython is None or ipython.get_ipython() is None:
        print(result_text(result), flush=True)
        if suspects := find_suspects():
            print(suspects_text(result, suspects))
        return
    from IPython.display import display

    from gradkit.report.page import render_card

    def forms(shown: ExerciseResult) -> dict[str, str]:
        return {"text/html": render_card(shown, video), "text/plain": result_text(shown)}

    card = display(forms(result), raw=True, display_id=True)
    if suspects := find_suspects():
        card.update(forms(with_suspects(result, suspects)), raw=True)
