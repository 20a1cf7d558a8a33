"""Puts training last, and spares it where another attempt of that learner has the same code."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from typing import NamedTuple

from sqlalchemy import select

from gradkit.authoring.materials import public_checks_named
from gradkit.execution.runner import WorkerLost
from gradkit.gradebook import Gradebook, results, work
from gradkit.gradebook.book import among
from gradkit.gradebook.layers import unwrapped
from gradkit.gradebook.schema import works
from gradkit.grading.batch import JudgeSetup
from gradkit.grading.earlier_work import with_earlier_work
from gradkit.judge.judge import Judge
from gradkit.records import ExerciseResult
from gradkit.records.messages import Load
from gradkit.records.submission import Submission
from gradkit.source.attachments import data_files
from gradkit.source.cells import read_sources
from gradkit.source.definitions import quoted_words
from gradkit.suite_store import SuiteStore

Wanted = Mapping[int, list[str]]  # exercises by work id


class Rounds(NamedTuple):
    quick: Wanted  # with the trials whose results are known
    training: Wanted
    repeats: Wanted  # each has the same code as a trial in `training`


class _Key(NamedTuple):
    learner_id: int  # so that no result can ever reach another learner
    exercise: str
    code: str


class Training:
    def __init__(self, book: Gradebook, setup: JudgeSetup, wanted: Wanted) -> None:
        self._book, self._suites, self._wanted = book, setup.suites, wanted
        named = {each for names in wanted.values() for each in names}
        self._trials = [e for e in book.course.points if e in named and self._suites[e].is_slow]
        self._functions = {e: _may_call(self._suites, e, self._trials) for e in self._trials}
        self._keys: dict[int, dict[str, _Key]] = defaultdict(dict)
        self._beneath: dict[int, list[int]] = {}
        self._known: dict[_Key, ExerciseResult] = {}
        if comparable := list(self._comparable()):
            with setup.judge() as judge:
                for learner_id, work_id in comparable:
                    with suppress(work.NoSuchAttempt, WorkerLost):  # it is then simply trained
                        self._look_at(judge, learner_id, work_id)

    def rounds(self) -> Rounds:
        quick, training, repeats = (defaultdict[int, list[str]](list) for _ in Rounds._fields)
        begun = set()
        for work_id, exercises in self._wanted.items():
            for exercise in exercises:
                key = self._keys[work_id].get(exercise)
                if exercise not in self._trials or key in self._known:
                    quick[work_id].append(exercise)
                else:
                    (repeats if key and key in begun else training)[work_id].append(exercise)
                    begun.add(key)
        return Rounds(quick, training, repeats)

    def known(self, work_id: int, beneath: list[int]) -> dict[str, ExerciseResult]:
        keys = self._keys_of(work_id, beneath).values()
        return {key.exercise: self._known[key] for key in keys if key in self._known}

    def note(self, work_id: int, beneath: list[int], judged: list[ExerciseResult]) -> None:
        """A crash is not kept: it names a line, which may have moved."""
        keys = self._keys_of(work_id, beneath)
        for result in (each for each in judged if each.id in keys and not each.stalled):
            suite = self._suites[result.id]
            is_current = (result.version, result.max_score) == (suite.version, suite.points)
            if is_current and result.status in ("passed", "failed", "timeout"):
                self._known.setdefault(keys[result.id], result)

    def _keys_of(self, work_id: int, beneath: list[int]) -> dict[str, _Key]:
        """None, if the work has been laid over other files since it was looked at."""
        return self._keys[work_id] if self._beneath.get(work_id) == beneath else {}

    def _comparable(self) -> Iterator[tuple[int, int]]:
        """The works with trials, of those learners who have several."""
        waiting = {w for w, names in self._wanted.items() if set(names) & set(self._trials)}
        if not waiting:
            return
        owners = select(works.c.learner_id).where(among(works.c.id, waiting))
        query = select(*works.c["id", "learner_id"]).where(works.c.learner_id.in_(owners))
        with self._book.reading() as db:
            owner_of = dict[int, int](db.execute(query.order_by(works.c.id)).all())
        judged, theirs = results.outcomes_of(self._book, owner_of), defaultdict(list)
        for work_id, learner_id in owner_of.items():
            if work_id in waiting or judged[work_id].keys() & set(self._trials):
                theirs[learner_id].append((learner_id, work_id))
        yield from (each for several in theirs.values() if len(several) > 1 for each in several)

    def _look_at(self, judge: Judge, learner_id: int, work_id: int) -> None:
        state, beneath = work.state_of(self._book, work_id)
        exercises = self._wanted.get(work_id, self._trials)
        whole = with_earlier_work(self._book, work_id, state, exercises)
        self._beneath[work_id] = beneath
        for exercise, code in _fingerprints(judge, unwrapped(whole), self._functions).items():
            self._keys[work_id][exercise] = _Key(learner_id, exercise, code)
        if whole.files == state.files:  # what it took from other assignments may have changed
            stored = results.result_of(self._book, work_id, self._trials)
            self.note(work_id, beneath, stored.exercises)


def _may_call(suites: SuiteStore, trial: str, trials: Collection[str]) -> list[str]:
    """The functions of every earlier quick exercise, and of any that the trial's code names."""
    suite, order = suites[trial], list(suites.course.points)
    paths = public_checks_named(suites.course, suite.trial).values()
    text = "\n".join(path.read_text("utf-8-sig") for path in paths)
    earlier = set(order[: order.index(trial)]).difference(trials)
    named = set(quoted_words(text)) & {*order, *(suites[each].function for each in trials)}
    return sorted({suite.function, *suite.may_call, *earlier, *named})


def _fingerprints(
    judge: Judge, submission: Submission, functions: dict[str, list[str]]
) -> dict[str, str]:
    """From a worker that parses the files, and ends without having run any of them."""
    names = sorted(set[str]().union(*functions.values()))
    units = [unit.id for unit in judge.course.settings.units]
    sources, data = read_sources(submission).sources, data_files(submission.attachments)
    load = Load(sources, names, units, data, judge.provided, fingerprinted=functions)
    with closing(judge.runner.worker(load)) as worker:
        found = worker.start()

    def ages_of_rivals(name: str) -> list[int]:
        """They decide which file's definition is called."""
        files = [each.file for each in found.definitions[name] if each.kind != "stub"]
        return [submission.ages.get(file, 0) for file in files] if len(files) > 1 else []

    return {
        trial: repr([code, *map(ages_of_rivals, functions[trial])])
        for trial, code in found.fingerprints.items()
    }
