"""The worker's side: one IPython shell, made before forking, that runs cells as ipykernel does."""

import ast
import builtins
import contextlib
import gc
import getpass
import importlib
import io
import linecache
import marshal
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from gradkit.execution.loading.shell import headless_shell_class
from gradkit.execution.worker import calling
from gradkit.execution.worker.notebook import refusals
from gradkit.execution.worker.notebook.origins import origins_of
from gradkit.execution.worker.notebook.recording import (
    Printer,
    Publisher,
    ValueHook,
    encodable,
    recording,
)
from gradkit.records.messages import CELL_HANDLING, CellRan, RunCell
from gradkit.records.outputs import Error

_INLINE = "module://matplotlib_inline.backend_inline"
_KERNEL_MODULE = "ipykernel.zmqshell"
_MAX_TEXT = 10_000
_MAX_FRAMES = 30
_ENGINE = str(Path(__file__).parents[3])
_ROUNDS = 10  # Python specialises a function's bytecode after eight calls
_WARM_UP = (
    "def f(x):\n    return [x * 2.5]\nprint(f(1))\nf(2)",
    "%time pass",
    "import numpy as np\nnp.testing.assert_allclose(np.ones(2), [1, 1])\nnp.ones(2)",
    "np.testing.assert_allclose(np.ones(2), [1, 2])",
)
_WARM_UP_FIGURE = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"


class _KernelModule(ModuleType):
    """Unless it looks imported, progress bars write to stderr, which costs a test its marks."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(_KERNEL_MODULE) is self:
            del sys.modules[_KERNEL_MODULE]
        return getattr(importlib.import_module(_KERNEL_MODULE), name)


class _Compiler(CachingCompiler):
    parsed: tuple[str, ast.Module] | None = None  # the cell that was just found to be plain Python

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> Any:
        parsed, self.parsed = self.parsed, None
        if parsed and parsed[0] == source and symbol == "exec":
            return parsed[1]
        return super().ast_parse(source, filename, symbol)


class _Shell(headless_shell_class()):  # type: ignore[misc]
    folder = ""
    is_running = False
    ready: list[CodeType] | None = None  # the next cell, as the judge compiled it

    def init_sys_modules(self, *args: Any) -> None:
        sys.modules["__main__"] = self.user_module  # pickle looks for a notebook's classes there

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return InteractiveShell.enable_matplotlib(self, "inline")

    def system(self, *command: Any, **options: Any) -> None:
        """In a kernel a command that fails raises nothing either."""
        refusals.note_command(self.var_expand(str(command[0]), depth=1))
        print("[Shell commands are not run while grading.]")

    def getoutput(self, *command: Any, **options: Any) -> Any:
        refusals.note_command("")
        return SList()

    def ask_exit(self) -> None:
        raise SystemExit

    def transform_cell(self, raw_cell: str) -> str:
        """Looking for IPython's syntax takes longer than most cells do. One line may be a magic."""
        code = raw_cell if raw_cell.endswith("\n") else raw_cell + "\n"
        if self.ready:
            self.compile.parsed = code, ast.Module([], [])
            return code
        if "\n" in raw_cell.strip() and not self.input_transformers_post:
            with warnings.catch_warnings(action="error"), contextlib.suppress(Exception):
                self.compile.parsed = code, self.compile.ast_parse(code)
                return code
        return str(super().transform_cell(raw_cell))

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """IPython compiles the cell once more to find out."""
        may_wait = not self.ready and ("await" in raw_cell or "async" in raw_cell)
        return may_wait and bool(super().should_run_async(raw_cell, **options))

    async def run_ast_nodes(self, *args: Any, result: Any = None, **options: Any) -> Any:
        ready, self.ready = self.ready, None
        if not ready:
            return await super().run_ast_nodes(*args, result=result, **options)
        for code in ready:
            if await self.run_code(code, result):
                return True
        return False

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        """Python's own form, as IPython's takes a tenth of a second to make."""
        if error := (exc_tuple or sys.exc_info())[1]:
            refusals.note_error(error, self.folder)
            recording.add(_described(error))

    def _format_exception_for_storage(self, exception: BaseException) -> dict[str, Any]:
        """IPython 9 would make its own traceback after all, for a history that nobody reads."""
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}

    def showsyntaxerror(self, *args: Any, **options: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror


def _described(error: BaseException) -> Error:
    frames = [] if isinstance(error, SyntaxError) else list(traceback.walk_tb(error.__traceback__))
    own = [each for each in frames if not _is_machinery(each[0].f_code.co_filename)]
    stack = traceback.StackSummary.extract(iter(own[-_MAX_FRAMES:]))
    last = traceback.format_exception_only(error)
    lines = ["Traceback (most recent call last):\n"] * bool(stack) + stack.format() + last
    shown = [encodable(each[:_MAX_TEXT].rstrip("\n")) for each in lines]
    try:
        text = str(error)
    except Exception:
        text = ""
    return Error(encodable(type(error).__name__), encodable(text[:_MAX_TEXT]), shown)


def _is_machinery(file: str) -> bool:
    return file.startswith(_ENGINE) or f"{os.sep}IPython{os.sep}" in file


@cache
def _shell() -> Any:
    config = Config(HistoryManager={"enabled": False})
    classes = {"displayhook_class": ValueHook, "display_pub_class": Publisher}
    return _Shell.instance(config=config, compiler_class=_Compiler, **classes)


def prepare(imports: Sequence[str]) -> None:
    """Once for the class, before any worker is forked."""
    os.environ["MPLBACKEND"] = _INLINE
    shell = _shell()
    sys.modules[_KERNEL_MODULE] = _KernelModule(_KERNEL_MODULE)
    for name in imports:
        with contextlib.suppress(Exception):  # a cell that imports it will be told why
            importlib.import_module(name)
    draws = any(name.startswith("matplotlib") for name in imports)
    with contextlib.redirect_stdout(Printer("stdout")):
        for code in (*_WARM_UP * _ROUNDS, *[_WARM_UP_FIGURE] * draws):
            shell.run_cell(code, store_history=True)
    shell.reset()
    shell.execution_count = 1
    gc.collect()
    gc.freeze()


def _begin(folder: str, environment: dict[str, str]) -> None:
    shell = _shell()
    shell.folder, home = folder, str(Path(folder).parent)
    os.environ.update(environment, MPLBACKEND=_INLINE, HOME=home, TMPDIR=home)
    with contextlib.suppress(OSError):  # without Landlock there is no scratch space
        os.chdir(folder)
    sys.path.append(folder)
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), Printer("stdout"), Printer("stderr")
    vars(builtins).update(input=_no_input)
    vars(getpass).update(getpass=_no_input)
    vars(warnings).update(showwarning=_show_warning)
    signal.signal(signal.SIGINT, _interrupt)
    calling.seed_everything()
    refusals.listen()


