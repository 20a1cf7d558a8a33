"""Finds the line that holds a wrong answer's fault. It follows the verdict, and moves no mark."""

import sys

from gradkit.diagnosis.failures import UNREADABLE
from gradkit.diagnosis.slips import signature_text, slip_text
from gradkit.judge.cases import CaseRun
from gradkit.judge.context import Context
from gradkit.judge.edit_search import EditSearch, is_right
from gradkit.judge.kinds import KINDS
from gradkit.judge.submission import Judging
from gradkit.records import ExerciseResult, Place, Remark
from gradkit.records.messages import Raised, Target
from gradkit.records.search import Survey
from gradkit.records.submission import Submission
from gradkit.support.printable import excerpt

_USUAL_MODULES = ("np", "numpy", "plt")


def find_suspects(context: Context, work: Submission, result: ExerciseResult) -> list[Remark]:
    """Only public cases are run. Only a remark on a line known to be at fault quotes it."""
    suite = context.suites[result.id]
    if not result.may_be_located or suite.kind not in ("cases", "object"):
        return []
    judging = Judging(context, work, [result.id], KINDS)
    try:
        cases = CaseRun(suite, result.file, judging.worker, context)
        if result.status != "timeout":  # the clock is not waited out again
            cases.run(hidden=False)
        place, text = _fault(context, cases)
    finally:
        judging.worker.close()
    quote = judging.explainer.quote(place)
    return [Remark(text, quote)] if text and (quote or place is None) else []


def _fault(context: Context, cases: CaseRun) -> tuple[Place | None, str]:
    suite = cases.suite
    wrong = [finding for finding in cases.findings if not is_right(finding)]
    crashes = [each.outcome for each in wrong if isinstance(each.outcome, Raised)]
    if unreadable := [each.place for each in crashes if each.kind in UNREADABLE and each.place]:
        return unreadable[0], "Python cannot read this line."
    # Under any other obstacle the cause lies outside the answer, and an edit could only hide it.
    is_own_fault = not cases.obstacle or cases.obstacle.kind == "library"
    if not is_own_fault or not (search := _search_of(context, cases)):
        return None, ""
    survey, failing = search.survey, [each.case for each in wrong]
    signature = survey.signature
    changed = signature_text(suite, signature, failing) if signature and failing else ""
    slip = search.slip(may_be_signature=bool(changed))
    if slip and slip.kind != "signature":
        return slip.place, slip_text(slip.kind)
    if signature and changed:
        return signature.place, changed
    for crash in crashes:
        if crash.place and _is_misspelling(context, crash, survey):
            return crash.place, "This line uses a name that does not exist."
    for place, name in survey.reused_variables:
        taken = f"The loop on line {place.line} takes over `{name}` from a loop around it."
        return None, f"{excerpt(taken)} From there on, the outer value is lost."
    return None, ""


def _search_of(context: Context, cases: CaseRun) -> EditSearch | None:
    """With the answer loaded in the quickest way that shows the same failures."""
    suite = cases.suite
    if cases.findings and all(map(is_right, cases.findings)):
        return None
    lent = cases.lendable if cases.findings else suite.needs
    for whole_file in (False, True) if cases.findings else (False,):
        target = Target(suite.function, cases.file, lent if context.lender else (), whole_file)
        search = EditSearch(context, suite, cases.worker, target)
        if search.reproduces(cases.findings):
            return search
    return None


def _is_misspelling(context: Context, crash: Raised, survey: Survey) -> bool:
    """Other crashes often lie downstream of their cause, as does a name that was never imported."""
    if crash.obstacle or not survey.edits or not crash.missing_name:
        return False
    importable = (*_USUAL_MODULES, *sys.stdlib_module_names, *context.course.points)
    # A value that goes unused may be the missing one, misspelt where it is assigned.
    return crash.missing_name not in importable and not survey.has_unread_values
