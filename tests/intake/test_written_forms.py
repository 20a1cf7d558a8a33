"""A written answer reaches staff in whatever form it came, and a blank one stays blank."""

import base64
import json
import re

import jupytext
import pytest

from gradkit.authoring.notebooks import notebook_of
from gradkit.authoring.stubs import stub_files
from gradkit.intake.documents import look_through
from gradkit.source.cells import MAX_ANSWER_CHARACTERS
from tests.engine.test_holds import PNG, handed_in

UNIT, QUESTION, BLANK = "unit01_neurons", "collapse_proof", "YOUR ANSWER HERE"
PROOF = "Two layers make one, and by induction so does any number."


@pytest.fixture(scope="module")
def lesson(course):
    return next(text for path, text in stub_files(course, [UNIT]).items() if path.stem == UNIT)


@pytest.fixture
def read(course):
    def answer(files):
        looked = look_through(course, handed_in(files), "hw1")
        return looked.reading.written.get(QUESTION), looked.submission.attachments

    return answer


def as_notebook(script):
    return json.dumps(notebook_of(script))


def as_colab_exports(script):
    """Neighbouring text cells become one string."""
    cells = notebook_of(script).cells
    parts = (c.source if c.cell_type == "code" else f'"""{c.source}\n"""' for c in cells)
    return re.sub(r'\n"""\n\n"""', "\n\n", "\n\n".join(parts))


@pytest.mark.parametrize("saved", [str, as_notebook, as_colab_exports])
def test_only_an_untouched_question_is_blank(read, lesson, saved):
    assert read({"a.py": saved(lesson), "x.csv": "1,2\n"})[0] is None
    assert read({"a.py": saved(lesson.replace(BLANK, "So."))})[0].startswith("So.")


@pytest.mark.parametrize("saved", [str, as_notebook])
@pytest.mark.parametrize(
    "added",
    [
        f"{BLANK}\n\n# %%\n# {PROOF}\n",
        f"Step 1.\n\n# %% [markdown]\n# ## Step 2\n# {PROOF}\n",
        f"Step 1.\n\n# %%\nx = 1\n\n# %% [markdown]\n# {PROOF}\n",
    ],
    ids=["in a code cell", "under a heading", "after some code"],
)
def test_no_part_of_an_answer_is_dropped(read, lesson, saved, added):
    assert PROOF in read({"a.py": saved(lesson.replace(BLANK, added))})[0]


@pytest.mark.parametrize("saved", [str, as_notebook])
def test_an_answer_at_the_end_of_the_file(read, lesson, saved):
    assert PROOF in read({"a.py": saved(f"{lesson}\n# %% [markdown]\n# {PROOF}\n")})[0]


@pytest.mark.parametrize("name", ["proof.txt", "proof.md", "loss.png", f"{UNIT}.pdf", "proof"])
def test_any_document_is_named_and_kept(read, lesson, name):
    text, kept = read({f"{UNIT}.py": lesson, name: PROOF})
    assert name in text and kept == {name: PROOF.encode()}
    assert read({f"{UNIT}.py": lesson, name: "A better proof."})[0] != text


@pytest.mark.parametrize("pasted_in", ["Colab", "Jupyter"])
def test_a_pasted_image_is_kept_and_costs_no_text(read, lesson, pasted_in):
    image = PNG * MAX_ANSWER_CHARACTERS
    encoded = base64.b64encode(image).decode()
    address = f"data:image/png;base64,{encoded}" if pasted_in == "Colab" else "attachment:a.png"
    notebook = notebook_of(lesson)
    cell = next(cell for cell in notebook.cells if BLANK in cell.source)
    cell.source = cell.source.replace(BLANK, f"![]({address})\n\n{PROOF}")
    cell.attachments = {"a.png": {"image/png": encoded}}
    text, kept = read({"a.ipynb": json.dumps(notebook)})
    [(name, data)] = kept.items()
    assert (text, data) == (f"![]({name})\n\n{PROOF}", image)


def test_a_script_of_only_prose_is_read_but_a_helpers_comments_are_not(read, lesson):
    assert PROOF in read({"a.py": lesson, "proof.py": f"# {PROOF}"})[0]
    assert read({"a.py": lesson, "tools.py": f"# {PROOF}\nK = 3"})[0] is None


def test_a_very_long_answer_says_where_it_goes_on(read, lesson):
    long = "So. " * MAX_ANSWER_CHARACTERS + PROOF
    text, kept = read({"a.py": lesson.replace(BLANK, long)})
    [(name, data)] = kept.items()
    assert name in text and data.decode() == long


def test_a_jupytext_header_is_no_lead_to_an_answer(read, lesson):
    notebook = notebook_of(lesson)
    notebook.metadata["jupytext"] = {"formats": "ipynb,py:percent"}
    script = jupytext.writes(notebook, fmt="py:percent")
    assert script.startswith("# ---\n# jupyter:")
    assert read({f"{UNIT}.py": script})[0] is None
    noted = script.replace("\n# ---\n", f"\n# ---\n# {PROOF}\n", 1)
    assert read({f"{UNIT}.py": noted})[0].endswith(f"]\n\n# {PROOF}")
