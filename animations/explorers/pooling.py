"""The learner's pooling, on one digit."""

from answers import Answers, Shown, view
from feature_map import as_batch, show_map

Rows = list[list[float]]


@view
def slide(
    answers: Answers,
    shown: Shown,
    image: Rows,
    size: int,
    stride: int,
    expected: Rows | None = None,
) -> None:
    (pool,) = answers.need("max_pool_forward").values()
    show_map(shown, pool(as_batch(image), size, stride), "max_pool_forward", expected)
