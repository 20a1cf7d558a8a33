"""Backpropagation, on the 2-3-1 network and the worked example of the lesson."""

from functools import partial
from itertools import pairwise
from typing import Any

import manim as m
import numpy as np
from manim import DOWN, LEFT, RIGHT, UP, Create, FadeIn, FadeOut, VGroup

import vocabulary as vo
from backprop_diagram import Diagram, Passes, backprop, neurons
from course_functions import solutions
from plot_pieces import between
from vocabulary import ACTIVATION, FOCUS, GRADIENT, INK, LARGE, LOSS, MUTED, SMALL
from vocabulary.motion import fly, in_turn, outline, pulse, tween
from vocabulary.style import at
from vocabulary.text import Formula, Label, joined, maths, row

descent = solutions("unit05_optimisation")

PANEL = 4.15  # the x of the working, to the right of the network


class Backprop(vo.Lecture):
    title = "Backpropagation"
    x, targets = backprop.EXAMPLE_X, backprop.EXAMPLE_TARGETS
    weights = backprop.EXAMPLE_WEIGHTS  # w1, b1, w2, b2; their shapes set the layer sizes
    followed = (1, 2)  # the entry of w1 that the story follows
    wiggle = 0.7
    lr, steps = 0.5, 30

    def construct(self) -> None:
        self.now = Passes(self.x, self.targets, self.weights)
        self.diagram = Diagram(self.now)
        self.followed_edge = np.ravel_multi_index(self.followed, self.now.w1.shape)
        self.one_neuron()
        self.whole_layers()
        self.loss()
        self.slope()
        self.multiply_back(*self.chain())
        self.backward()
        self.learn()

    def one_neuron(self) -> None:
        sections = ["The dense layer", "The 2-3-1 network", "Networks of any depth"]
        self.chapter("The forward pass", ["dense_forward", "tiny_forward", "mlp_forward"], sections)
        v, d, net, j = self.now, self.diagram, self.diagram.net, self.followed[1]
        net.shift(3 * RIGHT)
        with self.saying("How does a network learn? Let us watch a tiny one, number by number."):
            self.play(in_turn(FadeIn(layer, scale=0.8) for layer in net.neurons))
            self.play(Create(net.edges, lag_ratio=0.1), run_time=1.5)
        with self.saying(
            "The inputs arrive. Every edge has a weight, and every later neuron a bias."
        ):
            self.play(net.animate.shift(3 * LEFT).set_values(0, v.x, full=2))
            self.play(FadeIn(d.values[0], d.names[0], shift=0.5 * RIGHT), run_time=0.7)
            self.play(d.weigh(v), FadeIn(*d.ws))
            self.play(FadeIn(*d.bs))

        products = [row(v.number("x", i), "times", v.number("w1", i, j)) for i in range(v.x.size)]
        addends, z = [*products[1:], v.number("b1", j)], row("z =", v.number("z1", j))
        lines = VGroup(products[0], *(row("+", addend) for addend in addends), z)
        lines.arrange(DOWN, buff=0.2, aligned_edge=RIGHT).move_to(at(PANEL, 2.1))
        with self.saying(
            "A neuron multiplies each input by its weight, and adds them up with its bias."
        ):
            self.play(
                net.neurons[1][j].animate.set_stroke(FOCUS, 6),
                pulse(net.edges_into(1, j), ACTIVATION),
            )
            sources = [*d.ws[0][j :: len(v.b1)], d.bs[0][j]]
            self.play(in_turn(map(fly, sources, lines), run_time=2.8, lag=0.6))
            self.play(FadeIn(z, shift=0.2 * DOWN), run_time=0.6)

        plot = vo.Plot((-4, 4), (0, 1), 4.2, 2.3, Formula("z"), x_ticks=(-4, 0, 4))
        plot.move_to(at(PANEL, -1))
        zs, point = np.linspace(-4, 4, 81), (v.z1[0, j], v.a1[0, j])
        dot = plot.dot(*point, ACTIVATION)
        with self.saying(
            "The sigmoid squeezes that sum to between 0 and 1: the neuron's activation."
        ):
            self.play(FadeIn(plot), Create(plot.curve(zs, neurons.sigmoid(zs))))
            self.play(Create(plot.guides(*point)), fly(z[1], dot))
            alone = v.a1 * (np.arange(v.a1.size) == j)
            self.play(fly(dot, d.values[1][j]), net.animate.set_values(1, alone), run_time=1.4)

    def whole_layers(self) -> None:
        v, d, net, j = self.now, self.diagram, self.diagram.net, self.followed[1]
        grid = partial(vo.Grid, cell=(0.9, 0.55))
        table = VGroup(
            row(grid(v.x, "x"), "dot", grid(v.w1, "w1", vo.WEIGHT)),
            row("+", grid(v.b1, "b1", vo.BIAS)),
            row("=", grid(v.z1, "z1", INK)),
        )
        table.arrange(DOWN, buff=0.35, aligned_edge=RIGHT).move_to(at(PANEL, 0.4))
        rule = maths("z = {{x:x}} {{W:w}} + {{b:b}}", LARGE).move_to(at(PANEL, 2.7))
        squeeze = maths("{{a:a}} = sigma(z)", LARGE).move_to(at(PANEL, -1.9))
        with self.saying(
            "Every hidden neuron does the same, so one matrix product serves the layer."
        ):
            self.wipe(net, d.names[0], d.values[0], d.values[1][j], *d.ws, *d.bs)
            plain = net.neurons[1][j].animate.set_stroke(INK, 2.5)
            self.play(pulse(net.edges[0], ACTIVATION), FadeIn(table), plain)
            others = [label for k, label in enumerate(d.values[1]) if k != j]
            self.play(net.animate.set_values(1, v.a1), FadeIn(*others, d.names[1]))
            self.play(FadeIn(rule, squeeze))
        last = maths("{{hat(y):p}} = sigma({{a:a}} {{W_2:w}} + {{b_2:b}})", LARGE)
        with self.saying("The next layer repeats the recipe, and out comes the prediction."):
            self.play(pulse(net.edges[1], ACTIVATION), FadeOut(table), squeeze.animate.set_y(1.8))
            output = FadeIn(d.values[2], d.names[2], last.move_to(at(PANEL, 0.1)))
            self.play(net.animate.set_values(2, v.pred), output)

    def loss(self) -> None:
        self.chapter("The loss")
        d, pred, target = self.diagram, self.now.pred.item(), self.targets.item()
        line = vo.Plot((0, 1), (0, 1), 4.4, 4.4, y_ticks=()).move_to(at(PANEL, 0.75))
        line.axes.remove(line.axes[1])
        guess, goal = line.dot(pred, 0, ACTIVATION, 0.1), line.dot(target, 0, INK, 0.1)
        mark = row(maths("{{hat(y):p}} ="), self.now.number("pred", 0)).next_to(guess, DOWN, 0.4)
        with self.saying("The prediction falls well short of the target that we wanted."):
            self.wipe(*d[:-1])
            self.play(FadeIn(line))
            self.play(fly(d.values[2], guess), FadeIn(mark))
            self.play(FadeIn(goal, Formula("y").next_to(goal, DOWN, 0.48)))
        corners = line.point([pred, target, target, pred], abs(target - pred) * np.r_[0, 0, 1, 1])
        half = m.Polygon(*corners[:3], stroke_width=0, fill_color=LOSS, fill_opacity=0.8)
        rule = maths("{{L:l}} = 1/2 ({{hat(y):p}} - y)^2", LARGE).move_to(at(PANEL, 2.3))
        with self.saying("Square the gap and take half. That area is the loss: how wrong we are."):
            self.play(Create(m.Polygon(*corners, color=LOSS)), run_time=1.3)
            self.play(FadeIn(half))
            self.play(FadeIn(rule), fly(half, d.meter), run_time=1.3)

    def slope(self) -> None:
        self.chapter(
            "One weight's slope", ["numerical_gradient"], ["Checking a gradient numerically"]
        )
        d, w = self.diagram, self.now.w1[self.followed]

        def with_weight(value: float) -> Passes:
            w1 = self.weights[0].copy()
            w1[self.followed] = value
            return Passes(self.x, self.targets, (w1, *self.weights[1:]))

        offsets = np.linspace(-1, 1, 61)
        losses = [with_weight(w + by).loss for by in offsets]
        span, labels = (0, np.ceil(20 * max(losses)) / 20), (maths("{{w:w}}"), maths("{{L:l}}"))
        plot = vo.Plot((w - 1, w + 1), span, 4.2, 3.3, *labels).move_to(at(PANEL, 0.9))
        dot = plot.dot(w, self.now.loss)

        def show(offset: float) -> None:
            d.display(v := with_weight(value := w + self.wiggle * offset))
            dot.move_to(plot.point(value, v.loss))

        move = partial(tween, VGroup(d, dot), show, run_time=1.8)

        with self.saying(
            "To learn is to make the loss smaller. So pick one weight, and wiggle it."
        ):
            self.wipe(d)
            self.play(Create(outline(d.ws[0][self.followed_edge], margin=0.03)), FadeIn(plot, dot))
            self.play(move(0, 1))
        with self.saying("The change ripples forward, and the loss moves along a curve."):
            self.play(Create(plot.curve(w + offsets[::-1], losses[::-1], LOSS)), move(1, -1))
            self.play(move(-1, 0))
        [slope] = backprop.numerical_gradient(lambda u: with_weight(u[0]).loss, np.array([w]))
        self.measured = vo.Number(slope, "measured", form=".3f", colour=GRADIENT)
        result = row(maths("{{(partial L)/(partial w):d}} ="), self.measured)
        with self.saying(
            "Its slope is this weight's gradient: which way is uphill, and how steeply."
        ):
            self.play(Create(tangent := plot.tangent(w, self.now.loss, slope, 0.6)))
            self.play(fly(tangent, result.move_to(at(PANEL, -2.05))))
        with self.saying(
            "Measuring it takes two forward passes per weight. For millions, that is hopeless."
        ):
            for edges in [*d.net.edges] * 2:
                self.play(pulse(edges, ACTIVATION, run_time=0.8))

    def chain(self) -> tuple[VGroup, VGroup, VGroup]:
        self.chapter(
            "The chain rule",
            ["sigmoid_backward", "relu_backward"],
            ["Backward through an activation"],
        )
        (i, j), n, d, net = self.followed, self.now.number, self.diagram, self.diagram.net
        self.symbols, xs = ["w", "z", "a", "z_2", "hat(y)", "L"], np.linspace(-5.9, 5.9, 6)
        values = [n("w1", i, j), n("z1", j), n("a1", j), n("z2", 0), n("pred", 0), n("loss")]
        factors = VGroup(n("x", i), n("slope1", j), n("w2", j, 0), n("slope2", 0), n("dpred", 0))
        nodes = VGroup()
        for x, symbol, value in zip(xs, self.symbols, values, strict=True):
            colour = value.get_fill_color()
            face = Formula(symbol, colour).shift(0.23 * UP), value.scale(0.8).shift(0.19 * DOWN)
            nodes.add(VGroup(vo.neuron(0.6, colour), *face).shift(at(x, 0.85)))
        links = VGroup(*(m.Arrow(a[0], b[0], buff=0.06, color=MUTED) for a, b in pairwise(nodes)))
        hidden, output = net.neurons[1][j], net.neurons[2][0]
        sources = [d.ws[0][self.followed_edge], hidden, hidden, output, output, d.meter]
        with self.saying(
            "There is a better way. Take this weight's path to the loss, and lay it straight."
        ):
            self.wipe(d)
            for edge in (net.edge(0, i, j), net.edge(1, j, 0)):
                self.play(pulse([edge], FOCUS, run_time=0.8))
            self.play(FadeOut(d, run_time=0.8), in_turn(map(fly, sources, nodes), 2, 0.1))
            self.play(FadeIn(links), run_time=0.6)

        nudges, bars = np.cumprod([1, *(factor.value for factor in factors)]), VGroup()
        for x, nudge in zip(xs, 1.35 * nudges / abs(nudges).max(), strict=True):
            bar = m.Rectangle(FOCUS, abs(nudge), 0.45, stroke_width=0, fill_opacity=1)
            floor = m.Line(at(x - 0.45, 1.8), at(x + 0.45, 1.8), color=MUTED, stroke_width=2)
            bars.add(VGroup(floor, bar.move_to(at(x, 1.8 + nudge / 2))))
        key = Label("how far each value moves", FOCUS, SMALL).move_to(at(4.7, 2.8))
        with self.saying(
            "Nudge the weight. Each link passes the nudge on, times a factor of its own."
        ):
            self.play(m.GrowFromEdge(bars[0], DOWN), FadeIn(key))
            for link, (bar, following) in zip(links, pairwise(bars), strict=True):
                self.play(
                    m.ReplacementTransform(bar.copy(), following), pulse([link], FOCUS, run_time=1)
                )
        self.nudges = VGroup(bars, key)

        pairs = pairwise(self.symbols)
        ratios = VGroup(*(Formula(f"(partial {b})/(partial {a})", MUTED) for a, b in pairs))
        for ratio, factor, link in zip(ratios, factors, links, strict=True):
            ratio.move_to(at(link.get_x(), -0.12))
            factor.set_color(FOCUS).move_to(at(link.get_x(), -0.95))
        times = (Formula("times", MUTED).move_to(at(x, -0.12)) for x in xs[1:-1])
        with self.saying(
            "That factor is the link's own slope. The chain rule says: multiply them all."
        ):
            self.play(in_turn((FadeIn(ratio, shift=0.3 * DOWN) for ratio in ratios), 2.5))
            self.play(FadeIn(*times))
        return links, ratios, factors

    def multiply_back(self, links: VGroup, ratios: VGroup, factors: VGroup) -> None:
        (i, j), n = self.followed, self.now.number
        products = [n("dw1", i, j), n("dz1", j), n("da1", j), n("dz2", 0), n("dpred", 0)]
        steps = [
            (
                "hat(y) - y",
                "Start from the end. The loss's slope is the prediction minus the target.",
            ),
            ("sigma'(z_2)", "Step back through the sigmoid: multiply by its slope."),
            ("w_2", "The next factor is simply the weight on that edge."),
            ("sigma'(z)", "Then comes the slope of the hidden sigmoid."),
            ("x", "Last, the weight acts through its input, so that factor is the input."),
        ]
        lit, origin = VGroup(), factors[-1]
        self.add(key := Label("product\nso far", GRADIENT, SMALL).move_to(at(5.9, -2.15)).fade(1))
        for k, (symbol, caption) in zip(reversed(range(len(links))), steps, strict=True):
            note = Formula(symbol, FOCUS, SMALL).next_to(links[k], UP, 0.15)
            slope = Formula(f"(partial L)/(partial {self.symbols[k]})", GRADIENT, SMALL)
            x = links[k].get_x() - 1.18
            with self.saying(caption):
                lights = ratios[k].animate.set_color(FOCUS), lit.animate.set_color(INK)
                self.play(
                    pulse([links[k]], GRADIENT, backward=True), FadeIn(note, factors[k]), *lights
                )
                pink = links[k].animate.set_color(GRADIENT), key.animate.set_opacity(1)
                product = fly(origin, products[k].move_to(at(x, -2.5)))
                self.play(product, FadeIn(slope.move_to(at(x, -1.85))), *pink, run_time=1.3)
            lit, origin = VGroup(ratios[k], factors[k], note), products[k]
        found = row(Label("chain rule:"), n("dw1", i, j), gap=0.25).move_to(at(-2.4, 2.4))
        check = row(Label("measured:"), self.measured, gap=0.25).move_to(at(2.4, 2.4))
        with self.saying(
            "The product is exactly the slope that we measured, with no wiggling at all."
        ):
            self.play(FadeOut(self.nudges), lit.animate.set_color(INK), Create(outline(origin)))
            self.play(fly(origin, found), FadeIn(check), run_time=1.4)
        shared = in_turn((m.Indicate(each, color=FOCUS) for each in products[:0:-1]), 3, 0.5)
        self.say(
            "Better still, other weights can reuse these products: their paths end the same way.",
            shared,
        )

    def backward(self) -> None:
        sections = ["Backward through a dense layer", "Backward through the 2-3-1 network"]
        self.chapter(
            "The backward pass", ["dense_backward", "tiny_backprop", "mlp_backprop"], sections
        )
        v, d, net, (i, j) = self.now, self.diagram, self.diagram.net, self.followed
        n, dzs = partial(v.number, size=26), d.under_neurons(v, "dz")
        dws = d.on_edges(v, "dw", colour=GRADIENT, form=".3f")

        def working(y: float, heading: str, *numbers: Any) -> Any:
            product = joined("times", numbers[:-1])
            lines = VGroup(Label(heading, MUTED, SMALL), row(*product, "=", numbers[-1], gap=0.1))
            return FadeIn(lines.arrange(DOWN, buff=0.15).move_to(at(PANEL, y)))

        with self.saying("So send the gradient backward through the whole network, just once."):
            self.wipe()
            self.play(FadeIn(d))
            self.play(
                FadeOut(*d.bs),
                working(2.6, "error × slope", n("dpred", 0), n("slope2", 0), n("dz2", 0)),
            )
            self.play(fly(d.meter, dzs[1]), net.neurons[2].animate.set_stroke(GRADIENT, 6))
        with self.saying(
            "Each hidden neuron takes a share of the blame, scaled by its weight and slope."
        ):
            self.play(pulse(net.edges[1], GRADIENT, backward=True, run_time=1.5))
            shares = (fly(dzs[1], share) for share in dzs[0])
            self.play(*shares, net.neurons[1].animate.set_stroke(GRADIENT, 6), run_time=1.4)
            numbers = n("dz2", 0), n("w2", j, 0), n("slope1", j), n("dz1", j)
            self.play(working(1.4, "gradient × weight × slope", *numbers))
        with self.saying(
            "A weight's gradient is the value that went in, times the gradient that came back."
        ):
            for k, dw in ((1, v.dw2), (0, v.dw1)):
                self.play(pulse(net.edges[k], GRADIENT, backward=True), FadeOut(d.ws[k]))
                self.play(
                    net.animate.set_weights(k, dw, GRADIENT, abs(v.dw1).max()), FadeIn(dws[k])
                )
            line = working(0.2, "input × gradient", n("x", i), n("dz1", j), n("dw1", i, j))
            self.play(line, Create(outline(dws[0][self.followed_edge], margin=0.03)))
        biases = (m.Indicate(each, 1.4, vo.BIAS, run_time=2) for layer in dzs for each in layer)
        self.say("A bias is added directly, so it simply takes its neuron's gradient.", *biases)
        rules = VGroup(
            maths('{{"dw":d}} = {{x^top:x}} thin {{"dout":d}}'),
            maths('{{"db":d}} = inline(sum) thin {{"dout":d}}'),
            maths('{{"dx":d}} = {{"dout":d}} thin {{W^top:w}}'),
        )
        rules.arrange(DOWN, buff=0.2, aligned_edge=LEFT).move_to(at(PANEL, -1.7))
        appear = in_turn((FadeIn(rule, shift=0.2 * UP) for rule in rules), 2.5, 0.7)
        self.say(
            "In matrix form, that is three short rules. Repeat them layer by layer, to any depth.",
            appear,
        )

    def learn(self) -> None:
        self.chapter("Learning")
        d, passes = self.diagram, partial(Passes, self.x, self.targets)
        history, losses = [self.weights], []
        for _ in range(self.steps + 1):
            losses.append((v := passes(history[-1])).loss)
            pairs = zip(history[-1], v.gradients, strict=True)
            history.append([descent.gradient_step(w, grad, self.lr) for w, grad in pairs])
        span = (0, np.ceil(25 * max(losses)) / 25)
        plot = vo.Plot((0, self.steps), span, 4.2, 3.0, "step", maths("{{L:l}}")).move_to(
            at(PANEL, -0.6)
        )
        dot, trail = plot.dot(0, losses[0]), plot.line((0, losses[0]), (1e-3, losses[0]), LOSS, 4)
        rule = maths("{{w:w}} <- {{w:w}} - eta {{(partial L)/(partial w):d}}", 34)

        def train(first: int, last: int, **timing: Any) -> Any:
            def show(step: float) -> None:
                d.display(v := passes([between(each, step) for each in zip(*history, strict=True)]))
                dot.move_to(plot.point(step, v.loss))
                past = np.arange(int(step) + 1)
                if step:
                    walked = plot.curve([*past, step], [*np.take(losses, past), v.loss])
                    trail.set_points(walked.points)

            return tween(VGroup(d, trail, dot), show, first, last, **timing)

        def round_trip() -> Any:
            there = [pulse(edges, ACTIVATION) for edges in d.net.edges]
            back = [pulse(edges, GRADIENT, backward=True) for edges in d.net.edges[::-1]]
            return in_turn(there + back, 2.2, 0.9)

        with self.saying("Now move every weight a small step downhill, against its gradient."):
            self.wipe(d.net, *d.names, *d.values, d.meter)
            self.play(
                d.net.neurons.animate.set_stroke(INK, 2.5), FadeIn(rule.move_to(at(PANEL, 2.65)))
            )
            self.play(d.weigh(self.now), FadeIn(*d.ws, *d.bs, plot, dot))
            self.play(train(0, 1, run_time=2))
        with self.saying("The loss has fallen. Again: forward, backward, step."):
            for step in (1, 2):
                self.play(round_trip())
                self.play(train(step, step + 1, run_time=0.9))
        rest = train(3, self.steps, run_time=5.5, rate_func=m.linear)
        self.say(
            "Step after step, the prediction climbs to its target, and the loss melts away.", rest
        )
        self.say(
            "That is backpropagation: one pass forward, one back, and every gradient is known.",
            round_trip(),
        )
