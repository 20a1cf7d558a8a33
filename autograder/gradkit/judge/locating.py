"""Finds the lines that hold a wrong answer's faults. It follows the verdict, and moves no mark."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from gradkit.diagnosis.failures import UNREADABLE, Explainer
from gradkit.diagnosis.origins import Lead, traced_lines, writing_lines
from gradkit.diagnosis.slips import MISSING_IMPORT, signature_text, slip_leads
from gradkit.judge import edit_search
from gradkit.judge.cases import CaseRun
from gradkit.judge.compare import Finding
from gradkit.judge.context import Context
from gradkit.judge.edit_chains import best_chain
from gradkit.judge.edit_runs import EditRuns, GivenUp
from gradkit.judge.edit_search import EditSearch, is_right, is_unrivalled
from gradkit.judge.hidden_faults import faults_behind, ignored_arguments, unwritten_parts
from gradkit.judge.kinds import KINDS
from gradkit.judge.submission import Judging
from gradkit.records import ExerciseResult, Place, Remark
from gradkit.records.messages import Raised, Target
from gradkit.records.search import Slip, Survey
from gradkit.records.submission import Submission
from gradkit.support.printable import excerpt

_MAX_LINES = 4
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
        return list(_suspects(judging.explainer, context, cases, result))
    finally:
        judging.worker.close()


def _suspects(
    explainer: Explainer, context: Context, cases: CaseRun, result: ExerciseResult
) -> Iterator[Remark]:
    wrong = [finding for finding in cases.findings if not is_right(finding)]
    if unreadable := [each for each in _crashes(wrong) if each.kind in UNREADABLE and each.place]:
        yield from filter(lambda each: each.quote, [explainer.crash(unreadable[0], hidden=False)])
        return
    # Under any other obstacle the cause lies outside the answer, and an edit could only hide it.
    is_own_fault = not cases.obstacle or cases.obstacle.kind == "library"
    if not is_own_fault or not (search := _search_of(context, cases)):
        return
    signature, failing = search.survey.signature, [each.case for each in wrong]
    changed = signature_text(cases.suite, signature, failing) if signature and failing else ""
    try:
        repairs = search.repairs(edit_search.MAX_EDITS, may_be_signature=bool(changed))
    except GivenUp:
        repairs = []
    slip = next((each.slip for each in repairs if not each.switches_code_off), None)
    if slip and slip.kind != "signature" and is_unrivalled(slip, repairs):
        yield from _imports([slip])
        leads = slip_leads([slip], count=1, repairs_all=True)
        # A missing copy makes sense only beside the line that writes into the original.
        yield from _quoted(explainer, [*leads, *writing_lines(cases.suite, search.survey)])
    elif signature and changed:
        yield from _quoted(explainer, [(signature.place, changed)])
    elif repairs:  # with one slip left, further edits could only make up for it
        yield from _quoted(explainer, _traced(search))
    else:
        yield from _of_several_faults(explainer, search, _crashes(wrong), result)


def _of_several_faults(
    explainer: Explainer, search: EditSearch, crashes: list[Raised], result: ExerciseResult
) -> Iterator[Remark]:
    """The lines that edits prove, then those that can be traced, and then what is left."""
    survey, chain = search.survey, best_chain(search)
    leads, rest = list[Lead](), chain.rest if chain else search
    if chain:
        slips = [link.slip for link in chain.links if link.is_unrivalled]
        yield from _imports(slips)
        leads += slip_leads(slips, len(chain.links), repairs_all=rest is None)
    for crash in [] if leads else crashes:
        if crash.place and _is_misspelling(search.runs.context, crash, survey):
            leads.append((crash.place, "This line uses a name that does not exist."))
    left = []
    with suppress(GivenUp):
        if rest:
            rest.run([])
            leads += _traced(rest)
            left = faults_behind(explainer, search, chain, result) if chain else []
            left += [*ignored_arguments(rest, result), *unwritten_parts(search)]
    yield from _quoted(explainer, leads)
    yield from left
    for place, name in [] if leads else survey.reused_variables:
        taken = f"The loop on line {place.line} takes over `{name}` from a loop around it."
        yield Remark(f"{excerpt(taken)} From there on, the outer value is lost.")


def _imports(slips: list[Slip]) -> list[Remark]:
    """The fault is not on the line that needs the import."""
    return [Remark(MISSING_IMPORT)] if any(slip.kind == "import" for slip in slips) else []


def _traced(search: EditSearch) -> Iterator[Lead]:
    findings, count = search.findings, len(search.failing)
    return traced_lines(search.suite, search.survey, findings[:count], findings[count:])


def _quoted(explainer: Explainer, leads: Iterable[Lead]) -> list[Remark]:
    """Each line once, with the first thing that is said of it."""
    found: dict[Place, Remark] = {}
    for place, text in leads:
        if quote := explainer.quote(place):
            found.setdefault(place, Remark(text, quote))
    return list(found.values())[:_MAX_LINES]


def _crashes(findings: list[Finding]) -> list[Raised]:
    return [each.outcome for each in findings if isinstance(each.outcome, Raised)]


def _search_of(context: Context, cases: CaseRun) -> EditSearch | None:
    """With the answer loaded in the quickest way that shows the same failures."""
    suite = cases.suite
    if cases.findings and all(map(is_right, cases.findings)):
        return None
    lent = cases.lendable if cases.findings else suite.needs
    for whole_file in (False, True) if cases.findings else (False,):
        target = Target(suite.function, cases.file, lent if context.lender else (), whole_file)
        search = EditSearch(EditRuns(context, suite, cases.worker, target))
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
