"""Checks for unit 12."""

from .new_task import replace_head, select_classes
from .tuning import fine_tune, update_unfrozen

__all__ = ["fine_tune", "replace_head", "select_classes", "update_unfrozen"]
