"""Embeddings, attention and its gradient on the lesson's examples, and a transformer learning."""

from typing import Any

import manim as m
import numpy as np
from manim import DOWN, LEFT, RIGHT, UP, Create, FadeIn, FadeOut, VGroup

import vocabulary as vo
from course_functions import solutions
from image_pieces import above, arrow, below
from plot_pieces import Live, Shapes, trail
from vocabulary import ACTIVATION, BIAS, FOCUS, GRADIENT, INK, LOSS, MUTED, WEIGHT, Grid, Window
from vocabulary.motion import fly, in_turn, outline, swap
from vocabulary.style import at
from vocabulary.text import Formula, Label, maths

attention = solutions("unit14_attention")

Q, K, V = attention.EXAMPLE_Q, attention.EXAMPLE_K, attention.EXAMPLE_V
SCORES = Q @ K.T / np.sqrt(Q.shape[1])


def table(
    values: Any, name: str, x: float, y: float, form: str = "d", width: float = 0.8, **look: Any
) -> Grid:
    return Grid(values, name, form=form, cell=(width, 0.8), size=28, **look).move_to(at(x, y))


def column(values: Any, name: str, x: float, form: str, **look: Any) -> VGroup:
    """One number for each of the example's tokens, under its heading."""
    grid = table(np.reshape(values, (-1, 1)), name, x, -0.3, form, 1.3, **look)
    return VGroup(grid, above(grid, name))


