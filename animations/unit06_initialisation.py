"""Why weights start at random, and at what size: histograms of a signal, layer by layer."""

from typing import Any

import manim as m
import numpy as np
from manim import DOWN, RIGHT, UP, Create, FadeIn, FadeOut, VGroup

import vocabulary as vo
from course_functions import solutions
from plot_pieces import Live, Shapes, between, block, canvas, patch, readout, strokes
from vocabulary import ACTIVATION, FAINT, FOCUS, GRADIENT, INK, LARGE, MUTED, WEIGHT
from vocabulary.motion import fly, in_turn, pulse, swap
from vocabulary.style import at
from vocabulary.text import Formula, Label, Number, maths

backprop = solutions("unit04_backprop")
init = solutions("unit06_initialisation")
activations = solutions("unit02_activations")
gradient_step = solutions("unit05_optimisation").gradient_step

PANEL = 4.2  # the x of the working, to the right of the picture
BINS = 31
FAN_IN = 'n_"in" ='
FLAT = 0.05  # a slope below this counts as saturated


def density(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A histogram whose tallest bin is 1."""
    counts = np.histogram(values, edges)[0]
    return counts / max(counts.max(), 1)


class Initialisation(vo.Lecture):
    title = "Initialisation"
    constant, lr, steps = 0.2, 2.0, 20  # for the 2-3-1 network of unit 4
    draws, fan_ins, filters = 20_000, (1, 4, 25, 100, 400), (8, 3, 5, 5)
    dense = (5, 3)
    samples, width, depth, tiny = 100, 256, 10, 0.01
    seed = 0

    def construct(self) -> None:
        self.symmetry()
        self.gaussian()
        self.fan_in()
        self.shapes()
        self.saturation()
        self.tanh_by_depth()
        self.xavier()
        self.he()

    def generator(self) -> np.random.Generator:
        """A new one for each experiment, so that they differ only in what is being compared."""
        return np.random.default_rng(self.seed)

    def sums(self, fan_in: int, start: Any) -> np.ndarray:
        rng = self.generator()
        return (rng.normal(size=(self.samples, fan_in)) @ start((fan_in, self.width), rng)).ravel()

    def signals(self, start: Any, activation: Any) -> list[np.ndarray]:
        rng = self.generator()
        signals = [rng.normal(size=(self.samples, self.width))]
        for _ in range(self.depth):
            signals.append(activation(signals[-1] @ start((self.width, self.width), rng)))
        return signals[1:]

    def symmetry(self) -> None:
        self.chapter("Breaking the symmetry", ["gaussian_init"])
        x, targets, rng = backprop.EXAMPLE_X, backprop.EXAMPLE_TARGETS, self.generator()
        w1, b1, w2, b2 = map(np.zeros_like, backprop.EXAMPLE_WEIGHTS)
        history = [[w1 + self.constant, b1, w2 + self.constant, b2]]
        for _ in range(self.steps):
            grads = backprop.tiny_backprop(x, targets, *history[-1])[1:]
            history.append(
                [gradient_step(*p, self.lr) for p in zip(history[-1], grads, strict=True)]
            )
        drawn = [init.gaussian_init(w1.shape, rng), b1, init.gaussian_init(w2.shape, rng), b2]
        net = vo.Network([*w1.shape, 1], 10, 5.4, 0.52).move_to(at(0, 0.2))

        def draw(*weights: np.ndarray) -> Shapes:
            hidden, pred = backprop.tiny_forward(x, *weights)
            now = net.copy().set_values(0, x, full=2).set_values(1, hidden).set_values(2, pred)
            return [
                now.set_weights(0, weights[0], full=1.2).set_weights(1, weights[2], full=1.2),
                net.weight_labels(0, weights[0], "w1", 0.75, size=28),
                net.weight_labels(1, weights[2], "w2", size=28),
                net.value_labels(0, x, "x", size=28),
                net.value_labels(1, hidden, "a1", size=28),
                net.value_labels(2, pred, "pred", size=28),
            ]

        live = Live(draw, *history[0])
        with self.saying("Where should training start? Try giving every weight the same value."):
            self.play(FadeIn(live[0]))
            self.play(FadeIn(live[1:3]))
            self.play(pulse(net.edges[0], ACTIVATION), FadeIn(live[3:]))
        with self.saying(
            "Equal neurons get equal gradients. However long we train, they stay triplets."
        ):
            back = (pulse(edges, GRADIENT, backward=True) for edges in net.edges[::-1])
            self.play(in_turn(back, 1.8, 0.9))
            self.play(live.to(*history[-1], run_time=3))
        self.say("So draw the weights at random. Now each neuron has its own job.", live.to(*drawn))

    def gaussian(self) -> None:
        values, edges = init.gaussian_init((self.draws,), self.generator()), np.linspace(-4, 4, 49)
        plot = vo.Plot((-4, 4), (0, 1), 10, 4, maths("{{w:w}}"), None, range(-4, 5), ())
        plot.move_to(at(0, -0.1))

        def draw(digits: float) -> Shapes:
            some = values[: round(10**digits)]
            return [
                plot.histogram(edges, density(some, edges), WEIGHT),
                readout("draws", len(some), "draws", at(-4.6, 2.2), form=",d"),
                readout("spread", some.std(), "weight spread", at(4.8, 2.2), WEIGHT),
            ]

        live = Live(draw, 0.5)
        with self.saying("The obvious choice is the unit Gaussian: mean 0, standard deviation 1."):
            self.wipe()
            self.play(FadeIn(plot), run_time=0.5)
            self.play(live.to(np.log10(self.draws), run_time=4, rate_func=m.linear))

    def fan_in(self) -> None:
        self.chapter("Fan-in", ["fan_in"])
        plot = vo.Plot((-60, 60), (0, 1), 7, 3, Formula("z"), None, (-60, -30, 0, 30, 60), ())
        plot.move_to(at(3, -0.7))
        sheet, edges = (
            canvas((0, 1), (-1, 1), 3.6, 4.6).move_to(at(-4.6, -0.2)),
            np.arange(-60.5, 61),
        )
        sums = [self.sums(n, init.gaussian_init) for n in self.fan_ins]
        cell = vo.neuron(0.5).move_to(sheet.point(1, 0))

        def draw(stage: float) -> Shapes:
            n, heights = (
                round(float(between(self.fan_ins, stage))),
                [density(z, edges) for z in sums],
            )
            ys = np.linspace(-1, 1, min(n, 100) + 2)[1:-1]
            spread = np.sqrt(between([z.var() for z in sums], stage))
            return [
                strokes(sheet, [[(0, y), (1, 0)] for y in ys], WEIGHT, 0.5 + 3 / np.sqrt(n)),
                sheet.scatter(0, ys, ACTIVATION, 0.03 + 0.15 / np.sqrt(n)),
                readout(FAN_IN, n, "fan-in", at(-4.6, 2.7), form="d"),
                plot.histogram(edges, between(heights, stage)),
                readout("spread", spread, "z spread", at(5.6, 0.9), ACTIVATION, ".1f"),
            ]

        live = Live(draw, 0)
        with self.saying("But a neuron adds one term for each input. Their number is its fan-in."):
            self.wipe()
            self.play(FadeIn(live, plot, cell, Formula("z").move_to(cell)))
            for stage in (1, 2):
                self.play(live.to(stage, run_time=1.6))
        rule = maths('"Var"(z) = n_"in" dot "Var"({{w:w}}) dot "E"[{{x:x}}^2]', 34)
        with self.saying("Variances add up. So the more inputs, the wider the sum is spread."):
            self.play(live.to(len(sums) - 1, run_time=3))
            self.play(FadeIn(rule.move_to(at(3, 2.5))))

    def shapes(self) -> None:
        net = vo.Network(self.dense, 4.2, 5, 0.33).move_to(at(-3.5, 0.2))
        matrix = vo.Grid(np.ones(self.dense), None, WEIGHT, cell=0.7, full=4).move_to(at(2, 0.2))
        count = readout(FAN_IN, init.fan_in(self.dense), "dense fan-in", at(5.4, 0.2), form="d")
        frame = vo.Window(matrix, (self.dense[0], 1))
        with self.saying(
            "In a dense layer each column is a neuron, so the fan-in is the number of rows."
        ):
            self.wipe()
            self.play(FadeIn(net, matrix, maths("{{W:w}}").next_to(matrix, UP)))
            self.add(frame)
            for k in range(self.dense[1]):
                lit = net.animate.set_weights(0, np.zeros(self.dense), FAINT)
                net.target.edges_into(1, k).set_stroke(FOCUS, 4)
                self.play(frame.slide(0, k), lit, run_time=0.8)
            self.play(fly(frame, count))

        _, channels, *side = self.filters
        grids = VGroup(
            *(vo.Grid(np.ones(side), None, WEIGHT, cell=0.42, full=3) for _ in range(channels))
        )
        grids.arrange(RIGHT, buff=0.4).move_to(at(0, 1.7))
        cell = vo.neuron(0.5).move_to(at(0, -1))
        wires = [
            m.Line(each.get_center(), cell.get_center()) for grid in grids for each in grid.cells
        ]
        sides = [Number(n, "filter", (k,), "d", WEIGHT) for k, n in enumerate(self.filters)]
        factors = vo.joined("times", sides[1:])
        total = Number(init.fan_in(self.filters), "filter fan-in", form="d")
        with self.saying(
            "An image filter's fan-in is every pixel that it reads, in every channel."
        ):
            self.wipe()
            self.play(FadeIn(grids, cell, Formula("z").move_to(cell)))
            self.play(Create(VGroup(*wires).set_stroke(WEIGHT, 1, 0.6), lag_ratio=0.05), run_time=2)
            self.play(FadeIn(vo.row(*factors, "=", total).move_to(at(0, -2.2))))

    def landing(self, scale: float) -> Shapes:
        """Where the sums fall on the tanh curve, with unit Gaussian weights times `scale`."""
        z, edges = scale * self.wide_sums, np.linspace(-30, 30, 151)
        stuck = np.mean(activations.tanh_grad(z) < FLAT)
        return [
            self.curve.histogram(edges, 0.85 * density(z, edges) - 1).set_z_index(-1),
            readout("saturated", stuck, "saturated", at(-3.2, 1.9), form=".0%"),
            readout("weights' spread", scale, "scale", at(-3.2, 2.7), WEIGHT),
        ]

    def saturation(self) -> None:
        self.chapter("Saturation")
        plot = vo.Plot((-30, 30), (-1, 1), 12, 4, Formula("z"), None, (-30, 0, 30), (-1, 0, 1))
        self.curve = plot.move_to(at(0, -0.3))
        self.wide_sums = self.sums(self.fan_ins[-1], init.gaussian_init)
        zs = np.linspace(-30, 30, 601)
        steep = zs[activations.tanh_grad(zs) >= FLAT]
        band = block(plot, steep[[0, -1]], (-1, 1), GRADIENT).set_opacity(0.35)
        name = Label("here it can learn", GRADIENT, 26).next_to(band, UP, 0.15)
        tanh = plot.curve(zs, activations.tanh(zs), INK)
        self.backdrop = VGroup(plot, band, name, tanh)
        with self.saying(
            "Now feed those wide sums to tanh. It has a slope only in this narrow band.",
            "Now feed those wide sums to tanch. It has a slope only in this narrow band.",
        ):
            self.wipe()
            self.play(FadeIn(plot), Create(tanh), run_time=2)
            self.play(FadeIn(band, name))
        self.landed = Live(self.landing, 1)
        self.say(
            "Most sums land far outside. Those neurons are saturated, and barely learn.",
            FadeIn(self.landed, shift=0.5 * DOWN),
        )

    def by_depth(self, start: Any, activation: Any, span: tuple[float, float]) -> list[VGroup]:
        """For each layer, its activations' histogram standing upright, over their spread."""
        edges, layers = np.linspace(*span, BINS + 1), []
        for k, a in enumerate(self.signals(start, activation)):
            half = 0.42 * np.repeat(density(a[a != 0], edges), 2)
            ys = np.repeat(np.linspace(0, 1, len(edges)), 2)[1:-1]
            corners = self.tower.point(k + 0.5 + np.r_[half, -half[::-1]], np.r_[ys, ys[::-1]])
            spread = Number(a.std(), "spread", (k,), colour=ACTIVATION, size=26)
            spread.move_to(at(self.tower.point(k + 0.5, 0)[0], -2.45))
            layers.append(VGroup(patch(corners, ACTIVATION).set_stroke(ACTIVATION, 0.5), spread))
        return layers

    def show_depth(self, name: str, start: Any, activation: Any, span: tuple[float, float]) -> None:
        """Clear the stage, and send a signal through the layers from left to right."""
        tower = self.tower = canvas((0, self.depth), (0, 1), 11.8, 3.8).move_to(at(0.8, 0.45))
        frame = VGroup(*(tower.line((0, y), (self.depth, y), FAINT, 1.5) for y in (0, 1)))
        for y, value in enumerate(span):
            frame.add(Formula(str(value), MUTED, 24).move_to(tower.point(-0.3, y)))
        frame.add(Label("layer", MUTED, 26).move_to(at(-6.1, -1.9)))
        frame.add(Label("spread", ACTIVATION, 26).move_to(at(-6.1, -2.48)))
        for k in range(self.depth):
            frame.add(Label(str(k + 1), MUTED, 26).move_to(at(tower.point(k + 0.5, 0)[0], -1.9)))
        self.wipe()
        self.setting = Label(name, WEIGHT).move_to(at(0.8, 2.9))
        self.layers = self.by_depth(start, activation, span)
        self.play(FadeIn(frame, self.setting), run_time=0.5)
        self.play(in_turn((FadeIn(layer, shift=0.8 * RIGHT) for layer in self.layers), 3))

    def change_depth(
        self, name: str, start: Any, activation: Any, span: tuple[float, float]
    ) -> None:
        old, self.setting = self.setting, Label(name, WEIGHT).move_to(self.setting)
        self.play(swap(old, self.setting, 0.8))
        changes = [
            m.AnimationGroup(m.Transform(shape, new[0]), spread.to(new[1].value))
            for (shape, spread), new in zip(
                self.layers, self.by_depth(start, activation, span), strict=True
            )
        ]
        self.play(in_turn(changes, 3.2, 0.25))

    def tanh_by_depth(self) -> None:
        self.chapter("Activations by depth")

        def tiny(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
            return self.tiny * init.gaussian_init(shape, rng)

        plot = vo.Plot((-1, 1), (0, 1), 9, 4, "the outputs of one layer", None, (-1, 0, 1), ())
        edges = np.linspace(-1, 1, BINS + 1)
        first = self.signals(init.gaussian_init, activations.tanh)[0]
        outputs = plot.move_to(at(0, 0.2)).histogram(edges, density(first, edges))
        with self.saying(
            "So a histogram of one layer's outputs is almost empty, except at its two ends."
        ):
            self.wipe()
            self.play(FadeIn(plot), m.GrowFromEdge(outputs, DOWN), run_time=2)
        with self.saying("Stand it upright, and draw one for each layer of a deep network."):
            self.play(
                FadeOut(plot),
                outputs.animate.scale(3.8 / 9)
                .rotate(np.pi / 2)
                .stretch(0.5, 0)
                .move_to(at(-4.5, 0.45)),
                run_time=1.5,
            )
            self.show_depth(
                "unit Gaussian weights, tanh", init.gaussian_init, activations.tanh, (-1, 1)
            )
        ends = [self.tower.line((0, y), (self.depth, y)) for y in (0, 1)]
        self.say(
            "In every layer, nearly all values are stuck at the extremes.",
            pulse(ends, FOCUS, run_time=2.5),
        )
        with self.saying(
            "Tiny weights are no cure. Each layer shrinks the signal, until nothing is left."
        ):
            self.change_depth("tiny weights, tanh", tiny, activations.tanh, (-1, 1))

    def xavier(self) -> None:
        self.chapter("Xavier initialisation", ["xavier_init"])
        shape = (self.fan_ins[-1], self.width)
        scale = init.xavier_init(shape, self.generator()).std()
        rule = maths('"Var"({{w:w}}) = 1 \\/ n_"in"', LARGE).move_to(at(PANEL, 2.7))
        with self.saying(
            "Between the two lies one right size. Shrink the weights until the sums fit."
        ):
            self.wipe()
            self.play(FadeIn(self.backdrop, self.landed))
            self.play(self.landed.to(scale, run_time=4))
        self.say(
            "A variance of one over the fan-in undoes the adding up. That is Xavier's rule.",
            fly(self.landed[2], rule, run_time=1.5),
        )
        root = Formula('"spread" = sqrt(1 \\/ n_"in")', WEIGHT).move_to(at(PANEL, 0.7))
        self.say(
            "Mind the square root: what you scale the draws by is the standard deviation.",
            fly(rule, root),
            Create(vo.outline(self.landed[2])),
            run_time=1.5,
        )
        with self.saying("Now the values stay where the curve responds, and narrow only slowly."):
            self.show_depth("Xavier weights, tanh", init.xavier_init, activations.tanh, (-1, 1))

    def he(self) -> None:
        self.chapter("He initialisation", ["he_init"])
        with self.saying(
            "But swap tanh for ReLU, and the same weights let the signal fade away.",
            "But swap tanch for ray loo, and the same weights let the signal fade away.",
        ):
            self.show_depth(
                "Xavier weights, ReLU (zeros left out)", init.xavier_init, activations.relu, (0, 3)
            )
        faded = self.on_stage()
        z, edges = self.sums(self.width, init.xavier_init), np.linspace(-5, 5, 61)
        plot = vo.Plot((-5, 5), (0, 1.2), 8, 4.2, None, None, (-5, 0, 5), ()).move_to(at(-2.4, 0))
        heights, middle = density(z, edges), len(edges) // 2

        def draw(cut: float, scale: float) -> Shapes:
            left = (1 - 0.985 * cut) * edges[: middle + 1]
            square = np.mean(between([scale * z, activations.relu(scale * z)], cut) ** 2)
            return [
                plot.histogram(left, heights[:middle] * (1 + 0.2 * cut), MUTED),
                plot.histogram(np.minimum(scale * edges[middle:], 5), heights[middle:] / scale),
                readout("mean square", square, "mean square", at(5.1, 0.3), ACTIVATION, ".1f"),
            ]

        live = Live(draw, 0, 1)
        with self.saying(
            "Here is why. ReLU sends half of the values to zero, and so halves the mean square.",
            "Here is why. Ray loo sends half of the values to zero, and so halves the mean square.",
        ):
            self.play(FadeOut(faded), run_time=0.6)
            ghost = plot.histogram(edges, heights, vo.shade(MUTED, 0.2)).set_z_index(-1)
            self.play(FadeIn(plot, live, ghost))
            self.play(live.to(1, 1, run_time=3))
        rule = maths('"Var"({{w:w}}) = 2 \\/ n_"in"', LARGE).move_to(at(PANEL, 2))
        gain = self.sums(self.width, init.he_init).std() / z.std()
        self.say(
            "So double the weights' variance, to make up for it. That is He's rule.",
            live.to(1, gain, run_time=3),
            FadeIn(rule),
            spoken="So double the weights' variance, to make up for it. That is Huh's rule.",
        )
        with self.saying(
            "With it, the last layer gets a signal of about the same size as the first."
        ):
            self.play(FadeOut(plot, live, ghost, rule), run_time=0.5)
            self.play(FadeIn(faded), run_time=0.7)
            self.change_depth(
                "He weights, ReLU (zeros left out)", init.he_init, activations.relu, (0, 3)
            )
        self.say(
            "He for ReLU, Xavier for tanh and the sigmoid, and zero for the biases.",
            in_turn((m.Indicate(layer[0], 1.1, FOCUS) for layer in self.layers), 3),
            spoken="Huh for ray loo, Xavier for tanch and the sigmoid, and zero for the biases.",
        )
