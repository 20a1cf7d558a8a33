"""Notices where the sandbox, or a missing package, made a cell do other than in a kernel."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gradkit.execution.worker.obstacles import obstacle_in
from gradkit.records.messages import Obstacle

_ATTEMPTS = frozenset(
    {"os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "subprocess.Popen"}
    | {"socket.__new__", "socket.getaddrinfo", "socket.gethostbyname"}
)
_OUR_LIMITS = (errno.EMFILE, errno.EFBIG, errno.ENOSYS, errno.ENOTTY, errno.EXDEV, errno.EAGAIN)
# These only print, or install a package, whose absence is noticed when it is imported.
_CHANGES_NOTHING = re.compile(
    r"(ls|pwd|cat|head|tail|wc|echo|which|date|nvidia-smi|python3? (--version|-V)"
    r"|(\S*python\S* -m )?(pip3?|conda|mamba) (install|list|show|freeze))( [^>;&|`]*)?"
)
_MAX_CAUSES = 10

noticed: list[Obstacle] = []  # in the running cell


def listen() -> None:
    """A refusal counts even if the code catches it, since the code then takes another path."""
    sys.addaudithook(_audit)


def note_command(command: str) -> None:
    if not _CHANGES_NOTHING.fullmatch(command.strip()):
        noticed.append(Obstacle("refused", "a shell command"))


def note_error(error: BaseException, folder: str) -> None:
    noticed.extend(filter(None, (_obstacle(each, folder) for each in _causes(error))))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _ATTEMPTS and not _is_library_loading():
        what = "the network" if event.startswith("socket") else "starting a process"
        noticed.append(Obstacle("refused", what))


def _is_library_loading() -> bool:
    """Libraries look around the machine as they load, and manage without."""
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return bool(frame) and "-packages" + os.sep in frame.f_code.co_filename


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(_MAX_CAUSES):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _obstacle(error: BaseException, folder: str) -> Obstacle | None:
    if isinstance(error, MemoryError) or "can't start new thread" in str(error):
        return Obstacle("refused", "more memory")
    is_lock = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_IOERR", "SQLITE_BUSY"))
    if is_lock or (isinstance(error, OSError) and error.errno in _OUR_LIMITS):
        return Obstacle("refused")
    found = obstacle_in(error, None, "")
    if found and found.kind == "file":  # in its own folder, it has all that a kernel would have
        is_inside = Path(found.name).resolve().is_relative_to(folder)
        return None if is_inside else found
    return found
