"""All that was seen of a wrong answer: on its cases, and on inputs varied to test an account."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gradkit.diagnosis.dependence import RunCases
from gradkit.diagnosis.failures import Explainer
from gradkit.diagnosis.naming import Spot, name_mistakes
from gradkit.diagnosis.sketches import Predictor, is_finite, is_telling, sketch
from gradkit.judge.compare import Finding
from gradkit.records.messages import Returned, Stopped
from gradkit.records.suite import Case, Suite, Variation, Varied


class Tools(NamedTuple):
    """What a diagnosis may ask of the judge."""

    explainer: Explainer
    predict: Predictor
    vary: Callable[[Case], Varied]
    run: RunCases  # calls the answer again, in a process that has seen no hidden case


class Observations:
    """Cases go by their positions in `findings`, which starts with the graded ones."""

    def __init__(self, suite: Suite, graded: list[Finding], tools: Tools) -> None:
        self.suite = suite
        self.tools = tools
        self.graded = graded
        self.findings = list(graded)
        self.may_run = not any(map(_was_stopped, graded))
        self._varied: dict[int, list[tuple[Variation, Finding]]] = {}
        self.account = name_mistakes(suite, graded, tools.predict)
        self._try_neighbours()

    def varied(self, index: int) -> list[tuple[Variation, Finding]]:
        """How the answer does on the variations of a public case."""
        if index not in self._varied:
            self._varied[index] = []
            if self.may_run and any(map(has_returned, self.graded)):
                variations = self.tools.vary(self.graded[index].case).variations
                findings = self.tools.run([each.case for each in variations]) if variations else []
                self.may_run = not any(map(_was_stopped, findings))
                if self.may_run:
                    self._varied[index] = list(zip(variations, findings, strict=True))
        return self._varied[index]

    def unexplained(self) -> set[Spot]:
        wrong = {(index, label) for index, each in enumerate(self.findings) for label in each.wrong}
        return wrong - self.account.explained

    def cases(self, spots: set[Spot]) -> list[int]:
        """The graded ones only. A variation is evidence, and is never held against the answer."""
        return sorted({index for index, _ in spots if index < len(self.graded)})

    def labels(self, index: int, spots: set[Spot]) -> list[str]:
        return [label for label in self.findings[index].wrong if (index, label) in spots]

    def smallest(self, cases: Iterable[int]) -> int | None:
        """Of the public ones."""
        public = (index for index in cases if not self.graded[index].case.hidden)
        return min(public, key=self.size, default=None)

    def size(self, index: int) -> tuple[bool, int]:
        case = self.graded[index].case
        return case.hidden, len(case.invocation.arguments)

    def crashed(self, spots: set[Spot]) -> list[int]:
        """The smallest first. A time-out outranks all else, and a public failure a hidden crash."""
        cases = sorted(self.cases(spots), key=self.size)
        crashed = [index for index in cases if not has_returned(self.graded[index])]
        stopped = [index for index in crashed if _was_stopped(self.graded[index])]
        is_outranked = self.smallest(crashed) is None and self.smallest(cases) is not None
        return stopped or ([] if is_outranked else crashed)

    def example(self, spots: set[Spot]) -> int | None:
        """An unexplained crash is shown, so its case is the example. Otherwise values say more."""
        if not spots <= self.account.explained and (crashed := self.crashed(spots)):
            return self.smallest(crashed[:1])
        cases = self.cases(spots)
        returned = self.smallest(index for index in cases if has_returned(self.graded[index]))
        return self.smallest(cases) if returned is None else returned

    def _try_neighbours(self) -> None:
        """Of what is unexplained, of what is right, and of what a named mistake rests on."""
        bases = [self.example(self.unexplained())]
        if bases[0] is not None:
            bases.append(self.smallest(i for i, each in enumerate(self.graded) if each.passed))
        named = self.account.named.values()
        bases += [self.example(spots) for spots in named if not self._is_confirmed(spots)]
        for base in dict.fromkeys(bases):
            for variation, finding in [] if base is None else self.varied(base):
                if variation.kind != "shortened" and self._is_predictable(finding.case):
                    self.findings.append(finding)
        if named and len(self.findings) > len(self.graded):
            self.account = name_mistakes(self.suite, self.findings, self.tools.predict)

    def _is_predictable(self, case: Case) -> bool:
        """A kit records single mistakes only on a variation."""
        return all(self.tools.predict(case, group) is not None for group in self.account.groups)

    def _is_confirmed(self, spots: set[Spot]) -> bool:
        """By arbitrary numbers on a hidden case, which no rival matches by luck."""
        hidden = [(self.graded[i], label) for i, label in spots if self.graded[i].case.hidden]
        seen = ((each.case, label, sketch(each.wrong[label].got)) for each, label in hidden)
        return any(is_telling(case, label, got) and is_finite(got) for case, label, got in seen)


def has_returned(finding: Finding) -> bool:
    return isinstance(finding.outcome, Returned)


def _was_stopped(finding: Finding) -> bool:
    return isinstance(finding.outcome, Stopped)
