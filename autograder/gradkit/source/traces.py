"""Finds what may be an answer, although nothing there defines the function by its name."""

import re
from collections.abc import Callable
from functools import lru_cache

import msgspec

from gradkit.records import Place
from gradkit.records.messages import Source
from gradkit.source.definitions import top_level
from gradkit.source.written import Prose

Lessons = Callable[[], str]  # the course's own text, which is read only once there is a lead

_ID_ALONE = r"""\W*["'].*["'], *None\W*$"""  # how a learner asks for a question's numbers
_BODY = re.compile(rf"^[ \t#>`]*(return\b(?!{_ID_ALONE}).*[-+*/@(\[].*)|data:image/", re.MULTILINE)
_SIMILAR = 0.8  # `sigmod` and `my_sigmoid` are that close to `sigmoid`
_functions = lru_cache(maxsize=256)(top_level)  # each missing exercise asks again


def beside_stub(source: Source, prose: list[Prose], name: str, lessons: Lessons) -> Place | None:
    """A `return` in the stub's comments, or that or a picture in the text cell after it."""
    for place, code in source.cells:
        stubs = [each for each in _functions(code) if each.name == name] if name in code else []
        for stub in stubs:
            own = stub.text.partition("\n# %%")[0]
            if _BODY.search(own):
                return place.at(stub.line)
            if place.cell and not code.partition(stub.text)[2].strip():
                text = next(filter(None, prose[place.cell : place.cell + 2]), "").strip()
                if _BODY.search(text) and text.split("\n")[0] not in lessons():
                    return place.at(stub.line)
    return None


def misnamed(source: Source, name: str, lessons: Lessons) -> Place | None:
    """A function of nearly that name, which the course does not have."""
    from difflib import SequenceMatcher

    def letters(text: str) -> str:
        return text.lower().replace("_", "")

    match = SequenceMatcher(b=letters(name))
    for place, code in source.cells:
        for each in _functions(code):
            match.set_seq1(letters(each.name[:100]))
            is_close = match.quick_ratio() >= _SIMILAR and match.ratio() >= _SIMILAR
            if is_close and not each.is_stub and f" {each.name}(" not in lessons():
                return place.at(each.line)
    return None


class _Output(msgspec.Struct):
    text: str | list[str] = ""


class _Cell(msgspec.Struct):
    outputs: list[_Output] = []


class _Outputs(msgspec.Struct):
    cells: list[_Cell]


def printed_in(data: bytes) -> str:
    """What a notebook's cells printed, such as a script shown by `!cat`."""
    try:
        cells = msgspec.json.decode(data, type=_Outputs).cells if b'"stream"' in data else []
    except (ValueError, RecursionError):
        return ""
    return "\n".join("".join(each.text) for cell in cells for each in cell.outputs)
