"""Compares one outcome with one case, part by part."""

import builtins
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gradkit.records import wire
from gradkit.records.library_values import INDEX, VALUES, Table
from gradkit.records.messages import CallResult, Raised, Returned, Stopped
from gradkit.records.suite import Case, Sketch, Suite

RESULT = "the result"
_SINGLE_PRECISION_SLACK = 1e-5
_SHOWN_TEXT = 80
_REMEMBERED_REPLIES = 128  # for each case
_REMEMBERED_BYTES = 4096  # of one reply
_MAY_BE_NUMBERS = (np.ndarray, float, int, list, tuple, np.number, np.bool_)
_CONTAINERS = (dict, list, tuple)

# An array, or in words whatever came in its place.
Leaf = np.ndarray | str


class Mismatch(Struct):
    got: Leaf
    expected: Leaf
    sketch: Sketch | None = None  # of `got`, once `sketches_of` has needed it


class Finding(Struct):
    """How a case went. A label names one array of the result, such as `dw`, or one trait.

    Equal replies share `wrong` and `result`, so nothing may change them.
    """

    case: Case
    outcome: CallResult
    wrong: dict[str, Mismatch] = {}
    misfit: str = ""  # why the result does not even have the right structure
    result: Any = None

    @property
    def passed(self) -> bool:
        return not self.wrong

    @property
    def value(self) -> Any:
        """What was returned. A result that is right to the byte is not unpacked into `result`."""
        return self.case.right_results[0] if self.result is None and self.passed else self.result

    @property
    def changed(self) -> list[int]:
        return self.outcome.changed if isinstance(self.outcome, Returned) else []


def examine(
    suite: Suite, case: Case, outcome: CallResult, find_measure: Callable[[str], Any]
) -> Finding:
    if case.raises and isinstance(outcome, Raised):
        outcome = with_exception(case, outcome)
    if isinstance(outcome, Returned):
        if outcome.changed and suite.may_change_arguments:
            outcome = replace(outcome, changed=[])
        if not case.measure and len(outcome.values) == 1 and outcome.values[0] in case.answers:
            return Finding(case, outcome)
        if finding := _examine_once(suite, case, outcome, find_measure):
            return finding
        outcome = Stopped("garbled")
    words = f"raised {outcome.kind}" if isinstance(outcome, Raised) else "stopped"
    finding = Finding(case, outcome, _all_wrong(suite, case, words))
    if isinstance(outcome, Raised) and not case.measure and (earlier := _earlier_results(outcome)):
        _credit_earlier_steps(suite, finding, earlier)
    return finding


def _examine_once(
    suite: Suite, case: Case, outcome: Returned, find_measure: Callable[[str], Any]
) -> Finding | None:
    """Learners and known mistakes mostly return the same few results. None if it is garbled."""
    earlier, values = case.memo.setdefault("replies", {}), tuple(outcome.values)
    if known := earlier.get(values):
        return Finding(case, outcome, *known)
    try:
        results = [wire.unpack(value) for value in values]
    except wire.Malformed:
        return None
    if len(results) != case.invocation.times:
        return None
    finding = Finding(case, outcome, result=results if len(results) > 1 else results[0])
    with np.errstate(all="ignore"):
        _examine_result(suite, finding, find_measure)
    if sum(map(len, values)) <= _REMEMBERED_BYTES:
        if len(earlier) >= _REMEMBERED_REPLIES:
            earlier.clear()
        earlier[values] = finding.wrong, finding.misfit, finding.result
    return finding


def with_exception(case: Case, raised: Raised) -> Raised | Returned:
    """The exception that the case asks for, in the right place, counts as its result."""
    kind, steps = vars(builtins).get(raised.kind), case.invocation.steps
    if not isinstance(kind, type) or kind is NotImplementedError:
        return raised
    if not issubclass(kind, vars(builtins)[case.raises]):
        return raised
    result: Any = wire.Thrown(case.raises)
    if steps:
        if not raised.progress or raised.progress.steps_done != len(steps) - 1:
            return raised
        result = _earlier_results(raised) | {steps[-1].label: result}
    return Returned([wire.pack(result)], printed=raised.printed)


def _earlier_results(raised: Raised) -> dict[str, Any]:
    with suppress(wire.Malformed):
        if raised.progress and isinstance(results := wire.unpack(raised.progress.results), dict):
            return results
    return {}


def _credit_earlier_steps(suite: Suite, finding: Finding, earlier: dict[str, Any]) -> None:
    """What was right before a step crashed stays right. The case as a whole has still failed."""
    right, wrong = finding.case.right_results[0], dict(finding.wrong)
    done = {label: value for label, value in right.items() if label in earlier}
    leaves = Aligner(suite, finding.case).leaves(earlier, done) if done else ()
    with np.errstate(all="ignore"):
        for label, got, expected in leaves:
            if agree(got, expected, suite.rtol, suite.atol):
                del wrong[label]
    finding.wrong, finding.result = wrong or finding.wrong, earlier


