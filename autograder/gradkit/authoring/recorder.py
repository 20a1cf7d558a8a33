"""Records an exercise's checks as a suite, by drawing its cases and running its reference."""

import builtins
import hashlib
import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, get_args

import msgspec
import numpy as np

from gradkit.authoring import Call, Exercise, Idea, Mistake, Near
from gradkit.authoring.probes import magnified, neighbours
from gradkit.authoring.steps import steps_of
from gradkit.content import checks_module, describe_fault, solution_module
from gradkit.course import Course
from gradkit.execution.worker.calling import describe, invoke
from gradkit.judge.compare import expected_leaves, incomparable, with_exception
from gradkit.records import Diagnosis, wire
from gradkit.records.messages import Invocation, Returned
from gradkit.records.suite import Case, Role, Severity, Suite
from gradkit.support import engine, layout
from gradkit.support.errors import GradkitError

_REDRAWS = 20
_REFERENCE_BYTES = 2**26
_TOO_GENERAL = (Exception, BaseException, NotImplementedError)  # a stub raises these
_PLAIN = "Use real numbers, text, arrays, tensors, data frames, or lists, tuples and dicts of them."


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
    if bool(checks.trial) == bool(checks.ideas):
        raise GradkitError(f"{exercise} needs either ideas or a trial.")
    known = [m for family in checks.families for m in family.mistakes.values()]
    _check_scoring(checks, known)
    positions = count()
    needs = _all_prerequisites(course, checks)
    classes = [n for n in needs if inspect.isclass(reference_of(course, checks_of(course, n)))]
    suite = Suite(
        id=exercise,
        function=checks.function or exercise,
        points=course.points[exercise],
        parameters=list(inspect.signature(reference).parameters),
        parts=list(checks.parts),
        weights=[float(weight) for weight in checks.weights],
        may_change_arguments=checks.may_change_arguments,
        needs=tuple(name for name in needs if name not in classes),
        classes=tuple(classes),
        same_as=checks.same_as,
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
        trial=_address(checks.trial),
        timed=checks.timed,
        seed=_seed(secret, exercise),
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            for idea in checks.ideas:
                suite.cases += _cases(suite, idea, reference, secret)
            if suite.cases and all(case.right_results[0] is None for case in suite.cases):
                raise GradkitError(f"{exercise} only ever returns None, so any answer would pass.")
            if checks.derivative:
                _add_probes(suite, reference)
            suite.version = _version(course, suite)
    except GradkitError:
        raise
    except Exception as error:
        raise GradkitError(f"{exercise}: {describe_fault(course, error)}") from error
    return suite


def _check_scoring(checks: Exercise, known: list[Mistake]) -> None:
    weights = checks.weights
    if weights and (len(weights) != len(checks.parts) or min(weights) <= 0):
        raise GradkitError(f"{checks.id} needs one positive weight for each of its parts.")
    choices = [("role", idea.role, Role) for idea in checks.ideas]
    for name, value, kind in choices + [("severity", each.severity, Severity) for each in known]:
        if value is not None and value not in get_args(kind):
            allowed = ", ".join(get_args(kind))
            raise GradkitError(f"{checks.id} has the {name} {value!r}. Use one of: {allowed}.")


def _add_probes(suite: Suite, reference: Callable[..., Any]) -> None:
    """From the largest ordinary public case, since more entries give more evidence."""
    plain = [c for c in suite.cases if c.role == "ordinary" and not (c.hidden or c.measure)]
    if suite.kind == "object":
        raise GradkitError(f"{suite.id} is a class. Only a function can have derivative=True.")
    if not plain:
        raise GradkitError(f"{suite.id} is a derivative, so it needs an ordinary idea.")
    base = max(plain, key=lambda case: len(case.answers[0]))
    idea = Idea(base.idea, lambda _: Call(()), None, None, 0, "side")

    def probe(arguments: list[Any]) -> Case:
        return _case(suite, idea, Call(tuple(arguments)), reference, hidden=False)

    nearby = neighbours(base.arguments)
    suite.neighbours = [probe(arguments) for arguments in nearby]
    huge = magnified(nearby[0], lambda arguments: reference(*wire.unpack(wire.pack(arguments))))
    suite.magnified = [probe(arguments) for arguments in huge]


def _diagnosis(checks: Exercise, mistake: Mistake) -> Diagnosis:
    section = mistake.section or checks.section
    return Diagnosis(mistake.id, mistake.title, mistake.explanation, section)


def _all_prerequisites(course: Course, checks: Exercise) -> tuple[str, ...]:
    order = list(course.points)
    found: set[str] = set()
    for name in filter(None, [*checks.needs, checks.same_as]):
        if name not in order[: order.index(checks.id)]:
            raise GradkitError(f"{checks.id} needs {name!r}, which is not an earlier exercise.")
    for name in checks.needs:
        found |= {name, *_all_prerequisites(course, checks_of(course, name))}
    return tuple(name for name in order if name in found and name != checks.function)


def _address(function: Callable[..., Any] | None) -> str:
    if function is None:
        return ""
    if not function.__module__.startswith("public.") or "<" in function.__qualname__:
        raise GradkitError(
            f"{function.__qualname__} must be a top-level function in {layout.PUBLIC_CHECKS}/, "
            "because the learner kit runs it."
        )
    return f"{function.__module__}:{function.__name__}"


def _seed(secret: bytes | None, *names: object) -> int:
    digest = hashlib.blake2b(repr(names).encode(), key=(secret or b"")[:64], digest_size=7)
    return int.from_bytes(digest.digest(), "big")


def _cases(
    suite: Suite, idea: Idea, reference: Callable[..., Any], secret: bytes | None
) -> Iterator[Case]:
    drawn = idea.example or idea.draw(np.random.default_rng(_seed(None, suite.id, idea.name)))
    public = _case(suite, idea, drawn, reference, hidden=False)
    yield public
    rng = np.random.default_rng(_seed(secret, suite.id, idea.name, "hidden"))
    for _ in range(idea.hidden if secret else 0):
        for _ in range(_REDRAWS):  # a hidden case that the public answer fits would test nothing
            case = _case(suite, idea, idea.draw(rng), reference, hidden=True)
            if case.raises or case.answers[0] != public.answers[0]:
                break
        yield case


def _case(
    suite: Suite, idea: Idea, call: Call, reference: Callable[..., Any], hidden: bool
) -> Case:
    where = f'{suite.id}, "{idea.name}"'
    steps, arguments, names = steps_of(call, reference) if call.steps else ([], call.args, [])
    packed = wire.pack(tuple(arguments))
    invocation = Invocation(packed, _REFERENCE_BYTES, call.times, call.afresh, steps)
    case = Case(idea.name, hidden, invocation, [], names=names)
    if what := incomparable(case.arguments, is_argument=True):
        raise GradkitError(f"{where}: an argument holds {what}, which cannot be sent. {_PLAIN}")
    if (steps or call.raises) and call.times > 1:
        raise GradkitError(f"{where}: `times` cannot be combined with steps or `raises`.")
    result = _reference_result(where, case, call, reference)
    shown = result if call.expect is None or idea.measure else call.expect
    case.answers = [wire.pack(each) for each in (shown, *call.also)]
    case.role = idea.role or ("edge" if call.raises else "side" if call.times > 1 else "ordinary")
    invocation.max_bytes = 2**18 + 16 * len(case.answers[0])
    if idea.measure:
        traits = call.expect or idea.measure(result, *wire.unpack(invocation.arguments))
        case.measure = _address(idea.measure)
        case.tolerances = {k: float(v.within) for k, v in traits.items() if isinstance(v, Near)}
        case.traits = wire.pack(
            {k: v.value if isinstance(v, Near) else v for k, v in traits.items()}
        )
    if what := incomparable([case.right_results, case.right_traits if case.measure else None]):
        raise GradkitError(
            f"{where}: the result holds {what}, which cannot be compared. {_PLAIN} "
            "Judge an object by its methods and attributes, as in call(...).then(...)."
        )
    for label, leaf in expected_leaves(suite, case).items():
        if isinstance(leaf, np.ndarray) and not np.isfinite(leaf).all():
            raise GradkitError(f"{where}: the reference gives NaN for {label}.")
    return case


def _reference_result(where: str, case: Case, call: Call, reference: Callable[..., Any]) -> Any:
    """It also settles what the case must raise, and which of its steps are judged."""
    invocation = case.invocation
    if call.raises is None:
        outcome: Any = invoke(reference, invocation, False)
    else:
        case.raises = call.raises.__name__
        if vars(builtins).get(case.raises) is not call.raises or call.raises in _TOO_GENERAL:
            raise GradkitError(f"{where}: `raises` needs a built-in exception like ValueError.")
        try:
            outcome = invoke(reference, invocation, False)
        except call.raises as error:
            outcome = with_exception(case, describe(error, {}))
        else:
            outcome = None
        if not isinstance(outcome, Returned):
            raise GradkitError(f"{where}: the reference does not raise {case.raises} there.")
    results = [wire.unpack(value) for value in outcome.values]
    if not invocation.steps:
        return results if call.times > 1 else results[0]
    for position, step in enumerate(invocation.steps):
        if step.action == "call" and results[0][step.label] is None:
            del results[0][step.label]
            invocation.steps[position] = msgspec.structs.replace(step, label="")
    if not results[0]:
        raise GradkitError(f"{where}: no step gives a value, so any answer would pass.")
    return results[0]


def _version(course: Course, suite: Suite) -> str:
    """From what a result depends on, so that an edit regrades only what it affects."""
    without_hints = msgspec.structs.replace(suite, hints=[])
    digest = hashlib.sha256(
        msgspec.msgpack.encode((engine.fingerprint("judge"), course.settings.limits))
    )
    digest.update(msgspec.msgpack.encode(without_hints))
    addresses = {suite.trial, *(case.measure for case in suite.cases)} - {""}
    modules = sorted({address.partition(":")[0] for address in addresses})
    for module in modules:  # grows as imports are found
        path = course.root / layout.CHECKS / f"{module.replace('.', '/')}.py"
        source = path.read_text(encoding="utf-8")
        digest.update(source.encode())
        imported = re.findall(r"^from (public\.\w+)", source, re.MULTILINE)
        modules += [name for name in imported if name not in modules]
    return digest.hexdigest()[:16]
