"""The judging of one submission."""

from collections.abc import Callable

from gradkit.copies import rival_modules
from gradkit.errors import GradkitError
from gradkit.judge.attempt import Attempt
from gradkit.judge.client import Worker, WorkerLost
from gradkit.judge.court import Court
from gradkit.judge.failures import Explainer
from gradkit.judge.verdict import blank_result, conclude, fix_first_text
from gradkit.printable import excerpt
from gradkit.protocol import Load, Survey
from gradkit.records import ExerciseResult
from gradkit.sources import read_sources
from gradkit.submission import Submission
from gradkit.suite import Suite

_MAX_CANDIDATES = 4
_MAX_SYNTAX_NOTES = 10


class Hearing:
    def __init__(
        self,
        court: Court,
        submission: Submission,
        exercises: list[str],
        run_trial: Callable[["Hearing", Suite, str], ExerciseResult],
    ) -> None:
        self.court = court
        self.run_trial = run_trial
        self.suites = [court.suites[exercise] for exercise in exercises]
        reading = read_sources(submission)
        self.written = reading.written
        self.rivals = rival_modules(submission.files)
        self.unreadable = list(reading.unreadable)
        self.notes: list[str] = []
        course = court.course
        # Trials may call any exercise; otherwise only these files need parsing.
        wanted = {name for suite in self.suites for name in (suite.function, *suite.may_call)}
        wanted |= set(course.points) if any(suite.trial for suite in self.suites) else set()
        load = Load(reading.sources, sorted(wanted), [unit.id for unit in course.settings.units])
        self.worker = Worker(court.launcher, court.watchdog, load)
        cells = {place: code for source in reading.sources for place, code in source.cells}
        self.explainer = Explainer(course.settings.limits, cells)
        self.survey = Survey({}, [])
        self.attempts: dict[tuple[str, str], Attempt] = {}

    def hear(self) -> list[ExerciseResult]:
        try:
            self._look_through_files()
            plans = [(suite, self.candidates(suite.function)) for suite in self.suites]
            # Every public case comes first. A worker that has seen a hidden case could otherwise
            # print its numbers from a public one, whose output the learner is shown.
            attempts = [self._attempt(suite, file) for suite, files in plans for file in files]
            for attempt in attempts:
                attempt.run(hidden=True)
            return [self._result(suite, files) for suite, files in plans]
        finally:
            self.worker.close()

    def candidates(self, function: str, near: str = "") -> list[str]:
        """The files whose definition of `function` may be the answer."""
        found = self.survey.definitions.get(function, [])
        units = [unit.id for unit in self.court.course.settings.units]
        for kinds in (("function", "broken"), ("assignment",)):
            files = [each.file for each in found if each.kind in kinds]
            if near in files:
                return [near]
            if files:
                # A copy pasted into another unit's file is a helper there, not a rival.
                home = [file for file in files if self._is_home(function, file)]
                others = [file for file in files if not any(unit in file for unit in units)]
                return home + others or files
        return []

    def _is_home(self, function: str, file: str) -> bool:
        unit = self.court.course.unit_of.get(function)
        return unit is not None and unit.id in file

    def passes(self, exercise: str, near: str) -> bool:
        files = self.candidates(exercise, near)
        if not files:
            return False
        findings = self._attempt(self.court.suites[exercise], files[0]).findings
        return all(finding.passed for finding in findings if not finding.case.hidden)

    def _look_through_files(self) -> None:
        try:
            self.survey = self.worker.start()
        except WorkerLost:
            self.unreadable.append("The files are too large or too deeply nested to parse.")
        for problem in self.survey.problems[:_MAX_SYNTAX_NOTES]:
            note = f"{problem.place}, line {problem.line}: syntax error ({problem.text})."
            self.notes.append(excerpt(note))

    def _attempt(self, suite: Suite, file: str) -> Attempt:
        """With its public cases run."""
        if (suite.id, file) not in self.attempts:
            court = self.court
            attempt = Attempt(suite, file, self.worker, court.lender, court.suites.public_check)
            attempt.run(hidden=False)
            self.attempts[suite.id, file] = attempt
        return self.attempts[suite.id, file]

    def _result(self, suite: Suite, files: list[str]) -> ExerciseResult:
        if suite.trial and len(files) > _MAX_CANDIDATES:
            return self._competing(suite, f"{len(files)} files define it")
        results = [self._result_in(suite, file) for file in files]
        results = [result for result in results if result.status != "not_attempted"] or results
        if not results:
            return self._absent(suite)
        if len({result.score for result in results}) > 1:
            listed = ", ".join(f"{each.file} earns {each.score or 0:g}" for each in results)
            best = max(results, key=lambda result: result.score or 0)
            homes = [each for each in results if self._is_home(suite.function, each.file)]
            if homes != [best]:
                return self._competing(suite, listed)
            self.notes.append(excerpt(f"`{suite.function}` is taken from {best.file}: {listed}."))
        if results[0].status != "passed" and (versions := self._rival_helpers(results[0])):
            return self._competing(suite, f"its import may mean {' or '.join(versions)}")
        return results[0]

    def _rival_helpers(self, result: ExerciseResult) -> list[str]:
        """A unit's versions are no helpers: a wrong prerequisite is replaced anyway."""
        attempt = self.attempts.get((result.id, result.file))
        helpers = set(attempt.modules if attempt else ()) - set(self.worker.load.units)
        return [path for name in sorted(helpers) for path in self.rivals.get(name, ())]

    def _competing(self, suite: Suite, how: str) -> ExerciseResult:
        message = excerpt(f"Several files compete for `{suite.function}`: {how}. Keep only one.")
        self.notes.append(message)
        return blank_result(suite, "could_not_grade", message)

    def _absent(self, suite: Suite) -> ExerciseResult:
        if self.unreadable:
            reason = " ".join(self.unreadable)
            message = f"No answer was found, but it may be in a file that cannot be read. {reason}"
            return blank_result(suite, "could_not_grade", excerpt(message))
        stubs = self.survey.definitions.get(suite.function, [])
        message = "Not written yet." if stubs else f"No function `{suite.function}` was found."
        result = blank_result(suite, "not_attempted", message)
        result.file = stubs[0].file if stubs else ""
        return result

    def _result_in(self, suite: Suite, file: str) -> ExerciseResult:
        try:
            result = self._conclude(suite, file)
        except GradkitError:
            raise
        except Exception as error:  # our fault, or the course's: never the learner's zero
            fault = f"The grader failed on this exercise ({type(error).__name__})."
            self.notes.append(f"{suite.id}: {fault} {excerpt(str(error), 200)}")
            result = blank_result(suite, "could_not_grade", fault)
        result.file = file
        return result

    def _conclude(self, suite: Suite, file: str) -> ExerciseResult:
        if suite.trial:
            return self.run_trial(self, suite, file)
        attempt = self._attempt(suite, file)
        if attempt.is_unwritten:
            return blank_result(suite, "not_attempted", "Not written yet.")
        result = conclude(suite, attempt.findings, self.explainer, self.court.suites.predictor)
        if attempt.borrowed:
            names = ", ".join(f"`{name}`" for name in attempt.lendable)
            note = f"Judged with the course's own {names}, so that one mistake costs once."
            result.message = f"{result.message}\n{note}".lstrip()
        if result.status != "passed":
            self._blame_prerequisites(result, attempt)
        return result

    def _blame_prerequisites(self, result: ExerciseResult, attempt: Attempt) -> None:
        """Where no reference was lent, any diagnosis might really be the prerequisite's."""
        lent = attempt.lendable if self.court.lender else ()
        own = [name for name in attempt.uses if name not in lent]
        result.fix_first = [name for name in own if not self.passes(name, attempt.file)]
        if result.fix_first:
            result.message = fix_first_text(result.fix_first, result.id)
            result.mistakes, result.diagnoses, result.example = [], [], None
            for idea in result.ideas:
                idea.message = "" if idea.passed else result.message
