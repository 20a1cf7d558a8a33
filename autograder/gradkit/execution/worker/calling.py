"""Calls a learner's function once, and describes what happened as plain data."""

import ast
import builtins
import io
import random
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from gradkit.execution.loading.execution import Unwritten
from gradkit.execution.worker.objects import progress_before, take_steps
from gradkit.execution.worker.obstacles import obstacle_in
from gradkit.records import Place, wire
from gradkit.records.messages import Invocation, Raised, Returned
from gradkit.support.printable import excerpt

Cells = Mapping[str, tuple[Place, str]]  # by the name that tracebacks show

_STAND_INS = (wire.Rng, wire.Code)
_VARIABLE = re.compile(r"(?<![\w.])[^\W\d]\w*")
_MAX_COUNTERS = 10
_KEPT_OUTPUT = 1000


class OutputFlood(BaseException):
    """Not an `Exception`, so that a learner's `except` does not swallow it."""


class Output(io.TextIOBase):
    """Keeps the start of what is printed, and stops a flood."""

    def __init__(self, limit: float) -> None:
        self.room = limit
        self.start = ""
        self.listener: Callable[[str], None] | None = None

    @property
    def buffer(self) -> SimpleNamespace:
        def write(data: bytes) -> int:
            return self.write(bytes(data).decode(errors="replace"))

        return SimpleNamespace(write=write, flush=self.flush)

    def reconfigure(self, **settings: Any) -> None:
        """Any text can be written as it is."""

    def write(self, text: str) -> int:
        self.room -= len(text)
        if self.room < 0:
            raise OutputFlood
        if len(self.start) < _KEPT_OUTPUT:
            self.start += text[: _KEPT_OUTPUT - len(self.start)]
        if self.listener:
            self.listener(text[:_KEPT_OUTPUT])
        return len(text)


def fresh_surroundings(output_limit: float) -> Output:
    """Undo what an earlier call may have done to the interpreter."""
    sys.stdout = sys.stderr = output = Output(output_limit)
    sys.stdin = io.StringIO()
    return output


def realise(value: Any) -> Any:
    """Turn the stand-in for a generator or a function into the real thing."""
    if isinstance(value, wire.Rng):
        return np.random.default_rng(value.seed)
    if not isinstance(value, wire.Code):
        return value
    namespace: dict[str, Any] = {"np": np}
    *setup, last = ast.parse(value.source.strip()).body
    if isinstance(last, ast.FunctionDef):
        setup.append(last)
        last = ast.parse(last.name).body[0]
    if not isinstance(last, ast.Expr):
        raise ValueError("Code must end in an expression or a def.")
    exec(compile(ast.Module(setup, []), "<case>", "exec"), namespace)
    return eval(compile(ast.Expression(last.value), "<case>", "eval"), namespace)


