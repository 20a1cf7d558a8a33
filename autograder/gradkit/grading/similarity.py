"""Finds submissions that share unusual code. That is a reason to look, never a verdict.

Learners' code is only split into tokens here, a line at a time. It is never parsed or run.
"""

import keyword
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gradkit.records import Place
from gradkit.records.messages import Source
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.source.definitions import TextDefinition, top_level

# In characters of code once spaces and comments are gone, and each name is one letter.
_GRAM = 25
_WINDOW = 6
_SHORTEST_FUNCTION = 80
_SHORTEST_WORK = 200  # of a whole submission, to be listed in a crowd

MOST_HOLDERS = 8  # code that more learners have is the usual answer; it also bounds the pairs
_FEWEST_SHARED = 20
_LEAST_SHARE = 0.5
_SOLUTION_SHARE = 0.8  # higher, since honest answers tend towards the solution
_MOST_PAIRS = 200
_LONGEST_LINE = 400
_MOST_LINES = 3000  # per submission

_NAME = re.compile(rf"\b(?!(?:{'|'.join(keyword.kwlist)})\b)[^\W\d]\w*")
_DOCSTRING = re.compile(r'""".*?(?:"""|\Z)' + r"|'''.*?(?:'''|\Z)", re.DOTALL)


class Function(NamedTuple):
    name: str
    start: Place
    text: str


class Excerpt(Struct, frozen=True):
    name: str
    text: str
    shared_lines: list[int]  # counted from 1


class Pair(Struct, frozen=True):
    first: int  # the caller's ids
    second: int
    share: float  # of the unusual code of whichever has less


class Crowd(Struct, frozen=True):
    """Submissions that are alike, but too many to list in pairs."""

    owners: list[int]
    is_solution: bool  # they match the course's own solutions


class Likeness(NamedTuple):
    pairs: list[Pair]  # those that share most first
    crowds: list[Crowd]
    too_short: int  # submissions with too little code to be in a pair
    is_unusual: Callable[[int], bool]  # of a fingerprint


class _Spot(NamedTuple):
    function: Function
    lines: range


def functions_of(sources: Iterable[Source]) -> Iterator[Function]:
    for source in sources:
        for cell, code in source.cells:
            for each in top_level(code):
                yield Function(each.name, cell.at(each.line), _without_prose(each.text))


def _without_prose(text: str) -> str:
    """In a script, the lesson goes on in comments straight after a function."""
    lines = text.split("\n")
    while lines[-1].startswith("#") or not lines[-1].strip():
        lines.pop()
    return "\n".join(lines)


