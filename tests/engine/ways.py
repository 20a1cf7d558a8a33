"""Generated ways to write, split and import `triple`. Each has a factor K to fill in."""

import json
import random
from typing import NamedTuple

# Statements that define NAME(x) as K times x.
BODIES = {
    "plain": ["def NAME(x):\n    return K * x"],
    "lambda": ["NAME = lambda x: K * x"],
    "constant": ["FACTOR = K", "def NAME(x):\n    return FACTOR * x"],
    "constant afterwards": ["def NAME(x):\n    return FACTOR * x", "FACTOR = K"],
    "constant corrected": ["FACTOR = 3", "FACTOR = K", "def NAME(x):\n    return FACTOR * x"],
    "global set by a call": [
        "FACTOR = 3\ndef setup():\n    global FACTOR\n    FACTOR = K",
        "setup()",
        "def NAME(x):\n    return FACTOR * x",
    ],
    "class attribute": [
        "class Config:\n    k = 3",
        "def setup():\n    Config.k = K\nsetup()",
        "def NAME(x):\n    return Config.k * x",
    ],
    "setattr": [
        "class Config:\n    k = 3",
        "setattr(Config, 'k', K)",
        "def NAME(x):\n    return Config.k * x",
    ],
    "method": [
        "class Scale:\n    k = 3\n    def fit(self, k):\n        self.k = k\n        return self",
        "scale = Scale()",
        "fitted = scale.fit(K)",
        "def NAME(x):\n    return scale.k * x",
    ],
    "registry": [
        "TABLE = {'f': lambda x: 3 * x}\ndef register(f):\n    TABLE['f'] = f\n    return f",
        "@register\ndef scaled(x):\n    return K * x",
        "def NAME(x):\n    return TABLE['f'](x)",
    ],
    "subclass registry": [
        "class Base:\n    kinds = []\n    def __init_subclass__(cls):\n"
        "        Base.kinds.append(cls)",
        "class Mine(Base):\n    k = K",
        "def NAME(x):\n    return Base.kinds[0].k * x",
    ],
    "argument filled": [
        "TABLE = {'k': 3}",
        "def fill(table):\n    table['k'] = K",
        "fill(TABLE)",
        "def NAME(x):\n    return TABLE['k'] * x",
    ],
    "alias": ["A = [3]", "B = A\nB[0] = K", "def NAME(x):\n    return A[0] * x"],
    "walrus": ["FACTOR = 3", "print(FACTOR := K)", "def NAME(x):\n    return FACTOR * x"],
    "factory": [
        "def NAME(x):\n    return 3 * x",
        "def make(k):\n    return lambda x: k * x",
        "NAME = make(K)",
    ],
    "exec": ["FACTOR = 3", "exec('FACTOR = K')", "def NAME(x):\n    return FACTOR * x"],
    "globals": [
        "def _scaled(x):\n    return K * x",
        "def NAME(x):\n    return globals()['_scaled'](x)",
    ],
    "dataclass": [
        "from dataclasses import dataclass",
        "@dataclass\nclass Scale:\n    k: int = K",
        "def NAME(x):\n    return Scale().k * x",
    ],
    "dispatch": [
        "import numpy as np\nfrom functools import singledispatch",
        "@singledispatch\ndef scaled(x):\n    return 3 * x",
        "@scaled.register\ndef _(x: np.ndarray):\n    return K * x",
        "def NAME(x):\n    return scaled(x)",
    ],
    "seterr": [
        "import numpy as np\nnp.seterr(over='raise')",
        "def NAME(x):\n    try:\n        return np.exp(np.ones(1) * 999)\n"
        "    except FloatingPointError:\n        return K * x",
    ],
    "warnings": [
        "import warnings\nimport numpy as np\nwarnings.filterwarnings('error', 'overflow.*exp')",
        "def NAME(x):\n    try:\n        return np.exp(np.ones(1) * 999)\n"
        "    except RuntimeWarning:\n        return K * x",
    ],
    "optional library": [
        "try:\n    import not_there as xp\nexcept ModuleNotFoundError:\n    import numpy as xp",
        "def NAME(x):\n    return xp.multiply(x, K)",
    ],
    "find_spec": [
        "import importlib.util\nFACTOR = 3 if importlib.util.find_spec('not_there') else K",
        "def NAME(x):\n    return FACTOR * x",
    ],
    "saved and loaded": [
        "import os\nimport numpy as np\nos.makedirs('out/deep', exist_ok=True)",
        "np.save('out/deep/k.npy', K)",
        "def NAME(x):\n    return np.load('out/deep/k.npy') * x",
    ],
    "data file": [
        "import numpy as np\nFACTOR = np.loadtxt('data/k.txt')",
        "def NAME(x):\n    return FACTOR * x",
    ],
}

