"""Sorts an answer's failures into things to fix, and says of each only what was seen."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gradkit.diagnosis.conditions import Trial, exact_condition
from gradkit.diagnosis.dependence import Runner, misused_arguments, wrong_window
from gradkit.diagnosis.examples import example_of
from gradkit.diagnosis.failures import UNREADABLE, UNWRITTEN, Explainer
from gradkit.diagnosis.naming import Spot, name_mistakes
from gradkit.diagnosis.patterns import (
    changed_arguments,
    find_patterns,
    general,
    name_of,
    some_parts,
)
from gradkit.diagnosis.sketches import Predictor, is_finite, is_telling, sketch
from gradkit.diagnosis.stages import first_wrong_addition, first_wrong_item
from gradkit.judge.compare import Finding, expected_leaves
from gradkit.records import Diagnosis, Example, Explanation, Point, Window
from gradkit.records.messages import Raised, Returned, Stopped
from gradkit.records.suite import UNCHANGED, Case, Suite, Variation, Varied

_MAX_DESCRIPTIONS = 2
_MAX_UNNAMED_POINTS = 3
_MAX_IDEAS_LISTED = 3
_WRONG_WINDOW = general(
    "wrong-window",
    "the wrong entries are combined",
    "Compare the two drawings, and check where each index starts and stops.",
)


class Tools(NamedTuple):
    """What a diagnosis may ask of the judge."""

    explainer: Explainer
    predict: Predictor
    vary: Callable[[Case], Varied]
    run: Runner  # calls the answer again, in a process that has seen no hidden case


def explanation_of(
    suite: Suite, findings: list[Finding], tools: Tools
) -> tuple[Explanation, Example | None]:
    with np.errstate(all="ignore"):
        return _Inquiry(suite, findings, tools).explanation()


class _Inquiry:
    def __init__(self, suite: Suite, findings: list[Finding], tools: Tools) -> None:
        self.suite = suite
        self.tools = tools
        self.graded = findings
        self.findings = list(findings)  # then those of variations, which are only evidence
        self.varied: dict[int, list[tuple[Variation, Finding]]] = {}
        self.may_run = not any(isinstance(each.outcome, Stopped) for each in findings)
        self.account = name_mistakes(suite, findings, tools.predict)
        self._try_neighbours()

    def explanation(self) -> tuple[Explanation, Example | None]:
        groups = self._unexplained_groups()
        named = {x: self._graded(spots) for x, spots in self.account.named.items()}
        is_only = len(groups) + len(named) == 1
        ranked = [(spots, self._described(spots, spots is groups[0], is_only)) for spots in groups]
        ranked += [(spots, Point([diagnosis])) for diagnosis, spots in named.items() if spots]
        # Whatever spoils more comes first, but the unexplained stay together and in their order.
        unexplained = len(self._cases(set().union(*groups)))
        ranked.sort(key=lambda x: -(len(self._cases(x[0])) if x[1].is_named else unexplained))
        for rank, (spots, point) in enumerate(ranked):
            point.ideas = list(dict.fromkeys(self.graded[i].case.idea for i in self._cases(spots)))
            if rank == 0 or not point.is_named:
                self._say_when(point, spots, is_only)
        points = [point for _, point in ranked]
        for diagnosis in changed_arguments(self.suite, self.graded):
            extent = "" if points else "The returned values are right."
            points.append(Point([diagnosis], extent=extent, ideas=[UNCHANGED]))
        explanation = Explanation(points=points, lesson="" if named else self.suite.section)
        shown = self._shown(groups[0] if groups else ranked[0][0] if ranked else set())
        if shown is None or not _depends_on_input(self.graded[shown]):
            return explanation, None
        spots = groups[0] if groups else ranked[0][0]
        if groups and (window := self._window(shown, spots)):
            explanation.window = window
            point = next(point for each, point in ranked if each is spots)
            specific = [each for each in point.diagnoses if each.id != "border-only"]
            point.diagnoses = specific or [_WRONG_WINDOW]
        return explanation, example_of(self.suite, self.graded[shown], self._labels(shown, spots))

    def _try_neighbours(self) -> None:
        """Try the neighbours of what is unexplained, and of what a named mistake rests on."""
        bases = [self._shown(self._graded(self._unexplained()))]
        if bases[0] is not None:
            passed = (index for index, each in enumerate(self.graded) if each.passed)
            bases.append(self._smallest(passed))
        named = self.account.named.values()
        bases += [self._shown(spots) for spots in named if not self._is_confirmed(spots)]
        for base in dict.fromkeys(bases):
            varied = [] if base is None else self._varied(base)
            self.findings += [finding for each, finding in varied if each.kind != "shortened"]
        if self.account.named and len(self.findings) > len(self.graded):
            # Where the recordings cannot say what the named mistakes give, nothing is learned.
            self.findings[len(self.graded) :] = [
                each
                for each in self.findings[len(self.graded) :]
                if all(self.tools.predict(each.case, x) is not None for x in self.account.groups)
            ]
            self.account = name_mistakes(self.suite, self.findings, self.tools.predict)

    def _is_confirmed(self, spots: set[Spot]) -> bool:
        """By arbitrary numbers on a hidden case, which no rival matches by luck."""
        hidden = [(self.graded[i], label) for i, label in spots if self.graded[i].case.hidden]
        return any(
            is_telling(each.case, label, got := sketch(each.wrong[label].got)) and is_finite(got)
            for each, label in hidden
        )

    def _varied(self, index: int) -> list[tuple[Variation, Finding]]:
        if index not in self.varied:
            is_worthwhile = self.may_run and any(map(_has_returned, self.graded))
            variations = self.tools.vary(self.graded[index].case).variations * is_worthwhile
            findings = self.tools.run([each.case for each in variations]) if variations else []
            self.may_run &= not any(isinstance(each.outcome, Stopped) for each in findings)
            self.varied[index] = list(zip(variations, findings, strict=True)) * self.may_run
        return self.varied[index]

    def _spots(self) -> set[Spot]:
        return {(index, label) for index, each in enumerate(self.findings) for label in each.wrong}

    def _unexplained(self) -> set[Spot]:
        return self._spots() - self.account.explained

    def _graded(self, spots: set[Spot]) -> set[Spot]:
        return {spot for spot in spots if spot[0] < len(self.graded)}

    def _cases(self, spots: set[Spot]) -> list[int]:
        return sorted({index for index, _ in self._graded(spots)})

    def _labels(self, index: int, spots: set[Spot]) -> list[str]:
        return [label for label in self.findings[index].wrong if (index, label) in spots]

    def _smallest(self, indices: Iterable[int]) -> int | None:
        public = (index for index in indices if not self.graded[index].case.hidden)
        return min(public, key=lambda index: _size(self.graded[index]), default=None)

    def _shown(self, spots: set[Spot]) -> int | None:
        """The case that supplies both the example and any crash, whose line is worth having."""
        cases = self._cases(spots)
        crashed = [] if spots <= self.account.explained else self._crashed(cases)
        smallest = self._smallest(crashed)
        return self._smallest(cases) if smallest is None and not crashed else smallest

    def _crashed(self, cases: list[int]) -> list[int]:
        """The smallest first. A time-out outranks all else, and a public failure a hidden crash."""
        crashed = [index for index in cases if not _has_returned(self.graded[index])]
        crashed.sort(key=lambda index: _size(self.graded[index]))
        stopped = [index for index in crashed if isinstance(self.graded[index].outcome, Stopped)]
        is_outranked = self._smallest(crashed) is None and self._smallest(cases) is not None
        return stopped or ([] if is_outranked else crashed)

    def _unexplained_groups(self) -> list[set[Spot]]:
        """A crash, or a part's values, is set apart only where that gives a plainer condition."""
        spots = self._unexplained()
        if not self._graded(spots):
            return []
        crashed = self._crashed(self._cases(spots))
        if not (crashed or self.suite.parts) or self._has_condition(spots, may_join=False):
            return [spots]
        crash: set[Spot] = set()
        if crashed:
            kind = _kind(self.graded[crashed[0]])
            crash = {spot for spot in spots if _kind(self.findings[spot[0]]) == kind}
            if not self._has_condition(crash, may_join=False):
                return [spots]
        by_cases: dict[tuple[int, ...], set[Spot]] = {}
        for part in self.suite.parts or [""]:
            own = {spot for spot in spots - crash if _part_of(self.suite, spot[1]) == part}
            by_cases.setdefault(tuple(self._cases(own)), set()).update(own)
        others = [by_cases[cases] for cases in sorted(by_cases, key=len, reverse=True)]
        others.sort(key=lambda each: self._smallest(self._cases(each)) is None)
        groups = [each for each in (crash, *others) if self._graded(each)]
        last = _MAX_UNNAMED_POINTS - 1
        return [*groups[:last], set().union(*groups[last:])] if groups[last:] else groups

    def _has_condition(self, spots: set[Spot], may_join: bool) -> bool:
        return bool(exact_condition(self.suite, self._trials(spots), may_join))

    def _trials(self, spots: set[Spot]) -> list[Trial]:
        """Without the cases where another fault could hide this one."""
        showing, labels = {index for index, _ in spots}, {label for _, label in spots}
        is_crash = not any(_has_returned(self.findings[index]) for index in showing)
        is_named = spots <= self.account.explained

        def is_clear(index: int, finding: Finding) -> bool:
            if not _has_returned(finding):
                return False
            if (
                finding.case.measure
                and not is_crash
                and labels.isdisjoint(finding.case.right_traits)
            ):
                return False
            unknown = {x for x in finding.wrong if (index, x) not in self.account.explained}
            return is_crash or not is_named or not labels & unknown

        return [
            Trial(finding.case, index in showing)
            for index, finding in enumerate(self.findings)
            if index in showing or is_clear(index, finding)
        ]

    def _say_when(self, point: Point, spots: set[Spot], is_only: bool) -> None:
        if point.is_named:
            spots = self.account.named[point.diagnoses[0]]
        trials = self._trials(spots)
        parts = {label.partition("[")[0] for _, label in spots}
        subject = "it is wrong" if is_only else "this happens"
        if point.crash and not any(_has_returned(self.findings[index]) for index, _ in spots):
            subject = "this happens"
        elif not point.is_named and not point.crash and self.suite.parts:
            wrong = [name_of(x) for x in self.suite.parts if x in parts]
            wrong = wrong if len(wrong) == len(parts) <= 2 else ["the result"]
            subject = f"{' and '.join(wrong)} {'are' if wrong[1:] else 'is'} wrong"
        elif not point.is_named and not point.diagnoses and not point.crash and not is_only:
            subject = "the result is wrong"
        is_whole = len(trials) == len(self.findings)
        tried = f"{len(trials)} inputs {'tried' if is_whole else 'that could show it'}"
        # One idea's own name says more than a condition that happens to fit its cases.
        if len(point.ideas) > 1 and (condition := exact_condition(self.suite, trials)):
            point.condition = f"On the {tried}, {subject} exactly when {condition}."
        elif (is_only or not point.is_named) and any(map(_depends_on_input, self.graded)):
            words = f"{subject} {self._extent(point.ideas, spots, trials)}."
            point.extent = words[0].upper() + words[1:]

    def _extent(self, ideas: list[str], spots: set[Spot], trials: list[Trial]) -> str:
        seen = dict.fromkeys(trial.case.idea for trial in trials)
        right = [idea for idea in seen if idea not in ideas]
        public = {each.idea for i in self._cases(spots) if not (each := self.graded[i].case).hidden}
        if not right and all(trial.is_wrong for trial in trials):
            return f"on every {'' if len(trials) == len(self.findings) else 'other '}input tried"
        if len(ideas) <= _MAX_IDEAS_LISTED:
            names = (idea + " (a hidden case)" * (idea not in public) for idea in ideas)
            return f"{'only ' * bool(right)}on: {'; '.join(names)}"
        if 0 < len(right) <= _MAX_IDEAS_LISTED:
            return f"on every kind of input but: {'; '.join(right)}"
        return f"on {sum(trial.is_wrong for trial in trials)} of the {len(trials)} inputs tried"

    def _described(self, spots: set[Spot], is_first: bool, is_only: bool) -> Point:
        cases, point = self._cases(spots), Point()
        if is_first and (crashed := self._crashed(cases)):
            finding = self.graded[crashed[0]]
            assert not isinstance(finding.outcome, Returned)
            point.crash = self.tools.explainer.crash(finding.outcome, finding.case.hidden)
            return point
        found: dict[str, Diagnosis] = {}
        for diagnosis in self._descriptions(spots):
            found.setdefault(diagnosis.id, diagnosis)
        point.diagnoses = list(found.values())[:_MAX_DESCRIPTIONS]
        if is_only:
            point.diagnoses += some_parts(self.suite, self.graded)
        return point

    def _descriptions(self, spots: set[Spot]) -> Iterator[Diagnosis]:
        """The most specific first."""
        public = [self.graded[i] for i in self._cases(spots) if not self.graded[i].case.hidden]
        stage = first_wrong_item(self.suite, public)
        returned = [i for i in self._cases(spots) if _has_returned(self.graded[i])]
        returned = [index for index in returned if not self.graded[index].case.hidden]
        if returned:
            base = min(returned, key=lambda i: (_plainness(self.graded[i]), _size(self.graded[i])))
            finding, varied = self.graded[base], self._varied(base)
            stage = stage or first_wrong_addition(self.suite, finding, varied)
            if not self.account.named:  # or what it ignores may be that mistake's doing
                yield from misused_arguments(self.suite, finding, self._labels(base, spots), varied)
        yield from filter(None, [stage])
        yield from find_patterns(self.suite, self.graded, spots)

    def _window(self, index: int, spots: set[Spot]) -> Window | None:
        finding = self.graded[index]
        first = next(iter(expected_leaves(self.suite, finding.case)))
        if not self.may_run or not _has_returned(finding) or (index, first) not in spots:
            return None
        links = self.tools.vary(finding.case).links
        return wrong_window(self.suite, finding, links, self.tools.run)


def _part_of(suite: Suite, label: str) -> str:
    """A trait belongs to no part, and goes with the first."""
    part = label.partition("[")[0]
    return part if part in suite.parts else next(iter(suite.parts), "")


def _has_returned(finding: Finding) -> bool:
    return isinstance(finding.outcome, Returned)


def _kind(finding: Finding) -> str:
    outcome = finding.outcome
    return outcome.kind if isinstance(outcome, Raised) else type(outcome).__name__


def _plainness(finding: Finding) -> tuple[int, int]:
    """Arrays with one column, and short lists, leave little to vary."""
    arguments = finding.case.arguments
    narrow = sum(isinstance(x, np.ndarray) and x.shape[-1:] == (1,) for x in arguments)
    return -sum(len(x) for x in arguments if isinstance(x, list)), narrow


def _size(finding: Finding) -> tuple[bool, int]:
    return finding.case.hidden, len(finding.case.invocation.arguments)


def _depends_on_input(finding: Finding) -> bool:
    outcome = finding.outcome
    return not (isinstance(outcome, Raised) and outcome.kind in (*UNREADABLE, *UNWRITTEN))
