"""A question with a secret answer. Without the key, only the form of the answer is checked."""

from typing import Any

from msgspec.structs import replace

from gradkit.diagnosis.examples import show
from gradkit.diagnosis.failures import UNWRITTEN
from gradkit.diagnosis.wording import add_remark, explain
from gradkit.judge.cases import CaseRun
from gradkit.judge.compare import Finding, as_leaf, examine, incomparable
from gradkit.judge.holds import Failure
from gradkit.judge.replies import Unclear, is_blank, learner_and_answer, standard_form
from gradkit.judge.submission import Answer, Judging
from gradkit.judge.verdict import blank_result, held_result
from gradkit.records import ExerciseResult, Explanation, Hold, Point, Status, wire
from gradkit.records.messages import Invocation, Raised, Returned
from gradkit.records.quiz import Key, plain_spelling
from gradkit.records.suite import ANSWER, Case, Suite
from gradkit.support.printable import excerpt

_NO_ARGUMENTS = Invocation(wire.pack(()), 2**20)


def case_of(answers: list[bytes]) -> Case:
    return Case(ANSWER, False, _NO_ARGUMENTS, answers)


class QuestionAnswer(Answer):
    """A function of no arguments. The worker is sent nothing but the request to call it."""

    def __init__(self, judging: Judging, suite: Suite, file: str) -> None:
        super().__init__(judging, suite, file)
        assert suite.quiz
        self.quiz = suite.quiz
        # No answer matches this, so what is read has always come from a real run of the file.
        self.cases = self._run_against([wire.pack(wire.Thrown(""))])
        self.modules = self.cases.modules

    def _run_against(self, answers: list[bytes]) -> CaseRun:
        suite = replace(self.suite, cases=[case_of(answers)])
        cases = CaseRun(suite, self.file, self.judging.worker, self.judging.context)
        cases.run(hidden=False)
        return cases

    @property
    def _finding(self) -> Finding:
        return self.cases.findings[0]

    def is_attempted(self) -> bool:
        outcome, value = self._finding.outcome, self._finding.result
        if self.quiz.numbers and isinstance(value, list | tuple) and len(value) == 2:
            value = value[1]
        return not (isinstance(outcome, Returned) and is_blank(value))

    def result(self) -> ExerciseResult:
        finding = self._finding
        try:
            if not isinstance(finding.outcome, Returned):
                raise Unclear(self._crash_text())
            if is_blank(finding.result):
                return blank_result(self.suite, "not_attempted", "Not written yet.")
            learner, given = learner_and_answer(self.quiz, finding.result)
            if is_blank(given):
                return self._told("not_attempted", learner, "Put your answer in place of `None`.")
            answer = standard_form(self.quiz, given)
            if what := incomparable(answer):
                raise Unclear(f"It returns {what}, which cannot be compared.")
        except Unclear as unclear:
            return self._unclear(str(unclear))
        shown = excerpt(answer if self.quiz.form == "choice" else show(answer), 200)
        if not self.quiz.keys:
            text = f"Your answer is {shown}. It is marked only once you hand it in."
            return self._told("answered", learner, text)
        return self._marked(learner, answer, shown)

    def _crash_text(self) -> str:
        outcome = self._finding.outcome
        assert not isinstance(outcome, Returned)
        is_no_function = isinstance(outcome, Raised) and outcome.kind in UNWRITTEN
        if is_no_function and self.cases.is_unwritten:
            return f"Keep the line `def {self.suite.function}():`, and return your answer below it."
        return self.judging.explainer.explain(outcome, hidden=False)

    def _unclear(self, text: str) -> ExerciseResult:
        """The question is not about Python, so a person reads what the program cannot."""
        if not self.quiz.keys:
            return blank_result(self.suite, "failed", text)
        hold = Hold("unclear_answer", self.file)
        return held_result(self.suite, hold, f"The answer could not be read. {text}")

    def _marked(self, learner: str, answer: Any, shown: str) -> ExerciseResult:
        position = self.quiz.position_for(learner)
        if released := self.quiz.released.get(position):
            text = (
                f"The answer is {shown}, and this learner was given: {released}. The question has "
                "drawn other numbers since it was released, so the key for those is not known."
            )
            return held_result(self.suite, Hold("changed_numbers", self.file), text)
        key = self.quiz.keys[position]
        is_right = self._matches(answer, key.right) or self._passes_by_shortcut(learner, key)
        if not is_right and self._is_of_another_type(answer, key):
            return self._unclear("It is text where a number is expected, or the reverse.")
        if learner and plain_spelling(learner) not in self.judging.learner_ids:
            text = (
                f"It answers for `{excerpt(learner, 80)}`, which is not known as an id of this "
                f"learner. For that id's numbers, {shown} is {'right' if is_right else 'wrong'}."
            )
            return held_result(self.suite, Hold("other_learner", self.file), text)
        if is_right:
            return self._told("passed", learner, "")
        result = self._told("failed", learner, f"Your answer, {shown}, is not the right one.")
        known = zip(self.suite.mistakes, key.mistaken, strict=False)
        named = [mistake for mistake, value in known if self._matches(answer, [value])]
        if len(named) == 1:  # of two that give the same answer, neither is proven
            result.diagnoses, result.mistakes = named, [named[0].id]
            remarks = result.explanation.remarks if result.explanation else []
            explain(result, Explanation(points=[Point(named, ideas=[ANSWER])], remarks=remarks))
        result.behaviour = "" if learner else shown
        return result

    def _matches(self, answer: Any, values: list[bytes]) -> bool:
        outcome = Returned([wire.pack(answer)])
        return examine(self.suite, case_of(values), outcome, self.cases.find_measure).passed

    def _passes_by_shortcut(self, learner: str, key: Key) -> bool:
        """This also finds a later cell that spoils a right answer by changing a name."""
        right = [wire.unpack(each) for each in key.right]
        if learner:
            right = [(self._finding.result[0], each) for each in right]
        self.cases = self._run_against(list(map(wire.pack, right)))
        return self._finding.passed

    def _is_of_another_type(self, answer: Any, key: Key) -> bool:
        kinds = {isinstance(as_leaf(wire.unpack(each)), str) for each in key.right}
        return isinstance(as_leaf(answer), str) not in kinds

    def _told(self, status: Status, learner: str, text: str) -> ExerciseResult:
        result = blank_result(self.suite, status, text)
        if learner:
            position = self.quiz.position_for(learner)
            numbers = self.quiz.released.get(position, self.quiz.numbers[position])
            result.message = f"The numbers for `{excerpt(learner, 80)}` are: {numbers}."
            add_remark(result, text)
        if status in ("passed", "answered"):
            result.score = self.suite.points if status == "passed" else None
            result.ideas[0].passed, result.ideas[0].message = True, ""
        return result

    def failure(self, result: ExerciseResult) -> Failure:
        return Failure(self.cases.obstacle, [], in_public=False)
