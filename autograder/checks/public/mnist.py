"""Reads the MNIST files that ship with the course."""

import gzip
from functools import cache
from pathlib import Path

import numpy as np


@cache
def read_mnist(root: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    """Pixels (N, 1, 28, 28) as bytes and labels (N,) of the "train" or "test" split."""
    prefix = {"train": "train", "test": "t10k"}[split]

    def read(name: str, header: int) -> np.ndarray:
        packed = (root / "data" / "mnist" / f"{prefix}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 1, 28, 28), read("labels-idx1", 8).astype(np.int64)


def as_images(pixels: np.ndarray) -> np.ndarray:
    return pixels / np.float32(255)
