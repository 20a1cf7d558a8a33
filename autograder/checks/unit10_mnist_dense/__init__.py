"""Checks for unit 10."""

from .network import init_mlp, train_mlp
from .scores import accuracy, confusion_matrix
from .splitting import train_val_split

__all__ = ["accuracy", "confusion_matrix", "init_mlp", "train_mlp", "train_val_split"]
