"""Pictures of a result, as inline SVG.

They use no styles, so a strict content security policy allows them. Ink is `currentColor` and
fills are translucent, so one drawing suits a light page and a dark one.
"""

import html
import math
from collections.abc import Iterable, Iterator

from markupsafe import Markup

from gradkit.records import ExerciseResult, Grid, Histogram, Window

_BLUE, _ORANGE, _RED = "#2b8fd6", "#e69f00", "#e5484d"
_MARGIN = 12
_TITLE_HEIGHT = 26
_CELL_WIDTH, _CELL_HEIGHT = 56, 28
_SQUARE = 26
_CHARACTER_WIDTH = 7.2
_STRONGEST_FILL = 0.55  # so that the numbers on top stay readable

Rows = list[list[float | None]]


def picture_svg(result: ExerciseResult) -> Markup:
    """Every picture that the result has data for. Empty when there is none."""
    pictures: list[str] = []
    if result.explanation and result.explanation.window:
        pictures += _windows(result.explanation.window)
    elif result.example and result.example.grid:
        pictures += _heat_maps(result.example.grid)
    if result.example and result.example.histogram:
        pictures.append(_histogram(result.example.histogram))
    if result.profile:
        pictures.append(_time_shares(result.profile))
    return Markup("\n".join(pictures))


def _tag(name: str, *children: str, text: str = "", **attributes: str | float) -> str:
    """`children` are other tags. All else is escaped."""
    written = "".join(
        f' {key.replace("_", "-")}="{html.escape(x) if isinstance(x, str) else format(x, ".5g")}"'
        for key, x in attributes.items()
    )
    return f"<{name}{written}>{html.escape(text)}{''.join(children)}</{name}>"


def _text(words: str, x: float, y: float, anchor: str = "start", size: int = 12) -> str:
    return _tag("text", text=words, x=x, y=y, text_anchor=anchor, font_size=size)


def _svg(title: str, width: float, height: float, shapes: Iterable[str]) -> str:
    width = max(width, _CHARACTER_WIDTH * len(title)) + 2 * _MARGIN
    height += _TITLE_HEIGHT + _MARGIN
    heading = _tag("text", text=title, x=0, y=-9, font_size=13, font_weight=600)
    return _tag(
        "svg",
        heading,
        *shapes,
        viewBox=f"{-_MARGIN} {-_TITLE_HEIGHT} {width:g} {height:g}",
        width=width,
        height=height,
        role="img",
        aria_label=title,
        fill="currentColor",
        font_family="system-ui, sans-serif",
    )


def _heat_maps(grid: Grid) -> list[str]:
    wrong = {(row, column) for row, column in grid.wrong}
    difference: Rows = [
        [
            None if got is None or right is None else (got - right) * ((row, column) in wrong)
            for column, (got, right) in enumerate(zip(*pair, strict=True))
        ]
        for row, pair in enumerate(zip(grid.yours, grid.expected, strict=True))
    ]
    shared = _largest(grid.yours + grid.expected)
    return [
        _heat_map(f"Your {grid.label}", grid.yours, shared, wrong),
        _heat_map("Expected", grid.expected, shared, wrong),
        _heat_map("Difference", difference, _largest(difference), wrong),
    ]


def _largest(rows: Rows) -> float:
    return max((abs(value) for row in rows for value in row if value), default=1)


def _heat_map(title: str, rows: Rows, scale: float, wrong: set[tuple[int, int]]) -> str:
    shapes = []
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            x, y = column * _CELL_WIDTH, row * _CELL_HEIGHT
            colour = _RED if value is None else _BLUE if value > 0 else _ORANGE
            strength = 1 if value is None or abs(value) >= scale else abs(value) / scale
            cell = _tag(
                "rect",
                _tag("title", text=f"[{row}, {column}] = {_number(value, 8)}"),
                x=x,
                y=y,
                width=_CELL_WIDTH,
                height=_CELL_HEIGHT,
                fill=colour,
                fill_opacity=strength * _STRONGEST_FILL,
                stroke="currentColor",
                stroke_opacity=0.15,
            )
            label = _number(value, 4)
            label = label if len(label) < 8 else _number(value, 3)
            size = 11 if len(label) < 8 else 9
            shapes += [cell, _text(label, x + _CELL_WIDTH / 2, y + 18, "middle", size)]
    outline = "".join(_outline(wrong))
    shapes.append(_tag("path", d=outline, stroke=_RED, stroke_width=2.5, stroke_linecap="round"))
    return _svg(title, len(rows[0]) * _CELL_WIDTH, len(rows) * _CELL_HEIGHT, shapes)


