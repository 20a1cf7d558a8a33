"""The colours, type sizes and regions of the frame that every scene shares."""

import numpy as np
from manim import ManimColor, interpolate_color

# One colour per quantity, as in the labs: Okabe and Ito's palette for colour-blind viewers.
ACTIVATION = "#56B4E9"
WEIGHT = "#E69F00"
BIAS = "#009E73"
GRADIENT = "#CC79A7"
LOSS = "#D55E00"
FOCUS = "#F0E442"  # where to look now; never a quantity
NEGATIVE = "#8B2CFF"  # below zero in a heat map; darker than the rest, so as not to rely on hue
# p is the prediction, l the loss, and d any gradient.
BY_LETTER = dict.fromkeys("xap", ACTIVATION) | {"w": WEIGHT, "b": BIAS, "l": LOSS, "d": GRADIENT}

INK = "#F2F2F2"
MUTED = "#A3ABB8"
FAINT = "#454D5C"
BACKGROUND = "#0E1117"
BAND = "#181D27"

# Type sizes are pixels to the em at 720p, where one of Manim's units is 90 pixels.
PIXELS_PER_UNIT = 90
SMALLEST = 18
SMALL = 24
NORMAL = 30
LARGE = 40

# The picture stays on the stage, between the heading and the caption band.
STAGE_LEFT, STAGE_RIGHT, STAGE_BOTTOM, STAGE_TOP = -6.95, 6.95, -2.8, 3.25

# Playing an animation can reorder a scene, so what must stay on top says so.
NEURON_DEPTH, PLATE_DEPTH, TEXT_DEPTH = 1, 2, 3


def at(x: float, y: float) -> np.ndarray:
    """A point of the frame, whose centre is (0, 0)."""
    return np.array([x, y, 0.0])


def shade(colour: str, strength: float) -> ManimColor:
    """An opaque tint, from the background at 0 to `colour` at 1, or to NEGATIVE at -1."""
    full = ManimColor(colour if strength >= 0 else NEGATIVE)
    return interpolate_color(ManimColor(BACKGROUND), full, min(abs(float(strength)), 1.0))
