"""Unpacks what released versions stored. See README.md."""

import json
import os
import tarfile
from pathlib import Path

import pytest

import gradkit

FIXTURES = Path(__file__).with_name("fixtures")


class Stored:
    """A fresh copy of one release's files, and what that release showed of them."""

    def __init__(self, commit, folder):
        with tarfile.open(FIXTURES / f"{commit}.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        self.folder = folder
        self.course = folder / "course"
        self.expected = json.loads((FIXTURES / f"{commit}.json").read_bytes())


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    return lambda commit: Stored(commit, tmp_path_factory.mktemp(commit))


@pytest.fixture(scope="module", autouse=True)
def commands_run_the_code_under_test():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(gradkit.__file__).resolve().parents[1]), os.pathsep)
        yield
