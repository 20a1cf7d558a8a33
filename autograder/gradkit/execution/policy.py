"""What a worker may use. It holds nothing of the course's content."""

from msgspec import Struct


class Policy(Struct, frozen=True):
    sandboxed: bool
    scratch: str
    memory_bytes: int
    output_bytes: float
    scratch_bytes: int
    cpu_seconds: float
    packages: tuple[str, ...]