class Comparer:
    def __init__(self, starter_code: Iterable[str], solutions: Iterable[Submission] = ()) -> None:
        self._starter = {line.strip() for text in starter_code for line in text.split("\n")}
        self._tokenised = lru_cache(maxsize=4096)(self._tokenise)
        self._fingerprints = lru_cache(maxsize=4096)(self._winnow)
        answers = [function for solution in solutions for function in _compared(solution)]
        self._solution_fingerprints = set(self._spots(answers))
        self._solution_shapes = self._shapes(answers)

    def compare(self, submissions: Iterable[tuple[int, Submission]]) -> Likeness:
        holders: dict[int, list[int]] = defaultdict(list)
        same: dict[int, list[int]] = defaultdict(list)  # by the hash of all their code
        like_solution, size, too_short = [], 0, 0
        for owner, submission in submissions:
            size += 1
            functions = list(_compared(submission))
            fingerprints, shapes = set(self._spots(functions)), self._shapes(functions)
            for fingerprint in fingerprints:
                if len(holders[fingerprint]) <= MOST_HOLDERS:
                    holders[fingerprint].append(owner)
            too_short += len(fingerprints) < _FEWEST_SHARED
            if self._is_like_solution(fingerprints, shapes):
                like_solution.append(owner)
            elif _length(shapes) >= _SHORTEST_WORK:
                same[hash(shapes)].append(owner)
        most = min(MOST_HOLDERS, max(3, size // 10))
        crowds = [Crowd(like_solution, True)] * bool(like_solution)
        largest_first = sorted(same.values(), key=len, reverse=True)
        crowds += [Crowd(owners, False) for owners in largest_first if len(owners) > most]
        unusual = [owners for owners in holders.values() if len(owners) <= most]
        own = Counter(owner for owners in unusual for owner in owners)
        shared = Counter(pair for owners in unusual for pair in combinations(owners, 2))
        found = [
            Pair(first, second, share)
            for (first, second), count in shared.most_common()
            if count >= _FEWEST_SHARED
            and (share := count / min(own[first], own[second])) >= _LEAST_SHARE
        ]
        return Likeness(
            found[:_MOST_PAIRS], crowds, too_short, lambda each: len(holders[each]) <= most
        )

    def side_by_side(
        self, first: Submission, second: Submission, is_unusual: Callable[[int], bool]
    ) -> list[tuple[Excerpt, Excerpt]]:
        """The functions that match, with the longest match first."""
        left, right = self._spots(_compared(first)), self._spots(_compared(second))
        matches: dict[tuple[Function, Function], tuple[set[int], set[int]]] = {}
        for fingerprint in filter(is_unusual, sorted(left.keys() & right.keys())):
            one, other = left[fingerprint], right[fingerprint]
            lines = matches.setdefault((one.function, other.function), (set(), set()))
            lines[0].update(one.lines)
            lines[1].update(other.lines)
        excerpts = [
            (Excerpt(a.name, a.text, sorted(in_a)), Excerpt(b.name, b.text, sorted(in_b)))
            for (a, b), (in_a, in_b) in matches.items()
        ]
        return sorted(excerpts, key=lambda both: -len(both[0].shared_lines))

    def _is_like_solution(self, fingerprints: set[int], shapes: frozenset[str]) -> bool:
        """Long functions may differ a little. Short ones count only if they are equal."""
        near, equal = fingerprints & self._solution_fingerprints, shapes & self._solution_shapes
        if len(near) >= max(_FEWEST_SHARED, _SOLUTION_SHARE * len(fingerprints)):
            return True
        return _length(equal) >= max(_SHORTEST_WORK, _SOLUTION_SHARE * _length(shapes))

    def _shapes(self, functions: Iterable[Function]) -> frozenset[str]:
        return frozenset("".join(self._tokenised(function.text)) for function in functions)

    def _spots(self, functions: Iterable[Function]) -> dict[int, _Spot]:
        return {
            fingerprint: _Spot(function, lines)
            for function in functions
            for fingerprint, lines in self._fingerprints(function.text).items()
        }

    def _tokenise(self, text: str) -> list[str]:
        """Line by line."""
        code = _DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), text)
        lines = [line.strip()[:_LONGEST_LINE] for line in code.split("\n")]
        return ["" if line in self._starter else _tokens(line) for line in lines]

    def _winnow(self, text: str) -> dict[int, range]:
        from copydetect.utils import winnow

        tokens = self._tokenised(text)
        whole = "".join(tokens)
        if len(whole) < _SHORTEST_FUNCTION:
            return {}
        line_at = [number for number, each in enumerate(tokens, 1) for _ in each]
        # copydetect's own hashes change with each process, and the pairs would change with them.
        grams = (whole[at : at + _GRAM].encode() for at in range(len(whole) - _GRAM + 1))
        hashes, starts = winnow(np.array([zlib.crc32(gram) for gram in grams]), _WINDOW)
        return {
            fingerprint: range(line_at[at], line_at[at + _GRAM - 1] + 1)
            for fingerprint, at in zip(hashes.tolist(), starts.tolist(), strict=True)
        }


def _compared(submission: Submission) -> Iterator[Function]:
    room = _MOST_LINES
    for function in _newest(submission):
        if (length := function.text.count("\n") + 1) <= room:
            room -= length
            yield function


def _newest(submission: Submission) -> list[Function]:
    """Without the answers that a later hand-in has replaced."""
    functions = list(functions_of(read_sources(submission).sources))
    if not submission.ages:
        return functions
    aged = [(submission.ages.get(each.start.file, 0), each) for each in functions]
    youngest: dict[str, int] = {}
    for age, each in aged:
        if not TextDefinition(each.name, each.text).is_stub:
            youngest[each.name] = min(age, youngest.get(each.name, age))
    return [each for age, each in aged if age == youngest.get(each.name)]


def _length(shapes: Iterable[str]) -> int:
    return sum(map(len, shapes))


@lru_cache(maxsize=65_536)
def _tokens(line: str) -> str:
    from copydetect.utils import filter_code

    # The lexer would keep names such as `input` and `sum`, which a copy may use for its variables.
    return filter_code(_NAME.sub("v", line), "", language="python")[0]
