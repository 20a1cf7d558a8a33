"""The last chapters of unit 10's lecture: which errors a network makes, and why."""

import manim as m
import numpy as np
from manim import DOWN, LEFT, UP, Create, FadeIn, Group, VGroup

import vocabulary as vo
from course_functions import solutions
from digit_reader import Layers, activations, mlp_forward, probabilities
from image_pieces import above, below, digit_map, reading
from vocabulary import ACTIVATION, FOCUS, INK, LOSS, MUTED
from vocabulary.motion import fly, in_turn, outline
from vocabulary.style import at
from vocabulary.text import Label, Number

mnist = solutions("unit10_mnist_dense")

# The lesson's invented lender: whether each loan defaulted, and whether that was predicted.
DEFAULTED, ALARMS = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [90, 5, 3, 2], axis=1)


def lender(scene: vo.Lecture) -> None:
    scene.chapter("The confusion matrix", ["confusion_matrix"], ["The confusion matrix"])
    matrix = mnist.confusion_matrix(ALARMS, DEFAULTED, 2)
    grid = vo.Grid(np.zeros((2, 2)), colour=MUTED, cell=(3.4, 2.4)).move_to(at(3.3, -0.1))
    loans = VGroup(
        *(m.Square(0.16, color=LOSS) if bad else m.Circle(0.07, ACTIVATION) for bad in DEFAULTED)
    )
    order = np.random.default_rng(0).permutation(len(loans))
    VGroup(*(loans[k] for k in order)).arrange_in_grid(10, 10, buff=0.24).move_to(at(-4.6, 0.3))
    loans.set_fill(opacity=1).set_stroke(width=0).set_z_index(1)
    right = mnist.accuracy(np.eye(2)[ALARMS], DEFAULTED)
    score = reading("accuracy:", Number(right, "lender accuracy", form=".0%", colour=FOCUS))
    with scene.saying(
        "Accuracy can hide things. An invented lender gets most of these loans right."
    ):
        scene.wipe()
        key = Label("a square is a default", LOSS, 26).next_to(loans, UP, 0.25)
        scene.play(FadeIn(loans, key, lag_ratio=0.01), run_time=1.5)
        scene.play(FadeIn(score.next_to(loans, DOWN, 0.35)))
    heads, numbers, piles = VGroup(), VGroup(), loans.copy()
    for k, name in enumerate(("repays", "defaults")):
        heads.add(above(grid.cell(0, k), f"predicted: {name}"))
        heads.add(Label(f"true:\n{name}", MUTED, 26).next_to(grid.cell(k, 0), LEFT, 0.2))
    for true, said in np.ndindex(2, 2):
        corner = grid.cell(true, said).get_corner(UP + LEFT)
        for n, k in enumerate(np.flatnonzero((true == DEFAULTED) & (said == ALARMS)).tolist()):
            piles[k].move_to(corner + 0.22 * at(1 + n % 10, -1.2 - n // 10))
        number = Number(matrix[true, said], "loans", (true, said), "d", size=40)
        numbers.add(number.move_to(corner + at(2.85, -1.2)))
    with scene.saying(
        "Sort them by truth and by prediction, and you see that it misses most defaults."
    ):
        scene.play(FadeIn(grid, heads), run_time=0.6)
        scene.play(m.Transform(loans.copy(), piles, lag_ratio=0.01), run_time=2.4)
        scene.play(FadeIn(numbers), Create(outline(grid.cell(1, 0), margin=0)))


def confusion(scene: vo.Lecture, trained: Layers, test_x: np.ndarray, truth: np.ndarray) -> None:
    logits = mlp_forward(trained, test_x)
    predicted = logits.argmax(axis=1)
    matrix = mnist.confusion_matrix(predicted, truth, 10)
    errors = matrix * (1 - np.eye(10))
    grid = vo.Grid(0 * matrix, "confusion", MUTED, "d", (0.72, 0.5), 22).move_to(at(2.7, -0.2))
    heads = VGroup(Label("predicted", MUTED, 26).move_to(at(2.7, 3.03)))
    heads.add(Label("true", MUTED, 26).move_to(at(-1.85, -0.2)))
    for k in range(10):
        heads.add(Label(str(k), INK, 24).next_to(grid.cell(0, k), UP, 0.08))
        heads.add(Label(str(k), INK, 24).next_to(grid.cell(k, 0), LEFT, 0.15))
    dropped = [0, 1, np.flatnonzero(predicted != truth)[0]]
    with scene.saying(
        "Now open the test set. Count each digit by what it is, and what it was read as."
    ):
        scene.wipe()
        scene.play(FadeIn(grid, heads), run_time=0.6)
        for n, k in enumerate(dropped, start=1):
            picture = digit_map(test_x[k], 1.6).move_to(at(-5.7, 3.8 - 1.85 * n))
            note = Label(f"{truth[k]} read as {predicted[k]}").next_to(picture)
            cell, rows = grid.cell(truth[k], predicted[k]), dropped[:n]
            scene.play(FadeIn(picture, note), run_time=0.6)
            parcel = picture.copy().set_z_index(4)
            scene.play(parcel.animate.scale(0.3).move_to(cell), run_time=0.9)
            scene.remove(parcel)
            cell.set_fill(vo.shade(ACTIVATION if truth[k] == predicted[k] else LOSS, 0.35))
            grid.set_values(mnist.confusion_matrix(predicted[rows], truth[rows], 10))
            grid.number(truth[k], predicted[k]).set_color(INK)
    score = Number(
        mnist.accuracy(logits, truth), "test accuracy", form=".1%", colour=FOCUS, size=48
    )
    with scene.saying("The right answers pile up on the diagonal."):
        scene.wipe(grid, heads, run_time=0.4)
        diagonal = VGroup(*grid.cells[::11])
        scene.play(diagonal.animate.set_fill(vo.shade(ACTIVATION, 0.35)), run_time=0.4)
        grid.numbers.set_color(INK)
        scene.play(grid.to(matrix), run_time=1.6)
        scene.play(
            FadeIn(score.move_to(at(-4.7, 2.2)), above(score, "test accuracy")), run_time=0.6
        )
    true, read = np.unravel_index(errors.argmax(), errors.shape)
    muddled = np.flatnonzero((truth == true) & (predicted == read))[:6]
    examples = Group(*(digit_map(test_x[k], 1.2) for k in muddled))
    examples.arrange_in_grid(cols=3, buff=0.1).move_to(at(-4.7, -0.4))
    with scene.saying(
        "The errors are not spread evenly. They gather on digits that share strokes."
    ):
        tinted = grid.cells.copy()
        for k in np.flatnonzero(1 - np.eye(10)).tolist():
            tinted[k].set_fill(vo.shade(LOSS, 0.8 * errors.flat[k] / errors.max()))
        scene.play(m.Transform(grid.cells, tinted))
        scene.play(Create(outline(cell := grid.cell(true, read), margin=0)), run_time=0.5)
        scene.play(
            in_turn(fly(cell, each) for each in examples),
            FadeIn(below(examples, f"{true} read as {read}", INK, 30)),
        )


def worst_errors(scene: vo.Lecture, trained: Layers, test_x: np.ndarray, truth: np.ndarray) -> None:
    scene.chapter("Looking at the errors", sections=["Looking at the errors"])
    probs = activations.softmax(mlp_forward(trained, test_x))
    predicted = probs.argmax(axis=1)
    worst, cards = np.argsort(probs[np.arange(len(truth)), truth])[:12], Group()
    for place, k in enumerate(worst):
        picture = digit_map(test_x[k], 1.9)
        true = Number(truth[k], "worst, true", (place,), "d")
        read = Number(predicted[k], "worst, read", (place,), "d", LOSS)
        cards.add(Group(picture, reading(true, "read as", read).next_to(picture, DOWN, 0.15)))
    with scene.saying("These are its worst errors. Some of them would puzzle you too."):
        scene.wipe()
        cards.arrange_in_grid(2, 6, buff=(0.3, 0.4)).move_to(at(0, 0.2))
        scene.play(in_turn((FadeIn(each, shift=0.2 * UP) for each in cards), 2))


def shifted_digit(scene: vo.Lecture, trained: Layers, image: np.ndarray, shift: int) -> None:
    picture = digit_map(image, 4.4).move_to(at(-4.2, 0.2))
    names = [str(k) for k in range(10)]
    bars = vo.Bars(
        probabilities(trained, image), "moved", names, width=7.4, height=3.6, form=".0%", size=22
    )
    with scene.saying("And move a clear digit a few pixels, and the network loses track of it."):
        scene.wipe()
        scene.play(FadeIn(picture, bars.move_to(at(2.8, 0.2))))
        for by in range(1, shift + 1):
            moved = np.roll(image, -by, axis=0)
            picture.paint(moved)
            scene.play(bars.to(probabilities(trained, moved)), run_time=0.8)
    window = vo.Window(picture, 5).place(2, 4)
    with scene.saying(
        "Each weight is tied to one pixel. A sliding filter is not: that comes next."
    ):
        scene.play(Create(window), run_time=0.6)
        for stop in ((3, 17), (11, 12), (19, 8)):
            scene.play(window.slide(*stop))
