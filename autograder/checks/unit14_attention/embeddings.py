"""The embedding, forward and backward."""

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Call, Exercise, call

embedding_forward = Exercise(
    "embedding_forward",
    section="Embeddings",
    hints=[
        "A token is the number of a row of the table.",
        "An array of integers can be an index. The result has that array's shape, followed by the "
        "shape of one row.",
    ],
    needs=["one_hot"],
)
embedding_forward.idea("one sequence", role="simple")(
    lambda rng: call(rng.permutation(4)[None, :3], mixed(rng, 4, 2))
)
embedding_forward.idea("several sequences, with repeats")(
    lambda rng: call(rng.permutation([0, 1, 1, 2, 4, 4]).reshape(2, 3), mixed(rng, 5, 4))
)


@embedding_forward.mistake(
    "embedding-scaled",
    "The rows are multiplied by the root of their length",
    "The first transformer did that, to balance them against its fixed position vectors. Ours "
    "learns both tables, and hands on each row as it is.",
    severity="slip",
)
def scaled_rows(tokens: np.ndarray, table: np.ndarray) -> np.ndarray:
    return np.take(table, tokens, axis=0) * np.sqrt(table.shape[1])


@embedding_forward.variant
def one_hot_times_table(tokens: np.ndarray, table: np.ndarray) -> np.ndarray:
    return np.eye(len(table))[tokens] @ table


@embedding_forward.variant
def token_by_token(tokens: np.ndarray, table: np.ndarray) -> np.ndarray:
    return np.array([[table[token] for token in sequence] for sequence in tokens])


embedding_backward = Exercise(
    "embedding_backward",
    section="Backward through an embedding",
    hints=[
        "Start from a table of zeros. Each position of each sequence has a gradient for one row.",
        "A token that occurs three times collects three gradients. Loop over the positions, or see "
        "what the lesson says about `np.add.at`.",
    ],
    needs=["one_hot"],
    derivative=True,
)


def gradient_case(rng: np.random.Generator, sequences: list[list[int]], vocab_size: int) -> Call:
    """Tokens in this pattern, under other names. The last of the vocabulary never occurs."""
    tokens = rng.permutation(vocab_size - 1)[np.array(sequences)]
    return call(mixed(rng, *tokens.shape, 2), tokens, vocab_size)


embedding_backward.idea("no repeated token", role="simple")(
    lambda rng: gradient_case(rng, [[0, 1, 2]], 5)
)
embedding_backward.idea("a repeat within a sequence")(
    lambda rng: gradient_case(rng, [[0, 1, 0, 0]], 3)
)
embedding_backward.idea("a repeat across sequences")(
    lambda rng: gradient_case(rng, [[0, 1, 2], [3, 0, 2]], 5)
)
embedding_backward.idea("the last token of the vocabulary", role="simple")(
    lambda rng: call(mixed(rng, 2, 3, 2), rng.permutation(6).reshape(2, 3), 6)
)


@embedding_backward.mistake(
    "embedding-repeats-overwrite",
    "A repeated token keeps only its last gradient",
    "Every occurrence is a path to the loss, and the paths add up. Assigning overwrites the "
    "earlier ones, and so does `+=` with an array of indices.",
    severity="slip",
)
def last_gradient_only(dout: np.ndarray, tokens: np.ndarray, vocab_size: int) -> np.ndarray:
    gradient = np.zeros((vocab_size, dout.shape[2]))
    gradient[tokens] = dout
    return gradient


@embedding_backward.variant
def position_by_position(dout: np.ndarray, tokens: np.ndarray, vocab_size: int) -> np.ndarray:
    gradient = np.zeros((vocab_size, dout.shape[2]))
    for at, token in np.ndenumerate(tokens):
        gradient[token] += dout[at]
    return gradient


@embedding_backward.variant
def as_a_dense_layer(dout: np.ndarray, tokens: np.ndarray, vocab_size: int) -> np.ndarray:
    return np.eye(vocab_size)[tokens.ravel()].T @ dout.reshape(tokens.size, -1)


@embedding_backward.variant
def row_by_row(dout: np.ndarray, tokens: np.ndarray, vocab_size: int) -> np.ndarray:
    return np.array([dout[tokens == token].sum(axis=0) for token in range(vocab_size)])
