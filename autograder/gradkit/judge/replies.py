"""Reads a learner's answer to a question. What could mean two things is not guessed at."""

import math
import re
from typing import Any

import numpy as np

from gradkit.judge.compare import in_words
from gradkit.records.quiz import Quiz, plain_spelling

_NUMBER = re.compile(r"[-+]?\d{1,30}/0*[1-9]\d{0,30}|[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?")
_AROUND_A_CHOICE = " ().[]"


class Unclear(Exception):
    """Its text tells the learner what to return."""


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip()) or _is_ellipsis(value)


def _is_ellipsis(value: Any) -> bool:
    return getattr(value, "type_name", "") == "ellipsis"


def learner_and_answer(quiz: Quiz, value: Any) -> tuple[str, Any]:
    if not quiz.numbers:
        return "", value
    match value:
        case [str() | int() as learner, answer] if str(learner).strip():
            return str(learner).strip(), answer
    raise Unclear(
        'Return your id and then your answer, as in `return "ann@example.edu", 12`. '
        "With `None` for the answer, the check shows your numbers."
    )


def standard_form(quiz: Quiz, answer: Any) -> Any:
    """The one spelling of an answer. Keys are put into it too."""
    if quiz.form == "choice":
        return _chosen(quiz.choices, answer)
    if quiz.form == "number":
        return _number(answer)
    return plain_spelling(answer).strip(_AROUND_A_CHOICE) if isinstance(answer, str) else answer


def _chosen(choices: list[str], answer: Any) -> str:
    known = {_spelt(choice): choice for choice in choices}
    if isinstance(answer, str) and _spelt(answer) not in known:
        answer = re.split(r"\s*(?:,|\band\b|\s)\s*", answer.strip())
    items = answer if isinstance(answer, list | tuple) else [answer]
    picked = {_spelt(item) for item in items} - {""}
    if not picked or not picked <= known.keys():
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise Unclear(f"Return one of {listed}, or a list of them if several are right.")
    return ", ".join(choice for spelt, choice in known.items() if spelt in picked)


def _spelt(choice: Any) -> str:
    return plain_spelling(str(choice)).strip(_AROUND_A_CHOICE)


def _number(answer: Any) -> float:
    if isinstance(answer, np.ndarray) and answer.size == 1:
        answer = answer.item()
    if isinstance(answer, str) and _NUMBER.fullmatch(text := plain_spelling(answer)):
        above, _, below = text.partition("/")
        answer = float(above) / float(below or 1)
    if type(answer) not in (int, float) or not math.isfinite(answer):
        what = "" if isinstance(answer, str | int | float) else f", not {in_words(answer)}"
        raise Unclear(f"Return one number{what}. Write a fraction with a point, as in 0.25.")
    return float(answer)
