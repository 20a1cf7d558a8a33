"""The weights that the site comes with, and how they read one of each digit."""

from typing import Any

import digit
import numpy as np
from recorded import key, sample_digits, write

from course_functions import solutions


def record(work: Any) -> None:
    unit, rng = solutions("unit11_mnist_cnn"), np.random.default_rng(0)
    weights = unit.train_cnn(unit.init_cnn(rng), *solutions("course_data").load_mnist(), rng)
    np.savez(work.file(digit.WEIGHTS), **weights)
    replies = {
        key("read", number): digit.read(work, drawing=image, is_strokes=False)
        for number, image in enumerate(sample_digits())
    }
    write(work, "digit", replies)
