"""IPython itself, started only when a file calls on it."""

import builtins
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

SHELL_NAMES = ("get_ipython", "display")
_LIBRARY_PATH = frozenset(sys.path)  # without the learner's folders


@contextmanager
def offered(module: ModuleType) -> Iterator[None]:
    """Gives code the names that a kernel adds. Magics then work on this module's variables."""
    used: dict[Any, tuple[ModuleType, dict[str, Any]]] = {}

    def get_ipython() -> Any:
        shell = _shell()
        used.setdefault(shell, (shell.user_module, shell.user_ns))
        shell.user_module, shell.user_ns = module, vars(module)
        return shell

    def display(*objects: Any, **options: Any) -> Any:
        get_ipython()
        return sys.modules["IPython.display"].display(*objects, **options)

    outer = {name: vars(builtins)[name] for name in SHELL_NAMES if name in vars(builtins)}
    vars(builtins).update(get_ipython=get_ipython, display=display)
    try:
        yield
    finally:
        for name in SHELL_NAMES:
            vars(builtins).pop(name, None)
        vars(builtins).update(outer)
        for shell, (user_module, variables) in used.items():
            shell.user_module, shell.user_ns = user_module, variables


@cache
def _shell() -> Any:
    """The running kernel's, or else one that keeps no history and has no screen."""
    own_folders, sys.path = sys.path, [entry for entry in sys.path if entry in _LIBRARY_PATH]
    try:
        import IPython.display
        from traitlets.config import Config
    finally:
        sys.path = own_folders
    if running := IPython.get_ipython():
        return running

    try:
        return headless_shell_class().instance(config=Config(HistoryManager={"enabled": False}))
    except Exception as error:  # so that it is not taken for the learner's mistake
        raise ImportError("IPython does not start here", name="IPython") from error


def headless_shell_class() -> Any:
    """Made on demand, since a confined worker can import IPython but no more of the engine."""
    from IPython.core.interactiveshell import InteractiveShell

    class Shell(InteractiveShell):
        profile_dir = SimpleNamespace(location=str(Path(".ipython").absolute()))

        def _skip(self, *args: Any) -> None:
            """It makes no folder in advance, and `__main__` stays the learner's."""

        init_ipython_dir = init_profile_dir = init_sys_modules = init_virtualenv = _skip

        def enable_gui(self, gui: Any = None) -> None:
            """There is no event loop."""

        def enable_matplotlib(self, gui: Any = None) -> Any:
            return super().enable_matplotlib("agg")

        def system(self, *command: Any, **options: Any) -> NoReturn:
            raise PermissionError("shell commands are not run")

        getoutput = system

    return Shell
