"""Three bar charts side by side, each growing out of the one before."""

from typing import Any

from manim import FadeIn, ReplacementTransform, VGroup

import vocabulary as vo
from plot_pieces import pointer
from vocabulary import ACTIVATION, MUTED, Formula, at

COLUMNS = (-4.7, 0, 4.7)


def chart(
    column: int,
    values: Any,
    quantity: str,
    rule: str,
    colour: str = ACTIVATION,
    span: Any = (-1, 1),
) -> VGroup:
    """Bars under their formula. All the columns share a baseline."""
    bars = vo.Bars(values, quantity, colour=colour, span=span, width=3.4, height=4, size=28)
    bars.shift(at(COLUMNS[column], -0.35) - bars.plot.point(len(values) / 2, 0))
    return VGroup(bars, Formula(rule, colour, 32).move_to(at(COLUMNS[column], 2.75)))


def grow(source: VGroup, target: VGroup) -> list[Any]:
    """Turn a copy of one chart's bars into the next chart."""
    (old, _), (new, rule) = source, target
    gap = old.plot.axes.get_right() + at(0.3, 0), new.plot.axes.get_left() - at(0.3, 0)
    return [
        ReplacementTransform(old.bars.copy(), new.bars, run_time=1.6),
        FadeIn(new.plot, new.numbers, rule, pointer(*gap, MUTED), run_time=1.6),
    ]
