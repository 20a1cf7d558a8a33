"""Measures and empties the scratch space. A submission may have nested or locked its folders."""

import contextlib
import os
from pathlib import Path

_BYTES_PER_FILE = 4096


def is_over(folder: str, limit: int) -> bool:
    """What cannot be measured counts as too much."""
    used, pending = 0, [folder]
    while pending and used <= limit:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        used += max(entry.stat(follow_symlinks=False).st_size, _BYTES_PER_FILE)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):  # it has just been moved
            continue
        except OSError:
            return True
    return used > limit


def empty(folder: str) -> None:
    """Inner folders are moved up first, so that no path is ever too long."""
    while names := os.listdir(folder):  # noqa: PTH208 (it is nearly always empty)
        for entry in (Path(folder, name) for name in names):
            if not _is_folder(entry):
                entry.unlink()
                continue
            entry.chmod(0o700)
            for inner in list(entry.iterdir()):
                if _is_folder(inner):
                    inner.chmod(0o700)
                inner.rename(Path(folder, os.urandom(8).hex()))
            entry.rmdir()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
