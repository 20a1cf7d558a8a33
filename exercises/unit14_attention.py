# %% [markdown]
# # Unit 14: Attention
#
# "The bank raised its rate, because it feared inflation." To know what "it" means, you have to look
# back at "bank", and the word to look at is somewhere else in every sentence. A convolution always
# looks at the same neighbours. **Attention** lets each word choose where to look, and a network
# built around it is a **transformer**, the design of today's language models.
#
# In this unit you turn words into vectors, write attention and its backward pass, and then train a
# small transformer from your own functions.

# %%
import numpy as np

from lab_tools import panels, show
from unit02_activations import softmax
from unit03_losses import softmax_cross_entropy
from unit04_backprop import dense_backward
from unit05_optimisation import adam_step
from unit06_initialisation import gaussian_init, xavier_init
from unit13_deep_networks import dense_layer, layer_norm_layer, residual_layer

# %% [markdown]
# ## Embeddings
#
# A text is cut into **tokens**, such as words, and each token gets a number from a **vocabulary**
# of $V$. That number is only a name: token 8 is not twice token 4. So we give every token a vector
# of $D$ learned features, its **embedding**. The vectors are the rows of a table $E$, of shape
# $(V, D)$. Training tends to give similar rows to tokens that are used alike.
#
# This is nothing new. Multiply a one-hot row from unit 3 by $E$, and you get one row of $E$. An
# embedding is a dense layer on one-hot inputs, without the multiplications by zero.
#
# A batch holds $N$ sequences of $T$ tokens each. So the tokens have the shape $(N, T)$, and their
# embeddings $(N, T, D)$.
#
# **Worked example.** The table has the rows $(1, 2)$, $(3, 4)$ and $(5, 6)$. The sequence 2, 0, 2
# becomes $(5, 6)$, $(1, 2)$, $(5, 6)$.


