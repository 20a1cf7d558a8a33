"""Vectorised layers on the lesson's worked examples, and a real digit through the trained CNN."""

from itertools import combinations
from typing import Any

import manim as m
import numpy as np
from manim import LEFT, RIGHT, UP, Create, FadeIn, FadeOut, Group, VGroup

import vocabulary as vo
from cnn_diagram import STAGES, Diagram, Trace, activations, cnn
from course_functions import solutions
from image_pieces import (
    Map,
    above,
    arrow,
    count,
    digit_map,
    load_mnist,
    reading,
    scan,
    whole_numbers,
)
from vocabulary import ACTIVATION, FOCUS, GRADIENT, LARGE, LOSS, MUTED, WEIGHT, Window
from vocabulary.motion import fly, in_turn, outline
from vocabulary.style import at
from vocabulary.text import Formula, Label, Number, maths, row

accuracy = solutions("unit10_mnist_dense").accuracy
gradient_step = solutions("unit05_optimisation").gradient_step
train_cnn = solutions("fast_cnn").train_cnn  # the same training as unit 11's, for a quicker render


class MnistCnn(vo.Lecture):
    title = "MNIST with a CNN"
    x, w = np.arange(1.0, 10).reshape(3, 3), np.array([[1.0, 0], [0, 2]])
    pool_x = np.array([[1.0, 1, 2, 4], [5, 6, 7, 8], [3, 2, 1, 0], [1, 2, 3, 4]])
    seed, examples = 0, 60_000
    shown_digit = 0  # of the test set
    lr = 0.003  # of the single step on the doubtful digit

    def construct(self) -> None:
        rng = np.random.default_rng(self.seed)
        self.images, self.labels = load_mnist("train", self.examples)
        self.test_images, self.truth = load_mnist("test")
        self.digit = self.test_images[self.shown_digit]
        self.start = cnn.init_cnn(rng)
        self.params = train_cnn(self.start, self.images, self.labels, rng)
        self.loops()
        self.rows_to_image(*self.windows_as_rows())
        self.corners()
        self.backward(self.forward())
        self.filters()
        self.weights_and_work()
        self.small_filters()
        self.beyond()

    def loops(self) -> None:
        sections = ["Windows as rows", "Convolution as a matrix product"]
        self.chapter("Windows as rows", ["im2col", "fast_conv_forward"], sections)
        w = self.params["conv1_w"]
        z = cnn.fast_conv_forward(self.digit[None], w, self.params["conv1_b"])[0, 0]
        picture = digit_map(self.digit, 4.2).move_to(at(-3.2, 0.7))
        out = Map(activations.relu(z), 3.6, blank=True).move_to(at(3.2, 0.7))
        window, trips = Window(picture, w.shape[-1]), count(0, "trips", FOCUS)
        tally = reading(trips, "trips for one map of one image").move_to(at(0, -2.2))
        trips.edge = RIGHT
        with self.saying("A loop visits one window at a time, and Python charges for every trip."):
            self.play(FadeIn(picture, out, window, tally, arrow(picture, out)))
            self.play(scan([window], [out], 3), trips.to(z.size, run_time=3, rate_func=m.linear))

    def windows_as_rows(self) -> tuple[vo.Grid, vo.Grid, vo.Grid, vo.Grid]:
        x, w = self.x[None, None], self.w[None, None]
        cols, z = cnn.im2col(x, *self.w.shape), cnn.fast_conv_forward(x, w, np.zeros(1))[0, 0]
        image = whole_numbers(self.x, "x", cell=0.8).move_to(at(-5.4, 0.9))
        table = whole_numbers(cols, "table", cell=0.8, blank=True).move_to(at(-1.3, 0.9))
        column = whole_numbers(w.reshape(-1, 1), "column", WEIGHT, 0.8, blank=True)
        result = whole_numbers(z.reshape(-1, 1), "products", cell=0.8, blank=True)
        kernel = whole_numbers(self.w, "w", WEIGHT, 0.7).move_to(at(1.4, -1.9))
        out = whole_numbers(z, "z", cell=0.8, blank=True).move_to(at(5.6, 0.9))
        column.move_to(at(1.4, 0.9))
        result.move_to(at(3, 0.9))
        window, line = Window(image, self.w.shape), Window(table, (1, table.columns))
        names = above(image, "image"), maths("{{X:x}}").next_to(table, UP, 0.2)
        with self.saying(
            "Instead, copy every window into a row of one table. This is im2col.",
            "Instead, copy every window into a row of one table. This is image to column.",
        ):
            self.wipe()
            self.play(FadeIn(image, table, window, line, *names))
            for k, stop in enumerate(np.ndindex(z.shape)):
                self.play(window.slide(*stop), line.slide(k, 0), run_time=0.4)
                cells = enumerate(window.covered(*stop))
                self.play(*(table.reveal(k, j, cell) for j, cell in cells), run_time=0.8)
        with self.saying("Stand the filter up as a column, in the same order."):
            name = Label("filter", WEIGHT, 26).next_to(kernel, LEFT)
            self.symbol = maths("{{tilde(W):w}}").next_to(column, UP, 0.2)
            self.play(FadeOut(window, line), FadeIn(kernel, column, name, self.symbol))
            self.play(in_turn(column.reveal(k, 0, cell) for k, cell in enumerate(kernel.cells)))
        signs = Formula("dot").move_to(at(0.65, 0.9)), Formula("=").move_to(at(2.2, 0.9))
        rule = maths("Z = {{X:x}} {{tilde(W):w}} + {{b:b}}", LARGE).move_to(at(4.8, -1.9))
        with self.saying(
            "One matrix product now does every window. Fold it, and there is the map."
        ):
            self.play(FadeIn(*signs, result, Formula("Z").next_to(result, UP, 0.2)), run_time=0.5)
            self.play(*(result.reveal(k, 0, line.covered(k, 0)) for k in range(z.size)))
            self.play(FadeIn(out, arrow(result, out), rule), run_time=0.5)
            stops = zip(np.ndindex(z.shape), result.cells, strict=True)
            self.play(in_turn(out.reveal(i, j, cell) for (i, j), cell in stops))
        return image, table, column, result

    def rows_to_image(self, *places: vo.Grid) -> None:
        sections = ["Rows back to images", "The convolution's backward pass"]
        self.chapter("Rows back to images", ["col2im", "fast_conv_backward"], sections)
        image, table, column, result = places
        d = np.ones_like(result.values)
        dcols = solutions("unit04_backprop").dense_backward(d, table.values, column.values)[0]
        delta = whole_numbers(d, "d", GRADIENT, 0.8).move_to(result)
        dtable = whole_numbers(dcols, "dtable", GRADIENT, 0.8, blank=True).move_to(table)
        dx = whole_numbers(0 * self.x, "dx", GRADIENT, 0.8, full=dcols.sum() / 3).move_to(image)
        rules = [
            maths("{{(partial L)/(partial X):d}} = {{D:d}} {{tilde(W)^top:w}}", 34),
            maths("{{(partial L)/(partial tilde(W)):d}} = {{X^top:x}} {{D:d}}", 34),
        ]
        VGroup(*rules).arrange(RIGHT, buff=1.2).shift(at(-1.3, -1.8) - rules[0].get_center())
        with self.saying(
            "Going back, it is just a dense layer. Each row of the table gets a gradient."
        ):
            self.wipe(column, self.symbol)
            self.play(FadeIn(delta, maths("{{D:d}}").next_to(delta, UP, 0.2), shift=LEFT))
            names = above(dtable, "the table's gradient"), above(dx, "the image's gradient")
            self.play(FadeIn(dtable, dx, *names), run_time=0.6)
            shares = (dtable.reveal(k, j, column.cell(j, 0)) for k, j in np.ndindex(dcols.shape))
            self.play(in_turn(shares, 2.2, 0.1))
            self.play(FadeIn(*rules))
        window, line = Window(dx, self.w.shape), Window(dtable, (1, dtable.columns))
        with self.saying(
            "Then col2im adds each row back onto its window. Overlaps add up.",
            "Then column to image adds each row back onto its window. Overlaps add up.",
        ):
            for k, stop in enumerate(np.ndindex(*(np.subtract(self.x.shape, self.w.shape) + 1))):
                self.play(window.slide(*stop), line.slide(k, 0), run_time=0.4)
                so_far = dcols * (np.arange(len(dcols)) <= k)[:, None]
                total = cnn.col2im(so_far, (1, 1, *self.x.shape), *self.w.shape)
                parcels = (
                    FadeOut(dtable.number(k, j).copy(), target_position=cell)
                    for j, cell in enumerate(window.covered(*stop))
                )
                self.play(*parcels, dx.to(total), run_time=0.8)

    def corners(self) -> None:
        sections = ["Pooling without loops", "The pool's backward pass"]
        self.chapter("Pooling without loops", ["fast_pool_forward", "fast_pool_backward"], sections)
        x = self.pool_x
        pooled = cnn.fast_pool_forward(x[None, None])
        wins = cnn.fast_pool_backward(np.ones_like(pooled), x[None, None])[0, 0]
        image = whole_numbers(x, "pool x", full=30).move_to(at(-4.8, 0.2))
        out = whole_numbers(pooled[0, 0], "pooled", full=30, blank=True).move_to(at(5.5, 0.2))
        slices, places = [], list(np.ndindex(out.values.shape))
        with self.saying(
            "To pool, take the same corner of every window at once. That makes four slices."
        ):
            self.wipe()
            self.play(FadeIn(image), run_time=0.6)
            for u, v in np.ndindex(2, 2):
                part = whole_numbers(x[u::2, v::2], f"corner {u}{v}", full=30, blank=True)
                slices.append(part.move_to(at(-0.5 + 2.3 * v, 1.35 - 2.3 * u)))
                cells = [image.cell(2 * i + u, 2 * j + v) for i, j in places]
                marks = VGroup(*(outline(cell, margin=-0.06) for cell in cells))
                self.play(FadeIn(marks, part), run_time=0.4)
                sources = zip(places, cells, strict=True)
                moves = (part.reveal(i, j, cell) for (i, j), cell in sources)
                self.play(*moves, FadeOut(marks, rate_func=m.rush_into), run_time=0.8)
        won = [(slices[2 * (r % 2) + c % 2], r // 2, c // 2) for r, c in np.argwhere(wins)]
        with self.saying(
            "Their largest entries are the output, and only those get a gradient back."
        ):
            self.play(FadeIn(out, above(out, "maximum"), arrow(VGroup(*slices), out)), run_time=0.6)
            self.play(*(out.reveal(i, j, part.cell(i, j)) for part, i, j in won), run_time=1.3)
            cells = [part.cell(i, j) for part, i, j in won]
            for group in (out.cells, cells, [image.cell(*p) for p in np.argwhere(wins)]):
                self.play(VGroup(*group).animate.set_fill(vo.shade(GRADIENT, 0.6)), run_time=0.6)

    def forward(self) -> Diagram:
        self.chapter("A digit goes forward", ["cnn_logits"], ["The network"])
        trace = Trace(self.params, self.digit, self.truth[self.shown_digit])
        d, names = Diagram(trace), list(STAGES)

        def enter(name: str) -> None:
            link = d.arrows[: names.index(name)][-1:]
            self.play(FadeIn(d.maps[name], d.notes[name], link, shift=0.3 * RIGHT), run_time=0.6)

        def light(name: str) -> None:
            enter(name)
            self.play(d.show(name, trace.values[name]), run_time=0.9)

        with self.saying("Now the trained network. Its first filters slide over a real digit."):
            self.wipe()
            light("image")
            enter("conv1")
            window = Window(d.maps["image"][0], self.params["conv1_w"].shape[-1])
            self.play(scan([window.set_stroke(width=3)], list(d.maps["conv1"]), 2.4))
            self.remove(window)
        with self.saying(
            "ReLU has kept only the positive responses. Pooling halves each map's sides.",
            "Ray loo has kept only the positive responses. Pooling halves each map's sides.",
        ):
            light("pool1")
        with self.saying(
            "Fewer positions pay for twice the filters, which join strokes into shapes."
        ):
            light("conv2")
            light("pool2")
        with self.saying(
            "Flattened, they feed two dense layers, which give each digit a probability."
        ):
            light("flat")
            light("hidden")
            self.play(FadeIn(d.heading, d.answers, d.arrows[-1]), d.answers.to(trace.probs))
        return d

    def backward(self, d: Diagram) -> None:
        sections = ["Backpropagation through the network"]
        self.chapter("Its gradient comes back", ["cnn_loss_and_grads"], sections)
        probs = activations.softmax(cnn.cnn_logits(self.params, self.images[:500]))
        self.doubtful = np.argmin(abs(probs[np.arange(500), self.labels[:500]] - 0.4))
        image, label = self.images[self.doubtful], self.labels[self.doubtful]
        trace = Trace(self.params, image, label)
        loss = Number(trace.loss, "loss", colour=LOSS, size=26)
        meter = row(maths("{{L:l}} =", 26), loss).move_to(at(5.95, -2.5))

        def run(trace: Trace) -> Any:
            stages = [d.show(name, trace.values[name]) for name in STAGES]
            return in_turn([*stages, d.answers.to(trace.probs)], 2.4, 0.6)

        def back(*names: str) -> None:
            for name in names:
                link = d.arrows[list(STAGES).index(name)]
                turn = link.animate.rotate(np.pi).set_color(GRADIENT)
                self.play(turn, d.show(name, trace.grads[name], backward=True), run_time=1.1)

        with self.saying(
            f"On this {label} from the training set, the network is unsure, so the loss is high."
        ):
            self.play(run(trace))
            truth = d.answers.names[label]
            self.play(FadeIn(meter), Create(outline(truth, margin=0.08)))
        with self.saying(
            "The gradient runs back through the dense layers, and is folded into maps."
        ):
            back("hidden", "flat", "pool2")
        with self.saying(
            "A pool hands it to the winners alone. A convolution spreads it out again."
        ):
            back("conv2", "pool1", "conv1")
        mask = np.ones_like(trace.values["hidden"])
        _, grads = cnn.cnn_loss_and_grads(self.params, image[None], np.array([label]), mask)
        stepped = {key: gradient_step(w, grads[key], self.lr) for key, w in self.params.items()}
        after = Trace(stepped, image, label)
        with self.saying(
            "Every weight takes a small step downhill, and the same digit fares better."
        ):
            self.play(*(link.animate.rotate(np.pi).set_color(MUTED) for link in d.arrows[1:]))
            self.play(run(after))
            self.play(loss.to(after.loss), run_time=0.6)

    def filters(self) -> None:
        self.chapter("What the filters learn", ["train_cnn"], ["Training the network"])
        before, after = self.start["conv1_w"][:, 0], self.params["conv1_w"][:, 0]
        responses = Trace(self.params, self.digit, 0).values["conv1"][0]

        def line(planes: np.ndarray, colour: str, y: float, name: str) -> tuple[Group, Label]:
            maps = Group(*(Map(plane, 1.3, colour) for plane in planes)).arrange(RIGHT, buff=0.16)
            return maps.move_to(at(1, y)), Label(name, MUTED, 26).move_to(at(-5.85, y))

        def score(params: dict[str, np.ndarray]) -> float:
            logits = [cnn.cnn_logits(params, part) for part in np.split(self.test_images, 100)]
            return accuracy(np.concatenate(logits), self.truth)

        key = vo.legend({"positive": WEIGHT, "negative": vo.NEGATIVE}).move_to(at(-5.85, 2.75))
        kernels, name = line(before, WEIGHT, 1.55, "filters")
        right = Number(score(self.start), "accuracy", form=".1%", colour=FOCUS, edge=LEFT)
        with self.saying(
            "The filters began as noise. One pass through the training set reshaped them."
        ):
            self.wipe()
            self.play(
                FadeIn(kernels, name, reading("test accuracy:", right).move_to(at(1, 2.75)), key)
            )
            self.wait(0.5)
            self.play(*map(Map.to, kernels, after), right.to(score(self.params)), run_time=3)
        maps, name = line(after - before, WEIGHT, -0.15, "change")
        with self.saying(
            "The change is not random. It forms bands: more weight here, less beside it."
        ):
            self.play(FadeIn(name), in_turn(map(fly, kernels, maps), 2.2))
        maps, name = line(responses, ACTIVATION, -1.85, "response")
        with self.saying("Nobody asked for edge detectors. They are simply what lowered the loss."):
            self.play(FadeIn(name), in_turn(map(fly, kernels, maps), 2.2))

    def weights_and_work(self) -> None:
        self.chapter("Where the time goes", ["cnn_speed"], ["The time budget", "Going faster"])
        values = Trace(self.params, self.digit, 0).values
        weights = np.array([self.params[f"{k}_w"].size for k in ("conv1", "conv2", "fc1", "fc2")])
        uses = [values["conv1"][0, 0].size, values["conv2"][0, 0].size, 1, 1]
        names, charts = ["conv 1", "conv 2", "dense 1", "dense 2"], []
        for x, counts, name, colour in (
            (-3.5, weights, "weights", WEIGHT),
            (3.5, weights * uses, "multiplications per image", ACTIVATION),
        ):
            bars = vo.Bars(0 * counts, name, names, colour, (0, counts.max()), 6, 3.9, ",d", 26)
            bars.move_to(at(x, -0.4))
            charts.append((FadeIn(bars, Label(name, colour).move_to(at(x, 2.85))), bars.to(counts)))
        with self.saying("Most of the weights sit in the first dense layer."):
            self.wipe()
            self.play(charts[0][0], run_time=0.5)
            self.play(charts[0][1], run_time=1.3)
        with self.saying(
            "But a filter is used at every position. So to save time, tune the convolutions."
        ):
            self.play(charts[1][0], run_time=0.5)
            self.play(charts[1][1], run_time=2)

    def small_filters(self) -> None:
        self.chapter("Choosing an architecture", sections=["Choosing an architecture"])
        patch = vo.Grid(np.zeros((5, 5)), full=2).move_to(at(-4.2, 0.5))
        middle = vo.Grid(np.zeros((3, 3)), full=2).move_to(at(0.9, 0.5))
        last, window = vo.Grid([0], full=2).move_to(at(5.2, 0.5)), Window(patch, 3)
        small, large = (
            count(2 * middle.values.size, "small", WEIGHT),
            count(patch.values.size, "large", WEIGHT),
        )
        with self.saying(
            "Keep filters small. Two 3x3 layers see as much as one 5x5, with fewer weights.",
            "Keep filters small. Two three by three layers see as much as one five by five, "
            "with fewer weights.",
        ):
            self.wipe()
            self.play(
                FadeIn(patch, middle, last, window, arrow(patch, middle), arrow(middle, last)),
                run_time=0.6,
            )
            self.add(above(patch, "pixels"), above(middle, "first layer"), above(last, "second"))
            for stop in np.ndindex(middle.values.shape):
                self.play(window.slide(*stop), run_time=0.25)
                VGroup(window.covered(*stop), middle.cell(*stop)).set_fill(
                    vo.shade(ACTIVATION, 0.5)
                )
            self.play(window.animate.move_to(middle), run_time=0.7)
            last.set_values([1])
            self.play(FadeIn(reading(small, "weights in place of", large).set_y(-2.1)))

    def beyond(self) -> None:
        self.chapter("Beyond CNNs", sections=["Beyond convolutional networks"])
        pieces = self.digit.reshape(4, 7, 4, 7).swapaxes(1, 2).reshape(16, 7, 7)
        patches = Group(*(Map(piece, 0.75, vo.INK, full=1) for piece in pieces))
        patches.arrange_in_grid(4, 4, buff=0).move_to(at(0, 0.3))
        with self.saying(
            "On many large tasks, transformers now lead. Each patch weighs up all the others."
        ):
            self.wipe()
            self.play(FadeIn(patches))
            xs = np.linspace(-6.3, 6.3, len(patches))
            moves = (each.animate.move_to(at(x, -1.9)) for each, x in zip(patches, xs, strict=True))
            self.play(*moves, run_time=1.4)
            pairs = combinations(patches, 2)
            arcs = VGroup(*(m.ArcBetweenPoints(a.get_top(), b.get_top(), -2.3) for a, b in pairs))
            self.play(Create(arcs.set_stroke(WEIGHT, 1, 0.7), lag_ratio=0.02), run_time=2)
