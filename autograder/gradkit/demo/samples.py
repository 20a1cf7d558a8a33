"""Generated learners, whose answers are the course's own solutions, variants and mistakes."""

import ast
import random
from collections.abc import Iterator, Sequence
from functools import cache

from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.authoring.standalone import as_module
from gradkit.course import Course

HEADER = '"""A generated sample: {learner} is not a real person."""\n'
_SECOND_MISTAKE = 0.25
_GIVES_UP = 0.08
_UNCATALOGUED = 0.12

Answers = dict[str, tuple[str, ...]]  # each exercise's top-level statements


def learner_ids(size: int) -> list[str]:
    return [f"sample-{number:0{len(str(size))}}" for number in range(1, size + 1)]


class SampleClass:
    def __init__(self, course: Course, seed: int) -> None:
        self.course = course
        self.random = random.Random(seed)
        self.answer = cache(self._answer)

    def learners(self, exercises: Sequence[str], size: int) -> Iterator[tuple[str, dict[str, str]]]:
        """Each learner's id and files."""
        for learner, answers in self.answers(exercises, size):
            yield learner, self.files(learner, answers)

    def answers(self, exercises: Sequence[str], size: int) -> Iterator[tuple[str, Answers]]:
        """From the nearly flawless to the struggling."""
        for learner in learner_ids(size):
            slip_rate = self.random.uniform(0.02, 0.6)
            yield learner, {exercise: self._draw(exercise, slip_rate) for exercise in exercises}

    def files(self, learner: str, answers: Answers) -> dict[str, str]:
        """One script per unit."""
        statements: dict[str, dict[str, None]] = {}
        for exercise, answer in answers.items():
            unit = self.course.unit_of[exercise].id
            statements.setdefault(unit, {}).update(dict.fromkeys(answer))
        files = {}
        for unit, texts in statements.items():
            imports = [text for text in texts if text.startswith(("import ", "from "))]
            rest = [text for text in texts if text not in imports]
            head = "\n".join([HEADER.format(learner=learner), *imports])
            files[f"{unit}.py"] = "\n\n\n".join([head, *rest]) + "\n"
        return files

    def _draw(self, exercise: str, slip_rate: float) -> tuple[str, ...]:
        checks, draw = checks_of(self.course, exercise), self.random
        known = [(n, flag) for n, family in enumerate(checks.families) for flag in family.mistakes]
        if not known or draw.random() > slip_rate:
            return self.answer(exercise, "right", draw.randrange(len(checks.variants) + 1))
        if draw.random() < _GIVES_UP:
            return (f"def {exercise}(*args):\n    raise NotImplementedError",)
        if draw.random() < _UNCATALOGUED:
            return self.answer(exercise, "mutant", draw.randrange(3))
        # As in a real class, a few mistakes are much more common than the rest.
        [(family, flag)] = draw.choices(known, [1 / rank**1.5 for rank in range(1, len(known) + 1)])
        flags = {flag}
        if draw.random() < _SECOND_MISTAKE:
            flags.add(draw.choice(list(checks.families[family].mistakes)))
        return self.answer(exercise, "mistake", family, frozenset(flags))

    def _answer(
        self, exercise: str, kind: str, index: int, flags: frozenset[str] = frozenset()
    ) -> tuple[str, ...]:
        course, checks = self.course, checks_of(self.course, exercise)
        needs = filter(course.points.__contains__, checks.needs)
        given = {name: reference_of(course, checks_of(course, name)) for name in needs}
        reference = reference_of(course, checks)
        if kind == "mistake":
            family = checks.families[index]
            module = as_module(family.function, exercise, family.mistakes, flags, given)
        else:
            function = [reference, *checks.variants][index] if kind == "right" else reference
            module = as_module(function, exercise, given=given)
        if kind == "mutant":
            from gradkit.verify.mutants import mutants

            changed = [each.source for each in mutants(module, ())]
            module = ast.parse(changed[index * len(changed) // 3]) if changed else module
        used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
        imports = [
            f"from {course.unit_of[name].id} import {name}"
            for name in given
            if name in used and course.unit_of[name] is not course.unit_of[exercise]
        ]
        return (*imports, *map(ast.unparse, module.body))
