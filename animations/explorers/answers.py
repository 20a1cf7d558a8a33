"""How every explorer calls the learner's functions. This folder is published: it solves nothing."""

import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

Shown = dict[str, Any]


class Unusable(Exception):
    """A value that cannot be drawn. Its text is for the learner."""


class _Unwritten(Exception):
    pass


class Answers:
    def __init__(self, work: Any) -> None:
        self.work = work
        self.used: list[str] = []

    def need(self, *names: str) -> dict[str, Any]:
        """The functions by name. If any is unwritten, the page plays its recording instead."""
        self.used += names
        found = {name: self.work.function(name) for name in names}
        if missing := [name for name, function in found.items() if function is None]:
            raise _Unwritten(*missing)
        return found


def view(fill: Callable[..., None]) -> Callable[..., Shown]:
    """Makes `fill(answers, shown, ...)` a function for the page. A crash keeps what is `shown`."""

    def reply(work: Any, **settings: Any) -> Shown:
        answers, problem = Answers(work), ""
        shown: Shown = {}
        try:
            with np.errstate(all="ignore"):
                fill(answers, shown, **settings)
        except _Unwritten as unwritten:
            return {"missing": unwritten.args}
        except NotImplementedError as error:
            return {"missing": [traceback.extract_tb(error.__traceback__)[-1].name]}
        except Unusable as error:
            problem = str(error)
        except Exception as error:
            problem = work.describe(error)
        return {"shown": shown, "uses": answers.used, "problem": problem}

    return reply


def numbers(value: Any, what: str, shape: tuple[int, ...] | None = None) -> np.ndarray:
    if value is None:
        raise Unusable(f"{what} is None. Is a `return` missing?")
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise Unusable(f"{what} is not an array of numbers.") from None
    if shape is not None and array.shape != shape:
        raise Unusable(f"{what} has the shape {array.shape}, where {shape} is needed.")
    return array


def parts(value: Any, function: str, **shapes: tuple[int, ...]) -> list[np.ndarray]:
    """The arrays of a function that returns several."""
    if not isinstance(value, tuple | list) or len(value) != len(shapes):
        raise Unusable(f"`{function}` should return ({', '.join(shapes)}).")
    named = zip(value, shapes.items(), strict=True)
    return [numbers(part, f"`{name}` from `{function}`", shape) for part, (name, shape) in named]


def shades(values: np.ndarray, full: float | None = None) -> np.ndarray:
    """From -1 to 1 for the page's heat maps, coarsely, since recordings are downloaded."""
    full = full or np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    return np.round(np.clip(values / full, -1, 1) * 25) / 25
