"""Confines a worker. docs/sandbox.md says what this does and does not promise."""

import contextlib
import importlib
import sys
import sysconfig
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType

from gradkit.execution.packages import InstalledPackages, Packages
from gradkit.execution.policy import Policy

_MAX_OPEN_FILES = 32
_QUICK_TO_IMPORT = ("tqdm",)
_resolved = cache(Path.resolve)


def prepare(policy: Policy) -> Callable[[], None]:
    """Do the slow part once. Each forked worker then confines itself with the returned function."""
    import resource

    limits = {resource.RLIMIT_AS: policy.memory_bytes, resource.RLIMIT_CORE: 0}
    lock: Callable[[], None] | None = None
    packages = Packages(policy) if policy.notebook_imports is None else InstalledPackages(policy)
    if policy.sandboxed:
        limits[resource.RLIMIT_FSIZE] = policy.scratch_bytes
        limits[resource.RLIMIT_NOFILE] = _MAX_OPEN_FILES
        _import_ahead(policy.packages)
        lock = _platform().prepare_lock(_readable_paths(packages), Path(policy.scratch))

    def confine() -> None:
        for kind, limit in limits.items():
            with contextlib.suppress(ValueError):  # already lower, or (macOS) not supported
                resource.setrlimit(kind, (limit, limit))
        packages.hide_all_others()
        if lock:
            lock()

    return confine


def prepare_ahead(likely: Policy) -> None:
    """Load and read what most policies need. If that fails, `prepare` will say why."""
    with contextlib.suppress(Exception):
        _platform()
        _readable_paths(Packages(likely))


def _platform() -> ModuleType:
    return importlib.import_module(f"{__name__}.{'macos' if sys.platform == 'darwin' else 'linux'}")


def _import_ahead(packages: tuple[str, ...]) -> None:
    """Once for the class: a large library takes seconds, and may look around the machine."""
    for name in set(packages) - set(_QUICK_TO_IMPORT):
        with contextlib.suppress(Exception):  # an answer that imports it will be told why
            importlib.import_module(name)


def standard_library() -> Path:
    return Path(sysconfig.get_path("stdlib")).resolve()


def _readable_paths(packages: Packages) -> list[Path]:
    """The standard library and the allowed packages, but not site-packages: a course is there."""
    paths = [path for path in standard_library().iterdir() if not path.name.endswith("-packages")]
    paths += [Path(entry) for entry in sys.path if entry.endswith("lib-dynload")]
    return sorted({_resolved(path) for path in (*paths, *packages.paths()) if path.exists()})
