"""Replays of a whole network: the loss first, then the gradients from the last layer back."""

from manim import Mobject

from gradkit.judge.evidence import Part
from replay.scene import Replay
from replay.tables import Index, Source
from vocabulary import ACTIVATION, FOCUS, GRADIENT, INK, Network, pulse


class NetworkReplay(Replay):
    """The result is the loss, and then a weight and a bias gradient for each layer."""

    answers = ""  # the argument that holds what the network should predict
    loss_rule = ""

    def in_order(self, parts: list[Part]) -> list[Part]:
        loss, *gradients = parts
        self.layers = list(zip(gradients[::2], gradients[1::2], strict=True))
        return [loss, *(part for layer in reversed(self.layers) for part in layer)]

    @property
    def layer(self) -> int | None:
        """Of the first wrong gradient. None if the loss is already wrong."""
        labels = [[part.label for part in layer] for layer in self.layers]
        return next((k for k, pair in enumerate(labels) if self.part.label in pair), None)

    def construct(self) -> None:
        self.colour = INK if self.layer is None else GRADIENT
        super().construct()

    def sources(self, index: Index) -> list[Source]:
        """Hidden values are not in the recorded case, so only a first-layer weight marks one."""
        feeds = self.layer == 0 and len(index) == 2
        marked = (range(len(self.given["x"])), [index[0]]) if feeds else ([], [])
        return [Source("x", (), *marked), Source(self.answers, (), [], [])]

    def figure(self) -> Mobject:
        shapes = [weights.expected.shape for weights, _ in self.layers]
        sizes = [shapes[0][0], *(shape[1] for shape in shapes)]
        self.net = Network(sizes, width=0.4 + 1.3 * len(shapes), height=1.7, radius=0.13)
        return self.net

    def lead_in(self) -> None:
        net, seconds = self.net, 1.2 / len(self.layers)
        for edges in net.edges:
            self.play(pulse(edges, ACTIVATION, run_time=seconds))
        if self.layer is not None:
            for k in reversed(range(self.layer, len(self.layers))):
                self.play(pulse(net.edges[k], GRADIENT, backward=True, run_time=seconds))
                net.edges[k].set_stroke(GRADIENT, 3 if k == self.layer else 1.5)

    def gather(self) -> None:
        """Light the edge or neuron, and what reaches it from either side."""
        net, layer = self.net, self.layer
        if layer is None:
            for edges in net.edges:
                self.play(pulse(edges, ACTIVATION, run_time=0.7))
            self.play(net.neurons[-1].animate.set_stroke(FOCUS, 6))
            return super().gather()
        ends = zip(self.index, net.drawn[layer + 2 - len(self.index) :], strict=False)
        places = [drawn.tolist().index(i) for i, drawn in ends if i in drawn]
        if len(places) < len(self.index):  # a wide layer does not draw all of its neurons
            return super().gather()
        *sender, receiver = places
        lit = [net.neurons[layer + 1][receiver].animate.set_fill(GRADIENT).set_stroke(FOCUS, 5)]
        sparks = []
        for i in sender:
            lit.append(net.edge(layer, i, receiver).animate.set_stroke(FOCUS, 9))
            lit.append(net.neurons[layer][i].animate.set_fill(ACTIVATION))
            sparks += [pulse(net.edges_into(layer, i), ACTIVATION)] if layer else []
        if layer + 1 < len(self.layers):
            onward = range(len(net.drawn[layer + 2]))
            sparks.append(pulse([net.edge(layer + 1, receiver, k) for k in onward], GRADIENT, True))
        self.play(*lit)
        if sparks:
            self.play(*sparks)
        return super().gather()

    def rule(self) -> str:
        if self.layer is None:
            return self.loss_rule
        where = f"Layer {self.layer + 1} of {len(self.layers)}"
        if self.part.expected.ndim == 1:
            return f"{where}: the gradient that reaches this neuron's z, summed over the samples."
        return f"{where}: this edge's input times the gradient at its end, summed over the samples."

    def shape_rule(self) -> str:
        if self.layer is None:
            return "The loss is a single number. After it come the gradients."
        return super().shape_rule()
