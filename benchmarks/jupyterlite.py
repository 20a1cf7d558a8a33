"""Builds JupyterLite to run wholly from loopback, on the same Pyodide as our site.

Its packages normally come from a CDN. Here they are the same projects' wheels from pip.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from gradkit.site.toolchain import PLATFORM, Toolchain

# Its lightest interface, which runs this code as soon as it can.
ADDRESS = "repl/index.html?kernel=python&code=import numpy; print('sum', numpy.arange(101).sum())"
RESULT = "sum 5050"

_TOOLS = ("jupyterlite-core==0.8.8", "jupyterlite-pyodide-kernel==0.8.8")
_LOADED = ("micropip", "ipython", "jedi", "numpy")


def build(scratch: Path) -> Path:
    tools, folder = Toolchain(), scratch / "jupyterlite"
    pyodide = shutil.copytree(tools.modules / "pyodide", scratch / "lite/static/pyodide")
    shutil.copy(next(tools.folder.glob("downloads/numpy*")), pyodide)  # the same NumPy as ours
    _add_packages(pyodide)
    venv.create(scratch / "venv", with_pip=True)
    scripts = scratch / "venv/bin"
    _run(scripts / "pip", "install", *_TOOLS)
    _download(scratch / "lite/pypi", "comm==0.2.3")
    options = ("--apps=repl", "--no-sourcemaps", f"--output-dir={folder}")
    _run(scripts / "jupyter-lite", "build", *options, cwd=scratch / "lite")
    return folder


def _add_packages(pyodide: Path) -> None:
    lock = json.loads((pyodide / "pyodide-lock.json").read_text())
    names = list(_LOADED)
    for name in names:
        needed = (each.replace("_", "-") for each in lock["packages"][name]["depends"])
        names += [each for each in needed if each not in names]
    lock["packages"] = packages = {name: lock["packages"][name] for name in names}
    _download(pyodide, *(f"{n}=={each['version']}" for n, each in packages.items() if n != "numpy"))
    for name, package in packages.items():
        wheel = next(pyodide.glob(f"{name.replace('-', '_')}-*.whl"))
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        package.update(file_name=wheel.name, sha256=digest, version=wheel.name.split("-")[1])
    (pyodide / "pyodide-lock.json").write_text(json.dumps(lock))


def _download(folder: Path, *pins: str) -> None:
    options = ("--no-deps", "--only-binary=:all:", *PLATFORM, f"--dest={folder}")
    _run(sys.executable, "-m", "pip", "download", *options, *pins)


def _run(*command: object, cwd: Path | None = None) -> None:
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
