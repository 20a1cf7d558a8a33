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
    # Set for notebooks that are run whole: what to import ahead. Any installed package is allowed.
    notebook_imports: tuple[str, ...] | None = None
