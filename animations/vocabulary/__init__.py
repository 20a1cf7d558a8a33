"""What the lecture videos are drawn with; docs/videos.md is the guide.

Learner kits ship this package, so it computes no exercise's answer and imports no solution.
"""

from vocabulary.charts import Bars, Plot, legend
from vocabulary.grid import Grid, Picture, Window
from vocabulary.lecture import Lecture
from vocabulary.motion import drive, fly, in_turn, outline, pulse, swap, tween
from vocabulary.network import Network, neuron
from vocabulary.style import (
    ACTIVATION,
    BACKGROUND,
    BIAS,
    FAINT,
    FOCUS,
    GRADIENT,
    INK,
    LARGE,
    LOSS,
    MUTED,
    NEGATIVE,
    NORMAL,
    SMALL,
    WEIGHT,
    at,
    shade,
)
from vocabulary.text import Formula, Label, Number, backed, joined, maths, row

__all__ = [
    "ACTIVATION",
    "BACKGROUND",
    "BIAS",
    "FAINT",
    "FOCUS",
    "GRADIENT",
    "INK",
    "LARGE",
    "LOSS",
    "MUTED",
    "NEGATIVE",
    "NORMAL",
    "SMALL",
    "WEIGHT",
    "Bars",
    "Formula",
    "Grid",
    "Label",
    "Lecture",
    "Network",
    "Number",
    "Picture",
    "Plot",
    "Window",
    "at",
    "backed",
    "drive",
    "fly",
    "in_turn",
    "joined",
    "legend",
    "maths",
    "neuron",
    "outline",
    "pulse",
    "row",
    "shade",
    "swap",
    "tween",
]
