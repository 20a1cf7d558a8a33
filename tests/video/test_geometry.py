"""Every lecture's layout and pacing, and proof that each kind of fault is found."""

import pytest
from manim import DOWN, RIGHT, FadeIn, Square, Transform

from gradkit.video.rehearsal import rehearse
from tests.video.lectures import COURSE, SCRIPTS, assert_numbers, rehearsal
from vocabulary import Formula, Label, Lecture, Number


@pytest.mark.parametrize("unit_id", SCRIPTS)
def test_lecture_has_no_fault(unit_id):
    assert rehearsal(unit_id).lecture_faults(COURSE.unit_of) == []


def run(construct, **attributes):
    return rehearse(type("Trial", (Lecture,), {"construct": construct, **attributes}))


def showing(*mobjects):
    return run(lambda scene: scene.say("Look.", FadeIn(*mobjects)))


@pytest.mark.parametrize(
    ("picture", "fault"),
    [
        (lambda: [Square().shift(6.5 * RIGHT)], "off the frame: Square"),
        (lambda: [Square().shift(2.5 * DOWN)], "off the stage"),
        (lambda: [Label("one"), Number(2, "two").shift(0.3 * RIGHT)], "text overlaps: 'one'"),
        (lambda: [Formula("x^2"), Formula("x^2")], "text overlaps"),
        (lambda: [Label("tiny", size=17)], "too small to read at 720p (17 px)"),
        (lambda: [Formula("x + y", size=30).scale(0.5)], "too small to read at 720p (15 px)"),
    ],
)
def test_layout_fault_is_found(picture, fault):
    [found] = showing(*picture()).faults
    assert fault in found


def test_terms_of_one_formula_and_hidden_text_may_overlap():
    assert showing(Formula("({{a:top}} + b)/{{c:bottom}}"), Label("gone").fade(1)).faults == []


def test_hurried_caption_is_found():
    def construct(scene):
        scene._seconds_for = lambda *_: 0
        scene.say("This sentence is far too long to be read in just one second.")

    [found] = run(construct).faults
    assert "too brief to read" in found


@pytest.mark.parametrize(("seconds", "clock"), [(119, "1:59"), (241, "4:01")])
def test_wrong_length_late_chapter_and_unknown_exercise_are_found(seconds, clock):
    def construct(scene):
        scene.wait(seconds)
        scene.chapter("Late", ["sigmoid", "sigmoyd"])

    assert run(construct).lecture_faults(COURSE.unit_of) == [
        f"lasts {clock}, not 2:00 to 4:00",
        "does not begin with a chapter",
        "explains unknown exercise 'sigmoyd'",
    ]


def test_numbers_are_compared_as_they_read_on_screen():
    def construct(scene):
        number = Number(0.126, "p", (1,))
        scene.play(FadeIn(number))
        scene.play(Transform(number, Number(-0.5, "p", (1,), ".0%")))

    scene, first, second = run(construct).scene, {"p": [9, 0.126]}, {"p": [9, -0.5]}
    assert_numbers(scene, first, second)
    for states, complaint in [
        ([{"p": [9, 0.124]}, second], "is none of"),
        ([{"p": [0.126, 9]}, second], "is none of"),
        ([first], "is none of"),
        ([first, second, {"p": [9, 7]}], "never showed"),
        ([{"q": 1}], "no expected value"),
    ]:
        with pytest.raises(AssertionError, match=complaint):
            assert_numbers(scene, *states)
