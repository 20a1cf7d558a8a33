"""Rewrites `changed_names.py` from real interpreters, each with a NumPy of its own.

python tests/engine/library_names.py OLDEST_PYTHON ... NEWEST_PYTHON
"""

import importlib
import inspect
import json
import subprocess
import sys
import textwrap
import warnings
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

TABLE = Path(__file__).parents[2] / "autograder/gradkit/execution/worker/changed_names.py"
MODULES = """
numpy numpy.lib numpy.lib.stride_tricks numpy.linalg numpy.random numpy.fft numpy.typing builtins
array bisect cmath collections collections.abc contextlib copy csv dataclasses datetime decimal
fractions functools glob heapq itertools json logging math numbers operator pathlib random re
statistics string sys time types typing warnings
"""
CLASSES = """
ndarray generic Generator int float str bytes list dict set tuple Path Fraction
"""
HEADER = '''"""What only some versions of Python and NumPy have.

tests/engine/library_names.py wrote this, from:
{versions}.
"""
'''


def own_names():
    """Each as `module.name` or `Class.name`."""
    for module in MODULES.split():
        for name, value in members(importlib.import_module(module)):
            yield f"{module}.{name}"
            if name in CLASSES.split() and isinstance(value, type):
                yield from (f"{name}.{each}" for each, _ in members(value))


def members(owner):
    names = getattr(owner, "__all__", dir(owner))
    if owner.__name__.startswith("numpy"):  # its `__all__` leaves out names that people use
        names = [*dir(owner), *getattr(owner, "__deprecated_attrs__", ())]
    for name in names:
        if not name.startswith("_"):
            with suppress(Exception):
                yield name, getattr(owner, name)


def own_keywords():
    for name in MODULES.split():
        for attribute, value in members(importlib.import_module(name)):
            with suppress(TypeError, ValueError):
                if not isinstance(value, type) or name == "builtins":
                    yield f"{name}.{attribute}", list(inspect.signature(value).parameters)


def report():
    import numpy

    warnings.simplefilter("ignore")
    version = f"{sys.version_info[0]}.{sys.version_info[1]} with {numpy.__version__}"
    print(json.dumps([version, sorted(set(own_names())), dict(own_keywords())]))


def write(pythons):
    reports = [json.loads(subprocess.check_output([p, "-I", __file__])) for p in pythons]
    versions, names, signatures = zip(*reports, strict=True)
    changed = defaultdict(set)
    for path in set().union(*names) - set.intersection(*map(set, names)):
        owner, _, name = path.rpartition(".")
        changed[owner].add(name)
    for function in set().union(*signatures):
        known = [set(each[function]) for each in signatures if function in each]
        for name in set.union(*known) - set.intersection(*known) - {"args", "kwargs"}:
            changed["keyword"].add(f"{function.rpartition('.')[2]}:{name}")
    lines = [HEADER.format(versions="; ".join(versions)), 'CHANGED = """']
    for owner, found in sorted(changed.items()):
        text = " ".join(sorted(found))
        lines += textwrap.wrap(text, 100, initial_indent=f"{owner} ", subsequent_indent=f"{owner} ")
    TABLE.write_text("\n".join([*lines, '"""', ""]))


if __name__ == "__main__":
    write(sys.argv[1:]) if sys.argv[1:] else report()
