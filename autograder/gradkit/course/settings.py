"""The schema of course.yml."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

Identifier = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=64)]
Slug = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]
Points = Annotated[float, Meta(ge=0, le=10_000)]
Counts = Literal["latest", "best", "first"]
Percent = Annotated[float, Meta(ge=0, le=100)]


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, since ignoring it could change a grade."""


class Item(Strict, frozen=True):
    """An exercise, or a written question."""

    id: Identifier
    points: Points = 1


class Written(Item, frozen=True):
    """A question that staff mark."""

    edition: Annotated[int, Meta(ge=1)] = 1  # of the course, in which it was first asked


class Unit(Strict, frozen=True):
    id: Identifier  # also the name of its modules in solutions/ and checks/
    title: str
    exercises: tuple[Item, ...] = ()
    written: tuple[Written, ...] = ()


class LatePolicy(Strict, frozen=True):
    percent_per_day: Percent = 0  # of the earned mark, for each started day
    max_percent: Percent = 100
    grace_minutes: Annotated[int, Meta(ge=0, le=100_000)] = 0
    # For the whole term. In an assignment's own policy: the most that may be spent there.
    slip_days: Annotated[int, Meta(ge=0, le=1000)] | None = None


class TermPolicy(Strict, frozen=True):
    drop_lowest: Annotated[int, Meta(ge=0, le=1000)] = 0


class Assignment(Strict, frozen=True):
    id: Slug
    title: str
    units: tuple[Identifier, ...]
    due: Annotated[datetime, Meta(tz=True)] | None = None
    late: LatePolicy | None = None  # in place of the course's
    weight: Points = 1  # in the term total
    extra_credit: bool = False
    counts: Counts | None = None  # in place of the course's


class Limits(Strict, frozen=True):
    cpu_seconds: Annotated[float, Meta(gt=0, le=600)] = 2  # per call
    idle_seconds: Annotated[float, Meta(gt=0, le=600)] = 3  # per call, spent asleep or blocked
    memory_mb: Annotated[int, Meta(ge=256, le=1_000_000)] = 2048
    output_mb: Annotated[float, Meta(gt=0, le=1000)] = 20  # printed, per call
    scratch_mb: Annotated[int, Meta(ge=1, le=10_000)] = 16
    packages: tuple[Identifier, ...] = ("numpy", "tqdm")  # beside the standard library


class Settings(Strict, frozen=True):
    title: str
    units: tuple[Unit, ...]
    assignments: tuple[Assignment, ...] = ()
    format: Literal[1] = 1
    timezone: str = "UTC"
    late: LatePolicy = LatePolicy()
    counts: Counts = "latest"
    term: TermPolicy = TermPolicy()
    given: tuple[Identifier, ...] = ()  # functions that learners are handed, and do not write
    limits: Limits = Limits()
    server: Annotated[str, Meta(pattern=r"^https?://")] | None = None
