"""The story that every replay tells. An exercise's scene only says what a value is made from."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from manim import Animation, AnimationGroup, FadeIn, FadeOut, Indicate, Mobject, Transform, VGroup

from gradkit.judge.compare import RESULT
from gradkit.judge.evidence import Evidence, Part
from gradkit.records import ExerciseResult
from replay.board import Board
from replay.tables import Index, Source, Table, form_for, subscripted, unbroken
from vocabulary import ACTIVATION, FOCUS, LOSS, Lecture, in_turn, shade
from vocabulary.lecture import LINE_LENGTH
from vocabulary.text import written

SHORTEST, LONGEST = 15, 40  # seconds
SWEEP_SECONDS, SLOWEST_STEP = 4.5, 0.9
MOST_STEPS = 16  # values before the last of these arrive together


class Replay(Lecture):
    name = "out"  # of a result that is a single array
    colour = ACTIVATION
    defaults: Mapping[str, int] = {}  # the arguments that a case may leave out

    def __init__(self, result: ExerciseResult, evidence: Evidence, **options: Any) -> None:
        self.result, self.evidence = result, evidence
        self.given = {**self.defaults, **evidence.arguments}
        settings = ", ".join(f"{name} {self.given[name]}" for name in self.defaults)
        self.title = evidence.idea + f" ({settings})" * bool(settings)
        parts = self.in_order(evidence.parts)
        first = next(k for k, part in enumerate(parts) if part.errors)
        self.agreed, self.part = parts[:first], parts[first]
        wrong = np.ones(self.part.expected.shape) if self.part.wrong is None else self.part.wrong
        self.index: Index = tuple(map(int, np.argwhere(wrong)[0]))
        super().__init__(**options)

    def sources(self, index: Index) -> list[Source]:
        """What this entry of `self.part` is made from."""
        raise NotImplementedError

    def rule(self) -> str:
        """A caption: how the right value at `self.index` comes from its sources."""
        raise NotImplementedError

    def shape_rule(self) -> str:
        """A caption: why `self.part` has its shape."""
        return "A gradient has the shape of the array that it belongs to."

    def in_order(self, parts: list[Part]) -> list[Part]:
        """The order in which to compare the result's arrays."""
        return parts

    def figure(self) -> Mobject | None:
        """A diagram to stand beside the inputs."""
        return None

    def lead_in(self) -> None:
        """Animates the figure, before the first value is compared."""

    def construct(self) -> None:
        self.chapter(f"Your {self.result.id}")
        part, sources = self.part, self.sources(self.index)
        name = self.name if part.label == RESULT else part.label
        self.board = Board(
            part, self.index, name, self.colour, self.given, sources, self.figure(), self.misfit
        )
        self.marks: list[VGroup] = []
        self.cursor = VGroup()
        if part.wrong is None:
            self.show_wrong_form()
        else:
            self.show_wrong_value()
        self.diagnose()
        self.wait(max(0.5, SHORTEST - self.time))

    @property
    def misfit(self) -> str:
        return self.evidence.misfit if isinstance(self.part.got, str) else ""

    def show_wrong_value(self) -> None:
        board, part = self.board, self.part
        places = list(board.expected.places)
        stop = places.index(board.spot)
        with self.saying(self._opening()):
            self._enter(board.yours.frame)
            self.sweep(places[: stop + 1])
        entry = subscripted(board.name, self.index)
        got, right = (self._read(np.asarray(a)[self.index]) for a in (part.got, part.expected))
        self.say(
            f"{entry} differs: yours is {got}, but it should be {right}.",
            Transform(self.cursor, board.cursor(board.spot, LOSS)),
            Indicate(board.yours.numbers[board.spot], color=FOCUS),
        )
        with self.saying(self.rule()):
            self.gather()
        self.unseen = places[stop + 1 :]

    def show_wrong_form(self) -> None:
        board, got = self.board, self.part.got
        with self.saying(self._opening()):
            self._enter(board.yours)
        if isinstance(got, str):
            complaint = "Yours does not return the numbers in the form that is asked for."
            if got == "None":
                complaint = "Yours gives None, where there should be numbers."
        else:
            shape = textwrap.shorten(str(got.shape), 30, placeholder=" …)")
            complaint = f"Yours has shape {shape}, but it should be {self.part.expected.shape}."
        flaw = board.yours.heading if isinstance(board.yours, Table) else board.yours[0]
        self.say(complaint, flaw.animate.set_stroke(LOSS).set_fill(LOSS))
        with self.saying(self.shape_rule()):
            self.sweep(list(board.expected.places))
            self.play(FadeOut(self.cursor, *self.marks), run_time=0.4)
        self.unseen = []

    def sweep(self, places: Sequence[Index]) -> None:
        """Fill in the results value by value, while the marks follow on the inputs."""
        if early := places[:-MOST_STEPS]:
            self.play(in_turn(map(self._arrive, early), run_time=1))
        stepped = places[-MOST_STEPS:]
        seconds = min(SLOWEST_STEP, SWEEP_SECONDS / len(stepped))
        for place in stepped:
            self.play(*self._point_at(place), run_time=seconds / 2)
            self.play(self._arrive(place), run_time=seconds / 2)

    def gather(self) -> None:
        """Send the marked numbers into the expected value, those that pair off together."""
        board = self.board
        goal = board.expected.numbers[board.spot]
        flights = [
            AnimationGroup(
                *(FadeOut(n.copy().set_color(FOCUS), target_position=goal) for n in numbers if n)
            )
            for numbers in zip_longest(*board.terms(self.sources(self.index)))
        ]
        if flights:
            self.play(in_turn(flights, run_time=min(3.5, 1 + len(flights) / 2), lag=0.5))
        self.play(Indicate(goal, color=FOCUS))

    def diagnose(self) -> None:
        """Give the verdict over the whole plane, and as much of its reason as there is time for."""
        diagnoses = self.evidence.diagnoses
        more: list[str]
        if self.result.fix_first:
            verdict, more = self.result.message, []
        elif diagnoses and isinstance(self.part.got, str) and not diagnoses[0].known:
            verdict, more = diagnoses[0].explanation, []  # its title, the learner's text, is shown
        elif diagnoses:
            verdict, *others = (f"{each.title.rstrip('.')}." for each in diagnoses)
            verdict = "Mistake: " * diagnoses[0].known + verdict
            more = [f"Also: {title}" for title in others]
            more = more or re.split(r"(?<=[.?]) (?=[A-Z`])", diagnoses[0].explanation)
        else:
            verdict, more = "This mistake has no name. Work this case out by hand.", []
        with self.saying(_captions(verdict)[0]):
            if self.unseen:
                self.play(in_turn(map(self._arrive, self.unseen), run_time=1.5))
        for captions in map(_captions, more):
            if self.time + sum(self._seconds_for(c, c) + 0.1 for c in captions) > LONGEST - 1:
                break
            for caption in captions:
                self.say(caption)

    def _opening(self) -> str:
        """Accounts for the values that were compared before the plane on screen."""
        board = self.board
        right = [part.label for part in self.agreed]
        if len(right) > 3:
            right = [f"{len(right)} earlier parts"]
        if self.part.wrong is not None and any(board.index_of(next(iter(board.expected.places)))):
            right.append(f"earlier slices of {board.name}")
        if not right:
            return "Your result, beside the expected one."
        return f"Right so far: {', '.join(right)}. Next is {subscripted(board.name, board.plane)}."

    def _enter(self, yours: Mobject) -> None:
        board = self.board
        arrivals = [*board.inputs.values(), *board.figures, yours, board.expected.frame]
        self.play(in_turn(map(FadeIn, arrivals), run_time=1.2))
        self.lead_in()

    def _point_at(self, place: Index) -> list[Animation]:
        board, moves = self.board, []
        index = board.index_of(place)
        # Cropped inputs hold only what the first wrong value is made from.
        marks = board.marks(self.sources(index)) if index == self.index or not board.cropped else []
        for k, (old, new) in enumerate(zip_longest(self.marks, marks)):
            if old and new:
                moves.append(Transform(old, new))
                marks[k] = old
            elif old or new:
                moves.append(FadeOut(old) if old else FadeIn(new))
        self.marks = marks
        if self.cursor:
            return [*moves, Transform(self.cursor, board.cursor(place))]
        self.cursor = board.cursor(place)
        return [*moves, FadeIn(self.cursor)]

    def _arrive(self, place: Index) -> Animation:
        board, wrong = self.board, self.part.wrong
        arrivals = [FadeIn(board.expected.numbers[place], scale=1.3)]
        if wrong is not None:
            arrivals.append(FadeIn(board.yours.numbers[place], scale=1.3))
            if wrong[board.index_of(place)]:
                board.yours.cell(*place).set_fill(shade(LOSS, 0.6))
        return AnimationGroup(*arrivals)

    def _read(self, value: float) -> str:
        if np.isnan(value):
            return "nan (not a number)"
        return written(float(value), form_for(value, self.board.decimals))


def _captions(text: str) -> list[str]:
    """Any text as captions of two lines, of about equal length."""
    text = unbroken(text.replace("`", ""))
    lines = textwrap.wrap(text, LINE_LENGTH)
    if len(lines) > 2:
        lines = textwrap.wrap(text, min(LINE_LENGTH, len(text) // 4 + 12))
    return [" ".join(lines[k : k + 2]) for k in range(0, len(lines), 2)]
