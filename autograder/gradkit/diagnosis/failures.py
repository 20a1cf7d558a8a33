"""Says in words why a call gave no result."""

import builtins
import signal
from collections.abc import Mapping

from gradkit.course.settings import Limits
from gradkit.diagnosis.wording import remark_text
from gradkit.records import Place, Quote, Remark, Status
from gradkit.records.messages import Raised, Stopped
from gradkit.support.printable import excerpt

UNWRITTEN = ("NotImplementedError", "Unwritten")
UNREADABLE = ("SyntaxError", "IndentationError", "TabError")
_WHOLE_NUMBER = (
    "A size or an index must be an int. `/` and `np.round` always give a float; `//` keeps whole "
    "numbers whole, and `int` converts."
)
_ONE_SHAPE = "A shape is one argument, so it needs brackets of its own: `np.zeros((2, 3))`."
# What Python's and NumPy's commonest complaints mean, by a phrase of theirs.
_ADVICE = {
    "truth value of an array": "`if`, `and`, `or`, `max` and `min` want one value, and got a whole "
    "array. Use NumPy's entry-by-entry tools, such as comparisons, np.where and np.maximum.",
    "for ^": "In Python a power is written `**`; `^` means something else.",
    "bitwise_xor": "In Python a power is written `**`; `^` means something else.",
    "cannot be interpreted as an integer": _WHOLE_NUMBER,
    "slice indices must be integers": _WHOLE_NUMBER,
    "Generator' object has no attribute": "A generator's methods have names of their own: "
    "`random`, `standard_normal` and `integers` stand for `rand`, `randn` and `randint`.",
    "could not be broadcast": "Line the shapes up from the right: each pair of lengths must be "
    "equal, or one of them 1.",
    "mismatch in its core dimension": "For `a @ b`, a's last length must equal the number of "
    "b's rows. On an array with more than two axes, `.T` reverses all of them.",
    "only integer scalar arrays can be converted": "It was given an array where an axis or a size "
    "is needed. The second argument of np.max is an axis; np.maximum compares two arrays.",
    "as a data type": _ONE_SHAPE,
    "zeros() takes": _ONE_SHAPE,
    "not aligned": "For a matrix product, the first's last length must equal the second's first.",
    "arrays can be converted to Python scalars": "It was given an array where one number is "
    "needed. The functions of `math` take one number; NumPy's take arrays.",
    "Cannot cast ufunc": "An in-place operation such as `/=` cannot put fractions into an array "
    "of integers.",
    "'NoneType' object": "Some value is None. A function without `return` gives None, and so do "
    "those that work in place, such as `shuffle`.",
}


def status_of(failure: Raised | Stopped) -> Status:
    if isinstance(failure, Stopped):
        return "timeout" if failure.cause in ("cpu", "idle") else "error"
    return "failed" if failure.kind == "TooLarge" else "error"


class Explainer:
    def __init__(
        self,
        limits: Limits,
        cells: Mapping[Place, str],
        cell_names: Mapping[Place, str] | None = None,
    ) -> None:
        self.limits = limits
        self.cells = cells
        self.cell_names = cell_names or {}

    def explain(self, failure: Raised | Stopped, hidden: bool) -> str:
        return remark_text(self.crash(failure, hidden))

    def crash(self, failure: Raised | Stopped, hidden: bool) -> Remark:
        if isinstance(failure, Stopped):
            return Remark(self._stopped(failure, hidden))
        # On a hidden case only a built-in type's name and a line of the submission may be shown.
        text = "" if hidden else excerpt(failure.text, 500).strip()
        shapes = (f"{name} has shape {tuple(shape)}" for name, shape in failure.shapes.items())
        counters = (f"{name} = {value}" for name, value in failure.counters.items())
        clauses = {"where": ", ".join(shapes), "when": ", ".join(counters)}
        state = ", ".join(f"{word} {excerpt(each)}" for word, each in clauses.items() if each)
        details = [state] if state and not hidden else []
        details += [advice for phrase, advice in _ADVICE.items() if phrase in text][:1]
        return Remark(self._cause(failure, text), self.quote(failure.place), details)

    def quote(self, place: Place | None) -> Quote | None:
        """None unless the submission has such a line."""
        if place is None or not (source := self.source_line(place)):
            return None
        name = self.cell_names.get(place.at(0), place.cell_name)
        return Quote(place, excerpt(f"{name}, line {place.line}"), source)

    def source_line(self, place: Place | None) -> str:
        lines, line = self._code_at(place).split("\n"), place.line if place else 0
        return excerpt(lines[line - 1].strip(), 200) if 0 < line <= len(lines) else ""

    def _code_at(self, place: Place | None) -> str:
        return self.cells.get(place.at(0), "") if place else ""

    def _cause(self, failure: Raised, text: str) -> str:
        limits, kind = self.limits, failure.kind
        detail = f": {text}" if text else ""
        source = self._code_at(failure.place)
        known_name = failure.text if failure.text.isidentifier() and failure.text in source else ""
        subject = f"`{text or known_name}`" if text or known_name else "something"
        causes = {
            "MemoryError": f"It ran out of memory (the limit is {limits.memory_mb} MB){detail}",
            "OutputFlood": f"It printed more than {limits.output_mb:g} MB of output, and was "
            "stopped. Remove the print from the loop",
            "TooLarge": f"The result is far too large{detail}",
            "SystemExit": "It called sys.exit() (SystemExit), where it should return a value",
            "EOFError": "It waited for input() (EOFError). Nobody types while an answer is "
            "checked: use the arguments",
            "RecursionError": "Endless recursion (RecursionError): it keeps calling itself",
            "NotImplementedError": "It reached a `raise NotImplementedError`. Finish that "
            "function, and remove the line",
            "Unwritten": f"It needs {subject}, which is not written in any of your files",
            "Unavailable": f"It imports {subject}, which is not available. Answers may use the "
            f"standard library, your own files and: {', '.join(limits.packages)}",
            "PermissionError": "It tried something that grading does not allow, such as using a "
            f"file, the network or another process (PermissionError{detail})",
        }
        if kind in causes:
            return causes[kind] + "."
        if kind in UNREADABLE:
            return f"Python cannot read it: syntax error ({kind}{detail})."
        is_builtin = isinstance(vars(builtins).get(kind), type)
        return f"It raised {kind if is_builtin else 'an exception'}{detail}"

    def _stopped(self, stopped: Stopped, hidden: bool) -> str:
        if stopped.cause == "exit":
            return _exit(int(stopped.detail), hidden)
        return {
            "cpu": f"It was still computing at the time limit of {stopped.detail:.3g} s. "
            "Is there an endless loop?",
            "idle": f"It timed out after {stopped.detail:.3g} s of waiting without computing. "
            "Is there a call of sleep?",
            "scratch": f"It wrote more than {self.limits.scratch_mb} MB of files.",
            "memory": f"It ran out of memory (the limit is {self.limits.memory_mb} MB).",
            "garbled": "Its process sent a reply that could not be read, or was far too large.",
        }[stopped.cause]


def _exit(status: int, hidden: bool) -> str:
    if status >= 0:
        code = "" if hidden else f" with exit code {status}"
        return f"It ended the Python process{code}, as os._exit does. Return a value instead."
    if -status == signal.SIGSEGV:
        return (
            "It crashed Python with a segmentation fault (SIGSEGV): it touched memory that is not "
            "its own. Wrong strides in `as_strided` can do that."
        )
    return f"It crashed Python ({signal.strsignal(-status)})."
