"""Words, numbers and formulas. Each knows what it reads, and how large it is on screen."""

import copy
import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from manim import ORIGIN, RIGHT, Animation, RoundedRectangle, VGroup, VMobject

from vocabulary import glyphs, style
from vocabulary.motion import drive, tween

CAP_HEIGHT, DESCENT = 0.68, 0.2  # in ems
_TERM = re.compile(r"\{\{(.+?):\s*(\w+)\s*\}\}")


class Writing(VMobject):
    """Glyphs held as one shape, which is far cheaper to copy and animate than one for each."""

    text: str
    _size_per_diagonal: float
    quantity: str | None = None  # the name under which a number is recorded
    index: tuple[int, ...] = ()
    formula: str | None = None  # the source of the formula that this is a term of

    def __init__(self, text: str, outline: np.ndarray, size: float, colour: str) -> None:
        super().__init__(fill_color=colour, fill_opacity=1, stroke_width=0)
        self.z_index = style.TEXT_DEPTH
        self._write(text, outline, size)

    @property
    def size(self) -> float:
        """Pixels to the em at 720p, after any scaling."""
        return self._size_per_diagonal * self._diagonal()

    def get_anchors(self) -> np.ndarray:
        # Manim lays things out by looping over anchors. The box's corners give the same answer.
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    def get_points_defining_boundary(self) -> np.ndarray:
        return self.get_anchors()

    def interpolate_color(self, start: Any, end: Any, alpha: float) -> Self:
        """A transform changes the glyphs, so the record of what they read must follow."""
        nearer = end if alpha >= 0.5 else start
        if isinstance(nearer, Writing):
            self.text, self.quantity, self.index = nearer.text, nearer.quantity, nearer.index
            self.formula, self._size_per_diagonal = nearer.formula, nearer._size_per_diagonal
        return super().interpolate_color(start, end, alpha)

    def _write(self, text: str, outline: np.ndarray, size: float) -> None:
        self.text = text
        self.points: np.ndarray = outline * (size / style.PIXELS_PER_UNIT)
        self._size_per_diagonal = size / self._diagonal()

    def _diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.points, axis=0)))


class Label(Writing):
    """Plain words. A newline starts a new, centred line."""

    def __init__(self, text: str, colour: str = style.INK, size: float = style.NORMAL) -> None:
        if not text.strip():
            raise ValueError("A label needs some text.")
        super().__init__(text, _with_struts(glyphs.typeset_plain(text), DESCENT), size, colour)
        self.center()


class Number(Writing):
    """A computed value, recorded as `quantity[index]` whenever it is on screen.

    `form` is a format specification, such as ".2f", "d", ",d", ".1%" or ".0e".
    `edge` stays in place when the value changes.
    """

    def __init__(
        self,
        value: Any,
        quantity: str,
        index: tuple[int, ...] = (),
        form: str = ".2f",
        colour: str = style.INK,
        size: float = style.NORMAL,
        edge: np.ndarray = ORIGIN,
    ) -> None:
        self.value, self.form, self.edge = float(np.asarray(value).item()), form, edge
        text = written(self.value, form)
        super().__init__(text, _with_struts(glyphs.typeset_digits(text)), size, colour)
        self.quantity, self.index = quantity, tuple(map(int, index))
        self.center()

    def set_value(self, value: Any) -> Self:
        self.value = float(np.asarray(value).item())
        if (text := written(self.value, self.form)) != self.text:
            anchor = self.get_critical_point(self.edge)
            self._write(text, _with_struts(glyphs.typeset_digits(text)), self.size)
            self.move_to(anchor, aligned_edge=self.edge)
        return self

    def to(self, value: Any, **timing: Any) -> Animation:
        """Count up or down to `value`."""
        start, end = self.value, float(np.asarray(value).item())
        if not np.isfinite([start, end]).all():
            return drive(self, lambda t: self.set_value(end if t > 0.5 else start), **timing)
        return tween(self, self.set_value, start, end, **timing)

    def interpolate_color(self, start: Any, end: Any, alpha: float) -> Self:
        nearer = end if alpha >= 0.5 else start
        if isinstance(nearer, Number):
            self.value, self.form = nearer.value, nearer.form
        return super().interpolate_color(start, end, alpha)


class Formula(VGroup):
    """Typst maths. `{{ x W : product }}` marks a term, which `.term("product")` selects."""

    def __init__(
        self,
        source: str,
        colour: str = style.INK,
        size: float = style.NORMAL,
        colours: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        # Each term is set in a fill of its own, by which its glyphs are then told apart.
        names = dict.fromkeys(["", *(name for _, name in _TERM.findall(source))])
        fills = {name: f"#{number:06x}" for number, name in enumerate(names)}
        marked = _TERM.sub(lambda m: f'text(fill: #rgb("{fills[m[2]]}"), {m[1]})', source)
        outlines = glyphs.typeset(f"$ {marked} $").outlines
        self.terms: dict[str, Writing] = {}
        for name, fill in fills.items():
            if fill in outlines:
                term = self.terms[name] = Writing(name or source, outlines[fill], size, colour)
                term.formula = source
                self.add(term)
        for name, term_colour in (colours or {}).items():
            self.term(name).set_color(term_colour)
        self.center()

    def term(self, name: str) -> Writing:
        if name not in self.terms:
            raise KeyError(f"The formula has no term {name!r}, only {[*filter(None, self.terms)]}")
        return self.terms[name]


def maths(source: str, size: float = style.NORMAL) -> Formula:
    """A formula whose terms take their colours from their names, as in `style.BY_LETTER`."""
    formula = Formula(source, size=size)
    for name, term in formula.terms.items():
        term.set_color(style.BY_LETTER.get(name, style.INK))
    return formula


def written(value: float, form: str) -> str:
    """The text of a number, with a true minus sign and no negative zero."""
    text = format(value, form.replace("d", ".0f"))
    if re.fullmatch(r"-[0.]+%?", text):
        text = text[1:]
    return text.replace("-", "−")


def row(*items: VMobject | str, size: float = style.NORMAL, gap: float = 0.14) -> VGroup:
    """Numbers and symbols side by side. A string is Typst maths: `row(a, "times", b, "=", c)`."""
    parts = [Formula(item, size=size) if isinstance(item, str) else item for item in items]
    return VGroup(*parts).arrange(RIGHT, buff=gap)


def joined(sign: VMobject | str, items: Iterable[VMobject]) -> list[VMobject | str]:
    """The items with `sign` between them, for a `row`."""
    return [part for item in items for part in (copy.deepcopy(sign), item)][1:]


def backed(writing: VMobject, margin: float = 0.07) -> VGroup:
    """`writing` on a plate of the background's colour, so that it can lie across a line."""
    width, height = writing.width + 2 * margin, writing.height + 2 * margin
    plate = RoundedRectangle(corner_radius=margin, width=width, height=height, stroke_width=0)
    plate.set_fill(style.BACKGROUND, 1).set_z_index(style.PLATE_DEPTH).move_to(writing)
    return VGroup(plate, writing)


def _with_struts(line: glyphs.Typeset, descent: float = 0) -> np.ndarray:
    """Add two invisible points, so that "one" and "Ply" are equally tall and share a baseline."""
    ink = line.outlines[glyphs.BLACK]
    left, top = ink[:, 0].min(), line.height - 1 + CAP_HEIGHT
    return np.concatenate([[[left, -descent, 0]] * 4, ink, [[left, top, 0]] * 4])
