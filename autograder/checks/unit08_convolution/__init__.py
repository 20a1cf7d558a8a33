"""Checks for unit 8. Each module adds its part to the exercises as it is imported."""

from . import backward_mistakes, backward_shortcuts, forward_geometry, forward_sums, variants
from .cases import backward, forward
from .sizes import output_size, param_count

__all__ = [
    "backward",
    "backward_mistakes",
    "backward_shortcuts",
    "forward",
    "forward_geometry",
    "forward_sums",
    "output_size",
    "param_count",
    "variants",
]
