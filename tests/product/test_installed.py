"""The package, installed outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from gradkit.support import layout
from tests.conftest import ROOT


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def site(wheel, tmp_path_factory):
    """A new environment's site-packages. It borrows this one's libraries, but not its gradkit."""
    venv = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "install", "--no-deps", "--no-index", wheel, cwd=venv)
    site = next(venv.glob("lib/*/site-packages"))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    # NumPy lies beside the course, as it does for users, and must be readable without it.
    for package in Path(sysconfig.get_path("purelib")).glob("numpy*"):
        shutil.copytree(package, site / package.name)
    return site


def script(site):
    return site.parents[2] / "bin/gradkit"


def test_the_wheel_holds_the_course_and_no_strays(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    bundled = {name.removeprefix("gradkit/bundled/") for name in names if "/bundled/" in name}
    assert bundled == {path.relative_to(ROOT).as_posix() for path in layout.course_files(ROOT)}
    assert {name.partition("/")[0].partition("-")[0] for name in names} == {"gradkit"}


def test_demo(site, tmp_path):
    def contents():
        return {path for path in site.glob("gradkit/**/*") if "__pycache__" not in path.parts}

    before = contents()
    output = run(script(site), "demo", cwd=tmp_path)
    assert "Mistake: " in output
    assert "of the test digits are right" in output
    assert "dashboard --demo" in output and output.rstrip().endswith("site website --serve")
    assert contents() == before


def test_release(site, tmp_path):
    run(script(site), "release", "kit", "--assignments", "hw1", cwd=tmp_path)
    assert (tmp_path / "kit/README.md").read_text() == (ROOT / layout.LEARNER_GUIDE).read_text()


def test_a_submission_cannot_read_the_installed_course(site, tmp_path):
    bundled = site / "gradkit/bundled"
    secrets = {
        "solutions": bundled / "solutions/unit02_activations.py",
        "checks": bundled / "autograder/checks/unit00_arrays.py",
        "labels": bundled / "data/mnist/t10k-labels-idx1-ubyte.gz",
        "gradebook": tmp_path / ".gradkit/gradebook.db",
        "classmate": tmp_path / "class/control/answer.py",
        "control": site / "numpy/__init__.py",
    }
    for name, path in secrets.items():
        (tmp_path / "class" / name).mkdir(parents=True)
        source = f"def relu(z):\n    open({str(path)!r}, 'rb').read()\n    return z * (z > 0)"
        (tmp_path / "class" / name / "answer.py").write_text(source)
    output = run(script(site), "grade", "class", "--only", "relu", "--json", cwd=tmp_path)
    for submission in json.loads(output)["submissions"]:
        (result,) = submission["exercises"]
        assert secrets.pop(submission["learner"]).exists()
        if submission["learner"] == "control":
            assert result["status"] == "passed"
        else:
            assert (result["status"], result["score"]) == ("could_not_grade", None)
            assert "does not allow" in result["message"]
    assert not secrets
