"""The real course's kit: what it must not hold, and that it works with nothing else installed."""

import ast
import gzip
import inspect
import io
import json
import os
import re
import subprocess
import textwrap
import venv
import zipfile
from contextlib import closing

import nbformat
import pytest

from gradkit.authoring.recorder import checks_of, record
from gradkit.authoring.regions import SOLUTION_REGION
from gradkit.course import open_course
from gradkit.gradebook import Gradebook
from gradkit.kit.release import release
from gradkit.suite_store import read_suite

SHORTEST_TELLING_LINE = 24  # without spaces. Shorter ones, like `return dx, dw, db`, are anyone's
ANYONES_LINES = {
    "rng=np.random.default_rng(0)",
    ")->tuple[np.ndarray,np.ndarray]:",
    "w:np.ndarray,grad:np.ndarray,m:np.ndarray,v:np.ndarray,t:int,lr:float",  # in adam_step's stub
}
SHORTEST_TELLING_CASE = 64  # bytes


@pytest.fixture(scope="module")
def course(course, tmp_path_factory):
    """With state of its own, since it gets a gradebook."""
    return open_course(course.root, state=tmp_path_factory.mktemp("state") / ".gradkit")


@pytest.fixture(scope="module")
def secret(course):
    with closing(Gradebook(course)) as book:
        return book.secret


@pytest.fixture(scope="module")
def real_kit(course, secret, tmp_path_factory):
    """Released while the course has a secret to lose."""
    folder = tmp_path_factory.mktemp("real") / "kit"
    release(course, folder)
    return folder


def squeezed(text):
    return "".join(text.split())


def telling_lines(source):
    lines = (squeezed(line.partition("  #")[0]) for line in source.splitlines())
    return {line for line in lines if len(line) >= SHORTEST_TELLING_LINE} - ANYONES_LINES


def functions_of(mistake):
    """Of a class, the methods that a learner writes. The stub gives `__init__`."""
    if not inspect.isclass(mistake):
        return [mistake]
    return [f for name, f in inspect.getmembers(mistake, inspect.isfunction) if name != "__init__"]


def body_of(function):
    source = textwrap.dedent(inspect.getsource(function))
    return "\n".join(source.splitlines()[ast.parse(source).body[0].body[0].lineno - 1 :])


@pytest.fixture(scope="module")
def forbidden(course, secret):
    """What must not be found, by kind: text without its spaces, or bytes."""
    sources = [path.read_text() for path in course.root.glob("solutions/*.py")]
    regions = [region["body"] for text in sources for region in SOLUTION_REGION.finditer(text)]
    families = [each for name in course.points for each in checks_of(course, name).families]
    bodies = [body_of(f) for family in families for f in functions_of(family.function)]
    cases = [each for name in course.points for each in record(course, name, secret).cases]
    public = {case.invocation.arguments for case in cases if not case.hidden}
    hidden = {case.invocation.arguments for case in cases if case.hidden} - public
    return {
        "solution": telling_lines("\n".join(regions).replace("\n# ", "\n")),
        "mistake": telling_lines("\n".join(bodies)),
        "hidden case": {each for each in hidden if len(each) >= SHORTEST_TELLING_CASE},
        "secret": {secret, secret.hex().encode()},
    }


def opened(name, data):
    """A file, or what lies inside it, however deeply."""
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            for inner in packed.namelist():
                yield from opened(f"{name}/{inner}", packed.read(inner))
    elif data.startswith(b"\x1f\x8b"):
        yield from opened(name, gzip.decompress(data))
    elif name.endswith(".ipynb"):
        yield (
            name,
            "\n".join("".join(cell["source"]) for cell in json.loads(data)["cells"]).encode(),
        )
    else:
        yield name, data


def leaks(files, forbidden):
    found = set()
    distinct = {data: name for name, data in files.items()}
    distinct = {inside: at for data, name in distinct.items() for at, inside in opened(name, data)}
    for data, name in distinct.items():
        text = squeezed(b"".join(re.findall(rb"[\t\n -~]{16,}", data)).decode())
        for kind, needles in forbidden.items():
            # MNIST is too large to search for every case, and is checked against its source.
            for needle in () if kind == "hidden case" and "mnist/" in name else needles:
                if needle in (data if isinstance(needle, bytes) else text):
                    found.add((kind, name, needle[:100]))
    return found


