"""Hands a kit's stubs out into exercises/, the one folder that belongs to the learner.

No release holds a file of exercises/ that a learner edits, so even unzipping one over their
folder loses nothing. This module needs only the standard library, since installing runs it too.
"""

import hashlib
from pathlib import Path

from gradkit.support import layout
from gradkit.support.files import replacing

_RECORD = ".handed-out"  # the digest of each stub as it was last offered


def hand_out(root: Path) -> list[str]:
    """Add what is missing and renew what was never touched. Returns what to tell the learner."""
    folder = root / layout.EXERCISES
    record = folder / _RECORD
    before = record.read_text("utf-8") if record.exists() else ""
    offered = {line[65:]: line[:64] for line in before.splitlines()}
    notes = []
    for stub in sorted((root / layout.KIT_STUBS).glob("[!.]*.*")):
        data, own = stub.read_bytes(), folder / stub.name
        digest, earlier = _digest(data), offered.get(stub.name)
        offered[stub.name] = digest
        if own.exists() and earlier in (digest, None):
            continue
        if not own.exists() or _digest(own.read_bytes()) == earlier:
            write(own, data)
        elif own.read_bytes() != data:
            notes.append(
                f"The course has revised {stub.name}. Yours is as you left it; "
                f"the new text is in {layout.KIT_STUBS}/{stub.name}."
            )
    after = "".join(f"{digest} {name}\n" for name, digest in offered.items())
    if after != before:
        write(record, after.encode())
    return notes


def write(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
