"""A kit keeps work that was done in the wrong place, and hands in all that the work needs."""

import tomllib
import zipfile

import pytest

from gradkit.kit import release as releasing
from gradkit.learner import update
from gradkit.records.manifest import Versions

UNIT = "unit1_scaling.py"


@pytest.mark.parametrize("copied", [True, False])
def test_an_answer_in_the_stubs_folder_counts_and_outlives_an_update(kit, released, copied):
    stub, own = kit.root / "course/stubs" / UNIT, kit.exercises / UNIT
    original = stub.read_text()
    answered = original.replace("raise NotImplementedError", "return 3 * x", 1)
    stub.write_text(answered)
    if copied:
        own.write_text(answered)
    assert kit.statuses()["triple"] == "passed"
    assert "no longer the stub" in kit.run("reset", "triple").stderr
    stub.write_text(answered + "# a later thought\n")
    assert "Move what you want to keep" in kit.run("check").stderr
    assert kit.run("update", released.with_name("kit.zip")).returncode == 0
    assert (stub.read_text(), own.read_text()) == (original, answered)
    [copy] = kit.exercises.glob(f".replaced/*/{UNIT}")
    assert "a later thought" in copy.read_text()


def test_submit_packs_every_helper_and_document(kit):
    needed = {
        "aide\u0301.py": "import importlib\nimportlib.import_module('loaded')",
        "loaded.py": "",
        "tools/__init__.py": "from .base import K",
        "tools/base.py": "K = 3",
        "tools/extra.py": "",
        "proof.pdf": "%PDF-",
        "tables/k.csv": "3",
    }
    for name, text in {**needed, "scratch.py": "", "old.zip": ""}.items():
        (kit.exercises / name).parent.mkdir(exist_ok=True)
        (kit.exercises / name).write_text(text)
    kit.answer(UNIT, "triple", "import aidé\n    from tools import (\n        extra,\n    )")
    assert "zips or would take the whole past 19 MB: old.zip" in kit.run("submit", "first").stdout
    with zipfile.ZipFile(kit.root / "first-submission.zip") as packed:
        assert set(packed.namelist()) == {*needed, UNIT, "gradkit-submission.json"}


def test_numpy_is_pinned_and_other_versions_are_pointed_out(kit):
    needs = tomllib.loads((kit.root / "pyproject.toml").read_text())["project"]["dependencies"]
    assert any(line.startswith(f"numpy=={Versions.here().numpy}.*") for line in needs)
    assert "graded with" not in kit.run("check").stderr
    (kit.root / "course/versions.json").write_text('{"python": "3.99", "numpy": "9.1"}')
    assert "graded with Python 3.99 and NumPy 9.1" in kit.run("check").stderr


def test_a_killed_first_release_can_be_run_again(dummy_course, tmp_path, monkeypatch, kit_at):
    write = update.write_whole

    def killed(path, data):
        write(path, data)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(update, "write_whole", killed)
        releasing.release(dummy_course, tmp_path / "kit")
    releasing.release(dummy_course, tmp_path / "kit")
    assert set(kit_at(tmp_path / "kit").statuses().values()) == {"not_attempted"}
