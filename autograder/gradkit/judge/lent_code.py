"""A second chance for an answer whose prerequisite cannot be lent from another process.

The prerequisite's solution then runs beside the answer, which could read it. So that happens in a
worker of its own, from which only the score and the ideas that passed are kept.
"""

from contextlib import closing
from functools import partial

from msgspec.structs import replace

from gradkit.diagnosis.wording import add_remark
from gradkit.judge.cases import CaseRun
from gradkit.judge.differences import is_estimated, mark_as_estimated
from gradkit.judge.required_calls import apply_rules
from gradkit.judge.scoring import judged_ideas, share_earned
from gradkit.judge.submission import Judging
from gradkit.judge.verdict import blank_result, fix_first_text, marks
from gradkit.records import ExerciseResult


def credit_with_lent_code(judging: Judging, own: CaseRun, result: ExerciseResult) -> ExerciseResult:
    """`result` came from the learner's own prerequisites, and stands unless this earns more."""
    lent = _result_with_lent_code(judging, own)
    if (lent.score or 0) <= (result.score or 0):
        return result
    used = [name for name in own.suite.unlent if name in own.uses]
    if lent.status == "passed":
        result = lent
    else:
        if result.status == "not_attempted":  # the stub that it met was a prerequisite's
            result = blank_result(own.suite, "failed", fix_first_text(used, result.id))
        result.status, result.score = "failed", lent.score
        for idea, better in zip(result.ideas, lent.ideas, strict=True):
            if better.passed:
                idea.passed, idea.message = True, ""
    names = ", ".join(f"`{name}`" for name in used)
    add_remark(result, f"Marked with the course's own {names}, so that one mistake costs once.")
    return result


def _result_with_lent_code(judging: Judging, own: CaseRun) -> ExerciseResult:
    context = judging.context
    needs = tuple(name for name in own.suite.may_call if name != own.suite.same_as)
    suite = replace(own.suite, needs=needs, unlent=())
    judging.worker.close()  # workers share one scratch space, which is emptied between them
    load = replace(judging.load, lent_code=suite.unlent_code)
    with closing(context.runner.worker(load)) as worker:
        cases = CaseRun(suite, own.file, worker, context)
        cases.run(hidden=False)
        cases.run(hidden=True)
        share = share_earned(suite, cases.findings, context.suites.predictor)
        result = blank_result(suite, "passed" if share >= 1 else "failed", "")
        result.score, result.ideas = marks(suite.points, share), judged_ideas(suite, cases.findings)
        if result.score and is_estimated(suite, partial(cases.probe, borrowing=True)):
            mark_as_estimated(result)
    # Calls of lent code are not watched, so for those the learner's own run tells.
    watched = tuple(name for name in suite.must_call if name not in suite.unlent_code)
    apply_rules(result, replace(suite, must_call=watched), cases.findings, judging.explainer)
    unwatched = tuple(name for name in suite.must_call if name not in watched)
    apply_rules(result, replace(suite, must_call=unwatched), own.findings, judging.explainer)
    return result
