"""Checks again on each save, judging only what the save can have changed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from gradkit.learner.checker import Checker
from gradkit.learner.work import exercises_in, module_of
from gradkit.records import Note, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.source.definitions import imported_modules
from gradkit.source.local import read_work

_QUIET_MILLISECONDS = 4  # long enough for an editor to finish writing
_IDLE_MILLISECONDS = 1000  # also look this often, since some shared folders send no events


def watch(checker: Checker, path: Path, exercises: list[str]) -> Iterator[SubmissionResult]:
    """A result now, and another after every change. One that awaits a trial comes in two steps."""
    import watchfiles

    work = read_work(path)
    nothing = SubmissionResult.of(work.learner, [], [], [])
    for result in _in_stages(checker, nothing, work, exercises):
        yield result
    emptied = False
    for _ in watchfiles.watch(
        path if path.is_dir() else path.parent,  # editors save by replacing the file
        recursive=path.is_dir(),
        step=_QUIET_MILLISECONDS,
        rust_timeout=_IDLE_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        try:
            saved = read_work(path) if path.exists() else work
        except FileNotFoundError:  # caught in the middle of a save, whose end is another event
            continue
        # Many editors empty a file before they write it, so an empty one gets a second look.
        emptied = not emptied and any(
            work.files.get(name) and not data for name, data in saved.files.items()
        )
        if saved != work and not emptied:
            stages, work = recheck(checker, result, work, saved), saved
            for result in stages:
                yield result


def recheck(
    checker: Checker, last: SubmissionResult, before: Submission, after: Submission
) -> Iterator[SubmissionResult]:
    """Ends with what checking `after` afresh would give, from `last`, the result of `before`."""
    names = {*before.files, *after.files}
    changed = {name for name in names if before.files.get(name) != after.files.get(name)}
    begun = {each.file for each in last.exercises if each.status != "not_attempted"}
    units = {unit.id for unit in checker.course.settings.units}
    # What an unwritten exercise imports makes no difference to it.
    in_use = {n: data for n, data in after.files.items() if n in begun or module_of(n) not in units}
    stale_files = _with_dependents(changed, in_use)
    texts = [work.files.get(name, b"") for name in changed for work in (before, after)]
    touched = {exercise for text in texts for exercise in exercises_in(checker.suites, text)}
    stale_modules = set(map(module_of, stale_files))

    def is_stale(exercise: str, file: str, status: str) -> bool:
        if exercise in touched or checker.course.unit_of[exercise].id in stale_modules:
            return True
        suite = checker.suites[exercise]
        relies = bool(suite.is_slow or touched.intersection(suite.may_call))
        return status == "could_not_grade" or file in stale_files or (relies and file in begun)

    has_new_data = before.attachments != after.attachments
    stale = [e.id for e in last.exercises if has_new_data or is_stale(e.id, e.file, e.status)]
    current = SubmissionResult.of(
        after.learner,
        [each for each in last.exercises if each.id not in stale],
        last.written,
        [note for note in last.notes if note.file not in changed and note.exercise not in stale],
    )
    return _in_stages(checker, current, after, stale)


def _in_stages(
    checker: Checker, known: SubmissionResult, work: Submission, exercises: list[str]
) -> Iterator[SubmissionResult]:
    """A trial can take a minute, so the other results are given before any trial runs."""
    known = _merged(checker, known, checker.check(work, exercises, "skip"))
    done = {each.id for each in known.exercises}
    if slow := [name for name in exercises if name not in done]:
        if done:
            notes = [*known.notes, Note(f"gradkit is still running {', '.join(slow)}.")]
            yield SubmissionResult.of(work.learner, known.exercises, known.written, notes)
        known = _merged(checker, known, checker.check(work, slow))
    yield known


def _merged(checker: Checker, old: SubmissionResult, new: SubmissionResult) -> SubmissionResult:
    results = {each.id: each for each in [*old.exercises, *new.exercises]}
    ordered = [results[name] for name in checker.course.points if name in results]
    written = {each.id: each for each in [*old.written, *new.written]}
    notes = list(dict.fromkeys([*old.notes, *new.notes]))
    return SubmissionResult.of(new.learner, ordered, [*written.values()], notes)


def _with_dependents(changed: set[str], files: Mapping[str, bytes]) -> set[str]:
    found, pending = set(changed), list(changed)
    while pending:
        module = module_of(pending.pop())
        for name, data in files.items():
            if name not in found and module in imported_modules(data):
                found.add(name)
                pending.append(name)
    return found
