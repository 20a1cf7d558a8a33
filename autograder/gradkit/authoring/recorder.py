"""Records an exercise's checks as a suite, by drawing its cases and running its reference."""

import hashlib
import inspect
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, get_args

import msgspec
import numpy as np

from gradkit.authoring import Call, Exercise, Idea, Mistake, Question
from gradkit.authoring.cases import address_of, record_case
from gradkit.authoring.data_files import beside_its_data, read_data
from gradkit.authoring.keys import gives_key_away, record_question, remove_key
from gradkit.authoring.materials import public_checks_named
from gradkit.authoring.methods import Written, methods_of
from gradkit.authoring.probes import magnified, neighbours
from gradkit.authoring.released_numbers import no_longer_drawn
from gradkit.authoring.standalone import as_source
from gradkit.authoring.steps import call_with
from gradkit.content import checks_module, describe_fault, solution_module
from gradkit.course import Course
from gradkit.execution.worker.calling import invoke
from gradkit.execution.worker.watching import named_function
from gradkit.records import Diagnosis, wire
from gradkit.records.library_values import LibraryArray
from gradkit.records.suite import Case, Role, Severity, Suite
from gradkit.support import engine, layout
from gradkit.support.errors import GradkitError

_REDRAWS = 20


def checks_of(course: Course, exercise: str) -> Exercise:
    unit = course.unit_of[exercise].id
    module = checks_module(course, unit)
    for value in vars(module).values():
        if isinstance(value, Exercise) and value.id == exercise:
            return value
    place = module.__file__ or f"{layout.CHECKS}/{unit}/__init__.py"
    raise GradkitError(f'{place} neither defines nor imports Exercise("{exercise}").')


def reference_of(course: Course, checks: Exercise) -> Callable[..., Any]:
    unit, name = course.unit_of[checks.id].id, checks.function or checks.id
    reference = getattr(solution_module(course, unit), name, None)
    if reference is None:
        raise GradkitError(f"{layout.SOLUTIONS}/{unit}.py does not define {name}.")
    return reference


def record(course: Course, exercise: str, secret: bytes | None) -> Suite:
    """Without `secret`, only the public cases."""
    checks = checks_of(course, exercise)
    reference = reference_of(course, checks)
    if bool(checks.trial) == bool(checks.ideas) and not isinstance(checks, Question):
        raise GradkitError(f"{exercise} needs either ideas or a trial, but not both.")
    known = [m for family in checks.families for m in family.mistakes.values()]
    _check_scoring(checks, known)
    positions = count()
    needs = _all_prerequisites(course, checks)
    data = [name for each in (exercise, *needs) for name in checks_of(course, each).data]
    _check_rules(course, checks, needs)
    suite = Suite(
        id=exercise,
        function=checks.function or exercise,
        points=course.points[exercise],
        parameters=list(inspect.signature(reference).parameters),
        parts=list(checks.parts),
        weights=[float(weight) for weight in checks.weights],
        may_change_arguments=checks.may_change_arguments,
        needs=needs,
        must_call=tuple(checks.must_call),
        must_not_call=tuple(checks.must_not_call),
        data=read_data(course, exercise, data),
        same_as="" if checks.same_as in course.settings.given else checks.same_as,
        section=checks.section,
        hints=list(checks.hints),
        defaults={
            name: each.default
            for name, each in inspect.signature(reference).parameters.items()
            if type(each.default) in (bool, int, float) and not inspect.isclass(reference)
        },
        rtol=checks.rtol,
        atol=checks.atol,
        cpu_seconds=checks.cpu_seconds or course.settings.limits.cpu_seconds,
        mistakes=[_diagnosis(checks, mistake) for mistake in (*known, *checks.explains)],
        families=[tuple(islice(positions, len(family.mistakes))) for family in checks.families],
        severities=[mistake.severity for mistake in known],
        trial=address_of(checks.trial),
        timed=checks.timed,
        seed=_seed(secret, exercise),
    )
    try:
        with warnings.catch_warnings(action="ignore"), beside_its_data(course, suite):
            _fill(suite, checks, reference, secret)
            if suite.quiz:
                suite.quiz.released = no_longer_drawn(course, exercise, suite.quiz.numbers)
            if suite.kind == "cases":
                earlier = [_written(course, name) for name in suite.may_call]
                suite.methods = methods_of(_written(course, exercise), earlier)
            _set_aside_unlendable(course, suite, with_code=secret is not None)
            suite.version = _version(course, suite)
    except GradkitError:
        raise
    except Exception as error:
        raise GradkitError(f"{exercise}: {describe_fault(course, error)}") from error
    return suite