class Attention(vo.Lecture):
    title = "Attention"
    embeddings, tokens = np.array([[1.0, 2], [3, 4], [5, 6]]), np.array([[2, 0, 2]])
    dembedded = np.array([[[1.0, 2], [3, 4], [5, 6]]])
    keys, width, seed = 8, 64, 0  # of the random vectors that show the scaling
    features, heads = np.arange(1.0, 13).reshape(1, 3, 4), 2
    sequence = np.array([[3, 1, 4, 1, 5, 9, attention.BAR, 9, 5, 1, 4, 1]])
    steps = (0, 10, 20, 30, 40, 60)

    def construct(self) -> None:
        self.sentence()
        self.embedding()
        self.one_query()
        self.scaling()
        self.mask()
        self.backward()
        self.several_heads()
        self.transformer()

    def sentence(self) -> None:
        self.chapter("Where to look")
        text = "The bank raised its rate, because it feared inflation."
        words = VGroup(*(Label(word, size=40) for word in text.split()))
        words.arrange(RIGHT, buff=0.25).move_to(at(0, -0.6))
        noun, pronoun = words[1], words[6]
        ends = (each.get_top() + 0.2 * UP for each in (pronoun, noun))
        with self.saying("To understand a word, you often have to look at another one."):
            self.play(in_turn(map(FadeIn, words), 2))
            self.play(Create(outline(pronoun)))
        self.say(
            "That word may stand anywhere. Attention lets each word choose where to look.",
            Create(m.CurvedArrow(*ends, angle=1.8, color=FOCUS)),
            noun.animate.set_color(FOCUS),
            run_time=2,
        )

    def embedding(self) -> None:
        self.chapter("Embeddings", ["embedding_forward"])
        embedded = attention.embedding_forward(self.tokens, self.embeddings)[0]
        rows = table(self.embeddings, "table", -3.6, 0.2, colour=WEIGHT)
        out = table(embedded, "embedded", 3.6, 0.2, blank=True)
        tokens = table(self.tokens.T, "tokens", 0, 0.2, colour=INK)
        numbers = [Label(str(j), MUTED, 26).next_to(rows.cell(j, 0), LEFT) for j in range(3)]
        names = above(rows, "table", WEIGHT), above(out, "embeddings", ACTIVATION)
        windows = Window(tokens, 1), Window(rows, (1, 2)).place(self.tokens[0, 0], 0)

        def point_at(t: int) -> None:
            self.play(windows[0].slide(t, 0), windows[1].slide(self.tokens[0, t], 0), run_time=0.6)

        with self.saying("First, words become numbers: each token names one row of a table."):
            self.wipe()
            self.play(FadeIn(rows, tokens, *numbers, names[0], above(tokens, "tokens", INK)))
        with self.saying("That row is the token's embedding. Training learns the whole table."):
            self.play(FadeIn(out, names[1], *windows))
            for t, token in enumerate(self.tokens[0]):
                point_at(t)
                self.play(*(out.reveal(t, d, rows.cell(token, d)) for d in range(2)))

        self.chapter("Backward through an embedding", ["embedding_backward"])
        dout = table(self.dembedded[0], "dembedded", 3.6, 0.2, colour=GRADIENT)
        dtable = table(0 * self.embeddings, "dtable", -3.6, 0.2, colour=GRADIENT)
        with self.saying("Going back, each gradient returns to the row that it came from."):
            self.play(
                swap(VGroup(out, names[1]), VGroup(dout, above(dout, "dout", GRADIENT)), 1.2),
                swap(
                    VGroup(rows, names[0]), VGroup(dtable, above(dtable, "dtable", GRADIENT)), 1.2
                ),
            )
        with self.saying("A token that occurs twice collects both. They must add, not overwrite."):
            for t, token in enumerate(self.tokens[0]):
                point_at(t)
                parcel = VGroup(dout.number(t, 0), dout.number(t, 1)).copy().set_color(FOCUS)
                self.play(FadeOut(parcel, target_position=dtable.block(token, 0, 1, 2)))
                so_far = self.dembedded[:, : t + 1], self.tokens[:, : t + 1]
                self.play(dtable.to(attention.embedding_backward(*so_far, 3)), run_time=0.5)

    def one_query(self) -> None:
        self.chapter("Queries, keys and values", ["attention_forward"])
        out, weights = attention.attention_forward(Q, K, V, False)
        query, keys = table(Q[-1], "query", -4.6, 2.3), table(K, "keys", -4.6, -0.3)
        scores = column(SCORES[-1], "score", -1.4, "d", blank=True)
        shares = column(weights[-1], "weight", 1.2, ".2f", full=1)
        values = column(V, "value", 3.2, "d")
        window = Window(keys, (1, K.shape[1]))
        with self.saying("A token asks with its query. Every token can be found by its key."):
            self.wipe()
            self.play(FadeIn(query, above(query, "query")))
            self.play(FadeIn(keys, above(keys, "keys")))
        rule = maths('"softmax"((q K^T) / sqrt(D)) V', 36).move_to(at(2.2, 2.35))
        with self.saying("A scaled dot product scores how well the query matches each key."):
            self.play(FadeIn(scores, window, rule))
            for j in range(len(K)):
                self.play(window.slide(j, 0), run_time=0.5)
                self.play(scores[0].reveal(j, 0, window), run_time=0.8)
        with self.saying("The softmax turns the scores into weights, which add up to one."):
            self.play(FadeOut(window), FadeIn(arrow(scores[0], shares[0])), fly(scores, shares))
        with self.saying("Each token also offers a value. The output is their weighted average."):
            self.play(FadeIn(values, Formula("times").move_to(at(2.2, -0.3))))
            result = column(out[-1], "output", 5.8, ".1f")
            self.play(FadeIn(arrow(values[0], result[0])), fly(values, result))

    def scaling(self) -> None:
        self.chapter("Why divide?", ["why_scale"])
        q, k = np.random.default_rng(self.seed).normal(size=(2, self.keys, self.width))
        sharp, soft = (
            attention.attention_forward(factor * q, k, k, False)[1][0]
            for factor in (np.sqrt(self.width), 1)
        )
        bars = vo.Bars(sharp, "random weights", width=10, height=3.6).move_to(at(0, -0.1))
        rules = [maths(each, 36).move_to(at(0, 2.7)) for each in ("q K^T", "q K^T slash sqrt(D)")]
        with self.saying(
            "Long vectors have large dot products. One random key then takes nearly all the weight."
        ):
            self.wipe()
            self.play(FadeIn(bars, rules[0], below(bars, "weights of random keys")))
        with self.saying("Dividing by the root of their length keeps the choice open to learning."):
            self.play(swap(rules[0], rules[1], 0.8))
            self.play(bars.to(soft), run_time=2.5)

    def mask(self) -> None:
        self.chapter("The causal mask", sections=["The causal mask"])
        free, causal = (attention.attention_forward(Q, K, V, each)[1] for each in (False, True))
        scores = table(SCORES, "scores", -3.1, 0.2, "d", 1.2)
        weights = table(free, "weights", 3.3, 0.2, ".2f", 1.2, full=1)
        names = [above(scores, "scores", INK), above(weights, "weights", INK)]
        names += [below(scores, "keys"), Label("queries", MUTED, 26).next_to(scores, LEFT)]
        later = np.transpose(np.triu_indices(len(Q), 1)).tolist()
        with self.saying("All tokens ask at once. Each has a row of scores, and a row of weights."):
            self.wipe()
            self.play(FadeIn(scores, names[0], *names[2:]))
            self.play(FadeIn(arrow(scores, weights)), fly(scores, VGroup(weights, names[1])))
        self.say(
            "But a model that predicts the next token must not look ahead.",
            in_turn(Create(outline(scores.cell(*place), LOSS, 0)) for place in later),
        )
        with self.saying("So the later scores become minus infinity, before the softmax."):
            walls = (Formula("-oo", LOSS).move_to(scores.cell(*place)) for place in later)
            self.play(*(swap(scores.number(*p), w, 1.2) for p, w in zip(later, walls, strict=True)))
        self.say(
            "They get no weight at all, and each row still adds up to one.",
            weights.to(causal),
            run_time=2.5,
        )

    def backward(self) -> None:
        self.chapter("The backward pass", ["attention_backward"])
        out, weights = attention.attention_forward(Q, K, V, True)
        dq, _, dv = attention.attention_backward(np.eye(len(Q))[:, -1:], Q, K, V, True)
        dscores = weights[-1] * (V[:, 0] - out[-1])
        result = column(out[-1], "output", 5.8, ".1f")
        values, shares = column(V, "value", 3.8, "d"), column(weights[-1], "weight", 2.2, ".2f")
        pink = {"colour": GRADIENT, "form": ".2f"}
        dvalues, pulls = column(dv, "dv", 0.2, **pink), column(dscores, "dscore", -1.5, **pink)
        dquery = table(dq[-1], "dq", -4.8, -0.3, width=1, **pink)
        rule = maths('{{"dscore":d}} = "weight" dot ("value" - "output")', 34).move_to(at(0, 2.5))
        with self.saying(
            "Send a gradient of one back to the last output. Each value gets its weight."
        ):
            self.wipe()
            self.play(FadeIn(result, values, shares))
            self.play(fly(shares, dvalues), run_time=1.5)
        with self.saying("A higher score takes weight from the others, so the average matters."):
            self.play(FadeIn(rule))
            self.play(fly(values, pulls), run_time=1.5)
        self.say(
            "Raising a score raises the output only where the value is above that average.",
            *(Create(outline(each[0].block(1, 0, 2, 1), margin=0)) for each in (values, pulls)),
        )
        self.say(
            "Last, the query collects the keys, each times its score's gradient.",
            fly(pulls, VGroup(dquery, above(dquery, "dq"))),
            run_time=1.5,
        )

    def several_heads(self) -> None:
        self.chapter("Several heads", ["split_heads", "merge_heads", "multi_head_attention"])
        split = attention.split_heads(self.features, self.heads)
        length, size = split.shape[2:]
        whole = table(self.features[0], "features", -4.6, 0.2, colour=INK)
        merged = table(attention.merge_heads(split)[0], "merged", 4.8, 0.2, colour=INK, blank=True)
        colours, parts = (WEIGHT, BIAS), []
        for head, (y, colour) in enumerate(zip((1.7, -1.3), colours, strict=True)):
            parts.append(table(split[0, head], f"head {head + 1}", 0, y, colour=colour))
        blocks = [whole.block(0, head * size, length, size) for head in range(self.heads)]
        with self.saying("One row of weights follows one lead. For more, cut up the features."):
            self.wipe()
            self.play(FadeIn(whole, above(whole, "a row for each token")))
            self.play(*(Create(outline(b, c, -0.03)) for b, c in zip(blocks, colours, strict=True)))
        with self.saying("Each head gets its own block of every token, and attends by itself."):
            for block, part in zip(blocks, parts, strict=True):
                name = Label(str(part.quantity), part.tint, 26).next_to(part, LEFT)
                self.play(fly(block, part), FadeIn(name), run_time=1.4)
        with self.saying("Afterwards the heads are put side by side again, in the same order."):
            self.play(FadeIn(merged))
            for head, part in enumerate(parts):
                places = np.ndindex(length, size)
                self.play(*(merged.reveal(t, head * size + d, part.cell(t, d)) for t, d in places))

    def trained(self, steps: int) -> tuple[np.ndarray, list[float]]:
        """Where the heads look on average after these steps, and the losses on the way."""
        rng = np.random.default_rng(self.seed)
        model = attention.Transformer(rng)
        losses = attention.train_transformer(model, steps, rng)
        model.forward(self.sequence)
        return model.weights[0].mean(axis=0), losses

    def transformer(self) -> None:
        self.chapter("A small transformer", sections=["A small transformer"])
        maps, histories = zip(*map(self.trained, self.steps), strict=True)
        names = ["|" if token == attention.BAR else str(token) for token in self.sequence[0]]
        grid = Grid(maps[0], cell=0.42, full=1).move_to(at(3.7, -0.1))
        across, down = (
            VGroup(*(Label(name, INK, 22) for name in names)) for _ in ("keys", "queries")
        )
        for t in range(len(names)):
            across[t].next_to(grid.cell(0, t), UP, 0.12)
            down[t].move_to(grid.cell(t, 0)).shift(0.45 * LEFT)
        task = Label(" ".join([*names, names[0]]), size=44).move_to(at(0, 0.3))
        plot = vo.Plot((0, self.steps[-1]), (0, 3), 5, 3, "step", "loss").move_to(at(-3.5, -0.6))
        path = np.column_stack([range(self.steps[-1]), histories[-1]])

        def draw(step: float) -> Shapes:
            return trail(plot, path, min(step, len(path) - 1), LOSS)

        with self.saying("Here is a task: after the bar, repeat six random digits in reverse."):
            self.wipe()
            self.play(FadeIn(task, shift=0.5 * DOWN))
        live = Live(draw, 0)
        with self.saying(
            "We build one transformer block. At first, its tokens look about at random."
        ):
            self.play(task.animate.scale(0.75).move_to(at(-3.5, 2.6)))
            self.play(FadeIn(grid, across, down, plot, live))
        with self.saying("Now train it to predict each next digit, and watch where they look."):
            for step, weights in zip(self.steps[1:], maps[1:], strict=True):
                timing = {"run_time": 1.4, "rate_func": m.linear}
                self.play(grid.to(weights, **timing), live.to(step, **timing))
        answers = grid.block(attention.DIGITS, 0, attention.DIGITS, attention.DIGITS)
        self.say(
            "From the bar on, each token finds the digit that it needs. Nobody told it where.",
            Create(outline(answers, margin=0)),
        )
        self.say("A language model is many such blocks, predicting the next token of real text.")
