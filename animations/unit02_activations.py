"""Each activation beside its slope, why the slope matters, and softmax in both directions."""

from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from manim import DOWN, RIGHT, UP, Create, FadeIn, FadeOut, Mobject, VGroup

import vocabulary as vo
from bar_columns import COLUMNS, chart, grow
from course_functions import solutions
from plot_pieces import Live, Shapes, between, block, canvas, readout
from vocabulary import ACTIVATION, FOCUS, GRADIENT, INK, MUTED
from vocabulary.motion import fly, in_turn, pulse, swap, tween
from vocabulary.style import at
from vocabulary.text import Formula, Label, maths

neurons = solutions("unit01_neurons")
activations = solutions("unit02_activations")

SIGMOID, TANH, RELU, LEAKY, SOFTPLUS, SELU = range(6)
RULES = [
    ("sigmoid", "sigma(z)", "sigma(z) (1 - sigma(z))"),
    ("tanh", "2 sigma(2z) - 1", "1 - (tanh z)^2"),
    ("ReLU", "max(0, z)", '0 quad "or" quad 1'),
    ("leaky ReLU", 'alpha z quad "or" quad z', 'alpha quad "or" quad 1'),
    ("softplus", "ln(1 + e^z)", "sigma(z)"),
    ("SELU", 's alpha (e^z - 1) quad "or" quad s z', 's alpha e^z quad "or" quad s'),
]


