"""Each cell's mark by nbgrader's rules, unless the learner may not be to blame for it."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from gradkit.integrations.nbgrader.native.master import MasterCell, MasterNotebook, name_of
from gradkit.integrations.nbgrader.native.repair import Repaired
from gradkit.integrations.nbgrader.native.running import TIMED_OUT, Ran, Run
from gradkit.records import Hold, Status
from gradkit.records.messages import FROM_CELL, FROM_FOLDER
from gradkit.records.outputs import Error, Output, Stream, Value
from gradkit.support.printable import excerpt

Doubt = tuple[Hold, str]
_SLOW_SHARE = 0.1  # of the time-out: the sandbox has one core, where a kernel has them all
_REFUSAL = re.compile(r"Permission denied|Operation not permitted")
_UNSOUND = "The instructor's own solution fails this test here too."
_OBSTACLES = {
    "refused": "needs {name}, which the sandbox does not allow",
    "module": "imports {name}, which is not installed where it was graded",
    "file": "reads {name}, which is outside the assignment's folder",
    "syntax": "may be written for a newer Python",
    "library": "may be written for another version of Python or NumPy ({name})",
}


class CellMark(NamedTuple):
    score: float | None  # None waits for staff
    status: Status = "could_not_grade"
    message: str = ""
    hold: Hold | None = None  # None for what staff always mark
    is_untouched: bool = False
    answer: str = ""  # of a cell that staff mark
    meanwhile: float | None = None  # nbgrader's own mark, where that most likely fails it too


class Graded(NamedTuple):
    student: str
    timestamp: datetime | None
    marks: dict[str, dict[str, CellMark]]  # by notebook and cell
    files: dict[str, str]  # that each notebook was read from
    notes: list[str]


class Reference(NamedTuple):
    """What the instructor's own solutions do in the sandbox."""

    origins: dict[str, dict[str, str]]  # by test
    failed: set[str]
    is_slow: bool

    @classmethod
    def of(cls, master: MasterNotebook, repaired: Repaired, run: Run, limit: float) -> "Reference":
        named = {name_of(repaired.cells[at]): ran for at, ran in run.cells.items()}
        tests = {name: named[name] for name in master.tools if name in named}
        is_solved = master.solved and not any(_is_stub(ran.outputs) for ran in run.cells.values())
        failed = {name for name, ran in tests.items() if is_solved and _first_fault(ran.outputs)}
        is_slow = any(ran.seconds > _SLOW_SHARE * limit for ran in run.cells.values())
        return cls({name: ran.origins for name, ran in tests.items()}, failed, is_slow)


def held(doubt: Doubt) -> CellMark:
    return CellMark(None, "could_not_grade", doubt[1], doubt[0])


def mark_tests(
    master: MasterNotebook, repaired: Repaired, run: Run, reference: Reference, file: str
) -> dict[str, CellMark]:
    marks: dict[str, CellMark] = {}
    earlier: dict[bool, Doubt] = {}  # the first of each sort, by whether a kernel would meet it too
    for at, cell in enumerate(repaired.cells):
        ran = run.cells.get(at, Ran([]))
        is_version = bool(ran.obstacle and ran.obstacle.kind in ("library", "syntax"))
        own = {is_version: doubt} if (doubt := _doubt_about(ran, at, reference, file)) else {}
        test = master.cells.get(name_of(cell))
        if test and test.is_test:
            mark, met = _by_nbgrader(test, ran.outputs), earlier | own
            doubts = [_replaced(test, ran, reference, file)] if mark.score else []
            if mark.score != test.points and mark.status != "not_attempted":
                moved = _rearranged(test, master, repaired, file)
                doubts += [met.get(False), _warned(ran, file), moved]
                unsound = (Hold("environment", file), _UNSOUND)
                if shared := met.get(True, unsound if test.name in reference.failed else None):
                    mark = held(shared)._replace(meanwhile=mark.score)
            marks[test.name] = next(map(held, filter(None, doubts)), mark)
        earlier = own | earlier
    return marks


def mark_answers(master: MasterNotebook, repaired: Repaired, file: str) -> dict[str, CellMark]:
    """Of every cell but the tests. Those without points only say whether they were touched."""
    marks = {}
    for at, cell in enumerate(repaired.cells):
        own = master.cells.get(name_of(cell))
        if own and own.name in repaired.untouched:
            marks[own.name] = CellMark(0, "not_attempted", is_untouched=True)
        elif own and not own.is_test:
            text = cell["source"]
            if own.is_task or own.name in repaired.restored:
                text = f"[See {file}, cell {at + 1}, in nbgrader's formgrader.]"
            elif text == own.source and repaired.cells[at + 1 :]:
                text = repaired.cells[at + 1]["source"]
            elif own.kind == "code":
                text = f"````python\n{text}\n````"
            marks[own.name] = CellMark(None, answer=text.strip() or "[The cell was emptied.]")
    return marks