def incomparable(value: Any, is_argument: bool = False) -> str:
    """In words, the first thing in it of which no more than the type could be told."""
    if isinstance(value, _CONTAINERS):
        items = value.values() if isinstance(value, dict) else value
        return next(filter(None, (incomparable(item, is_argument) for item in items)), "")
    is_complex = isinstance(value, np.ndarray) and value.dtype.kind == "c"
    is_unusable = not is_argument and (is_complex or isinstance(value, wire.Rng | wire.Code))
    return in_words(value) if is_unusable or isinstance(value, wire.Opaque) else ""


def expected_leaves(suite: Suite, case: Case) -> dict[str, Leaf]:
    if "leaves" not in case.memo:
        case.memo["leaves"] = _expected_leaves(suite, case)
    return dict(case.memo["leaves"])


def _expected_leaves(suite: Suite, case: Case) -> dict[str, Leaf]:
    if case.measure:
        return {name: as_leaf(value) for name, value in case.right_traits.items()}
    right = case.right_results[0]
    return {label: leaf for label, leaf, _ in Aligner(suite, case).leaves(right, right)}


def _all_wrong(suite: Suite, case: Case, words: str) -> dict[str, Mismatch]:
    return {label: Mismatch(words, leaf) for label, leaf in expected_leaves(suite, case).items()}


def _examine_result(suite: Suite, finding: Finding, find_measure: Callable[[str], Any]) -> Finding:
    case = finding.case
    if case.measure:
        return _examine_traits(suite, finding, find_measure(case.measure))
    options = []
    for right in case.right_results:
        aligner = Aligner(suite, case)
        wrong = {
            label: Mismatch(got, expected)
            for label, got, expected in aligner.leaves(finding.result, right)
            if not agree(got, expected, suite.rtol, suite.atol)
        }
        options.append((wrong, aligner.misfit))
        if not wrong:
            break
    finding.wrong, finding.misfit = min(options, key=lambda option: len(option[0]))
    return finding


def _examine_traits(suite: Suite, finding: Finding, measure: Callable[..., Any]) -> Finding:
    case, right = finding.case, finding.case.right_results[0]
    aligner = Aligner(suite, case)
    for label, got, expected in aligner.leaves(finding.result, right):
        if not aligner.misfit and form_of(got) != form_of(expected):
            aligner.misfit = f"{label} is {form_of(got)}, but should be {form_of(expected)}"
    if not aligner.misfit:
        try:
            traits = measure(_with_arrays(finding.result, right), *case.arguments)
        except Exception:
            aligner.misfit = "the result holds values that cannot be right, such as NaN"
    if aligner.misfit:
        finding.misfit, finding.wrong = aligner.misfit, _all_wrong(suite, case, aligner.misfit)
        return finding
    for name, expected in expected_leaves(suite, case).items():
        got = as_leaf(traits.get(name))
        within = case.tolerances.get(name)
        rtol, atol = (suite.rtol, suite.atol) if within is None else (0, within)
        if not agree(got, expected, rtol, atol):
            finding.wrong[name] = Mismatch(got, expected)
    return finding


def _with_arrays(value: Any, like: Any) -> Any:
    """A result that fits, in the reference's own containers."""
    if isinstance(like, dict):
        return {key: _with_arrays(value[key], item) for key, item in like.items()}
    if isinstance(like, list | tuple):
        return type(like)(map(_with_arrays, value, like))
    return np.asarray(value) if isinstance(like, np.ndarray) else value


