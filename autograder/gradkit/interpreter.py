"""Starts the Python that workers run in.

It imports almost nothing, so that a command can have that Python load NumPy while the command is
still loading itself.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

CAN_FORK = hasattr(os, "fork")
_START = (
    "import gc, sys; gc.disable(); _, mode, *sys.path = sys.argv; del sys.argv[1:];"
    "from gradkit.worker.start import main; main(mode)"
)
_INHERITED = (
    *("SYSTEMROOT", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
)
_ONE_THREAD = ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    **{f"{library}_THREADS": "1" for library in _ONE_THREAD},
    # Keep freed memory, or timed work would mostly measure the kernel's page faults.
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}

Server = tuple[subprocess.Popen[bytes], socket.socket]
_started_early: list[Server] = []


def start_python(mode: str, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # The working directory is left out: a learner's `random.py` may lie there.
    here = Path.cwd()
    paths = [entry for entry in sys.path if entry and Path(entry) != here]
    return subprocess.Popen(
        [sys.executable, "-S", "-P", "-c", _START, mode, *paths, str(Path(__file__).parents[1])],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=inherited | _ENVIRONMENT,
        start_new_session=CAN_FORK,  # Ctrl-C is for the judge, which then tidies up
    )


def fork_server() -> Server:
    """The process that forks workers, and the socket to ask it on. It ends when that closes."""
    if _started_early:
        return _started_early.pop()
    ours, theirs = socket.socketpair()
    with theirs:
        return start_python("fork", theirs.fileno(), subprocess.DEVNULL), ours


def start_early() -> None:
    if CAN_FORK:
        _started_early.append(fork_server())
