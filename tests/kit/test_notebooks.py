"""These run in a real Jupyter kernel."""

import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from gradkit.authoring.notebooks import notebook_of


@pytest.fixture
def execute(kit, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", kit.environment["PYTHONPATH"])
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))

    def run(name, *more):
        """The output of each code cell that has one, with `more` cells added at the end."""
        notebook = nbformat.read(kit.exercises / name, 4)
        notebook.cells += map(nbformat.v4.new_code_cell, more)
        resources = {"metadata": {"path": kit.exercises}}
        NotebookClient(notebook, timeout=120, resources=resources).execute()
        outputs = (out for cell in notebook.cells for out in cell.get("outputs", ()))
        return [out.data for out in outputs if out.output_type != "stream"]

    return run


def test_check_judges_the_live_function(execute):
    steps = [
        ("def triple(x):\n    return x**3", "failed"),
        ("K = 2\ndef scale(x):\n    return K * x", "failed"),
        ("def triple(x):\n    return scale(x)", "failed"),
        ("K += 1", "passed"),
        ("K = np.zeros(2)\nK[0] = 3\nscale = lambda x: K[0] * x", "passed"),
        ("def times(k):\n    return lambda x: k * x\ntriple = times(3)", "passed"),
        (
            "from functools import wraps\nfrom numpy import add\n"
            "def twice(f):\n    return wraps(f)(lambda x: add(f(x), x + x))\n"
            "@twice\ndef triple(x):\n    return x",
            "passed",
        ),
        (
            "class By:\n    k = 3\nby = By()\ndef mine(x):\n    return by.k * x\ntriple = mine",
            "passed",
        ),
        ("%precision 3\ndef triple(x):\n    return x.nope('<b>')", "error"),
        ("def triple(x):\n    while True: pass", "timeout"),
    ]
    outputs = execute("unit1_scaling.ipynb", *(f"{code}\ncheck(triple)" for code, _ in steps))
    texts = [each["text/plain"] for each in outputs]
    assert [text.split()[0] for text in texts] == ["not", "not", *(status for _, status in steps)]
    assert "It cubes" in outputs[2]["text/html"] and "<svg" in outputs[2]["text/html"]
    assert "!gradkit hint triple" in texts[2] and "hint" not in texts[5]
    assert "the cell of `triple`, line 3" in texts[-2]
    assert "&lt;b&gt;" in outputs[-2]["text/html"]


@pytest.mark.parametrize("suffix", [".py", ".ipynb"])
def test_a_later_notebook_finds_earlier_answers(kit, execute, suffix):
    kit.answer(f"unit1_scaling{suffix}", "triple", "return np.multiply(x, 2)")
    totals = "return triple(x)[::step].sum(1), triple(x)[::step].sum(0)"
    kit.answer("unit2_totals.ipynb", "tripled_totals", totals)
    fix = (
        f"from pathlib import Path\nfile = Path('unit1_scaling{suffix}')\n"
        "file.write_text(file.read_text().replace('(x, 2)', '(x, 3)'))\n"
        "from unit1_scaling import triple\nint(triple(5))"
    )
    cells = ["int(triple(5))", fix, "check(tripled_totals)", "check(triple)"]
    texts = [each["text/plain"] for each in execute("unit2_totals.ipynb", *cells)]
    assert "Fix `triple` first" in texts[0]
    assert [text.split()[0] for text in texts[1:]] == ["10", "15", "passed", "passed"]


def test_check_carries_on_after_an_interrupt(execute):
    interrupted = (
        "import os, signal, threading\ndef triple(x):\n    while True: pass\n"
        "threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        "try:\n    check(triple)\nexcept KeyboardInterrupt:\n    pass"
    )
    outputs = execute("unit1_scaling.ipynb", interrupted, "triple = lambda x: 3 * x\ncheck(triple)")
    assert [each["text/plain"].split()[0] for each in outputs] == ["not", "not", "passed"]


def test_check_works_in_a_plain_script(kit):
    script = kit.exercises / "mine.py"
    script.write_text("from gradkit import check\ndef negate(x):\n    return -x\ncheck(negate)\n")
    assert kit.python(script).stdout.startswith("passed")


def test_importing_gradkit_stays_light():
    code = "import sys, gradkit; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_script_always_gives_the_same_valid_notebook():
    script = "# %% [markdown]\n# A *lesson*\n\n# %%\nx = 1\n"
    notebook = notebook_of(script)
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells] == ["A *lesson*", "x = 1"]
    assert notebook == notebook_of(script)


def test_check_follows_what_the_cells_have_done(execute):
    cells = [
        "%%time\ndef triple(x):\n    display(x.shape)\n    return 3 * x",
        "check(triple)",
        "TABLE = {}\ndef register(f):\n    TABLE['f'] = f\n"
        "@register\ndef scaled(x):\n    return 3 * x\ndef triple(x):\n    return TABLE['f'](x)",
        "check(triple)",
        "@register\ndef scaled(x):\n    return 4 * x",
        "check(triple)",
    ]
    texts = [each["text/plain"].split()[0] for each in execute("unit1_scaling.ipynb", *cells)]
    assert texts[2:] == ["passed", "passed", "failed"]
