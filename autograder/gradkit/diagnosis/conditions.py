"""Finds the condition on the arguments under which an answer is wrong, and no other."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from gradkit.diagnosis.remembering import once_per
from gradkit.records import wire
from gradkit.records.suite import Case, Suite

_LARGE = 100
_SPLITS_PER_CONDITION = 3


class Facts(NamedTuple):
    """What can be said of one case's arguments, in words that fit after "when"."""

    settings: dict[str, float]  # the arguments that are numbers
    sizes: dict[str, int]  # of those that are arrays or lists
    traits: dict[tuple[str, str], bool]  # by the words for true and for false
    planes: dict[str, tuple[int, ...]]  # the last two lengths of each stack of images


class Observation(NamedTuple):
    case: Case
    is_wrong: bool


def facts_of(suite: Suite, case: Case) -> Facts:
    defaults = tuple(suite.defaults.items())
    return _facts(tuple(suite.names_in(case)), defaults, case.invocation.arguments)


def _pattern(seen: Sequence[Observation], may_join: bool = True) -> Hashable:
    return may_join, *((x.idea, x.hidden, x.invocation.arguments, wrong) for x, wrong in seen)


@once_per(_pattern)
def exact_condition(suite: Suite, seen: Sequence[Observation], may_join: bool = True) -> str:
    """Such as "`pad` is 0": true of every wrong input and of no right one. "" if there is none.

    Any number in it comes from a public case. With few inputs some condition always fits, so one
    is given only if the ideas could be split in many more ways than there are plainer conditions.
    """
    public = [each.is_wrong for each in seen if not each.case.hidden]
    if all(public) or not any(public):
        return ""
    wrong = _bits(each.is_wrong for each in seen)
    facts = [facts_of(suite, each.case) for each in seen]
    shown = [facts_of(suite, each.case) for each in seen if not each.case.hidden]
    conditions: dict[int, str] = {}  # by the inputs that they hold for; the plainest is kept
    for words, holds in _conditions(facts, shown, suite.defaults):
        conditions.setdefault(_bits(holds), words)
    # An idea's cases and their variations have much in common, so they count as one.
    kinds = {(each.case.idea, each.is_wrong) for each in seen}
    splits = math.comb(len(kinds), sum(is_wrong for _, is_wrong in kinds))
    if wrong in conditions:
        tried = list(conditions).index(wrong) + 1
        return conditions[wrong] if splits >= _SPLITS_PER_CONDITION * tried else ""
    for tried, words in enumerate(_leaving_remainder(facts, seen), start=len(conditions) + 1):
        if words:
            return words if splits >= _SPLITS_PER_CONDITION * tried else ""
    if may_join and splits >= len(conditions) ** 2:
        narrower = [bits for bits, words in conditions.items() if words and bits | wrong == wrong]
        for first, second in combinations(narrower, 2):
            if first | second == wrong:
                return f"{conditions[first]} or {conditions[second]}"
        wider = [bits for bits, words in conditions.items() if words and bits & wrong == wrong]
        for first, second in combinations(wider, 2):
            if first & second == wrong:
                return f"{conditions[first]} and {conditions[second]}"
    return ""


def _leaving_remainder(facts: list[Facts], seen: Sequence[Observation]) -> Iterator[str]:
    """For each way of stepping along a length: its words if it fits what was seen, or else ""."""
    whole = [name for name, value in facts[0].settings.items() if type(value) is int]
    lengths = {name: name for name in whole}
    lengths |= {name: f"the height or width of `{name}`" for name in facts[0].planes}

    def values(each: Facts, name: str) -> tuple[float, ...]:
        return each.planes.get(name) or (each.settings.get(name, 0),) * 2

    def is_uneven(each: Facts, step: str, length: str, less: str, twice: str) -> bool:
        size, margin = each.settings.get(step, 0), 2 * each.settings.get(twice, 0)
        pairs = zip(values(each, length), values(each, less), strict=True)
        return size > 0 and any((first + margin - second) % size for first, second in pairs)

    for less, twice, step, length in product(("", *lengths), ("", *whole), whole, lengths):
        used = [name for name in (less, twice, step, length) if name]
        if len(set(used)) == len(used):
            pairs = zip(facts, seen, strict=True)
            fits = all(is_uneven(x, step, length, less, twice) == y.is_wrong for x, y in pairs)
            terms = [lengths[length], twice and f"plus twice {twice}"]
            terms.append(less and (f"minus {less}" if less in whole else f"minus that of `{less}`"))
            yield f"{step} does not divide {', '.join(filter(None, terms))}" * fits


def _bits(flags: Iterable[bool]) -> int:
    return sum(1 << position for position, flag in enumerate(flags) if flag)


