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
    "guard",
    "import",
    "in place",
    "indent",
    "index",
    "keyword",
    "loop variable",
    "meaning",
    "missing",
    "name",
    "number",
    "operator",
    "order",
    "overwritten",
    "position",
    "return",
    "sign",
    "signature",
    "value",
]
Choice = int | tuple[int, int] | None  # the number of an edit, or of two, or the code as it is
SymptomKind = Literal["changes an argument", "overflows", "divides by zero"]


class Slip(Struct, array_like=True):
    """What an edit would undo. The edit itself never leaves the worker."""

    place: Place
    kind: SlipKind
    rarity: float
    added_waste: int  # how much more code has no effect after the edit
    renumbers_lines: bool
    is_repeated: bool  # the same change is made on a later line too


class Signature(Struct, array_like=True):
    place: Place
    parameters: list[str]
    defaults: dict[str, float | None]  # None for one that is not a number
    takes_any_number: bool


class Symptom(Struct, array_like=True):
    """The first line on which a failing call does this."""

    kind: SymptomKind
    call: int  # among the failing ones
    place: Place


class Length(Struct, array_like=True):
    """A variable that an array of the result takes one of its lengths from."""

    place: Place  # where it is worked out
    axis: int | None  # None if the axes are moved afterwards
    values: list[int | None]  # at the end of each failing call


class Origin(Struct, array_like=True):
    """How one part of the result comes about."""

    lines: list[Place]  # all that compute something which it depends on
    lengths: list[Length]
    is_never_filled: bool


class Survey(Struct, array_like=True):
    """What the worker makes of the code, and of the edits that were asked for."""

    edits: int = 0  # how many there are
    rarity: float = 0  # of the last one that is tried
    slips: list[Slip] = []
    signature: Signature | None = None
    reused_variables: list[tuple[Place, str]] = []  # an inner loop, and the name that it takes over
    has_unread_values: bool = False
    stuck_loops: list[Place] = []  # that change nothing in their condition
    unread_parameters: list[int] = []  # by position
    symptoms: list[Symptom] = []
    origins: list[Origin] = []  # one for each returned value; none if the flow is not plain


class Trace(Struct, array_like=True):
    """What a call ran. A step is one line of the learner's code."""

    steps: int
    lines: list[tuple[str, int]]  # by the cell's name
    is_cut_short: bool
