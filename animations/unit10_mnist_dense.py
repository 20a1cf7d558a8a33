"""A dense network learns MNIST: the data, the training loop, the choices and the errors."""

import manim as m
import numpy as np
from manim import DOWN, LEFT, RIGHT, Create, FadeIn, FadeOut, Group, VGroup

import vocabulary as vo
from course_functions import solutions
from dense_errors import confusion, lender, shifted_digit, worst_errors
from dense_experiments import accuracy_by_epoch, losses_of_descent
from digit_reader import (
    DrawnLayers,
    Layers,
    activations,
    card,
    parameters,
    probabilities,
    single_precision,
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
from vocabulary import ACTIVATION, BIAS, FOCUS, INK, LOSS, MUTED, WEIGHT
from vocabulary.motion import drive, fly, in_turn, outline
from vocabulary.style import at
from vocabulary.text import Label, Number

mnist = solutions("unit10_mnist_dense")
backprop = solutions("unit04_backprop")
descent = solutions("unit05_optimisation")
neurons = solutions("unit01_neurons")
flatten = solutions("unit09_pooling").flatten

ACTIVATIONS = {
    "ReLU": (activations.relu, activations.relu_grad, ACTIVATION),
    "tanh": (activations.tanh, activations.tanh_grad, WEIGHT),
    "sigmoid": (neurons.sigmoid, neurons.sigmoid_grad, INK),
}


class MnistDense(vo.Lecture):
    title = "MNIST with a dense network"
    sizes = (784, 256, 10)
    val_fraction, seed = 1 / 6, 0
    few, few_fraction, few_seed = 5, 0.4, 55  # the seed shuffles as the lesson's example does
    lr, batch, steps = 0.2, 32, 150  # of the steps whose loss is plotted
    widths, depths, trial_size = (4, 16, 64, 256), (0, 1, 2, 4), 8000
    shift = 4

    def construct(self) -> None:
        self.rng = np.random.default_rng(self.seed)
        (images, labels), (test_images, self.truth) = load_mnist("train"), load_mnist("test")
        self.test_x = flatten(test_images)
        parts = mnist.train_val_split(flatten(images), labels, self.val_fraction, self.rng)
        self.x, self.labels, self.x_val, self.labels_val = parts
        self.start = single_precision(mnist.init_mlp(self.sizes, self.rng))
        self.trained = mnist.train_mlp(self.start, self.x, self.labels, self.rng)
        self.pixels(images)
        self.split(images, labels)
        self.train(*self.build(images[0]), images[0])
        self.mark()
        self.width_and_depth()
        self.activation()
        lender(self)
        confusion(self, self.trained, self.test_x, self.truth)
        worst_errors(self, self.trained, self.test_x, self.truth)
        shifted_digit(self, self.trained, self.test_x[0].reshape(28, 28), self.shift)

    def pixels(self, images: np.ndarray) -> None:
        self.chapter("Digits as numbers")
        wall = Group(*(digit_map(image, 1.25) for image in images[:40]))
        wall.arrange_in_grid(4, 10, buff=0.1).move_to(at(0, 0.2))
        self.say(
            "MNIST is a set of handwritten digits. Can our network learn to read them?",
            in_turn(map(FadeIn, wall), 2.5, 0.1),
            spoken="Em nist is a set of handwritten digits. Can our network learn to read them?",
        )
        strips = Group(*(Map(line[None], 0.15, INK, 1) for line in images[0, 0]))
        strips.arrange(DOWN, buff=0).move_to(at(0, 1))
        with self.saying(
            "Each is a grid of grey values. Row by row, it becomes one line of inputs."
        ):
            self.play(FadeOut(*wall[1:]), wall[0].animate.replace(strips))
            self.remove(wall[0]).add(strips)
            width, xs = 13 / len(strips), np.linspace(-6.5, 6.5, 2 * len(strips) + 1)[1::2]
            copies = (strip.copy() for strip in strips)
            line = [
                m.Transform(
                    each,
                    each.copy().stretch_to_fit_width(width).stretch(3, 1).move_to(at(x, -1.75)),
                )
                for each, x in zip(copies, xs, strict=True)
            ]
            self.play(in_turn(line, 3, 0.15))
            self.play(FadeIn(reading(count(images[0].size, "inputs", FOCUS), "inputs").set_y(-2.4)))

    def split(self, images: np.ndarray, labels: np.ndarray) -> None:
        self.chapter("Three sets", ["train_val_split"], ["Training, validation and test data"])
        cards = Group(*(card(images[k], labels[k], "labels", k, 1.5) for k in range(self.few)))
        cards.arrange(RIGHT, buff=0.3).move_to(at(0, 0.3))
        rng, rows = np.random.default_rng(self.few_seed), np.arange(self.few)
        kept, _, held, _ = mnist.train_val_split(rows, rows, self.few_fraction, rng)
        order, places = [*held, *kept], [each.get_center() for each in cards]
        with self.saying("Shuffle the samples, and keep each label with its image."):
            self.wipe()
            self.play(FadeIn(cards))
            moves = zip(order, places, strict=True)
            self.play(*(cards[k].animate(path_arc=0.8).move_to(p) for k, p in moves), run_time=1.6)
        names = {"validation": "guides our choices", "training": "sets the weights"}
        names["test"] = "opened once"
        amounts, blocks = (len(self.x_val), len(self.x), len(self.test_x)), VGroup()
        for amount, colour in zip(amounts, (FOCUS, ACTIVATION, MUTED), strict=True):
            block = m.Rectangle(colour, 0.8, 11.6 * amount / sum(amounts), fill_opacity=0.25)
            blocks.add(block)
        blocks.arrange(RIGHT, buff=0.15).move_to(at(0, -1.3))
        for block, amount, (name, use) in zip(blocks, amounts, names.items(), strict=True):
            number = count(amount, name).move_to(block)
            block.add(number, above(block, name, block.get_color()), below(block, use, size=24))
        with self.saying(
            "Then hold some out. We never train on these, so they can judge our choices."
        ):
            parts = Group(*(cards[k] for k in held)), Group(*(cards[k] for k in kept))
            self.play(parts[0].animate.shift(at(-0.5, 1.5)), parts[1].animate.shift(at(0.5, 1.5)))
            self.play(Create(outline(parts[0])), Create(outline(parts[1], ACTIVATION)))
            self.play(*map(fly, parts, blocks), run_time=1.4)
        self.say("The test set stays sealed until the very end.", FadeIn(blocks[2], shift=LEFT))

    def build(self, image: np.ndarray) -> tuple[DrawnLayers, Answers, Map]:
        self.chapter("Building the network", ["init_mlp"], ["Building the network"])
        net = DrawnLayers(self.start, 5.6).move_to(at(0, 0.45))
        picture = digit_map(image, 2.4).move_to(at(-5.4, 0.25))
        answers = Answers(net.neurons[-1], range(10), 2.2)
        total = count(parameters(self.start), "parameters", WEIGHT)
        self.extras = VGroup(arrow(picture, net), reading(total, "parameters").set_y(-2.5))
        with self.saying(
            "The task fixes both ends: an input for each pixel, an output for each digit."
        ):
            self.wipe()
            self.play(FadeIn(picture, self.extras[0], net.neurons, net.ellipses, net.sizes))
            self.play(FadeIn(answers.names), FadeIn(net.edges, self.extras[1]))
        with self.saying("The weights start out random, so its first answer means nothing."):
            self.play(net.sparks())
            self.play(
                net.animate.light(self.start, image), answers.to(probabilities(self.start, image))
            )
        return net, answers, picture

    def train(self, net: DrawnLayers, answers: Answers, picture: Map, image: np.ndarray) -> None:
        self.chapter("The training loop", ["train_mlp"], ["The training loop"])
        rows = np.arange(self.steps * self.batch)
        batches = list(descent.minibatches(self.x[rows], self.labels[rows], self.batch, self.rng))
        self.batches, self.losses = batches, losses_of_descent(self.start, batches, self.lr)

        tray = Map(mosaic(batches[0][0], 4), 4.4, INK, 1).move_to(at(-5.6, 0.25))
        plot = vo.Plot((0, self.steps), (0, 3), 4, 3.7, "step", "loss").move_to(at(4.4, 0.15))
        trail = plot.curve([0, 1e-3], self.losses[:1] * 2, LOSS, 3)
        meter = Number(self.losses[0], "loss", colour=LOSS, size=40).move_to(at(5.6, 2))

        def show(progress: float) -> None:
            step = max(1, round(progress * (self.steps - 1)))
            tray.paint(mosaic(batches[step][0], 4))
            trail.set_points(plot.curve(range(step + 1), self.losses[: step + 1]).points)
            meter.set_value(self.losses[step])

        with self.saying(
            "Take a mini-batch. Forward for its loss, backward for the gradients, and step."
        ):
            self.play(
                FadeOut(picture, answers, self.extras), net.animate.shift(1.2 * LEFT).darken()
            )
            self.play(FadeIn(tray, above(tray, "mini-batch"), plot), run_time=0.6)
            self.play(net.sparks())
            self.play(FadeIn(meter, plot.dot(0, self.losses[0], LOSS)), run_time=0.4)
            self.play(net.sparks(backward=True))
        with self.saying(
            "Then the next batch, and the next. The loss is noisy, but it falls fast."
        ):
            self.play(drive(Group(tray, trail, meter), show, run_time=4, rate_func=m.linear))
        with self.saying("A few passes through the data later, the same digit is no trouble."):
            self.wipe(net)
            answers.set_probs(0 * answers.probs)
            self.play(
                net.animate.shift(1.2 * RIGHT).weigh(self.trained),
                FadeIn(picture, answers, self.extras),
            )
            self.play(net.sparks())
            after = probabilities(self.trained, image)
            self.play(net.animate.light(self.trained, image), answers.to(after))

    def score(self, layers: Layers) -> float:
        return mnist.accuracy(backprop.mlp_forward(layers, self.x_val), self.labels_val)

    def mark(self) -> None:
        self.chapter("Accuracy", ["accuracy"], ["Accuracy"])
        pictures = Group(*(digit_map(image, 1.05) for image in self.x_val[:10]))
        pictures.arrange(RIGHT, buff=0.08).move_to(at(1.2, 2.4))

        def guess(layers: Layers, name: str, y: float) -> None:
            guesses = backprop.mlp_forward(layers, self.x_val[:10]).argmax(axis=1)
            marks = VGroup()
            for k, (digit, picture) in enumerate(zip(guesses, pictures, strict=True)):
                number = Number(digit, name, (k,), "d", size=36).move_to(at(picture.get_x(), y))
                right = digit == self.labels_val[k]
                sign = Label("✓" if right else "×", BIAS if right else LOSS, 34)
                marks.add(VGroup(number, sign.next_to(number, RIGHT, 0.08)))
            self.play(
                FadeIn(Label(name, MUTED).move_to(at(-5.7, y))),
                in_turn(map(fly, pictures, marks), 2),
            )
            share = Number(self.score(layers), f"{name} accuracy", form=".1%", colour=FOCUS)
            self.play(
                fly(marks, reading("on the whole validation set:", share).move_to(at(1.2, y - 0.8)))
            )

        with self.saying(
            "The answer is the largest output. Untrained, that is little more than a guess."
        ):
            self.wipe()
            self.play(FadeIn(pictures), run_time=0.6)
            guess(self.start, "untrained", 1)
        with self.saying(
            "Accuracy is the share of right answers, here on digits held out from training."
        ):
            guess(self.trained, "trained", -1.2)

    def width_and_depth(self) -> None:
        self.chapter(
            "Width, depth and activation", sections=["Choosing depth, width and activation"]
        )
        x, labels = self.x[: self.trial_size], self.labels[: self.trial_size]
        self.trials: dict[str, list[Layers]] = {}

        def compare(name: str, choices: dict[int, list[int]], span: tuple[int, int]) -> None:
            plot = vo.Plot(
                (0, len(choices)), span, 5.2, 3.9, name, "validation accuracy (%)", x_ticks=()
            )
            plot.move_to(at(3.6, 0.15))
            self.wipe()
            self.play(FadeIn(plot), run_time=0.4)
            leaving, dots = VGroup(), []
            for k, (choice, hidden) in enumerate(choices.items()):
                sizes = [self.sizes[0], *hidden, self.sizes[-1]]
                start = single_precision(mnist.init_mlp(sizes, self.rng))
                self.trials.setdefault(name, []).append(mnist.train_mlp(start, x, labels, self.rng))
                net = DrawnLayers(self.trials[name][k], 5.6).move_to(at(-3.6, 0.2))
                score = 100 * self.score(self.trials[name][k])
                dots.append(plot.dot(k + 0.5, score, ACTIVATION))
                tick = Number(choice, f"tried {name}", (k,), "d", INK, 24)
                number = Number(score, name, (k,), ".1f", FOCUS, 26).next_to(
                    dots[k], DOWN + RIGHT, 0.05
                )
                link = m.Line(
                    dots[max(k - 1, 0)].get_center(), dots[k].get_center(), color=ACTIVATION
                )
                self.remove(leaving).add(net)
                self.play(
                    FadeIn(dots[k], number, tick.next_to(plot.point(k + 0.5, span[0]), DOWN, 0.12)),
                    Create(link),
                    run_time=0.6,
                )
                self.wait(0.6)
                leaving = net

        with self.saying(
            "How wide should it be? Try a few, on part of the data. The gains soon shrink."
        ):
            compare(
                "neurons in the hidden layer", {width: [width] for width in self.widths}, (50, 100)
            )
        with self.saying(
            "And how deep? The first hidden layer helps most. More layers add little."
        ):
            compare("hidden layers", {depth: [64] * depth for depth in self.depths}, (85, 95))

    def activation(self) -> None:
        plot = vo.Plot((1, 5), (70, 100), 7, 3.9, "epoch", "validation accuracy (%)", range(1, 6))
        plot.move_to(at(2.7, 0.15))
        training = self.x[: self.trial_size], self.labels[: self.trial_size]
        self.races: dict[str, np.ndarray] = {}
        validation = self.x_val[:2000], self.labels_val[:2000]
        with self.saying(
            "And which activation? ReLU and tanh are close. The flat sigmoid learns slowest.",
            "And which activation? Ray loo and tanch are close. The flat sigmoid learns slowest.",
        ):
            self.wipe()
            self.play(FadeIn(plot), run_time=0.4)
            for k, (name, (activate, slope, colour)) in enumerate(ACTIVATIONS.items()):
                icon = vo.Plot((-2, 2), (-1, 2), 2, 1.5, x_ticks=(), y_ticks=())
                icon.move_to(at(-3.6, 2.1 - 1.9 * k))
                zs = np.linspace(-2, 2, 41)
                label = Label(name, colour).next_to(icon, LEFT, 0.4)
                self.races[name] = accuracy_by_epoch(activate, slope, training, validation, 5)
                curve = plot.curve(range(1, 6), 100 * self.races[name], colour)
                self.play(
                    FadeIn(icon, label, icon.curve(zs, activate(zs), colour)),
                    Create(curve),
                    run_time=1.3,
                )