class Activations(vo.Lecture):
    title = "Activations"
    leak, depth = 0.1, 6
    sums, biases = np.linspace(-1.3, 1.3, 8), (1, -2.4, 0)  # of the neuron that dies
    logits, raised = np.array([1.0, 2.0, 3.0]), np.array([3.0, 2.0, 3.0])
    dout = np.array([1.0, 0.0, -1.0])

    def construct(self) -> None:
        a = activations
        self.functions = [
            (neurons.sigmoid, neurons.sigmoid_grad),
            (a.tanh, a.tanh_grad),
            (a.relu, a.relu_grad),
            (partial(a.leaky_relu, slope=self.leak), partial(a.leaky_relu_grad, slope=self.leak)),
            (a.softplus, a.softplus_grad),
            (a.selu, a.selu_grad),
        ]
        self.left = vo.Plot((-4, 4), (-2, 3), 5.4, 4.2, y_ticks=(-2, -1, 0, 1, 2, 3))
        self.right = vo.Plot((-4, 4), (0, 2), 5.4, 4.2, y_ticks=(0, 1, 2))
        self.left.move_to(at(-3.5, -0.4))
        self.right.move_to(at(3.4, -0.4))
        self.vanishing()
        self.tanh()
        self.relu()
        self.smooth_relatives()
        self.softmax()
        self.softmax_backward()
        self.which_where()

    def blend(self, kind: float, z: Any) -> np.ndarray:
        """Values and slopes at z. A fractional kind lies between two activations."""
        return between([[f(np.asarray(z, float)) for f in pair] for pair in self.functions], kind)

    def curves(self, kind: float) -> Shapes:
        values, slopes = self.blend(kind, zs := np.linspace(-4, 4, 240))
        return [self.left.curve(zs, values, ACTIVATION), self.right.curve(zs, slopes, GRADIENT)]

    def probe(self, kind: float, z: float) -> Shapes:
        value, slope = self.blend(kind, z)
        return [
            self.left.tangent(z, value, slope, 0.9),
            self.left.dot(z, value),
            self.right.dot(z, slope),
            readout("slope", slope, "slope", at(5.5, 1.5), GRADIENT),
        ]

    def names(self, kind: int) -> VGroup:
        name, rule, slope = RULES[kind]
        return VGroup(
            Label(name, ACTIVATION).move_to(at(-3.3, 2.95)),
            Formula(rule, ACTIVATION).move_to(at(-3.3, 2.3)),
            Label("its slope", GRADIENT).move_to(at(3.5, 2.95)),
            Formula(slope, GRADIENT).move_to(at(3.5, 2.3)),
        )

    def show_pair(self, kind: int, z: float) -> None:
        self.wipe()
        self.pair, self.point = Live(self.curves, kind), Live(self.probe, kind, z)
        self.heading = self.names(kind)
        self.play(FadeIn(self.left, self.right, self.pair, self.point, self.heading), run_time=0.7)

    def bend(self, kind: int, *others: Any) -> None:
        old, self.heading = self.heading, self.names(kind)
        self.play(self.pair.to(kind), swap(old, self.heading, 1.6), *others, run_time=1.6)

    def chain(self, slope: float, kind: int) -> vo.Bars:
        """Send a gradient of 1 back through neurons that each have this slope."""
        sizes = slope ** np.arange(self.depth)[::-1]
        bars = vo.Bars(
            sizes, "gradient", colour=GRADIENT, width=12, height=2.8, form=".3f", size=30
        )
        bars.move_to(at(0, 1.0))
        net = vo.Network([1] * self.depth, 12 * (1 - 1 / self.depth) + 0.9, 2, 0.45)
        net.move_to(at(0, -1.4))
        icons = [icon(self.functions[kind][0], layer[0]) for layer in net.neurons]
        name = Label("gradient", GRADIENT).next_to(bars.numbers[-1], UP, 0.12)
        self.wipe()
        self.play(
            FadeIn(net, name, *icons, bars.plot, bars.bars[-1], bars.numbers[-1]), run_time=0.6
        )
        for k in reversed(range(self.depth - 1)):
            factor = vo.row("times", vo.Number(slope, "factor", colour=FOCUS, size=26), size=26)
            self.play(
                pulse(net.edges[k], GRADIENT, backward=True),
                FadeIn(factor.move_to(at(net.edges[k].get_x(), -2.15))),
                *(fly(part[k + 1], part[k]) for part in (bars.bars, bars.numbers)),
                run_time=0.7,
            )
        return bars

    def vanishing(self) -> None:
        self.chapter("Vanishing gradients")
        with self.saying(
            "An activation bends the signal. But for learning, its slope matters most."
        ):
            self.show_pair(SIGMOID, -3)
            self.play(self.point.to(SIGMOID, 3, run_time=3.5))
        self.say("The sigmoid's slope is never more than a quarter.", self.point.to(SIGMOID, 0))
        with self.saying(
            "On its way back, a gradient is multiplied by that slope in every layer. It vanishes."
        ):
            sizes = self.chain(neurons.sigmoid_grad(np.array(0.0)), SIGMOID)
        early = vo.outline(sizes.numbers[: self.depth // 2], margin=0.2)
        self.say(
            "With weights near 1, the early layers get next to nothing, and hardly learn.",
            Create(early),
        )

    def tanh(self) -> None:
        self.chapter("Tanh", ["tanh", "tanh_grad"])
        with self.saying(
            "Tanh is the same S, four times as steep, and centred on zero.",
            "Tanch is the same S, four times as steep, and centred on zero.",
        ):
            self.show_pair(SIGMOID, 0)
            self.bend(TANH, self.point.to(TANH, 0))
        rng = np.random.default_rng(0)
        before, shared = rng.normal(size=(250, 2)), rng.normal(size=(250, 1))
        names = [maths(f"{{{{partial L \\/ partial w_{k}:d}}}}", 26) for k in (1, 2)]
        plot = canvas((-2, 2), (-2, 2), 4.2, 4.2).move_to(at(3.2, -0.2))
        names[0].next_to(plot.point(2, 0), RIGHT, 0.1)
        names[1].next_to(plot.point(0, 2), UP, 0.1)
        axes = plot.line((-2, 0), (2, 0), MUTED, 2), plot.line((0, -2), (0, 2), MUTED, 2)

        def directions(kind: float) -> Shapes:
            values = self.blend(kind, zs := np.linspace(-4, 4, 120))[0]
            gradients = np.clip(shared * self.blend(kind, before)[0], -2, 2)
            return [
                self.left.curve(zs, values, ACTIVATION),
                plot.scatter(*gradients.T, GRADIENT, 0.035),
            ]

        cloud, name = Live(directions, SIGMOID), self.names(SIGMOID)[:2]
        with self.saying(
            "Why centre? Fed by sigmoids, a neuron's weights must all rise, or all fall."
        ):
            self.wipe(self.left)
            self.play(FadeIn(cloud, name, *axes, *names))
        self.say(
            "Fed by tanh, they can move in every direction.",
            cloud.to(TANH),
            swap(name, self.names(TANH)[:2], 2),
            spoken="Fed by tanch, they can move in every direction.",
        )

    def relu(self) -> None:
        self.chapter("ReLU", ["relu", "relu_grad"])
        with self.saying(
            "But tanh's tails are still flat. ReLU keeps a slope of 1 for every positive z.",
            "But tanch's tails are still flat. Ray loo keeps a slope of 1 for every positive z.",
        ):
            self.show_pair(TANH, 0)
            self.play(self.point.to(TANH, 2.5))
            self.bend(RELU, self.point.to(RELU, 2.5))
        with self.saying("Through active neurons, the gradient comes back at full strength."):
            self.chain(activations.relu_grad(np.array(1.0)), RELU)

        self.chapter("Leaky ReLU", ["leaky_relu", "leaky_relu_grad"])
        sums, (alive, dead, revived) = self.sums, self.biases

        def samples(kind: float, bias: float) -> Shapes:
            values, slopes = self.blend(kind, sums + bias)
            return [
                self.left.scatter(sums + bias, values, FOCUS, 0.07).set_z_index(1),
                self.right.scatter(sums + bias, slopes, FOCUS, 0.07).set_z_index(1),
                readout("mean slope", slopes.mean(), "mean slope", at(5.9, 1.5), GRADIENT),
            ]

        dots = Live(samples, RELU, alive)
        with self.saying(
            "The catch: if every sample slips below zero, no gradient is left. The neuron is dead."
        ):
            self.wipe()
            self.play(FadeIn(self.left, self.right, self.pair, self.heading, dots))
            self.play(dots.to(RELU, dead, run_time=3.5))
        with self.saying(
            "The leaky ReLU keeps a small slope on the left, as a way back.",
            "The leaky ray loo keeps a small slope on the left, as a way back.",
        ):
            self.bend(LEAKY, dots.to(LEAKY, dead))
            self.play(dots.to(LEAKY, revived, run_time=2.5))
        self.point = Live(self.probe, LEAKY, -2)
        self.play(swap(dots, self.point, 0.6))

    def smooth_relatives(self) -> None:
        self.chapter("Softplus", ["softplus", "softplus_grad"])
        with self.saying(
            "Softplus rounds off the corner. Its slope is an old friend: the sigmoid."
        ):
            self.bend(SOFTPLUS, self.point.to(SOFTPLUS, -2))
            self.play(self.point.to(SOFTPLUS, 2, run_time=2.5))
        self.chapter("SELU", ["selu", "selu_grad"])
        with self.saying(
            "SELU dips below zero, tuned so that values keep mean 0 and variance 1.",
            "See loo dips below zero, tuned so that values keep mean 0 and variance 1.",
        ):
            self.bend(SELU, self.point.to(SELU, 2))
            self.play(self.point.to(SELU, -1, run_time=2.5))
        z = np.array([NormalDist().inv_cdf(q) for q in (np.arange(4000) + 0.5) / 4000])
        plot = vo.Plot((-4, 4), (0, 0.8), 5.4, 4.2, y_ticks=()).align_to(self.right, RIGHT + DOWN)
        edges = np.linspace(-4, 4, 41)

        def spread(applied: float) -> Shapes:
            a = between([z, activations.selu(z)], applied)
            return [
                plot.histogram(edges, np.histogram(a, edges, density=True)[0]),
                readout("mean", a.mean(), "mean", at(2.3, 2.6), ACTIVATION),
                readout("variance", a.var(), "variance", at(5.4, 2.6), ACTIVATION),
            ]

        values = Live(spread, 0)
        with self.saying("Send a bell curve through it. The shape changes, but those two do not."):
            self.play(FadeOut(self.right, self.pair[1], self.point, self.heading[2:]), run_time=0.5)
            self.play(FadeIn(plot, values))
            self.play(values.to(1, run_time=3))

    def softmax(self) -> None:
        self.chapter("Softmax", ["softmax"])
        z, most = self.logits, np.exp(self.raised.max())
        logits = chart(0, z, "z", '"logits" z', INK, (-3, 3))
        exps = chart(1, np.exp(z), "exp", "e^z", MUTED, (-most, most))
        probs = chart(2, activations.softmax(z), "p", "p_k = e^(z_k) \\/ inline(sum_j) e^(z_j)")
        strip = canvas((0, 1), (0, 1), 3.4, 0.4).move_to(at(COLUMNS[2], -1.3))

        def shares(z: np.ndarray) -> Shapes:
            ends = np.cumsum([0, *activations.softmax(z)])
            parts = (block(strip, ends[k : k + 2], (0, 1), ACTIVATION) for k in range(len(z)))
            total = readout("total", ends[-1], "total", at(COLUMNS[2], -2), ACTIVATION)
            return [*(part.set_stroke(vo.BACKGROUND, 4) for part in parts), total]

        stack = Live(shares, z)

        def show(now: np.ndarray) -> None:
            logits[0].set_values(now)
            exps[0].set_values(np.exp(now))
            probs[0].set_values(activations.softmax(now))
            stack.show(now)

        move = partial(tween, VGroup(logits, exps, probs, stack), show, run_time=2.2)

        with self.saying("To pick a class, a network gives each a score: its logit."):
            self.wipe()
            self.play(FadeIn(logits, shift=0.3 * UP))
        self.say(
            "Exponentials make the scores positive, and keep their order.", *grow(logits, exps)
        )
        with self.saying("Divide by the total, and they are probabilities. That is softmax."):
            self.play(*grow(exps, probs))
            self.play(*map(fly, probs[0].bars, stack[:-1]), FadeIn(stack[-1]), run_time=1.5)
        self.say(
            "Shift all the logits, and p stays the same. So subtract the largest: no overflow.",
            move(z, z - z.max()),
        )
        with self.saying("Only the gaps matter. Narrow them, and the shares even out."):
            self.play(move(z - z.max(), z), run_time=1)
            self.play(move(z, z / 4))
        self.chapter("The backward pass of softmax", ["softmax_backward"])
        with self.saying(
            "Raise just one, and the others lose share. Every output feels every logit."
        ):
            self.play(move(z / 4, z), run_time=1)
            self.play(move(z, self.raised))

    def softmax_backward(self) -> None:
        g, p = self.dout, activations.softmax(self.logits)
        dz = activations.softmax_backward(g[None], self.logits[None])[0]
        span = abs(g - p @ g).max() * np.array([-1, 1])
        arriving = chart(0, g, "dout", "g = partial L \\/ partial p", GRADIENT, span)
        centred = chart(1, g - p @ g, "centred", "g - inline(sum_k) p_k g_k", GRADIENT, span)
        rule = "p_j (g_j - inline(sum_k) p_k g_k)"
        leaving = chart(2, dz, "dz", rule, GRADIENT, span)
        mean = arriving[0].plot.line((0, p @ g), (len(g), p @ g), FOCUS)
        with self.saying(
            "So going back, take the arriving gradients, and subtract their p-weighted average."
        ):
            self.wipe()
            self.play(FadeIn(arriving))
            self.play(Create(mean))
            self.play(*grow(arriving, centred))
        self.say(
            "Scale each by its probability, and you have the gradient for the logits.",
            *grow(centred, leaving),
        )
        total = readout("total", dz.sum(), "dz total", at(COLUMNS[2], -2), GRADIENT)
        self.say("It adds up to zero, since a common shift changes nothing.", fly(leaving, total))

    def which_where(self) -> None:
        self.chapter("Which activation where")
        net = vo.Network([3, 4, 4, 4], 8, 5.2, 0.48).move_to(at(-2.6, 0.2))
        hidden = [icon(activations.relu, each) for layer in net.neurons[1:3] for each in layer]
        with self.saying(
            "In hidden layers, choose for the gradient's sake. Start with ReLU.",
            "In hidden layers, choose for the gradient's sake. Start with ray loo.",
        ):
            self.wipe()
            self.play(FadeIn(net))
            self.play(in_turn(map(Create, hidden), 2))
        outputs = net.neurons[-1]
        bars = vo.Bars(activations.softmax(self.logits), width=0.6, height=0.75).bars
        heads = [
            (icon(np.positive, outputs[0]), "none", "any number"),
            (icon(activations.softplus, outputs[1]), "softplus", "a positive number"),
            (icon(neurons.sigmoid, outputs[2]), "sigmoid", "yes or no"),
            (bars.move_to(outputs[3]).set_z_index(2), "softmax", "one of several classes"),
        ]
        with self.saying("At the output, choose by what the answer has to mean."):
            for circle, (picture, name, use) in zip(outputs, heads, strict=True):
                words = VGroup(Label(use), Label(name, ACTIVATION))
                words.arrange(DOWN, buff=0.1, aligned_edge=-RIGHT).next_to(circle, RIGHT, 0.4)
                self.play(Create(picture), FadeIn(words, shift=0.3 * RIGHT), run_time=1.3)


def icon(function: Any, circle: Mobject) -> Mobject:
    """The function's graph, small enough to sit inside a neuron."""
    values = function(zs := np.linspace(-4, 4, 17))
    side = 0.6 * circle.width
    plot = canvas((-4, 4), (values.min(), values.max()), side, 0.7 * side).move_to(circle)
    return plot.curve(zs, values, ACTIVATION).set_z_index(2)
