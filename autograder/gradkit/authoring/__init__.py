"""What a file in `autograder/checks/` uses to describe its exercises.

See docs/writing-exercises.md.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from gradkit.records.suite import Role, Severity
from gradkit.records.wire import Code, Rng
from gradkit.trial import Session, Verdict

__all__ = [
    "Call",
    "Code",
    "Exercise",
    "Metric",
    "Mistake",
    "Near",
    "Question",
    "Rng",
    "Role",
    "call",
    "seeded",
]

Function = TypeVar("Function", bound=Callable[..., Any])
Measure = Callable[..., Mapping[str, Any]]


@dataclass(frozen=True)
class Near:
    """An expected trait with an absolute tolerance of its own, as statistics need."""

    value: float
    within: float


@dataclass(frozen=True)
class Call:
    """One case. See `call`."""

    args: tuple[Any, ...]
    expect: Any = None
    also: tuple[Any, ...] = ()
    times: int = 1
    afresh: bool = False
    raises: type[Exception] | None = None
    steps: tuple[tuple[Literal["call", "read", "set"], str, tuple[Any, ...]], ...] = ()

    def then(self, method: str, *args: Any, raises: type[Exception] | None = None) -> "Call":
        """Call a method of the object. Its result is judged, unless the reference's is None."""
        return replace(self._with("call", method, args), raises=raises)

    def read(self, attribute: str) -> "Call":
        """Judge an attribute of the object, as it is at this point."""
        return self._with("read", attribute, ())

    def set(self, attribute: str, value: Any) -> "Call":
        return self._with("set", attribute, (value,))

    def _with(self, action: Literal["call", "read", "set"], name: str, args: Any) -> "Call":
        if self.raises:
            raise ValueError("no step can follow one that must raise")
        return replace(self, steps=(*self.steps, (action, name, args)))


def call(
    *args: Any,
    expect: Any = None,
    also: Sequence[Any] = (),
    times: int = 1,
    afresh: bool = False,
    raises: type[Exception] | None = None,
) -> Call:
    """A case with these positional arguments. The reference gives the expected result.

    expect: the expected result (or traits, under a measure), in place of the reference's.
    also:   further results that are just as right.
    times:  call this often with the same argument objects; the result is the list of results.
    afresh: with `times`, rebuild the arguments for each call, so that an `Rng` starts again.
    raises: the built-in exception that the call must raise.

    For a class, these are the constructor's arguments, and `then`, `read` and `set` add steps.
    """
    return Call(args, expect, tuple(also), times, afresh, raises)


def seeded(rng: np.random.Generator) -> Rng:
    """A generator to pass as an argument, seeded from the case's own."""
    return Rng(int(rng.integers(2**62)))


@dataclass(frozen=True)
class Mistake:
    id: str  # unique within its exercise, such as "softmax-over-whole-batch"
    title: str  # one line: what the code does wrong
    explanation: str  # why that is wrong, without the code that fixes it
    section: str = ""  # the lesson heading to read; by default the exercise's
    severity: Severity | None = None  # "edge", "slip" or "central"; `verify` proves its band


@dataclass(frozen=True)
class Metric:
    """A column of the leaderboard."""

    key: str  # in the `metrics` of the trial's verdict
    title: str  # with any unit, such as "seconds per run"
    best: Literal["highest", "lowest"] = "highest"
    percent: bool = False  # it is a share from 0 to 1
    budget: str = ""  # the key of what that run was allowed; it is then ranked by the ratio


@dataclass(frozen=True)
class Idea:
    name: str
    draw: Callable[[np.random.Generator], Call]
    example: Call | None
    measure: Measure | None
    hidden: int
    role: Role | None


@dataclass(frozen=True)
class Family:
    """A wrong implementation. Each key is a keyword flag that switches one mistake on.

    The key "" marks an implementation that always makes its one mistake.
    """

    function: Callable[..., Any]
    mistakes: dict[str, Mistake]


