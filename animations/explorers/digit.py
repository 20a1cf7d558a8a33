"""The learner's CNN reads one digit. Its layers are seen by watching their own code run."""

import base64
import io
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np
from answers import Answers, Shown, Unusable, numbers, shades, view
from handwriting import as_mnist

WEIGHTS = "cnn-weights.npz"
LAYERS = {
    (1, 8, 24, 24): "conv1",
    (1, 8, 12, 12): "pool1",
    (1, 16, 8, 8): "conv2",
    (1, 16, 4, 4): "pool2",
    (1, 128): "dense",
}
_MOST_BYTES = 2_000_000
_NOT_WEIGHTS = (
    "That file does not hold this network's weights. Choose weights/train_cnn.npz, which "
    "`gradkit check` writes in your kit when `train_cnn` passes."
)


@view
def read(
    answers: Answers, shown: Shown, drawing: list[Any], is_strokes: bool, own: str = ""
) -> None:
    """`drawing` is pen strokes, or rows of pixels. `own` is a file of weights, in base 64."""
    (cnn_logits,) = answers.need("cnn_logits").values()
    image = as_mnist(drawing) if is_strokes else np.array(drawing)
    shown["image"] = image.round(2)
    weights = {key: w.copy() for key, w in _weights(answers.work.file(WEIGHTS), own).items()}
    seen: dict[str, np.ndarray] = {}
    try:
        with _watching(seen):
            result = cnn_logits(weights, image.astype(np.float32).reshape(1, 1, 28, 28))
    finally:
        shown["layers"] = {
            name: shades(values[0] if values.ndim == 4 else values.reshape(1, 4, -1))
            for name, values in seen.items()
        }
    (logits,) = numbers(result, "The result of `cnn_logits`", (1, 10))
    if not np.isfinite(logits).all():
        raise Unusable("The scores from `cnn_logits` are NaN or infinite.")
    shown["chances"] = np.exp(logits - np.logaddexp.reduce(logits)).round(4)


def fault_in(work: Any, own: str) -> str:
    """Why this file cannot be used, or nothing."""
    try:
        _weights(work.file(WEIGHTS), own)
    except Unusable as error:
        return str(error)
    return ""


@lru_cache(maxsize=2)
def _weights(given: Path, own: str) -> dict[str, np.ndarray]:
    with np.load(given) as file:
        weights = dict(file)
    if not own:
        return weights
    try:
        with np.load(io.BytesIO(base64.b64decode(own))) as file:
            if sum(each.file_size for each in file.zip.infolist()) > _MOST_BYTES:
                raise Unusable(_NOT_WEIGHTS)
            loaded = {key: file[key].astype(np.float32) for key in weights}
    except (ValueError, KeyError, TypeError, OSError, EOFError, MemoryError, zipfile.BadZipFile):
        raise Unusable(_NOT_WEIGHTS) from None
    if any(loaded[key].shape != weights[key].shape for key in weights):
        raise Unusable(_NOT_WEIGHTS)
    return loaded


@contextmanager
def _watching(seen: dict[str, np.ndarray]) -> Iterator[None]:
    """Keeps the last array of each layer's shape that was passed to a function, or returned."""
    library = str(Path(np.__file__).parent)

    def keep(values: Any, replacing: bool) -> None:
        for value in values:
            name = type(value) is np.ndarray and value.dtype.kind == "f" and LAYERS.get(value.shape)
            if name and (replacing or name not in seen):
                seen[name] = value.copy()

    def watch(frame: FrameType, event: str, result: Any) -> None:
        if event not in ("call", "return") or frame.f_code.co_filename.startswith(library):
            return
        if event == "call":
            keep(frame.f_locals.values(), replacing=True)
        elif result is not None:
            keep([result], replacing=True)
        if event == "return" and frame.f_code.co_name == "cnn_logits":  # it may call nothing
            keep(reversed(list(frame.f_locals.values())), replacing=False)

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
