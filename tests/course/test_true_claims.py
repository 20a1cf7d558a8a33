"""Names and conditions that once fitted by chance, and credit for near misses."""

import pytest

from gradkit.judge.judge import Judge
from gradkit.suite_store import SuiteStore
from tests.conftest import grading_with
from tests.course.test_scores import CONV_BACKWARD

ATTENTION = """attention_forward(q, k, v, causal):
    s = q @ k.swapaxes(-1, -2) / {}
    if causal:
        s = np.where(np.tri(s.shape[-1], k={}, dtype=bool), s, -np.inf)
    e = np.exp(s - s.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True) @ v, e / e.sum(-1, keepdims=True)"""
SIGMOID_BACKWARD = """sigmoid_backward(dout, z):
    a = 1 / (1 + np.exp(-z))
    slope = a * (1 - a)
    """


@pytest.fixture(scope="module")
def check(course):
    with Judge(SuiteStore(course)) as judge:
        yield grading_with(judge)


def judged(grade, definition):
    exercise = definition.partition("(")[0]
    return grade(f"import numpy as np\ndef {definition}\n", exercise)[exercise]


@pytest.mark.parametrize(
    ("definition", "mistakes"),
    [
        ("select_classes(x, labels, classes): return x, x", []),
        (
            "binary_cross_entropy(p, t): return -np.log(np.where(t, 1 - p, p)).sum() / len(p)",
            ["binary-outcomes-swapped"],
        ),
        (
            "softmax(z): e = np.exp(z - z.max()); return e / e.sum(axis=0)",
            ["softmax-across-samples"],
        ),
        (
            """dropout_forward(x, p, rng, training):
    mask = (rng.random(x.shape) >= p * training) / (1 - p * training)
    return x + mask, mask""",
            [],
        ),
    ],
)
def test_only_mistakes_that_were_made_are_named(grade, definition, mistakes):
    result = judged(grade, definition)
    assert (result.status, result.mistakes) == ("failed", mistakes)


@pytest.mark.parametrize(
    ("definition", "condition"),
    [
        (ATTENTION.format("q.shape[-1] ** 0.5", 1), "`causal` is True."),
        (ATTENTION.format(2, 0), ""),
        ("split_heads(x, h): return x.reshape(*x.shape[:2], -1, h).transpose(0, 3, 1, 2)", ""),
        (
            """layer_norm_forward(x, gamma, beta, eps=1e-5):
    spread = np.sqrt(x.var(-1, keepdims=True) + eps)
    return gamma * ((x - x.mean(-1, keepdims=True)) / spread + beta)""",
            "",
        ),
    ],
)
def test_a_condition_is_the_real_one_or_none(grade, definition, condition):
    (point,) = judged(grade, definition).explanation.points
    assert point.condition.partition("exactly when ")[2] == condition


def test_an_overflow_is_not_blamed_on_an_unused_argument(check):
    definition = """softmax_cross_entropy(z, labels):
    z, truth = z - z.min(1, keepdims=True), np.eye(z.shape[1])[labels]
    logs = z - np.log(np.exp(z).sum(1, keepdims=True))
    return -logs[truth == 1].mean(), (np.exp(logs) - truth) / len(z)"""
    ids = [each.id for each in judged(check, definition).diagnoses]
    assert "overflow" in ids and "argument-ignored" not in ids


def test_a_crash_on_another_line_is_shown_too(check):
    definition = "softmax(z):\n    assert z.ndim > 1\n    assert z.ndim < 2\n    return z"
    message = judged(check, definition).message
    assert "z.ndim > 1" in message and "z.ndim < 2" in message


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        (SIGMOID_BACKWARD + "dz = dout * slope\n    return z", "worked out in `dz`"),
        (SIGMOID_BACKWARD + "dz = dout * slope\n    print(dz)", "worked out in `dz`"),
        (SIGMOID_BACKWARD + "dz = dout * slope\n    return dzz", "worked out in `dz`"),
        ("relu(z): return z if z > 0 else 0", "one number at a time"),
        (SIGMOID_BACKWARD + "return z", ""),
        ("relu(z): return 1 if z > 0 else 0", ""),
        ("relu(z):\n    a, b, c = z, 0 * z, abs(z)\n    raise ValueError", ""),
    ],
)
def test_only_the_whole_right_result_makes_a_near_miss(grade, check, definition, words):
    for result in (judged(grade, definition), judged(check, definition)):
        assert result.score / result.max_score == pytest.approx(0.45 if words else 0, abs=0.01)
        assert words in result.message


def test_pasted_public_answers_are_no_near_miss(grade, course):
    cases = SuiteStore(course)["tanh"].cases
    table = {case.arguments[0].tobytes(): case.right_results[0].tolist() for case in cases}
    assert judged(grade, f"tanh(z): pasted = {table}.get(z.tobytes())").score == 0


