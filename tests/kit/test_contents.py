"""What reaches learners: just what the course's units use."""

import shutil
import zipfile

import pytest

from gradkit.authoring.markers import unknown_markers
from gradkit.authoring.materials import materials_of
from gradkit.authoring.regions import stub_text
from gradkit.authoring.scripts import Scripts
from gradkit.authoring.stubs import stub_files
from gradkit.cli import main
from gradkit.course import open_course
from gradkit.integrations.nbgrader import export as nbgrader
from gradkit.kit.release import release
from gradkit.learner.submit import with_attachments
from gradkit.records.submission import Submission
from gradkit.source.written import ANSWER_PLACEHOLDER
from gradkit.support import layout
from gradkit.support.errors import GradkitError

LESSON = """
# %% [markdown]
# ![A plot](figures/plot.png) <img src="../pictures/top.svg"> ![Far](https://example.org/a.png)

# %%
import plotting

rows = open("data/heights.csv")
parts = [open(f"data/parts/{n}.txt") for n in range(2)]


def private():
    ### BEGIN SOLUTION
    import answers_helper

    return open("data/key.csv")
    ### END SOLUTION
"""
USED = {
    "solutions/plotting.py": "import colours\n",
    "solutions/colours.py": "RED = 1\n",
    "solutions/figures/plot.png": "a plot",
    "pictures/top.svg": "<svg/>",
    "data/heights.csv": "1,2",
    "data/parts/0.txt": "zero",
}
UNUSED = (
    *("solutions/draft.py", "solutions/answers_helper.py", "solutions/figures/exam.png"),
    *("data/key.csv", "data/exam.gz", "data/notes.md", "data/parts/labels.csv"),
    "autograder/checks/public/exam.py",
)


def add(course, files):
    for name, text in files.items():
        (course.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (course.root / name).open("a") as file:
            file.write(text)


@pytest.fixture
def rich(dummy_course):
    add(dummy_course, USED | dict.fromkeys(UNUSED, "CANARY = 1\n"))
    lesson = LESSON.replace("rows =", "def lab():\n    rows =").replace("parts =", "    parts =")
    add(dummy_course, {"solutions/unit2_totals.py": lesson})
    return dummy_course


def test_a_kit_holds_what_its_units_use_and_nothing_else(rich, tmp_path):
    release(rich, tmp_path / "kit", ["first"])
    early = set(zipfile.ZipFile(tmp_path / "kit.zip").namelist())
    assert not [name for name in early if "plot" in name or name.startswith("data/")]
    release(rich, tmp_path / "kit")
    with zipfile.ZipFile(tmp_path / "kit.zip") as packed:
        assert not [name for name in packed.namelist() if b"CANARY" in packed.read(name)]
    folder = tmp_path / "kit/exercises"
    for name in USED:
        assert (folder / name.removeprefix("solutions/")).read_text() == USED[name]
    assert 'src="pictures/top.svg"' in (folder / "unit2_totals.py").read_text()
    assert (tmp_path / "kit/data/heights.csv").is_file()
    packed = with_attachments(open_course(tmp_path / "kit"), Submission("ann", {}), folder)
    assert set(packed.attachments) == {"data/heights.csv", "data/parts/0.txt"}


def test_so_does_the_nbgrader_export(rich, tmp_path):
    nbgrader.write(rich, b"secret", tmp_path / "out", None)
    handed = [path for path in (tmp_path / "out/source").rglob("*") if path.is_file()]
    assert not [path for path in handed if b"CANARY = 1" in path.read_bytes()]
    for name in (each.removeprefix("solutions/") for each in USED):
        assert (tmp_path / "out/source/second" / name).is_file()
        assert not (tmp_path / "out/source/first" / name).exists()


def test_the_stock_course_hands_out_mnist_only_with_units_that_read_it(course):
    def data(unit):
        return set(materials_of(course, [*stub_files(course, [unit]).values()], []).data)

    assert data("unit01_neurons") == set()
    every = {path.relative_to(course.root).as_posix() for path in layout.data_files(course.root)}
    assert data("unit08_convolution") == every
    assert not list(Scripts(course).problems(Scripts(course).units))


@pytest.mark.parametrize(
    "line",
    [
        *("### BEGIN HIDDEN TESTS", "y = 3 * x  # SOLUTION", "y = 1 # SOLUTION NO PROMPT"),
        *("# begin solution", "#<solution>", "### START CODE HERE ###", "# Solution:"),
        *("# === BEGIN MARK SCHEME ===", '""" # BEGIN PROMPT', "### HASHED AUTOTEST f(1)"),
        *("# *****START OF YOUR CODE*****", "# STAFF ONLY", "# HIDDEN", "# BEGIN_SOLUTION"),
        *('# %% tags=["solution"]', "# solution-start", "## BEGIN ANSWER"),
    ],
)
def test_other_tools_markers_are_found(line):
    assert list(unknown_markers(f"# %%\nx = 1\n{line}\n")) == [(3, line)]


def test_ordinary_comments_are_no_markers():
    script = (
        "# %% [markdown]\n# ## Solutions\n# The solution of Ax = b.\n# %%\nHIDDEN = 64  # hidden\n"
        "def f():\n    ### BEGIN SOLUTION\n    return 1  # solution\n    ### END SOLUTION\n"
    )
    assert not list(unknown_markers(script))


@pytest.mark.parametrize("file", ["unit2_totals", "colours"])
def test_an_unknown_marker_stops_every_way_out(rich, tmp_path, monkeypatch, capsys, file):
    add(rich, {f"solutions/{file}.py": "### BEGIN HIDDEN TESTS\nKEY = 7\n### END HIDDEN TESTS\n"})
    with pytest.raises(GradkitError, match=f"{file}.py, line .*BEGIN HIDDEN TESTS"):
        release(rich, tmp_path / "kit")
    with pytest.raises(GradkitError, match="BEGIN HIDDEN TESTS"):
        nbgrader.write(rich, b"secret", tmp_path / "out", None)
    assert [path.name for path in tmp_path.iterdir()] == ["course"]
    monkeypatch.chdir(rich.root)
    assert main(["verify"]) == 1
    assert "BEGIN HIDDEN TESTS" in capsys.readouterr().out


def test_a_missing_figure_stops_the_release(rich, tmp_path):
    shutil.rmtree(rich.root / "pictures")
    with pytest.raises(GradkitError, match=r"pictures/top\.svg"):
        release(rich, tmp_path / "kit")


def test_cell_marks_count_without_their_space():
    region = "### BEGIN SOLUTION\n{}\n### END SOLUTION\n"
    script = f"#%% [markdown]\n{region.format('# Because.')}#%%\n{region.format('x = 1')}"
    assert stub_text(script) == f"#%% [markdown]\n# {ANSWER_PLACEHOLDER}\n#%%\n"
    assert list(unknown_markers('#%% tags=["solution"]\nx = 1'))
