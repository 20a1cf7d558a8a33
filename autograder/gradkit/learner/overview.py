"""What `gradkit check` prints: how far the learner has come, and the one next thing to fix."""

import textwrap
from pathlib import Path

from gradkit.learner.checker import next_to_fix
from gradkit.learner.videos import videos_for
from gradkit.learner.work import shown_path
from gradkit.records import ExerciseResult, SubmissionResult
from gradkit.report.terminal import result_line, score_text, status_mark, styled
from gradkit.suite_store import SuiteStore

_MAX_NAMED_FOR_LATER = 4


def overview(
    suites: SuiteStore, result: SubmissionResult, folder: Path, every: bool = False
) -> str:
    """`every` explains each wrong answer, and not only the next one."""
    by_unit: dict[str, list[ExerciseResult]] = {}
    for each in result.exercises:
        by_unit.setdefault(suites.course.unit_of[each.id].title, []).append(each)
    listing = every or len(by_unit) == 1
    rows = list(map(_exercise_row, result.exercises)) if listing else _unit_rows(by_unit)
    passed = sum(each.status == "passed" for each in result.exercises)
    points = score_text(result.score, result.max_score)
    answered = sum(each.status == "answered" for each in result.exercises)
    unmarked = f"; {answered} answered, to be marked when handed in" * bool(answered)
    total = styled(f"{passed} of {len(result.exercises)} passed, {points} points{unmarked}", "1")
    blocks = ["\n".join([*rows, total])]

    messages = {each.message for each in result.exercises}
    blocks.append("\n".join(f"Note: {note}" for note in result.notes if note.text not in messages))
    first = next_to_fix(result.exercises)
    if first is None:
        return "\n\n".join(filter(None, [*blocks, _all_passed(suites, result)]))
    wrong = [
        each
        for each in result.exercises
        if each is not first and not each.is_done and each.status != "not_attempted"
    ]
    if wrong and not listing:
        names = ", ".join(each.id for each in wrong[:_MAX_NAMED_FOR_LATER])
        if unnamed := wrong[_MAX_NAMED_FOR_LATER:]:
            names += f" and {len(unnamed)} more"
        blocks.append(f"You also have {names} to fix. Add --all to have every answer explained.")
    blocks.append(_explanation("Next", suites, first, folder))
    blocks += [_explanation("Then", suites, each, folder) for each in wrong if every]
    return "\n\n".join(filter(None, blocks))


def _exercise_row(result: ExerciseResult) -> str:
    """What is said of a right answer, such as its accuracy, has no other place."""
    remark = result.message if result.is_done else ""
    return f"{result_line(result)}\n{textwrap.indent(remark, '    ')}".rstrip()


def _unit_rows(by_unit: dict[str, list[ExerciseResult]]) -> list[str]:
    title_width = max(map(len, by_unit), default=0)
    bar_width = max(map(len, by_unit.values()), default=0)
    rows = []
    for title, results in by_unit.items():
        bar = "".join(status_mark(each.status) for each in results)
        passed = sum(each.status == "passed" for each in results)
        gap = " " * (bar_width - len(results))
        rows.append(f"{title:{title_width}}  [{bar}]{gap} {passed:2} of {len(results)}")
    return rows


def _explanation(label: str, suites: SuiteStore, result: ExerciseResult, folder: Path) -> str:
    suite = suites[result.id]
    verb = "write" if result.status == "not_attempted" else "fix"
    place = f" in {shown_path(folder / result.file)}" if result.file else ""
    lines = [result.message]
    if result.status == "not_attempted" and suite.section:
        lines.append(f'Lesson: "{suite.section}".')
    if link := videos_for(suites, [result]).get(result.id):
        lines.append(f'Video: "{link.chapter}", at {link.clock}: {link.url()}')
    if suite.hints and not result.fix_first:
        lines.append(styled(f"For a hint, run: gradkit hint {result.id}", "2"))
    heading = styled(f"{label}: {verb} {result.id}", "1") + place
    return "\n".join([heading, *(textwrap.indent(line, "  ") for line in lines)])


def _all_passed(suites: SuiteStore, result: SubmissionResult) -> str:
    if blank := [answer.id for answer in result.written if not answer.text]:
        names = ", ".join(blank)
        return f"The code passes, but you have not answered these written questions: {names}."
    if len(result.exercises) < len(suites.course.points):
        return ""
    if any(each.status == "answered" for each in result.exercises):
        return "Everything is answered, and the code passes. To hand it in, run: gradkit submit"
    return styled("Everything passes. Well done!", "32") + " To hand it in, run: gradkit submit"
