"""Proves a question: its solution is right, and its known mistakes are wrong and are named."""

from collections.abc import Callable, Iterator
from typing import Any

from gradkit.judge.replies import Unclear, learner_and_answer
from gradkit.records import ExerciseResult, wire
from gradkit.records.suite import Suite

# Judges files, or one script's text, as the work of the learner with this id.
Verdict = Callable[[Suite, dict[str, bytes] | str, str], ExerciseResult]


def question_problems(
    suite: Suite, solved: Any, solutions: dict[str, bytes], verdict: Verdict
) -> Iterator[str]:
    """`solved` is what the solution returns."""
    assert suite.quiz
    try:
        learner, _ = learner_and_answer(suite.quiz, solved)
    except Unclear:
        yield 'the solution must return an invented id and its answer, as in `return "ann", 12`.'
        return
    key = suite.quiz.keys[suite.quiz.position_for(learner)]
    if (result := verdict(suite, solutions, learner)).status != "passed":
        right = str(wire.unpack(key.right[0])).removesuffix(".0")
        yield f"the solution is rejected, since the answer is {right}:\n{result.message}"
    for mistake, packed in zip(suite.mistakes, key.mistaken, strict=False):
        value = wire.unpack(packed)
        value = value.tolist() if hasattr(value, "tolist") else value
        source = f"def {suite.function}(): return {(learner, value) if learner else value!r}"
        if verdict(suite, source, learner).mistakes != [mistake.id]:
            yield f"the mistake {mistake.id} gives the right answer, or the same as another."
