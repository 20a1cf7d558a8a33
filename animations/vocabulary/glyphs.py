"""Typst source to Bézier outlines, in memory, with each glyph parsed once.

Manim's own text classes write files and parse every glyph of every string, which is too slow for
numbers that change in each frame. Only Typst's built-in fonts are used, so every machine draws
the same picture. Coordinates are in ems, with y up.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import svgelements
import typst

POINTS_PER_EM = 10
BLACK = "#000000"
# The maths font sets words too: it is a shade heavier than the text font, and so survives video.
PREAMBLE = f"""#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(font: "New Computer Modern Math", size: {POINTS_PER_EM}pt, top-edge: 1em)
#set par(leading: 0.25em)
"""
_SVG = "{http://www.w3.org/2000/svg}"
_HREF = "{http://www.w3.org/1999/xlink}href"


class Typeset(NamedTuple):
    outlines: dict[str, np.ndarray]  # by fill colour; the last line's baseline is at y = 0
    width: float
    height: float


@cache
def typeset(source: str) -> Typeset:
    try:
        svg = _compiler().compile((PREAMBLE + source).encode(), format="svg")
    except typst.TypstError as error:
        raise ValueError(f"Typst cannot set {source!r}: {error}") from error
    assert isinstance(svg, bytes)
    page = ElementTree.fromstring(svg)
    width, height = map(float, page.attrib["viewBox"].split()[2:])
    symbols = {f"#{each.get('id')}": each for each in page.iter(f"{_SVG}symbol")}
    to_ems = svgelements.Matrix(1, 0, 0, -1, 0, height)
    to_ems.post_scale(1 / POINTS_PER_EM)
    found = defaultdict(list)
    for colour, points in _shapes(page, to_ems, symbols):
        found[colour].append(points)
    outlines = {colour: np.concatenate(parts) for colour, parts in found.items()}
    return Typeset(outlines, width / POINTS_PER_EM, height / POINTS_PER_EM)


def typeset_plain(text: str) -> Typeset:
    """Centred lines of text, in which no character is markup."""
    quoted = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    quoted = quoted.replace("'", "’")
    return typeset(f'#align(center, "{quoted}")')


def typeset_digits(text: str) -> Typeset:
    """One line joined from cached characters: numbers need no kerning, and so no compiler."""
    parts, width = [], 0.0
    for character in map(typeset_plain, text):
        parts += [points + np.array([width, 0, 0]) for points in character.outlines.values()]
        width += character.width
    return Typeset({BLACK: np.concatenate(parts)}, width, 1.0)


@cache
def _compiler() -> typst.Compiler:
    return typst.Compiler(ignore_system_fonts=True)


def _shapes(
    parent: ElementTree.Element, outer: svgelements.Matrix, symbols: dict[str, ElementTree.Element]
) -> Iterator[tuple[str, np.ndarray]]:
    for element in parent:
        matrix = outer
        if "transform" in element.attrib:
            matrix = svgelements.Matrix(element.get("transform")) * outer
        if element.tag == f"{_SVG}g":
            yield from _shapes(element, matrix, symbols)
        elif element.tag == f"{_SVG}use":
            offset = [float(element.get(axis, 0)) for axis in "xy"]
            for path in symbols[element.attrib[_HREF]]:
                points = _curves(path.attrib["d"]) + offset
                yield element.get("fill", BLACK), _placed(points, matrix)
        elif element.tag == f"{_SVG}path" and "stroke" in element.attrib:
            rule = _rule(_curves(element.attrib["d"]), float(element.attrib["stroke-width"]))
            yield element.attrib["stroke"], _placed(rule, matrix)


def _placed(points: np.ndarray, matrix: svgelements.Matrix) -> np.ndarray:
    linear = np.array([[matrix.a, matrix.b, 0], [matrix.c, matrix.d, 0]])
    return points @ linear + np.array([matrix.e, matrix.f, 0])


@cache
def _curves(path: str) -> np.ndarray:
    """Four control points for each segment of an SVG path."""
    curves = [np.empty((0, 2))]
    for segment in svgelements.Path(path):
        if isinstance(segment, svgelements.Move):
            continue
        start, end = np.array([*segment.start]), np.array([*segment.end])
        if isinstance(segment, svgelements.CubicBezier):
            curves.append(np.array([start, [*segment.control1], [*segment.control2], end]))
        elif isinstance(segment, svgelements.QuadraticBezier):
            pull = 2 * np.array([*segment.control])
            curves.append(np.array([start, (start + pull) / 3, (end + pull) / 3, end]))
        else:
            curves.append(np.linspace(start, end, 4))
    return np.concatenate(curves)


def _rule(line: np.ndarray, thickness: float) -> np.ndarray:
    """A stroked line, such as a fraction's bar, as a filled shape that scales with the glyphs."""
    start, end = line[0], line[-1]
    along = (end - start) / np.linalg.norm(end - start)
    across = np.array([-along[1], along[0]]) * thickness / 2
    corners = [start + across, end + across, end - across, start - across]
    return np.concatenate([np.linspace(corners[k - 1], corners[k], 4) for k in range(4)])
