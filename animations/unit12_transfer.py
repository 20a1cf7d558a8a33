"""Transfer learning, from the digits 0 to 4 to the digits 5 to 9, as in the lesson's lab."""

from typing import Any

import manim as m
import numpy as np
from manim import DOWN, LEFT, RIGHT, UP, Create, FadeIn, FadeOut, Group, VGroup

import vocabulary as vo
from course_functions import solutions
from digit_reader import (
    DrawnLayers,
    Layers,
    card,
    mlp_forward,
    parameters,
    probabilities,
    single_precision,
    sizes_of,
)
from image_pieces import (
    Answers,
    Map,
    above,
    arrow,
    below,
    count,
    digit_map,
    load_mnist,
    mosaic,
    reading,
)
from vocabulary import ACTIVATION, FOCUS, GRADIENT, INK, MUTED, WEIGHT
from vocabulary.motion import fly, in_turn, outline, pulse
from vocabulary.style import at
from vocabulary.text import Label, Number, maths, row

transfer = solutions("unit12_transfer")
mnist = solutions("unit10_mnist_dense")
flatten = solutions("unit09_pooling").flatten

SOURCE, TARGET = range(5), range(5, 10)
PLANS = {"the head": 2, "the last two layers": 1, "everything": 0, "from scratch": 0}  # frozen


