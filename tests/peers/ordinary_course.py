"""A small nbgrader course that knows nothing of gradkit, and invented learners for it."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
CONFIG = 'c.Execute.timeout = 2\nc.LateSubmissionPlugin.penalty_method = "zero"\n'
RIGHT = "def double(x):\n    return 2 * x"
WRONG = "def double(x):\n    return x + 2"
TESTS = ("public", "hidden", "partial", "from-file")
_MARKS = """
    SELECT s.student_id, c.name, g.auto_score, g.needs_manual_grade FROM grade g
    JOIN base_cell c ON c.id = g.cell_id JOIN submitted_notebook n ON n.id = g.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id"""


def cell(source, name="", kind="code", points=None, solution=False):
    made = {"cell_type": kind, "metadata": {}, "source": source}
    if name:
        roles = {"grade": points is not None, "solution": solution, "locked": not solution}
        worth = {} if points is None else {"points": points}
        made["metadata"]["nbgrader"] = {"schema_version": 3, "grade_id": name, **roles, **worth}
    return made | ({"outputs": [], "execution_count": None} if kind == "code" else {})


SOLUTION = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x  # CANARY-SOLUTION\n"
HIDDEN = "assert_allclose(double(np.arange(3)), [0, 2, 4])  # CANARY-HIDDEN"
CELLS = [
    cell("import numpy as np\nfrom numpy.testing import assert_allclose\nfrom tools import near"),
    cell(f"{SOLUTION}    ### END SOLUTION", "answer", solution=True),
    cell("assert double(2) == 4\nassert abs(double(2.0) - 4) < 1e-9", "public", points=1),
    cell(f"# Hidden\n### BEGIN HIDDEN TESTS\n{HIDDEN}\n### END HIDDEN TESTS", "hidden", points=2),
    cell("right = [double(n) == n + n for n in range(4)]\nsum(right) / 2", "partial", points=2),
    cell("assert near(double(np.loadtxt('data/five.txt')), 10)", "from-file", points=1),
    cell("Because two copies are added.", "why", "markdown", points=3, solution=True),
]


def nbgrader(folder, *words):
    command = [sys.executable, "-m", "nbgrader", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def release(root):
    source = root / "source/week 1"
    (source / "data").mkdir(parents=True)
    (source / "data/five.txt").write_text("5")
    (source / "tools.py").write_text("def near(a, b):\n    return abs(a - b) < 1e-9\n")
    notebook = {"cells": CELLS, "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 4}
    (source / "sums.ipynb").write_text(json.dumps(notebook))
    (root / "nbgrader_config.py").write_text(CONFIG)
    nbgrader(root, "generate_assignment", "week 1")
    query(root, "UPDATE assignment SET duedate = '2020-01-10 12:00:00.000000'")
    return root


def hand_in(root, student, answer=None, edit=None, at="2020-01-09 12:00:00 UTC"):
    """`edit` may change the list of cells. Gives the notebook's path."""
    folder = root / "submitted" / student / "week 1"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(root / "release/week 1", folder)
    (folder / "timestamp.txt").write_text(at)
    notebook = json.loads((path := folder / "sums.ipynb").read_text())
    if answer is not None:
        notebook["cells"][1]["source"] = answer
    if edit:
        edit(notebook["cells"])
    path.write_text(json.dumps(notebook))
    return path


def query(root, text):
    with closing(sqlite3.connect(root / "gradebook.db")) as db, db:
        return db.execute(text).fetchall()


def marks(root):
    """By student and cell: the automatic score, and whether it needs a manual one."""
    found = {}
    for student, name, score, waits in query(root, _MARKS):
        found.setdefault(student, {})[name] = score, bool(waits)
    return found


def scores(root, student):
    """Of the tests, in order. One without a score must be flagged, and no other may be."""
    theirs = marks(root)[student]
    assert all(waits == (score is None) for score, waits in theirs.values())
    return [theirs[name][0] for name in TESTS]


def shown(root, student):
    return (root / "autograded" / student / "week 1/sums.ipynb").read_text()
