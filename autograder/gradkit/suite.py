"""An exercise's checks as recorded data: all that the judge needs, and no code."""

from functools import cached_property
from typing import Any

from msgspec import Struct

from gradkit import wire
from gradkit.records import Diagnosis
from gradkit.worker.protocol import Invocation


class Case(Struct, dict=True):
    """Its values are packed by `gradkit.wire`, and unpacked when first used."""

    idea: str
    hidden: bool
    invocation: Invocation
    answers: list[bytes]  # every right result; the first is the one shown
    measure: str = ""  # "module:function", when traits are compared in place of the result
    traits: bytes = b""  # {name: expected value}
    tolerances: dict[str, float] = {}  # of the traits that are statistics
    slips: bytes = b""  # [(the mistakes made together, {label: the wrong value}), ...]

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
    def wrong_results(self) -> list[tuple[tuple[int, ...], dict[str, Any]]]:
        """Mistakes are positions in `Suite.mistakes`."""
        return wire.unpack(self.slips) if self.slips else []


class Suite(Struct, kw_only=True):
    id: str
    function: str
    points: float
    version: str = ""  # changes whenever a result could
    parameters: list[str]
    parts: list[str] = []
    needs: tuple[str, ...] = ()  # prerequisites, and theirs in turn
    section: str = ""
    hints: list[str] = []
    rtol: float
    atol: float
    cpu_seconds: float
    cases: list[Case] = []
    mistakes: list[Diagnosis] = []  # one for each wrong implementation, so ids can repeat
    trial: str = ""  # "module:function"
    timed: bool = False
    seed: int = 0  # of the trial's generator

    @property
    def ideas(self) -> list[str]:
        """The groups of cases, which share the points equally."""
        names = list(dict.fromkeys(case.idea for case in self.cases))
        return [*names, UNCHANGED] if any(map(_has_mutable_argument, self.cases[:1])) else names


UNCHANGED = "arguments left unchanged"


def _has_mutable_argument(case: Case) -> bool:
    return any(hasattr(argument, "__setitem__") for argument in case.arguments)