def _written(course: Course, exercise: str) -> Written:
    checks = checks_of(course, exercise)
    same_as = [checks.same_as] if checks.same_as in course.points else []
    may_call = (*_all_prerequisites(course, checks), *same_as)
    return Written(checks, reference_of(course, checks), may_call)


def _fill(
    suite: Suite, checks: Exercise, reference: Callable[..., Any], secret: bytes | None
) -> None:
    public = [
        idea.example or idea.draw(np.random.default_rng(_seed(None, suite.id, idea.name)))
        for idea in checks.ideas
    ]
    if isinstance(checks, Question) or gives_key_away(public, checks):
        record_question(suite, checks, reference, public, _seed(None, suite.id))
        suite.families = []  # their answers are in the key
        if secret is None:
            remove_key(suite)
        return
    for idea, drawn in zip(checks.ideas, public, strict=True):
        suite.cases += _cases(suite, idea, drawn, reference, secret)
    if suite.cases and all(case.right_results[0] is None for case in suite.cases):
        raise GradkitError(f"{suite.id} only ever returns None, so any answer would pass.")
    suite.exact_keys = _keys_vary(suite)
    if checks.derivative:
        _add_probes(suite, reference)


def _keys_vary(suite: Suite) -> bool:
    """Whether a returned dict's keys depend on the input. If not, an answer may add its own."""
    seen: dict[str, set[frozenset[str]]] = defaultdict(set)

    def note(value: Any, path: str) -> None:
        if isinstance(value, dict | list | tuple):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                note(item, f"{path}/{key}")
        if isinstance(value, dict) and (path or suite.kind != "object"):
            seen[path].add(frozenset(value))

    for case in suite.cases:
        note(case.right_results[0], "")
    return any(len(keys) > 1 for keys in seen.values())


def _check_scoring(checks: Exercise, known: list[Mistake]) -> None:
    weights = checks.weights
    if weights and (len(weights) != len(checks.parts) or min(weights) <= 0):
        raise GradkitError(f"{checks.id} needs one positive weight for each of its parts.")
    choices = [("role", idea.role, Role) for idea in checks.ideas]
    for name, value, kind in choices + [("severity", each.severity, Severity) for each in known]:
        if value is not None and value not in get_args(kind):
            allowed = ", ".join(get_args(kind))
            raise GradkitError(f"{checks.id} has the {name} {value!r}. Use one of: {allowed}.")


def _check_rules(course: Course, checks: Exercise, needs: tuple[str, ...]) -> None:
    """A misspelt name would never be seen, and nobody would notice."""
    for option in ("data", "must_call", "must_not_call"):
        if isinstance(getattr(checks, option), str):
            raise GradkitError(f"{checks.id}: `{option}` takes a list, even of one name.")
    names = (*checks.must_call, *checks.must_not_call)
    if names and checks.trial:
        raise GradkitError(f"{checks.id} has a trial, whose calls cannot be watched.")
    for name in names:
        try:
            target = named_function(name)
        except (ImportError, AttributeError, ValueError):
            target = None
        own = vars(solution_module(course, course.unit_of[checks.id].id))
        if not (callable(target) or name in course.points or callable(own.get(name))):
            raise GradkitError(
                f"{checks.id} has a rule on calling {name}, but there is no such function. "
                "Name a library's function in full, as in numpy.sort."
            )
        if inspect.isclass(target) and not inspect.isfunction(target.__init__):
            raise GradkitError(f"{checks.id}: calls of the built-in type {name} cannot be watched.")
        if name in checks.must_call and name in course.points.keys() - {checks.id, *needs}:
            raise GradkitError(f"{checks.id} must call {name}, so list that in its `needs` too.")


