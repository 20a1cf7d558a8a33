"""The test cells of `gradkit export nbgrader`. The judge answers them, outside the notebook."""

import re
from pathlib import Path

from msgspec.structs import replace

from gradkit.course.nbgrader_layout import TESTS_MODULE, earlier_files
from gradkit.execution.processes import ProcessRunner
from gradkit.intake.entries import Entry, folder_entries
from gradkit.intake.lms import nbgrader_hand_ins
from gradkit.integrations.nbgrader.hosted.judge import hidden_suites, judge_with_retry
from gradkit.integrations.nbgrader.hosted.kernel import feedback_text
from gradkit.integrations.nbgrader.native.directory import Directory
from gradkit.integrations.nbgrader.native.marking import CellMark
from gradkit.integrations.nbgrader.native.master import MasterNotebook
from gradkit.integrations.nbgrader.native.running import Ran
from gradkit.judge.judge import Judge
from gradkit.judge.verdict import marks
from gradkit.records import Hold
from gradkit.records.outputs import Output, Stream, Value
from gradkit.records.submission import Submission

_TEST = re.compile(rf'{TESTS_MODULE}\.mark\("(\w+)"\)')


def exercises_in(master: MasterNotebook) -> dict[str, str]:
    """The exercise that each test cell judges, by the cell's name."""
    tests = (cell for cell in master.cells.values() if cell.is_test)
    return {
        cell.name: found[1] for cell in tests if (found := _TEST.fullmatch(cell.source.strip()))
    }


class ExportedTests:
    def __init__(self, directory: Directory, assignment: str, protected: list[Path]) -> None:
        self.directory, self.assignment = directory, assignment
        suites = hidden_suites(Path(directory.root), assignment)
        self.judge = Judge(suites, ProcessRunner(suites.course, True, protected))

    def marks(
        self, student: str, masters: list[MasterNotebook], earlier: dict[str, bytes]
    ) -> dict[str, tuple[CellMark, Ran]]:
        """Each exercise's mark and output. `earlier` has the notebooks that were not sent again."""
        points = {
            exercise: master.cells[name].points or 0
            for master in masters
            for name, exercise in exercises_in(master).items()
        }
        found = {}
        sent = self._submission(student)
        whole = replace(sent, files=earlier | sent.files, ages=dict.fromkeys(earlier, 1))
        for result in judge_with_retry(self.judge, whole, list(points)):
            text = feedback_text(result)
            if result.score is None:
                hold = result.hold or Hold("grader_fault")
                found[result.id] = CellMark(None, result.status, result.message, hold), Ran([])
                continue
            score = marks(points[result.id], result.score / (result.max_score or 1))
            shown: list[Output] = [Stream("stdout", text + "\n"), Value({"text/plain": str(score)})]
            found[result.id] = CellMark(score, result.status, result.message), Ran(shown)
        return found

    def _submission(self, student: str) -> Submission:
        """Read as `gradkit grade` reads it, with the notebooks of the earlier assignments."""

        def entries(assignment: str) -> list[Entry]:
            folder = self.directory.folder(self.directory.submitted_directory, assignment, student)
            found = folder_entries(folder) if folder.is_dir() and not folder.is_symlink() else []
            return [each._replace(parts=(student, assignment, *each.parts)) for each in found]

        course = self.judge.course
        names = {self.assignment, *(name for name, _ in earlier_files(course, self.assignment))}
        hand_ins = nbgrader_hand_ins(course, [e for name in names for e in entries(name)], [])
        own = (each.collect() for each in hand_ins if each.about.assignment == self.assignment)
        return next(own, Submission(student, {}))

    def close(self) -> None:
        self.judge.close()
