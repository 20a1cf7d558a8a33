import subprocess
import sys

import pytest

from gradkit.course import find_course
from gradkit.video.catalogue import Catalogue, Chapter, Video, default_folder, write_manifest

CHAPTERS = (
    Chapter("Forward", 0, ("dense_forward",)),
    Chapter("The chain rule", 63.4),
    Chapter("Backward", 115, ("dense_backward", "dense_forward"), ("Through a dense layer",)),
)


@pytest.fixture
def folder(tmp_path):
    video = Video("unit04", "Backpropagation", 170, CHAPTERS, (), size=3)
    for name in video.files:
        (tmp_path / name).write_bytes(b"abc")
    write_manifest(video, tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("exercise", "section", "chapter"),
    [
        ("dense_forward", "", "Forward"),
        ("dense_forward", "through a dense layer", "Backward"),
        ("dense_backward", "The chain rule", "The chain rule"),
        ("dense_backward", "No such heading", "Backward"),
    ],
)
def test_finds_the_chapter(folder, exercise, section, chapter):
    assert Catalogue(folder).explaining(exercise, section).chapter == chapter


def test_link(folder):
    link = Catalogue(folder).explaining("dense_backward")
    assert (link.clock, link.url("/videos")) == ("1:55", "/videos/unit04.mp4#t=115")
    assert link.url() == (folder / "unit04.mp4").as_uri() + "#t=115"
    assert Catalogue(folder).explaining("softmax", "The chain rule") is None


@pytest.mark.parametrize("damaged", ["unit04.mp4", "unit04.video.json"])
def test_a_damaged_video_is_neither_linked_nor_shipped(folder, damaged):
    assert len(Catalogue(folder).files("unit04")) == 4
    (folder / damaged).write_bytes(b"{")
    assert Catalogue(folder).files("unit04") == []
    assert Catalogue(folder).explaining("dense_forward") is None


def test_bundled_course_renders_into_the_working_directory(tmp_path):
    assert default_folder(find_course(tmp_path)) == tmp_path / "videos"
    assert Catalogue(tmp_path / "videos").videos == {}


def test_catalogue_is_light():
    code = "import sys, gradkit.video.catalogue; print({'manim', 'jinja2', 'av'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
