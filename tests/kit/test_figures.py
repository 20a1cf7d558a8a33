import base64
import io
import re

import jupytext
import nbformat
import pytest
from PIL import Image

from gradkit.authoring.notebooks import notebook_of
from gradkit.authoring.stubs import stub_files
from gradkit.figures import store
from gradkit.figures.listing import entries_of
from gradkit.figures.notebooks import illustrate
from gradkit.figures.store import Figure, figures_of
from gradkit.intake.documents import look_through
from gradkit.kit.release import release
from gradkit.records.submission import Submission
from gradkit.support.errors import GradkitError
from gradkit.video.sources import Fingerprints

LAB = """
# %% [markdown]
# ## Lines
#
# They rise.
#
# ## After

# %%
def lab_line():
    import matplotlib.pyplot as plt

    with open(__file__ + ".runs", "a") as log:
        log.write("x")
    plt.plot([0, 1], color="red")
"""
LISTED = "- {lab: lab_line, section: Lines, caption: A line., alt: 'It [really] rises.'}\n"
UNIT = "unit1_scaling"


@pytest.fixture
def illustrated(dummy_course, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path / "cache")
    with (dummy_course.root / f"solutions/{UNIT}.py").open("a") as file:
        file.write(LAB)
    (dummy_course.root / "animations/figures").mkdir(parents=True)
    list_figures(dummy_course, LISTED)
    return dummy_course


def list_figures(course, text):
    (course.root / f"animations/figures/{UNIT}.yml").write_text(text)


def test_a_released_notebook_holds_its_figure(illustrated, tmp_path):
    release(illustrated, tmp_path / "kit")
    notebook = nbformat.read(tmp_path / f"kit/exercises/{UNIT}.ipynb", 4)
    nbformat.validate(notebook)
    (cell,) = [each for each in notebook.cells if each.get("attachments")]
    shown = r"![It \[really\] rises.](attachment:figure-1.png)<br>*A line.* <!-- lesson figure -->"
    assert cell.source == f"## Lines\n\nThey rise.\n\n{shown}\n\n## After"
    picture = Image.open(
        io.BytesIO(base64.b64decode(cell.attachments["figure-1.png"]["image/png"]))
    )
    colours = [colour for _, colour in picture.convert("RGB").getcolors()]
    assert any(red > 240 and green < 20 for red, green, _ in colours)


def test_a_figure_is_drawn_again_only_when_its_code_changes(illustrated):
    script = illustrated.root / f"solutions/{UNIT}.py"
    for old, new, runs in [("", "", 1), ("They rise", "They climb", 1), ('"red"', '"blue"', 2)]:
        script.write_text(script.read_text().replace(old, new))
        assert len(figures_of(illustrated, [UNIT], with_labs=True)) == 2
        assert script.with_suffix(".py.runs").stat().st_size == runs


def test_without_manim_a_lab_takes_the_place_of_a_still(illustrated, monkeypatch):
    monkeypatch.setattr(store, "_has_manim", lambda: False)
    (illustrated.root / f"animations/{UNIT}.py").write_text("import manim")
    list_figures(illustrated, LISTED + "- {still: Look, section: Lines, alt: A still.}")
    assert [each.caption for each in figures_of(illustrated, [UNIT])] == ["A line."]


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ("- {lab: lab_line, section: Lines}", "missing required field `alt`"),
        ("- {lab: lab_line, still: Look, alt: A.}", "exactly one of"),
        ("- {lab: lab_line, section: Curves, alt: A.}", 'no heading "Curves"'),
        ("- {lab: lab_curve, section: Lines, alt: A.}", "no function `lab_curve`"),
        ("- {drawing: curve, section: Lines, alt: A.}", "needs .*unit1_scaling.py"),
        ("- [", "unit1_scaling.yml"),
    ],
)
def test_a_faulty_list_is_named(illustrated, listed, message):
    list_figures(illustrated, listed)
    with pytest.raises(GradkitError, match=message):
        figures_of(illustrated, [UNIT])


def test_a_list_of_figures_or_an_explorer_renders_no_video_again(illustrated):
    (illustrated.root / f"animations/{UNIT}.py").write_text("import manim")
    before = Fingerprints(illustrated).of(UNIT, ())
    list_figures(illustrated, "")
    (illustrated.root / "animations/explorers").mkdir()
    for name in ("line.py", "line.js"):
        (illustrated.root / "animations/explorers" / name).write_text("x = 1")
    assert Fingerprints(illustrated).of(UNIT, ()) == before


def test_every_real_lesson_has_figures_with_or_without_manim(course):
    scripts = {path.stem: text for path, text in stub_files(course).items()}
    for unit in course.settings.units:
        entries, notebook = entries_of(course, unit.id), notebook_of(scripts[unit.id])
        labs = re.findall(r"^def (lab_\w+)", scripts[unit.id], re.MULTILINE)
        assert sorted(each.lab for each in entries if each.lab) == sorted(labs)
        placed = [each for each in entries if each.section]
        assert any(not each.still for each in placed), unit.id
        illustrate(notebook, [Figure(unit.id, b"png", e.alt, e.caption, e.section) for e in placed])
        assert sum(len(cell.get("attachments", ())) for cell in notebook.cells) == len(placed)
        notebook.metadata = {"jupytext": {"notebook_metadata_filter": "-all"}}
        for suffix, text in {
            "ipynb": nbformat.writes(notebook),
            "py": jupytext.writes(notebook, "py:percent"),
        }.items():
            handed_in = Submission("learner", {f"{unit.id}.{suffix}": text.encode()})
            looked = look_through(course, handed_in, "")
            assert not looked.submission.attachments
            assert not looked.reading.written.keys() & {each.id for each in unit.written}


def test_stills_come_from_the_lecture(course):
    figures = {each.section: each for each in figures_of(course, ["unit09_pooling"])}
    assert figures["Max pooling"].alt.startswith("A table of 4 by 4")
    picture = Image.open(io.BytesIO(figures["Max pooling"].image)).convert("RGB")
    assert max(picture.getpixel((0, 0))) < 40 and picture.width > 800
    assert any(red > 200 and blue < 100 for _, (red, _, blue) in picture.getcolors())
