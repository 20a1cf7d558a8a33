"""Convolution, on the worked examples of the lesson and on a real digit."""

from itertools import pairwise
from typing import Any

import manim as m
import numpy as np
from manim import DOWN, LEFT, RIGHT, UP, Create, FadeIn, FadeOut, Group, VGroup

import vocabulary as vo
from course_functions import solutions
from image_pieces import (
    EDGE_FILTERS,
    Map,
    above,
    below,
    count,
    digit_map,
    landscape,
    load_mnist,
    scan,
    shape_of,
    whole_numbers,
)
from vocabulary import ACTIVATION, BIAS, FOCUS, GRADIENT, INK, LARGE, MUTED, WEIGHT, Window
from vocabulary.motion import fly, in_turn, outline, pulse, tween
from vocabulary.style import at
from vocabulary.text import Formula, Label, Number, joined, maths, row

conv = solutions("unit08_convolution")

CHANNELS = {"red": "#FF6B5E", "green": "#5FD38D", "blue": "#5E9BFF"}


class Convolution(vo.Lecture):
    title = "Convolution"
    x = np.array([[1.0, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 1, 1]])
    w = np.array([[1.0, 0, 1], [0, 1, 0], [1, 0, 1]])
    bias, stride, pad = 10, 2, 1
    side = 8  # of the strip on which the stops are counted
    colour_side, colour_kernel, filters = 32, 5, 10
    row_x, row_w, row_dout = np.array([1.0, 2, 3]), np.array([10.0, 20]), np.array([1.0, 2])
    depth = 3  # of the layers whose receptive field is drawn

    def construct(self) -> None:
        self.digit = load_mnist("test", 1)[0][0, 0]
        self.dense_fails()
        self.slide()
        self.pad_and_stride()
        self.count_stops()
        self.feature_maps()
        self.channels()
        self.backward()
        self.receptive_field()

    def dense_fails(self) -> None:
        self.chapter("Why not a dense layer?", sections=["Why a dense layer fails on images"])
        picture = digit_map(self.digit, 5.2).move_to(at(-3.7, 0.2))
        neuron = vo.neuron().move_to(at(2.2, 0.2))

        def wires(area: m.Mobject, across: int, width: float) -> VGroup:
            offsets = ((np.arange(across) + 0.5) / across - 0.5) * area.width
            ends = [area.get_center() + at(x, y) for x in offsets for y in offsets]
            lines = VGroup(*(m.Line(end, neuron.get_left()) for end in ends))
            return lines.set_stroke(WEIGHT, width, 0.7).set_z_index(1)

        dense = wires(picture, 14, 0.6)
        with self.saying("In a dense layer, every neuron has a weight for every pixel."):
            self.play(FadeIn(picture, neuron))
            self.play(Create(dense, lag_ratio=0.01), run_time=2)
        inputs = Label("1000 × 1000 × 3 values\ninto 1000 neurons", MUTED).move_to(at(3.9, 2.4))
        total = count(0, "dense weights", WEIGHT, LARGE).move_to(at(3.9, -1.5))
        with self.saying("For a colour photograph, one such layer needs billions of weights."):
            self.play(FadeIn(inputs, below(total, "weights")), total.to(3 * 1000**3), run_time=2)
        window = Window(picture, 3).place(6, 6)
        few = wires(window, 3, 2)
        shared = Label("the same few\nweights everywhere", WEIGHT).next_to(neuron, RIGHT, 0.4)

        def look(place: np.ndarray) -> None:
            few.become(wires(window.move_to(place), 3, 2))

        with self.saying("But an edge is local, and looks the same anywhere. One window will do."):
            self.wipe(picture, neuron)
            self.play(FadeIn(window, few, shared))
            for stops in pairwise([(6, 6), (7, 18), (15, 15), (23, 10)]):
                start, end = (window.covered(*stop).get_center() for stop in stops)
                self.play(tween(VGroup(window, few), look, start, end))

    def slide(self) -> None:
        sections = ["Sliding a filter", "The convolution's forward pass"]
        self.chapter("Sliding a filter", ["conv2d_forward"], sections)
        cell, k, z = min(0.95, 3.9 / len(self.x)), len(self.w), convolved(self.x, self.w)
        image = whole_numbers(self.x, "x", cell=cell, full=4).move_to(at(-4.4, 0.7))
        kernel = whole_numbers(self.w, "w", WEIGHT, cell, full=1).move_to(at(0.2, 0.7))
        out = whole_numbers(z, "z", cell=cell, full=z.max(), blank=True).move_to(at(4.6, 0.7))
        window, riders, terms = Window(image, k).set_fill(opacity=0), VGroup(), VGroup()
        for u, v in np.ndindex(k, k):
            corner = image.cell(u, v).get_center() + 0.3 * cell * at(1, -1)
            riders.add(Number(self.w[u, v], "w", (u, v), "d", WEIGHT, 24).move_to(corner))
            pixel = Number(self.x[u, v], "x", (u, v), "d", ACTIVATION, 36)
            weight = Number(self.w[u, v], "w", (u, v), "d", WEIGHT, 36)
            terms.add(row(pixel, "times", weight, gap=0.05))
        total = Number(z[0, 0], "z", (0, 0), "d", FOCUS, LARGE)
        line = row(*joined("+", terms), "=", total, gap=0.18).move_to(at(0, -2.1))

        def read(i: int, j: int) -> None:
            for (u, v), term in zip(np.ndindex(k, k), terms, strict=True):
                term[0].set_value(self.x[i + u, j + v]).index = (i + u, j + v)
            total.set_value(z[i, j]).index = (i, j)

        with self.saying("The window's weights form a small grid, called the filter."):
            self.wipe()
            self.play(FadeIn(image, above(image, "image")))
            self.play(FadeIn(kernel, above(kernel, "filter", WEIGHT), shift=0.4 * LEFT))
        with self.saying(
            "Lay it on the image, and multiply each pixel by the weight on top of it."
        ):
            self.play(fly(kernel, window), *map(fly, kernel.cells, riders), run_time=1.4)
            self.play(in_turn(map(fly, riders, terms), 2.8, 0.35))
        with self.saying("Add up the products. That is one output."):
            self.play(FadeIn(*line[1::2], total, out, above(out, "feature map")))
            self.play(out.reveal(0, 0, total))
        with self.saying("Slide one step, and repeat with the very same weights."):
            for i, j in list(np.ndindex(z.shape))[1:]:
                step = window.covered(i, j).get_center() - window.get_center()
                moves = window.slide(i, j), riders.animate.shift(step)
                self.play(*moves, FadeOut(line), run_time=0.6)
                read(i, j)
                self.play(fly(window, line), run_time=0.6)
                self.play(out.reveal(i, j, total), run_time=0.7)
        best = [outline(out.cell(i, j), margin=0) for i, j in np.argwhere(z == z.max())]
        self.say("The map is largest where the image resembles the filter.", *map(Create, best))

    def pad_and_stride(self) -> None:
        sections = ["Stride, padding and output size"]
        self.chapter("Padding and stride", ["conv_output_size"], sections)
        cell = min(0.85, 5.3 / (len(self.x) + 2 * self.pad))
        image = whole_numbers(self.x, "x", cell=cell, full=2, pad=self.pad).move_to(at(-4, 0.2))
        kernel = whole_numbers(self.w, "w", WEIGHT, 0.55, full=1).move_to(at(0, 0.2))
        inner = image.block(self.pad, self.pad, *self.x.shape)
        ring = VGroup(*(box for box in image.cells if box not in inner))

        def setting(name: str, symbol: str, value: int, y: float) -> VGroup:
            words = Label(name, MUTED, 26), row(f"{symbol} =", count(value, symbol))
            return VGroup(*words).arrange(DOWN, buff=0.08).move_to(at(0, y))

        def fill(stride: int, quantity: str, seconds: float) -> tuple[vo.Grid, Window]:
            z = convolved(self.x, self.w, stride, self.pad)
            out = whole_numbers(z, quantity, cell=cell, blank=True).move_to(at(4.2, 0.2))
            window = Window(image, len(self.w), stride)
            beat = max(seconds / z.size / 2, 0.1)
            self.play(FadeIn(out, window), run_time=0.5)
            for i, j in np.ndindex(z.shape):
                self.play(window.slide(i, j), run_time=beat)
                self.play(out.reveal(i, j), run_time=beat)
            return out, window

        with self.saying("That map was smaller than its image. So add a frame of zeros: padding."):
            self.wipe()
            self.play(FadeIn(inner, image.numbers, kernel))
            self.play(FadeIn(ring, image.padding, scale=1.1))
            self.play(FadeIn(setting("padding", "P", self.pad, 2.1)))
        with self.saying("Now the filter reaches the border, and the map has more entries."):
            out, window = fill(1, "padded", 4.2)
        with self.saying("The stride is the length of a step. Longer steps make a smaller map."):
            self.play(FadeOut(out, window), FadeIn(setting("stride", "s", self.stride, -1.7)))
            out, window = fill(self.stride, "strided", 3.4)
        bias = row(maths("+ thin {{b:b}} ="), count(self.bias, "bias", BIAS)).next_to(out, UP, 0.4)
        with self.saying("Last, the filter's bias is added, once to each output."):
            self.play(FadeIn(bias, shift=0.3 * DOWN))
            self.play(out.to(convolved(self.x, self.w, self.stride, self.pad, self.bias)))

    def count_stops(self) -> None:
        k, s, p = len(self.w), self.stride, self.pad
        stops = conv.conv_output_size(self.side, k, s, p)
        strip = vo.Grid(np.pad(np.ones(self.side), p), cell=0.85, full=3).move_to(at(0, 1.1))
        window = Window(strip, (1, k), s)
        zeros = (
            Label("0", MUTED).move_to(strip.cells[j]) for j in np.flatnonzero(strip.values == 0)
        )
        given = {"H": self.side, "P": p, "K": k, "s": s}
        sizes = VGroup(*(row(f"{name} =", count(value, name)) for name, value in given.items()))
        sizes.arrange(DOWN, buff=0.2, aligned_edge=LEFT).move_to(at(-5.9, 1.1))
        room = strip.block(0, k, 1, strip.columns - k)
        notes = VGroup()
        for part, text in ((window, "K"), (room, "H + 2P - K")):
            brace = m.Brace(part, DOWN, color=MUTED)
            notes.add(VGroup(brace, Formula(text).next_to(brace, DOWN, 0.1)))
        with self.saying(
            "How many stops fit along a side? The first window leaves this much room."
        ):
            self.wipe()
            self.play(FadeIn(strip, *zeros, sizes, window, notes[0]))
            self.play(m.GrowFromEdge(notes[1], LEFT))
        with self.saying("Each step uses up one stride. A step across the edge is not taken."):
            for j in range(1, stops + 1):
                start = window.get_corner(UP + RIGHT)
                hop = m.ArcBetweenPoints(start, start + at(0.85 * s, 0), -2.2, color=FOCUS)
                if j < stops:
                    name = Formula("s", FOCUS).next_to(hop, UP, 0.1)
                    self.play(window.slide(0, j), Create(hop), FadeIn(name), run_time=0.8)
                else:
                    refused = m.DashedVMobject(hop.set_color(MUTED), 8)
                    self.play(Create(refused), FadeIn(m.Cross(scale_factor=0.16).next_to(hop, UP)))
        rule = Formula('H_"out" = floor((H + 2P - K)/{{s:s}}) + 1 =', INK, LARGE, {"s": FOCUS})
        answer = row(rule, count(stops, "stops", FOCUS, LARGE), gap=0.2).move_to(at(0, -1.7))
        self.say("So count the whole steps, and add one for the first window.", fly(room, answer))

    def feature_maps(self) -> None:
        self.chapter("Feature maps", sections=["Feature maps"])
        picture = digit_map(self.digit, 3.1).move_to(at(-5.2, -1))
        window, tops, maps = Window(picture, 3), [], []
        for x, (name, w) in zip((-1.6, 1.8, 5.2), EDGE_FILTERS.items(), strict=True):
            kernel = whole_numbers(w, name, WEIGHT, 0.6, full=2).move_to(at(x, 1.75))
            tops.append(VGroup(kernel, above(kernel, name)))
            maps.append(Map(convolved(self.digit, w), 3.1, blank=True).move_to(at(x, -1)))
        key = vo.legend({"above zero": ACTIVATION, "below zero": vo.NEGATIVE})
        with self.saying("On a real digit, this filter finds where ink begins, and where it ends."):
            self.wipe()
            self.play(FadeIn(picture, window, tops[0], maps[0], key.move_to(at(-5.2, 1.75))))
            self.play(scan([window], maps[:1], 3.4))
        with self.saying("Other weights find other patterns. A network learns its own filters."):
            self.play(FadeIn(*tops[1:], *maps[1:]))
            self.play(scan([window], maps[1:], 3))

    def channels(self) -> None:
        sections = ["Channels and parameter sharing"]
        self.chapter("Channels and sharing", ["conv_param_count"], sections)
        x, k = landscape(self.colour_side), self.colour_kernel
        w = np.random.default_rng(3).normal(size=(self.filters, len(x), k, k))
        w -= w.mean(axis=(2, 3), keepdims=True)  # such filters respond to edges alone
        z = conv.conv2d_forward(x[None], w, np.zeros(self.filters))[0]
        photo = m.ImageMobject(np.uint8(255 * x.transpose(1, 2, 0))).scale_to_fit_height(4)
        photo.set_resampling_algorithm(m.RESAMPLING_ALGORITHMS["nearest"])
        planes, names, kernels, windows = Group(), VGroup(), Group(), []
        for c, (name, colour) in enumerate(CHANNELS.items()):
            planes.add(Map(x[c], 1.8, colour, full=1).move_to(at(-4.9, 2.2 - 1.95 * c)))
            names.add(Label(name, colour, 26).next_to(planes[c], LEFT, 0.15))
            kernels.add(Map(w[0, c], 1, WEIGHT).move_to(at(-2.7, planes[c].get_y())))
            windows.append(Window(planes[c], k).set_stroke(width=3))
        maps = [Map(each, 2.2, blank=not f).move_to(at(0.3, 0.25)) for f, each in enumerate(z)]
        links = VGroup(*(m.Line(each.get_right(), maps[0].get_left()) for each in kernels))
        with self.saying("A colour image is a stack of three grids: its channels."):
            self.wipe()
            self.play(FadeIn(photo.move_to(at(0, 0.25))))
            self.play(in_turn(fly(photo, plane) for plane in planes), FadeIn(names))

        def tally(y: float, heading: str, *parts: Any) -> Any:
            lines = VGroup(Label(heading, MUTED, 26), row(*parts, gap=0.1))
            return FadeIn(lines.arrange(DOWN, buff=0.12).move_to(at(4.9, y)), shift=0.2 * UP)

        one, layer = (conv.conv_param_count(len(x), f, k) for f in (1, self.filters))
        sides = shape_of((k, k, len(x)), "filter shape", 30).set_color(WEIGHT)
        with self.saying("A filter reaches through all of them, and adds everything into one map."):
            self.play(
                FadeOut(photo), FadeIn(kernels, *windows, links.set_stroke(MUTED, 2), maps[0])
            )
            self.play(scan(windows, maps[:1], 2.5))
            bias = Label("1", BIAS)
            self.play(tally(2.2, "one filter", sides, "+", bias, "=", count(one, "one filter")))
        with self.saying("More filters make more maps, which are the next layer's channels."):
            for f, each in enumerate(maps[1:], start=1):
                each.shift(f / len(maps) * at(1.4, -1.6)).set_z_index(f / 100)
            self.play(in_turn((fly(maps[0], each) for each in maps[1:]), 2))
            product = count(self.filters, "filters"), "times", count(one, "one filter")
            self.play(tally(0.4, "the whole layer", *product, "=", count(layer, "layer", FOCUS)))
        dense = count((x.size + 1) * z.size, "dense layer", FOCUS)
        self.say(
            "Every position shares these few parameters. A dense layer would need millions.",
            tally(-1.4, "dense, as many outputs", dense),
        )

    def backward(self) -> None:
        self.chapter("The backward pass", ["conv2d_backward"], ["The convolution's backward pass"])
        x, w, dout = self.row_x, self.row_w, self.row_dout

        def grid(values: Any, name: str, colour: str, **look: Any) -> vo.Grid:
            return whole_numbers(values, name, colour, (1.0, 0.75), **look)

        pixels, kernel = grid(x, "row x", ACTIVATION), grid(w, "row w", WEIGHT)
        delta, starts = grid(dout, "dout", GRADIENT), {"dx": 0 * x, "dw": 0 * w, "db": 0}
        dx, dw, db = sums = [grid(zero, name, GRADIENT, full=60) for name, zero in starts.items()]
        for top, total, column in zip((pixels, kernel, delta), sums, (-4, 0.8, 4.8), strict=True):
            top.move_to(at(column, 2.3))
            total.move_to(at(column, -1.7))
        floor = m.Line(at(-6.5, -1.05), at(6.5, -1.05), color=MUTED, stroke_width=2)
        window, mark = Window(pixels, (1, len(w))), Window(delta, 1)

        def contribute(j: int, k: int, run_time: float) -> None:
            """Output j writes its share of the k-th of dx, dw and db above that total."""
            so_far = (dout * (np.arange(len(dout)) <= j))[None, None, None]
            totals = conv.conv2d_backward(so_far, x[None, None, None], w[None, None, None])
            share = row(Number(dout[j], "dout", (0, j), "d", GRADIENT))
            source, target = [(kernel, dx.block(0, j, 1, len(w))), (window, dw), (mark, db)][k]
            if k < 2:
                factor = [(w, "row w", WEIGHT), (x[j : j + len(w)], "window", ACTIVATION)][k]
                share = row(share, "times", grid(*factor))
            share.shift(at(target.get_x(), 0.75 - 2.1 * j / len(dout)) - share[-1].get_center())
            self.play(*map(fly, (mark, share, source), share), run_time=run_time)
            paid = FadeOut(share[-1].copy(), target_position=target)
            self.play(paid, sums[k].to(totals[k]), run_time=0.8 * run_time)

        with self.saying("Now backward, on one row of pixels. Each output receives a gradient."):
            self.wipe()
            self.play(FadeIn(pixels, kernel, above(pixels, "pixels"), above(kernel, "filter")))
            self.play(FadeIn(delta, above(delta, "the outputs' gradients", GRADIENT), shift=LEFT))
            names = (below(*pair, GRADIENT, 30) for pair in zip(sums, starts, strict=True))
            self.play(FadeIn(*sums, *names, floor, window, mark))
        with self.saying("The filter collects that gradient, times the window that it saw."):
            contribute(0, 1, 1.6)
        with self.saying("The pixels collect it times the filter, and the bias takes it as it is."):
            contribute(0, 0, 1.3)
            contribute(0, 2, 1)
        with self.saying("The next output used the same filter, so its share is added on top."):
            for j in range(1, len(dout)):
                self.play(window.slide(0, j), mark.slide(0, j), run_time=0.6)
                for k in (1, 0, 2):
                    contribute(j, k, 0.9)
        both = outline(VGroup(pixels.cell(0, 1), dx.cell(0, 1)), margin=0.03)
        self.say(
            "A pixel that lies in two windows collects from both.",
            FadeOut(window, mark),
            Create(both),
        )

    def receptive_field(self) -> None:
        self.chapter("The receptive field", sections=["The receptive field"])
        k, w = len(self.w), np.ones((1, 1, 1, len(self.w)))
        fields, wires = [np.eye(9)[4][None, None, None]], []
        for _ in range(self.depth):
            below_it = np.zeros((1, 1, 1, fields[-1].size + k - 1))
            fields.append(conv.conv2d_backward(fields[-1], below_it, w)[0])
        ys = np.linspace(2.6, -2.2, len(fields))
        rows = [vo.Grid(0 * f.ravel(), cell=0.65, full=2) for f in fields]
        for strip, y in zip(rows, ys, strict=True):
            strip.move_to(at(-0.3, y))
        ends = zip(("last layer", "pixels"), (rows[0], rows[-1]), strict=True)
        names = [Label(name, MUTED, 26).next_to(strip, LEFT, 0.3) for name, strip in ends]
        names.append(Label("it sees", FOCUS).move_to(at(5.6, ys[0])))
        with self.saying(
            "Stack layers, and one neuron sees ever more pixels: its receptive field."
        ):
            self.wipe()
            self.play(FadeIn(*rows, *names), rows[0].to(fields[0]))
            for n, (upper, lower) in enumerate(pairwise(rows), start=1):
                lines = VGroup()
                for j in np.flatnonzero(fields[n - 1]).tolist():
                    tops = (box.get_top() for box in lower.block(0, j, 1, k))
                    lines.add(*(m.Line(upper.cell(0, j).get_bottom(), top) for top in tops))
                seen = count(np.count_nonzero(fields[n]), "field", FOCUS, LARGE)
                self.play(Create(lines.set_stroke(WEIGHT, 2), lag_ratio=0), run_time=0.6)
                self.play(lower.to(fields[n] > 0), FadeIn(seen.move_to(at(5.6, ys[n]))))
                wires += lines
        self.say(
            "Early layers find edges. Later ones join edges into strokes, and strokes into digits.",
            pulse(wires, ACTIVATION, backward=True, run_time=2),
        )


def convolved(x: Any, w: Any, stride: int = 1, pad: int = 0, bias: float = 0) -> np.ndarray:
    """One grey image under one filter."""
    image, kernel = (np.asarray(each, dtype=float)[None, None] for each in (x, w))
    return conv.conv2d_forward(image, kernel, np.array([bias]), stride, pad)[0, 0]
