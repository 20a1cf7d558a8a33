"""Records a question. Its public suite is the same whatever the right answer is."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gradkit.authoring import Call, Exercise, Question
from gradkit.judge.compare import incomparable
from gradkit.judge.replies import Unclear, is_blank, standard_form
from gradkit.records import wire
from gradkit.records.quiz import Key, Quiz
from gradkit.records.suite import Suite
from gradkit.support.errors import GradkitError

_SETS_OF_NUMBERS = 256
# Room for rounding errors only, so that even a huge count is wrong when it is off by one.
_RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING = 1e-14, 1e-9


def gives_key_away(calls: list[Call], checks: Exercise) -> bool:
    """With no arguments, the public case's result would be the whole answer."""
    is_bare = not any(call.args or call.steps or call.raises or call.times > 1 for call in calls)
    return bool(calls) and is_bare and not any(idea.measure for idea in checks.ideas)


def record_question(
    suite: Suite, checks: Exercise, reference: Callable[[], Any], calls: list[Call], seed: int
) -> None:
    """An `Exercise` whose `calls` have no arguments is recorded as a question too."""
    if suite.must_call or suite.must_not_call or checks.trial:
        raise GradkitError(f"{suite.id} is a question, so remove its trial and call rules.")
    question = checks if isinstance(checks, Question) else None
    suite.quiz = quiz = Quiz("value")
    if question:
        if question.ideas:
            raise GradkitError(f"{suite.id} is a question, so remove its ideas.")
        quiz.form = "choice" if question.choices else "number"
        quiz.choices = [str(choice) for choice in question.choices]
        suite.rtol = _RELATIVE_ROUNDING
        suite.atol = _ABSOLUTE_ROUNDING if question.within is None else question.within * (1 + 1e-9)
    if question and question.draw:
        for position in range(_SETS_OF_NUMBERS):
            numbers, right = question.draw(np.random.default_rng([seed, position]))
            quiz.numbers.append(_in_words(numbers))
            quiz.keys.append(_key(quiz, checks, [right], numbers))
    else:
        expected = [call.expect for call in calls if call.expect is not None][:1] or [reference()]
        also = [each for call in calls for each in call.also]
        quiz.keys = [_key(quiz, checks, expected + also, {})]


def remove_key(suite: Suite) -> None:
    """The mistakes and tolerances go too, since they would hint at the answer."""
    assert suite.quiz
    suite.quiz.keys, suite.mistakes, suite.severities = [], [], []
    suite.rtol = suite.atol = 0


def _key(quiz: Quiz, checks: Exercise, right: list[Any], numbers: Mapping[str, Any]) -> Key:
    def packed(value: Any) -> bytes:
        plain = wire.unpack(wire.pack(value))
        try:
            if is_blank(plain) or incomparable(plain):
                raise Unclear("Return a number or a text.")
            return wire.pack(standard_form(quiz, plain))
        except Unclear as unclear:
            hint = " For a choice, give `choices`." * (quiz.form == "number")
            raise GradkitError(f"{checks.id} has the answer {value!r}. {unclear}{hint}") from None

    mistaken = [
        family.function(**numbers, **({flag: True} if flag else {}))
        for family in checks.families
        for flag in family.mistakes
    ]
    key = Key(list(map(packed, right)), list(map(packed, mistaken)))
    is_exact = isinstance(checks, Question) and checks.within is None
    if is_exact and quiz.form == "number" and wire.unpack(key.right[0]) % 1:
        raise GradkitError(f"{checks.id} has a fraction as its answer, so it needs `within`.")
    return key


def _in_words(numbers: Mapping[str, Any]) -> str:
    """Shows every digit, since the right answer was computed from them all."""
    plain = wire.unpack(wire.pack(numbers))
    exact = {name: x.tolist() if isinstance(x, np.ndarray) else x for name, x in plain.items()}
    return ", ".join(f"{name} = {x!r}" for name, x in exact.items())
