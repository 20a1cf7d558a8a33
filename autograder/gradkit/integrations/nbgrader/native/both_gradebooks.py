"""`gradkit grade` on an nbgrader course: grades it, and keeps work and marks in both gradebooks."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gradkit.course import Course
from gradkit.course.nbgrader_layout import EXCHANGE_FILES
from gradkit.gradebook import Gradebook, regrades, results, work
from gradkit.gradebook.audit import Signature
from gradkit.gradebook.book import set_fact
from gradkit.gradebook.lateness import Timing
from gradkit.gradebook.parcels import Blobs, Packed, Parcel, storable
from gradkit.grading import Batch, Options, Regraded, receive
from gradkit.grading.receiving import wanted_by
from gradkit.intake import limits
from gradkit.integrations.nbgrader.native.autograde import (
    Task,
    autograde,
    read_assignments,
    stock_penalty,
)
from gradkit.integrations.nbgrader.native.database import Database
from gradkit.integrations.nbgrader.native.directory import open_directory
from gradkit.integrations.nbgrader.native.marking import Graded
from gradkit.integrations.nbgrader.native.master import Assignment
from gradkit.integrations.nbgrader.native.outline import Outline
from gradkit.integrations.nbgrader.native.staff_entries import copy_entries
from gradkit.records import ExerciseResult, Note, SubmissionResult
from gradkit.records.questions import Answers
from gradkit.records.submission import CODE_SUFFIXES, Submission
from gradkit.source.coverage import Coverage
from gradkit.support.errors import GradkitError, unknown

# As in nbgrader, work without a time is on time, and what lies in submitted/ is the latest.
_ANSWERS = Answers({"time": Timing.ON_TIME.value, "order": "again"})
_STAMPS = "graded for nbgrader: "


class _Stamp(NamedTuple):
    """What a submission was when it was last graded."""

    digest: str
    graded_at: int  # of its folder in autograded/, which nbgrader may have made anew since
    tests: str
    work_id: int
    held: list[list[str]]  # the notebook and cell of each mark that waited


def _stamps(book: Gradebook, assignment: str) -> dict[str, _Stamp]:
    return {who: _Stamp(*each) for who, each in (book.fact(_STAMPS + assignment) or {}).items()}


class NbgraderCourse:
    def __init__(self, root: Path) -> None:
        self.directory = open_directory(root)
        self.database = Database(self.directory)
        self.assignments = read_assignments(self.directory, self.database)
        if not self.assignments:
            raise GradkitError(f"{root} has no assignment yet. Run `nbgrader generate_assignment`.")
        self.outline = Outline(self.directory, self.assignments)
        self.course = self.outline.course

    def grade(
        self,
        book: Gradebook,
        options: Options,
        name: str | None = None,
        again: Callable[[int], bool] = lambda work_id: False,
    ) -> tuple[Batch, int]:
        """Runs what is new, what waits, and the works that `again` picks. Also gives how many."""
        if options.scheduler:
            raise GradkitError("An nbgrader course is graded on this machine, without --scheduler.")
        plans = [_Plan(self, book, each, again) for each in self._chosen(name)]
        if not any(plan.digests for plan in plans):
            raise GradkitError(f"Nothing has been collected in {self.directory.root} yet.")
        total, done = sum(len(plan.tasks) for plan in plans), count(1)
        options.on_progress(0, total)
        whole = Batch([], [], 0, [])
        for plan in filter(lambda each: each.digests, plans):
            graded = autograde(
                self.directory,
                self.database,
                plan.assignment,
                plan.tasks,
                stock_penalty(self.directory),
                options.processes,
                lambda: options.on_progress(next(done), total),
            )
            batch = plan.store({each.student: each for each in graded})
            whole = batch._replace(
                received=whole.received + batch.received,
                notes=whole.notes + batch.notes,
                questions=whole.questions + batch.questions,
                stale=whole.stale + batch.stale,
            )
        whole.notes.extend(self.copy_entries(book))
        return whole, total

    def copy_entries(self, book: Gradebook) -> list[str]:
        notes = []
        for assignment in self.assignments:
            stamps = _stamps(book, self.outline.id_of(assignment))
            works = {student: stamp.work_id for student, stamp in stamps.items()}
            notes += copy_entries(book, self.database, self.outline, assignment, works)
        return notes

    def _chosen(self, name: str | None) -> list[Assignment]:
        if name in (None, "all"):
            return self.assignments
        named = [a for a in self.assignments if name in (a.name, self.outline.id_of(a))]
        if not named:
            raise unknown("assignment", str(name), [each.name for each in self.assignments])
        return named


def regrade_notebooks(
    book: Gradebook, options: Options, by: Signature, learner_id: int | None = None
) -> Regraded:
    """Runs every notebook again, or one learner's, and records each mark that moves."""
    assert book.course.nbgrader_root
    theirs = NbgraderCourse(book.course.nbgrader_root)
    with Gradebook(theirs.course, create=False) as fresh:  # the points may have changed
        own = None if learner_id is None else {w.id for w in work.works_of(fresh, learner_id)}
        number = regrades.begin(fresh, by)
        _, judged = theirs.grade(fresh, options, again=lambda each: own is None or each in own)
        return Regraded(judged, regrades.finish(fresh, number, judged, by))


