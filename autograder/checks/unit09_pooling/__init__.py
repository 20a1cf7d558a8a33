"""Checks for unit 9. Some modules only add to the exercises, as they are imported."""

from . import backward_mistakes, forward_mistakes, variants
from .cases import backward, forward
from .flattening import flatten

__all__ = ["backward", "backward_mistakes", "flatten", "forward", "forward_mistakes", "variants"]
