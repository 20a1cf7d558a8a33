"""An explanation as plain text. A result's message is written here, and never read back."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import zip_longest

from gradkit.records import Diagnosis, Example, ExerciseResult, Explanation, Point, Remark, Window

_WIDTH = 92
_MAX_LINES = 11  # the example is shortened to stay within this, as far as it can be
_FEW_ROWS = 5
_HEADINGS = ("Mistake: ", "Smallest failing input")
_GAP = "   "


class Brevity(IntEnum):
    """How much of the example the text leaves out. A page always shows all of it."""

    NOTHING = 0
    OTHER_ENTRIES = 1  # of the result, but the first wrong one
    LINE_BREAKS = 2  # in the arguments that fit on a line
    LONG_ARGUMENTS = 3
    ALL_ARRAYS = 4  # only where there is a line to look at, or no value to work out


def explain(result: ExerciseResult, explanation: Explanation) -> None:
    """Give the result this explanation, and the message that goes with it."""
    result.explanation = explanation
    example = None if result.status == "timeout" else result.example
    needs_values = example and example.expected and not explanation.suspects
    for brevity in list(Brevity)[: -1 if needs_values else None]:
        lines = filter(None, _lines(explanation, example, brevity))
        result.message = "\n".join(_run_together(lines) if brevity else lines)
        if not example or result.message.count("\n") < _MAX_LINES:
            break


def _run_together(lines: Iterable[str]) -> list[str]:
    """Short sentences share a line. A mistake and the example still start their own."""
    joined = [""]
    for line in lines:
        last = joined[-1]
        is_plain = last.endswith(".") and not (last.startswith(" ") or "\n" in last + line)
        if is_plain and len(last + line) < _WIDTH and not line.startswith((" ", *_HEADINGS)):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined[1:]


def general(id: str, title: str, explanation: str) -> Diagnosis:
    return Diagnosis(id, title[0].upper() + title[1:], explanation, known=False)


def add_remark(result: ExerciseResult, text: str) -> None:
    """Add a closing line to any result."""
    explanation = _explanation_of(result)
    explanation.remarks.append(text)
    explain(result, explanation)


def point_at(result: ExerciseResult, suspects: Sequence[Remark]) -> None:
    """Lead with the lines that hold the fault, likeliest first, and fill `places` from them."""
    explanation = _explanation_of(result)
    explanation.suspects = list(suspects)
    result.places = list(dict.fromkeys(each.quote.place for each in suspects if each.quote))
    explain(result, explanation)


def _explanation_of(result: ExerciseResult) -> Explanation:
    return result.explanation or Explanation(remarks=[result.message])


def transition(points: Sequence[Point], index: int) -> str:
    """What is said before a point, so that no named mistake passes for the whole story."""
    if index == 0:
        return ""
    is_first_unnamed = not points[index].is_named and all(x.is_named for x in points[:index])
    if is_first_unnamed:
        return "That does not explain every failure."
    if points[index].is_named and not any(each.is_named for each in points[:index]):
        return "It also makes a known mistake, which may not be the cause of that."
    return ""


def remark_text(remark: Remark) -> str:
    quote = remark.quote
    lines = [f"{quote.where}:", f"  {quote.source}"] if quote else []
    if quote and len(joined := f"{quote.where}:  {quote.source}") <= _WIDTH:
        lines = [joined]
    return "\n  ".join([remark.text, *lines, *remark.details])


def crash_under(explanation: Explanation, crash: Remark) -> Remark:
    """Without what one of the suspects above it has said or quoted."""
    above = [each for each in explanation.suspects if each.quote and each.quote == crash.quote]
    text = "" if any(each.text == crash.text for each in above) else crash.text
    return Remark(text, None, crash.details) if above else crash


def suspects_after(result: ExerciseResult, suspects: Sequence[Remark]) -> list[Remark]:
    """For printing after the message. A line that it has quoted goes by its place alone."""
    points = result.explanation.points if result.explanation else []
    crashes = [point.crash for point in points if point.crash]
    quoted, said = [each.quote for each in crashes], [(each.text, each.quote) for each in crashes]
    return [
        Remark(each.text, None, [f"That is {each.quote.where}, shown above.", *each.details])
        if each.quote and each.quote in quoted
        else each
        for each in suspects
        if (each.text, each.quote) not in said
    ]


def _lines(explanation: Explanation, example: Example | None, brevity: Brevity) -> Iterator[str]:
    yield from map(remark_text, explanation.suspects)
    for index, point in enumerate(explanation.points):
        yield transition(explanation.points, index)
        if point.crash:
            yield remark_text(crash_under(explanation, point.crash))
        for number, diagnosis in enumerate(point.diagnoses):
            yield f"{'Mistake: ' * diagnosis.known}{diagnosis.title.rstrip('.')}."
            if index == number == 0:
                lesson = f' (Lesson: "{diagnosis.section}".)' if diagnosis.section else ""
                yield f"  {diagnosis.explanation}{lesson}"
        yield point.condition or point.extent
        if example and index + 1 == explanation.illustrated:
            yield from _example_lines(example, explanation.window, brevity)
    if explanation.lesson:
        yield f'Lesson: "{explanation.lesson}".'
    yield from explanation.remarks


def _example_lines(example: Example, window: Window | None, brevity: Brevity) -> Iterator[str]:
    yield f"Smallest failing input ({example.idea}):"
    arguments = dict(example.arguments)
    for name, value in example.arguments.items() if brevity >= Brevity.LINE_BREAKS else ():
        is_long = value.count("\n") >= _FEW_ROWS
        if brevity >= (Brevity.LONG_ARGUMENTS if is_long else Brevity.ALL_ARRAYS):
            arguments[name] = example.forms.get(name, value)
        elif value.startswith("[") and len(name + (flat := _on_one_line(value))) + 3 <= _WIDTH:
            arguments[name] = flat
    blocks = [(f"{name} = ", value) for name, value in arguments.items() if "\n" in value]
    lines = [f"{name} = {value}" for name, value in arguments.items() if "\n" not in value]
    # The short arguments fill a column beside the arrays, as far as it is no taller than they are.
    height = max((value.count("\n") + 1 for _, value in blocks), default=0)
    column = [line for line in lines if len(line) <= _WIDTH // 3][:height]
    blocks += [("", "\n".join(column)), *(("", line) for line in lines if line not in column)]
    if window:
        yield f"  {window.caption}"
        drawn = [("yours ", window.yours), ("right ", window.expected)]
        yield from _in_rows([(label, _drawing(window, cells)) for label, cells in drawn] + blocks)
    else:
        yield from _in_rows(blocks)
        is_useless = example.expected == example.got  # both are too large to be shown
        if example.first_wrong and (is_useless or brevity >= Brevity.OTHER_ENTRIES):
            yield f"  {example.first_wrong}"
        else:
            yield from _in_rows([("expected ", example.expected), ("yours ", example.got)])
    yield from _in_rows([("printed ", example.printed.rstrip())])


def _on_one_line(array: str) -> str:
    return " ".join(array.split()).replace("[ ", "[")


def _drawing(window: Window, cells: list[tuple[int, int]]) -> str:
    rows, columns = map(range, window.shape)
    return "\n".join(" ".join(".#"[(i, j) in cells] for j in columns) for i in rows)


def _in_rows(labelled: list[tuple[str, str]]) -> Iterator[str]:
    """Blocks of text stand side by side, as far as they fit."""
    rows: list[list[list[str]]] = []
    room = 0
    for label, text in labelled:
        if not text:
            continue
        lines = (label + text.replace("\n", "\n" + " " * len(label))).split("\n")
        width = max(map(len, lines))
        if width > room:
            rows.append([])
            room = _WIDTH
        rows[-1].append([line.ljust(width) for line in lines])
        room -= width + len(_GAP)
    for blocks in rows:
        for pieces in zip_longest(*blocks, fillvalue=""):
            padded = (x.ljust(len(block[0])) for x, block in zip(pieces, blocks, strict=True))
            yield f"  {_GAP.join(padded)}".rstrip()
