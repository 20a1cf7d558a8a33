"""What an answer earns if it calls a function that it must not, or leaves out one that it must."""

from gradkit.diagnosis.failures import Explainer
from gradkit.diagnosis.wording import explain, general
from gradkit.judge.compare import Finding
from gradkit.judge.verdict import marks
from gradkit.records import ExerciseResult, Explanation, Place, Point, Remark
from gradkit.records.messages import Returned
from gradkit.records.suite import CALLS, Suite

_MOST_WITHOUT_A_REQUIRED_CALL = 0.5


def broken_rules(suite: Suite, findings: list[Finding]) -> tuple[dict[str, Place], list[str]]:
    """The forbidden calls, and the missing ones. A crash may come before a required call."""
    returned = [each.outcome for each in findings if isinstance(each.outcome, Returned)]
    seen = {name: place for each in reversed(returned) for name, place in each.called.items()}
    forbidden = {name: seen[name] for name in suite.must_not_call if name in seen}
    public = [each.outcome for each in findings if not each.case.hidden]
    has_finished = all(isinstance(outcome, Returned) for outcome in public)
    return forbidden, [name for name in suite.must_call if has_finished and name not in seen]


def apply_rules(
    result: ExerciseResult, suite: Suite, findings: list[Finding], explainer: Explainer
) -> None:
    forbidden, missing = broken_rules(suite, findings)
    if not (forbidden or missing):
        return
    points = []
    for name, place in forbidden.items():
        text = f"It calls `{name}`, which this exercise does not allow, so it earns nothing."
        points.append(Point(crash=Remark(text, explainer.quote(place)), ideas=[CALLS]))
    for name in missing:
        advice = "The exercise asks for that. Without it, an answer earns at most half."
        diagnosis = general("required-call", f"it never calls `{name}`", advice)
        result.diagnoses.append(diagnosis)
        points.append(Point([diagnosis], ideas=[CALLS]))
    most = 0 if forbidden else marks(suite.points, _MOST_WITHOUT_A_REQUIRED_CALL)
    result.score = min(result.score or 0, most)
    result.status = "failed" if result.status == "passed" else result.status
    result.behaviour += repr([*forbidden, *missing])
    explanation = result.explanation or Explanation()
    explanation.points += points
    explain(result, explanation)
    for idea in result.ideas:
        if idea.idea == CALLS:
            first = points[0]
            idea.passed = False
            idea.message = first.crash.text if first.crash else first.diagnoses[0].title
