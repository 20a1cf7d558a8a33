"""An explanation as plain text. A result's message is written here, and never read back."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from gradkit.records import Diagnosis, Example, ExerciseResult, Explanation, Point, Remark, Window

_WIDTH = 92
_GAP = "   "


def explain(result: ExerciseResult, explanation: Explanation) -> None:
    """Give the result this explanation, and the message that goes with it."""
    result.explanation = explanation
    example = None if result.status == "timeout" else result.example
    result.message = "\n".join(filter(None, _lines(explanation, example)))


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
        return "There is also a known mistake, which may not explain that."
    return ""


def remark_text(remark: Remark) -> str:
    quote = remark.quote
    lines = [f"{quote.where}:", f"  {quote.source}"] if quote else []
    return "\n  ".join([remark.text, *lines, *remark.details])


def crash_under(explanation: Explanation, crash: Remark) -> Remark:
    """Without its line, if one of the suspects above it has quoted that."""
    is_quoted = any(each.quote == crash.quote for each in explanation.suspects)
    return Remark(crash.text, None, crash.details) if is_quoted else crash


def suspects_after(result: ExerciseResult, suspects: Sequence[Remark]) -> list[Remark]:
    """For printing after the message. A line that it has quoted goes by its place alone."""
    points = result.explanation.points if result.explanation else []
    quoted = [point.crash.quote for point in points if point.crash]
    return [
        Remark(each.text, None, [f"That is {each.quote.where}, shown above.", *each.details])
        if each.quote and each.quote in quoted
        else each
        for each in suspects
    ]


def _lines(explanation: Explanation, example: Example | None) -> Iterator[str]:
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
            yield from _example_lines(example, explanation.window)
    if explanation.lesson:
        yield f'Lesson: "{explanation.lesson}".'
    yield from explanation.remarks


def _example_lines(example: Example, window: Window | None) -> Iterator[str]:
    yield f"Smallest failing input ({example.idea}):"
    blocks = [(f"{name} = ", value) for name, value in example.arguments.items() if "\n" in value]
    lines = [f"{name} = {value}" for name, value in example.arguments.items() if "\n" not in value]
    # The short arguments fill a column beside the arrays.
    blocks += [("", "\n".join(lines))] if blocks else [("", line) for line in lines]
    if window:
        yield f"  {window.caption}"
        drawn = [("yours ", window.yours), ("right ", window.expected)]
        yield from _in_rows([(label, _drawing(window, cells)) for label, cells in drawn] + blocks)
    else:
        yield from _in_rows(blocks)
        yield from _in_rows([("expected ", example.expected), ("yours ", example.got)])
    yield from _in_rows([("printed ", example.printed.rstrip())])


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
