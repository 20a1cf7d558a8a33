"""A course copied by a released `gradkit new` still imports, verifies and loads its data."""

import gzip
import json
import subprocess
import sys

import pytest

# Run as a lecture is: with its own folder first on the path.
IMPORTS = """
import importlib, json, pkgutil, sys
sys.path[:0] = ["animations", "autograder/checks"]

missing = [
    f"{module}.{name}"
    for module, names in json.load(sys.stdin).items()
    for name in names
    if not hasattr(importlib.import_module(module), name)
]
for package in ("public", "vocabulary", "replay"):
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{found.name}")

from course_functions import solutions

images, labels = solutions("course_data").load_mnist("test")
print(json.dumps([missing, solutions("unit06_initialisation").fan_in((7, 3)), labels.tolist()]))
"""


@pytest.fixture
def stored(unpack):
    return unpack("357874e")


def test_the_copy_verifies(stored, gradkit):
    done = gradkit("verify", cwd=stored.course)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Solutions tried: 16. Stubs: 16." in done.stdout


def test_all_that_a_full_copy_imports_is_there(stored):
    data = stored.course / "data/mnist"  # one blank image, called a 4
    data.mkdir(parents=True)
    (data / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(bytes(16 + 28 * 28)))
    (data / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(bytes(8) + b"\4"))
    names = stored.expected["imports"] | {"gradkit": ["check", "import_my_work"]}  # in notebooks
    options = {"cwd": stored.course, "capture_output": True, "text": True, "timeout": 300}
    done = subprocess.run([sys.executable, "-c", IMPORTS], input=json.dumps(names), **options)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == [[], 7, [4]]
