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
from gradkit.records import wire
from gradkit.records.messages import Invocation, Load, Run, Source, Target
from gradkit.source.ipython_syntax import as_python

_ROUNDS = 10  # Python specialises a function's bytecode after eight calls
_ANSWER = """
import numpy as np
def warm(x):
    y = np.pad(np.maximum(np.exp(-x) / 2 + 1, 0) - x * x, 1)
    y = np.where(y > 0, np.log(np.clip(y, 1, 2)), np.zeros_like(y)) @ y.T
    return np.sum(y, axis=0), y.max(axis=1), np.mean(y), np.einsum("ii", y), np.tensordot(y, y)
"""


@cache
def warm_up() -> None:
    policy = Policy(
        sandboxed=False,
        scratch="",
        memory_bytes=0,
        output_bytes=math.inf,
        scratch_bytes=0,
        cpu_seconds=math.inf,
        packages=("numpy",),
    )
    as_python("%magic")
    invocation = Invocation(wire.pack([np.ones((2, 2))]), 2**20)
    with Path(os.devnull).open("r+b") as nowhere:
        for _ in range(_ROUNDS):
            server = Server(Channel(nowhere.fileno(), nowhere.fileno()), policy)
            server.answer(Load([Source.of_script("warm.py", _ANSWER)], ["warm"], []))
            server.answer(Run(Target("warm", "warm.py"), [invocation]))
    gc.collect()
    gc.freeze()
