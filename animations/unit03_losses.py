"""Losses for amounts and for classes, and how the second kind follows from likelihood."""

from typing import Any

import manim as m
import numpy as np
from manim import DOWN, LEFT, UP, Create, FadeIn, FadeOut, VGroup

import vocabulary as vo
from bar_columns import COLUMNS, chart, grow
from course_functions import solutions
from plot_pieces import Live, Shapes, between, block, pointer, readout, strokes
from vocabulary import ACTIVATION, FOCUS, GRADIENT, INK, LOSS, MUTED
from vocabulary.motion import drive, fly, in_turn, outline, swap
from vocabulary.style import at
from vocabulary.text import Formula, Label, Number, maths

neurons = solutions("unit01_neurons")
losses = solutions("unit03_losses")
softmax = solutions("unit02_activations").softmax
gradient_step = solutions("unit05_optimisation").gradient_step

SQUARED, ABSOLUTE, HUBER = range(3)
ERROR_LOSSES = (losses.squared_error, losses.absolute_error, losses.huber_loss)


def costs(kind: int, errors: np.ndarray) -> np.ndarray:
    return np.array([ERROR_LOSSES[kind](np.array([error]), np.zeros(1)) for error in errors])


class Losses(vo.Lecture):
    title = "Losses"
    market = np.linspace(-4, 4, 30)
    stock = 1.2 * market + np.random.default_rng(0).normal(0, 0.5, 30)
    spoilt = stock - 8 * np.isin(np.arange(30), (25, 27, 29))
    betas = np.linspace(0, 2, 201)  # the candidates, of which the first is the opening guess
    defaulted, guesses = np.repeat([1, 0], [5, 15]), (0.6, 0.05)
    digits, classes = np.array([4, 3, 2, 6, 9, 0]), 10
    probs, mistaken, label = np.array([0.7, 0.2, 0.1]), np.array([0.05, 0.85, 0.1]), 0
    logits, lr, steps = np.array([-1.0, 2.0, 0.5]), 1.0, 24
    head_logits = np.array([[0.3, -1.0, 1.0], [2.0, 1.5, -1.0]])

    def construct(self) -> None:
        self.amounts()
        self.likelihood()
        self.one_hot()
        self.categorical()
        self.from_logits()
        self.which_loss()

    def best_beta(self, kind: int, stock: np.ndarray) -> float:
        return min(self.betas, key=lambda beta: ERROR_LOSSES[kind](beta * self.market, stock))

    def amounts(self) -> None:
        self.chapter("Squared error", ["squared_error"])
        data = vo.Plot((-4.3, 4.3), (-6, 6), 5.4, 4.5, "market return", "stock return", (-4, 4))
        data.move_to(at(-3.7, 0.22))
        bowl = vo.Plot((-9, 9), (0, 38), 5.6, 3.1, maths("e = {{hat(y):p}} - y"), y_ticks=())
        bowl.move_to(at(3.6, -0.7))
        grid, x = np.linspace(-9, 9, 181), self.market
        shapes = [costs(kind, grid) for kind in (SQUARED, ABSOLUTE)]

        def draw(beta: float, stock: np.ndarray, kind: float) -> Shapes:
            errors, both = beta * x - stock, ERROR_LOSSES[:HUBER]
            heights = between([costs(k, errors) for k in (SQUARED, ABSOLUTE)], kind)
            loss = between([loss_of(beta * x, stock) for loss_of in both], kind)
            return [
                data.scatter(x, stock, INK).set_z_index(1),
                data.line((-5, -5 * beta), (5, 5 * beta), ACTIVATION, 4),
                strokes(data, np.transpose([[x, x], [stock, beta * x]]), LOSS, 3),
                bowl.curve(grid, between(shapes, kind), LOSS),
                bowl.scatter(errors, heights, INK, 0.06),
                readout("{{L:l}} =", loss, "loss", at(3.3, 1.65), LOSS),
            ]

        live, place = Live(draw, self.betas[0], self.stock, SQUARED), at(3.6, 2.65)
        with self.saying(
            "How badly does this line fit some generated returns? Each point has an error."
        ):
            self.play(FadeIn(data, live[0]))
            self.play(Create(live[1]))
            self.play(Create(live[2]), run_time=1.5)
        rule = maths("{{L:l}} = 1/(2N) sum e^2").move_to(place)
        with self.saying(
            "Charge each error half its square, and average. That number is the loss."
        ):
            self.play(FadeIn(bowl), Create(live[3]))
            self.play(m.ReplacementTransform(live[0].copy(), live[4]), run_time=1.6)
            self.play(FadeIn(rule, live[5]))
        fitted = self.best_beta(SQUARED, self.stock)
        self.say(
            "Training does nothing but push that number down.",
            live.to(fitted, self.stock, SQUARED, run_time=4),
        )
        with self.saying(
            "Now spoil three records. Squared, they cost so much that the line gives way."
        ):
            self.play(live.to(fitted, self.spoilt, SQUARED))
            self.add(data.line((-5, -5 * fitted), (5, 5 * fitted), MUTED, 2).set_z_index(-1))
            self.play(
                live.to(dragged := self.best_beta(SQUARED, self.spoilt), self.spoilt, SQUARED)
            )
        self.chapter("Absolute error", ["absolute_error"])
        absolute = maths("{{L:l}} = 1/N sum abs(e)").move_to(place)
        with self.saying(
            "The absolute error charges in proportion, and the line returns to the crowd."
        ):
            self.play(live.to(dragged, self.spoilt, ABSOLUTE), swap(rule, absolute, 2))
            self.play(live.to(self.best_beta(ABSOLUTE, self.spoilt), self.spoilt, ABSOLUTE))
        self.huber()

    def huber(self) -> None:
        self.chapter("Huber loss", ["huber_loss"])
        plot = vo.Plot((-3, 3), (0, 3), 7, 4.4, Formula("e"), x_ticks=(-3, -1, 0, 1, 3))
        plot.move_to(at(-2.8, 0.2))
        grid = np.linspace(-3, 3, 121)
        square, absolute, huber = (costs(kind, grid) for kind in (SQUARED, ABSOLUTE, HUBER))
        curve, small = Live(lambda ys: [plot.curve(grid, ys, LOSS, 6)], absolute), abs(grid) <= 1

        def pulled(error: float) -> Shapes:
            here = plot.point(error, abs(error))
            return [
                pointer(here, here + np.sign(error) * LEFT, GRADIENT, 0.04),
                plot.dot(error, abs(error), radius=0.12),
            ]

        with self.saying("But its sharp corner pulls as hard on a tiny error as on a huge one."):
            self.wipe()
            self.play(FadeIn(plot, curve))
            ball = Live(pulled, -2.5)
            for error in (0.5, -0.5, 0.5, -0.5):
                self.play(ball.to(error, run_time=0.7))
        rules = VGroup(
            Formula('1/2 e^2 quad "if" abs(e) <= delta', FOCUS, 34),
            Formula('delta (abs(e) - 1/2 delta) quad "beyond"', LOSS, 34),
        )
        rules.arrange(DOWN, buff=0.6).move_to(at(4.1, 0.6))
        with self.saying("Huber's loss takes the best of both: a square nearby, a line far out."):
            self.play(FadeOut(ball), Create(plot.curve(grid, square, MUTED, 2)), curve.to(huber))
            self.play(Create(plot.curve(grid[small], huber[small], FOCUS, 7)), FadeIn(rules))

    def likelihood(self) -> None:
        self.chapter("Binary cross-entropy", ["binary_cross_entropy"])
        y, n = self.defaulted, len(self.defaulted)
        loans = vo.Plot((0, n), (0, 1), 5.6, 3.1, None, "probability of what happened", ())
        loans.move_to(at(-3.7, 0.3))
        marks = VGroup(
            loans.scatter(np.flatnonzero(y) + 0.5, -0.1, LOSS, 0.11, square=True),
            loans.scatter(np.flatnonzero(1 - y) + 0.5, -0.1, ACTIVATION, 0.1),
        )
        marks.add(Label("defaulted", LOSS, 26).next_to(marks[0], DOWN, 0.15))
        marks.add(Label("repaid", ACTIVATION, 26).next_to(marks[1], DOWN, 0.15))
        plot = vo.Plot((0, 1), (0, 1.1), 5.4, 3.1, maths("{{p:p}}"), y_ticks=())
        plot.shift(at(1, loans.point(0, 0)[1]) - plot.point(0, 0))
        grid = np.linspace(0.005, 0.995, 199)
        loss = np.array([losses.binary_cross_entropy(np.full(n, p), y) for p in grid])
        likelihood = np.exp(-n * loss)
        heights = [likelihood / likelihood.max(), loss / 1.6]

        def draw(p: float, logged: float) -> Shapes:
            bars = [
                block(loans, (k + 0.15, k + 0.85), (0, p if bad else 1 - p), colour)
                for k, bad in enumerate(y)
                for colour in [LOSS if bad else ACTIVATION]
            ]
            now, height = losses.binary_cross_entropy(np.full(n, p), y), between(heights, logged)
            return [
                VGroup(*bars, readout("{{p:p}} =", p, "p", at(-3.6, 2.85), ACTIVATION)),
                VGroup(
                    plot.curve(
                        grid,
                        height,
                        m.interpolate_color(m.ManimColor(INK), m.ManimColor(LOSS), logged),
                    ),
                    plot.dot(p, np.interp(p, grid, height)),
                ),
                readout("likelihood", np.exp(-n * now), "likelihood", at(3.8, 2.85), form=".7f"),
                readout("{{L:l}} =", now, "bce", at(3.8, 2.2), LOSS, ".3f").set_opacity(logged),
            ]

        live, best = Live(draw, self.guesses[0], 0), grid[loss.argmin()]
        with self.saying(
            "Yes-or-no outcomes need another loss. Take these loans: a few defaulted."
        ):
            self.wipe()
            marks.save_state().scale(2).move_to(at(0, 0.2))
            self.play(in_turn(map(FadeIn, (marks[::2], marks[1::2])), 2))
        with self.saying(
            "A model names a default probability p. So it gave each outcome p, or 1 − p.",
            "A model names a default probability p. So it gave each outcome p, or 1 minus p.",
        ):
            self.play(m.Restore(marks))
            self.play(FadeIn(loans), FadeIn(live[0], lag_ratio=0.1, run_time=2))
        with self.saying(
            "Multiply all the bars. That is the likelihood, and the best p makes it peak."
        ):
            self.play(FadeIn(plot, live[1]), fly(live[0], live[2]))
            self.play(live.to(self.guesses[1], 0, run_time=4))
            self.play(live.to(best, 0, run_time=1.5))
        self.say(
            "Take minus its logarithm, per loan, and the peak becomes a valley at the same p.",
            live.to(best, 1, run_time=3),
        )
        rule = maths("{{L:l}} = inline(-1/N sum) [y ln {{p:p}} + (1 - y) ln(1 - {{p:p}})]")
        self.say(
            "That is binary cross-entropy. It rewards honest probabilities.",
            FadeIn(rule.move_to(at(0, -2.52))),
        )

    def one_hot(self) -> None:
        self.chapter("One-hot targets", ["one_hot"])
        targets = losses.one_hot(self.digits, self.classes)
        grid = vo.Grid(targets, "one-hot", form="d", cell=0.78, size=28, full=1, blank=True)
        grid.move_to(at(0.7, -0.2))
        heads = [
            Label(str(k), MUTED).next_to(grid.cell(0, k), UP, 0.2) for k in range(self.classes)
        ]
        labels = [
            Number(digit, "labels", (k,), "d", FOCUS, 36).next_to(grid.cell(k, 0), LEFT, 1)
            for k, digit in enumerate(self.digits)
        ]
        with self.saying(
            "With more classes, a label is a name, not an amount. Give each a column."
        ):
            self.wipe()
            self.play(in_turn(map(FadeIn, labels)))
            self.play(FadeIn(grid, *heads))
        with self.saying("A 1 marks the true class, and the rest are 0: a one-hot row."):
            ones = (grid.reveal(k, digit, labels[k]) for k, digit in enumerate(self.digits))
            self.play(in_turn(ones, 2.5))
            grid.set_values(targets)
            zeros = [grid.number(*place) for place in np.argwhere(targets == 0)]
            self.play(FadeIn(VGroup(*zeros).set_color(MUTED)))

    def categorical(self) -> None:
        self.chapter("Categorical cross-entropy", ["cross_entropy"])
        target = losses.one_hot(np.array([self.label]), len(self.probs))
        bars = vo.Bars(self.probs, "probs", width=4.2, height=3.6, size=30).move_to(at(-3.4, 0.5))
        hot = vo.Grid(target, "target", INK, "d", (4.2 / target.size, 0.7), 30)
        hot.next_to(bars.plot, DOWN, 0.3)
        names = maths("{{p:p}}", 36).next_to(bars.plot, LEFT, 0.4), Formula("y", size=36)
        names[1].next_to(hot, LEFT, 0.4)
        plot = vo.Plot((0, 1), (0, 4), 5, 3.5, "probability of the true class").move_to(
            at(3.4, -0.5)
        )

        def cost(p: float) -> float:
            return losses.cross_entropy(np.array([[p, 1 - p]]), np.array([[1, 0]]))

        def draw(probs: np.ndarray) -> Shapes:
            p, loss = probs[self.label], losses.cross_entropy(probs[None], target)
            return [
                plot.line((0, 0), (p, 0), ACTIVATION, 9),
                plot.line((p, 0), (p, loss), LOSS, 6),
                plot.dot(p, loss),
                readout("{{L:l}} =", loss, "cross-entropy", at(4.3, 0.9), LOSS),
            ]

        grid, live = np.geomspace(0.01, 1, 80), Live(draw, self.probs)
        with self.saying("The network gives every class a probability. The target picks out one."):
            self.wipe()
            self.play(FadeIn(bars, hot, *names))
            chosen = VGroup(
                hot.cell(0, self.label), bars.bars[self.label], bars.numbers[self.label]
            )
            self.play(Create(outline(chosen)))
        rule = maths("{{L:l}} = -1/N sum y ln {{p:p}}", 34).move_to(at(3.6, 2.55))
        with self.saying(
            "The loss is minus its logarithm: nothing, if the network was sure and right."
        ):
            self.play(FadeIn(plot), Create(plot.curve(grid, [*map(cost, grid)], INK)))
            self.play(fly(bars.bars[self.label], live), run_time=1.4)
            self.play(FadeIn(rule))
        even = np.full(len(self.probs), 1 / len(self.probs))
        self.say(
            "An untrained network spreads its bets, and pays the log of the number of classes.",
            live.to(even),
            bars.to(even),
            run_time=2.5,
        )
        self.say(
            "But being sure and wrong costs dearly, and without limit.",
            live.to(self.mistaken),
            bars.to(self.mistaken),
            run_time=3,
        )

    def from_logits(self) -> None:
        self.chapter("Softmax and cross-entropy together", ["softmax_cross_entropy"])
        labels, history = np.array([self.label]), [self.logits]

        def judged(z: np.ndarray) -> tuple[float, np.ndarray]:
            return losses.softmax_cross_entropy(z[None], labels)

        for _ in range(self.steps):
            history.append(gradient_step(history[-1], judged(history[-1])[1][0], self.lr))
        z, (loss, dz) = self.logits, judged(self.logits)
        logits, probs = (
            chart(0, z, "z", "z", INK, (-3.5, 3.5)),
            chart(1, softmax(z), "softmax", "p"),
        )
        rule = "partial L \\/ partial z = (p - y) \\/ N"
        slopes = chart(2, dz[0], "dz", rule, GRADIENT, (-1.05, 1.05))
        meter = readout("{{L:l}} =", loss, "fused", at(COLUMNS[1], -1.6), LOSS)
        target = probs[0].plot.point(self.label + 0.15, 1)
        goal = pointer(target + 0.5 * LEFT, target, FOCUS)
        with self.saying("A classifier's probabilities come from logits, through softmax."):
            self.wipe()
            self.play(FadeIn(logits))
            self.play(*grow(logits, probs))
            self.play(FadeIn(meter, goal, Formula("y", FOCUS).next_to(goal, LEFT)))
        self.say(
            "Take both steps as one, and the gradient is simply predicted minus observed.",
            *grow(probs, slopes),
        )

        def update(t: float) -> None:
            logits[0].set_values(z := between(history, t * self.steps))
            probs[0].set_values(softmax(z))
            meter[1].set_value(judged(z)[0])
            slopes[0].set_values(judged(z)[1])

        self.say(
            "Step against it. The true class rises, the others sink, and the pull fades.",
            drive(VGroup(logits, probs, slopes, meter), update, run_time=6),
        )
        safe = maths("{{L:l}} = ln inline(sum_j) e^(z_j) - z_c").move_to(at(0, -2.4))
        self.say(
            "A tiny p could round to zero, so compute the loss straight from the logits.",
            fly(logits, safe, run_time=1.5),
        )

    def which_loss(self) -> None:
        self.chapter("Which output and which loss")
        tasks: list[tuple[str, Any, str, str]] = [
            ("regression", lambda z: z[:1], "no activation", "squared, absolute\nor Huber"),
            ("binary", lambda z: neurons.sigmoid(z[:1]), "sigmoid", "binary\ncross-entropy"),
            ("multi-label", neurons.sigmoid, "a sigmoid each", "binary\ncross-entropy"),
            ("multi-class", softmax, "softmax", "categorical\ncross-entropy"),
        ]
        first, second = self.head_logits
        columns, moves = [], []
        for x, (task, head, activation, loss) in zip(np.linspace(-5.1, 5.1, 4), tasks, strict=True):
            span, count = (0, 2) if task == "regression" else (0, 1), len(head(first))
            bars = vo.Bars(head(first), task, span=span, width=0.9 * count, height=2.2)
            bars.shift(at(x, -0.3) - bars.plot.point(count / 2, span[0]))
            words = [(task, INK, 2.85), (activation, ACTIVATION, -0.9), (loss, LOSS, -1.9)]
            labels = (Label(text, colour).move_to(at(x, y)) for text, colour, y in words)
            columns.append(VGroup(bars, *labels))
            moves.append(bars.to(head(second), run_time=2.5))
        with self.saying(
            "The task decides the output and the loss. Is the answer an amount, or a yes or no?"
        ):
            self.wipe()
            self.play(in_turn(map(FadeIn, columns[:2]), 2, 0.8))
            self.play(*moves[:2])
        with self.saying(
            "Separate labels can all be likely at once. Classes must share a total of 1."
        ):
            self.play(in_turn(map(FadeIn, columns[2:]), 2, 0.8))
            self.play(*moves[2:])