@dataclass
class Exercise:
    """The checks of one exercise. Bind it to any name at the top level of its unit's checks."""

    id: str
    section: str = ""  # the lesson heading that teaches it
    hints: Sequence[str] = ()  # from a nudge to nearly the method
    needs: Sequence[str] = ()  # earlier exercises that an answer may call
    same_as: str = ""  # an earlier exercise that would be the whole answer, so is never lent
    parts: Sequence[str] = ()  # names for the items of a returned tuple
    rtol: float = 1e-5
    atol: float = 1e-7
    cpu_seconds: float | None = None  # per call, in place of the course's limit
    trial: Callable[[Session], Verdict] | None = None  # judges it, in place of ideas
    function: str = ""  # the function that a trial judges, where that is not `id`
    timed: bool = False  # a trial that never has prerequisites answered by the judge
    explains: Sequence[Mistake] = ()  # mistakes that a trial may name
    leaderboard: Sequence[Metric] | None = None  # by default, every metric that the trial gives
    weights: Sequence[float] = ()  # how the `parts` share the points; by default equally
    may_change_arguments: bool = False  # the docstring does not ask to leave them alone
    derivative: bool = False  # finite differences earn at most half
    data: Sequence[str] = ()  # files that an answer may read, such as "data/heights.csv"
    must_call: Sequence[str] = ()  # such as "sigmoid" or "numpy.einsum"; else at most half
    must_not_call: Sequence[str] = ()  # such as "sorted" or "numpy.sort"; else nothing
    ideas: list[Idea] = field(default_factory=list, init=False)
    families: list[Family] = field(default_factory=list, init=False)
    variants: list[Callable[..., Any]] = field(default_factory=list, init=False)

    def idea(
        self,
        name: str,
        *,
        example: Call | None = None,
        measure: Measure | None = None,
        hidden: int = 2,
        role: Role | None = None,
    ) -> Callable[[Function], Function]:
        """Add a group of cases: the decorated `draw(rng)` gives one public and `hidden` hidden.

        example: the public case, in place of a drawn one.
        measure: `measure(result, *args)` returns named traits, which are compared in place of
                 the result. It lives in `checks/public/`, since the learner kit runs it.
        role:    what the cases show, for partial credit. "ordinary" inputs take the whole idea,
                 "simple" ones let a slip hide, an "edge" is unusual, and a "side" property can be
                 had without the idea. The default is "ordinary", but "side" for repeated calls,
                 and "edge" for one that must raise.
        """

        def add(draw: Function) -> Function:
            self.ideas.append(Idea(name, draw, example, measure, hidden, role))
            return draw

        return add

    def mistake(
        self,
        id: str,
        title: str,
        explanation: str,
        section: str = "",
        severity: Severity | None = None,
    ) -> Callable[[Function], Function]:
        """Add a known mistake: the decorated function is an answer that makes it."""
        return self.mistakes(**{"": Mistake(id, title, explanation, section, severity)})

    def mistakes(self, **flags: Mistake) -> Callable[[Function], Function]:
        """Add mistakes that can occur together, and are then named together.

        The decorated function takes each flag as a keyword-only argument that defaults to False,
        uses it only as a plain condition, and is right when all are off. A class has each flag as
        a class attribute, and reads it as `self.flag`.
        """

        def add(function: Function) -> Function:
            self.families.append(Family(function, flags))
            return function

        return add

    def variant(self, function: Function) -> Function:
        """Add a right answer in another style, which `gradkit verify` proves is accepted."""
        self.variants.append(function)
        return function


@dataclass(kw_only=True)
class Question(Exercise):
    """A function of no arguments that returns a choice or a number. No kit holds the answer."""

    choices: Sequence[str] = ()  # such as "abcd"; without them, the answer is a number
    within: float | None = None  # how far off a number may be; a whole one needs none
    draw: Callable[[np.random.Generator], tuple[Mapping[str, Any], Any]] | None = field(
        default=None, init=False
    )

    def numbers(self, draw: Function) -> Function:
        """Give learners their own numbers: `draw(rng)` returns them by name, and their answer."""
        self.draw = draw
        return draw
