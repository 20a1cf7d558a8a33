"""Overfitting, and three remedies: dropout, weight penalties and early stopping."""

from typing import Any

import numpy as np
from manim import DOWN, LEFT, UP, Create, FadeIn, FadeOut, Transform, VGroup, linear

import overfitting_experiments as experiments
import vocabulary as vo
from overfitting_experiments import losses, regularisation
from plot_pieces import Live, Shapes, between, block, canvas, pointer, readout, trail
from vocabulary import ACTIVATION, FAINT, FOCUS, GRADIENT, INK, LOSS, MUTED, WEIGHT
from vocabulary.motion import fly, in_turn, pulse, swap
from vocabulary.style import at
from vocabulary.text import Formula, Label, maths

SETS = {"training": ACTIVATION, "validation": WEIGHT}


class Regularisation(vo.Lecture):
    title = "Regularisation"
    points, degrees = (15, 60), (1, 3, 12)
    sizes, drop_prob, seed = (4, 6, 6, 3), 0.5, 1
    x, dout = np.array([3.0, 1, 4, 2, 5, 1]), np.array([1.0, 5, -1, 2, -3, 4])
    usual_drop_prob, mask_shape = 0.2, (8, 25)
    w, small_w, lam = 1.8, 0.2, 0.1
    signals, truth, l2_lam, l1_lam = 30, (1.5, -1.0, 0.8), 0.1, 0.2
    digits, epochs, patience = 600, 100, 10

    def construct(self) -> None:
        self.overfitting()
        self.thinning()
        self.drop_rate()
        self.both_passes()
        self.penalties()
        self.early_stopping()

    def overfitting(self) -> None:
        self.chapter("Underfitting and overfitting")
        sets, grid = experiments.noisy_wave(*self.points), np.linspace(-1, 1, 200)
        rigid, good, wild = self.degrees
        models = [np.polynomial.Polynomial.fit(*sets[0], degree) for degree in range(wild + 1)]
        plot = canvas((-1.05, 1.05), (-2, 2), 8.2, 5.6).move_to(at(-2.5, 0.2))
        errors = np.array(
            [[losses.squared_error(f(x), y) for x, y in sets] for f in models[rigid:]]
        )
        meter = vo.Plot((0, 2), (0, errors.max()), 4, 3.2, x_ticks=(), y_ticks=())
        meter.move_to(at(4.6, -0.3)).axes.remove(meter.axes[1])

        def draw(degree: float) -> Shapes:
            shapes = [plot.curve(grid, between([f(grid) for f in models], degree), INK)]
            for k, (name, colour) in enumerate(SETS.items()):
                x, y = sets[k]
                error = losses.squared_error(between([f(x) for f in models], degree), y)
                number = vo.Number(error, "error", (k,), ".3f", colour)
                bar = block(meter, (k + 0.2, k + 0.8), (0, error), colour)
                label = Label(name, colour, 28).next_to(meter.point(k + 0.5, 0), DOWN)
                shapes.append(VGroup(bar, number.next_to(bar, UP, 0.12), label))
            return [
                *shapes,
                readout("degree", degree, "degree", at(-5, 2.7), form="d"),
            ]

        live, name = Live(draw, rigid), Label("squared error", MUTED).move_to(at(4.6, 2.7))
        with self.saying(
            "Data is pattern plus noise. A rigid model misses the pattern: it underfits."
        ):
            self.play(FadeIn(plot.scatter(*sets[0], ACTIVATION, 0.09).set_z_index(1)))
            self.play(Create(live[0]), FadeIn(live[3]))
            self.play(FadeIn(meter, name, live[1]))
        unseen = plot.scatter(*sets[1], WEIGHT, 0.05, square=True)
        self.say(
            "To judge it fairly, hold back some points that it never trains on.",
            FadeIn(unseen, live[2]),
        )
        self.say("With a little more freedom, both errors fall.", live.to(good, run_time=2.5))
        self.say(
            "With much more, it chases the noise, and does worse on new points. It overfits.",
            live.to(wild, run_time=6, rate_func=linear),
        )
        self.say(
            "Regularisation gives up some fit on the training data, to do better on new data.",
            live.to(good, run_time=3),
        )

    def thinning(self) -> None:
        self.chapter("Dropout", ["dropout_mask"])
        net, rng = vo.Network(self.sizes, 10.5, 5.5, 0.36).move_to(at(0, 0.2)), self.generator()
        paths: list[Shapes] = []  # the edges in use, layer by layer

        def thin(p: float = self.drop_prob) -> Any:
            masks = [regularisation.dropout_mask((n,), p, rng) for n in self.sizes[1:-1]]
            on = [np.ones(self.sizes[0]), *(mask > 0 for mask in masks), np.ones(self.sizes[-1])]
            after = net.copy()
            paths.clear()
            for k, layer in enumerate(on):
                after.set_values(k, layer)
                for circle, alive in zip(after.neurons[k], layer, strict=True):
                    circle.set_stroke(INK if alive else FAINT)
            for k, edges in enumerate(after.edges):
                alive = np.outer(on[k], on[k + 1]).ravel()
                for edge, used in zip(edges, alive, strict=True):
                    edge.set_stroke(WEIGHT if used else FAINT, 2.5 if used else 0.6)
                paths.append([edge for edge, used in zip(edges, alive, strict=True) if used])
            return Transform(net, after, run_time=0.7)

        def send() -> Any:
            return in_turn((pulse(edges, ACTIVATION) for edges in paths if edges), 1.3, 0.9)

        for k, size in enumerate(self.sizes):
            net.set_values(k, np.ones(size))
        net.edges.set_stroke(WEIGHT, 1.5)
        with self.saying(
            "One remedy is dropout. At each training step, switch off neurons at random."
        ):
            self.wipe()
            self.play(FadeIn(net))
            self.wait(0.8)
            self.play(thin())
            self.play(send())
        with self.saying("No neuron can rely on any other, so each must be useful by itself."):
            for _ in range(3):
                self.play(thin())
                self.play(send())
        with self.saying("The full network then behaves like the average of many thin ones."):
            self.play(thin(0))
            self.play(send())

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def drop_rate(self) -> None:
        rows, columns = self.mask_shape
        sheet = canvas((0, columns), (0, rows), 7.5, 2.4).move_to(at(-2.9, 1.4))
        places = np.indices(self.mask_shape).reshape(2, -1)[::-1] + 0.5
        plot = vo.Plot(
            (0, 1), (0, 2.4), 4, 3.8, "share of the entries", "value in the mask", (0, 1), (0, 1, 2)
        )
        plot.move_to(at(4.3, 0.55))

        def draw(p: float, rescaled: float) -> Shapes:
            mask = regularisation.dropout_mask(self.mask_shape, p, self.generator()).ravel()
            height = float(between([1, mask.max()], rescaled))
            area = block(plot, (0, 1 - p), (0, height), ACTIVATION).set_opacity(0.7)
            return [
                sheet.scatter(*places, FAINT, 0.04),
                sheet.scatter(*places[:, mask > 0], ACTIVATION, 0.09 * np.sqrt(height)),
                readout("drop rate", p, "drop rate", at(-2.6, -0.6)),
                readout("keep rate", 1 - p, "keep rate", at(-2.6, -1.3), ACTIVATION),
                VGroup(area, vo.Number(height, "survivor").next_to(area, UP, 0.1)),
                readout("area = mean", (1 - p) * height, "mean", at(5.2, -2.5), FOCUS),
            ]

        live = Live(draw, 0, 0)
        with self.saying("A random mask drops each with probability p, usually 0.2 to 0.5."):
            self.wipe()
            self.play(FadeIn(live, plot))
            self.play(live.to(self.drop_prob, 0, run_time=2.5))
        rule = Formula('"survivors" times 1 \\/ (1 - p)', FOCUS).move_to(at(-2.9, -2.3))
        self.say(
            "That would weaken the signal. So scale up the survivors, until the mean is 1 again.",
            live.to(self.drop_prob, 1, run_time=3),
            FadeIn(rule),
        )
        self.say(
            "Drop fewer, and they need less of a boost. Never mix up drop rate and keep rate.",
            live.to(self.usual_drop_prob, 1, run_time=3.5),
        )

    def both_passes(self) -> None:
        self.chapter("Dropout in training and prediction", ["dropout_forward", "dropout_backward"])
        out, mask = regularisation.dropout_forward(self.x, self.drop_prob, self.generator(), True)

        def column(values: np.ndarray, quantity: str, colour: str, x: float, name: str) -> VGroup:
            grid = vo.Grid(
                values[:, None], quantity, colour, ".1f", (1.1, 0.78), 30, abs(values).max()
            )
            grid.move_to(at(x, -0.25))
            return VGroup(grid, Label(name, colour).move_to(at(x, 2.6)))

        masks = column(mask, "mask", FOCUS, 0, "mask")
        sides = [
            (
                column(self.x, "x", ACTIVATION, -4, "input"),
                column(out, "out", ACTIVATION, 4, "output"),
            ),
            (
                column(self.dout, "dout", GRADIENT, 4, "gradient arriving"),
                column(
                    regularisation.dropout_backward(self.dout, mask),
                    "dx",
                    GRADIENT,
                    -4,
                    "passed on",
                ),
            ),
        ]

        def cross(source: VGroup, target: VGroup, mask: np.ndarray, colour: str) -> VGroup:
            wires, way = VGroup(), np.sign(target.get_x())
            for cell, kept in zip(masks[0].cells, mask, strict=True):
                for start, end in [(-3.3, -0.7), (0.7, 3.3)][: 1 + bool(kept)]:
                    y = cell.get_y()
                    wires.add(pointer(at(way * start, y), at(way * end, y), colour, 0.02))
            self.play(FadeIn(wires, shift=at(0.3 * way, 0)), fly(masks, target), run_time=1.6)
            return wires

        with self.saying("In training, the layer multiplies its input by a fresh mask."):
            self.wipe()
            self.play(FadeIn(sides[0][0], masks))
            wires = cross(*sides[0], mask, ACTIVATION)
        with self.saying(
            "The gradient returns through that same mask. A dropped neuron gets none."
        ):
            self.play(FadeOut(wires, *sides[0]), run_time=0.6)
            self.play(FadeIn(sides[1][0]))
            wires = cross(*sides[1], mask, GRADIENT)
        out, mask = regularisation.dropout_forward(self.x, self.drop_prob, self.generator(), False)
        with self.saying(
            "For a prediction, nothing is dropped. The input passes through as it is."
        ):
            self.play(FadeOut(wires, *sides[1]), run_time=0.6)
            self.play(FadeIn(sides[0][0]), masks[0].to(mask))
            cross(sides[0][0], column(out, "out", ACTIVATION, 4, "output"), mask, ACTIVATION)

    def pull(self, penalty: Any, gradient: Any, x: float, rule: str) -> tuple[VGroup, Live]:
        plot = vo.Plot((-2, 2), (0, 0.4), 5.4, 3.3, maths("{{w:w}}"), y_ticks=()).move_to(
            at(x, -0.1)
        )
        ws = np.linspace(-2, 2, 81)
        curve = plot.curve(ws, [penalty(w, self.lam) for w in ws], LOSS)

        def draw(w: float) -> Shapes:
            cost, slope = penalty(np.array(w), self.lam), gradient(np.array(w), self.lam)
            ball = plot.point(w, cost)
            return [
                pointer(ball, ball + 6 * slope * LEFT, GRADIENT, 0.04),
                plot.dot(w, cost, WEIGHT, 0.12),
                readout("pull", slope, "pull", at(x, -2.5), GRADIENT),
            ]

        return VGroup(plot, curve, maths(rule, 34).move_to(at(x, 2.7))), Live(draw, self.w)

    def penalties(self) -> None:
        self.chapter("The L2 penalty", ["l2_penalty", "l2_grad"])
        r = regularisation
        bowl, l2 = self.pull(
            r.l2_penalty, r.l2_grad, -3.5, '"L2:" quad lambda inline(sum) {{w:w}}^2'
        )
        vee, l1 = self.pull(
            r.l1_penalty, r.l1_grad, 3.5, '"L1:" quad lambda inline(sum) abs({{w:w}})'
        )
        with self.saying(
            "Wild fits need large weights. So charge for size: add their squares to the loss."
        ):
            self.wipe()
            self.play(FadeIn(bowl))
            self.play(FadeIn(l2))
        fading = Formula("2 lambda w", GRADIENT).move_to(at(-1.3, -2.5))
        self.say(
            "That pulls each weight towards zero, but the pull fades as the weight shrinks.",
            l2.to(self.small_w, run_time=4),
            FadeIn(fading),
        )
        self.chapter("The L1 penalty", ["l1_penalty", "l1_grad"])
        steady = Formula('lambda "sign"(w)', GRADIENT).move_to(at(5.7, -2.5))
        with self.saying(
            "Charge for the absolute value, and the pull stays the same all the way in."
        ):
            self.play(FadeIn(vee, l1, steady))
            self.play(l1.to(self.small_w, run_time=3.5))

        setups = {
            "no penalty": (r.l2_grad, 0),
            "L2": (r.l2_grad, self.l2_lam),
            "L1": (r.l1_grad, self.l1_lam),
        }
        fits = [experiments.sparse_fit(*each, self.signals, self.truth) for each in setups.values()]
        reach = abs(fits[0]).max()
        bars = vo.Bars(fits[0], colour=WEIGHT, span=(-reach, reach), width=12.5, height=5.2)
        bars.move_to(at(0, 0.2))
        truth = np.pad(self.truth, (0, self.signals - len(self.truth)))
        marks = bars.plot.scatter(np.arange(self.signals) + 0.5, truth, INK, 0.06).set_z_index(1)
        key = vo.legend({"fitted weights": WEIGHT, "true weights": INK}).move_to(at(4.9, -2.2))
        names = [Label(name, size=40).move_to(at(0, 2.7)) for name in setups]
        with self.saying(
            "In this generated data, few signals matter. A free fit finds a use for them all."
        ):
            self.wipe()
            self.play(FadeIn(bars.plot, marks, key))
            self.play(FadeIn(bars.bars, lag_ratio=0.1), FadeIn(names[0]), run_time=2)
        captions = [
            "L2 shrinks the weights, the real ones too.",
            "L1 drives most of the useless ones to zero.",
        ]
        for k, caption in enumerate(captions, start=1):
            self.say(caption, bars.to(fits[k], run_time=2.2), swap(names[k - 1], names[k], 1))

    def early_stopping(self) -> None:
        self.chapter("Early stopping", ["early_stopping"])
        run = self.training = experiments.train_on_noisy_digits(
            self.digits, self.epochs, self.patience
        )
        top = np.ceil(2 * run.curves.max()) / 2
        span = (0.8 * run.curves.min(), top)
        plot = vo.Plot(
            (0, self.epochs), span, 8, 4.4, "epoch", "loss", None, (0.25, 0.5, 1, 2), True
        )
        plot.move_to(at(-2.3, 0.22))
        epochs, slots = np.arange(1, self.epochs + 1), canvas((0, self.patience), (0, 1), 3.6, 0.4)
        paths = [np.column_stack([epochs, curve]) for curve in run.curves.T]
        slots.move_to(at(4.7, -1.2))

        def curves(epoch: float) -> Shapes:
            pairs = zip(paths, SETS.values(), strict=True)
            return [
                part for path, colour in pairs for part in trail(plot, path, epoch - 1, colour, 4)
            ]

        def watch(epoch: float) -> Shapes:
            done = int(epoch + 1e-6)
            best = int(run.curves[:done, 1].argmin())
            lowest, waited = run.curves[best, 1], done - 1 - best
            boxes = [
                block(slots, (k + 0.1, k + 0.9), (0, 1), LOSS if k < waited else FAINT)
                for k in range(self.patience)
            ]
            return [
                plot.line((0, lowest), (self.epochs, lowest), FOCUS, 1.5),
                plot.dot(best + 1, lowest, FOCUS, 0.12),
                readout("best so far", lowest, "best", at(5.2, 0.5), FOCUS, ".3f"),
                readout("epochs since", waited, "waited", at(5.5, -0.5), LOSS, "d"),
                *boxes,
            ]

        live, watcher = Live(curves, 1), Live(watch, 1)
        with self.saying(
            "Last, a network learns partly mislabelled digits. Its training loss keeps falling."
        ):
            self.wipe()
            self.play(FadeIn(plot, live, vo.legend(SETS, 30).move_to(at(4.7, 2.3))))
            self.play(live.to(self.epochs, run_time=5.5, rate_func=linear))
        ghost = live[::2].copy().set_stroke(opacity=0.3)
        with self.saying(
            "But the validation loss turns round. So rewind, and keep track of its best."
        ):
            self.add(ghost)
            self.play(live.to(1, run_time=1.2))
            self.play(FadeIn(watcher), run_time=0.5)
            self.play(
                *(each.to(run.best, run_time=3.5, rate_func=linear) for each in (live, watcher))
            )
        with self.saying(
            "One bad epoch proves little. Stop only after a whole run of them: the patience."
        ):
            self.play(
                *(each.to(run.stopped, run_time=4, rate_func=linear) for each in (live, watcher))
            )
            stop = plot.line((run.stopped, span[0]), (run.stopped, top), LOSS)
            self.play(Create(stop), FadeIn(Label("stop", LOSS).next_to(stop, UP, 0.1)))
        low = plot.point(*paths[1][run.best - 1])
        kept = readout("keep epoch", run.best, "kept", at(5.4, -2.2), FOCUS, "d")
        self.say(
            "Then return the weights from the best epoch, not those from the last.",
            FadeIn(pointer(low + 1.3 * DOWN, low + 0.2 * DOWN, FOCUS), shift=0.4 * UP),
            fly(watcher[1], kept, run_time=1.5),
        )
