"""The data that the labs use."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gradkit.content import public_check
from gradkit.course import find_course


def load_mnist(split: str = "train", count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The first `count` handwritten digits of the "train" (60,000) or "test" (10,000) split.

    Returns float32 images of shape (N, 1, 28, 28) with values in [0, 1], and integer labels (N,).
    MNIST is by LeCun, Cortes and Burges, from NIST's data.
    """
    course = find_course(Path(__file__).parent)
    read_mnist: Callable[..., tuple[np.ndarray, np.ndarray]]
    read_mnist = public_check(course, "public.mnist:read_mnist")
    pixels, labels = read_mnist(course.root, split)
    return pixels[:count] / np.float32(255), labels[:count].copy()
