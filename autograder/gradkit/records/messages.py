"""What the judge and a worker say to each other. Values inside are packed by `wire`."""

from typing import Literal

from msgspec import Struct

from gradkit.records import Place
from gradkit.records.outputs import Output
from gradkit.records.search import Choice, Survey, Trace

MAX_VARIABLES = 64


class Message(Struct, tag=True, array_like=True):
    pass


class Source(Struct, array_like=True):
    """A script or notebook. A cell is its place and its code."""

    name: str
    cells: list[tuple[Place, str]]
    counts: dict[int, int] = {}  # by cell, when the learner's kernel last ran it

    @classmethod
    def of_script(cls, name: str, code: str) -> "Source":
        return cls(name, [(Place(name), code)])


class Load(Message):
    sources: list[Source]
    wanted: list[str]  # the functions to look for
    units: list[str]  # module names that stand for "wherever the learner defined it"
    data_files: dict[str, bytes] = {}  # written beside the code, by relative path
    provided: list[Source] = []  # the course's own modules, for work that came without them
    is_private: bool = False  # the scratch space is shared, so nothing may be written there
    runs_demos: bool = True
    course_data: dict[str, bytes] = {}  # written beside whichever file is run
    lent_code: dict[str, str] = {}  # prerequisites that are borrowed without asking the judge
    fingerprinted: dict[str, list[str]] = {}  # groups of functions, each under a name


class Definition(Struct, array_like=True):
    file: str
    kind: str  # "function", "assignment", "stub" or "broken"


class SyntaxProblem(Struct, array_like=True):
    place: Place
    text: str
    functions: list[str]  # those that it makes unreadable


class Definitions(Message):
    definitions: dict[str, list[Definition]]
    problems: list[SyntaxProblem]
    fingerprints: dict[str, str] = {}  # of each group's code


class Target(Struct, frozen=True, array_like=True):
    """A function, and the way to load it."""

    function: str
    file: str
    borrowed: tuple[str, ...] = ()  # prerequisites that the judge answers
    whole_file: bool = False  # a real run, not the shortcut
    before_cell: int | None = None  # a real run without this cell's effect


class Step(Struct, frozen=True, array_like=True):
    """One thing done to an object. `name` is a method or an attribute, and may have dots."""

    action: Literal["call", "read", "set"]
    name: str
    count: int  # of the invocation's arguments that it takes
    label: str  # of what it gives; empty if that is not judged


class Progress(Struct, array_like=True):
    """How far an object got before a step raised."""

    steps_done: int
    results: bytes  # by label


class Invocation(Struct, array_like=True):
    arguments: bytes
    max_bytes: int
    times: int = 1
    afresh: bool = False
    steps: list[Step] = []  # to take on the object that the call makes
    watched: tuple[str, ...] = ()  # functions whose calls are to be reported
    reports_variables: bool = False


class Followed(Struct, frozen=True, array_like=True):
    """A function whose first result is shown, under this label, while a long call runs."""

    function: str
    label: str


class Kept(Struct, array_like=True):
    """An edit that stays in place while further ones are tried."""

    edit: int
    failing: list[tuple[Invocation, int]]  # as in `Search`, once it is made


class Search(Struct, array_like=True):
    """Makes each invocation of a `Run` call the code with one small edit, or with None as it is."""

    failing: list[tuple[Invocation, int]]  # with their steps; the lines that they run are edited
    edits: list[Choice]  # one for each invocation; the likeliest is number 0
    max_steps: list[int]  # likewise
    described: list[int] = []  # the edits whose slips the survey is to give
    kept: list[Kept] = []  # made first, in this order; the code's edits are then numbered afresh


class Run(Message):
    """Answered by `Ready`, then by a `Returned` or `Raised` for each invocation."""

    target: Target
    invocations: list[Invocation]
    prerequisites: tuple[str, ...] = ()
    watch_arguments: bool = True
    profile: bool = False
    live: bool = False  # send `Printed` as the call prints
    followed: Followed | None = None
    search: Search | None = None
    spread: bool = False  # the arguments are a list and a dictionary, for `*` and `**`


class Obstacle(Struct, frozen=True, array_like=True):
    """A cause of failure that may not be the learner's mistake.

    refused: the sandbox forbade something. module, file: `name` is not there. syntax, library:
    another version of Python or NumPy may accept the code. rebound: the cell at `place` gives
    `name` a new value after the answer, which passes without it. unfinished: the statement at
    `place` may matter to the answer, and did not finish.
    """

    kind: Literal["refused", "module", "file", "syntax", "library", "rebound", "unfinished"]
    name: str = ""
    place: Place | None = None


class Ready(Message):
    uses: list[str]  # the prerequisites that the function mentions
    modules: list[str]  # the learner's own that it imports
    obstacle: Obstacle | None = None  # met by a statement that it needs
    is_nothing_new: bool = False  # of `whole_file`: the first load had already run it all
    rebindings: list[Obstacle] = []  # of `whole_file`: later cells that change what it uses
    survey: Survey | None = None  # in a search


class Returned(Message):
    values: list[bytes]
    changed: list[int] = []  # positions of the arguments that were changed in place
    float_errors: list[str] = []
    printed: str = ""
    profile: dict[str, float] = {}
    trace: Trace | None = None  # in a search
    called: dict[str, Place] = {}  # the first call of each watched function
    variables: dict[str, bytes] = {}  # the function's own at its end, if they were asked for


class Raised(Message):
    kind: str  # a built-in exception's name, or one of the worker's own
    text: str = ""
    place: Place | None = None
    function: str = ""  # the learner's innermost one
    shapes: dict[str, list[int]] = {}
    printed: str = ""
    obstacle: Obstacle | None = None
    counters: dict[str, int] = {}  # of the loops around `place`, outermost first
    missing_name: str = ""  # a variable, or a module's attribute, that does not exist
    trace: Trace | None = None  # in a search
    progress: Progress | None = None
    variables: dict[str, bytes] = {}  # as in `Returned`


class Printed(Message):
    text: str


class Ask(Message):
    """A call of a borrowed prerequisite."""

    function: str
    arguments: bytes  # (args, kwargs)


class Answer(Message):
    value: bytes | None  # None when the reference refused the arguments


class RunCell(Message):
    """One cell of a notebook that is run whole. Answered by `CellRan`."""

    code: str
    watched: list[str] | None  # of a test: dotted names, whose origins are wanted once it has run
    folder: str
    environment: dict[str, str]
    compiled: bytes = b""  # the marshalled code of its statements, if the judge has it


class CellRan(Message):
    outputs: list[Output]
    obstacle: Obstacle | None = None
    origins: dict[str, str] = {}  # a library function's own name, or else one of the below


FROM_CELL = "<cell> "  # with a digest of its code
FROM_FOLDER = "<folder>"
CELL_HANDLING = "IPython's reading of cells"  # is watched in every test

Request = Load | Run | Answer | RunCell
Response = Definitions | Ready | Returned | Raised | Ask | Printed | CellRan


Overrun = Literal["cpu", "idle", "scratch", "memory"]


class Stopped(Struct, frozen=True):
    """The worker was lost, so the judge says this in its place. A new one carries on."""

    cause: Overrun | Literal["exit", "garbled"]
    detail: float = 0  # the limit that it overran, or its exit status


CallResult = Returned | Raised | Stopped
