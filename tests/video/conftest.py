"""Makes the vocabulary importable, and gives tests a small course of their own to render."""

import shutil

import pytest

from tests.video.lectures import COURSE

SETTINGS = """
title: Sums & <things>
units:
  - {id: unit01_adding, title: Adding, exercises: [{id: add}]}
  - {id: unit02_again, title: Again}
  - {id: unit03_unfilmed, title: Unfilmed}
"""
SCRIPT = """
from manim import FadeIn

from course_functions import solutions
from vocabulary import Lecture, Number


class Adding(Lecture):
    title = "Adding"

    def construct(self):
        self.chapter("Start")
        total = Number(solutions("unit01_adding").add(1, 2), "total", size=200)
        self.say("One <b>& two.", FadeIn(total), run_time=0.43)
        self.chapter("The sum", ["add"])
        self.say("It grows.", total.to(8), spoken="It grows to eight.", run_time=0.5)
"""


@pytest.fixture
def small_course(tmp_path, monkeypatch):
    """A course with one four-second lecture, as the working directory."""
    root = tmp_path / "course"
    animations = root / "animations"
    shutil.copytree(COURSE.root / "animations/vocabulary", animations / "vocabulary")
    (root / "solutions").mkdir()
    (root / "solutions/unit01_adding.py").write_text("def add(a, b):\n    return a + b\n")
    (root / "solutions/unit02_again.py").write_text("")
    (root / "course.yml").write_text(SETTINGS)
    shutil.copy(COURSE.root / "animations/course_functions.py", animations)
    (animations / "unit01_adding.py").write_text(SCRIPT)
    monkeypatch.chdir(root)
    return root
