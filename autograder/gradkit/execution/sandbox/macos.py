"""The macOS sandbox: a Seatbelt profile that denies whatever it does not name."""

import ctypes
import json
import sys
from collections.abc import Callable
from pathlib import Path

from gradkit.execution.sandbox import standard_library


def prepare_lock(readable: list[Path], scratch: Path) -> Callable[[], None]:
    def quoted(path: Path) -> str:
        return json.dumps(str(path.resolve()), ensure_ascii=False)

    libraries = [*readable, Path("/usr/lib"), Path("/System/Library")]
    libraries += Path(sys.base_prefix, "lib").glob("*.dylib")  # conda keeps its own there
    trees = " ".join(f"(subpath {quoted(path)})" for path in libraries)
    profile = f"""
        (version 1)
        (deny default)
        (allow sysctl-read file-read-metadata)
        (allow file-read* file-map-executable {trees} (literal {quoted(standard_library())}))
        (allow file-read* file-write* (subpath {quoted(scratch)}) (literal "/dev/null"))
    """.encode()
    sandbox_init = ctypes.CDLL(None).sandbox_init
    sandbox_init.argtypes = (ctypes.c_char_p, ctypes.c_uint64, ctypes.POINTER(ctypes.c_char_p))

    def lock() -> None:
        problem = ctypes.c_char_p()
        if sandbox_init(profile, 0, ctypes.byref(problem)):
            raise OSError(f"Seatbelt refused the profile: {problem.value!r}")

    return lock
