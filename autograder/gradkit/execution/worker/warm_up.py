"""Uses Python and NumPy as answers do, so that workers inherit what both set up on first use."""

import gc
import math
import os
from functools import cache
from pathlib import Path

import numpy as np

from gradkit.execution.channel import Channel
from gradkit.execution.policy import Policy
from gradkit.execution.worker.serve import Server
from gradkit.records import Place, wire
from gradkit.records.messages import Invocation, Load, Run, Source, Target

PLAIN_POLICY = Policy(
    sandboxed=False,
    scratch="",
    memory_bytes=0,
    output_bytes=math.inf,
    scratch_bytes=0,
    cpu_seconds=math.inf,
    packages=("numpy",),
)
_ROUNDS = 10  # Python specialises a function's bytecode after eight calls
_CELLS = (
    "%matplotlib inline",
    "import numpy as np\nSMALL = 1e-9",
    "def unwritten(x):\n    raise NotImplementedError",
    "def helper(x):\n    return np.maximum(np.exp(-np.abs(x)) / 2 + SMALL, 0) - x * x**2",
    """
def warm(x, count):
    y = np.pad(helper(x), ((1, 1), (1, 1)))
    y = np.where(y > 0, np.log(np.clip(y, 1, 2)), np.zeros_like(y)) @ y.T
    for row in range(count):
        y[row, :] += np.dot(y[row], y.reshape(-1, len(y)))
    windows = np.lib.stride_tricks.sliding_window_view(y, (2, 2))
    totals = np.sum(y, axis=0), y.max(axis=1, keepdims=True), np.mean(y), np.fft.fft(y).real
    return *totals, np.einsum("ijkk", windows), np.tensordot(y, y), np.array([count])
""",
)


@cache
def warm_up() -> None:
    cells = [(Place("warm.ipynb", number), code) for number, code in enumerate(_CELLS, start=1)]
    load = Load([Source("warm.ipynb", cells)], ["warm", "helper", "unwritten"], [])
    arguments = [(np.ones((2, 2), kind), 1) for kind in (float, np.float32, int)]
    arguments.append((np.ones((2, 2)), 9))  # it raises
    invocations = [Invocation(wire.pack(each), 2**20) for each in arguments]
    with Path(os.devnull).open("r+b") as nowhere:
        for _ in range(_ROUNDS):
            server = Server(Channel(nowhere.fileno(), nowhere.fileno()), PLAIN_POLICY)
            server.answer(load)
            server.answer(Run(Target("warm", "warm.ipynb"), invocations, ("helper",)))
    gc.collect()
    gc.freeze()
