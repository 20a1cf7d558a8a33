"""Checks again on each save, judging only what the save can have changed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from gradkit.learner.checker import Checker
from gradkit.learner.work import module_of
from gradkit.local import exercises_in, imported_modules, read_work
from gradkit.records import SubmissionResult
from gradkit.submission import Submission

_QUIET_MILLISECONDS = 4  # long enough for an editor to finish writing
_IDLE_MILLISECONDS = 1000  # also look this often, since some shared folders send no events


def watch(checker: Checker, path: Path, exercises: list[str]) -> Iterator[SubmissionResult]:
    """A result now, and another after every change."""
    import watchfiles

    work = read_work(path)
    result = checker.check(work, exercises)
    yield result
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
        if saved.files != work.files:
            result, work = recheck(checker, result, work, saved), saved
            yield result


def recheck(
    checker: Checker, last: SubmissionResult, before: Submission, after: Submission
) -> SubmissionResult:
    """What checking `after` afresh would give, from `last`, the result of `before`."""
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
        relies = bool(suite.trial or touched.intersection(suite.needs))
        return status == "could_not_grade" or file in stale_files or (relies and file in begun)

    stale = [each.id for each in last.exercises if is_stale(each.id, each.file, each.status)]
    new = checker.check(after, stale)
    results = {each.id: each for each in [*last.exercises, *new.exercises]}
    written = {each.id: each for each in [*last.written, *new.written]}
    outdated = (*changed, *(each.message for each in last.exercises if each.message), *stale)
    kept = [note for note in last.notes if not note.startswith(outdated)]
    notes = list(dict.fromkeys([*kept, *new.notes]))
    return SubmissionResult.of(after.learner, [*results.values()], [*written.values()], notes)


def _with_dependents(changed: set[str], files: Mapping[str, bytes]) -> set[str]:
    found, pending = set(changed), list(changed)
    while pending:
        module = module_of(pending.pop())
        for name, data in files.items():
            if name not in found and module.encode() in data and module in imported_modules(data):
                found.add(name)
                pending.append(name)
    return found
