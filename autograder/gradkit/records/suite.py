"""An exercise's checks as recorded data: all that the judge needs, and no code."""

from functools import cached_property
from typing import Any, Literal

from msgspec import Raw, Struct, msgpack

from gradkit.records import Diagnosis, wire
from gradkit.records.messages import Invocation
from gradkit.records.quiz import Quiz

Group = tuple[int, ...]  # known mistakes that are made together, as positions in Suite.mistakes
Sketch = str | tuple[tuple[int, ...], list[float]]  # words, or a shape and some of the values
Wrong = dict[str, Sketch]  # by label; what is right is left out

# What passing an idea's cases shows, and how bad a known mistake is: see docs/writing-exercises.md.
Role = Literal["ordinary", "simple", "edge", "side"]
Severity = Literal["edge", "slip", "central"]
Change = Literal["setting", "shuffled", "shortened"]  # of a number, an array and a list
Link = tuple[tuple[int, int], tuple[int, int]]  # an entry, and one that depends on it

_SKETCH = msgpack.Decoder(Sketch)


class Recordings(Struct, array_like=True):
    groups: list[tuple[Group, dict[str, int]]]  # the numbers are positions in `sketches`
    sketches: list[Raw]


class Case(Struct, dict=True):
    """Its values are packed by `gradkit.records.wire`, and unpacked when first used."""

    idea: str
    hidden: bool
    invocation: Invocation
    answers: list[bytes]  # every right result; the first is the one shown
    measure: str = ""  # "module:function", when traits are compared in place of the result
    traits: bytes = b""  # {name: expected value}
    tolerances: dict[str, float] = {}  # of the traits that are statistics
    recorded: bytes = b""  # `Recordings` of the known mistakes, in a portable suite
    varied: bytes = b""  # `Varied`, in a portable suite
    role: Role = "ordinary"
    names: list[str] = []  # of the arguments, where there are steps
    raises: str = ""  # the built-in exception that the call, or its last step, must raise

    @property
    def is_core(self) -> bool:
        """Whether getting it right takes the exercise's central idea, and nothing unusual."""
        return self.role in ("ordinary", "simple")

    @cached_property
    def arguments(self) -> list[Any]:
        return wire.unpack(self.invocation.arguments)

    @cached_property
    def right_results(self) -> list[Any]:
        return [wire.unpack(answer) for answer in self.answers]

    @cached_property
    def right_traits(self) -> dict[str, Any]:
        return wire.unpack(self.traits)

    @cached_property
    def predictions(self) -> dict[Group, Wrong]:
        """What each group of mistakes gets wrong, as far as that has been worked out."""
        return {}

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """For what the judge works out once about this case, whoever's answer it meets."""
        return {}

    @cached_property
    def _recordings(self) -> tuple[dict[Group, dict[str, int]], list[Raw]]:
        recordings = msgpack.decode(self.recorded, type=Recordings)
        return dict(recordings.groups), recordings.sketches

    def recall(self, group: Group) -> Wrong | None:
        """What the recordings say of this group, or of those in it that show on this case."""
        if group not in self.predictions:
            groups, sketches = self._recordings
            showing = tuple(mistake for mistake in group if (mistake,) in groups)
            labels = groups.get(group, groups.get(showing)) if showing else {}
            if labels is None:
                return None
            self.predictions[group] = {x: _SKETCH.decode(sketches[at]) for x, at in labels.items()}
        return self.predictions[group]


class Variation(Struct, array_like=True):
    """A public case with one argument changed. It helps to explain a failure, and earns nothing."""

    argument: str
    kind: Change
    case: Case


class Varied(Struct, array_like=True):
    """What is known of the inputs around a public case."""

    variations: list[Variation]
    links: list[Link]  # from the first argument's first plane to the first result's

    def packed(self) -> bytes:
        return msgpack.encode(self)

    @classmethod
    def unpacked(cls, data: bytes) -> "Varied":
        return msgpack.decode(data, type=cls) if data else cls([], [])


class Methods(Struct, array_like=True):
    """How many operations of each kind the right answers do, with no order and no operands."""

    counts: list[dict[str, int]]  # one for each right answer
    is_data: list[bool]  # for each parameter: it is no size, count or switch
    optional: list[int]  # the parameters that some right answer never reads
    lent: dict[str, dict[str, int]]  # what a call of each prerequisite stands for


class Suite(Struct, kw_only=True):
    id: str
    function: str
    points: float
    version: str = ""  # changes whenever a result could
    parameters: list[str]
    parts: list[str] = []
    weights: list[float] = []  # of the parts; equal if there are none
    may_change_arguments: bool = False
    exact_keys: bool = (
        False  # a returned dict's keys depend on the input, so a further one is wrong
    )
    needs: tuple[str, ...] = ()  # prerequisites, and theirs in turn
    same_as: str = ""  # one more that an answer may call, but that is never lent
    unlent: tuple[str, ...] = ()  # prerequisites that could not work from another process
    unlent_code: dict[str, str] = {}  # their solutions, if it was recorded with the secret
    must_call: tuple[str, ...] = ()
    must_not_call: tuple[str, ...] = ()
    data: dict[str, bytes] = {}  # the course's files that an answer may open, by their paths
    section: str = ""
    hints: list[str] = []
    rtol: float
    atol: float
    cpu_seconds: float
    cases: list[Case] = []
    defaults: dict[str, bool | int | float] = {}  # of the parameters whose default is a number
    mistakes: list[Diagnosis] = []  # one for each wrong implementation, so ids can repeat
    families: list[Group] = []  # the mistakes of each implementation, which can be combined
    severities: list[Severity | None] = []  # of the mistakes in `families`
    methods: Methods | None = None  # of a function
    neighbours: list[Case] = []  # with `magnified`, what gives finite differences away
    magnified: list[Case] = []
    trial: str = ""  # "module:function"
    timed: bool = False
    seed: int = 0  # of the trial's generator
    quiz: Quiz | None = None  # of a question, which has no cases

    @property
    def kind(self) -> Literal["cases", "object", "trial", "question"]:
        if self.quiz:
            return "question"
        if self.trial:
            return "trial"
        return "object" if any(case.invocation.steps for case in self.cases) else "cases"

    def names_in(self, case: Case) -> list[str]:
        """Of the case's arguments, and then of any that it leaves at their defaults."""
        return case.names or self.parameters

    def arguments_of(self, case: Case) -> dict[str, Any]:
        return dict(zip(self.names_in(case), case.arguments, strict=False))

    @property
    def is_slow(self) -> bool:
        """It takes seconds, and may read the course's data and call any of its exercises."""
        return self.kind == "trial"

    @property
    def may_call(self) -> tuple[str, ...]:
        return (*self.needs, *self.unlent, *filter(None, [self.same_as]))

    @property
    def is_portable(self) -> bool:
        """Whether it can name mistakes without their code."""
        return not self.families or all(case.recorded for case in self.cases)

    @property
    def ideas(self) -> list[str]:
        """The groups of cases."""
        if self.quiz:
            return [ANSWER]
        names = list(dict.fromkeys(case.idea for case in self.cases))
        is_judged = not self.may_change_arguments and any(
            map(_has_mutable_argument, self.cases[:1])
        )
        has_rules = bool(self.must_call or self.must_not_call)
        return names + [UNCHANGED] * is_judged + [CALLS] * has_rules


UNCHANGED = "arguments left unchanged"
ANSWER = "the answer"
CALLS = "the functions that it calls"


def _has_mutable_argument(case: Case) -> bool:
    return any(hasattr(argument, "__setitem__") for argument in case.arguments)
