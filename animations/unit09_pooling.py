"""Max pooling and its gradient, on the worked examples of the lesson and on a real digit."""

from functools import partial
from typing import Any

import manim as m
import numpy as np
from manim import DOWN, LEFT, RIGHT, UP, Create, FadeIn, FadeOut, VGroup

import vocabulary as vo
from course_functions import solutions
from image_pieces import (
    EDGE_FILTERS,
    Map,
    above,
    arrow,
    below,
    count,
    digit_map,
    load_mnist,
    reading,
    scan,
    shape_of,
    whole_numbers,
)
from vocabulary import FOCUS, GRADIENT, MUTED, Grid, Window
from vocabulary.motion import drive, fly, in_turn, outline
from vocabulary.style import at
from vocabulary.text import Label, Number

conv = solutions("unit08_convolution")
pooling = solutions("unit09_pooling")
relu = solutions("unit02_activations").relu

LEFT_X, RIGHT_X = -2.8, 3.2  # where a map and its pooled map stand


class Pooling(vo.Lecture):
    title = "Pooling"
    x = np.array([[1.0, 1, 2, 4], [5, 6, 7, 8], [3, 2, 1, 0], [1, 2, 3, 4]])
    size, stride = 2, 2
    nudge = 2
    shift, compared = 1, (1, 2, 4)  # pixels that the digit moves, and the windows it is pooled by
    tie, tie_gradient = 3, 8
    channels = np.arange(1.0, 13).reshape(3, 2, 2)

    def construct(self) -> None:
        self.digit = load_mnist("test", 1)[0]
        w = np.array(list(EDGE_FILTERS.values()), dtype=float)[:, None]
        self.maps = relu(conv.conv2d_forward(self.digit, w, np.zeros(len(w)), 1, 1))[0]
        self.cell = min(1.1, 4.5 / len(self.x))
        self.keep_the_largest()
        self.leftover()
        self.real_maps()
        self.moving_peak()
        self.moving_digit()
        self.wiggle()
        self.route_back()
        self.ties()
        self.flatten()

    def pair(self, x: np.ndarray, names: tuple[str, str], blank: bool = False) -> tuple[Grid, Grid]:
        """A map, and to its right the pooled map."""
        look = {"cell": min(self.cell, 5.2 / len(x)), "full": 1.2 * self.x.max()}
        image = whole_numbers(x, names[0], **look).move_to(at(LEFT_X, 0.4))
        out = whole_numbers(pooled(x, self.size, self.stride), names[1], blank=blank, **look)
        return image, out.move_to(at(RIGHT_X, 0.4))

    def borders(self, image: Grid, out: Grid) -> VGroup:
        """The outline of every window."""
        stops = np.ndindex(out.values.shape)
        placed = (Window(image, self.size, self.stride, MUTED).place(*stop) for stop in stops)
        return VGroup(*placed).set_fill(opacity=0).set_stroke(width=4)

    def keep_the_largest(self) -> None:
        self.chapter("Max pooling", ["max_pool_forward"], ["Max pooling"])
        picture = digit_map(self.digit, 4.4).move_to(at(-3.4, 0))
        edges = Map(self.maps[0], 4.4, blank=True).move_to(at(3.4, 0))
        names = above(picture, "image"), above(edges, "vertical edges")
        with self.saying("A feature map says exactly where a pattern was found."):
            self.play(FadeIn(picture, edges, arrow(picture, edges), *names))
            self.play(scan([], [edges], 2))
        area = Window(edges, 6).place(8, 14)
        self.say("To read a digit, “an edge somewhere around here” is enough.", Create(area))

        image, out = self.pair(self.x, ("x", "out"), blank=True)
        window = Window(image, self.size, self.stride)

        def keep(i: int, j: int) -> None:
            cell = image.cell(*winner(self.x, self.size, self.stride, i, j))
            self.play(Create(ring(cell)), run_time=0.5)
            self.play(out.reveal(i, j, cell), run_time=0.8)

        with self.saying("So look at the map through a window, and keep only the largest value."):
            self.wipe()
            self.play(FadeIn(image, out, arrow(image, out)))
            self.play(Create(window))
            keep(0, 0)
        with self.saying("Move on by the stride, and do the same. This is max pooling."):
            for i, j in list(np.ndindex(out.values.shape))[1:]:
                self.play(window.slide(i, j), run_time=0.5)
                keep(i, j)
        sizes = VGroup()
        for grid, name in ((image, "before"), (out, "after")):
            words = reading(count(grid.values.size, name, FOCUS), "values")
            sizes.add(words.move_to(at(grid.get_x(), -2.35)))
        self.say(
            f"Only {out.values.size / self.x.size:.0%} of the values remain, "
            "and there are no weights to learn.",
            FadeOut(window),
            in_turn(map(fly, (image, out), sizes)),
        )

    def leftover(self) -> None:
        x = np.pad(self.x, (0, 1), constant_values=self.x.max() + 1)
        image, out = self.pair(x, ("larger x", "larger out"))
        used = [(length - 1) * self.stride + self.size for length in out.values.shape]
        unused = [p for p in np.ndindex(x.shape) if p[0] >= used[0] or p[1] >= used[1]]
        dropped = [part for p in unused for part in (image.cell(*p), image.number(*p))]
        with self.saying("A last window that does not fit is dropped, however large its values."):
            self.wipe()
            self.play(FadeIn(image))
            self.play(
                Create(self.borders(image, out)), FadeIn(out, arrow(image, out)), run_time=1.5
            )
            if dropped:
                self.play(VGroup(*dropped).animate.fade(0.7))

    def real_maps(self) -> None:
        tops, bottoms, windows, notes = [], [], [], VGroup()
        for x, values, name in zip((-3.2, 0.8, 4.8), self.maps, EDGE_FILTERS, strict=True):
            small = pooled(values, self.size, self.stride)
            tops.append(Map(values, 3.1).move_to(at(x, 1.15)))
            height = 3.1 * len(small) / len(values)
            bottoms.append(Map(small, min(height, 2), blank=True).move_to(at(x, -1.7)))
            windows.append(Window(tops[-1], self.size, self.stride).set_stroke(width=3))
            notes.add(above(tops[-1], name))
        notes.add(shape_of(self.maps.shape, "maps").move_to(at(-5.9, 1.15)))
        after = shape_of((len(tops), *small.shape), "pooled maps").move_to(at(-5.9, -1.7))
        with self.saying(
            "Each channel is pooled on its own. The maps shrink, but the strokes stay."
        ):
            self.wipe()
            self.play(FadeIn(*tops, *bottoms, *windows, notes))
            self.play(scan(windows, bottoms, 3))
            self.play(FadeIn(after), FadeOut(*windows), run_time=0.5)

    def moving_peak(self) -> None:
        self.chapter("Small shifts", sections=["Robustness to small shifts"])

        def peak_at(i: int, j: int) -> np.ndarray:
            x = np.zeros_like(self.x)
            x[i, j] = self.x.max()
            return x

        image, out = self.pair(peak_at(0, 0), ("peak", "pooled peak"))
        spot = ring(image.cell(0, 0))

        def move(i: int, j: int) -> None:
            x, start, end = peak_at(i, j), spot.get_center(), image.cell(i, j).get_center()

            def update(t: float) -> None:
                spot.move_to((1 - t) * start + t * end)
                if t > 0.5:  # a jump: values on the way would not have this maximum
                    image.set_values(x)
                    out.set_values(pooled(x, self.size, self.stride))

            self.play(drive(VGroup(image, out, spot), update))

        with self.saying("Let a feature move about within its window. The output does not change."):
            self.wipe()
            self.play(FadeIn(image, out, arrow(image, out), self.borders(image, out), spot))
            for stop in ((1, 0), (1, 1), (0, 1)):
                move(*stop)
        with self.saying("Only when it crosses into another window does the next layer notice."):
            move(0, self.size)
            self.wait(0.6)
            move(self.size, self.size)

    def moving_digit(self) -> None:
        moved = np.roll(self.maps[0], self.shift, axis=1)
        maps, ends, changes, names = [], [], [], VGroup()
        for x, size in zip((-4.3, 0, 4.3), self.compared, strict=True):
            before, after = pooled(self.maps[0], size, size), pooled(moved, size, size)
            maps.append(Map(before, 3.4).move_to(at(x, 1)))
            ends.append((after, before, after))
            changes.append(np.linalg.norm(after - before) / np.linalg.norm(before))
            names.add(above(maps[-1], f"pooled {size} × {size}" if size > 1 else "not pooled"))
        with self.saying(
            "Now jog a real digit sideways, and watch its map with and without pooling."
        ):
            self.wipe()
            self.play(FadeIn(*maps, names))
            for states in zip(*ends, strict=True):
                self.play(*map(Map.to, maps, states), run_time=0.5)
                self.wait(0.5)
        bars, numbers = VGroup(), VGroup()
        for k, (each, change) in enumerate(zip(maps, changes, strict=True)):
            bar = m.Rectangle(FOCUS, 0.4, 3.4 * change / max(changes), fill_opacity=1)
            bars.add(bar.set_stroke(width=0).next_to(each, DOWN, 0.45, aligned_edge=LEFT))
            words = reading("change:", Number(change, "change", (k,), ".0%"))
            numbers.add(words.next_to(bar, DOWN, 0.2, aligned_edge=LEFT))
        self.say(
            "The larger the window, the smaller the change. The price is detail.",
            *(m.GrowFromEdge(bar, LEFT) for bar in bars),
            FadeIn(numbers),
        )

    def wiggle(self) -> None:
        self.chapter("The backward pass", ["max_pool_backward"], ["The pooling backward pass"])
        grid = partial(Grid, form=".1f", cell=self.cell, size=28, full=1.2 * self.x.max())
        image = grid(self.x, "nudged").move_to(at(LEFT_X, 0.4))
        out = grid(pooled(self.x, self.size, self.stride), "pooled nudged")
        out.move_to(at(RIGHT_X, 0.4))
        first = self.x[: self.size, : self.size]
        best, worst = (np.unravel_index(k, first.shape) for k in (first.argmax(), first.argmin()))
        spot, frames = ring(image.cell(*best)), [Window(image, self.size), Window(out, 1)]

        def nudge(place: Any) -> None:
            raised = self.x.copy()
            raised[place] += self.nudge
            for x in (raised, self.x):
                self.play(image.to(x), out.to(pooled(x, self.size, self.stride)), run_time=1.3)

        def slope(name: str, place: Any, x: float) -> Any:
            value = routed(first, np.ones((1, 1)), self.size, self.stride)[place]
            words = reading(f"slope for {name}:", count(value, name, GRADIENT))
            return fly(spot, words.move_to(at(x, -2.35)))

        with self.saying("Which inputs matter? Raise the winner, and the output follows exactly."):
            self.wipe()
            self.play(FadeIn(image, out, arrow(image, out), *frames, spot))
            nudge(best)
            self.play(slope("the winner", best, LEFT_X), run_time=0.7)
        with self.saying("Raise any other entry a little, and nothing happens at all."):
            self.play(spot.animate.move_to(image.cell(*worst)), run_time=0.6)
            nudge(worst)
            self.play(slope("the others", worst, RIGHT_X), run_time=0.7)

    def two_passes(self, stride: int, dout: np.ndarray, kind: str) -> tuple[Grid, ...]:
        """The forward pass above, and below it the backward pass, which has not yet run."""
        cell, values = (0.95, 2.7 / len(self.x)), pooled(self.x, self.size, stride)
        image = whole_numbers(self.x, "x", cell=cell).move_to(at(LEFT_X, 1.75))
        out = whole_numbers(values, f"{kind} out", cell=cell).move_to(at(RIGHT_X, 1.75))
        full = routed(self.x, dout, self.size, stride).max()
        dx = whole_numbers(0 * self.x, f"{kind} dx", GRADIENT, cell, full=full)
        delta = whole_numbers(dout, f"{kind} dout", GRADIENT, cell, full=full)
        grids = image, out, dx.move_to(at(LEFT_X, -1.3)), delta.move_to(at(RIGHT_X, -1.3))
        names = [
            Label(name, grid.tint).next_to(grid, side, 0.3)
            for grid, name, side in zip(
                grids, ("x", "out", "dx", "dout"), [LEFT, RIGHT] * 2, strict=True
            )
        ]
        self.wipe()
        self.play(FadeIn(image, out, arrow(image, out), *names[:2]))
        self.play(
            FadeIn(delta, names[3], shift=LEFT), FadeIn(dx, names[2], arrow(delta, dx, GRADIENT))
        )
        return grids

    def send_back(self, grids: tuple[Grid, ...], stride: int, run_time: float) -> None:
        image, _, dx, delta = grids
        windows = Window(image, self.size, stride), Window(delta, 1)
        sent = np.zeros_like(delta.values)
        for i, j in np.ndindex(sent.shape):
            place = winner(self.x, self.size, stride, i, j)
            moves = (window.slide(i, j) for window in windows)
            self.play(*moves, Create(ring(image.cell(*place))), run_time=0.4 * run_time)
            sent[i, j] = delta.values[i, j]
            parcel = delta.number(i, j).copy().set_color(FOCUS)
            self.play(
                parcel.animate.next_to(dx.number(*place), RIGHT, 0.02), run_time=0.6 * run_time
            )
            self.remove(parcel)
            dx.set_values(routed(self.x, sent, self.size, stride))
        self.play(FadeOut(*windows), run_time=0.4)

    def route_back(self) -> None:
        shape = pooled(self.x, self.size, self.stride).shape
        dout = 10.0 * np.arange(1, np.prod(shape) + 1).reshape(shape)
        with self.saying("In the backward pass, a gradient arrives for each output."):
            grids = self.two_passes(self.stride, dout, "routed")
        with self.saying("Each is routed to the winner of its window. The losers get nothing."):
            self.send_back(grids, self.stride, 1.5)

        self.chapter("Overlap and ties")
        dout = np.ones_like(pooled(self.x, self.size, 1))
        with self.saying("At stride 1 the windows overlap, and one pixel can win several of them."):
            grids = self.two_passes(1, dout, "overlap")
        with self.saying("Such a pixel is paid once for each win: its gradients add up."):
            self.send_back(grids, 1, 0.65)
            dx = grids[2]
            self.play(*(Create(outline(dx.cell(*p), margin=0)) for p in np.argwhere(dx.values > 1)))

    def ties(self) -> None:
        x, dout = np.full((2, 2), float(self.tie)), np.full((1, 1), float(self.tie_gradient))
        image = Grid(x, "tie", form=".1f", cell=1, size=30).move_to(at(-2.2, 2.1))
        out = Grid(pooled(x, 2, 2), "pooled tie", form=".1f", cell=1, size=30).move_to(at(1.6, 2.1))
        with self.saying(
            "And in a tie? Raise all four, and the maximum rises just once, not four times."
        ):
            self.wipe()
            tie = VGroup(image, out, arrow(image, out)).shift(1.8 * DOWN)
            self.play(FadeIn(tie))
            for values in (x + 1, x):
                self.play(image.to(values), out.to(pooled(values, 2, 2)), run_time=1.4)
        delta = whole_numbers(dout, "tie dout", GRADIENT, 1).move_to(at(4.3, 2.1))

        def option(name: str, values: np.ndarray, x: float) -> VGroup:
            grid = whole_numbers(values, name, GRADIENT, full=dout.max()).move_to(at(x, -1))
            total = reading("sum:", count(values.sum(), f"sum, {name}", GRADIENT))
            return VGroup(grid, above(grid, name), total.next_to(grid, DOWN, 0.2))

        one = option("one winner", routed(x, dout, 2, 2), -4.3)
        shared = option("shared", dout / x.size + 0 * x, 0)
        wrong = option("all to each", dout + 0 * x, 4.3)
        with self.saying("So give the gradient to any one winner, or share it equally among them."):
            self.play(tie.animate.shift(1.8 * UP), run_time=0.7)
            self.play(FadeIn(delta, below(delta, "dout", GRADIENT), shift=LEFT))
            self.play(in_turn((fly(delta, each) for each in (one, shared)), 2.4, 0.8))
        with self.saying(
            "Giving all of it to each winner makes the gradient four times too large."
        ):
            self.play(fly(delta, wrong))
            self.play(Create(m.Cross(None, vo.LOSS, 6, 0.2).next_to(wrong[2], RIGHT)))

    def flatten(self) -> None:
        self.chapter("Flattening", ["flatten"], ["From feature maps to a dense layer"])
        flat, full = pooling.flatten(self.channels[None]), self.channels.max()
        line = whole_numbers(flat, "flat", full=full, blank=True).move_to(at(0, -0.5))
        maps = [
            whole_numbers(each, f"channel {c}", full=full) for c, each in enumerate(self.channels)
        ]
        VGroup(*maps).arrange(RIGHT, buff=1.8).move_to(at(0, 1.7))
        cells = [cell for grid in maps for cell in grid.cells]
        neurons = VGroup(*(vo.neuron(0.22).move_to(at(x, -2.5)) for x in np.linspace(-3, 3, 5)))
        wires = [m.Line(a.get_bottom(), b.get_top()) for a in line.cells for b in neurons]
        with self.saying(
            "After the last pool come dense layers, which want one row for each image."
        ):
            self.wipe()
            self.play(
                in_turn(FadeIn(each, above(each, f"channel {c}")) for c, each in enumerate(maps))
            )
            self.play(FadeIn(line, neurons, VGroup(*wires).set_stroke(vo.WEIGHT, 1)))
        with self.saying("Flattening writes the maps out: row by row, one channel after another."):
            for k, cell in enumerate(cells):
                self.play(line.reveal(0, k, cell), run_time=0.33)
        links = [
            m.Line(a.get_center(), b.get_center()) for a, b in zip(cells, line.cells, strict=True)
        ]
        with self.saying(
            "No value changes, so going back, the gradient is only folded into shape."
        ):
            self.play(vo.pulse(wires, GRADIENT, backward=True))
            self.play(vo.pulse(links, GRADIENT, backward=True))
            self.play(VGroup(*cells).animate.set_stroke(GRADIENT, 4), run_time=0.5)


def pooled(x: np.ndarray, size: int, stride: int) -> np.ndarray:
    return pooling.max_pool_forward(x[None, None], size, stride)[0, 0]


def routed(x: np.ndarray, dout: np.ndarray, size: int, stride: int) -> np.ndarray:
    return pooling.max_pool_backward(dout[None, None], x[None, None], size, stride)[0, 0]


def winner(x: np.ndarray, size: int, stride: int, i: int, j: int) -> tuple[int, ...]:
    """The place to which the gradient of output (i, j) goes."""
    dout = np.zeros_like(pooled(x, size, stride))
    dout[i, j] = 1
    return tuple(np.argwhere(routed(x, dout, size, stride))[0])


def ring(cell: m.Mobject) -> m.Circle:
    return m.Circle(0.42 * cell.height, FOCUS, stroke_width=3).move_to(cell).set_z_index(2)
