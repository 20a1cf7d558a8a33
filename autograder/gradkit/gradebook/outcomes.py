"""A work's statuses and scores. They share one row, so that a whole class is quick to read."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, TypeVar

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from gradkit.gradebook.book import among, blob_digest
from gradkit.gradebook.schema import results
from gradkit.records import ExerciseResult, Status


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """Stored by position, so a change to the fields needs a migration."""

    status: Status
    score: float | None
    max_score: float
    mistakes: tuple[str, ...]
    behaviour: str
    metrics: dict[str, float] | None


class Stored(Outcome, frozen=True, gc=False):
    """With the fields that marks have no use for. Reading an `Outcome` skips them."""

    version: str
    record: str  # the blob that holds the whole ExerciseResult

    @classmethod
    def of(cls, result: ExerciseResult, record: str) -> "Stored":
        scores = result.status, result.score, result.max_score
        found = tuple(result.mistakes), result.behaviour, result.metrics or None
        return cls(*scores, *found, result.version, record)


Outcomes = dict[str, Outcome]  # by exercise
_Read = TypeVar("_Read", Outcome, Stored)
_unpack = msgspec.msgpack.Decoder(Outcomes).decode


class Judged(Struct, gc=False):
    """A work's outcomes and their sums. Most marks need only the sums, so unpacking waits."""

    points: float
    graded: int  # how many exercises have a score
    count: int  # how many have an outcome
    _outcomes: Outcomes | bytes

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self:
        scores = [each.score for each in outcomes.values() if each.score is not None]
        return cls(sum(scores), len(scores), len(outcomes), outcomes)

    @classmethod
    def among(cls, packed: bytes | None, exercises: Mapping[str, float]) -> Self:
        """Leaves out a score that was given before its exercise's points changed."""
        found = _unpack(packed) if packed else {}
        return cls.of({n: each for n, each in found.items() if each.max_score == exercises.get(n)})

    @property
    def outcomes(self) -> Outcomes:
        if isinstance(found := self._outcomes, bytes):
            found = self._outcomes = _unpack(found)
        return found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Judged) and self.outcomes == other.outcomes


def worth_of(exercises: Mapping[str, float]) -> str:
    """Stored sums hold only for exactly these exercises, with these points."""
    points = {name: float(most) for name, most in exercises.items()}
    return blob_digest(msgspec.msgpack.encode(points, order="sorted"))


def read_outcomes(
    db: Connection, kind: type[_Read], work_ids: Iterable[int] | None = None
) -> Iterator[tuple[int, dict[str, _Read]]]:
    """Of these works, or of all. One that was never judged is left out."""
    query = select(*results.c["work_id", "outcomes"])
    if work_ids is not None:
        query = query.where(among(results.c.work_id, work_ids))
    decode = msgspec.msgpack.Decoder(dict[str, kind]).decode  # type: ignore[valid-type]
    return ((work_id, decode(data)) for work_id, data in db.execute(query))


def write_outcomes(db: Connection, by_work: Mapping[int, dict[str, Stored]]) -> None:
    if rows := [_row(work_id, outcomes) for work_id, outcomes in by_work.items() if outcomes]:
        db.execute(results.insert().prefix_with("OR REPLACE"), rows)


def _row(work_id: int, outcomes: dict[str, Stored]) -> dict[str, Any]:
    sums = Judged.of(dict(sorted(outcomes.items())))
    return {
        "work_id": work_id,
        "outcomes": msgspec.msgpack.encode(outcomes, order="sorted"),
        "points": sums.points,
        "graded": sums.graded,
        "worth": worth_of({name: each.max_score for name, each in outcomes.items()}),
    }