# %%
def embedding_forward(tokens: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Each token's row of the table: tokens (N, T) and table (V, D) give (N, T, D).

    tokens holds integers from 0 to V - 1. The rows are returned as they are, to a relative 1e-5
    (absolute 1e-7). Leave the arguments unchanged.

    >>> table = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    >>> embedding_forward(np.array([[2, 0, 2]]), table).tolist()
    [[[5.0, 6.0], [1.0, 2.0], [5.0, 6.0]]]
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Backward through an embedding
#
# Row $j$ of the table was copied, with slope 1, to every place where token $j$ stands. As always,
# the paths add up:
#
# $$\frac{\partial L}{\partial E_j} = \sum_{(n, t) \,:\, \text{token}_{nt} = j}
# \frac{\partial L}{\partial \text{out}_{nt}}.$$
#
# A token that does not occur gets a gradient of zero. The tokens are names, so they have none.
#
# **Worked example.** For the sequence 2, 0, 2, the gradients $(1, 2)$, $(3, 4)$ and $(5, 6)$ come
# back. Row 0 gets $(3, 4)$, row 1 gets $(0, 0)$, and row 2 gets $(1, 2) + (5, 6) = (6, 8)$.
#
# There is a trap in NumPy. If `a` is all zeros, then `a[[2, 0, 2]] += 1` leaves a 1 in `a[2]`, not
# a 2: it reads all the entries first, and writes them all afterwards. A loop adds once for each
# occurrence, and so does `np.add.at(a, [2, 0, 2], 1)`.


# %%
def embedding_backward(dout: np.ndarray, tokens: np.ndarray, vocab_size: int) -> np.ndarray:
    """The gradient with respect to the table, of shape (vocab_size, D).

    dout: (N, T, D), the gradient with respect to the embeddings. tokens: (N, T) integers, which may
    repeat. Do not divide by N. The result is right to a relative 1e-5 (absolute 1e-7). Leave the
    arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> dout = np.array([[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]])
    >>> embedding_backward(dout, np.array([[2, 0, 2]]), 3).tolist()
    [[3.0, 4.0], [0.0, 0.0], [6.0, 8.0]]
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Queries, keys and values
#
# To value a firm, an analyst looks for comparable firms and averages their price multiples, giving
# most weight to the closest matches. Attention does the same. Every token has three vectors, which
# dense layers compute from its embedding:
#
# | Vector | Says | For the analyst |
# |---|---|---|
# | **query** $q$ | what I am looking for | the traits of the firm to be valued |
# | **key** $k$ | what I can be found by | the traits of another firm |
# | **value** $v$ | what I hand over | that firm's multiple |
#
# A dot product scores how well query $i$ matches key $j$. The softmax turns each query's scores
# into **attention weights**, which are positive and add up to 1. The output is the weighted average
# of the values. With one token in each row of $Q$, $K$ and $V$,
#
# $$S = \frac{Q K^\top}{\sqrt D}, \qquad P = \operatorname{softmax}(S), \qquad \text{out} = P V.$$
#
# Row $i$ of $P$ says where token $i$ looks. The layer has no parameters of its own: its weights are
# computed afresh for every sequence. $D$ is the length of a query, and the lab below shows why we
# divide by its root.
#
# **Worked example.** The query is $(2, 2, 0, 0)$, so $\sqrt D = 2$.
#
# | Key | Dot product | Score | Weight | Value |
# |---|---|---|---|---|
# | (1, 1, 0, 0) | 4 | 2 | 0.665 | 10 |
# | (0, 0, 1, 1) | 0 | 0 | 0.090 | 20 |
# | (1, 0, 1, 0) | 2 | 1 | 0.245 | 30 |
#
# The output is $0.665 \cdot 10 + 0.090 \cdot 20 + 0.245 \cdot 30 = 15.8$.
#
# ## The causal mask
#
# A language model learns by predicting each token from those before it. If a token could look
# ahead, it would simply read the answer, like a backtest that sees tomorrow's prices. A **causal
# mask** lets token $i$ look only at tokens $j \le i$: at the past, and at itself.
#
# We set the other scores to $-\infty$ *before* the softmax. Since $e^{-\infty} = 0$, they get no
# weight, and the remaining weights still add up to 1. A score of 0 would not do, as $e^0 = 1$.
#
# **Worked example.** The query above was the last of three. With the mask, the scores and weights
# of all three are
#
# $$S = \begin{pmatrix} 0 & -\infty & -\infty \\ 1 & 1 & -\infty \\ 2 & 0 & 1 \end{pmatrix}, \qquad
# P = \begin{pmatrix} 1 & 0 & 0 \\ 0.5 & 0.5 & 0 \\ 0.665 & 0.090 & 0.245 \end{pmatrix},$$
#
# and the outputs are 10, 15 and 15.8.
#
# Your function gets a whole stack of sequences. `@` multiplies the last two axes, and treats any
# earlier ones as a stack. But `.T` reverses *all* axes: to transpose each matrix of a stack, use
# `a.swapaxes(-1, -2)`. `np.tri(3, dtype=bool)` is true on and below the diagonal.

# %%
EXAMPLE_Q = np.array([[0.0, 0, 2, 2], [2, 0, 2, 0], [2, 2, 0, 0]])
EXAMPLE_K = np.array([[1.0, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0]])
EXAMPLE_V = np.array([[10.0], [20.0], [30.0]])


# %%
def attention_forward(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Scaled dot-product attention. Returns (out, weights).

    q and k: (..., T, D). v: (..., T, E). The dots stand for any leading axes, or for none.
    weights is (..., T, T), with a row for each query, and out is (..., T, E). If causal is true,
    each query gives no weight to later keys. Both are right to a relative 1e-5 (absolute 1e-7),
    also for scores in the thousands. Leave the arguments unchanged.

    >>> out, weights = attention_forward(EXAMPLE_Q, EXAMPLE_K, EXAMPLE_V, True)
    >>> out.round(1).tolist(), weights[2].round(3).tolist()
    ([[10.0], [15.0], [15.8]], [0.665, 0.09, 0.245])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def lab_scaling(quick: bool = False) -> None:
    """How much weight the favourite among 16 random keys gets, with and without the scaling."""
    rng = np.random.default_rng(0)
    widths = [1, 4, 16, 64, 256]
    favourites = []
    for size in widths:
        queries, keys = rng.normal(size=(2, 5 if quick else 200, 16, size))
        undone = queries * np.sqrt(size)  # cancels the division in your function
        both = [attention_forward(each, keys, keys, False)[1] for each in (queries, undone)]
        favourites.append([each.max(axis=-1).mean() for each in both])
    ax = panels(size=4.2)
    ax.semilogx(widths, favourites, "o-", base=2, label=[r"divided by $\sqrt{D}$", "not divided"])
    ax.axhline(1 / 16, color="0.5", linestyle=":", label="equal weights")
    ax.set(xlabel="length D of a query", ylabel="largest weight of a row", ylim=(0, 1))
    ax.set_xticks(widths, widths)
    ax.legend(frameon=False)


if __name__ == "__main__":
    show(lab_scaling)

# %% [markdown]
# A dot product adds up $D$ terms, so its spread grows like $\sqrt D$, just as a neuron's did with
# its fan-in. Without the division, long vectors give nearly all the weight to one key, chosen by
# chance, before anything has been learned. With it, the weights are about equally soft at every
# length.
#
# ## Backward through attention
#
# The forward pass had three steps, and you know the backward pass of each. Undo them in reverse.
#
# 1. $\text{out} = P V$ is a matrix product, as in a dense layer:
#    $$\frac{\partial L}{\partial V} = P^\top \frac{\partial L}{\partial \text{out}}, \qquad
#    \frac{\partial L}{\partial P} = \frac{\partial L}{\partial \text{out}} V^\top.$$
# 2. Each row of $P$ is a softmax. As in unit 2, raising one score takes weight from all the others:
#    $$\frac{\partial L}{\partial S_{ij}} = P_{ij} \left( \frac{\partial L}{\partial P_{ij}} -
#    \sum_m P_{im} \frac{\partial L}{\partial P_{im}} \right).$$
# 3. $S = Q K^\top / \sqrt D$ is another product. A query touched its *row* of $S$, and a key its
#    *column*:
#    $$\frac{\partial L}{\partial Q} = \frac{1}{\sqrt D} \frac{\partial L}{\partial S} K, \qquad
#    \frac{\partial L}{\partial K} = \frac{1}{\sqrt D}
#    \left( \frac{\partial L}{\partial S} \right)^\top Q.$$
#
# The mask needs no step of its own. A masked weight is 0, so step 2 gives its score no gradient.
#
# **Worked example.** Let a gradient of 1 come back for the last output, 15.8, and 0 for the others.
#
# | Token | Weight | $\partial L / \partial P$ | $\partial L / \partial S$ |
# |---|---|---|---|
# | 1 | 0.665 | 10 | $0.665 \cdot (10 - 15.8) = -3.85$ |
# | 2 | 0.090 | 20 | $0.090 \cdot (20 - 15.8) = 0.38$ |
# | 3 | 0.245 | 30 | $0.245 \cdot (30 - 15.8) = 3.48$ |
#
# Each value's gradient is its weight. A higher score raises the output just where the value is
# above the average. The last query gets
# $\frac12 (-3.85\, k_1 + 0.38\, k_2 + 3.48\, k_3) = (-0.19, -1.93, 1.93, 0.19)$.


# %%
def attention_backward(
    dout: np.ndarray, q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dq, dk, dv), given the gradient dout with respect to attention's `out`.

    The shapes are those of `attention_forward`, which can give you the weights again. dout is
    shaped like v, and each gradient like its argument. All are right to a relative 1e-5 (absolute
    1e-7). Leave the arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> dout = np.array([[0.0], [0.0], [1.0]])
    >>> dq, dk, dv = attention_backward(dout, EXAMPLE_Q, EXAMPLE_K, EXAMPLE_V, True)
    >>> dq[2].round(2).tolist(), dv.round(3).tolist()
    ([-0.19, -1.93, 1.93, 0.19], [[0.665], [0.09], [0.245]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Splitting into heads
#
# One row of weights can follow only one lead, but "it" may need to find both its noun and its verb.
# So we run $H$ small attentions side by side, called **heads**. Each gets its own $D / H$ of every
# token's features: the first head the first block of them, the second the next block, and so on.
#
# Your attention already handles leading axes, so we only have to make the heads such an axis:
# $(N, T, D)$ becomes $(N, H, T, D / H)$. A reshape alone cannot do that. It keeps the numbers in
# their order, so it can cut the last axis in two, but it cannot move an axis past another.
#
# **Worked example.** Two tokens have the features $(1, 2, 3, 4)$ and $(5, 6, 7, 8)$.
#
# | | Token 1 | Token 2 |
# |---|---|---|
# | Head 1 | (1, 2) | (5, 6) |
# | Head 2 | (3, 4) | (7, 8) |
#
# A plain reshape would give head 1 the rows $(1, 2)$ and $(3, 4)$, which both belong to token 1.


# %%
def split_heads(x: np.ndarray, heads: int) -> np.ndarray:
    """Give each head a block of every token's features: (N, T, D) -> (N, heads, T, D / heads).

    heads divides D. Leave x unchanged.

    >>> split_heads(np.array([[[1, 2, 3, 4], [5, 6, 7, 8]]]), 2).tolist()
    [[[[1, 2], [5, 6]], [[3, 4], [7, 8]]]]
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def merge_heads(x: np.ndarray) -> np.ndarray:
    """Undo `split_heads`: (N, H, T, E) -> (N, T, H * E). Leave x unchanged.

    >>> merge_heads(np.array([[[[1, 2], [5, 6]], [[3, 4], [7, 8]]]])).tolist()
    [[[1, 2, 3, 4], [5, 6, 7, 8]]]
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Attention with several heads
#
# Split the queries, keys and values, let every head attend, and put the heads' outputs side by side
# again. Each head is a complete attention on vectors of length $D / H$, so it divides its scores by
# $\sqrt{D / H}$. Splitting and merging only move numbers, so each is the other's backward pass.
#
# **Worked example.** Take two heads with one feature each, and no mask. The keys are $(1, 0)$ and
# $(0, 1)$, and the values $(10, 30)$ and $(20, 40)$. For the query $(2, 2)$:
#
# | Head | Scores | Weights | Values | Output |
# |---|---|---|---|---|
# | 1 | 2, 0 | 0.881, 0.119 | 10, 20 | 11.2 |
# | 2 | 0, 2 | 0.119, 0.881 | 30, 40 | 38.8 |
#
# The heads look at different tokens. A single head would have found both keys equally good.


# %%
def multi_head_attention(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, heads: int, causal: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Attention in each of `heads` blocks of the features. Returns (out, weights).

    q, k, v and out: (N, T, D), where heads divides D. weights: (N, heads, T, T). Both results are
    right to a relative 1e-5 (absolute 1e-7). Leave the arguments unchanged.

    >>> q, k = np.full((1, 2, 2), 2.0), np.array([[[1.0, 0.0], [0.0, 1.0]]])
    >>> v = np.array([[[10.0, 30.0], [20.0, 40.0]]])
    >>> multi_head_attention(q, k, v, 2, False)[0][0, 0].round(1).tolist()
    [11.2, 38.8]
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## A small transformer
#
# Attention knows nothing about order: without the mask, shuffling the tokens only shuffles the
# outputs. So we add a second embedding to each token's own, one for its **position**. A transformer
# **block** then has two halves, each with a shortcut as in unit 13. In the first, the tokens
# exchange information by attention. In the second, a residual block works on each token alone.
#
# $$x = E[\text{token}] + E_\text{position}[t], \qquad
# h = x + \operatorname{attention}(x W_q, x W_k, x W_v)\, W_o,$$
#
# $$\text{logits} = \operatorname{dense}(\operatorname{layer\,norm}(\operatorname{residual}(h))).$$
#
# A large language model stacks dozens of such blocks, with a layer norm in each half. Ours has one
# block, with two heads. Its task is generated: six random digits and a bar, followed by the same
# digits in reverse, as in `3 1 4 1 5 9 | 9 5 1 4 1 3`. At each position it predicts the next token.
# Nobody can predict the random digits, so only the reversed ones count in the loss.

# %%
DIGITS, BAR, HEADS = 6, 10, 2  # the bar is token 10


def mirrored_digits(count: int, rng: np.random.Generator) -> np.ndarray:
    """Sequences of the generated task, one in each row."""
    digits = rng.integers(10, size=(count, DIGITS))
    return np.hstack([digits, np.full((count, 1), BAR), digits[:, ::-1]])


class Transformer:
    """One block, built from your functions."""

    def __init__(self, rng: np.random.Generator, width: int = 32) -> None:
        self.token_table = gaussian_init((BAR + 1, width), rng)
        self.position_table = gaussian_init((2 * DIGITS, width), rng)
        self.w_qkv = xavier_init((width, 3 * width), rng)  # Wq, Wk and Wv, side by side
        self.w_o = xavier_init((width, width), rng)
        block, head = residual_layer(width, rng), dense_layer(width, 10, rng)
        self.top = [block, layer_norm_layer(width), head]
        self.params = [self.token_table, self.position_table, self.w_qkv, self.w_o]
        self.params += [array for layer in self.top for array in layer.params]

    def forward(self, tokens: np.ndarray) -> np.ndarray:
        """The logits for the token after the bar and each later one, as rows: (N * 6, 10)."""
        self.tokens = tokens
        self.x = embedding_forward(tokens, self.token_table) + self.position_table
        self.qkv = np.split(self.x @ self.w_qkv, 3, axis=-1)
        queries, keys, values = self.qkv
        self.mixed, self.weights = multi_head_attention(queries, keys, values, HEADS, True)
        rows = as_rows((self.x + self.mixed @ self.w_o)[:, DIGITS:])
        for layer in self.top:
            rows = layer.forward(rows, True)
        return rows

    def backward(self, drows: np.ndarray) -> list[np.ndarray]:
        """The gradient of each of `params`, given that of the logits."""
        top_grads: list[np.ndarray] = []
        for layer in reversed(self.top):
            drows, *own = layer.backward(drows)
            top_grads = own + top_grads
        dh = np.zeros(self.x.shape)
        dh[:, DIGITS:] = drows.reshape(len(dh), DIGITS, -1)
        dmixed, dw_o, _ = dense_backward(as_rows(dh), as_rows(self.mixed), self.w_o)
        dheads, queries, keys, values = (
            split_heads(each, HEADS) for each in (dmixed.reshape(dh.shape), *self.qkv)
        )
        by_head = attention_backward(dheads, queries, keys, values, True)
        dqkv = np.concatenate([merge_heads(each) for each in by_head], axis=-1)
        dbranch, dw_qkv, _ = dense_backward(as_rows(dqkv), as_rows(self.x), self.w_qkv)
        dx = dh + dbranch.reshape(dh.shape)
        dtokens = embedding_backward(dx, self.tokens, BAR + 1)
        return [dtokens, dx.sum(axis=0), dw_qkv, dw_o, *top_grads]


def as_rows(x: np.ndarray) -> np.ndarray:
    """(N, T, D) -> (N * T, D), so that a dense layer takes every token as a sample."""
    return x.reshape(-1, x.shape[-1])


def train_transformer(model: Transformer, steps: int, rng: np.random.Generator) -> list[float]:
    """Train with Adam, on 32 new sequences at each step. Returns the loss of every step."""
    averages = [(np.zeros(array.shape), np.zeros(array.shape)) for array in model.params]
    losses = []
    for t in range(1, steps + 1):
        batch = mirrored_digits(32, rng)
        logits = model.forward(batch[:, :-1])
        loss, dlogits = softmax_cross_entropy(logits, batch[:, -DIGITS:].ravel())
        grads = model.backward(dlogits)
        for array, grad, (m, v) in zip(model.params, grads, averages, strict=True):
            array[:], m[:], v[:] = adam_step(array, grad, m, v, t, 0.01, 0.9, 0.999, 1e-8)
        losses.append(loss)
    return losses


# %%
def lab_transformer(quick: bool = False) -> None:
    """Train the transformer to reverse six digits, and draw where each head looks."""
    rng = np.random.default_rng(0)
    model = Transformer(rng)
    losses = train_transformer(model, 3 if quick else 100, rng)
    unseen = mirrored_digits(20 if quick else 1000, rng)
    unseen[0] = [3, 1, 4, 1, 5, 9, BAR, 9, 5, 1, 4, 1, 3]
    guesses = model.forward(unseen[:, :-1]).argmax(axis=1).reshape(-1, DIGITS)
    right = np.mean((guesses == unseen[:, -DIGITS:]).all(axis=1))

    curve, *maps = panels(1 + HEADS, size=3.2)
    curve.plot(losses, color="black")
    curve.set(title=f"{right:.0%} of new sequences right", xlabel="step", ylabel="loss")
    names = ["|" if token == BAR else str(token) for token in unseen[0, :-1]]
    for head, ax in enumerate(maps):
        image = ax.imshow(model.weights[0, head], cmap="Blues", vmin=0, vmax=1)
        ax.set_xticks(range(len(names)), names)
        ax.set_yticks(range(len(names)), names)
        ax.set(title=f"head {head + 1}", xlabel="key: looked at", ylabel="query: looking")
    curve.figure.colorbar(image, ax=maps, label="attention weight")


if __name__ == "__main__":
    show(lab_transformer)

# %% [markdown]
# The loss lingers near $\log 10 = 2.3$, that of a blind guess, then falls to almost nothing. In
# the maps, everything above the diagonal is empty: that is your mask. Now read the lower six rows.
# The bar looks at the last digit, the next token at the last but one, and so on back to the first.
# Nobody told the network where to look; the gradient found it. This task has only one lead to
# follow, so both heads found the same. The upper rows play no part in the loss, and mean nothing.
#
# The weights form a table of $T \times T$, so twice the text costs four times the work. That is why
# a language model can read only so much at once. Apart from its size and many refinements, it is
# the network that you have just trained, on the same task of predicting the next token.

# %% [markdown]
# **Written question (why_scale), marked by staff.** Let the $D$ entries of a query $q$ and of a key
# $k$ all be independent, with mean 0 and variance 1. Find the mean and the variance of $q \cdot k$.
# Then use the softmax's backward pass to explain what would happen to the gradients of the queries
# and keys for a large $D$, if the scores were not divided by $\sqrt D$.

# %% [markdown]
# **Your answer (why_scale):**
#
# YOUR ANSWER HERE
