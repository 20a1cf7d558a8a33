"""What the judge and a worker say while they look for the line that holds a fault."""

from typing import Literal

from msgspec import Struct

from gradkit.records import Place

SlipKind = Literal[
    "argument",
    "assignment",
    "axis",
    "bracket",
    "call",
    "comparison",
    "extra",
    "function",
    "in place",
    "indent",
    "index",
    "keyword",
    "loop variable",
    "missing",
    "name",
    "number",
    "operator",
    "order",
    "position",
    "return",
    "sign",
    "signature",
    "value",
]


class Slip(Struct, array_like=True):
    """What an edit would undo. The edit itself never leaves the worker."""

    place: Place
    kind: SlipKind
    rarity: float
    added_waste: int  # how much more code has no effect after the edit


class Signature(Struct, array_like=True):
    place: Place
    parameters: list[str]
    defaults: dict[str, float | None]  # None for one that is not a number
    takes_any_number: bool


class Survey(Struct, array_like=True):
    """What the worker makes of the code, and of the last edit that was asked for."""

    edits: int = 0  # how many there are
    slip: Slip | None = None
    signature: Signature | None = None
    reused_variables: list[tuple[Place, str]] = []  # an inner loop, and the name that it takes over
    has_unread_values: bool = False


class Trace(Struct, array_like=True):
    """What a call ran. A step is one line of the learner's code."""

    steps: int
    lines: list[tuple[str, int]]  # by the cell's name
    is_cut_short: bool