def _no_input(*args: Any, **options: Any) -> str:
    raise StdinNotImplementedError("There is nobody to type an answer while grading.")


def _show_warning(message: Any, category: Any, filename: str, lineno: int, *rest: Any) -> None:
    sys.stderr.write(warnings.formatwarning(message, category, filename, lineno))


def _interrupt(*signal_and_frame: Any) -> None:
    if _shell().is_running:
        raise KeyboardInterrupt


def run_cell(request: RunCell) -> CellRan:
    shell = _shell()
    if not shell.folder:
        _begin(request.folder, request.environment)
    recording.start()
    refusals.noticed.clear()
    is_rewritten = bool(shell.ast_transformers or shell.input_transformers_post)
    is_as_compiled = not is_rewritten and shell.ast_node_interactivity == "last_expr"
    shell.ready = marshal.loads(request.compiled) if request.compiled and is_as_compiled else None
    if shell.ready:
        name, lines = shell.ready[0].co_filename, request.code.splitlines(keepends=True)
        linecache.cache[name] = len(request.code), None, lines, name
    try:
        shell.is_running = True
        result = InteractiveShell.run_cell(shell, request.code, store_history=True)
        shell.is_running = False
        error = result.error_before_exec or result.error_in_exec
    except KeyboardInterrupt as late:
        shell.is_running, error = False, late
    outputs = recording.finish()
    if error is not None and not any(isinstance(each, Error) for each in outputs):
        refusals.note_error(error, shell.folder)
        outputs.append(_described(error))  # showing it was switched off
    origins = {}
    if request.watched is not None:
        origins = origins_of(request.watched, shell.user_ns, shell.folder)
        origins[CELL_HANDLING] = "changed" if is_rewritten else "as it was"
    return CellRan(outputs, next(iter(refusals.noticed), None), origins)
