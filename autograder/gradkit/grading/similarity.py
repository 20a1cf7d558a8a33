"""Finds submissions that share unusual code. That is a reason to look, never a verdict.

Learners' code is only split into tokens here, a line at a time. It is never parsed or run.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources

# In characters of code once spaces and comments are gone, and each name is one letter.
_GRAM = 25
_WINDOW = 6
_SHORTEST_FUNCTION = 80

MOST_HOLDERS = 8  # code that more learners have is the usual answer; it also bounds the pairs
_FEWEST_SHARED = 20
_LEAST_SHARE = 0.5
_MOST_PAIRS = 200
_LONGEST_LINE = 400
_MOST_LINES = 3000  # per submission

_FUNCTION = re.compile(r"^def +(\w+).*(?:\n(?![^\s)]).*|\n#.*(?=\n[ \t]))*", re.MULTILINE)
_DOCSTRING = re.compile(r'""".*?(?:"""|\Z)' + r"|'''.*?(?:'''|\Z)", re.DOTALL)


class Function(NamedTuple):
    name: str
    file: str
    text: str


class Excerpt(Struct, frozen=True):
    name: str
    text: str
    shared_lines: list[int]  # counted from 1


class Pair(Struct, frozen=True):
    first: int  # the caller's ids
    second: int
    share: float  # of the unusual code of whichever has less


class _Spot(NamedTuple):
    function: Function
    lines: range


def functions_in(submission: Submission) -> Iterator[Function]:
    """The top-level definitions, found by their indentation."""
    for source in read_sources(submission).sources:
        for _, code in source.cells:
            for found in _FUNCTION.finditer(code):
                yield Function(found[1], source.name, found[0].rstrip())


class Comparer:
    def __init__(self, starter_code: Iterable[str]) -> None:
        self._starter = {line.strip() for text in starter_code for line in text.split("\n")}
        self._fingerprints = lru_cache(maxsize=4096)(self._winnow)

    def pairs(
        self, submissions: Iterable[tuple[int, Submission]]
    ) -> tuple[list[Pair], Callable[[int], bool]]:
        """The pairs that share most first, and a test of whether a fingerprint is unusual."""
        holders: dict[int, list[int]] = defaultdict(list)
        size = 0
        for owner, submission in submissions:
            size += 1
            for fingerprint in self._spots(submission):
                if len(holders[fingerprint]) <= MOST_HOLDERS:
                    holders[fingerprint].append(owner)
        most = min(MOST_HOLDERS, max(3, size // 10))
        unusual = [owners for owners in holders.values() if len(owners) <= most]
        own = Counter(owner for owners in unusual for owner in owners)
        shared = Counter(pair for owners in unusual for pair in combinations(owners, 2))
        found = [
            Pair(first, second, share)
            for (first, second), count in shared.most_common()
            if count >= _FEWEST_SHARED
            and (share := count / min(own[first], own[second])) >= _LEAST_SHARE
        ]
        return found[:_MOST_PAIRS], lambda fingerprint: len(holders[fingerprint]) <= most

    def side_by_side(
        self, first: Submission, second: Submission, is_unusual: Callable[[int], bool]
    ) -> list[tuple[Excerpt, Excerpt]]:
        """The functions that match, with the longest match first."""
        left, right = self._spots(first), self._spots(second)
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

    def _spots(self, submission: Submission) -> dict[int, _Spot]:
        spots, room = {}, _MOST_LINES
        for function in functions_in(submission):
            if (length := function.text.count("\n") + 1) <= room:
                room -= length
                for fingerprint, lines in self._fingerprints(function.text).items():
                    spots[fingerprint] = _Spot(function, lines)
        return spots

    def _winnow(self, text: str) -> dict[int, range]:
        from copydetect.utils import winnow

        code = _DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), text)
        lines = [line.strip()[:_LONGEST_LINE] for line in code.split("\n")]
        tokens = ["" if line in self._starter else _tokens(line) for line in lines]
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


@lru_cache(maxsize=65_536)
def _tokens(line: str) -> str:
    from copydetect.utils import filter_code

    return filter_code(line, "", language="python")[0]
