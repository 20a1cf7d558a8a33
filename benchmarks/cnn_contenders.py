"""The trainers that `benchmarks.cnn` compares. Each run is a process of its own.

All start from the same weights and use the same batch size, optimiser and schedule.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

from gradkit.content import checks_module, solution_module
from gradkit.course import find_course

UNIT, TUNED = "unit11_mnist_cnn", "fast_cnn"
BATCH_SIZE, PEAK_LR = 64, 0.006  # as in both modules' train_cnn
WARM_UP_IMAGES = 10 * BATCH_SIZE

Params = dict[str, np.ndarray]
Trainer = Callable[[Params, np.ndarray, np.ndarray, np.random.Generator, int], Params]


def numpy_trainer(name: str, ordinary: bool = False) -> Trainer:
    """The loop of `solutions/NAME.py`, around its own gradients or the budget's yardstick."""
    course = find_course()
    module: Any = solution_module(course, name)
    if ordinary:
        module.cnn_loss_and_grads = checks_module(course, f"{UNIT}.ordinary").ordinary_im2col
    return module.train_cnn


def torch_trainer(tuned: bool, compiled: bool) -> Trainer:
    """`tuned` is channels_last, with fast_cnn's trick of pooling before the ReLU."""
    import torch
    from torch import nn

    def stage(channels: int, filters: int) -> list[Any]:
        after = [nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        return [nn.Conv2d(channels, filters, 5), *(reversed(after) if tuned else after)]

    head = [nn.Linear(256, 128), nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, 10)]
    layout = torch.channels_last if tuned else torch.contiguous_format
    model = nn.Sequential(*stage(1, 8), *stage(8, 16), nn.Flatten(), *head).to(memory_format=layout)

    def loss_of(x: Any, labels: Any) -> Any:
        return nn.functional.cross_entropy(model(x), labels)

    loss = torch.compile(loss_of, dynamic=False) if compiled else loss_of

    def flip(value: np.ndarray) -> np.ndarray:
        return value.T if value.ndim == 2 else value  # PyTorch keeps dense weights as (out, in)

    def train(
        params: Params, images: np.ndarray, labels: np.ndarray, rng: Any, epochs: int
    ) -> Params:
        torch.manual_seed(rng.integers(2**31))
        tensors = dict(zip(params, model.parameters(), strict=True))
        for key, tensor in tensors.items():
            tensor.data.copy_(torch.from_numpy(flip(params[key])))
        adam = torch.optim.Adam(model.parameters(), fused=True)
        x, y = torch.from_numpy(images), torch.from_numpy(labels)
        batches = [rows for _ in range(epochs) for rows in torch.randperm(len(x)).split(BATCH_SIZE)]
        for t, rows in enumerate(batches, start=1):
            progress = t / (len(batches) + 1)
            adam.param_groups[0]["lr"] = PEAK_LR * min(progress / 0.1, (1 - progress) / 0.9)
            adam.zero_grad()
            loss(x.index_select(0, rows).to(memory_format=layout), y[rows]).backward()
            adam.step()
        return {key: flip(tensor.detach().numpy()).copy() for key, tensor in tensors.items()}

    return train


CONTENDERS: dict[str, Callable[[], Trainer]] = {
    "tuned": partial(numpy_trainer, TUNED),
    "plain": partial(numpy_trainer, UNIT),
    "ordinary": partial(numpy_trainer, TUNED, ordinary=True),
    "torch-eager": partial(torch_trainer, tuned=False, compiled=False),
    "torch-channels-last": partial(torch_trainer, tuned=True, compiled=False),
    "torch-compile": partial(torch_trainer, tuned=True, compiled=True),
}


def run(contender: str, seed: int, epochs: int, count: int) -> dict[str, float]:
    """Time the training alone: imports, loading, compiling and scoring are free for everyone."""
    unit = solution_module(find_course(), UNIT)
    train = CONTENDERS[contender]()
    images, labels = unit.load_mnist("train", count)
    rng = np.random.default_rng(seed)
    start = unit.init_cnn(rng)
    warm_up = WARM_UP_IMAGES + count % BATCH_SIZE  # the short last batch is compiled separately
    train(start, images[:warm_up], labels[:warm_up], rng, 1)

    wall, cpu = time.perf_counter(), time.process_time()
    trained = train(start, images, labels, rng, epochs)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu

    digits, truth = unit.load_mnist("test")
    logits = np.concatenate([unit.cnn_logits(trained, part) for part in np.split(digits, 100)])
    return {"wall": wall, "cpu": cpu, "accuracy": float(np.mean(logits.argmax(axis=1) == truth))}


def matmul_peak() -> dict[str, Any]:
    """The best float32 rate of NumPy's BLAS on large matrices, and which kernel gave it."""
    size = 1536
    a, b = np.random.default_rng(0).random((2, size, size), np.float32)
    times = []
    for _ in range(15):
        start = time.perf_counter()
        a @ b
        times.append(time.perf_counter() - start)
    blas = next(each for each in threadpool_info() if each["user_api"] == "blas")
    name = f"{blas['internal_api']} {blas['version']}, {blas.get('architecture')} kernel"
    return {"flops": 2 * size**3 / min(times), "blas": name}


if __name__ == "__main__":
    job, *numbers = sys.argv[1:]
    print(json.dumps(matmul_peak() if job == "peak" else run(job, *map(int, numbers))))
