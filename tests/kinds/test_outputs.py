"""A cell's saved output is a written answer."""

import base64
import io

import nbformat
import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_output

from gradkit.authoring.notebooks import notebook_of
from gradkit.dashboard.formulas import with_formulas
from gradkit.intake.documents import look_through
from gradkit.records.submission import Submission
from gradkit.source.outputs import NO_OUTPUT

PLOT = "A plot that staff mark"


def png():
    figure, saved = Figure((3, 2)), io.BytesIO()
    figure.subplots().plot([0, 1, 4])
    figure.savefig(saved)
    return saved.getvalue()


def seen_by_staff(example, work):
    files = (
        {"lesson.py": work} if isinstance(work, str) else {"lesson.ipynb": nbformat.writes(work)}
    )
    sent = Submission("ann", {name: text.encode() for name, text in files.items()})
    looked = look_through(example.course, sent, "hw")
    return looked.reading.written.get("curve", ""), looked.submission.attachments


def test_staff_see_the_picture_the_text_and_the_code(example):
    notebook, picture = notebook_of(example(PLOT).stub), png()
    data = {"image/png": base64.encodebytes(picture).decode(), "text/plain": "<Figure>"}
    added = new_code_cell("plt.plot(x)", outputs=[new_output("display_data", data)])
    added.outputs.append(new_output("stream", name="stdout", text="``` loss 0.25\n"))
    notebook.cells.insert(2, added)
    notebook.cells.append(new_code_cell("later = 1"))
    text, attached = seen_by_staff(example(PLOT), notebook)
    ((name, kept),) = attached.items()
    assert kept == picture and name in text
    assert "````\n``` loss 0.25\n````" in text and "plt.plot(x)" in text and "later" not in text
    assert "<pre>``` loss 0.25</pre>" in with_formulas(text)


def test_without_its_heading_staff_are_sent_to_the_notebook(example):
    notebook = notebook_of(example(PLOT).solution)
    del notebook.cells[0]
    assert "Look for the output in lesson.ipynb" in seen_by_staff(example(PLOT), notebook)[0]


def test_a_crash_is_shown_too(example):
    notebook = notebook_of(example(PLOT).solution)
    notebook.cells[1].outputs = [new_output("error", ename="NameError", evalue="x", traceback=[])]
    assert "NameError: x" in seen_by_staff(example(PLOT), notebook)[0]


@pytest.mark.parametrize("form", [str, notebook_of])
def test_code_without_output_is_marked_and_only_the_stub_is_blank(example, form):
    text, _ = seen_by_staff(example(PLOT), form(example(PLOT).solution))
    assert NO_OUTPUT in text and "np.tanh(x)" in text
    assert seen_by_staff(example(PLOT), form(example(PLOT).stub))[0] == ""
