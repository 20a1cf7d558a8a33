"""Notes which of some named functions the learner's own code calls, under whatever alias."""

import builtins
import inspect
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from types import BuiltinFunctionType, CodeType, FrameType, MethodDescriptorType
from typing import Any

from gradkit.records import Place


def named_function(name: str) -> Any:
    """A library's function has dots in its name. None stands for one of the learner's own."""
    return _resolved(name) if "." in name else vars(builtins).get(name)


def _resolved(name: str) -> Any:
    import pkgutil

    return pkgutil.resolve_name(name)


class Watcher:
    """`spared` functions are other exercises, which have rules of their own."""

    def __init__(self, cells: Mapping[str, tuple[Place, str]], spared: Collection[str]) -> None:
        self.cells = cells
        self.spared = spared
        self.seen: dict[str, Place] = {}
        self._own: set[str] = set()
        self._codes: dict[CodeType, str] = {}
        self._built_in: list[tuple[Any, str]] = []
        self._stand_ins: dict[int, _StandIn] = {}
        self._patched: set[int] = set()
        self._undo = ExitStack()

    @contextmanager
    def watching(self, names: Collection[str]) -> Iterator[None]:
        with self._undo:
            for name in names:
                with suppress(ImportError, AttributeError):  # then no answer can call it either
                    self._prepare(name)
            if names:
                self._undo.callback(sys.setprofile, sys.getprofile())
                sys.setprofile(self._event)
            yield

    def _prepare(self, name: str) -> None:
        target = named_function(name)
        body = inspect.unwrap(target.__init__ if inspect.isclass(target) else target)
        if target is None:
            self._own.add(name)
        elif isinstance(target, BuiltinFunctionType | MethodDescriptorType):
            self._built_in.append((target, name))
        elif inspect.isfunction(body):
            self._codes[body.__code__] = name
        elif (
            "." in name
        ):  # a profiler is told nothing of such calls, as of NumPy's `tanh` and `dot`
            self._stand_ins[id(target)] = _StandIn(target, name, self)
            self._patch(vars(_resolved(name.rpartition(".")[0])))

    def _patch(self, namespace: dict[str, Any]) -> None:
        self._patched.add(id(namespace))
        for key, value in list(namespace.items()):
            if stand_in := self._stand_ins.get(id(value)):
                namespace[key] = stand_in
                self._undo.callback(namespace.__setitem__, key, value)

    def _event(self, frame: FrameType, event: str, called: Any) -> None:
        code = frame.f_code
        if event == "c_call":
            for target, name in self._built_in:
                if called is target or _is_bound_form(called, target):
                    self.note(name, frame)
        elif event == "call" and code in self._codes:
            self.note(self._codes[code], frame.f_back)
        elif event == "call" and code.co_filename in self.cells:
            if self._stand_ins and id(frame.f_globals) not in self._patched:
                self._patch(frame.f_globals)
            if (name := code.co_qualname.partition(".")[0]) in self._own:
                is_its_own_part = code.co_name != name and code.co_name != "__init__"
                self.note(name, None if is_its_own_part else frame.f_back)

    def note(self, name: str, caller: FrameType | None) -> None:
        """What a library calls for its own purposes does not count."""
        if name in self.seen or caller is None or caller.f_code.co_filename not in self.cells:
            return
        outer: FrameType | None = caller
        while outer and name not in self._own:
            code = outer.f_code
            if code.co_filename in self.cells and code.co_qualname.split(".")[0] in self.spared:
                return
            outer = outer.f_back
        self.seen[name] = self.cells[caller.f_code.co_filename][0].at(caller.f_lineno)


def _is_bound_form(called: Any, target: Any) -> bool:
    owner = getattr(target, "__objclass__", ())
    return called.__name__ == target.__name__ and isinstance(called.__self__, owner)


class _StandIn:
    def __init__(self, target: Any, name: str, watcher: Watcher) -> None:
        self._target, self._name, self._watcher = target, name, watcher

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._watcher.note(self._name, sys._getframe(1))
        return self._target(*args, **kwargs)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._target, attribute)
