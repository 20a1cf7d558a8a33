"""Checks for unit 8. Some modules only add to the exercises, as they are imported."""

from . import backward_formulas, backward_mistakes, forward_geometry, forward_sums, variants
from .cases import backward, forward
from .sizes import output_size, param_count

__all__ = [
    "backward",
    "backward_formulas",
    "backward_mistakes",
    "forward",
    "forward_geometry",
    "forward_sums",
    "output_size",
    "param_count",
    "variants",
]
