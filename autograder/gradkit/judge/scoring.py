"""What share of its points an answer has earned, from how it behaved on the cases."""

from gradkit.judge.compare import Finding
from gradkit.records import IdeaResult
from gradkit.records.suite import UNCHANGED, Suite


def judged_ideas(suite: Suite, findings: list[Finding]) -> list[IdeaResult]:
    failed = {finding.case.idea for finding in findings if not finding.passed}
    # Leaving the arguments alone earns nothing unless something was also computed.
    nothing_right = failed >= set(suite.ideas) - {UNCHANGED}
    if nothing_right or any(finding.changed for finding in findings):
        failed.add(UNCHANGED)
    return [IdeaResult(idea, idea not in failed) for idea in suite.ideas]


def share_earned(suite: Suite, findings: list[Finding]) -> float:
    """From 0 to 1, and 1 only if every idea is right."""
    ideas = judged_ideas(suite, findings)
    return sum(idea.passed for idea in ideas) / len(ideas)
