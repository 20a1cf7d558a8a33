"""Why a deep network fades, and the cures: batch norm, layer norm and residual blocks."""

from typing import Any

import manim as m
import numpy as np
from manim import LEFT, RIGHT, UP, Create, FadeIn, FadeOut, VGroup

import vocabulary as vo
from course_functions import solutions
from image_pieces import above, arrow, below
from plot_pieces import Live, Shapes, between, readout, trail
from vocabulary import ACTIVATION, BIAS, FOCUS, GRADIENT, INK, MUTED, WEIGHT, Grid
from vocabulary.motion import fly, in_turn, outline, pulse, swap
from vocabulary.style import at
from vocabulary.text import Formula, Label, maths

deep = solutions("unit13_deep_networks")

COLOURS = dict(zip(deep.DESIGNS, (INK, WEIGHT, BIAS, ACTIVATION), strict=True))


def normalised(feature: np.ndarray) -> np.ndarray:
    return deep.BatchNorm(1).forward(feature[:, None], True)[:, 0]


class DeepNetworks(vo.Lecture):
    title = "Deep networks"
    x, gamma, beta = np.array([1.0, 7, 9, 15]), 2.0, 1.0
    dout, nudge = np.array([1.0, 0, 0, 0]), 4
    batches, batch_size, seed = 60, 16, 0
    table = np.array([[1.0, 7, 9, 15], [10, 70, 90, 150], [8, 2, 6, 4]])
    block_dout = np.array([[1.0, 0.0]])
    digits, epochs = 6000, 3

    def construct(self) -> None:
        self.fading()
        self.batch_norm()
        self.running_statistics()
        self.three_paths()
        self.layer_norm()
        self.residual_block()
        self.by_depth()
        self.training()

    def fading(self) -> None:
        self.chapter("Depth compounds")
        layers = [str(depth) for depth in range(0, 21, 2)]
        signals, gradients = (
            vo.Bars(0 * spreads, name, layers, colour, (0, 1.05), 12.4, 3.6, ".3f")
            .move_to(at(0, 0))
            .set_values(spreads)
            for spreads, name, colour in zip(
                deep.spreads_by_depth("plain"),
                ("signal", "gradient"),
                (ACTIVATION, GRADIENT),
                strict=True,
            )
        )

        def grow(chart: vo.Bars, name: str, order: int) -> None:
            self.wipe()
            heading = Label(name, MUTED).move_to(at(0, 2.8))
            self.play(FadeIn(chart.plot, chart.labels, below(chart.labels, "layer"), heading))
            pairs = list(zip(chart.bars, chart.numbers, strict=True))[::order]
            self.play(in_turn((FadeIn(*pair, shift=0.5 * order * RIGHT) for pair in pairs), 3.5))

        with self.saying("Let each layer pass on 70% of its signal. After twenty, it is gone."):
            grow(signals, "spread of the activations", 1)
        with self.saying("The gradient fades in the same way on its way back, so nothing learns."):
            grow(gradients, "spread of the gradients", -1)

    def batch_norm(self) -> None:
        self.chapter("Batch norm", ["BatchNorm"], ["Batch normalisation"])
        x, x_hat = self.x, normalised(self.x)
        axis = vo.Plot((-8, 16), (0, 1), 12.5, 0.4, x_ticks=range(-8, 17, 4), y_ticks=())
        axis.move_to(at(0, -0.2))
        values = Grid(x, "feature", form=".1f", cell=(1.4, 0.9), size=34).move_to(at(0, 2))
        dots = Live(lambda now: [axis.dot(each, 0, ACTIVATION, 0.09) for each in now], x)
        rule = maths("{{x:x}}", 40).move_to(at(0, -1.9))

        def step(now: np.ndarray, source: str) -> None:
            nonlocal rule
            old, rule = rule, maths(source, 40).move_to(rule)
            self.play(swap(old, rule, 0.8))
            self.play(values.to(now, run_time=2), dots.to(now))

        with self.saying("The first cure resets the signal. Take one feature, in a batch of four."):
            self.wipe()
            self.play(FadeIn(values, axis, rule))
            self.play(in_turn(map(fly, values.cells, dots)))
        with self.saying("Subtract the batch's mean, so that the values are centred on zero."):
            self.play(FadeIn(readout("mean", x.mean(), "mean", at(-4.8, 2), form=".0f")))
            step(x - x.mean(), "{{x:x}} - mu")
        with self.saying("Divide by their spread. Whatever came in, these are now z-scores."):
            self.play(FadeIn(readout("spread", x.std(), "spread", at(5.4, 2), form=".0f")))
            step(x_hat, "hat(x) = ({{x:x}} - mu) / sqrt(sigma^2 + epsilon)")
        with self.saying("Then a learned scale and shift set the size that the next layer needs."):
            step(self.gamma * x_hat, "{{gamma:w}} hat(x)")
            step(self.gamma * x_hat + self.beta, "{{gamma:w}} hat(x) + {{beta:b}}")

    def running_statistics(self) -> None:
        self.chapter("Running statistics", sections=["Running statistics"])
        shape = self.batches, self.batch_size, 1
        batches = np.random.default_rng(self.seed).normal(self.x.mean(), self.x.std(), shape)
        layer, means = deep.BatchNorm(1), [0.0]
        for batch in batches:
            layer.forward(batch, True)
            means.append(layer.running_mean.item())
        path = np.column_stack([range(len(means)), means])
        plot = vo.Plot((0, self.batches), (0, 12), 11, 3.8, "batch", None, y_ticks=(0, 4, 8, 12))
        plot.move_to(at(0, -0.3))
        spots = VGroup(*(plot.dot(k + 1, b.mean(), MUTED, 0.05) for k, b in enumerate(batches)))

        def draw(step: float) -> Shapes:
            now = readout("running mean", between(means, step), "running", at(4, -0.8))
            return [*trail(plot, path, step, ACTIVATION), now]

        with self.saying("Every batch has a mean of its own. But a prediction has no batch."):
            self.wipe()
            self.play(FadeIn(plot, Label("each batch's mean", MUTED).move_to(at(-4, 2.7))))
            self.play(in_turn(map(FadeIn, spots), 2.5))
        live = Live(draw, 0)
        rule = Formula('mu_"run" <- m mu_"run" + (1 - m) mu', size=34).move_to(at(3, 2.7))
        with self.saying("So the layer keeps a running average, and another of the variance."):
            self.play(FadeIn(live, rule))
            self.play(live.to(self.batches, run_time=5, rate_func=m.linear))
        self.say(
            "Predictions use those. To remember them between calls, we write the layer as a class.",
            Create(outline(live[-1])),
        )

    def three_paths(self) -> None:
        self.chapter("Three paths back", sections=["Backward through batch norm"])
        inputs = Grid(self.x, "nudged", form=".1f", cell=(1.2, 0.9), size=30).move_to(at(-3.6, 0.3))
        outputs = Grid(normalised(self.x), "nudged x hat", cell=(1.2, 0.9), size=30)
        outputs.move_to(at(3.6, 0.3))
        names = maths("{{x:x}}", 40), maths("{{hat(x):x}}", 40)
        for name, grid in zip(names, (inputs, outputs), strict=True):
            name.next_to(grid, UP, 0.35)
        with self.saying("Raise one input, and every output moves: the mean and spread changed."):
            self.wipe()
            self.play(FadeIn(inputs, outputs, *names, arrow(inputs, outputs)))
            self.play(Create(outline(inputs.cell(0, 0), margin=0)))
            for x in (self.x + self.nudge * self.dout, self.x):
                self.play(inputs.to(x), outputs.to(normalised(x)), run_time=1.6)

        layer = deep.BatchNorm(1)
        layer.gamma[:] = self.gamma
        layer.forward(self.x[:, None], True)
        g, x_hat = self.gamma * self.dout, normalised(self.x)
        paths = np.array([g, 0 * g - g.mean(), -x_hat * np.mean(g * x_hat)]) / self.x.std()
        dx = layer.backward(self.dout[:, None])[0]

        def line(name: str, values: np.ndarray, source: str, y: float) -> VGroup:
            grid = Grid(values, name, GRADIENT, ".3f", (1.35, 0.8), 26, 0.5).move_to(at(-0.4, y))
            words = Label(name, MUTED, 28).next_to(grid, LEFT, 0.3)
            return VGroup(grid, words, maths(source).next_to(grid, RIGHT, 0.4))

        lines = (
            line("directly", paths[0], "{{g:d}} slash s", 2.4),
            line("through the mean", paths[1], '-"mean"({{g:d}}) slash s', 1.2),
            line("through the spread", paths[2], '-hat(x) "mean"({{g:d}} hat(x)) slash s', 0),
            line("sum", dx.T, "{{partial L slash partial x:d}}", -1.7),
        )
        with self.saying(
            "So send a gradient g back to the first output. It reaches its own input directly."
        ):
            self.wipe()
            self.play(FadeIn(lines[0], shift=LEFT))
        self.say(
            "It also reaches all four inputs through the mean, and again through the spread s.",
            in_turn((FadeIn(each, shift=LEFT) for each in lines[1:3]), 3, 1),
        )
        with self.saying("As always, the gradient is the sum of all the paths."):
            self.play(Create(m.Line(at(-3.3, -0.85), at(2.5, -0.85), color=INK)))
            self.play(fly(lines[1], lines[3]))

    def layer_norm(self) -> None:
        self.chapter("Layer norm", ["layer_norm_forward", "layer_norm_backward"])
        samples, features = self.table.shape
        by_row = deep.layer_norm_forward(self.table, np.ones(features), np.zeros(features))
        by_column = deep.BatchNorm(features).forward(self.table, True)
        table = Grid(self.table, "table", form="d", cell=(1.1, 0.9), size=30)
        table.move_to(at(-3.2, 0.2))
        names = above(table, "features"), Label("samples", MUTED, 26).next_to(table, LEFT, 0.15)

        def sweep(name: str, values: np.ndarray, size: tuple[int, int]) -> VGroup:
            out = Grid(values, name, form=".1f", cell=(1.1, 0.9), size=30, full=2, blank=True)
            out.move_to(at(3.6, 0.2))
            shown = VGroup(out, above(out, name, INK), arrow(table, out))
            windows = vo.Window(table, size), vo.Window(out, size)
            self.play(FadeIn(shown, *windows))
            for i, j in np.ndindex(samples // size[0], features // size[1]):
                self.play(*(window.slide(i, j) for window in windows), run_time=0.4)
                cells = ((i + r, j + c) for r, c in np.ndindex(size))
                self.play(*(out.reveal(*cell) for cell in cells), run_time=0.6)
            self.play(FadeOut(*windows), run_time=0.4)
            return shown

        with self.saying("Batch norm works down each column, so samples depend on one another."):
            self.wipe()
            self.play(FadeIn(table, *names))
            sweep("batch norm", by_column, (samples, 1))
        with self.saying("Layer norm works along each row. It needs no batch, and no memory."):
            self.wipe(table, *names)
            out = sweep("layer norm", by_row, (1, features))[0]
        self.say(
            "The second sample is ten times the first, and both come out the same.",
            *(Create(outline(grid.block(0, 0, 2, features), margin=0)) for grid in (table, out)),
        )

    def residual_block(self) -> None:
        self.chapter("Residual blocks", ["residual_forward"])
        x, zero = deep.EXAMPLE_X, np.zeros(2)
        weights = deep.EXAMPLE_W1, zero, deep.EXAMPLE_W2
        out = deep.residual_forward(x, *weights, zero)
        dx = deep.residual_backward(self.block_dout, x, *weights)[0]
        fork, join = at(-4.2, 1.2), at(3.9, 1.2)
        boxes = VGroup()
        for place, name in ((-2.7, "dense"), (-0.7, "ReLU"), (1.3, "dense")):
            box = m.Rectangle(WEIGHT if name == "dense" else MUTED, 0.8, 1.5, stroke_width=3)
            box.set_fill(vo.BACKGROUND, 1).set_z_index(1)
            boxes.add(VGroup(box, Label(name, size=26)).move_to(at(place, -1)))
        corners = fork, at(fork[0], -1), at(join[0], -1), join
        branch = VGroup(*(m.Line(*corners[k : k + 2], color=MUTED) for k in range(3)))
        shortcut = m.Line(fork, join, color=FOCUS, stroke_width=6)
        ends = m.Line(at(-6.3, 1.2), fork, color=MUTED), m.Line(join, at(6.3, 1.2), color=MUTED)
        plus = VGroup(vo.neuron(0.3).move_to(join), Formula("+").move_to(join))

        def pair(values: Any, name: str, colour: str, x: float, y: float) -> Grid:
            return Grid(values, name, colour, ".1f", (0.95, 0.65), 28).move_to(at(x, y))

        def send(lines: Any, colour: str, backward: bool = False) -> None:
            order = lines[::-1] if backward else lines
            self.play(in_turn((pulse([each], colour, backward) for each in order), 1.8, 0.6))

        first, change = (
            pair(x, "x", ACTIVATION, -5.5, 1.9),
            pair(out - x, "f", ACTIVATION, 5.2, -0.2),
        )
        with self.saying("The second cure: let two layers compute only a correction to the input."):
            self.wipe()
            self.play(FadeIn(*ends, branch, boxes, plus, first, below(boxes, "branch")))
            send(branch, ACTIVATION)
            self.play(FadeIn(change, shift=UP))
        with self.saying("The input itself takes a shortcut, and the two are added."):
            self.play(Create(shortcut), FadeIn(above(shortcut, "shortcut", FOCUS)))
            send([shortcut], ACTIVATION)
            self.play(fly(plus, pair(out, "out", ACTIVATION, 5.4, 1.9)))
        rule = maths('"out" = {{x:x}} + f({{x:x}})', 38).move_to(at(0, 2.7))
        self.say("Small weights now mean a small change, not a lost signal.", FadeIn(rule))

        self.chapter("The gradient's shortcut", ["residual_backward"])
        arriving = pair(self.block_dout, "dout", GRADIENT, 5.4, 2.7)
        with self.saying("Going back, the sum hands the whole gradient to both of its terms."):
            self.play(FadeOut(change), FadeIn(arriving, shift=LEFT))
            send([ends[1]], GRADIENT, True)
        with self.saying("Through the branch, this one shrinks to a tenth."):
            send(branch, GRADIENT, True)
            self.play(FadeIn(pair(dx - self.block_dout, "dbranch", GRADIENT, -5.5, -0.2), shift=UP))
        with self.saying("But by the shortcut it arrives whole, however many blocks there are."):
            send([shortcut], GRADIENT, True)
            self.play(fly(arriving, pair(dx, "dx", GRADIENT, -5.5, 2.7), run_time=1.5))

    def by_depth(self) -> None:
        self.chapter("By depth", sections=["Activations and gradients by depth"])
        ticks = (0, 10, 20), (0.001, 0.1, 10)
        plots = [
            vo.Plot((0, 20), (5e-4, 50), 4.2, 3.9, "layer", name, *ticks, True).move_to(at(x, 0.2))
            for name, x in (("activations", -4.2), ("gradients", 1.3))
        ]
        key = vo.legend(COLOURS).move_to(at(5.5, 0.5))

        def draw(design: str) -> None:
            depths, spreads = np.arange(0, 21, 2), deep.spreads_by_depth(design)
            curves = (
                plot.curve(depths[::way], each[::way], COLOURS[design])
                for plot, each, way in zip(plots, spreads, (1, -1), strict=True)
            )
            self.play(*map(Create, curves), FadeIn(key[deep.DESIGNS.index(design)]), run_time=2)

        with self.saying("Here are the twenty plain layers again, on a logarithmic scale."):
            self.wipe()
            self.play(FadeIn(*plots))
            draw("plain")
        with self.saying("Either normalisation holds the signal level, and no gradient fades."):
            draw("batch norm")
            draw("layer norm")
        with self.saying(
            "Residual blocks lose nothing either. Each adds a little to what it gets."
        ):
            draw("residual")

    def training(self) -> None:
        self.chapter("Training twenty layers", sections=["Training twenty layers"])
        labels = "epoch", "validation accuracy"
        plot = vo.Plot((0, self.epochs), (0, 1), 7.5, 4, *labels, range(self.epochs + 1), ())
        plot.move_to(at(-2.4, 0.2))

        def draw(design: str) -> None:
            scores = deep.validation_curve(design, self.digits, self.epochs)
            place = at(5, -0.9 + 0.9 * deep.DESIGNS.index(design))
            score = readout(design, scores[-1], f"{design} score", place, COLOURS[design], ".0%")
            self.play(Create(plot.curve(range(len(scores)), scores, COLOURS[design])), run_time=1.8)
            self.play(FadeIn(score))

        with self.saying("Now train them on digits. The plain network never gets past guessing."):
            self.wipe()
            self.play(FadeIn(plot))
            draw("plain")
        with self.saying(
            "From equally small weights, at the same rate, the other three all learn."
        ):
            for design in deep.DESIGNS[1:]:
                draw(design)
        self.say("Nearly every deep network now uses both cures, and so does a transformer.")
