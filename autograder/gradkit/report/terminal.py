"""Results as text for a terminal."""

import os
import sys
import textwrap
from collections.abc import Iterable

import msgspec

from gradkit.diagnosis.wording import remark_text, suspects_after
from gradkit.records import ExerciseResult, Remark, Status, SubmissionResult

_LOOK: dict[Status, tuple[str, str]] = {
    "passed": ("passed", "32"),
    "answered": ("answered", "36"),
    "failed": ("failed", "31"),
    "error": ("error", "31"),
    "timeout": ("timeout", "33"),
    "not_attempted": ("not attempted", "2"),
    "could_not_grade": ("could not grade", "35"),
}


def styled(text: str, code: str) -> str:
    """`code` is an ANSI style, such as "1" for bold."""
    plain = not sys.stdout.isatty() or "NO_COLOR" in os.environ
    return text if plain else f"\x1b[{code}m{text}\x1b[0m"


def score_text(score: float | None, max_score: float) -> str:
    return f"{'-' if score is None else format(score, 'g')}/{max_score:g}"


def status_mark(status: Status) -> str:
    """One character of a progress bar. It reads without colour, and in any encoding."""
    return styled(
        {"passed": "#", "answered": "?", "not_attempted": "."}.get(status, "x"), _LOOK[status][1]
    )


def result_line(result: ExerciseResult) -> str:
    word, colour = _LOOK[result.status]
    score = score_text(result.score, result.max_score)
    return f"{styled(word.ljust(15), colour)} {result.id:24} {score:>7}"


def result_text(result: ExerciseResult) -> str:
    if (result.status == "not_attempted" and not result.explanation) or not result.message:
        return result_line(result)
    return f"{result_line(result)}\n{textwrap.indent(result.message, '    ')}"


def suspects_text(result: ExerciseResult, suspects: list[Remark]) -> str:
    """It follows the verdict, once the search has ended."""
    lines = textwrap.indent("\n".join(map(remark_text, suspects_after(result, suspects))), "  ")
    return f"\n{styled(f'Where to look in {result.id}', '1')}\n{lines}" if lines else ""


def submission_text(result: SubmissionResult) -> str:
    lines = [*map(result_text, result.exercises), *(f"Note: {note}" for note in result.notes)]
    return "\n".join([*lines, styled(f"Total: {score_text(result.score, result.max_score)}", "1")])


def print_json(results: Iterable[SubmissionResult]) -> None:
    """Streams, so that a large class is never held in memory."""
    out = sys.stdout.buffer
    out.write(b'{"submissions": [')
    for index, result in enumerate(results):
        fields = msgspec.structs.asdict(result) | {"notes": [note.text for note in result.notes]}
        out.write(b",\n" * bool(index) + msgspec.json.encode(fields))
    out.write(b"]}\n")
    out.flush()
