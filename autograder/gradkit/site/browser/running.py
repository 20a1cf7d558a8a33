"""Run: a cell, after those above it, and then the examples in its docstrings. It judges nothing."""

import ast
import io
import re
import sys
import textwrap
from contextlib import suppress
from typing import Any

from msgspec import Struct

from gradkit.diagnosis.failures import Explainer
from gradkit.diagnosis.wording import remark_text
from gradkit.execution.worker import calling
from gradkit.records import Place
from gradkit.records.messages import Stopped
from gradkit.site.browser.alarm import Alarm, OutOfTime, Overslept
from gradkit.site.browser.checking import SHORT_OF_BITS
from gradkit.site.browser.runner import is_short_of_bits
from gradkit.site.browser.work import Work
from gradkit.support import layout

SECONDS = 10
_KEPT_OUTPUT = 10_000
_EXAMPLE = re.compile(r"^ *>>> (.*(?:\n *\.\.\..*)*)((?:\n(?! *(?:>>>|\"\"\"|$)).+)*)", re.M)
_CONTINUATION = re.compile(r"^ *\.\.\. ?", re.MULTILINE)
_UNIMPORTANT = re.compile(r"\s|,\s*dtype=int(32|64)")  # a browser's own integers have 32 bits


class Step(Struct):
    code: str  # an example's, or empty for the cell itself
    output: str = ""
    error: str = ""
    expected: str = ""  # what the docstring shows, if that is something else
    place: Place | None = None


class _Output(io.StringIO):
    def write(self, text: str) -> int:
        if (room := _KEPT_OUTPUT - self.tell()) > 0:
            super().write(text if len(text) < room else f"{text[:room]}\n[The rest is left out.]\n")
        return len(text)


def run_cell(work: Work, key: str, alarm: Alarm) -> list[Step]:
    file = next(file for file, spans in work.spans.items() if key in spans)
    cells, scope = work.handout.cells, {"__name__": file.removesuffix(".py")}

    def text_of(name: str) -> str:
        return work.texts.get(name, cells[name].text)

    def execute(name: str, shows_value: bool = False) -> None:
        code = "\n" * (work.spans[file][name].start - 1) + text_of(name)
        _execute(code, file, scope, shows_value)

    def attempt(step: Step, action: Any) -> Step:
        sys.stdout = sys.stderr = output = _Output()
        try:
            action()
        except BaseException as error:
            step.error, step.place = described(error, work)
        step.output = output.getvalue().rstrip()
        return step

    def above() -> None:
        for name in list(work.spans[file])[: list(work.spans[file]).index(key)]:
            if cells[name].kind == "code":
                with suppress(Exception):  # it shows when that cell is run
                    execute(name)

    sys.stdin = io.StringIO()
    work.lay_out_data(file)
    with work.importable(), alarm.limiting({*work.scripts, "<example>"}, SECONDS, SECONDS):
        if (earlier := attempt(Step(""), above)).error:
            return [earlier]
        steps = [attempt(Step(""), lambda: execute(key, shows_value=True))]
        for source, shown in _EXAMPLE.findall(text_of(key)):
            if steps[-1].error:
                break
            code = _CONTINUATION.sub("", source)
            step = attempt(Step(code), lambda code=code: _execute(code, "<example>", scope, True))
            if not step.error and not _plain(step.output).endswith(_plain(shown)):
                step.expected = textwrap.dedent(shown).strip()
            steps.append(step)
    return [step for step in steps if step.code or step.output or step.error]


def described(error: BaseException, work: Work) -> tuple[str, Place | None]:
    """In the judge's words, with the learner's own line."""
    cells = {name: (Place(name), text) for name, text in work.scripts.items()}
    raised = calling.describe(error, cells)
    explainer = Explainer(work.handout.course.settings.limits, dict(cells.values()))
    if isinstance(error, NotImplementedError):
        return f"`{raised.function or 'It'}` is not written yet.", raised.place
    data = work.handout.course.root / layout.DATA
    if isinstance(error, FileNotFoundError) and str(error.filename).startswith(str(data)):
        return "The course's data set is not part of the site, so this runs only in the kit.", None
    if is_short_of_bits(raised):
        return SHORT_OF_BITS, raised.place
    stopped = Stopped("idle" if isinstance(error, Overslept) else "cpu", SECONDS)
    failure = stopped if isinstance(error, OutOfTime) else raised
    return remark_text(explainer.crash(failure, hidden=False)), raised.place


def _execute(code: str, file: str, scope: dict[str, Any], shows_value: bool) -> None:
    """As in a notebook, the value of a final expression is shown."""
    body = ast.parse(code, file).body
    last = [body.pop()] if shows_value and body and isinstance(body[-1], ast.Expr) else []
    exec(compile(ast.Module(body, []), file, "exec"), scope)
    exec(compile(ast.Interactive(last), file, "single"), scope)


def _plain(text: str) -> str:
    return _UNIMPORTANT.sub("", text)
