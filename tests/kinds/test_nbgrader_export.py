"""The new kinds in an export, through nbgrader's own commands."""

import subprocess
import sys

import nbformat
from nbgrader.api import Gradebook

from gradkit.integrations.nbgrader import export
from tests.kinds.conftest import blocks, write_course

HEADINGS = ("A class", "pandas, and data files", "A question with each learner's own numbers")


def test_nbgrader_marks_them(tmp_path):
    pairs = [blocks(heading, "python") for heading in HEADINGS]
    (plot,) = blocks("A plot that staff mark", "python")
    course = write_course(
        tmp_path / "course",
        "".join(f"# %%\n{each}\n\n" for each, _ in pairs) + plot,
        "\n\n".join(each for _, each in pairs),
        "limits: {packages: [numpy, pandas]}\nwritten: [{id: curve, points: 2}]",
        {"data/trees.csv": blocks(HEADINGS[1], "csv")[0]},
    )
    export.write(course, b"a secret", root := tmp_path / "nbgrader", "hw")
    solved = nbformat.read(root / "source/hw/lesson.ipynb", 4)
    (folder := root / "submitted/ann@example.edu/hw").mkdir(parents=True)
    nbformat.write(solved, folder / "lesson.ipynb")
    for command in ("generate_assignment", "autograde"):
        words = [sys.executable, "-m", "nbgrader", command, "hw"]
        run = subprocess.run(words, cwd=root, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
    assert (root / "release/hw/data/trees.csv").is_file()
    assert "39668" not in (root / "release/hw/lesson.ipynb").read_text()
    with Gradebook(f"sqlite:///{root}/gradebook.db") as book:
        marked = book.find_submission("hw", "ann@example.edu")
        assert (marked.score, marked.max_score, marked.needs_manual_grade) == (12, 14, True)
