"""What a build writes, and how work moves between the site's cells and a kit's files."""

import io
import json
import zipfile

import pytest

from gradkit.course import open_course
from gradkit.kit.release import release
from gradkit.site.browser.bringing import bring
from gradkit.site.browser.work import Handout, Work
from gradkit.site.build import build_site
from gradkit.support.errors import GradkitError
from tests.conftest import make_dummy_course

SETUP, TRIPLE, NEGATE, WHY = (
    f"cell/unit1_scaling/{name}" for name in ("setup", "triple", "negate", "why_triple")
)
WORK = {
    SETUP: "import numpy as np\nimport math",
    TRIPLE: "def twice(x):\n    return x + x\n\n\ndef triple(x):\n    return twice(x) + x",
    NEGATE: "def negate(x):\n    return -(x",
    WHY: "First, é.\n\n# Then more.",
    "file/helpers.py": "ONE = 1\n",
}


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    release(make_dummy_course(folder / "course"), folder / "kit")
    return Handout(open_course(folder / "kit"))


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return data.getvalue()


def test_untouched_cells_make_the_kits_own_files(handout):
    assert Work(handout, {}).scripts == handout.scripts


def test_work_goes_to_files_and_back(handout):
    files = Work(handout, WORK).submission().files
    assert dict(bring(handout, files).texts) == WORK
    as_on_windows = {f"kit/exercises/{n}": d.replace(b"\n", b"\r\n") for n, d in files.items()}
    whole_kit = zipped(as_on_windows | {"kit/engine/other.py": "NOT_MINE = 1"})
    assert dict(bring(handout, {"kit.zip": whole_kit}).texts) == WORK


def test_an_untouched_kit_replaces_nothing(handout):
    files = {path.name: path.read_bytes() for path in handout.course.root.glob("exercises/unit*")}
    older = files["unit1_scaling.py"].replace(b"Minus each", b"Less each")
    assert len(files) == 4
    assert bring(handout, files | {"old/unit1_scaling.py": older}).texts == []


def test_a_notebooks_own_cells_stay_with_the_answer_before_them(handout):
    notebook = json.loads((handout.course.root / "exercises/unit1_scaling.ipynb").read_text())
    at = next(
        i for i, cell in enumerate(notebook["cells"]) if "def triple" in "".join(cell["source"])
    )
    notebook["cells"][at]["source"] = "def triple(x):\n    return THREE * x"
    notebook["cells"].insert(at + 2, {"cell_type": "code", "source": "THREE = 3"})
    brought = bring(handout, {"unit1_scaling.ipynb": json.dumps(notebook).encode()})
    assert brought.texts == [(TRIPLE, "def triple(x):\n    return THREE * x\n\n\nTHREE = 3")]


def test_a_helper_cell_beside_an_unwritten_answer_is_not_dropped(handout):
    script = handout.scripts["unit1_scaling.py"]
    brought = bring(handout, {"unit1_scaling.py": f"{script}\n# %%\nMINE = 3\n".encode()})
    assert "MINE = 3" in dict(brought.texts)[NEGATE]


def test_one_script_of_answers_is_shared_out(handout):
    script = (
        b"import math\ndef negate(x): return -x\n@cache\ndef tripled_totals(x, step): return 1\n"
    )
    assert dict(bring(handout, {"answers.py": script}).texts) == {
        NEGATE: "import math\ndef negate(x): return -x",
        "cell/unit2_totals/tripled_totals": "@cache\ndef tripled_totals(x, step): return 1",
    }


def test_definitions_are_found_as_the_grader_finds_them(handout):
    triple = 'def triple(x):\n    return 3 * x\n"""\ndef negate(x):\n    return "an old try"\n"""'
    negate = "negate = lambda x: -x"
    brought = bring(handout, {"answers.py": f"{triple}\n{negate}\n".encode()})
    assert dict(brought.texts) == {TRIPLE: triple, NEGATE: negate}


def test_what_cannot_be_brought_in_is_named(handout):
    brought = bring(handout, {"a.zip": b"no zip", "b.ipynb": b"{", "proof.pdf": b"%PDF"})
    assert brought.texts == []
    assert [name in "".join(brought.notes) for name in ("a.zip", "b.ipynb", "proof.pdf")] == [
        True
    ] * 3


def test_a_site_holds_only_its_assignments_and_keeps_those_it_had(dummy_course, gradkit, tmp_path):
    folder = tmp_path / "site"
    run = gradkit("site", folder, "--assignments", "first", cwd=dummy_course.root)
    assert "Units: unit1_scaling\n" in run.stdout, run.stderr
    assert not [p for p in folder.rglob("*.*") if b"_totals" in p.name.encode() + p.read_bytes()]
    (folder / "CNAME").write_text("the host's own file")
    record = build_site(dummy_course, folder, ["second"])
    assert record.assignments == ["first", "second"]
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert present == {*record.files, "site.json", "CNAME"}


def test_another_folder_is_refused(dummy_course):
    with pytest.raises(GradkitError, match="is not a site"):
        build_site(dummy_course, dummy_course.root)
