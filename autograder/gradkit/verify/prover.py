"""Hands the judge answers whose verdict is known, and reports where it disagrees."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from gradkit.authoring import Mistake
from gradkit.authoring.data_files import beside_its_data
from gradkit.authoring.known_mistakes import outcome_of
from gradkit.authoring.recorder import checks_of, record, reference_of
from gradkit.authoring.standalone import as_module, as_source
from gradkit.authoring.stubs import stub_files
from gradkit.authoring.variations import portable
from gradkit.content import public_check
from gradkit.course import Course
from gradkit.diagnosis.naming import can_be_named
from gradkit.judge.compare import examine
from gradkit.judge.judge import Judge
from gradkit.judge.scoring import BANDS
from gradkit.judge.verdict import marks
from gradkit.records import ExerciseResult
from gradkit.records.messages import Returned
from gradkit.records.submission import Submission
from gradkit.records.suite import Case, Suite
from gradkit.suite_store import SuiteStore
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.verify.mutants import mutants
from gradkit.verify.questions import question_problems

_FURTHER_SEEDS = 10
_provers: dict[Path, "Prover"] = {}


class Proof(NamedTuple):
    problems: list[str]
    counts: Counter[str]  # of the answers tried, by kind
    unchanged_mutants: list[str]


def prove(course: Course, seeds: int, mutate: bool, exercise: str) -> Proof:
    """A task for a pool. Each process keeps one prover, whose workers end when it does."""
    if course.root not in _provers:
        _provers[course.root] = Prover(course)
    return _provers[course.root].prove(exercise, seeds, mutate)


class Prover:
    def __init__(self, course: Course) -> None:
        self.course = course
        self.suites = SuiteStore(course, _secret(0), cached=False)
        self.judge = Judge(self.suites)
        self.counts: Counter[str] = Counter()
        self.unchanged_mutants: list[str] = []
        paths = layout.solution_files(course.root)
        self.solutions = {path.name: path.read_bytes() for path in paths}

    def close(self) -> None:
        self.judge.close()

    def prove(self, exercise: str, seeds: int, mutate: bool) -> Proof:
        self.counts, self.unchanged_mutants, found = Counter(), [], []
        try:
            for problem in self.problems(exercise, seeds, mutate):
                found.append(f"{exercise}: {problem}")
        except GradkitError as error:
            found.append(str(error))
        return Proof(found, self.counts, self.unchanged_mutants)

    def problems(self, exercise: str, seeds: int, mutate: bool) -> Iterator[str]:
        suite = record(self.course, exercise, _secret(0))
        yield from self._stub_fails(suite)
        if suite.quiz:
            with beside_its_data(self.course, suite):
                solved = reference_of(self.course, checks_of(self.course, exercise))()
            self.counts.update(solutions=1, mistakes=len(suite.mistakes))
            yield from question_problems(suite, solved, self.solutions, self._verdict)
            return
        yield from self._right_answers_pass(suite, seeds if suite.cases else 1)
        if suite.cases:
            yield from self._mistakes_are_named(suite)
            yield from self._public_answers_earn_nothing(suite)
            yield from self._mutants_are_caught(suite) if mutate else ()

    def _verdict(
        self, suite: Suite, files: dict[str, bytes] | str, learner: str = "verify"
    ) -> ExerciseResult:
        self.suites.loaded[suite.id] = suite
        files = {"answer.py": files.encode()} if isinstance(files, str) else files
        return self.judge.judge(Submission(learner, files), [suite.id]).exercises[0]

    def _reseeded(self, suite: Suite, seed: int) -> Suite:
        return record(self.course, suite.id, _secret(seed)) if seed else suite

    def _stub_fails(self, suite: Suite) -> Iterator[str]:
        stubs = stub_files(self.course, [self.course.unit_of[suite.id].id])
        result = self._verdict(suite, {path.name: text.encode() for path, text in stubs.items()})
        self.counts["stubs"] += 1
        if result.status != "not_attempted":
            yield f"its stub is judged {result.status}: put the whole body between the markers."

    def _right_answers_pass(self, suite: Suite, seeds: int) -> Iterator[str]:
        answers: dict[str, dict[str, bytes] | str] = {"the solution": self.solutions}
        for number, variant in enumerate(checks_of(self.course, suite.id).variants, start=1):
            answers[f"variant {number} ({variant.__name__})"] = as_source(variant, suite.function)
        self.counts["solutions"] += 1
        self.counts["variants"] += len(answers) - 1
        for seed in range(seeds):
            reseeded = self._reseeded(suite, seed)
            for name, files in list(answers.items()):
                result = self._verdict(reseeded, files)
                if result.status != "passed":
                    del answers[name]
                    yield f"{name} is rejected on seed {seed}:\n{result.message}"

    def _mistakes_are_named(self, suite: Suite) -> Iterator[str]:
        public = portable(self.course, record(self.course, suite.id, None))
        families = checks_of(self.course, suite.id).families
        for family, positions in zip(families, suite.families, strict=True):
            source_with = partial(as_source, family.function, suite.function, family.mistakes)
            if "" not in family.mistakes and self._verdict(suite, source_with()).status != "passed":
                yield f"{family.function.__name__} is wrong even with every flag off."
                continue
            for position, (flag, mistake) in zip(positions, family.mistakes.items(), strict=True):
                self.counts["mistakes"] += 1
                # A crash or zeros prove nothing, so such a mistake need only be caught.
                allowed = [[mistake.id]]
                if not can_be_named(public, position, Case.recall):
                    self.counts["mistakes described"] += 1
                    allowed.append([])
                source = source_with([flag])
                for cases, where in ((suite, "all cases"), (public, "the public cases")):
                    result = self._verdict(cases, source)
                    if result.status == "passed":
                        yield f"the mistake {mistake.id} is not caught by {where}."
                    elif result.mistakes not in allowed:
                        named = ", ".join(result.mistakes) or "nothing"
                        yield f"on {where}, {mistake.id} is named as {named}:\n{result.message}"
                    elif problem := _outside_band(mistake, result):
                        yield f"on {where}, {problem}"
                    else:
                        continue
                    break

    def _public_answers_earn_nothing(self, suite: Suite) -> Iterator[str]:
        reference = reference_of(self.course, checks_of(self.course, suite.id))
        find_measure = partial(public_check, self.course)
        for public in (case for case in suite.cases if not (case.hidden or case.raises)):
            with beside_its_data(self.course, suite):
                replayed = outcome_of(reference, public)
            assert isinstance(replayed, Returned)
            hidden = [case for case in suite.cases if case.hidden and case.idea == public.idea]
            if all(examine(suite, case, replayed, find_measure).passed for case in hidden):
                yield f'the public answer to "{public.idea}" also passes its hidden cases.'

    def _mutants_are_caught(self, suite: Suite) -> Iterator[str]:
        """A mutant that passes the hidden cases is a fault if cases from other seeds catch it."""
        reference = reference_of(self.course, checks_of(self.course, suite.id))
        hidden = [case for case in suite.cases if case.hidden]
        hidden_only = msgspec.structs.replace(suite, cases=hidden, needs=(), families=[])
        further: list[Suite] = []
        other_exercises = self.course.points.keys() - {suite.function}
        for mutant in mutants(as_module(reference, suite.function), other_exercises):
            self.counts["mutants"] += 1
            if self._verdict(hidden_only, mutant.source).status != "passed":
                self.counts["mutants caught"] += 1
                continue
            further = further or [self._reseeded(suite, n + 1) for n in range(_FURTHER_SEEDS)]
            if all(self._verdict(each, mutant.source).status == "passed" for each in further):
                self.unchanged_mutants.append(f"{suite.id}: {mutant.change}")
            else:
                yield f"the hidden cases miss the mutation {mutant.change}"


def _outside_band(mistake: Mistake, result: ExerciseResult) -> str:
    """Says so if a mistake's score does not fit its severity. Without one, any score will do."""
    if mistake.severity is None or not result.max_score:
        return ""
    low, high = BANDS[mistake.severity]
    score, points = result.score or 0, result.max_score
    if marks(points, low) <= score <= marks(points, high):
        return ""
    return (
        f'{mistake.id} earns {score / points:.0%}, but "{mistake.severity}" means {low:.0%} to '
        f"{high:.0%}. Check its severity, and the roles of the ideas that it gets right."
    )


def _secret(seed: int) -> bytes:
    return f"verify {seed}".encode()
