"""A work's statuses and scores. They share one row, so that a whole class is quick to read."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from gradkit.gradebook.book import among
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


def read_outcomes(
    db: Connection, kind: type[_Read], work_ids: Iterable[int] | None = None
) -> Iterator[tuple[int, dict[str, _Read]]]:
    """Of these works, or of all. One that was never judged is left out."""
    query = select(results)
    if work_ids is not None:
        query = query.where(among(results.c.work_id, work_ids))
    decode = msgspec.msgpack.Decoder(dict[str, kind]).decode  # type: ignore[valid-type]
    return ((work_id, decode(data)) for work_id, data in db.execute(query))


def write_outcomes(db: Connection, by_work: Mapping[int, dict[str, Stored]]) -> None:
    rows = [
        {"work_id": work_id, "outcomes": msgspec.msgpack.encode(outcomes, order="sorted")}
        for work_id, outcomes in by_work.items()
        if outcomes
    ]
    if rows:
        db.execute(results.insert().prefix_with("OR REPLACE"), rows)