# The helper's file, the main file's statements, and other files. The helper defines `thrice`.
_CALLS = "def triple(x):\n    return {}(x)"
_OLD = "def thrice(x):\n    return 3 * x"
SPLITS = {
    "from": ("helpers.py", ["from helpers import thrice", _CALLS.format("thrice")], {}),
    "as": ("helpers.py", ["from helpers import thrice as triple"], {}),
    "module": ("helpers.py", ["import helpers as h", _CALLS.format("h.thrice")], {}),
    "star": ("helpers.py", ["from helpers import *", _CALLS.format("thrice")], {}),
    "inside": (
        "helpers.py",
        ["def triple(x):\n    import helpers\n    return helpers.thrice(x)"],
        {},
    ),
    "older copy": (
        "helpers.py",
        ["from helpers import thrice", _CALLS.format("thrice")],
        {"old/helpers.py": _OLD},
    ),
    "package": ("lib/__init__.py", ["from lib import thrice", _CALLS.format("thrice")], {}),
    "re-exported": (
        "lib/core.py",
        ["import lib", _CALLS.format("lib.thrice")],
        {"lib/__init__.py": "from .core import thrice", "core.py": _OLD},
    ),
    "folder": ("lib/core.py", ["from lib import core", _CALLS.format("core.thrice")], {}),
    "sys.path": (
        "src/helpers.py",
        [
            "import sys\nsys.path.insert(0, 'src')",
            "from helpers import thrice",
            _CALLS.format("thrice"),
        ],
        {"helpers.py": _OLD},
    ),
    "importlib": (
        "helpers.py",
        ["import importlib\nh = importlib.import_module('helpers')", _CALLS.format("h.thrice")],
        {},
    ),
    "fallback": (
        "helpers.py",
        [
            "try:\n    from fast import thrice\nexcept ImportError:\n"
            "    from helpers import thrice",
            _CALLS.format("thrice"),
        ],
        {"fast.py": f"import not_there\n{_OLD}"},
    ),
    "import wins": (
        "helpers.py",
        [_OLD, "from helpers import thrice", _CALLS.format("thrice")],
        {},
    ),
    "standard name": ("code.py", ["from code import thrice", _CALLS.format("thrice")], {}),
}
DEMOS = [
    "",
    "print(sum(n * n for n in range(100)))",
    "def lab():\n    return 1\nif __name__ == '__main__':\n    lab()",
    "x = [1, 2]\nx.append(3)",
]
NOTEBOOK_DEMOS = [
    "%precision 3",
    "%%writefile scratch.py\ndef triple(x):\n    return 3 * x",
    "%%timeit -n1 -r1\ndef triple(x):\n    return 3 * x",
]
CELL_STYLES = [
    lambda cell: cell,
    lambda cell: cell,
    lambda cell: f"%%time\n{cell}",
    lambda cell: f"%%capture\n{cell}",
    lambda cell: f"{cell}\n%precision 3",
    lambda cell: "\n".join(f"  {line}" for line in cell.split("\n")),
    lambda cell: "\n".join(f"{'...' if s[0] == ' ' else '>>>'} {s}" for s in cell.split("\n")),
]


class Way(NamedTuple):
    name: str
    cells: list[str]
    is_notebook: bool
    beside: dict[str, str]

    @property
    def files(self):
        cells = [{"cell_type": "code", "source": cell} for cell in self.cells]
        if self.is_notebook:
            return {"answer.ipynb": json.dumps({"cells": cells}), **self.beside}
        return {"answer.py": "\n".join(self.cells), **self.beside}


def ways(count, seed=0):
    """Every body and split comes up. A third of the factors are wrong."""
    draw = random.Random(seed)
    pairs = [(body, split) for body in BODIES for split in ["", "", "", *SPLITS]]
    draw.shuffle(pairs)
    for body, split in pairs[:count]:
        factor, is_notebook = draw.choice("334"), draw.random() < 0.5
        is_notebook &= split != "standard name"  # a kernel has already imported that module
        name = "thrice" if split else "triple"
        cells = [each.replace("NAME", name).replace("K", factor) for each in BODIES[body]]
        beside = {"data/k.txt": factor} if body == "data file" else {}
        if split:
            helper, main, others = SPLITS[split]
            text, cells = "\n".join(cells), list(main)
            if is_notebook and helper == "helpers.py" and draw.random() < 0.1:
                cells, text = [f"%%writefile helpers.py\n{text}", *cells], _OLD
            beside |= {helper: text, **others}
        if is_notebook:
            cells = [each if "%%" in each else draw.choice(CELL_STYLES)(each) for each in cells]
        demos = DEMOS + NOTEBOOK_DEMOS if is_notebook and draw.random() < 0.1 else DEMOS
        cells.insert(draw.randrange(len(cells) + 1), draw.choice(demos))
        yield Way(f"{body}, {split or 'one file'}, {factor}", cells, is_notebook, beside)
