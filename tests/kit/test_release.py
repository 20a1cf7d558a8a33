import json
import zipfile

import pytest

from gradkit.course import bundled_root, open_course
from gradkit.kit.release import release
from gradkit.learner.update import update
from gradkit.support import layout
from gradkit.support.errors import GradkitError


def with_deadline(course, due):
    path = course.root / "course.yml"
    path.write_text(path.read_text().replace("id: first,", f"id: first, due: '{due}',"))
    return open_course(course.root)


def test_a_subset_holds_nothing_of_later_units(dummy_course, tmp_path):
    release(dummy_course, tmp_path / "kit", ["first"])
    with zipfile.ZipFile(tmp_path / "kit.zip") as packed:
        names = [name for name in packed.namelist() if not name.startswith("engine/")]
        assert not [name for name in names if b"_totals" in name.encode() + packed.read(name)]
    assert list(open_course(tmp_path / "kit").points) == ["triple", "negate"]


def test_a_subset_brings_the_units_that_it_needs(dummy_course, tmp_path):
    manifest = release(dummy_course, tmp_path / "kit", ["second"])
    assert manifest.units == ["unit1_scaling", "unit2_totals"]


@pytest.mark.parametrize("way", ["update", "unzip", "same folder"])
def test_a_later_release_keeps_the_learners_work(dummy_course, kit_at, tmp_path, way):
    release(dummy_course, tmp_path / "kit", ["first"])
    kit = kit_at(tmp_path / "kit")
    kit.answer("unit1_scaling.py", "triple", "return x + x + x  # mine")
    mine = kit.work()["unit1_scaling.py"]
    source = dummy_course.root / "solutions/unit1_scaling.py"
    source.write_text(source.read_text().replace("Minus each", "The negative of each"))

    later = kit.root if way == "same folder" else tmp_path / "later"
    release(dummy_course, later)
    with zipfile.ZipFile(later.with_suffix(".zip")) as packed:
        assert not any(b"# mine" in packed.read(name) for name in packed.namelist())
        if way == "unzip":
            packed.extractall(kit.root)
    if way == "update":
        told = kit.run("update", later.with_suffix(".zip")).stdout
        assert "units are new: unit2_totals" in told and "revised unit1_scaling.py" in told
        assert "pip install" not in told

    assert list(kit.statuses().values()) == ["passed", "not_attempted", "not_attempted"]
    assert kit.work()["unit1_scaling.py"] == mine
    assert b"The negative of each" in kit.work()["unit1_scaling.ipynb"]
    assert "unit2_totals.py" in kit.work()


@pytest.mark.parametrize(
    ("due", "undated", "refusal"),
    [(None, False, "no deadline"), ("2999-01-01", True, "open until 2999-01-01")],
)
def test_solutions_wait_for_the_deadline(dummy_course, tmp_path, due, undated, refusal):
    course = with_deadline(dummy_course, due) if due else dummy_course
    with pytest.raises(GradkitError, match=refusal):
        release(course, tmp_path / "kit", solutions=["1"], undated=undated)
    assert not list(tmp_path.glob("kit*"))


def test_solutions_go_out_only_while_they_are_asked_for(dummy_course, tmp_path):
    course, kit = with_deadline(dummy_course, "2001-01-01"), tmp_path / "kit"
    release(course, kit, solutions=["scaling"])
    assert [path.name for path in kit.glob("course/solutions/*")] == ["unit1_scaling.py"]
    assert release(course, kit, ["first"]).assignments == ["first", "second"]
    assert not list(kit.glob("course/solutions/*"))


def test_other_peoples_files_are_never_released_over(dummy_course, tmp_path):
    with pytest.raises(GradkitError, match="not a learner kit"):
        release(dummy_course, dummy_course.root)
    (tmp_path / "kit.zip").write_text("holiday photos")
    with pytest.raises(GradkitError, match="in the way"):
        release(dummy_course, tmp_path / "kit")


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"title": "Pottery"}, "another course"),
        ({"built": "2001-01-01T00:00:00Z"}, "older"),
        ({"files": ["exercises/unit1_scaling.py"]}, "no release may write"),
        ({"files": ["course/../exercises/unit1_scaling.py"]}, "no release may write"),
        ({"files": ["course/missing"]}, "damaged"),
    ],
)
def test_update_refuses_the_wrong_zip(kit, tmp_path, change, refusal):
    manifest = json.loads((kit.root / "course/release.json").read_text())
    with zipfile.ZipFile(tmp_path / "wrong.zip", "w") as packed:
        packed.writestr("course/release.json", json.dumps({**manifest, "files": [], **change}))
    with pytest.raises(GradkitError, match=refusal):
        update(open_course(kit.root), tmp_path / "wrong.zip")


@pytest.mark.parametrize(("name", "refusal"), [("absent.zip", "no file"), (".", "is a folder")])
def test_update_needs_a_file(kit, tmp_path, name, refusal):
    with pytest.raises(GradkitError, match=refusal):
        update(open_course(kit.root), tmp_path / name)


def test_new_makes_an_editable_course_and_overwrites_nothing(gradkit, tmp_path):
    assert gradkit("new", "mine", cwd=tmp_path).returncode == 0
    assert open_course(tmp_path / "mine").is_editable
    copied, originals = map(layout.course_files, (tmp_path / "mine", bundled_root()))
    assert [path.name for path in copied] == [path.name for path in originals]
    assert "not an empty folder" in gradkit("new", "mine", cwd=tmp_path).stderr
