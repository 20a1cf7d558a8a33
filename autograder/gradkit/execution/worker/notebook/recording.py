"""Collects what a cell prints and displays, within bounds."""

import base64
import io
from typing import Any, Literal

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher

from gradkit.records.outputs import Display, Error, Output, Stream, Value

_MAX_PRINTED = 2**20  # characters for a cell, on each stream
_MAX_DISPLAYED = 2**23
_MAX_OUTPUTS = 5000
_MAX_VALUE = 100_000
_SHOWN_TYPES = ("text/", "image/")  # scripts and widgets would run in the browser of staff


class Recording:
    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self._outputs: list[Output] = []
        self._pieces: list[str] = []  # of the last output, while that is a stream
        self._room = {"stdout": _MAX_PRINTED, "stderr": _MAX_PRINTED, "display": _MAX_DISPLAYED}
        self._clears_next = False

    def finish(self) -> list[Output]:
        self._close_stream()
        return self._outputs

    def write(self, name: Literal["stdout", "stderr"], text: str) -> None:
        if self._clears_next:
            self.clear()
        if not text or self._room[name] <= 0:
            return
        if not (self._pieces and getattr(self._outputs[-1], "name", "") == name):
            self.add(Stream(name, ""))
        self._pieces.append(text[: self._room[name]])
        self._room[name] -= len(text)

    def add(self, output: Output) -> None:
        if self._clears_next:
            self.clear()
        self._close_stream()
        is_for_the_mark = isinstance(output, Error | Value | Stream)
        if is_for_the_mark or len(self._outputs) < _MAX_OUTPUTS:
            self._outputs.append(output)

    def clear(self, wait: bool = False) -> None:
        self.start() if not wait else setattr(self, "_clears_next", True)

    def shown(self, bundle: dict[str, Any]) -> dict[str, str]:
        data = {}
        for kind, value in bundle.items():
            text = base64.b64encode(value).decode() if isinstance(value, bytes) else value
            if isinstance(text, str) and kind.startswith(_SHOWN_TYPES):
                self._room["display"] -= len(text)
                if self._room["display"] >= 0:
                    data[kind] = encodable(text)
        return data

    def _close_stream(self) -> None:
        if self._pieces and isinstance(last := self._outputs[-1], Stream):
            last.text, self._pieces = encodable("".join(self._pieces)), []


recording = Recording()


def encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


class Printer(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, name: Literal["stdout", "stderr"]) -> None:
        self.name = name

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        recording.write(self.name, text)
        return len(text)


class ValueHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        plain = encodable(str(format_dict.get("text/plain", ""))[:_MAX_VALUE])
        recording.add(Value(recording.shown(format_dict) | {"text/plain": plain}))

    def finish_displayhook(self) -> None:
        self._is_active = False


class Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, update: bool = False, **options: Any) -> None:
        if not update and (shown := recording.shown(data)):
            recording.add(Display(shown))

    def clear_output(self, wait: bool = False) -> None:
        recording.clear(wait)
