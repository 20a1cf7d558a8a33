"""Works out which assignments a download was handed in for. docs/gradebook.md gives the rules.

Homework holds more than itself: earlier units that it imports, and stubs of later ones. So one
assignment at most is the download's own. Work on the others is filed at a distance, and counts
only while nobody has handed that assignment in by itself.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gradkit.course import Course
from gradkit.course.assignments import assignments_of
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.work import Filing
from gradkit.source.coverage import Coverage

_ONE_ASSIGNMENT_EACH = ("canvas", "moodle", "blackboard")
_STATED = Filing(stated=True, distance=0)
_ADVICE = "To settle it, grade them again with --assignment ID."


@dataclass
class Piece:
    """One submission. `plan` fills in the last three fields."""

    learner: str
    coverage: Coverage
    filed: dict[str, Filing]  # by earlier runs
    named: str = ""  # the assignment that its source gives it
    filings: dict[str, Filing] = field(default_factory=dict)
    graded_on: list[str] = field(default_factory=list)  # assignments
    also_units: frozenset[str] = frozenset()  # judged and reported, though they count for nothing


class Context(NamedTuple):
    source: str
    collected: set[str]  # assignments that the class has handed in by themselves
    hint: str  # the assignment that the download's name suggests
    asked: frozenset[str]  # the units of the exercises that --only names


def file_as_told(pieces: Sequence[Piece], assignment: str, course: Course) -> list[str]:
    """The instructor's word replaces earlier guesses, though not what was stated before."""
    for piece in pieces:
        piece.filings = {
            other: Filing(False, max(filing.distance, 2))
            for other, filing in piece.filed.items()
            if not filing.stated
        } | {assignment: _STATED}
        piece.graded_on = [assignment]
    held = _Download(course, pieces, "").candidates
    if held and assignment not in held:
        return [f"Filed under {assignment} as you said, but the answers are to {', '.join(held)}."]
    return []


def plan(course: Course, pieces: Sequence[Piece], context: Context) -> list[str]:
    """File each piece. Returns notes for the instructor."""
    source, collected, hint, asked = context
    notes = []
    download = _Download(course, pieces, source)
    if hint and download.answered and hint not in download.answered:
        notes.append(f"The name suggests {hint}, but nobody has answered any of it.")
        hint = ""
    unnamed = []
    for piece in pieces:
        if named := piece.named or hint:
            piece.filings, piece.graded_on = {named: _STATED}, [named]
        else:
            unnamed.append(piece)
    if unnamed:
        notes += _Download(course, unnamed, source).infer(collected, asked)
    for piece in pieces:
        piece.filings = {name: f for name, f in piece.filings.items() if name not in piece.filed}
    return notes


class _Download:
    def __init__(self, course: Course, pieces: Sequence[Piece], source: str) -> None:
        self.pieces = pieces
        self.from_lms = source in _ONE_ASSIGNMENT_EACH
        assessed = {unit.id for unit in course.unit_of.values()}
        self.units = {each.id: set(each.units) & assessed for each in assignments_of(course)}
        self.order = list(self.units)
        self.answered = self._touching(frozenset().union(*(p.coverage.answered for p in pieces)))
        own = [self._touching(piece.coverage.answered) for piece in pieces]
        counts = Counter(name for names in own for name in names)
        enough = min(sum(map(bool, own)) / 2, max(counts.values(), default=0))
        self.candidates = [name for name in self.answered if counts[name] >= enough]

    def infer(self, collected: set[str], asked: frozenset[str]) -> list[str]:
        if not self.candidates:
            return self._without_answers()
        main = self._main(collected)
        beside = [name for name in self.candidates if name != main]
        kept = [
            name
            for name in beside
            if self.units[name] & asked or self._is_worth_filing(name, main, collected)
        ]
        unfiled = [name for name in beside if name not in kept]
        shown = [] if self.from_lms else [name for name in unfiled if name not in collected]
        answered = frozenset().union(*(piece.coverage.answered for piece in self.pieces))
        also = answered & frozenset().union(*(self.units[name] for name in shown))
        shared = [name for name in self.order if name == main or name in kept]
        likeliest = [*filter(self._is_complete, self.candidates)] or self.candidates
        anchor = self.order.index(main or likeliest[-1])
        left_out, elsewhere = [], []
        for piece in self.pieces:
            own = self._touching(piece.coverage.answered)
            is_apart = own == self.order or not set(own) & set(self.candidates)
            along = [n for n in own if n in shared or (is_apart and not self.from_lms)]
            along = along if own else [self.order[anchor]]
            piece.filings = {
                name: Filing(False, 1 + abs(anchor - self.order.index(name))) for name in along
            }
            if main and (main in own or not own or self.from_lms):
                piece.filings[main] = Filing(False, 0)
            piece.graded_on = [name for name in self.order if name in shared or name in along]
            piece.also_units = also
            if main and own and main not in own:
                elsewhere.append(piece.learner)
            elif set(own) - set(piece.graded_on) - set(self.candidates):
                left_out.append(piece.learner)
        notes = self._explain(main, kept, unfiled, collected)
        if elsewhere:
            notes.append(f"Only other homework than {main} came from {name_some(elsewhere)}.")
        if left_out:
            notes.append(f"Work on other assignments was not graded for {name_some(left_out)}.")
        return notes

    def _main(self, collected: set[str]) -> str:
        """The download's own assignment, or "" where choosing could replace the wrong marks."""
        stated = Counter(name for p in self.pieces for name, f in p.filed.items() if f.stated)
        again = [name for name in self.order if stated[name] > len(self.pieces) / 2]
        if again:
            return again[-1]
        last = self.candidates[-1]
        is_rerun = all(p.filed for p in self.pieces) and any(
            p.filed.get(last) == Filing(False, 0) for p in self.pieces
        )
        # A start on a later assignment may be working ahead, or a helper with an exercise's name.
        is_unrivalled = last not in collected and not any(map(self._is_complete, self.candidates))
        is_safe = len(self.candidates) == 1 or self._is_complete(last) or is_unrivalled
        return last if is_safe or is_rerun else ""

    def _is_worth_filing(self, name: str, main: str, collected: set[str]) -> bool:
        if not main or (self.candidates == self.order and not self.from_lms):
            return True
        is_only_imported = self._is_complete(main) and not self._is_complete(name)
        return name not in collected and not is_only_imported

    def _is_complete(self, name: str) -> bool:
        """Whether each of its units has an answer from someone."""
        return all(
            any(unit in p.coverage.answered for p in self.pieces) for unit in self.units[name]
        )

    def _touching(self, units: frozenset[str]) -> list[str]:
        return [name for name in self.order if self.units[name] & units]

    def _without_answers(self) -> list[str]:
        present = self._touching(frozenset().union(*(p.coverage.present for p in self.pieces)))
        for piece in self.pieces:
            piece.graded_on = present or self.order
        return [f"No answers were found, so these files count for no assignment. {_ADVICE}"]

    def _explain(
        self, main: str, kept: list[str], ignored: list[str], collected: set[str]
    ) -> list[str]:
        notes = []
        if counting := [name for name in kept if name not in collected]:
            notes.append(
                f"These files hold work on several assignments. Their marks for "
                f"{', '.join(counting)} count until that work is handed in by itself."
            )
        if idle := [name for name in kept if name in collected]:
            why = (
                f"These files were taken as {main}" if main else "It is unclear what these are for"
            )
            notes.append(f"{why}, so the marks for {', '.join(idle)} stay as they were. {_ADVICE}")
        if ignored:
            notes.append(f"Taken as {main}. Its files for {', '.join(ignored)} change no marks.")
        return notes
