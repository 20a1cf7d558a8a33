"""A released kit, with a learner's work in it, takes in a release made by today's code."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.released.observe import digests, plain, rescored, verdicts

NEW_UNIT = "unit06_initialisation"
NEW_EXERCISES = {"fan_in": ["not_attempted", 0, []], "gaussian_init": ["not_attempted", 0, []]}
EDITED = ("unit00_arrays.py", "unit01_neurons.ipynb", "unit05_optimisation.py", "my_notes.md")

# The file that Python finds for each module, without running the module itself.
ORIGINS = """
import json, sys
from importlib.machinery import PathFinder

def origin(module):
    path = sys.path
    for part in module.split("."):
        spec = PathFinder.find_spec(part, list(path))
        path = spec.submodule_search_locations or []
    return spec.origin

print(json.dumps([origin(each) for each in sys.argv[1:]]))
"""


class Kit:
    """Runs whichever engine lies in the kit, as an editable install does."""

    def __init__(self, root):
        self.root = root.resolve()

    def python(self, *words, status=0, within=""):
        environment = os.environ | {"PYTHONPATH": str(self.root / "engine")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # a learner's kit has old bytecode too
        options = {"cwd": self.root / within, "env": environment, "timeout": 300}
        command = [sys.executable, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def run(self, *words, status=0):
        return self.python("-m", "gradkit", *words, status=status)

    def check(self):
        (results,) = verdicts(self.run("check", "--json", status=1)).values()
        return results

    def own_files(self):
        paths = [self.root / "exercises" / name for name in EDITED]
        paths += self.root.glob(".gradkit/backups/*/*")
        return {path: path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def released(unpack, gradkit):
    """The instructor adds hw3, releasing into the folder that the old version wrote."""
    stored = unpack("357874e")
    done = gradkit("release", stored.folder / "kit", "--assignments", "hw3", cwd=stored.course)
    assert done.returncode == 0, done.stderr
    return stored


@pytest.fixture(scope="module", params=["update", "unzip over it"])
def taken_in(request, unpack, released):
    """The old kit after the release, with the learner's files as they were before it."""
    kit, archive = Kit(unpack("357874e").folder / "kit"), released.folder / "kit.zip"
    before = kit.own_files()
    assert kit.check() == released.expected["kit"]["check"]
    if request.param == "update":
        assert f"New units: {NEW_UNIT}" in kit.run("update", archive)
        with zipfile.ZipFile(archive) as packed:
            engine = {name for name in packed.namelist() if name.startswith("engine/")}
        left = {f"engine/{name}" for name in digests(kit.root / "engine")}
        assert {name for name in left if "__pycache__" not in name} == engine
    else:  # which leaves every old module behind
        shutil.unpack_archive(archive, kit.root)
    return kit, before


def test_check_finds_the_same_work_and_the_new_unit(taken_in, released):
    kit, before = taken_in
    assert kit.check() == rescored(released.expected["kit"]["check"]) | NEW_EXERCISES
    assert kit.own_files() == before
    assert (kit.root / "exercises" / f"{NEW_UNIT}.ipynb").is_file()


def test_no_old_module_shadows_a_new_one(taken_in, released):
    kit, _ = taken_in
    with zipfile.ZipFile(released.folder / "kit.zip") as packed:
        files = [
            n for n in packed.namelist() if n.startswith("engine/gradkit/") and n[-3:] == ".py"
        ]
    modules = [
        name.removeprefix("engine/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        for name in files
    ]
    assert "gradkit.records" in modules
    found = json.loads(kit.python("-c", ORIGINS, *modules))
    assert found == [str(kit.root / name) for name in files]


def test_hints_and_the_learners_id_carry_on(taken_in, released, gradkit):
    kit, _ = taken_in
    expected = released.expected["kit"]
    assert plain(expected["second hint"]) in plain(kit.run("hint", "sigmoid"))
    kit.run("submit", "hw1", "--out", "again.zip")
    done = gradkit("grade", kit.root / "again.zip", "--json", cwd=released.course)
    assert done.returncode == 0, done.stderr
    assert verdicts(done.stdout) == {"kim": rescored(expected["graded"]["kim"])}


def test_the_old_notebook_still_imports_the_learners_script(taken_in):
    kit, _ = taken_in
    cells = json.loads((kit.root / "exercises/unit01_neurons.ipynb").read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    imports = [source for source in sources if "import " in source]
    assert any("gradkit" in source for source in imports)
    code = "\n".join([*imports, "print(weighted_sums(np.ones((1, 2)), np.array([3, 4])))"])
    assert kit.python("-c", code, within="exercises").splitlines()[-1] == "[7.]"
