"""Starts the Python that workers run in.

It imports almost nothing, not even `pathlib`, so that a command can have that Python load NumPy
while the command is still loading itself.
"""

import contextlib
import os
import socket
import subprocess
import sys
import threading

from gradkit.support.errors import GradkitError

CAN_FORK = hasattr(os, "fork")
_START = (
    "import gc, sys; gc.disable(); _, mode, *sys.path = sys.argv; del sys.argv[1:];"
    "from gradkit.execution.worker.start import main; main(mode)"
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

_warm_python: tuple[subprocess.Popen[bytes], socket.socket] | None = None
_one_at_a_time = threading.RLock()


def start_python(mode: str, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # The working directory is left out: a learner's `random.py` may lie there.
    paths = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]
    paths.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
    return subprocess.Popen(
        [sys.executable, "-S", "-P", "-c", _START, mode, *paths],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=inherited | _ENVIRONMENT,
        start_new_session=CAN_FORK,  # Ctrl-C is for the judge, which then tidies up
    )


def start_warm_python(for_a_class: bool = False) -> None:
    """Start the one process from which all workers descend, unless it is there already.

    It is shared with processes that are forked from this one, and ends after the last of them.
    """
    global _warm_python
    with _one_at_a_time:
        if CAN_FORK and not _warm_python:
            ours, theirs = socket.socketpair()
            with theirs:
                mode = "class" if for_a_class else "learner"
                _warm_python = start_python(mode, theirs.fileno(), subprocess.DEVNULL), ours


def fork_server() -> socket.socket:
    """A line to a new process that forks workers. It ends when the line closes."""
    global _warm_python
    with _one_at_a_time:
        for _ in range(2):  # a long-running program's warm Python may have been killed since
            start_warm_python()
            assert _warm_python
            process, line = _warm_python
            ours, theirs = socket.socketpair()
            with theirs, contextlib.suppress(OSError):
                socket.send_fds(line, [b"?"], [theirs.fileno()])
                if line.recv(1):  # macOS loses a socket that is closed before it has arrived
                    return ours
            _warm_python = None
            ours.close()
            line.close()
            reason = process.communicate()[1].decode(errors="replace").strip()
    raise GradkitError(f"Workers cannot be started. {reason or 'Their Python was killed.'}")