@pytest.mark.parametrize(
    "value", ["np.ones(shape) / 1 - p", "rng.random(shape) / (1 - p)", "np.ones(shape) * (1 - p)"]
)
def test_groups_of_mistakes_with_the_same_traits_name_only_what_they_share(grade, value):
    named = judged(grade, f"dropout_mask(shape, p, rng): return {value}").mistakes
    assert "dropout-drops-nothing" in named
    assert set(named) <= {"dropout-drops-nothing", "dropout-keeps-random-values"}


@pytest.mark.parametrize(
    ("definition", "condition"),
    [
        (
            """max_pool_forward(x, size=2, stride=2):
    assert (x.shape[2] - size) % stride == (x.shape[3] - size) % stride == 0
    windows = np.lib.stride_tricks.sliding_window_view(x, (size, size), (2, 3))
    return windows[:, :, ::stride, ::stride].max((4, 5))""",
            "`stride` does not divide the height or width of `x`, minus `size`.",
        ),
        # Its cases cannot tell "`every` does not divide `epoch`" from "differs from".
        ("step_decay(lr, epoch, factor, every): return lr * factor ** (epoch / every)", ""),
    ],
)
def test_a_condition_on_dividing_evenly(grade, check, definition, condition):
    results = [judged(each, definition) for each in (grade, check)]
    given = [x.explanation.points[0].condition.partition("exactly when ")[2] for x in results]
    assert given[0] == condition and given[1] in (condition, "")


def test_what_is_not_true_of_the_example_names_its_own_case(check):
    result = judged(check, "softmax(z): return np.exp(-z) / np.exp(-z).sum()")
    assert "nan" not in result.example.got
    assert 'NaN, on the case "huge logits"' in result.message


def test_a_statistic_is_related_to_the_setting(grade):
    definition = """dropout_forward(x, p, rng, training):
    mask = (rng.random(x.shape) < p) / p if training else np.ones(x.shape)
    return x * mask, mask"""
    assert "which is 1 - `drop_prob`, but should be" in judged(grade, definition).message


def test_a_crash_does_not_hide_a_wrong_statistic(check):
    definition = """dropout_forward(x, p, rng, training):
    rows, columns = x.shape
    mask = (rng.normal(size=(rows, columns)) < p) / p if training else np.ones(x.shape)
    return x * mask, mask"""
    message = judged(check, definition).message
    assert "too many values to unpack" in message and "share of zeros" in message


def test_a_large_example_gives_way_to_its_first_wrong_entry(check):
    definition = """max_pool_backward(dout, x, size=2, stride=2):
    dx = np.zeros(x.shape)
    for n, c, i, j in np.ndindex(dout.shape):
        a, b = divmod(x[n, c, i * stride :, j * stride :][:size, :size].argmax(), size)
        dx[n, c, i * stride + a, j * stride + b] = dout[n, c, i, j]
    return dx"""
    result = judged(check, definition)
    assert len(result.message.splitlines()) <= 11
    assert "`result[0, 0, 1, 1]` should be" in result.message
    assert result.example.expected.count("\n") == 3  # a page still shows all of it


UPDATE = """update_unfrozen(layers, grads, frozen, lr):
    new = list(layers)
    for i in range(frozen, len(layers)):
        new[i] = layers[i][0] - lr * grads[i][0], layers[i][1] - lr * {}
    return {}"""


def test_doing_nothing_is_not_named_as_mistakes_that_cancel_out(grade, check):
    definition = UPDATE.format("grads[i][1]", "layers")
    assert judged(grade, definition).mistakes == judged(check, definition).mistakes == []


def test_a_stage_that_the_example_lacks_names_its_own_case(check):
    result = judged(check, UPDATE.format("layers[i][1]", "new"))
    assert result.example.idea == "nothing frozen"
    assert '`layers[2]`, on the case "everything but the head frozen"' in result.message


def test_a_statistic_that_cannot_be_taken_says_why_once(check):
    message = judged(check, "he_init(shape, rng): return rng.normal(3, 0.01, shape)").message
    assert message.count("but the check found: no entry is negative") == 1


def test_a_condition_allows_for_the_inputs_that_a_named_mistake_spoils(check):
    definition = CONV_BACKWARD + "dx[:, :, pad:-pad, pad:-pad] + 0.37 * (stride > 1), dw, db"
    result = judged(check, definition)
    assert result.mistakes == ["unpadding-fails-at-zero"]
    # Where `dx` is empty, it shows nothing of the stride.
    assert "the other faults, `dx` is wrong exactly when `stride` is not 1." in result.message
