"""Finds other tools' marks for solutions and hidden tests, which gradkit would not take out."""

import re
from collections.abc import Iterator

from gradkit.authoring.regions import SOLUTION_REGION
from gradkit.source.cells import CELL_MARK

_SECRET = (
    r"((your|the|model|sample|reference|hidden) )?(solutions?|soln|answers?|tests?)"
    r"|(your )?code here|your code|hidden|secret|private|mark scheme|(staff|instructor)s?( only)?"
)
_EDGE = r"(begins?|starts?|ends?|stop)"
# These four are matched against a comment's words, without its punctuation.
_IN_CAPITALS = re.compile(
    r"^(BEGIN|START|END) [A-Z]{3}|\b(AUTOTEST|HIDDEN TESTS?)\b"
    r"|^(HIDDEN|ANSWER|SECRET|(STAFF|INSTRUCTORS?) ONLY)$"
)
_SOLUTION = re.compile(r"\b(SOLUTIONS?|SOLN)\b")
_PAIRED = re.compile(rf"{_EDGE}( of)? ?({_SECRET})|({_SECRET}) {_EDGE}( here)?", re.IGNORECASE)
_ALONE = re.compile(
    r"(model )?solutions?( no prompt)?|model answer|hidden tests?|(staff|instructors?) only",
    re.IGNORECASE,
)
_IN_A_STRING = re.compile(r"\b(BEGIN|END) (HIDDEN TESTS|MARK SCHEME)\b")
_TAGGED_CELL = re.compile(r"# ?%%.*\btags=.*(solution|hidden|answer|remove)", re.IGNORECASE)


def unknown_markers(script: str) -> Iterator[tuple[int, str]]:
    """Each line's number and text."""
    known, enclosed = set(), set[int]()
    for region in SOLUTION_REGION.finditer(script):
        first, last = (script.count("\n", 0, at) for at in (region.start(), region.end("body")))
        known |= {first, last}
        enclosed.update(range(first, last))
    in_prose = False
    for at, line in enumerate(script.split("\n")):
        if mark := CELL_MARK.match(line):
            in_prose = "[markdown]" in mark[1]
        comments = (" ".join(re.findall(r"[^\W_]+", each)) for each in line.split("#")[1:])
        # "Solution" is a fair heading in a lesson's text, and a fair comment within a solution.
        is_marker = any(
            _IN_CAPITALS.search(words)
            or _PAIRED.fullmatch(words)
            or (at not in enclosed and _SOLUTION.search(words))
            or (at not in enclosed and not in_prose and _ALONE.fullmatch(words))
            for words in comments
        )
        if at not in known and (is_marker or _IN_A_STRING.search(line) or _TAGGED_CELL.match(line)):
            yield at + 1, line.strip()