def _by_nbgrader(test: MasterCell, outputs: list[Output]) -> CellMark:
    """The first error, text on stderr or value decides. A number is partial credit."""
    most = test.points or 0
    match next(filter(lambda each: _is_fault(each) or isinstance(each, Value), outputs), None):
        case Value(data):
            number = _number(data.get("text/plain", ""))
            if number is not None and number > most:  # nbgrader stops with an error here
                text = f"The test gave {number:g} points, which is more than its {most:g}."
                return held((Hold("grader_fault"), text))
            if number is not None and 0 <= number < most:
                return CellMark(number, "failed", f"The test gave {number:g} of {most:g} points.")
        case Stream(_, text):
            return CellMark(0, "failed", f"The test wrote to stderr: {excerpt(text.strip(), 300)}")
        case Error(name):
            status: Status = "failed" if name == "AssertionError" else "error"
            if _has_timed_out(outputs):
                return CellMark(0, "timeout", _summary(outputs[-1:]))
            return CellMark(0, "not_attempted" if _is_stub(outputs) else status, _summary(outputs))
    return CellMark(most, "passed")


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _is_fault(output: Output) -> bool:
    return isinstance(output, Error) or (isinstance(output, Stream) and output.name == "stderr")


def _first_fault(outputs: Iterable[Output]) -> Output | None:
    return next(filter(_is_fault, outputs), None)


def _summary(outputs: list[Output]) -> str:
    match _first_fault(outputs):
        case Error(name, text):
            return excerpt(f"{name}: {text.strip()}" if text.strip() else name, 1000)
        case Stream(_, text):
            return excerpt(text.strip(), 300)
    return ""


def _is_stub(outputs: list[Output]) -> bool:
    """A library's NotImplementedError is no stub: the last frame must be a cell's."""
    match _first_fault(outputs):
        case Error("NotImplementedError", _, [*_, frame, _]):
            return "<ipython-input" in frame
    return False


def _has_timed_out(outputs: list[Output]) -> bool:
    return any(isinstance(each, Error) and each.ename == TIMED_OUT for each in outputs)


def _doubt_about(ran: Ran, at: int, reference: Reference, file: str) -> Doubt | None:
    """Whether this cell may have done other than it would in a kernel."""
    where = f"The cell at In [{ran.count}]" if ran.count else f"Cell {at + 1}"
    obstacle = ran.obstacle
    if obstacle:
        name = excerpt(obstacle.name, 100) or "something"
        cause = _OBSTACLES.get(obstacle.kind, "did not finish").format(name=name)
        reason = "missing_helper" if obstacle.kind in ("module", "file") else "environment"
        return Hold(reason, file), f"{where} {cause}."  # type: ignore[arg-type]
    if ran.is_lost:
        return Hold("other_cell", file), f"{where} has no result ({_summary(ran.outputs)})"
    if reference.is_slow and _has_timed_out(ran.outputs):
        text = f"{where} ran out of time, and the instructor's solution is slow here too."
        return Hold("environment", file), text
    return None


def _warned(ran: Ran, file: str) -> Doubt | None:
    """A library that manages without what was refused may say so on stderr, which fails a test."""
    fault = _first_fault(ran.outputs)
    if isinstance(fault, Stream) and _REFUSAL.search(fault.text):
        return Hold("environment", file), "The test wrote a warning about the sandbox to stderr."
    return None


def _rearranged(
    test: MasterCell, master: MasterNotebook, repaired: Repaired, file: str
) -> Doubt | None:
    """Where the test itself, or code that it may rest on, ran in a place that we chose."""
    for name in (test.name, *master.order):
        cell = master.cells[name]
        is_moved = name in repaired.duplicated or (name in repaired.restored and cell.is_locked)
        if is_moved and cell.kind == "code" and (cell is test or not cell.is_test):
            how = "missing from" if name in repaired.restored else "more than once in"
            return Hold(
                "other_cell", file
            ), f"The test fails, but the cell {name} was {how} {file}."
    return None


def _replaced(test: MasterCell, ran: Ran, reference: Reference, file: str) -> Doubt | None:
    expected = reference.origins.get(test.name, {})
    for name, origin in ran.origins.items():
        is_home_made = origin.startswith((FROM_CELL, FROM_FOLDER))
        if origin and origin != expected.get(name) and (expected.get(name) or is_home_made):
            text = f"The test relies on {excerpt(name, 100)}, which this notebook has replaced."
            return Hold("other_cell", file), text
    return None