def _number(value: float | None, digits: int) -> str:
    return "nan or inf" if value is None else f"{value + 0.0:.{digits}g}"


def _outline(cells: set[tuple[int, int]]) -> Iterator[str]:
    """Only the outer edges, so that neighbouring wrong entries read as one window."""
    for row, column in sorted(cells):
        x, y = column * _CELL_WIDTH, row * _CELL_HEIGHT
        edges = {
            (row - 1, column): f"M{x} {y}h{_CELL_WIDTH}",
            (row + 1, column): f"M{x} {y + _CELL_HEIGHT}h{_CELL_WIDTH}",
            (row, column - 1): f"M{x} {y}v{_CELL_HEIGHT}",
            (row, column + 1): f"M{x + _CELL_WIDTH} {y}v{_CELL_HEIGHT}",
        }
        yield from (edge for neighbour, edge in edges.items() if neighbour not in cells)


def _windows(window: Window) -> list[str]:
    def drawing(title: str, cells: list[tuple[int, int]], colour: str) -> str:
        rows, columns = window.shape
        squares = [
            _tag(
                "rect",
                _tag("title", text=f"[{row}, {column}]"),
                x=column * _SQUARE,
                y=row * _SQUARE,
                width=_SQUARE,
                height=_SQUARE,
                fill=colour,
                fill_opacity=0.75 * ((row, column) in cells),
                stroke="currentColor",
                stroke_opacity=0.35,
            )
            for row in range(rows)
            for column in range(columns)
        ]
        return _svg(title, columns * _SQUARE, rows * _SQUARE, squares)

    return [drawing("Yours", window.yours, _ORANGE), drawing("Right", window.expected, _BLUE)]


def _histogram(histogram: Histogram) -> str:
    left, width, top, bottom = 40, 440, 24, 174
    tallest = max(*histogram.yours, *histogram.expected) or 1
    step = width / len(histogram.yours)

    def steps(shares: list[float]) -> str:
        levels = (bottom - (bottom - top) * share / tallest for share in shares)
        return f"M{left} {bottom}{''.join(f'V{y:.1f}h{step:.2f}' for y in levels)}V{bottom}"

    low, high = histogram.edges[0], histogram.edges[-1]
    shapes = [
        _tag("path", d=steps(histogram.yours), fill=_ORANGE, fill_opacity=0.75),
        _tag("path", d=steps(histogram.expected), fill="none", stroke=_BLUE, stroke_width=2),
        _tag("path", d=f"M{left} {bottom}h{width}", stroke="currentColor", stroke_opacity=0.5),
        _tag("rect", x=left, y=2, width=18, height=10, fill=_ORANGE, fill_opacity=0.75),
        _text("yours", left + 24, 11),
        _tag("path", d=f"M{left + 80} 7h18", stroke=_BLUE, stroke_width=2),
        _text("target", left + 104, 11),
        _text(f"{tallest:.0%}", left - 6, top + 4, "end"),
        _text("0", left - 6, bottom, "end"),
    ]
    for tick in _round_numbers(low, high):
        x = left + width * (tick - low) / (high - low)
        shapes.append(_tag("path", d=f"M{x:.1f} {bottom}v4", stroke="currentColor"))
        shapes.append(_text(_number(tick, 6), x, bottom + 17, "middle"))
    return _svg("How the drawn values are spread", left + width + 16, bottom + 18, shapes)


def _round_numbers(low: float, high: float) -> list[float]:
    """A few ticks for an axis."""
    if not high > low:
        return []
    power = 10 ** math.floor(math.log10((high - low) / 7))
    step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 7)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _time_shares(profile: dict[str, float]) -> str:
    left = _CHARACTER_WIDTH * max(map(len, profile)) + 8
    row_height, longest_bar = 22, 280
    largest = max(profile.values()) or 1
    shapes = []
    for row, (name, share) in enumerate(sorted(profile.items(), key=lambda item: -item[1])):
        y, length = row * row_height, longest_bar * share / largest
        shapes += [
            _text(name, left - 8, y + 15, "end"),
            _tag("rect", x=left, y=y + 3, width=length, height=16, fill=_BLUE if row else _ORANGE),
            _text(f"{share:.0%}", left + length + 6, y + 15),
        ]
    return _svg("Where the time goes", left + longest_bar + 44, row_height * len(profile), shapes)