def _conditions(
    facts: list[Facts], public: list[Facts], defaults: Mapping[str, float]
) -> Iterator[tuple[str, list[bool]]]:
    """The plainest first."""
    settings = {
        name: [each.settings.get(name) for each in facts] for name in _keys(public, "settings")
    }

    def equalities(usual: bool) -> Iterator[tuple[str, list[bool]]]:
        for name, values in settings.items():
            for value in sorted({each.settings[name] for each in public if name in each.settings}):
                if (value in (0, 1, defaults.get(name.strip("`")))) == usual:
                    yield f"{name} is {_number(value)}", [each == value for each in values]
                    if not isinstance(value, bool):
                        yield f"{name} is not {_number(value)}", [x != value for x in values]

    yield from equalities(usual=True)
    yield from _differences(settings)
    for key in _keys(public, "traits"):
        if len({each.traits[key] for each in facts if key in each.traits}) == 1:
            continue  # it would only pick out the cases that have this argument at all
        for words, truth in zip(key, (True, False), strict=True):
            if words:
                yield words, [each.traits.get(key) == truth for each in facts]
    yield from equalities(usual=False)
    for name, values in settings.items():
        seen = {each.settings[name] for each in public if name in each.settings}
        for value in sorted(each for each in seen if type(each) is int):
            yield f"{name} is above {value}", [x is not None and x > value for x in values]


def _differences(settings: dict[str, list[Any]]) -> Iterator[tuple[str, list[bool]]]:
    """Without words if no input tells "differs from" from "is not a multiple of"."""
    whole = {name: x for name, x in settings.items() if all(type(each) is int for each in x)}
    for (first, firsts), (second, seconds) in combinations(whole.items(), 2):
        pairs = list(zip(firsts, seconds, strict=True))
        both_ways = pairs, [pair[::-1] for pair in pairs]
        is_told = all(any(a != b and b and a % b == 0 for a, b in each) for each in both_ways)
        yield f"{second} differs from {first}" * is_told, [a != b for a, b in pairs]


def _keys(facts: list[Facts], field: str) -> dict[Any, None]:
    return dict.fromkeys(key for each in facts for key in getattr(each, field))


def _number(value: float) -> str:
    return str(value) if isinstance(value, bool) else f"{value:g}"


@lru_cache(maxsize=2048)
def _facts(
    parameters: tuple[str, ...], defaults: tuple[tuple[str, float], ...], packed: bytes
) -> Facts:
    given = dict(defaults) | dict(zip(parameters, wire.unpack(packed), strict=False))
    named = {name: given[name] for name in parameters if name in given}
    numbers = {f"`{name}`": x for name, x in named.items() if isinstance(x, int | float)}
    arrays = {name: x for name, x in named.items() if isinstance(x, np.ndarray) and x.size}
    lists = {name: x for name, x in named.items() if isinstance(x, list | tuple)}
    sizes = {f"len({name})": len(x) for name, x in lists.items()}
    sizes |= {f"{name}.shape[{k}]": n for name, x in arrays.items() for k, n in enumerate(x.shape)}
    traits = dict(_orderings(numbers))
    for name, items in lists.items():
        for length in (1, 2):
            words = f"`len({name})` is above {length}", f"`len({name})` is at most {length}"
            traits[words] = len(items) > length
        if len(items) == 2 and all(type(each) is int for each in items):  # such as a shape
            traits[f"`{name}[1]` differs from `{name}[0]`", ""] = items[0] != items[1]
    for (name, array), (setting, step) in product(arrays.items(), numbers.items()):
        if array.ndim and type(step) is int and step > 0:
            traits[f"`len({name})` is not a multiple of {setting}", ""] = len(array) % step > 0
    for describe in (_form, _values):
        for name, array in arrays.items():
            for true, false, holds in describe(array):
                traits[_about(name, true), _about(name, false)] = bool(holds)
    planes = {name: x.shape[-2:] for name, x in arrays.items() if x.ndim > 2}
    return Facts(numbers, sizes, traits, planes)


def _about(name: str, words: str) -> str:
    """Words that start with a dot or a bracket continue the name."""
    return words and (f"`{name}{words}" if words[0] in ".[" else f"`{name}` {words}")


def _orderings(numbers: dict[str, float]) -> Iterator[tuple[tuple[str, str], bool]]:
    for (first, a), (second, b) in combinations(numbers.items(), 2):
        if type(a) is type(b) is int:
            yield (f"{second} is less than {first}", ""), b < a
            yield (f"{second} is greater than {first}", ""), b > a


def _form(array: np.ndarray) -> Iterator[tuple[str, str, bool]]:
    yield "has one axis", "has more than one axis", array.ndim == 1
    yield "has more than two axes", "", array.ndim > 2
    yield "is a matrix", "is not a matrix", array.ndim == 2
    yield "holds integers", "", array.dtype.kind in "iu"
    for axis, length in enumerate(array.shape):
        yield f".shape[{axis}]` is above 1", f".shape[{axis}]` is 1", length > 1
    if array.ndim > 1:
        square = array.shape[-1] == array.shape[-2]
        yield "is square", "is not square", square
        yield "is wider than it is tall", "", array.shape[-1] > array.shape[-2]
        yield "is taller than it is wide", "", array.shape[-1] < array.shape[-2]
    if array.ndim:
        yield "has more than one row", "", array.size > array.shape[-1]


def _values(array: np.ndarray) -> Iterator[tuple[str, str, Any]]:
    low, high = float(array.min()), float(array.max())
    yield f"holds values beyond ±{_LARGE}", "", max(-low, high) > _LARGE
    yield f"holds values above {_LARGE}", "", high > _LARGE
    yield f"holds values below -{_LARGE}", "", low < -_LARGE
    yield "is all zeros", "is not all zeros", low == high == 0
    yield "holds negative values", "", low < 0
    yield "holds only negative values", "", high < 0
    yield "holds a zero", "", not array.all()
