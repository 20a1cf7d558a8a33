"""What `gradkit submit` says about its zip. A learner can write anything here."""

import hashlib
import sys

from msgspec import Struct


class Versions(Struct, frozen=True):
    """Up to the minor number, since later parts change no behaviour."""

    python: str = ""
    numpy: str = ""

    @classmethod
    def here(cls) -> "Versions":
        import numpy as np

        numpy = ".".join(np.__version__.split(".")[:2])
        return cls(f"{sys.version_info.major}.{sys.version_info.minor}", numpy)

    def __str__(self) -> str:
        return f"Python {self.python[:10]} and NumPy {self.numpy[:10]}"


class SubmitManifest(Struct):
    format: int = 1
    assignment: str = ""
    learner: str = ""
    versions: Versions = Versions()
    checked: dict[str, str] = {}  # each exercise's status in `check`
    files: list[str] = []  # the digests of the code that was checked


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