class _Plan:
    """One assignment's submissions, and which of them need to be run."""

    def __init__(
        self,
        whole: NbgraderCourse,
        book: Gradebook,
        assignment: Assignment,
        again: Callable[[int], bool],
    ) -> None:
        self.book, self.assignment = book, assignment
        self.directory, self.outline = whole.directory, whole.outline
        self.id = whole.outline.id_of(assignment)
        self.tests = " ".join(master.version for master in assignment.notebooks)
        self.names = whole.database.names()
        source = self.directory.folder(self.directory.source_directory, assignment.name)
        own = self.directory.exclude_overwriting.get(assignment.name, ())
        given = self.directory.own_files_in(source)
        self.replaced = {n for n in given if not n.endswith(".ipynb") and n not in own}
        self.stamps = _stamps(book, self.id)
        students = self.directory.students_of(assignment.name)
        self.notes = []
        if not self.directory.create_student and (unlisted := set(students) - self.names.keys()):
            self.notes.append(
                "These students were not graded, because nbgrader's gradebook does not list them: "
                f"{', '.join(sorted(unlisted))}."
            )
            students = [each for each in students if each not in unlisted]
        self.directory.require_timestamps(assignment.name, students)
        self.digests = {
            each.learner: Packed.of(book.course, each, Blobs()).digest()
            for each in map(self._submission, students)
        }
        stored = work.parcels_read_for(book, self.id)
        listed = whole.database.extensions(assignment)
        entered = whole.database.entered_by_staff(assignment)
        marked = {(row.student, row.notebook, row.cell) for row in entered if not row.comment}

        def stands(student: str) -> bool:
            stamp, digest = self.stamps.get(student), self.digests[student]
            if not stamp or (stamp.digest, stamp.graded_at) != (digest, self._graded_at(student)):
                return False
            is_settled = all((student, *each) in marked for each in stamp.held)
            return (
                is_settled and digest in stored and student in listed and not again(stamp.work_id)
            )

        every = [master.name for master in assignment.notebooks]
        self.tasks = [Task(each, every) for each in students if not stands(each)]

    def store(self, graded: dict[str, Graded]) -> Batch:
        def read(
            course: Course, sent: Submission, packed: Packed, name: str, store: Blobs
        ) -> Parcel:
            texts = dict(self._answers(graded[sent.learner]))
            written = {item: store.add(storable(text).encode()) for item, text in texts.items()}
            units = frozenset(course.assignment(self.id).units)
            return Parcel(packed, packed.digest(), written, [], True, name, Coverage(units, units))

        submissions = map(self._submission, self.digests)
        name = Path(self.directory.root).name
        batch = receive(self.book, submissions, self.id, None, "", _ANSWERS, name, read)
        judged = {
            each.work_id: self._result(graded[each.learner])
            for each in batch.received
            if each.learner in graded
        }
        results.save(self.book, judged)
        results.left_to_judge(self.book, wanted_by(batch.received), {}, redo=False)  # clears queue
        works = {each.learner: each.work_id for each in batch.received}
        for student, each in graded.items():
            held = [[n, c] for n, marks in each.marks.items() for c, m in marks.items() if m.hold]
            at = self._graded_at(student)
            self.stamps[student] = _Stamp(
                self.digests[student], at, self.tests, works[student], held
            )
        with self.book.writing() as db:
            set_fact(db, _STAMPS + self.id, {who: [*each] for who, each in self.stamps.items()})
        stale = sum(self.stamps[student].tests != self.tests for student in self.digests)
        return batch._replace(stale=stale, notes=batch.notes + self.notes)

    def _graded_at(self, student: str) -> int:
        step = self.directory.autograded_directory
        folder = self.directory.folder(step, self.assignment.name, student)
        return folder.stat().st_mtime_ns if folder.exists() else 0

    def _submission(self, student: str) -> Submission:
        """Large data files stay where nbgrader keeps them."""
        step, name = self.directory.submitted_directory, self.assignment.name
        folder = self.directory.folder(step, name, student)
        files: dict[str, bytes] = {}
        attachments: dict[str, bytes] = {}
        room = limits.MAX_CODE_BYTES
        for file, path in self.directory.files_in(folder).items():
            is_code = file.endswith(CODE_SUFFIXES)
            most = room if is_code else min(room, limits.MAX_ATTACHMENT_BYTES)
            if file not in EXCHANGE_FILES and file not in self.replaced:
                with suppress(OSError):  # the grader says so
                    if (size := path.stat().st_size) <= most:
                        (files if is_code else attachments)[storable(file)] = path.read_bytes()
                        room -= size
        at = self.directory.timestamp_in(folder)
        about = self.names.get(student, ""), at, False, "nbgrader", student, f"{student}/{name}"
        return Submission(student, files, *about, assignment=self.id, attachments=attachments)

    def _answers(self, graded: Graded) -> Iterator[tuple[str, str]]:
        for master in self.assignment.notebooks:
            for name, mark in graded.marks[master.name].items():
                cell = master.cells[name]
                if cell.points is not None and not cell.is_test and mark.answer:
                    yield self.outline.id_of(self.assignment, master, name), mark.answer

    def _result(self, graded: Graded) -> SubmissionResult:
        exercises = [
            ExerciseResult(
                id=self.outline.id_of(self.assignment, master, name),
                status=mark.status,
                score=mark.score,
                max_score=master.cells[name].points or 0,
                message=mark.message,
                file=graded.files.get(master.name, ""),
                hold=mark.hold,
                version=master.version,
            )
            for master in self.assignment.notebooks
            for name, mark in graded.marks[master.name].items()
            if master.cells[name].is_test
        ]
        return SubmissionResult.of(graded.student, exercises, notes=list(map(Note, graded.notes)))
