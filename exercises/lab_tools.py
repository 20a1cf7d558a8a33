"""Drawing tools for the labs, with the colours that the lecture videos use."""

from collections.abc import Callable
from typing import Any

# One colour per quantity, from Okabe and Ito's palette for colour-blind readers.
ACTIVATION = "#56B4E9"
WEIGHT = "#E69F00"
BIAS = "#009E73"
GRADIENT = "#CC79A7"
LOSS = "#D55E00"
SERIES = ("#0072B2", WEIGHT, BIAS, GRADIENT, LOSS, ACTIVATION)


def panels(columns: int = 1, rows: int = 1, size: float = 3.6, **options: Any) -> Any:
    """Start a picture and return its axes, as `matplotlib.pyplot.subplots` does."""
    import matplotlib.pyplot as plt  # slow to import, and only labs need it

    style: Any = {
        "axes.prop_cycle": plt.cycler(color=SERIES),
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with plt.rc_context(style):
        figsize = (1.25 * size * columns, size * rows)
        return plt.subplots(rows, columns, figsize=figsize, layout="constrained", **options)[1]


def show(lab: Callable[[], None]) -> None:
    """Run a lab and show its picture, or say which exercise it is waiting for."""
    import traceback

    import matplotlib.pyplot as plt

    try:
        lab()
    except NotImplementedError as error:
        plt.close("all")
        stub = traceback.extract_tb(error.__traceback__)[-1].name
        print(f"{lab.__name__} needs `{stub}`. Write that, then run this again.")
        print("If you wrote it in a notebook, run this lab in its notebook too.")
    else:
        plt.show()