class Transfer(vo.Lecture):
    title = "Transfer learning"
    seed, lr, steps = 0, 0.1, 100
    amounts = (("little", 10, 10), ("some", 100, 4), ("much", 1000, 1))  # examples, and repeats
    toy_weights, toy_gradients = (1.0, 2.0, 3.0), (5.0, 5.0, -10.0)

    def construct(self) -> None:
        self.rng = np.random.default_rng(self.seed)
        self.source = single_precision(transfer.pretrained_network(None, self.rng))
        images, labels = load_mnist("train", 4000)
        self.x, self.labels = transfer.select_classes(flatten(images), labels, TARGET)
        test_images, truth = load_mnist("test")
        self.test_x, self.truth = transfer.select_classes(flatten(test_images), truth, TARGET)
        self.known, self.new = images[labels == 3][0], self.test_x[0]
        self.two_tasks(images[:20], labels[:20])
        self.replace_head(*self.source_network())
        self.freeze()
        self.fine_tune()
        self.how_much()

    def sample(self, examples: int) -> np.ndarray:
        """Random rows of the target data, equally many of each digit."""
        rows = (np.flatnonzero(self.labels == k) for k in range(len(TARGET)))
        return np.concatenate([self.rng.permutation(r)[: examples // len(TARGET)] for r in rows])

    def score(self, layers: Layers) -> float:
        return mnist.accuracy(mlp_forward(layers, self.test_x), self.truth)

    def two_tasks(self, images: np.ndarray, labels: np.ndarray) -> None:
        self.chapter("Two tasks", ["select_classes"], ["Two tasks from one data set"])
        rows = np.arange(len(labels))
        cards = Group(*(card(images[k], labels[k], "labels", k, 0.95) for k in rows.tolist()))
        cards.arrange_in_grid(cols=10, buff=(0.25, 0.5)).move_to(at(0, 0.3))
        self.say(
            "What if your problem has too few examples? Borrow from a related one.",
            in_turn(map(FadeIn, cards), 2, 0.1),
        )
        known = transfer.select_classes(rows, labels, SOURCE)[0]
        wanted, renumbered = transfer.select_classes(rows, labels, TARGET)
        moves, names = [], []
        for chosen, y, name in ((known, 1.75, "source"), (wanted, -0.7, "target")):
            xs = -5.9 + 1.07 * np.arange(len(chosen))
            moves += [cards[k].animate.move_to(at(x, y)) for k, x in zip(chosen, xs, strict=True)]
            names.append(Label(name, FOCUS).move_to(at(-6.38, y + 1.05), aligned_edge=LEFT))
        with self.saying("Our source task is the digits 0 to 4. The target, new to us, is 5 to 9."):
            self.play(*moves, run_time=2)
            self.play(FadeIn(*names))
        news = VGroup()
        for n, (k, label) in enumerate(zip(wanted, renumbered, strict=True)):
            news.add(Number(label, "renumbered", (n,), "d", FOCUS).next_to(cards[k], DOWN, 0.55))
        links = [
            m.Arrow(cards[k][1].get_bottom(), new.get_top(), buff=0.07, color=MUTED)
            for k, new in zip(wanted, news, strict=True)
        ]
        self.say(
            "A label picks one of five outputs, so the target's labels are renumbered from 0.",
            in_turn((fly(cards[k][1], new) for k, new in zip(wanted, news, strict=True)), 2.5),
            FadeIn(*links, Label("new labels", FOCUS).next_to(news, RIGHT, 0.6)),
        )

    def stand(self, layers: Layers, image: np.ndarray, classes: range) -> tuple[Any, ...]:
        net = DrawnLayers(layers, 7).move_to(at(0, 0.6))
        return (
            net,
            Answers(net.neurons[-1], classes, 1.9),
            digit_map(image, 2.2).move_to(at(-5.6, 0.4)),
        )

    def read(self, net: DrawnLayers, answers: Answers, layers: Layers, image: np.ndarray) -> None:
        self.play(net.sparks())
        self.play(net.animate.light(layers, image), answers.to(probabilities(layers, image)))

    def source_network(self) -> tuple[DrawnLayers, Answers]:
        self.chapter("Body and head", ["replace_head"], ["Replacing the head"])
        net, answers, picture = self.stand(self.source, self.known, SOURCE)
        with self.saying(
            "This network has seen thousands of source digits, and it reads them well."
        ):
            self.wipe()
            self.play(FadeIn(net, answers, picture, arrow(picture, net)))
            self.read(net, answers, self.source, self.known)
        with self.saying(
            "Show it a target digit, and it has to be wrong. It has no output for that."
        ):
            self.play(picture.to(self.new.reshape(28, 28)))
            self.read(net, answers, self.source, self.new)

        w = self.source[0][0]
        busiest = np.argsort(-w.std(axis=0))[:10]
        features = Group(*(Map(w[:, k].reshape(28, 28), 2.2, WEIGHT) for k in busiest))
        features.arrange_in_grid(2, 5, buff=0.25).move_to(at(0, -0.05))
        stage = self.on_stage()
        title = above(features, "the weights of ten neurons in the first layer")
        with self.saying(
            "Yet its first layer looks for strokes and edges, and every digit has those."
        ):
            self.play(Create(layer := outline(net.neurons[1])), run_time=0.6)
            self.play(FadeOut(stage, layer), run_time=0.6)
            self.play(in_turn((fly(layer, each) for each in features), 2, 0.1), FadeIn(title))
        self.wipe()
        self.play(FadeIn(stage), run_time=0.6)
        return net, answers

    def replace_head(self, net: DrawnLayers, answers: Answers) -> None:
        self.fresh = transfer.replace_head(self.source, len(TARGET), self.rng)
        parts = {
            "body": (net.edges[:-1], self.fresh[:-1]),
            "head": (net.edges[-1], self.fresh[-1:]),
        }
        braces, totals = VGroup(), VGroup()
        for name, (edges, layers) in parts.items():
            brace = m.Brace(edges, DOWN, color=MUTED).set_y(-2.12)
            braces.add(VGroup(brace, below(brace, name, INK, 30).shift(0.07 * UP)))
            total = count(parameters(layers), name, WEIGHT)
            totals.add(reading("kept:" if name == "body" else "new:", total).move_to(braces[-1][1]))
        self.say(
            "So think of two parts. The body finds features, and the head names the class.",
            in_turn(map(FadeIn, braces), 2.5, 0.9),
        )
        other, new_answers, _ = self.stand(self.fresh, self.new, TARGET)
        with self.saying(
            "Keep the body. Throw the head away, and attach a new one with random weights."
        ):
            self.play(
                FadeOut(net.edges[-1], net.neurons[-1], answers, shift=1.5 * RIGHT), run_time=1.3
            )
            self.wait(0.4)
            self.play(
                FadeIn(other.edges[-1], other.neurons[-1], new_answers, shift=1.5 * LEFT),
                run_time=1.3,
            )
            self.play(new_answers.to(probabilities(self.fresh, self.new)))
        self.say(
            "Only a few hundred parameters have to start from nothing.",
            FadeOut(braces[0][1], braces[1][1], shift=0.2 * UP),
            FadeIn(totals, shift=0.2 * UP),
        )

    def freeze(self) -> None:
        self.chapter("Freezing layers", ["update_unfrozen"], ["Freezing layers"])
        layers, grads = (
            [(np.array([[value]]), np.zeros(1)) for value in values]
            for values in (self.toy_weights, self.toy_gradients)
        )
        net = vo.Network([1] * (len(layers) + 1), 10.5, 1.2).move_to(at(1.2, 0.6))
        weights, slopes = VGroup(), VGroup()
        for k, edge in enumerate(net.edges):
            net.set_weights(k, layers[k][0], full=4)
            weights.add(Number(layers[k][0], "w", (k,), ".1f", WEIGHT, 44).next_to(edge, UP, 0.5))
            slopes.add(
                Number(grads[k][0], "dw", (k,), ".1f", GRADIENT, 44).next_to(edge, DOWN, 0.5)
            )
        names = [
            Label(name, colour).move_to(at(-5.6, numbers.get_y()))
            for name, colour, numbers in (
                ("weight", WEIGHT, weights),
                ("gradient", GRADIENT, slopes),
            )
        ]
        rule = maths("{{w:w}} <- {{w:w}} - eta {{(partial L)/(partial w):d}}, quad eta =", 36)
        rule = row(rule, Number(self.lr, "lr", form=".1f", size=36)).move_to(at(1.2, -1.9))
        with self.saying(
            "A small sample could spoil good features. Watch three layers of one weight each."
        ):
            self.wipe()
            self.play(FadeIn(net, weights, names[0]))
            for edge, slope in zip(net.edges[::-1], slopes[::-1], strict=True):
                self.play(pulse(edge, GRADIENT, backward=True), FadeIn(slope), run_time=0.8)
            self.play(FadeIn(names[1], rule), run_time=0.6)

        def step(frozen: int) -> None:
            after = transfer.update_unfrozen(layers, grads, frozen, self.lr)
            paid = (
                FadeOut(slopes[k].copy(), target_position=weights[k])
                for k in range(frozen, len(layers))
            )
            self.play(*paid)
            self.play(*(number.to(w) for number, (w, _) in zip(weights, after, strict=True)))

        ice = frost(net, len(layers) - 1, 3.1)
        with self.saying(
            "A frozen layer is left out of the update. With two frozen, only the head moves."
        ):
            self.play(m.GrowFromEdge(ice, LEFT))
            step(len(layers) - 1)
        with self.saying(
            "We freeze from the input side. Had we frozen just one, the middle would move too."
        ):
            self.play(m.Transform(ice, frost(net, 1, 3.1)), weights[-1].to(layers[-1][0]))
            step(1)
        with self.saying("Frozen or not, every layer still takes part in the forward pass."):
            self.play(in_turn((pulse(edge, ACTIVATION) for edge in net.edges), 2.4, 0.8))

    def fine_tune(self) -> None:
        self.chapter("Fine-tuning", ["fine_tune"], ["Fine-tuning"])
        self.rows = rows = self.sample(100)
        x, labels, every = self.x[rows], self.labels[rows], 5
        tray = Map(mosaic(x, 5), 4.8, INK, 1).move_to(at(-6.1, 0.1))
        net = DrawnLayers(self.fresh, 5.6).move_to(at(-2.1, 0.3))
        plot = vo.Plot((0, self.steps), (0, 100), 4.3, 3.8, "step", "test accuracy (%)")
        plot.move_to(at(3.7, 0.1))
        ice = frost(net, 2, 4.75, under=True)

        def tune(frozen: int, colour: str, name: str, y: float) -> Layers:
            history = [self.fresh]
            for _ in range(self.steps // every):
                history.append(transfer.fine_tune(history[-1], x, labels, frozen, self.lr, every))
            scores = [100 * self.score(layers) for layers in history]
            curve = plot.curve(every * np.arange(len(scores)), scores, colour)
            self.play(Create(curve, rate_func=m.linear), net.animate.weigh(history[-1]), run_time=2)
            result = Number(scores[-1], name, form=".0f", colour=colour, size=26)
            words = reading(name + ":", result, size=26).set_color(colour)
            self.play(FadeIn(words.move_to(at(6, y), aligned_edge=RIGHT)), run_time=0.5)
            return history[-1]

        with self.saying(
            "Fine-tuning is ordinary training from borrowed weights. Here, on 100 digits."
        ):
            self.wipe()
            self.play(FadeIn(tray, net, plot))
            self.play(m.GrowFromEdge(ice, LEFT))
            self.play(net.sparks())
            self.play(net.sparks(backward=True, first=2, run_time=0.8))
        with self.saying("The head alone learns to read digits that its body has never seen."):
            tune(2, INK, "the head", -0.9)
        with self.saying("Start again with one more layer thawed, and the features adapt as well."):
            self.play(m.Transform(ice, frost(net, 1, 4.75, under=True)))
            self.play(net.sparks(backward=True, first=1))
            tuned = tune(1, WEIGHT, "the last two layers", -0.35)
        net, answers, picture = self.stand(tuned, self.new, TARGET)
        with self.saying("Now try the digit that the old network could not name."):
            self.wipe()
            self.play(FadeIn(net, answers, picture, arrow(picture, net)))
            self.read(net, answers, tuned, self.new)

    def how_much(self) -> None:
        self.chapter("How much to fine-tune", sections=["How much to fine-tune"])
        ys, key = np.linspace(1.6, -2.1, len(PLANS)), VGroup()
        for y, (name, frozen) in zip(ys, PLANS.items(), strict=True):
            colours = [ACTIVATION] * frozen + [MUTED if "scratch" in name else WEIGHT] * (
                3 - frozen
            )
            icon = VGroup(*(m.Rectangle(c, 0.3, 0.55, fill_opacity=0.7) for c in colours))
            entry = VGroup(Label(name, INK, 26), icon.arrange(RIGHT, buff=0.1))
            key.add(entry.arrange(DOWN, buff=0.08).move_to(at(-5.5, y)))
        legend = vo.legend({"frozen": ACTIVATION, "trained": WEIGHT}).move_to(at(-5.5, 2.8))
        with self.saying(
            "How many layers should we train? Compare three plans with a fresh start."
        ):
            self.wipe()
            self.play(
                in_turn((FadeIn(each, shift=0.3 * RIGHT) for each in key), 2.4), FadeIn(legend)
            )
        captions = [
            "With little data, thawing buys next to nothing. The head is enough.",
            "With some, the head alone falls behind. Train the last layers too.",
            "With much, training everything is best, and a frozen body is a handicap.",
        ]
        self.tuned: dict[str, list[list[Layers]]] = {}
        advised = VGroup()
        for k, ((name, examples, repeats), caption) in enumerate(
            zip(self.amounts, captions, strict=True)
        ):
            self.tuned[name] = [self.try_plans(examples) for _ in range(repeats)]
            scores = np.mean(
                [[*map(self.score, networks)] for networks in self.tuned[name]], axis=0
            )
            left, bars, numbers = -3.7 + 3.6 * k, VGroup(), VGroup()
            for n, (y, score) in enumerate(zip(ys, scores, strict=True)):
                bar = m.Rectangle(height=0.6, width=2.6 * score, stroke_width=0)
                bar.set_fill(MUTED if n == len(ys) - 1 else WEIGHT, 0.85)
                bars.add(bar.move_to(at(left, y), aligned_edge=LEFT))
                numbers.add(Number(score, name, (n,), ".0%", size=26).next_to(bar, RIGHT, 0.1))
            heading = reading(count(examples, f"{name} examples", FOCUS), "examples")
            measure = Label("test accuracy", MUTED, 22).move_to(at(left, 2.3), aligned_edge=LEFT)
            with self.saying(caption):
                self.play(
                    FadeIn(heading.move_to(at(left, 2.8), aligned_edge=LEFT), measure), run_time=0.5
                )
                self.play(*(m.GrowFromEdge(bar, LEFT) for bar in bars), run_time=1.3)
                advised.add(outline(VGroup(bars[k], numbers[k]), margin=0.08))
                self.play(FadeIn(numbers), Create(advised[k]))
        baseline = m.Rectangle(FOCUS, 1.05, 13.6, stroke_width=3).move_to(at(0, ys[-1]))
        self.say(
            "Here we gain little or nothing over a fresh start: our source knew only five digits.",
            advised.animate.set_stroke(MUTED, 2),
            Create(baseline, run_time=1.5),
        )
        self.say(
            "A richer source pays more. Whatever you borrow, keep this baseline to check it.",
            m.Indicate(key[-1], 1.1, FOCUS, run_time=2),
        )

    def try_plans(self, examples: int) -> list[Layers]:
        """A network for each plan, all tuned on one random sample."""
        rows = self.sample(examples)
        starts = [transfer.replace_head(self.source, len(TARGET), self.rng)] * 3
        starts.append(single_precision(mnist.init_mlp(sizes_of(self.fresh), self.rng)))
        return [
            transfer.fine_tune(start, self.x[rows], self.labels[rows], frozen, self.lr, self.steps)
            for start, frozen in zip(starts, PLANS.values(), strict=True)
        ]


def frost(net: vo.Network, frozen: int, height: float, under: bool = False) -> VGroup:
    """A pane of ice over the first `frozen` layers of weights."""
    left, right = net.neurons[0].get_x(), net.neurons[frozen].get_x()
    pane = m.Rectangle(ACTIVATION, height, right - left, fill_opacity=0.22, stroke_width=2)
    pane.move_to(at((left + right) / 2, net.neurons[0].get_y())).set_z_index(0.5)
    return VGroup(pane, (below if under else above)(pane, "frozen", ACTIVATION))