def test_the_kit_holds_no_solution_mistake_hidden_case_or_secret(course, real_kit, forbidden):
    paths = [path for path in real_kit.parent.rglob("*") if path.is_file()]
    files = {path.relative_to(real_kit.parent).as_posix(): path.read_bytes() for path in paths}
    assert "kit.zip" in files
    found = leaks(files, forbidden)
    assert not found, "\n".join(sorted(map(str, found)))
    for path in real_kit.glob("data/mnist/*"):
        assert path.read_bytes() == (course.root / path.relative_to(real_kit)).read_bytes()
    suites = list(map(read_suite, real_kit.glob("course/suites/*")))
    assert {suite.id for suite in suites} == set(course.points)
    assert not any(case.hidden for suite in suites for case in suite.cases)


def test_the_scan_finds_what_is_planted_in_nested_archives(course, secret, forbidden):
    def zipped(name, data):
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
            packed.writestr(name, data)
        return file.getvalue()

    solution = (course.root / "solutions/unit02_activations.py").read_text()
    plants = {
        "solution": ("a.ipynb", json.dumps({"cells": [{"source": solution}]})),
        "mistake": ("a.py", inspect.getsource(checks_of(course, "softmax").families[0].function)),
        "hidden case": ("a.gz", gzip.compress(b"\0" + max(forbidden["hidden case"]))),
        "secret": ("a", secret.hex()),
    }
    for kind, plant in plants.items():
        found = leaks({"kit.zip": zipped("inner.whl", zipped(*plant))}, forbidden)
        assert kind in {each[0] for each in found}


def test_the_allowlist_is_closed_under_imports(real_kit, course):
    engine, whole = real_kit / "engine", course.root / "autograder"

    def exists(top, module):
        path = top / module.replace(".", "/")
        return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()

    def imports(nodes):
        for node in nodes:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))

    missing = set()
    for path in real_kit.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        wanted = set(imports(ast.walk(tree)))
        absent = {name for name in wanted if exists(whole, name) and not exists(engine, name)}
        missing |= {(path.name, name) for name in absent if name.startswith("gradkit")}
    assert not missing
    assert not any(exists(engine, name) for name in ("gradkit.gradebook", "gradkit.verify"))


def test_every_exercise_has_its_check_cell(course, real_kit):
    for unit in course.settings.units:
        notebook = nbformat.read(real_kit / f"exercises/{unit.id}.ipynb", 4)
        nbformat.validate(notebook)
        calls = (re.fullmatch(r'check\("?(\w+)"?\)', cell.source) for cell in notebook.cells)
        assert {call[1] for call in calls if call} == {item.id for item in unit.exercises}


def test_a_new_venv_with_only_the_kit_runs_check_and_pytest(course, real_kit, tmp_path):
    kit, programs = (
        tmp_path / "my kit",
        tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin"),
    )
    with zipfile.ZipFile(real_kit.with_suffix(".zip")) as packed:
        packed.extractall(kit)
    venv.create(tmp_path / "venv", with_pip=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(program, *words, status=0):
        command = [programs / program, *words]
        done = subprocess.run(command, cwd=kit, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    run("python", "-m", "pip", "install", "--only-binary=:all:", "--no-compile", "-e", ".")
    assert (kit / "exercises/unit02_activations.ipynb").is_file()
    assert "Next: write" in run("gradkit", "check", "--report", status=1)
    assert " failed" in run("pytest", "-k", "softmax", status=1)
    for path in course.root.glob("solutions/unit0[0-7]*.py"):
        (kit / "exercises" / path.name).write_bytes(path.read_bytes())
    assert "Next" not in run("gradkit", "check", "6")
    assert " passed" in run("pytest", "exercises/unit07_regularisation.py")
    assert "Packed" in run("gradkit", "submit", "hw1")
    assert "already holds" in run("gradkit", "reset", "flatten")
    assert "is updated" in run("gradkit", "update", real_kit.with_suffix(".zip"))
