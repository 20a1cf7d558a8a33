"""Where the answer to a written question is found."""

import json

import pytest

from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources

QUESTION = "**Written question (proof), marked by staff.** Prove it."
BLANK = "**Your answer (proof):**\n\nYOUR ANSWER HERE"
NEXT = "## The next section\n\nMore of the lesson."
CODE = "x = 1"


def as_notebook(cells):
    listed = [{"cell_type": "code" if c == CODE else "markdown", "source": c} for c in cells]
    return {"a.ipynb": json.dumps({"cells": listed}).encode()}


def as_script(cells):
    def written(cell):
        return f"# %%\n{cell}" if cell == CODE else f"# %% [markdown]\n{cell}".replace("\n", "\n# ")

    return {"a.py": "\n\n".join(map(written, cells)).encode()}


@pytest.mark.parametrize("saved", [as_notebook, as_script])
@pytest.mark.parametrize(
    ("cells", "answer"),
    [
        ([QUESTION, BLANK, NEXT], None),
        ([QUESTION, BLANK, CODE, "A remark on the code."], None),
        ([QUESTION, BLANK.replace("YOUR ANSWER HERE", "So."), NEXT], "So."),
        ([QUESTION, BLANK, "So.", "### Step 2\nHence.", NEXT], "So.\n\n### Step 2\nHence."),
        ([QUESTION, "So.", BLANK, NEXT], "So."),
        ([QUESTION, "Proof: so.", NEXT], "Proof: so."),
        ([QUESTION, NEXT], None),
    ],
)
def test_an_answer_beside_or_over_its_cell_is_found(saved, cells, answer):
    assert read_sources(Submission("a", saved(cells))).written.get("proof") == answer
