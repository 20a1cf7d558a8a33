"""The vocabulary, and that the fast painter draws it as Manim's own camera does."""

import ast

import numpy as np
import pytest
from manim import DOWN, Create, FadeIn, Group, Line, Square, Transform

import vocabulary as vo
from gradkit.video.camera import ImageCamera
from gradkit.video.painter import Painter
from gradkit.video.playback import perform, staged
from gradkit.video.quality import Quality
from gradkit.video.rehearsal import rehearse
from tests.video.lectures import COURSE, assert_numbers
from vocabulary.text import written

IMAGE = np.arange(9.0).reshape(3, 3) - 2
RESULT = np.array([[1.0, -2.0], [3.0, 4.0]])


class Tour(vo.Lecture):
    """Uses every part of the vocabulary."""

    def construct(self):
        self.chapter("Grids")
        grid = vo.Grid(IMAGE, "image", form="d", cell=0.6, full=6, pad=1).move_to(vo.at(-4.5, 1))
        out = vo.Grid(RESULT, "out", form=".1f", full=4, blank=True).move_to(vo.at(-1, 1))
        picture = vo.Picture(IMAGE, 2).move_to(vo.at(2, 1))
        window, lens = vo.Window(grid, 3, stride=2), vo.Window(picture, 2)
        network = vo.Network([784, 3], 2, 4, most=8).move_to(vo.at(5.5, 0))
        network.set_values(0, np.linspace(0, 1, 784))
        network.set_weights(0, np.random.default_rng(0).normal(size=(784, 3)))
        self.play(FadeIn(Group(grid, out, picture, window, lens, network)))
        self.play(window.slide(1, 1), lens.slide(0, 1), out.reveal(1, 1, window))
        self.landed = window.get_center() - grid.cell(3, 3).get_center()
        self.say("Grids.", vo.in_turn(out.reveal(0, c) for c in (0, 1)), grid.to(-IMAGE))
        self.wipe()
        plot = vo.Plot((-2, 2), (-1, 3), x_label="x", y_label=vo.Formula("sqrt(y)/2"))
        plot.move_to(vo.at(-3.5, 0.3))
        xs = np.linspace(-3, 3, 13)
        bins = plot.histogram([-2, -1, 0], [1, 2], vo.BIAS)
        bars = vo.Bars([0.5, -0.25], "bars", ["a", "b"], span=(-1, 1)).move_to(vo.at(3, 0))
        marks = plot.scatter(xs[4:9], xs[4:9], vo.WEIGHT, square=True)
        key = vo.legend({"curve": vo.INK}).next_to(plot, DOWN, 0.1)
        self.play(FadeIn(Group(plot.heat(IMAGE), plot, bins, bars, marks, key)))
        taller = Transform(bins, plot.histogram([-2, -1, 0], [2, 0.5]))
        self.say("Charts.", Create(plot.curve(xs, xs**2)), taller, bars.to([-0.5, 1]))


def test_tour_is_faultless_and_records_its_numbers():
    rehearsal = rehearse(Tour)
    assert rehearsal.faults == []
    assert rehearsal.scene.landed == pytest.approx([0, 0, 0])
    before = {"image": IMAGE, "out": RESULT, "bars": [0.5, -0.25]}
    assert_numbers(rehearsal.scene, before, {"image": -IMAGE, "bars": [-0.5, 1]})
    revealed = {shown.position for shown in rehearsal.scene.shown if shown.quantity == "out"}
    assert revealed == {(1, 1), (0, 0), (0, 1)}


class Reordered(vo.Lecture):
    def construct(self):
        below, above = (Square(color=c, fill_opacity=1) for c in (vo.LOSS, vo.BIAS))
        self.add(below, above.shift(DOWN)).wait(0.2)
        self.bring_to_front(below).wait(0.2)
        self.remove(below).wait(0.2)


@pytest.mark.parametrize("lecture", [Tour, Reordered])
def test_repainting_matches_a_full_redraw_in_every_frame(lecture):
    with staged(lecture, Quality(480, 270, 5)) as scene:
        painter, stock = Painter(scene.camera), ImageCamera(background_color=vo.BACKGROUND)
        errors = []

        def compare(scene, frames):
            before = scene.camera.pixel_array.copy()
            rows = painter.paint(scene.mobjects)
            ours = scene.camera.pixel_array
            assert set(np.flatnonzero((before != ours).any(axis=(1, 2)))) <= set(rows)
            stock.reset().capture_mobjects(scene.mobjects)
            errors.append(np.abs(ours.astype(int) - stock.pixel_array).max())

        scene.renderer.on_frames = compare
        perform(scene)
    assert len(errors) >= 3
    assert max(errors) <= 6  # of 255: clipping shifts the smoothing of an edge very slightly


def test_picture_has_its_pixels_the_right_way_up():
    camera = ImageCamera(pixel_width=160, pixel_height=90)
    camera.capture_mobject(vo.Picture([[1, 0], [-1, 0]], 8, vo.WEIGHT))
    top_left, top_right, bottom_left = camera.pixel_array[[20, 20, 70], [60, 100, 60], :3]
    colours = ["#" + bytes(pixel).hex().upper() for pixel in (top_left, top_right, bottom_left)]
    assert colours == [vo.WEIGHT, vo.style.BAND, vo.NEGATIVE]


@pytest.mark.parametrize(("backward", "xs"), [(False, [0, 2.9]), (True, [10, 7.1])])
def test_a_spark_sets_off_from_its_end_of_each_line(backward, xs):
    animation = vo.pulse([Line(vo.at(0, y), vo.at(10, y)) for y in (0, 1)], vo.INK, backward)
    animation.begin()
    animation.interpolate(0.2)
    ends = [[each[0], each[-1]] for each in animation.mobject.get_subpaths()]
    np.testing.assert_allclose(ends, [[vo.at(x, y) for x in xs] for y in (0, 1)])


def test_curve_is_cut_off_at_the_axes():
    plot = vo.Plot((0, 1), (0, 1))
    curve = plot.curve([-1, 0.5, 2, 3], [0.5, 0.5, 2, np.inf])
    assert curve.points[[0, -1]] == pytest.approx(plot.point([0, 1], [0.5, 1]), abs=1e-5)


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (-0.001, ".2f", "0.00"),
        (-1.5, ".1f", "−1.5"),
        (3e6, ",d", "3,000,000"),
        (np.nan, "d", "nan"),
    ],
)
def test_number_text(value, form, text):
    assert written(value, form) == vo.Number(value, "n", form=form).text == text


def test_label_is_never_markup():
    assert vo.Label('#panic("x") $y$ \\').width > vo.Label("x").width


def test_vocabulary_imports_no_answer():
    imported = set()
    for path in (COURSE.root / "animations/vocabulary").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                imported.add(node.module)
            elif isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
    course = {path.stem for path in COURSE.root.glob("[as]*/*.py")} | {"gradkit.content"}
    assert "manim" in imported
    assert not imported & course
