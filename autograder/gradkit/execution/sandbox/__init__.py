"""Confines a worker. docs/sandbox.md says what this does and does not promise."""

import contextlib
import importlib.util
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from gradkit.execution.policy import Policy

_MAX_OPEN_FILES = 32


def prepare(policy: Policy) -> Callable[[], None]:
    """Do the slow part once. Each forked worker then confines itself with the returned function."""
    import resource

    limits = {resource.RLIMIT_AS: policy.memory_bytes, resource.RLIMIT_CORE: 0}
    lock: Callable[[], None] | None = None
    if policy.sandboxed:
        limits[resource.RLIMIT_FSIZE] = policy.scratch_bytes
        limits[resource.RLIMIT_NOFILE] = _MAX_OPEN_FILES
        lock = _platform().prepare_lock(readable_paths(policy), Path(policy.scratch))

    def confine() -> None:
        for kind, limit in limits.items():
            with contextlib.suppress(ValueError):  # already lower, or (macOS) not supported
                resource.setrlimit(kind, (limit, limit))
        if lock:
            sys.meta_path.insert(0, _HideOtherPackages(policy.packages))
            lock()

    return confine


def load() -> None:
    """Import the platform's libraries ahead of time. If that fails, `prepare` will say why."""
    with contextlib.suppress(Exception):
        _platform()


def _platform() -> ModuleType:
    return importlib.import_module(f"{__name__}.{'macos' if sys.platform == 'darwin' else 'linux'}")


class _HideOtherPackages:
    """Unreadable packages must look absent, or a library's optional import of one would crash."""

    def __init__(self, packages: tuple[str, ...]) -> None:
        self.packages = packages

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        is_standard = name in sys.stdlib_module_names or name.startswith("_sysconfigdata")
        if path is None and not is_standard and name not in self.packages:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def standard_library() -> Path:
    return Path(sysconfig.get_path("stdlib")).resolve()


def readable_paths(policy: Policy) -> list[Path]:
    """The standard library and the allowed packages, but not site-packages: a course is there."""
    paths = [path for path in standard_library().iterdir() if not path.name.endswith("-packages")]
    paths += [Path(entry) for entry in sys.path if entry.endswith("lib-dynload")]
    for package in policy.packages:
        spec = importlib.util.find_spec(package)
        if spec and spec.origin:
            origin = Path(spec.origin)
            paths.append(origin.parent if spec.submodule_search_locations else origin)
            paths.append(origin.parent.with_name(f"{package}.libs"))  # a wheel's shared libraries
    return [path.resolve() for path in paths if path.exists()]
