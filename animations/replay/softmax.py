"""Each probability comes from its own row of logits."""

import numpy as np
from manim import DOWN, RIGHT, Mobject, VGroup

from replay.scene import Replay
from replay.tables import SIZE, Index, Source
from vocabulary import INK, Bars, Label


class Softmax(Replay):
    name = "p"

    def sources(self, index: Index) -> list[Source]:
        row, column = (0, *index)[-2:]
        classes = range(self.given["z"].shape[-1])
        return [Source("z", index[:-2], [row], classes, ringed=(row, column))]

    def figure(self) -> Mobject | None:
        """The row with the wrong value, as two bar charts that start empty."""
        self.charts: list[tuple[Bars, np.ndarray]] = []
        if self.part.wrong is None:
            return None
        figure = VGroup()
        for whose, array, colour in [
            ("your row", np.asarray(self.part.got), INK),
            ("expected row", self.part.expected, self.colour),
        ]:
            row = np.clip(np.nan_to_num(array[self.index[:-1]].astype(float)), 0, 1)
            bars = Bars(np.zeros(len(row)), colour=colour, width=1.5, height=1.2)
            figure.add(VGroup(bars, Label(whose, colour, SIZE).next_to(bars, DOWN, 0.1)))
            self.charts.append((bars, row))
        return figure.arrange(RIGHT, 0.35)

    def lead_in(self) -> None:
        if self.charts:
            self.play(*(bars.to(row) for bars, row in self.charts))

    def rule(self) -> str:
        return "The right value is this logit's share of its own row, once all are exponentiated."

    def shape_rule(self) -> str:
        return "There is one probability for each logit."