@cache
def _logging_modes(chosen: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    return {kind: mode if mode == "raise" or kind == "under" else "log" for kind, mode in chosen}


class _FloatErrors:
    """Notes NumPy's complaints, which still raise or warn where the learner's file asks for it."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.chosen = np.geterr()

    def __enter__(self) -> None:
        self._during = _logging_modes(tuple(self.chosen.items()))
        self._state = np.errstate(**self._during, call=self)
        self._state.__enter__()

    def __exit__(self, error: object, *details: object) -> None:
        """A mode that the call itself has set stays set."""
        after = np.geterr()
        self._state.__exit__(None, None, None)
        if error is None and after != self._during:
            changed: Any = {kind: mode for kind, mode in after.items() if mode != "log"}
            np.seterr(**changed)

    def write(self, text: str) -> None:
        message = text.removeprefix("Warning: ").strip()
        kind = message.partition(" encountered")[0]
        self.seen.add(kind)
        if self.chosen.get(kind.split()[0].removesuffix("flow")) == "warn":
            warnings.warn(message, RuntimeWarning, stacklevel=2)


def invoke(function: Callable[..., Any], invocation: Invocation, watch: bool) -> Returned:
    """The recorder runs references and known mistakes through this too."""
    float_errors = _FloatErrors()
    values: list[bytes] = []
    with float_errors:
        for _ in range(invocation.times):
            if invocation.afresh or not values:
                plain = wire.unpack_real(invocation.arguments)
                arguments = [realise(x) if type(x) in _STAND_INS else x for x in plain]
            if invocation.steps:
                result = take_steps(function, arguments, invocation)
            else:
                result = function(*arguments)
            values.append(wire.pack(result, invocation.max_bytes))
    changed = _changed(plain, invocation.arguments) if watch else []
    return Returned(values, changed, sorted(float_errors.seen))


def _changed(after: list[Any], packed_before: bytes) -> list[int]:
    if wire.pack(after) == packed_before:
        return []
    pairs = enumerate(zip(after, wire.unpack_real(packed_before), strict=True))
    return [index for index, (now, then) in pairs if wire.pack(now) != wire.pack(then)]


def invoke_profiled(function: Callable[..., Any], invocation: Invocation, cells: Cells) -> Returned:
    """Also report each of the learner's functions' share of the time, NumPy's work included."""
    import cProfile

    def is_own(entry: Any) -> bool:
        code = entry.code
        return getattr(code, "co_filename", "") in cells and not code.co_name.startswith("<")

    def own_callees(entry: Any) -> float:
        return sum(call.totaltime for call in entry.calls or () if is_own(call))

    profiler = cProfile.Profile(builtins=False)
    reply = profiler.runcall(invoke, function, invocation, False)
    seconds: dict[str, float] = {}
    for entry in filter(is_own, profiler.getstats()):
        name = entry.code.co_name  # type: ignore[union-attr]
        seconds[name] = seconds.get(name, 0) + max(entry.totaltime - own_callees(entry), 0)
    total = sum(seconds.values()) or 1
    reply.profile = {name: spent / total for name, spent in seconds.items()}
    return reply


def describe(error: BaseException, cells: Cells) -> Raised:
    """An exception, at the innermost line of the learner's own code."""
    reply = _located(error, cells)
    code = cells[reply.place.cell_name][1] if reply.place else ""
    reply.obstacle = obstacle_in(error, reply.place, code)
    reply.progress = progress_before(error)
    if isinstance(error, ModuleNotFoundError) and error.name:
        reply.kind, reply.text = "Unavailable", excerpt(str(error.name), 500)
    return reply


def _located(error: BaseException, cells: Cells) -> Raised:
    own = (Unwritten, OutputFlood, wire.TooLarge)
    kinds = (k for k in type(error).__mro__ if k in own or vars(builtins).get(k.__name__) is k)
    reply = Raised(next(kinds).__name__, _safe_text(error))
    if isinstance(error, SyntaxError) and error.filename in cells:
        return Raised(
            reply.kind, str(error.msg), cells[str(error.filename)][0].at(error.lineno or 0)
        )
    frames = [f for f in traceback.walk_tb(error.__traceback__) if f[0].f_code.co_filename in cells]
    if frames:
        frame, number = frames[-1]
        cell, code = cells[frame.f_code.co_filename]
        reply.place, reply.function = cell.at(number), frame.f_code.co_name
        line = "".join(code.split("\n")[number - 1 : number])
        visible = {**frame.f_globals, **frame.f_locals}
        for name in _VARIABLE.findall(line)[:50]:
            if isinstance(visible.get(name), np.ndarray):
                reply.shapes[name] = list(visible[name].shape)
        for name in _loop_variables(code.split("\n")[:number])[:_MAX_COUNTERS]:
            if isinstance(value := visible.get(name), int | np.integer) and abs(int(value)) < 2**63:
                reply.counters[name] = int(value)
    if type(error) is NameError:
        reply.missing_name = excerpt(str(error.name or ""))
    elif isinstance(error, AttributeError) and error.obj is np:
        reply.missing_name = excerpt(f"numpy.{error.name}")
    return reply


def _loop_variables(lines: list[str]) -> list[str]:
    """Of the loops around the last line. Indentation tells, and costs less than parsing."""
    names: list[str] = []
    depth = sys.maxsize
    for index, line in enumerate(reversed(lines)):
        text = line.lstrip()
        if text[:1] not in ("", "#") and len(line) - len(text) < depth:
            depth = len(line) - len(text)
            if index and text.startswith("for "):
                names[:0] = re.findall(r"\w+", text[4:].partition(" in ")[0])
            if not depth or text.startswith("def "):
                break
    return names


def _safe_text(error: BaseException) -> str:
    try:
        return excerpt(str(error), 500)
    except Exception:
        return ""


def seed_everything() -> None:
    """Fix every source of randomness that a learner might reach for, so that a regrade repeats."""
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


def stand_in_for_notebook_tools() -> None:
    """A notebook's `check(f)` must not start another judge, and `-S` leaves `exit` undefined."""

    def nothing(*args: Any, **kwargs: Any) -> None:
        pass

    vars(sys.modules["gradkit"]).update(check=nothing, import_my_work=nothing)
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    warnings.showwarning = nothing


def seed_default_generators() -> None:
    """Make `default_rng()` without a seed draw one from the (fixed) global state."""
    unseeded = np.random.default_rng

    def default_rng(seed: Any = None) -> np.random.Generator:
        return unseeded(np.random.randint(2**31 - 1) if seed is None else seed)

    np.random.default_rng = default_rng
