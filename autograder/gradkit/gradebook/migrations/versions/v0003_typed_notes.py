"""Notes become records that name their exercise, in place of sentences that mention it."""

import json
import re
from collections.abc import Collection

import msgspec
from alembic import op

revision = "0003"
down_revision = "0002"

_CONTENTS = """
SELECT work_id, unreadable, intake_notes, notes, public_result, outcomes
FROM contents LEFT JOIN results USING (work_id)
"""
_UPDATE = """
UPDATE contents SET unreadable = ?, intake_notes = ?, notes = ?, public_result = ?
WHERE work_id = ?
"""
# A sentence about one exercise started with its id, or had it between backticks.
_SUBJECT = re.compile(r"^\w+(?=: )|(?<=`)\w+(?=`)")


def upgrade() -> None:
    db = op.get_bind()
    for work_id, *columns, public, outcomes in db.exec_driver_sql(_CONTENTS).all():
        judged = msgspec.msgpack.decode(outcomes) if outcomes else {}
        notes = [json.dumps(_records(json.loads(column), judged)) for column in columns]
        if public:
            result = msgspec.msgpack.decode(public)
            public = msgspec.msgpack.encode(result | {"notes": _records(result["notes"], judged)})
        db.exec_driver_sql(_UPDATE, (*notes, public, work_id))


def _records(sentences: list[str], exercises: Collection[str]) -> list[dict[str, str]]:
    return [
        {"text": text, "exercise": next((w for w in _SUBJECT.findall(text) if w in exercises), "")}
        for text in sentences
    ]
