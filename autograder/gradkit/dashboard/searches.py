"""The search for an answer's faulty line, made when someone opens that answer.

A page comes at once, with what is known. Its script then asks for it again with `?locate=ID`,
until that answer's search has ended. Findings are kept only in memory.
"""

import threading
from collections import OrderedDict

import msgspec

from gradkit.course import Course
from gradkit.dashboard.background import Run, TaskQueue
from gradkit.diagnosis.slips import with_suspects
from gradkit.gradebook import Gradebook
from gradkit.grading import Options
from gradkit.records import ExerciseResult, Remark, SubmissionResult

_SEARCHES_KEPT = 2000


class Searches:
    """They have a queue of their own, so that no verdict waits behind one."""

    def __init__(self, course: Course) -> None:
        self._queue = TaskQueue(course, 1)
        self._runs: OrderedDict[tuple[int, str, str, str], Run] = OrderedDict()
        self._lock = threading.Lock()

    def located(
        self, work_id: int, judged: SubmissionResult, asked: str | None
    ) -> tuple[SubmissionResult, set[str]]:
        """The result with the lines found so far, and the exercises whose search is to come."""
        shown, to_come = [], set()
        for result in judged.exercises:
            run = self._run(work_id, result, start=result.id == asked)
            if run and run.state == "done":
                suspects = [msgspec.json.decode(line, type=Remark) for line in run.lines]
                result = with_suspects(result, suspects)
            elif result.may_be_located and not (run and run.is_over):
                to_come.add(result.id)
            shown.append(result)
        return msgspec.structs.replace(judged, exercises=shown), to_come

    def close(self) -> None:
        self._queue.close()

    def _run(self, work_id: int, result: ExerciseResult, start: bool) -> Run | None:
        key = (work_id, result.id, result.version, result.message)
        with self._lock:
            if start and result.may_be_located and key not in self._runs:
                self._runs[key] = self._queue.add(
                    f"Searching {result.id}", _search, work_id, result
                )
                if len(self._runs) > _SEARCHES_KEPT:
                    self._runs.popitem(last=False)
            return self._runs.get(key)


def _search(book: Gradebook, options: Options, work_id: int, result: ExerciseResult) -> list[str]:
    from gradkit.grading.locating import suspects_in

    found = suspects_in(book, options, work_id, [result])
    return [msgspec.json.encode(each).decode() for _, suspects in found for each in suspects]
