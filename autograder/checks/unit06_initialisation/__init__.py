"""Checks for unit 6."""

from .fans import fan_in
from .gaussian import gaussian_init
from .he import he_init
from .xavier import xavier_init

__all__ = ["fan_in", "gaussian_init", "he_init", "xavier_init"]