def _set_aside_unlendable(course: Course, suite: Suite, with_code: bool) -> None:
    """A lent prerequisite runs in another process, so it cannot use objects, files or tensors."""
    has_tensors = any(_holds_tensor(case.arguments) for case in suite.cases)
    for name in suite.needs:  # each comes after its own prerequisites
        checks = checks_of(course, name)
        reference = reference_of(course, checks)
        is_bound = checks.data or inspect.isclass(reference) or {*checks.needs} & {*suite.unlent}
        if has_tensors or is_bound:
            suite.unlent += (name,)
            if with_code and suite.cases:
                suite.unlent_code[name] = as_source(reference, name)
    suite.needs = tuple(name for name in suite.needs if name not in suite.unlent)


def _holds_tensor(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_holds_tensor, value.values() if isinstance(value, dict) else value))
    return isinstance(value, LibraryArray) and value.is_tensor


def _add_probes(suite: Suite, reference: Callable[..., Any]) -> None:
    """From the largest ordinary public case, since more entries give more evidence."""
    plain = [c for c in suite.cases if c.role == "ordinary" and not (c.hidden or c.measure)]
    plain = [case for case in plain if not case.raises]
    if not plain:
        raise GradkitError(f"{suite.id} is a derivative, so it needs an ordinary idea.")
    base = max(plain, key=lambda case: len(case.answers[0]))
    idea = Idea(base.idea, lambda _: Call(()), None, None, 0, "side")

    def probe(arguments: list[Any]) -> Case:
        call = call_with(arguments, base.invocation.steps)
        return record_case(suite, idea, call, reference, hidden=False)

    def result_on(arguments: list[Any]) -> Any:
        invocation = msgspec.structs.replace(base.invocation, arguments=wire.pack(tuple(arguments)))
        return wire.unpack(invoke(reference, invocation, False).values[0])

    nearby = neighbours(base.arguments)
    suite.neighbours = [probe(arguments) for arguments in nearby]
    suite.magnified = [probe(arguments) for arguments in magnified(nearby[0], result_on)]


def _diagnosis(checks: Exercise, mistake: Mistake) -> Diagnosis:
    section = mistake.section or checks.section
    return Diagnosis(mistake.id, mistake.title, mistake.explanation, section)


def _all_prerequisites(course: Course, checks: Exercise) -> tuple[str, ...]:
    order = list(course.points)
    found: set[str] = set()
    for name in filter(None, [*checks.needs, checks.same_as]):
        if name not in (*order[: order.index(checks.id)], *course.settings.given):
            raise GradkitError(
                f"{checks.id} needs {name!r}, which is not an earlier exercise. To hand it to "
                f"learners, add it to `given` in {layout.COURSE_FILE}."
            )
    for name in set(checks.needs).difference(course.settings.given):
        found |= {name, *_all_prerequisites(course, checks_of(course, name))}
    return tuple(name for name in order if name in found and name != checks.function)


def _seed(secret: bytes | None, *names: object) -> int:
    digest = hashlib.blake2b(repr(names).encode(), key=(secret or b"")[:64], digest_size=7)
    return int.from_bytes(digest.digest(), "big")


def _cases(
    suite: Suite, idea: Idea, drawn: Call, reference: Callable[..., Any], secret: bytes | None
) -> Iterator[Case]:
    public = record_case(suite, idea, drawn, reference, hidden=False)
    yield public
    rng = np.random.default_rng(_seed(secret, suite.id, idea.name, "hidden"))
    for _ in range(idea.hidden if secret else 0):
        for _ in range(_REDRAWS):  # a hidden case that the public answer fits would test nothing
            case = record_case(suite, idea, idea.draw(rng), reference, hidden=True)
            if case.raises or case.answers[0] != public.answers[0]:
                break
        yield case


def _version(course: Course, suite: Suite) -> str:
    """A hash of all that a result depends on, so that an edit regrades only what it affects."""
    without_hints = msgspec.structs.replace(suite, hints=[])
    digest = hashlib.sha256(
        msgspec.msgpack.encode((engine.fingerprint("judge"), course.settings.limits))
    )
    digest.update(msgspec.msgpack.encode(without_hints))
    addresses = {suite.trial, *(case.measure for case in suite.cases)} - {""}
    used = public_checks_named(course, "\n".join(addresses)) if addresses else {}
    for name in sorted(used):
        digest.update(used[name].read_text("utf-8-sig").encode())
    return digest.hexdigest()[:16]
