"""A code cell and what it showed when it was saved, as Markdown for staff to mark."""

import re
from collections.abc import Iterator

import msgspec

NO_OUTPUT = "[No output was saved with this code.]"
_UNTOUCHED = re.compile(r"# YOUR CODE HERE\s*\n\s*raise NotImplementedError\b.*\s*\Z")
_PICTURES = ("image/png", "image/jpeg")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

_Text = str | list[str]


class _Output(msgspec.Struct):
    text: _Text = ""
    data: dict[str, msgspec.Raw] = {}
    ename: str = ""
    evalue: str = ""


def with_output(code: str, saved: bytes | msgspec.Raw = b"[]") -> str:
    """Empty for a cell that is still the stub, and has shown nothing but its error."""
    try:
        outputs = msgspec.json.decode(saved, type=list[_Output] | None) or []
        shown = [each for output in outputs for each in _shown(output)]
    except (msgspec.DecodeError, RecursionError):
        shown = ["[The saved output cannot be read. Open the notebook.]"]
    if not shown and (_UNTOUCHED.search(code) or not code.strip()):
        return ""
    return "\n\n".join([*(shown or [NO_OUTPUT]), _fenced(code, "python")])


def _shown(output: _Output) -> Iterator[str]:
    def text_of(kind: str) -> str:
        return "".join(msgspec.json.decode(output.data[kind], type=_Text))

    if kind := next((each for each in _PICTURES if each in output.data), None):
        yield f"![output](data:{kind};base64,{''.join(text_of(kind).split())})"
    elif output.data:
        yield _fenced(text_of("text/plain")) if "text/plain" in output.data else ""
        if output.data.keys() - {"text/plain", "text/html"}:
            yield "[Open the notebook to see all of this output.]"
    elif output.ename and output.ename != "NotImplementedError":
        yield _fenced(f"{output.ename}: {output.evalue}")
    elif text := "".join(output.text).strip("\n"):
        yield _fenced(text)


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{_COLOUR_CODE.sub('', text).strip(chr(10))}\n{fence}"
