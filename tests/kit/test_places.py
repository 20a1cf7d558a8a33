"""A faulty line reaches the learner, in each form that `check` has."""

import json

SLIP = "y = x + 3\n    return y"


def line_in(text):
    return text.split("\n").index("    y = x + 3") + 1


def test_the_terminal_gives_the_verdict_and_then_the_line_of_the_answer_that_it_explains(kit):
    kit.answer("unit1_scaling.py", "triple", SLIP)
    kit.answer("unit1_scaling.py", "negate", "return +x")
    line = line_in((kit.exercises / "unit1_scaling.py").read_text())
    verdict, _, where = kit.run("check", "--report").stdout.partition("Where to look in triple")
    assert "Next: fix triple" in verdict
    assert f"unit1_scaling.py, line {line}:  y = x + 3" in where
    assert "Where to look in negate" not in verdict + where
    report = (kit.root / "report.html").read_text()
    assert "Check the operators on this line" in report
    assert "Check the signs on this line" in report


def test_json_has_the_place_in_a_notebook(kit):
    kit.answer("unit1_scaling.ipynb", "triple", SLIP)
    cells = json.loads((kit.exercises / "unit1_scaling.ipynb").read_text())["cells"]
    [(cell, code)] = [(n, c["source"]) for n, c in enumerate(cells, 1) if SLIP in c["source"]]
    [result] = json.loads(kit.run("check", "--json", "--only", "triple").stdout)["submissions"]
    place = {"file": "unit1_scaling.ipynb", "cell": cell, "line": line_in(code)}
    assert result["exercises"][0]["places"] == [place]


def test_a_notebook_shows_its_card_and_then_updates_it(kit):
    cells = [f"def triple(x):\n    {SLIP}", "from gradkit import check; check(triple)"]
    script = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.display_pub.publish = lambda data, update=False, **_: print(
    update, "the cell of `triple`, line 2" in data["text/plain"], "y = x + 3" in data["text/html"]
)
for cell in {cells!r}:
    shell.run_cell(cell, store_history=True)
"""
    assert kit.python("-c", script).stdout.splitlines() == ["False False False", "True True True"]
