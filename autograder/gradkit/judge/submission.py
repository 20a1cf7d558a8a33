"""The judging of one submission."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from gradkit.diagnosis.failures import Explainer
from gradkit.diagnosis.wording import add_remark
from gradkit.execution.runner import WorkerLost
from gradkit.judge.context import Context
from gradkit.judge.holds import Doubts, Failure, obstacle_text
from gradkit.judge.verdict import blank_result, held_result
from gradkit.records import ExerciseResult, Hold, Note
from gradkit.records.messages import Definitions, Load
from gradkit.records.quiz import plain_spelling
from gradkit.records.submission import Submission
from gradkit.records.suite import Suite
from gradkit.source.attachments import data_files, require_room
from gradkit.source.cells import read_sources
from gradkit.source.copies import rival_modules
from gradkit.support.errors import GradkitError
from gradkit.support.printable import excerpt

_MAX_CANDIDATES = 4
_MAX_SYNTAX_NOTES = 10


class Answer(ABC):
    """One file's answer to one exercise. Each kind of exercise has a subclass in `kinds.py`."""

    def __init__(self, judging: "Judging", suite: Suite, file: str) -> None:
        self.judging = judging
        self.suite = suite
        self.file = file
        self.modules: list[str] = []  # the learner's own that it imports

    def run(self, hidden: bool) -> None:  # noqa: B027
        """Use the shared worker: first for the public part, later for the hidden one."""

    def is_attempted(self) -> bool:
        """Known once the public part has run."""
        return True

    def passes_in_public(self) -> bool:
        return True

    def changes_arguments(self) -> bool:
        """On a public case, where it must not."""
        return False

    @abstractmethod
    def result(self) -> ExerciseResult: ...

    @abstractmethod
    def failure(self, result: ExerciseResult) -> Failure:
        """Of an answer that did not pass."""


