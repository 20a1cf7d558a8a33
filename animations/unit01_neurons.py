"""One neuron, what it cannot do, and how three of them lift two rings apart."""

import numpy as np
from manim import DOWN, LEFT, UP, Create, FadeIn, FadeOut, Indicate, Line, VGroup, linear

import vocabulary as vo
from course_functions import solutions
from plot_pieces import Live, Shapes, block, canvas, pointer, readout, strokes
from ring_pictures import Lift, level_line, neurons, two_classes
from vocabulary import ACTIVATION, BIAS, FAINT, FOCUS, GRADIENT, INK, LARGE, LOSS, MUTED, WEIGHT
from vocabulary.motion import in_turn, pulse
from vocabulary.style import at, shade
from vocabulary.text import Formula, Label, Number, maths

weighted_sums = solutions("unit00_arrays").weighted_sums
dense_forward = solutions("unit04_backprop").dense_forward

PANEL = 4.3  # the x of the working, to the right of the picture


def step(z: np.ndarray) -> np.ndarray:
    return neurons.perceptron(z[:, None], np.ones(1), 0)


class Neurons(vo.Lecture):
    title = "Neurons"
    questions = ("income", "collateral", "missed\npayments")
    applicants, w, b = np.array([[1, 0, 1], [1, 1, 1]]), np.array([3, 2, -2]), -3
    probe, far = 2.0, 5.5  # values of z
    borrowers, risk_w, risk_b = np.array([[0.5, 5], [0.7, 4]]), np.array([6, -0.3]), -2.5
    ring_points, line_bias = 240, -1.0
    layers = (
        (np.array([[0.9, 0.3], [-0.4, 0.6]]), np.array([0.3, 0.2])),
        (np.array([[0.6, -0.7], [1.0, 0.5]]), np.array([-0.6, 0.0])),
    )
    tiny_layers = (2, 1, 3, -4)  # w1, b1, w2, b2
    angles, hidden_weight, hidden_bias, cut = np.radians([90, 210, 330]), 3, -3.3, 0.6

    def construct(self) -> None:
        self.lift = Lift(
            self.ring_points, self.angles, self.hidden_weight, self.hidden_bias, self.cut
        )
        self.perceptron()
        self.gradient(self.sigmoid())
        self.default_risk()
        self.rings()
        self.lifting()

    def perceptron(self) -> None:
        self.chapter("The perceptron", ["perceptron"])
        net = vo.Network([len(self.w), 1], 4.2, 4.2, 0.48).move_to(at(-2.8, 0.2))
        inputs, output = net.neurons[0], net.neurons[1][0]
        pairs = zip(self.questions, inputs, strict=True)
        names = [Label(name, MUTED, 26).next_to(circle, LEFT, 0.2) for name, circle in pairs]
        weights = net.weight_labels(0, self.w[:, None], "w", form="+d", size=30)
        bias = Number(self.b, "b", form="+d", colour=BIAS).next_to(output, DOWN, 0.15)
        plot = vo.Plot((-4, 6), (0, 1), 5.6, 1.3, Formula("z"), x_ticks=(-4, 0, 6))
        plot.move_to(at(3.6, -1.6))

        def answers(x: np.ndarray) -> Shapes:
            return [net.value_labels(0, x, "x", form="d", size=34)]

        def total(x: np.ndarray) -> Shapes:
            ends, shapes = np.cumsum([0, *(x * self.w), self.b]), []
            for k, colour in enumerate([*[WEIGHT] * len(x), BIAS]):
                start, end = plot.point(ends[k : k + 2], 3.2 - 1.5 * k / len(x))
                shapes.append(pointer(start, end, colour, 0.04 * min(abs(end - start)[0], 1)))
            z = weighted_sums(x[None], self.w)[0] + self.b
            drop = Line(end, plot.point(z, 0), color=MUTED, stroke_width=2)
            joins = [
                [(e, 3.2 - 1.5 * j / len(x)) for j in (k, k + 1)] for k, e in enumerate(ends[1:-1])
            ]
            links = VGroup(*(Line(*plot.point(*np.transpose(each))) for each in joins))
            return [
                *shapes,
                VGroup(links.set_stroke(MUTED, 2), drop),
                readout("z =", z, "z", at(1.5, 1.9), form=".1f"),
            ]

        def verdict(x: np.ndarray) -> Shapes:
            fired = neurons.perceptron(x[None], self.w, self.b)[0]
            return [
                plot.dot(x @ self.w + self.b, fired, radius=0.11),
                output.copy().set_fill(shade(ACTIVATION, 0.6 * fired)),
                Number(fired, "fired", form="d", size=34).move_to(output),
                Label("approve", ACTIVATION).next_to(output, UP).set_opacity(fired),
                Label("refuse", LOSS).next_to(output, UP).set_opacity(1 - fired),
            ]

        first, second = self.applicants
        parts = shown, adding, deciding = [Live(draw, first) for draw in (answers, total, verdict)]
        with self.saying("Should this loan be approved? Start from three yes-or-no answers."):
            self.play(in_turn(map(FadeIn, inputs), 1), FadeIn(*names))
            self.play(net.animate.set_values(0, first), FadeIn(shown))
        with self.saying("A neuron gives each a weight: how much it counts, and which way."):
            self.play(net.animate.set_weights(0, self.w[:, None], full=3), FadeIn(weights))
            self.play(pulse(net.edges[0], ACTIVATION))
        with self.saying("Add up the weighted answers, then a bias. Call the total z."):
            self.play(FadeIn(plot, bias), run_time=0.6)
            self.play(in_turn(map(FadeIn, adding), 3, 0.8))
        zs = np.linspace(-4, 6, 501)
        rule = maths("z = {{x:x}} dot {{w:w}} + {{b:b}}", 36).move_to(at(-1.4, 2.75))
        with self.saying("The neuron fires if z reaches zero. This applicant falls short."):
            self.play(Create(plot.curve(zs, step(zs), ACTIVATION)), FadeIn(rule))
            self.play(FadeIn(deciding))
        moves = [part.to(second) for part in parts]
        lit = inputs[int(np.argmax(second - first))].animate.set_fill(shade(ACTIVATION, 0.6))
        self.say("With collateral, z is exactly zero: just enough.", *moves, lit)

    def sigmoid(self) -> Live:
        self.chapter("The sigmoid", ["sigmoid"])
        plot = self.plot = vo.Plot((-6, 6), (0, 1), 7.4, 2.6, x_ticks=()).move_to(at(-2.7, 1.6))
        zs = np.linspace(-6, 6, 481)

        def draw(z: float, soft: float) -> Shapes:
            def output(v: np.ndarray) -> np.ndarray:
                return neurons.sigmoid(v / soft) if soft > 0 else step(v)

            a = output(np.array([z]))[0]
            return [
                plot.curve(zs, output(zs), ACTIVATION),
                plot.dot(z, a, radius=0.1),
                readout("z =", z, "probe", at(3, 1.2)),
                readout("{{a:a}} =", a, "a", at(5.3, 1.2), ACTIVATION),
            ]

        # The curve starts in the middle of the stage, and moves up when its slope joins it.
        plot.shift(1.4 * DOWN)
        live = Live(draw, -self.probe, 0)
        with self.saying("To learn, we nudge and watch. But a step stays put, and then jumps."):
            self.wipe()
            self.play(FadeIn(plot, live), run_time=0.6)
            self.play(live.to(self.probe, 0, run_time=3))
        self.say("So melt the step into a smooth curve: the sigmoid.", live.to(self.probe, 1))
        rule = maths("{{a:a}} = sigma(z) = 1/(1 + e^(-z))", 36).move_to(at(PANEL, 2.4))
        with self.saying("Any z now becomes a number between 0 and 1: a probability."):
            self.play(FadeIn(rule), live.to(-self.far, 1, run_time=3))
        return live

    def gradient(self, curve: Live) -> None:
        self.chapter("The sigmoid's gradient", ["sigmoid_grad"])
        top, peak = self.plot, neurons.sigmoid_grad(np.zeros(1))[0]
        low = vo.Plot((-6, 6), (0, peak), 7.4, 1.8, Formula("z"), x_ticks=(-6, 0, 6))
        low.shift(top.point(0, 0) + 1.05 * DOWN - low.point(0, 0))

        def draw(z: float, reached: float, split: float) -> Shapes:
            a, slope = neurons.sigmoid(np.array(z)), neurons.sigmoid_grad(np.array(z))
            zs = np.linspace(-6, reached, 120)
            return [
                block(top, (z - 0.08, z + 0.08), (0, a), ACTIVATION).set_opacity(split),
                block(top, (z - 0.08, z + 0.08), (a, 1), INK).set_opacity(split),
                top.tangent(z, float(a), slope, 1.5),
                low.curve(zs, neurons.sigmoid_grad(zs), GRADIENT),
                low.dot(z, slope, GRADIENT, 0.1),
                readout("{{sigma'(z):d}} =", slope, "slope", at(PANEL, -1.9), GRADIENT, ".3f"),
            ]

        with self.saying(
            "How much does a nudge matter? Slide a tangent along, and plot its slope."
        ):
            self.play(VGroup(top, curve[:2]).animate.shift(1.4 * UP), FadeIn(low))
            self.play(FadeIn(live := Live(draw, -self.far, -self.far, 0)), run_time=0.5)
            self.play(live.to(0, 0, 0, run_time=3), curve.to(0, 1, run_time=3))
        self.say(
            "It peaks at a quarter. Far out it is almost zero: the neuron is saturated.",
            live.to(self.far, self.far, 0, run_time=4),
            curve.to(self.far, 1, run_time=4),
        )
        rule = maths("{{sigma'(z):d}} = {{a:a}} thin (1 - a)", 36).move_to(at(PANEL, -0.8))
        with self.saying("The slope is always the height below the point, times the gap above it."):
            self.play(live.to(-self.probe, 6, 1), curve.to(-self.probe, 1))
            self.play(live.to(self.probe, 6, 1), curve.to(self.probe, 1), FadeIn(rule))

    def default_risk(self) -> None:
        self.chapter("Logistic regression", ["logistic_regression"])
        plot = vo.Plot((0, 0.9), (0, 15), 7, 4.5, "debt / income", "years in the job")
        plot.move_to(at(-2.6, 0.22))
        rng = np.random.default_rng(1)
        people = rng.uniform([0.01, 0.2], [0.9, 15], size=(200, 2))
        risks = neurons.logistic_regression(people, self.risk_w, self.risk_b)
        dots = two_classes(plot, people, rng.random(len(people)) < risks)
        key = vo.legend({"repaid": ACTIVATION, "defaulted": LOSS}, 28).move_to(at(PANEL, -1.3))
        rule = maths("{{p:p}} = sigma({{x:x}} dot {{w:w}} + {{b:b}})", LARGE)

        def draw(x: np.ndarray) -> Shapes:
            p = neurons.logistic_regression(x[None], self.risk_w, self.risk_b)[0]
            return [
                level_line(plot, self.risk_w, -x @ self.risk_w, FOCUS, 3),
                plot.dot(x[0], x[1], radius=0.13),
                readout("risk of default", p, "risk", at(5, 0.6), ACTIVATION, ".0%"),
            ]

        live = Live(draw, self.borrowers[0])
        with self.saying(
            "Here are generated borrowers. A sigmoid neuron gives each a default risk."
        ):
            self.wipe()
            self.play(FadeIn(plot, key, *dots))
            self.play(FadeIn(live[1:], rule.move_to(at(PANEL, 2.1))))
        with self.saying(
            "That is logistic regression. Its lines of equal risk are always straight."
        ):
            self.play(Create(live[0]))
            self.play(live.to(self.borrowers[1], run_time=3))
        b = -self.borrowers[1] @ self.risk_w
        line = Live(lambda w, b: [level_line(plot, w, b, FOCUS, 3)], self.risk_w, b)
        turned = self.risk_w * (1, 0.1)
        with self.saying(
            "The weights turn such a line, and the bias shifts it. Nothing can bend it."
        ):
            self.add(line)
            self.play(FadeOut(live), run_time=0.4)
            for term, state in (("w", (turned, b)), ("b", (turned, b + 1.5))):
                self.play(line.to(*state), Indicate(rule.term(term), 1.6, run_time=2))
            self.play(line.to(self.risk_w, self.risk_b, run_time=1.2))

    def rings(self) -> None:
        self.chapter("Where one neuron fails")
        points, outer = self.lift.points, self.lift.outer
        plot = canvas((-4, 4), (-3, 3), 7.6, 5.7).move_to(self.lift.plot)

        def cut(angle: float) -> Shapes:
            w = np.array([np.cos(angle), np.sin(angle)])
            right = np.mean(neurons.perceptron(points, w, self.line_bias) == outer)
            foot = -self.line_bias * w
            return [
                level_line(plot, w, self.line_bias, FOCUS),
                pointer(plot.point(*foot), plot.point(*(foot + 0.6 * w)), FOCUS),
                readout("correct", right, "one neuron", at(4.6, 0.3), form=".0%"),
            ]

        dots, line = VGroup(*two_classes(plot, points, outer)), Live(cut, 0)
        with self.saying("Now try two rings. However the line turns, it cannot part them."):
            self.wipe()
            self.play(FadeIn(dots, line))
            self.play(line.to(2 * np.pi, run_time=5.5))

        heading = "Layers, and why they need an activation"
        self.chapter("Stacking layers", ["collapse_layers", "collapse_proof"], [heading])
        rules = [[(k, -2.5), (k, 2.5)] for k in np.linspace(-2.5, 2.5, 9)]
        stages = [np.vstack([points, *rules, *np.flip(rules, axis=2)])]
        for w, b in self.layers:
            stages.append(dense_forward(stages[-1], w, b))
        single = dense_forward(
            stages[0], *neurons.collapse_layers(*self.layers[0], *self.layers[1])
        )

        def carried(x: np.ndarray) -> Shapes:
            grid = strokes(plot, x[len(points) :].reshape(-1, 2, 2), FAINT)
            return [grid, *two_classes(plot, x[: len(points)], outer)]

        live = Live(carried, stages[0])
        two, one = (vo.Network([2] * n, 3.6, 1.3, 0.22) for n in (3, 2))
        for net, y in ((two, 1.8), (one, -1.2)):
            net.move_to(at(4.8, y)).edges.set_stroke(WEIGHT)
        with self.saying(
            "More layers? Without an activation, each only turns, stretches and shifts."
        ):
            self.play(FadeOut(line, dots), FadeIn(live, two))
            for stage, edges in zip(stages[1:], two.edges, strict=True):
                self.play(live.to(stage), pulse(edges, ACTIVATION, run_time=2))
        ghost = live[0].copy().set_stroke(WEIGHT, 2, 0.6)
        with self.saying("Straight lines stay straight, and a single layer can do the very same."):
            self.play(FadeIn(ghost), live.to(stages[0], run_time=1))
            self.play(FadeIn(one, Formula("=", size=60).move_to(at(4.8, 0.3))), run_time=0.6)
            self.play(live.to(single), pulse(one.edges[0], ACTIVATION, run_time=2))

        w1, b1, w2, b2 = self.tiny_layers
        w, b = neurons.collapse_layers(*map(np.array, ([[w1]], [b1], [[w2]], [b2])))
        ws = [Number(v, "tiny w", (k,), "d", WEIGHT) for k, v in enumerate([w1, w2, w])]
        bs = [Number(v, "tiny b", (k,), "+d", BIAS) for k, v in enumerate([b1, b2, b])]
        long = vo.row(ws[1], "(", ws[0], "x", bs[0], ")", bs[1], gap=0.07).next_to(two, UP, 0.25)
        short = vo.row(ws[2], "x", bs[2], gap=0.07).next_to(one, DOWN, 0.3)
        with self.saying("Try it with single numbers. Without an activation, depth adds nothing."):
            self.play(FadeIn(long))
            self.play(vo.fly(long, short), run_time=2)

    def lifting(self) -> None:
        self.chapter("Lifting the data")
        lift, net = self.lift, vo.Network([2, 3, 1], 3.8, 2.8, 0.36).move_to(at(4.8, 1.3))
        live = Live(lift.draw, 0, 0, 0, 0, 0)
        near = canvas((-3, 3), (-3, 3), 6 * lift.FLAT_SCALE, 6 * lift.FLAT_SCALE).move_to(lift.plot)
        lines = VGroup()
        for k, (w, direction) in enumerate(zip(lift.w, lift.directions, strict=True), start=1):
            foot = -lift.b / self.hidden_weight * direction
            arrow = pointer(near.point(*foot), near.point(*(foot + 0.55 * direction)), WEIGHT)
            name = Formula(f"a_{k}", WEIGHT).move_to(near.point(*2.8 * direction))
            lines.add(VGroup(level_line(near, w, lift.b, WEIGHT), arrow, name))
        with self.saying("So use three sigmoid neurons, each firing outside a line of its own."):
            self.wipe()
            self.play(FadeIn(live, net))
            for k, line in enumerate(lines):
                name = Formula(f"a_{k + 1}", size=26).move_to(net.neurons[1][k])
                edges = net.edges_into(1, k).animate.set_stroke(WEIGHT, 4)
                self.play(FadeIn(line, name), edges, run_time=0.9)
        with self.saying(
            "Their outputs give each point three new coordinates. Watch the rings move."
        ):
            self.play(FadeOut(lines), live.to(1, 0, 0.3, 0, 0))
            self.play(live.to(1, 1, 0.3, 0, 0, run_time=4.5), pulse(net.edges[0], ACTIVATION))
        self.say(
            "The inner ring excites no neuron, and stays low. The outer ring is lifted.",
            live.to(1, 1, 1.3, 0, 0, run_time=4.5, rate_func=linear),
        )
        right = np.mean(lift.fires(lift.points) == lift.outer)
        score = readout("correct", right, "three neurons", at(5, -1.2), form=".0%")
        last = net.edges[1].animate.set_stroke(FOCUS, 4), net.neurons[2].animate.set_stroke(FOCUS)
        with self.saying("Now a flat plane slips between them, and one last neuron is enough."):
            self.play(live.to(1.08, 1, 1.5, 1, 1), *last)
            self.play(FadeIn(score), live.to(1.08, 1, 2.35, 1, 1, run_time=2.5))
        with self.saying("Back in two dimensions, that plane is a closed curve."):
            self.play(live.to(1, 0, 2 * np.pi / 3, 0, 1, run_time=3))
            self.play(live.to(0, 0, 2 * np.pi / 3, 0, 1))
        self.say(
            "That is deep learning: each layer redraws the data, until the last has an easy job.",
            in_turn((pulse(edges, ACTIVATION) for edges in [*net.edges] * 2), 4, 0.9),
        )
