"""The kinds of operation that Python's operators and NumPy's functions stand for.

The kinds are coarse, so that a loop and a library call, or `np.where` and a mask, come out the
same. A function that is not listed is a kind of its own.
"""

import ast
import builtins
import difflib
import math
from collections.abc import Collection
from functools import lru_cache

import numpy as np

ADD = "add"  # or subtract
MULTIPLY = "multiply"  # or choose, which is to multiply by 0 or 1
DIVIDE = "divide"
TOTAL = "total"  # adding up, which always comes with an ADD
COMPARE = "compare"
EXP = "exp"
ROOT = "root"
RANDOM = "random"
CALL = "call"  # of a function that was an argument
PICK = "pick"  # an index that comes from the data
WINDOW = "window"  # reading at a position that a loop works out
SCATTER = "scatter"  # writing at one
ARRANGE = "arrange"

Kinds = tuple[str, ...]

_LEAST_LIKENESS = 0.75  # of two spellings
_LONGEST_NAME = 40  # comparing spellings takes quadratic time
_MODULES = ("np", "numpy", "math")

# How often these appear is a matter of style.
COUNTED_ONCE = frozenset({COMPARE, RANDOM, PICK, WINDOW, SCATTER, ARRANGE, "abs"})

OPERATORS: dict[type, Kinds] = {
    ast.Add: (ADD,),
    ast.Sub: (ADD,),
    ast.Mult: (MULTIPLY,),
    ast.Pow: (MULTIPLY,),
    ast.BitXor: (MULTIPLY,),  # a beginner's power
    ast.Div: (DIVIDE,),
    ast.FloorDiv: (DIVIDE,),
    ast.MatMult: (MULTIPLY, ADD, TOTAL),
}

_MEAN = (ADD, TOTAL, DIVIDE)
_VARIANCE = (*_MEAN, ADD, MULTIPLY, *_MEAN)
_NAMES: dict[Kinds, str] = {
    (): "array asarray ascontiguousarray astype copy deepcopy float float32 float64 int int64 bool "
    "list tuple tolist item round rint floor ceil pad broadcast_to full full_like fill negative "
    "zip enumerate reversed iter next print items values keys dict append insert extend reverse "
    "reduce slice nditer ndenumerate unravel_index nonzero iternext errstate any all atleast_2d",
    (ADD,): "add subtract",
    (ADD, TOTAL): "sum cumsum fsum nansum bincount count_nonzero trace",
    _MEAN: "mean average",
    _VARIANCE: "var",
    (*_VARIANCE, ROOT): "std",
    (MULTIPLY,): "multiply outer square power pow prod kron",
    (DIVIDE,): "divide true_divide floor_divide reciprocal",
    (MULTIPLY, ADD, TOTAL): "dot matmul einsum tensordot inner vdot",
    (MULTIPLY, ADD, TOTAL, ROOT): "norm",
    (MULTIPLY, ADD, TOTAL, WINDOW): "convolve correlate convolve2d correlate2d",
    (COMPARE,): "greater less greater_equal less_equal equal not_equal isclose isin sign "
    "heaviside argmax argmin",
    (COMPARE, MULTIPLY): "max min amax amin maximum minimum fmax fmin clip",
    ("abs",): "abs absolute fabs",
    (EXP,): "exp",
    (EXP, ADD): "expm1",
    (EXP, ADD, DIVIDE): "tanh",
    ("log",): "log log2 log10",
    ("log", ADD): "log1p",
    ("log", ADD, EXP): "logaddexp",
    (ROOT,): "sqrt",
    (RANDOM,): "random rand randn normal standard_normal uniform permutation permuted shuffle "
    "choice integers randint",
    (RANDOM, COMPARE): "binomial",
    (ADD, TOTAL, PICK): "at",  # as in `np.add.at`
    (PICK,): "take index take_along_axis put_along_axis",
    (WINDOW,): "sliding_window_view as_strided",
    (ARRANGE,): "diag reshape flatten ravel transpose swapaxes moveaxis expand_dims squeeze "
    "concatenate stack vstack hstack split repeat tile",
}
FUNCTIONS = {name: kinds for kinds, names in _NAMES.items() for name in names.split()}

# What these give tells nothing of the values that they were given.
_SIZES = (
    "len range arange shape size ndim dtype zeros ones empty zeros_like ones_like empty_like "
    "ndindex eye identity result_type finfo isinstance"
)
SIZES = frozenset(_SIZES.split())


def meant(name: str, known: Collection[str]) -> str:
    """The known name that this one is, or nearly spells. Otherwise it stays as it is."""
    if name in known or name in _MODULES or name in vars(builtins) or len(name) > _LONGEST_NAME:
        return name
    return next(iter(difflib.get_close_matches(name, known, 1, _LEAST_LIKENESS)), name)


@lru_cache(maxsize=1024)
def kinds_of(function: str) -> Kinds:
    """A name that does not exist is read as the function that it nearly spells."""
    if not any(function in vars(each) for each in (np, np.ndarray, math)):
        function = meant(function, FUNCTIONS)
    return FUNCTIONS.get(function, (function,))
