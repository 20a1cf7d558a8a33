"""Gradient descent and its learning rate, mini-batches, a race down a ravine, and step decay."""

import numpy as np
from manim import DOWN, LEFT, UP, Create, FadeIn, FadeOut, ReplacementTransform, VGroup, linear

import descent_paths as paths
import vocabulary as vo
from descent_paths import Regression, contours, descent
from plot_pieces import Live, Shapes, between, canvas, marks_at, pointer, readout, strokes, trail
from vocabulary import ACTIVATION, BIAS, FOCUS, GRADIENT, INK, LARGE, LOSS, MUTED, WEIGHT
from vocabulary.motion import in_turn, outline
from vocabulary.style import at
from vocabulary.text import Formula, Label, maths

RACERS = {"gradient descent": ACTIVATION, "momentum": WEIGHT, "Adam": BIAS}


class Optimisation(vo.Lecture):
    title = "Optimisation"
    first_w, lr, bowl_steps = 1.0, 0.1, 8  # on the bowl L = w²
    rates = (0.02, 0.3, 1.05)
    cards, card_batch = 10, 4
    samples, batch_size, noise, noisy_start = 96, 8, 2.2, np.array([-3.2, 1.2])
    curvature, start, race_steps = np.array([1.0, 50.0]), np.array([-4.0, 1.0]), 40
    race_lr, adam_lr, beta = 0.037, 0.3, 0.7
    beta1, warm_up = 0.9, 8
    noisy_lr, factor, every, epochs = 0.4, 0.3, 3, 12

    def construct(self) -> None:
        self.data = Regression(self.samples, self.noise)
        self.one_weight()
        self.learning_rate()
        self.noisy_gradients()
        self.shuffling()
        self.momentum()
        self.adam()
        self.race()
        self.decay()

    def bowl_path(self, lr: float) -> np.ndarray:
        ws = paths.plain_path(2, np.array(self.first_w), lr, self.bowl_steps)
        return np.column_stack([ws, ws**2])

    def one_weight(self) -> None:
        self.chapter("Gradient descent", ["gradient_step", "gradient_descent"])
        plot = vo.Plot(
            (-1.3, 1.3), (0, 1.6), 7, 4.5, maths("{{w:w}}"), maths("{{L:l}}"), (-1, 0, 1)
        )
        plot.move_to(at(-2.8, 0.22))
        ws, path = np.linspace(-1.3, 1.3, 81), self.bowl_path(self.lr)

        def draw(steps: float) -> Shapes:
            w = between(path, steps)[0]
            after = descent.gradient_step(w, 2 * w, self.lr)
            return [
                VGroup(
                    plot.dot(w, w**2, radius=0.12),
                    readout("{{w:w}} =", w, "w", at(4, 0.7), WEIGHT, ".3f"),
                ),
                VGroup(
                    plot.tangent(w, w**2, 2 * w, 0.25),
                    readout("{{g:d}} =", 2 * w, "g", at(4, -0.1), GRADIENT, ".3f"),
                ),
                pointer(plot.point(w, w**2), plot.point(after, w**2), FOCUS),
                marks_at(plot, path[: int(steps) + 1], INK),
            ]

        live = Live(draw, 0)
        with self.saying("The loss is a landscape, and you stand on it in thick fog."):
            self.play(FadeIn(plot), Create(ground := plot.curve(ws, ws**2, LOSS)), run_time=1.5)
            self.play(FadeIn(live[0]))
        self.say(
            "All you can feel is the slope under your feet: the gradient.",
            FadeIn(live[1]),
            ground.animate.set_stroke(opacity=0.35),
        )
        rule = maths("{{w:w}} <- {{w:w}} - eta thin {{g:d}}", LARGE).move_to(at(4.2, 2.1))
        with self.saying("So step against it, by the slope times a small learning rate."):
            self.play(FadeIn(live[2:], rule))
            self.play(live.to(1))
        with self.saying("Feel again, and step again. The steps shorten as the ground flattens."):
            for step in (2, 3):
                self.play(live.to(step, run_time=1))
            self.play(live.to(self.bowl_steps, run_time=2.5))

    def learning_rate(self) -> None:
        self.chapter("The learning rate")
        captions = [
            "Choose the rate too low, and you crawl.",
            "Choose it well, and you arrive in a few steps.",
            "Too high, and every step overshoots by more than the last.",
        ]
        ws, bowls, runs = np.linspace(-2.3, 2.3, 81), VGroup(), []
        for x, lr in zip((-4.6, 0, 4.6), self.rates, strict=True):
            plot = canvas((-2.3, 2.3), (-0.1, 5.3), 4.1, 4.2).move_to(at(x, 0.3))
            bowls.add(plot.curve(ws, ws**2, LOSS), readout("eta =", lr, "lr", at(x, 2.85)))

            def draw(steps: float, plot: vo.Plot = plot, lr: float = lr) -> Shapes:
                path = self.bowl_path(lr)
                place, loss = plot.point(0, -0.8), between(path, steps)[0] ** 2
                meter = readout("{{L:l}} =", loss, "bowl loss", place, LOSS)
                visited = marks_at(plot, path[: int(steps) + 1], FOCUS)
                return [*trail(plot, path, steps, FOCUS), visited, meter]

            runs.append(Live(draw, 0))
        self.wipe()
        self.play(FadeIn(bowls, *runs), run_time=0.7)
        for caption, run, seconds in zip(captions, runs, (2.5, 2.5, 4), strict=True):
            self.say(caption, run.to(self.bowl_steps, run_time=seconds, rate_func=linear))

    def round_bowl(self, x: float) -> tuple[vo.Plot, VGroup]:
        plot = canvas((-4, 2), (-2, 2), 8.4, 5.6).move_to(at(x, 0.22))
        return plot, contours(plot, (1, 1), np.linspace(0.5, 4, 8) ** 2 / 2)

    def noisy_gradients(self) -> None:
        self.chapter("Mini-batches and epochs", ["minibatches"])
        (plot, rings), data, w = self.round_bowl(-2.4), self.data, self.noisy_start

        def arrow(x: np.ndarray, y: np.ndarray, colour: str, width: float) -> VGroup:
            after = descent.gradient_step(w, data.gradient(w, x, y), self.noisy_lr)
            return pointer(plot.point(*w), plot.point(*after), colour, width)

        def tilted(tilt: float) -> Shapes:
            angle, around = 1.25 * tilt, np.linspace(0, 2 * np.pi, 61)
            circles = [
                (
                    r * np.cos(around),
                    r * np.sin(around) * np.cos(angle) + (0.95 * r**2 - 1.3) * np.sin(angle),
                )
                for r in np.linspace(0.25, 1.5, 6)
            ]
            return [strokes(plot, np.transpose(circles, (0, 2, 1)), LOSS)]

        exact = arrow(data.x, data.y, INK, 0.045).set_z_index(1)
        sheet = canvas((0, 8), (0, self.samples / 8), 2.8, 4.2).move_to(at(4.6, 0.6))
        places = np.array(np.divmod(np.arange(self.samples), 8))[::-1] + 0.5
        everyone = sheet.scatter(*places, MUTED, 0.08)
        with self.saying(
            "With two weights, look at the bowl from above. Each ring is one level of loss."
        ):
            self.wipe()
            self.play(FadeIn(bowl := Live(tilted, 1)))
            self.play(bowl.to(0, run_time=3))
            self.play(FadeOut(bowl), FadeIn(rings, plot.dot(*w)), run_time=0.7)
        with self.saying("The exact way down is an average over every sample. That is slow."):
            self.play(FadeIn(everyone, Label("the samples", MUTED).next_to(everyone, DOWN, 0.3)))
            self.play(vo.fly(everyone, exact), run_time=1.3)
        polls = descent.minibatches(places.T, np.arange(self.samples), self.batch_size, data.rng)
        with self.saying("A random mini-batch is like a poll: rough, cheap, and right on average."):
            self.add(asked := Live(lambda spots: [sheet.scatter(*spots, GRADIENT, 0.13)], places))
            for spots, rows in list(polls)[:9]:
                asked.show(spots.T)
                self.play(FadeIn(arrow(data.x[rows], data.y[rows], GRADIENT, 0.02)), run_time=0.5)

    def shuffling(self) -> None:
        rows, cards = np.arange(self.cards), VGroup()
        labels, pitch = (rows >= self.cards / 2).astype(int), 10.5 / self.cards
        for k, label in zip(rows, labels, strict=True):
            faces = VGroup(Formula(f"x_{k}", ACTIVATION), Formula(f"y_{k}")).arrange(DOWN, buff=0.4)
            frame = outline(faces, (INK, LOSS)[label], 0.2).set_z_index(0)
            frame.set_fill((vo.FAINT, LOSS)[label], 0.35)
            cards.add(VGroup(frame, faces).move_to(at((k - rows.mean()) * pitch, 1.4)))
        rng, slots = np.random.default_rng(0), rows * pitch + rows // self.card_batch * 0.6

        def deal() -> list[VGroup]:
            batches = [x for x, _ in descent.minibatches(rows, labels, self.card_batch, rng)]
            order = zip(np.concatenate(batches), slots - slots[-1] / 2, strict=True)
            moves = (cards[k].animate(path_arc=0.8).move_to(at(x, -1.1)) for k, x in order)
            self.play(in_turn(moves, 2.2, 0.1))
            return [VGroup(*(cards[k] for k in batch)) for batch in batches]

        with self.saying("But files often come sorted, and a batch of one kind is a biased poll."):
            self.wipe()
            self.play(FadeIn(*(card[0].copy().fade(0.7) for card in cards), cards))
            self.play(Create(biased := outline(cards[: self.card_batch])))
        with self.saying("So shuffle the samples, each with its label, and cut them into batches."):
            self.remove(biased)
            frames = VGroup(*(outline(batch, MUTED) for batch in deal()))
            self.play(Create(frames))
        with self.saying(
            "Take a step per batch, the short one too. That is an epoch. Then shuffle anew."
        ):
            for step, frame in enumerate(frames, start=1):
                name = Label(f"step {step}", FOCUS).next_to(frame, DOWN)
                self.play(frame.animate.set_stroke(FOCUS), FadeIn(name), run_time=0.9)
            deal()

    def racer(self, name: str) -> Live:
        path, place = self.runs[name], list(RACERS).index(name)

        def draw(steps: float) -> Shapes:
            loss = between(path, steps) ** 2 @ self.curvature / 2
            spot = at((-2, 2, 5.2)[place], -2.45)
            meter = readout(name, loss, name, spot, RACERS[name], ".4f").set_color(RACERS[name])
            return [*trail(self.ravine, path, steps, RACERS[name]), meter]

        return Live(draw, 0)

    def momentum(self) -> None:
        self.chapter("Momentum", ["momentum_step"])
        problem, steps = (self.curvature, self.start), self.race_steps
        self.runs = {
            "gradient descent": paths.plain_path(*problem, self.race_lr, steps),
            "momentum": paths.momentum_path(*problem, self.race_lr, self.beta, steps),
            "Adam": paths.adam_path(*problem, self.adam_lr, self.beta, steps),
        }
        plot = self.ravine = canvas((-4.5, 1), (-1.25, 1.25), 13, 4.5).move_to(at(0, 0.25))
        self.rings = contours(plot, self.curvature, np.geomspace(0.1, 40, 9))
        self.rings.add(Label("loss:", MUTED).move_to(at(-5.9, -2.45)))
        plain, heavy = self.racer("gradient descent"), self.racer("momentum")
        with self.saying("Real losses have ravines: steep across, and nearly flat along."):
            self.wipe()
            self.play(Create(self.rings, lag_ratio=0.1), run_time=2)
            self.play(FadeIn(plain))
        self.say(
            "Gradient descent zigzags between the walls, and only creeps along the floor.",
            plain.to(steps, run_time=4.5, rate_func=linear),
        )
        before, here, after = (plot.point(*w) for w in self.runs["momentum"][1:4])
        coast = here + self.beta * (here - before)
        kept, push = pointer(here, coast, INK), pointer(coast, after, GRADIENT)
        rule = maths("u <- beta u {{- eta thin g:d}}, quad {{w:w}} <- {{w:w}} + u", 34)
        with self.saying("A heavy ball keeps most of its velocity. The gradient only adds a push."):
            self.play(plain[0].animate.set_stroke(opacity=0.25), FadeIn(heavy), run_time=0.6)
            self.play(heavy.to(2, run_time=1.2))
            self.play(FadeIn(kept), run_time=0.7)
            self.play(FadeIn(push, rule.move_to(at(0, 2.92))), run_time=0.7)
            self.play(heavy.to(3, run_time=0.8))
        self.say(
            "Pushes across the ravine cancel, and pushes along it add up. That is momentum.",
            FadeOut(kept, push),
            heavy.to(steps, run_time=4.5, rate_func=linear),
        )

    def adam(self) -> None:
        self.chapter("Adam", ["adam_step"])
        sizes, moved = abs(self.curvature * self.start), abs(self.runs["Adam"][1] - self.start)

        def chart(values: np.ndarray, quantity: str, colour: str, x: float) -> VGroup:
            names = [Label(name, MUTED, 26) for name in ("along", "across")]
            bars = vo.Bars(values, quantity, names, colour, (0, values.max()), 3, 2.7, size=30)
            return VGroup(bars.move_to(at(x, -0.1)), Label(quantity, colour).move_to(at(x, -2.3)))

        gradients, steps = chart(sizes, "gradient", GRADIENT, -4.7), chart(moved, "step", BIAS, 4.7)
        averages = VGroup(
            maths("m <- beta_1 m + (1 - beta_1) thin {{g:d}}"),
            maths("v <- beta_2 v + (1 - beta_2) thin {{g^2:d}}"),
        )
        averages.arrange(DOWN, buff=0.3, aligned_edge=LEFT).move_to(at(0, 2))
        rule = maths("{{w:w}} <- {{w:w}} - eta hat(m)/(sqrt(hat(v)) + epsilon)", 36)
        with self.saying(
            "Adam tracks two averages for each weight: of its gradient, and of the square."
        ):
            self.wipe()
            self.play(FadeIn(gradients))
            self.play(in_turn((vo.fly(gradients, each) for each in averages), 2.5, 0.6))
        with self.saying(
            "Dividing by the typical size gives steep and flat directions equal steps."
        ):
            self.play(FadeIn(rule.move_to(at(0, -0.3))))
            growing = ReplacementTransform(gradients[0].bars.copy(), steps[0].bars)
            self.play(growing, FadeIn(steps[0].plot, steps[0].labels, steps[1]), run_time=2)
            self.play(FadeIn(steps[0].numbers), run_time=0.5)

        zero, means = np.zeros(1), [np.zeros(1)]
        for t in range(1, self.warm_up + 1):
            means.append(
                descent.adam_step(zero, zero + 1, means[-1], zero, t, 1, self.beta1, 0.999, 1)[1]
            )
        counts = [Formula(f"t = {t}", MUTED, 24) for t in range(1, len(means))]
        bars = vo.Bars(means[1:], "m", counts, GRADIENT, width=8, height=3.8).move_to(at(-2.4, 0))
        level = bars.plot.line((0, 1), (len(counts), 1), FOCUS)
        name = Label("a steady gradient, and its average m", FOCUS, 26).next_to(level, UP, 0.5)
        fix = Formula("hat(m) = m/(1 - beta_1^t)", size=36).move_to(at(4.5, 1.2))
        same = Formula("hat(v) = v/(1 - beta_2^t)", size=36).move_to(at(4.5, -0.7))
        with self.saying("Both averages start at zero, so at first they lag far behind."):
            self.wipe()
            self.play(FadeIn(bars.plot, bars.labels, level, name))
            self.play(in_turn(map(FadeIn, bars.bars), 2), in_turn(map(FadeIn, bars.numbers), 2))
        self.add(bars.bars.copy().set_fill(vo.shade(GRADIENT, 0.5)).set_z_index(1))
        corrected = bars.values / (1 - self.beta1 ** np.arange(1, len(means)))
        self.say(
            "A bias correction makes up exactly what is missing.",
            bars.to(corrected),
            FadeIn(fix, same),
            run_time=2,
        )

    def race(self) -> None:
        racers = [self.racer(name) for name in RACERS]
        with self.saying(
            "Now race all three. Adam sets off diagonally, and plain descent trails behind."
        ):
            self.wipe()
            self.play(FadeIn(self.rings, *racers))
            self.play(*(each.to(self.race_steps, run_time=7, rate_func=linear) for each in racers))

    def decay(self) -> None:
        self.chapter("Step decay", ["step_decay"])
        plot, rings = self.round_bowl(-2.5)
        rates = [
            descent.step_decay(self.noisy_lr, epoch, self.factor, self.every)
            for epoch in range(self.epochs)
        ]
        path = self.data.path(self.noisy_start, self.batch_size, rates)
        per_epoch = (len(path) - 1) / self.epochs
        schedule = vo.Plot((0, self.epochs), (0, self.noisy_lr), 3.9, 2.4, "epoch")
        schedule.move_to(at(4.4, -1))
        stairs = np.column_stack(
            [np.repeat(np.arange(self.epochs + 1), 2)[1:-1], np.repeat(rates, 2)]
        )

        def draw(epochs: float) -> Shapes:
            steps, epoch = epochs * per_epoch, min(int(epochs), self.epochs - 1)
            old = max(int(steps - 2 * per_epoch), 0)
            return [
                trail(plot, path, steps, vo.FAINT, 2)[0],
                *trail(plot, path[old:], steps - old, FOCUS),
                *trail(schedule, stairs, epochs + epoch, ACTIVATION, 4),
                readout("eta =", rates[epoch], "rate", at(4.3, 1.4), ACTIVATION, ".3f"),
            ]

        live = Live(draw, 0)
        with self.saying("One problem is left. Mini-batch noise keeps the weights jittering."):
            self.wipe()
            self.play(FadeIn(rings, schedule, live), run_time=0.7)
            self.play(live.to(self.every - 0.01, run_time=4, rate_func=linear))
        rule = Formula('eta = eta_0 thin gamma^floor(op("epoch") \\/ k)', size=36).move_to(
            at(4.4, 2.5)
        )
        self.say(
            "So cut the rate every few epochs: long steps to travel, short ones to settle.",
            FadeIn(rule),
            live.to(self.epochs, run_time=6, rate_func=linear),
        )