class Judging:
    def __init__(
        self,
        context: Context,
        submission: Submission,
        exercises: list[str],
        kinds: Mapping[str, type[Answer]],
    ) -> None:
        self.context = context
        self.kinds = kinds
        self.suites = [context.suites[exercise] for exercise in exercises]
        reading = read_sources(submission)
        self.written = reading.written
        self.rivals = rival_modules(submission.files)
        self.unreadable = reading.unreadable
        self.ages = submission.ages
        self.maybe_fixed = submission.maybe_fixed
        self.learner_ids = set(map(plain_spelling, (submission.learner, *submission.known_as)))
        self.notes: list[Note] = []
        course = context.course
        # Trials may call any exercise; otherwise only these files need parsing.
        wanted = {name for suite in self.suites for name in (suite.function, *suite.may_call)}
        wanted |= set(course.points) if any(suite.is_slow for suite in self.suites) else set()
        self.units = [unit.id for unit in course.settings.units]
        data = data_files(submission.attachments)
        load = Load(reading.sources, sorted(wanted), self.units, data, context.provided)
        load.course_data = {name: d for suite in self.suites for name, d in suite.data.items()}
        size = sum(map(len, load.course_data.values()))
        require_room(course.settings.limits, size, "these exercises")
        self.load = load
        self.worker = context.runner.worker(load)
        cells = {place: code for source in reading.sources for place, code in source.cells}
        self.explainer = Explainer(course.settings.limits, cells, submission.cell_names)
        self.found = Definitions({}, [])
        self.doubts = Doubts(context, submission, reading, self.found)
        self.answers: dict[tuple[str, str], Answer] = {}

    def results(self) -> list[ExerciseResult]:
        try:
            self._look_through_files()
            plans = [(suite, self._plan(suite)) for suite in self.suites]
            # Every public case comes first. A worker that has seen a hidden case could otherwise
            # print its numbers from a public one, whose output the learner is shown.
            answers = [self._answer(suite, file) for suite, files in plans for file in files]
            for answer in answers:
                answer.run(hidden=True)
            return [self._result(suite, files) for suite, files in plans]
        finally:
            self.worker.close()

    def _plan(self, suite: Suite) -> list[str]:
        """The newest hand-in that attempts an exercise decides it."""
        ages = sorted({0, *self.ages.values()})
        for age in ages if len(ages) > 1 and not suite.is_slow else ():
            files = self.candidates(suite.function, age=age)
            if any(self._answer(suite, file).is_attempted() for file in files):
                return files
        return self.candidates(suite.function)

    def candidates(self, function: str, near: str = "", age: int | None = None) -> list[str]:
        """The files whose definition of `function` may be the answer: of `age`, or the newest."""
        found = self.found.definitions.get(function, [])
        written = [each.file for each in found if each.kind in ("function", "broken")]
        for files in (written, [each.file for each in found if each.kind == "assignment"]):
            if near in files:
                return [near]
            # A copy pasted into another unit's file is a helper there, not a rival.
            own = [file for file in files if self._may_answer(function, file)]
            if not own and not any(self._may_answer(function, file) for file in written):
                own = files
            if own := [file for file in own if age in (None, self.ages.get(file, 0))]:
                return sorted(self._newest(own), key=lambda file: not self._is_home(function, file))
        return []

    def _may_answer(self, function: str, file: str) -> bool:
        return self._is_home(function, file) or not any(unit in file for unit in self.units)

    def _newest(self, files: list[str]) -> list[str]:
        age = min((self.ages.get(file, 0) for file in files), default=0)
        return [file for file in files if self.ages.get(file, 0) == age]

    def _is_home(self, function: str, file: str) -> bool:
        unit = self.context.course.unit_of.get(function)
        return unit is not None and unit.id in file

    def passes(self, exercise: str, near: str, keeping_arguments: bool = False) -> bool:
        files = self.candidates(exercise, near)
        if not files:
            return False
        answer = self._answer(self.context.suites[exercise], files[0])
        return answer.passes_in_public() and not (keeping_arguments and answer.changes_arguments())

    def _look_through_files(self) -> None:
        try:
            self.found = self.doubts.found = self.worker.start()
        except WorkerLost:
            self.unreadable.append(Note("The files are too large or too deeply nested to parse."))
        for problem in self.found.problems[:_MAX_SYNTAX_NOTES]:
            text = excerpt(f"{problem.place}: syntax error ({problem.text}).")
            self.notes.append(Note(text, file=problem.place.file))

    def _answer(self, suite: Suite, file: str) -> Answer:
        """With its public part run."""
        if (suite.id, file) not in self.answers:
            answer = self.kinds[suite.kind](self, suite, file)
            answer.run(hidden=False)
            self.answers[suite.id, file] = answer
        return self.answers[suite.id, file]

    def _result(self, suite: Suite, files: list[str]) -> ExerciseResult:
        result = self._chosen(suite, files)
        if result.is_done or result.status == "could_not_grade":
            return result
        if result.status == "not_attempted":
            doubt, seen = self.doubts.about_missing(suite, result), ""
        else:
            failure = self.answers[suite.id, result.file].failure(result)
            doubt, seen = self.doubts.about_failure(suite, result, failure), result.message
            if not doubt and failure.obstacle and failure.obstacle.kind == "rebound":
                add_remark(result, obstacle_text(failure.obstacle))
        if doubt is None:
            return result
        held = held_result(suite, doubt.hold, f"{doubt.text}\n{seen}".rstrip())
        held.file, held.stalled = result.file, result.stalled
        return held

    def _chosen(self, suite: Suite, files: list[str]) -> ExerciseResult:
        if suite.is_slow and len(files) > _MAX_CANDIDATES:
            return self._competing(suite, files[0], f"{len(files)} files define it")
        results = [self._result_in(suite, file) for file in files]
        results = [result for result in results if result.status != "not_attempted"] or results
        if not results:
            return self._absent(suite)
        if len(results) > 1:
            results.sort(key=lambda result: self._is_obstructed(suite, result), reverse=True)
        if len({result.score for result in results}) > 1:
            listed = ", ".join(f"{each.file} earns {each.score or 0:g}" for each in results)
            best = max(results, key=lambda result: result.score or 0)
            homes = [each for each in results if self._is_home(suite.function, each.file)]
            if homes != [best]:
                return self._competing(suite, best.file, listed)
            text = excerpt(f"`{suite.function}` is taken from {best.file}: {listed}.")
            self.notes.append(Note(text, suite.id))
        if results[0].status != "passed" and (versions := self._rival_helpers(results[0])):
            return self._competing(
                suite, versions[0], f"its import may mean {' or '.join(versions)}"
            )
        return results[0]

    def _is_obstructed(self, suite: Suite, result: ExerciseResult) -> bool:
        """Of two answers that earn the same, the one that might have earned more decides."""
        has_failed = result.status in ("failed", "error", "timeout")
        return has_failed and bool(self.answers[suite.id, result.file].failure(result).obstacle)

    def _rival_helpers(self, result: ExerciseResult) -> list[str]:
        """A unit's versions are no helpers: a wrong prerequisite is replaced anyway."""
        answer = self.answers.get((result.id, result.file))
        helpers = set(answer.modules if answer else ()) - set(self.units)
        versions = (self._newest(self.rivals.get(name, [])) for name in sorted(helpers))
        return [path for paths in versions if len(paths) > 1 for path in paths]

    def _competing(self, suite: Suite, file: str, how: str) -> ExerciseResult:
        message = excerpt(f"Several files compete for `{suite.function}`: {how}. Keep only one.")
        self.notes.append(Note(message, suite.id))
        return held_result(suite, Hold("competing_files", file), message)

    def _absent(self, suite: Suite) -> ExerciseResult:
        stubs = self.found.definitions.get(suite.function, [])
        message = "Not written yet." if stubs else f"No function `{suite.function}` was found."
        result = blank_result(suite, "not_attempted", message)
        result.file = stubs[0].file if stubs else ""
        return result

    def _result_in(self, suite: Suite, file: str) -> ExerciseResult:
        try:
            result = self._answer(suite, file).result()
        except GradkitError:
            raise
        except Exception as error:  # our fault, or the course's: never the learner's zero
            fault = f"The grader failed on this exercise ({type(error).__name__})."
            self.notes.append(Note(f"{suite.id}: {fault} {excerpt(str(error), 200)}", suite.id))
            result = held_result(suite, Hold("grader_fault", file), fault)
        result.file = file
        return result
