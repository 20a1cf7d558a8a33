"""A question with a secret answer. Only a suite that was recorded with the secret holds its key."""

import hashlib
import unicodedata
from typing import Literal

from msgspec import Struct


class Key(Struct, array_like=True):
    """The answers to one question, packed by `wire`."""

    right: list[bytes]
    mistaken: list[bytes]  # what each of the suite's known mistakes answers


class Quiz(Struct):
    form: Literal["choice", "number", "value"]
    choices: list[str] = []
    numbers: list[str] = []  # in words, where learners have their own: each gets one of these
    keys: list[Key] = []  # one for each of `numbers`, or just one
    released: dict[int, str] = {}  # what learners were given, where `numbers` now differs

    def position_for(self, learner: str) -> int:
        digest = hashlib.sha256(plain_spelling(learner).encode()).digest()
        return int.from_bytes(digest[:8], "big") % len(self.numbers) if self.numbers else 0


def plain_spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
