"""A released kit of the dummy course, and a learner who works in it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gradkit.kit.release import release
from tests.conftest import make_dummy_course

STUB_BODY = "    # YOUR CODE HERE\n    raise NotImplementedError"


class Kit:
    """Commands run on the kit's own engine, not on this repository's."""

    def __init__(self, root):
        self.root = root
        self.exercises = root / "exercises"
        self.environment = {**os.environ, "PYTHONPATH": str(root / "engine")}

    def python(self, *words):
        command = [sys.executable, *map(str, words)]
        options = {"cwd": self.root, "env": self.environment, "timeout": 120}
        return subprocess.run(command, capture_output=True, text=True, **options)

    def run(self, *words):
        return self.python("-m", "gradkit", *words)

    def statuses(self, *words):
        (result,) = json.loads(self.run("check", "--json", *words).stdout)["submissions"]
        return {each["id"]: each["status"] for each in result["exercises"]}

    def answer(self, file, function, body):
        """Fills in a stub of a script or notebook."""

        def filled(code):
            before, found, after = code.partition(f"def {function}(")
            return before + found + after.replace(STUB_BODY, f"    {body}", 1)

        path = self.exercises / file
        if path.suffix == ".py":
            path.write_text(filled(path.read_text()))
            return
        notebook = json.loads(path.read_text())
        for cell in notebook["cells"]:
            cell["source"] = filled("".join(cell["source"]))
        path.write_text(json.dumps(notebook))

    def solve(self, suffix=".py"):
        self.answer(f"unit1_scaling{suffix}", "triple", "return 3 * x")
        self.answer(f"unit1_scaling{suffix}", "negate", "return -x")
        totals = "return triple(x)[::step].sum(1), triple(x)[::step].sum(0)"
        self.answer(f"unit2_totals{suffix}", "tripled_totals", totals)

    def work(self):
        return {path.name: path.read_bytes() for path in self.exercises.glob("unit*")}


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    release(make_dummy_course(folder / "course"), folder / "kit")
    return folder / "kit"


@pytest.fixture
def kit(released, tmp_path):
    return Kit(shutil.copytree(released, tmp_path / "my kit"))


@pytest.fixture
def kit_at():
    return Kit
