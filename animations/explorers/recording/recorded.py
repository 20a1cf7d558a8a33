"""Writes what an explorer plays until the learner's own code can take over. Not published."""

import gzip
from typing import Any

import msgspec
import numpy as np

from course_functions import solutions


def key(*words: object) -> str:
    """As `source.js` makes it."""
    return " ".join(map(str, words))


def sample_digits() -> list[list[list[float]]]:
    """The first of each digit in MNIST's test set. Its first 5 is barely legible."""
    images, labels = solutions("course_data").load_mnist("test", 200)
    chosen = [images[labels == digit][int(digit == 5), 0] for digit in range(10)]
    return np.array(chosen, float).round(2).tolist()


def write(work: Any, name: str, replies: dict[str, Any], **given: Any) -> None:
    """`given` is what the page needs besides, such as its data."""
    if faulty := {key: reply for key, reply in replies.items() if reply.get("problem", True)}:
        raise ValueError(f"the solutions fail in {next(iter(faulty.items()))}")
    text = msgspec.json.encode({"replies": replies, "given": given}, enc_hook=_plain)
    work.file(f"{name}.recording").write_bytes(gzip.compress(text, mtime=0))


def _plain(value: np.ndarray | np.generic) -> Any:
    return (value.astype(float).round(6) + 0 if value.dtype.kind == "f" else value).tolist()
