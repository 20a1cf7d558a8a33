"""The kinds of exercise. Each says how an answer is run, and what it has then earned."""

import re
from functools import cached_property, partial

from msgspec.structs import replace

from gradkit.diagnosis.wording import add_remark
from gradkit.judge.cases import CaseRun
from gradkit.judge.compare import Finding
from gradkit.judge.differences import is_estimated, mark_as_estimated
from gradkit.judge.holds import Failure
from gradkit.judge.lent_code import credit_with_lent_code
from gradkit.judge.questions import QuestionAnswer
from gradkit.judge.required_calls import apply_rules, broken_rules
from gradkit.judge.submission import Answer, Judging
from gradkit.judge.verdict import blank_result, conclude, fix_first_text
from gradkit.records import ExerciseResult
from gradkit.records.messages import Obstacle, Raised
from gradkit.records.suite import Case, Suite


class CasesAnswer(Answer):
    """A function, whose results are compared with recorded ones."""

    def __init__(self, judging: Judging, suite: Suite, file: str) -> None:
        super().__init__(judging, suite, file)
        self.cases = CaseRun(suite, file, judging.worker, judging.context)
        replaced = (*suite.needs, *suite.unlent)
        self.cases.watched = tuple(name for name in judging.maybe_fixed if name not in replaced)
        self._has_fresh_worker = False

    def run(self, hidden: bool) -> None:
        self.cases.run(hidden)
        self.modules = self.cases.modules

    def is_attempted(self) -> bool:
        return not (self.cases.findings and self._is_unwritten())

    def _is_unwritten(self) -> bool:
        return self.cases.is_unwritten

    def passes_in_public(self) -> bool:
        passed = all(finding.passed for finding in self.cases.findings if not finding.case.hidden)
        return passed and not self._is_estimated

    def changes_arguments(self) -> bool:
        return any(finding.changed for finding in self.cases.findings if not finding.case.hidden)

    def result(self) -> ExerciseResult:
        result = self._own_result()
        if result.status != "passed" and self.suite.unlent_code.keys() & self.cases.uses:
            return credit_with_lent_code(self.judging, self.cases, result)
        return result

    def _own_result(self) -> ExerciseResult:
        suite, cases, judging = self.suite, self.cases, self.judging
        if self._is_unwritten():
            return blank_result(suite, "not_attempted", "Not written yet.")
        result = conclude(
            suite,
            cases.findings,
            judging.explainer,
            judging.context.suites.predictor,
            partial(judging.context.suites.varied, suite),
            self._try,
            self._near_miss,
            self._has_right_method,
        )
        if result.score and self._is_estimated:
            mark_as_estimated(result)
        apply_rules(result, suite, cases.findings, judging.explainer)
        if cases.borrowed:
            names = ", ".join(f"`{name}`" for name in cases.lendable)
            note = f"Judged with the course's own {names}, so that one mistake costs once."
            add_remark(result, note)
        if result.status != "passed":
            self._blame_prerequisites(result)
        return result

    def _near_miss(self) -> str:
        from gradkit.judge.near_misses import near_miss

        def is_in_code(name: str) -> bool:
            cells = self.judging.explainer.cells.values()
            return name.isidentifier() and any(name in re.findall(r"\w+", code) for code in cells)

        run = partial(self.cases.probe, borrowing=True)
        return near_miss(self.suite, self.cases.findings, run, is_in_code)

    def _has_right_method(self) -> bool:
        from gradkit.judge.methods import has_right_method, knows_public_answers

        if knows_public_answers(self.suite, self.cases.findings):
            return False
        return has_right_method(self.suite, self.judging.explainer.cells, self.file)

    @cached_property
    def _is_estimated(self) -> bool:
        """An estimate inside a prerequisite costs only there. Borrowing is slow, so is last."""
        ways = [True] if self.cases.borrowed else [False, True]
        return all(is_estimated(self.suite, partial(self.cases.probe, borrowing=b)) for b in ways)

    def failure(self, result: ExerciseResult) -> Failure:
        # What is raised on a hidden case could spell that case out.
        shown = [each for each in self.cases.findings if not each.case.hidden]
        raised = [each.outcome for each in shown if isinstance(each.outcome, Raised)]
        in_public = not self.passes_in_public() or any(broken_rules(self.suite, shown))
        return Failure(self.cases.obstacle, raised, in_public, self.cases.uses_watched)

    def _try(self, cases: list[Case]) -> list[Finding]:
        """Further public calls, whose results are shown: the hidden cases must be out of reach."""
        context, worker = self.judging.context, self.judging.worker
        if context.suites.has_hidden_cases and not self._has_fresh_worker:
            worker.close()
            self._has_fresh_worker = True
        suite = replace(self.suite, cases=cases)
        run = CaseRun(suite, self.file, worker, context, self.cases.real_run_mattered)
        run.run(hidden=False)
        return run.findings

    def _blame_prerequisites(self, result: ExerciseResult) -> None:
        """Where no reference was lent, any diagnosis might really be the prerequisite's."""
        lent = self.cases.lendable if self.judging.context.lender else ()
        own = [name for name in self.cases.uses if name not in lent]
        # A prerequisite that changes its arguments can explain that fault, but hides no other.
        only_changes = self.changes_arguments() and all(each.passed for each in self.cases.findings)
        result.fix_first = [x for x in own if not self.judging.passes(x, self.file, only_changes)]
        if result.fix_first:
            result.message = fix_first_text(result.fix_first, result.id)
            result.mistakes, result.diagnoses, result.example = [], [], None
            result.explanation = None
            for idea in result.ideas:
                idea.message = "" if idea.passed else result.message


class ObjectAnswer(CasesAnswer):
    """A class. Each case makes an object, which stays in the worker, and takes steps on it."""

    def _is_unwritten(self) -> bool:
        """A class's stub may come with some methods written, so only running it tells."""
        return self.cases.is_unwritten or all(map(self._meets_only_stubs, self.cases.findings))

    def _meets_only_stubs(self, finding: Finding) -> bool:
        raised = finding.outcome
        if not isinstance(raised, Raised) or raised.kind != "NotImplementedError":
            return False
        done = finding.case.invocation.steps[: raised.progress.steps_done if raised.progress else 0]
        has_answered = any(step.action == "call" and step.label for step in done)
        return not has_answered and raised.function not in self.suite.may_call


class TrialAnswer(Answer):
    """Work that the course judges by its own procedure, in a fresh worker."""

    def __init__(self, judging: Judging, suite: Suite, file: str) -> None:
        super().__init__(judging, suite, file)
        self.raised: list[Raised] = []

    def result(self) -> ExerciseResult:
        from gradkit.judge.trials import run_trial

        result, self.raised = run_trial(self.judging, self.suite, self.file)
        return result

    def failure(self, result: ExerciseResult) -> Failure:
        """Its inputs are hidden and its speed is this machine's, so a measured shortfall stands."""
        obstacle = next((each.obstacle for each in self.raised if each.obstacle), None)
        if obstacle and not any(obstacle.name in c for c in self.judging.explainer.cells.values()):
            obstacle = Obstacle(obstacle.kind)  # the name could spell an input out
        return Failure(obstacle, self.raised, in_public=result.status != "failed")


KINDS: dict[str, type[Answer]] = {
    "cases": CasesAnswer,
    "object": ObjectAnswer,
    "trial": TrialAnswer,
    "question": QuestionAnswer,
}