class Aligner:
    """Walks a result along the structure of the right one."""

    def __init__(self, suite: Suite, case: Case) -> None:
        self.parts: Sequence[str] = suite.parts if case.invocation.times == 1 else ()
        self.has_steps = bool(case.invocation.steps)
        self.exact_keys = suite.exact_keys
        self.misfit = ""

    def leaves(self, got: Any, right: Any, path: str = "") -> Iterator[tuple[str, Leaf, Leaf]]:
        if isinstance(got, Table) or isinstance(right, Table):
            got = _conformed(got, right)
        if not isinstance(right, _CONTAINERS) or not right:
            yield path or RESULT, as_leaf(got), as_leaf(right)
            return
        keys = list(right) if isinstance(right, dict) else range(len(right))
        named = not path and not isinstance(right, dict) and len(self.parts) == len(right)
        if not self._fits(got, right):
            wanted = f"({', '.join(self.parts)})" if named else in_words(right)
            words = got.words if isinstance(got, _Misfit) else in_words(got)
            self.misfit = self.misfit or f"{path or RESULT} is {words}, but should be {wanted}"
            got = dict.fromkeys(keys, _Misfit(words))
        for key in keys:
            label = self.parts[key] if named else f"{path or 'result'}[{key!r}]"
            if isinstance(right, Table) and key in (INDEX, VALUES):
                label = f"{path or 'result'}.{'index' if key == INDEX else 'values'}"
            label = str(key) if self.has_steps and not path else label
            yield from self.leaves(got[key], right[key], label)

    def _fits(self, got: Any, right: Any) -> bool:
        if isinstance(right, Table):
            return isinstance(got, Table) and set(got.columns) == set(right.columns)
        if isinstance(right, dict):
            has_all = isinstance(got, dict) and right.keys() <= got.keys()
            return has_all and not (self.exact_keys and len(got) > len(right))
        if isinstance(got, np.ndarray):  # an array may stand for a list of numbers
            return got.shape == (len(right),) and all(np.isscalar(item) for item in right)
        return isinstance(got, list | tuple) and len(got) == len(right)


def _conformed(got: Any, right: Any) -> Any:
    """A series and an array may stand for each other, and rows without labels have numbers."""
    if not isinstance(right, Table):
        is_wanted_bare = got.is_series and not isinstance(right, dict)
        return got[VALUES] if is_wanted_bare else got
    if right.is_series and isinstance(got, np.ndarray | list):
        got = Table({VALUES: got}, {})
    if isinstance(got, Table) and INDEX in right and INDEX not in got:
        return Table(got | {INDEX: np.arange(len(right[INDEX]))}, {})
    return got


class _Misfit(Struct):
    words: str


def as_leaf(value: Any) -> Leaf:
    if isinstance(value, _Misfit):
        return value.words
    if isinstance(value, _MAY_BE_NUMBERS):
        try:
            array = np.asarray(value)
        except ValueError:
            return in_words(value)
        if array.dtype.kind in "biuf":
            return array
    if not isinstance(value, str):
        return in_words(value)
    rest = value[_SHOWN_TEXT:].encode()
    return repr(value[:_SHOWN_TEXT]) + (f"... (checksum {zlib.crc32(rest):08x})" if rest else "")


def arrays_in(value: Any) -> Iterator[np.ndarray]:
    """The numbers in a nested argument or result."""
    if isinstance(value, _CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)
    elif not isinstance(leaf := as_leaf(value), str):
        yield leaf


def in_words(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, wire.Thrown):
        return f"{value.name} raised"
    if isinstance(value, wire.Opaque):
        return f"an object of type {value.type_name}"
    if isinstance(value, np.ndarray):
        return "complex numbers" if value.dtype.kind == "c" else form_of(value)
    if isinstance(value, Table):
        columns = ", ".join(value.columns)[:200]
        frame = f"a data frame with the columns {columns}" if columns else "an empty data frame"
        return "a series" if value.is_series else frame
    if isinstance(value, dict):
        return f"a dict with the keys {', '.join(map(str, value))[:200]}"
    if isinstance(value, list | tuple):
        words = f"a {type(value).__name__} of {len(value)} item{'s' * (len(value) != 1)}"
        bare = sum(isinstance(item, np.ndarray) for item in value)
        has_groups = any(isinstance(item, tuple) for item in value)
        return f"{words} ({bare} in no tuple)" if bare and has_groups else words
    return "a single number" if isinstance(value, int | float) else f"a {type(value).__name__}"


def form_of(leaf: Leaf) -> str:
    if isinstance(leaf, str):
        return leaf
    return f"an array of shape {leaf.shape}" if leaf.ndim else "a single number"


def agree(got: Leaf, expected: Leaf, rtol: float, atol: float) -> bool:
    if isinstance(got, str) or isinstance(expected, str):
        return isinstance(got, str) and isinstance(expected, str) and got == expected
    if got.shape != expected.shape:
        return False
    return np.count_nonzero(close(got, expected, rtol, atol)) == got.size  # quicker than `all`


def close(got: np.ndarray, expected: np.ndarray, rtol: float, atol: float) -> np.ndarray:
    size = np.abs(expected, dtype=float)
    if got.dtype.kind in "iu" and expected.dtype.kind in "iu":
        rtol = 0  # a count of a million that is out by one has no rounding to blame
    if np.float32 in (got.dtype.type, expected.dtype.type) and size.size:
        # Single precision loses digits where terms cancel, which is no mistake.
        atol = max(atol, _SINGLE_PRECISION_SLACK * min(size.max(), 100))
    return np.abs(np.subtract(got, expected, dtype=float)) <= atol + rtol * size
