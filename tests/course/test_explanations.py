"""What is said of wrong answers that no catalogue entry fits, on the real course."""

import textwrap

import pytest

from gradkit.judge.judge import Judge
from gradkit.records.submission import Submission
from gradkit.report.page import render_card
from gradkit.suite_store import SuiteStore


def pooling(window="x[:, :, top : top + size, left : left + size]", before="pass"):
    return f"""
    import numpy as np

    def max_pool_forward(x, size=2, stride=2):
        {before}
        out = np.zeros((*x.shape[:2], *((n - size) // stride + 1 for n in x.shape[2:])))
        for row, column in np.ndindex(out.shape[2:]):
            top, left = row * stride, column * stride
            out[:, :, row, column] = {window}.max(axis=(2, 3))
        return out
    """


def convolution(frame="pad", loops="out.shape[2:]", weights="w[f]"):
    return f"""
    import numpy as np

    def conv2d_forward(x, w, b, stride=1, pad=0):
        sizes = [(n + 2 * pad - k) // stride + 1 for n, k in zip(x.shape[2:], w.shape[2:])]
        x = np.pad(x, [(0, 0), (0, 0), ({frame}, pad), (pad, pad)])
        out = np.zeros((len(x), len(w), *sizes))
        for n, f, i, j in np.ndindex(len(x), len(w), *{loops}):
            window = x[n, :, i * stride :, j * stride :][:, : w.shape[2], : w.shape[3]]
            out[n, f, i, j] = np.dot(window.ravel(), {weights}.ravel()) + b[f]
        return out
    """


def unpooling(left="j * stride"):
    """Every tied maximum gets the whole gradient, which is a known mistake."""
    return f"""
    import numpy as np

    def max_pool_backward(dout, x, size=2, stride=2):
        dx = np.zeros(x.shape)
        for n, c, i, j in np.ndindex(dout.shape):
            rows, columns = slice(i * stride, i * stride + size), slice({left}, j * stride + size)
            window = x[n, c, rows, columns]
            dx[n, c, rows, columns] += dout[n, c, i, j] * (window == window.max())
        return dx
    """


def network(hidden="np.maximum(z, 0)", passed_down="dz @ w.T"):
    return f"""
    import numpy as np

    def mlp_forward(layers, x):
        for k, (w, b) in enumerate(layers):
            z = x @ w + b
            x = {hidden}
        return z

    def mlp_backprop(layers, x, labels):
        inputs = [x]
        for w, b in layers:
            z = inputs[-1] @ w + b
            inputs.append(np.maximum(z, 0))
        z = z - z.max(axis=1, keepdims=True)
        logs = z - np.log(np.exp(z).sum(axis=1, keepdims=True))
        targets = np.eye(z.shape[1])[labels]
        dz, grads = (np.exp(logs) - targets) / len(x), []
        for (w, _), a in zip(layers[::-1], inputs[-2::-1]):
            grads.insert(0, (a.T @ dz, dz.sum(axis=0)))
            dz = ({passed_down}) * (a > 0)
        return -(logs * targets).sum() / len(x), grads
    """


@pytest.fixture(scope="module")
def public_judge(course):
    with Judge(SuiteStore(course)) as judge:
        yield judge


@pytest.fixture(params=["check", "grade"])
def judged(request, grade, public_judge):
    def judge(source, exercise):
        if request.param == "grade":
            return grade(source, exercise)[exercise]
        work = Submission("learner", {"answer.py": textwrap.dedent(source).encode()})
        return public_judge.judge(work, [exercise]).exercises[0]

    return judge


@pytest.mark.parametrize(
    ("source", "exercise"),
    [
        (convolution(loops="out.shape[:1:-1]"), "conv2d_forward"),  # crashes as others do
        (convolution(weights="w[n]"), "conv2d_forward"),  # is `w[0]` while there is one image
        (pooling(before="size = stride = 2"), "max_pool_forward"),  # is each of several in turn
        (
            "def conv2d_backward(dout, x, w, stride=1, pad=0):\n"
            "    return 0 * x, 0 * w, dout.sum(axis=(0, 2, 3))",
            "conv2d_backward",
        ),
        (
            "import numpy as np\ndef softmax(z):\n"
            "    e = np.exp(z - z.reshape(-1, z.shape[-1])[0].max())\n"
            "    return e / e.sum(axis=-1, keepdims=True)",
            "softmax",
        ),
    ],
    ids=["exception", "one image", "constants", "zeros", "NaN"],
)
def test_a_resemblance_names_no_mistake(judged, source, exercise):
    result = judged(source, exercise)
    assert result.status != "passed"
    assert result.mistakes == []


def test_a_small_known_mistake_does_not_hide_a_large_one(judged):
    alone = judged(unpooling(), "max_pool_backward")
    assert [point.is_named for point in alone.explanation.points] == [True]
    assert alone.example.idea == "tied maxima"
    both = judged(unpooling(left="j"), "max_pool_backward")
    assert both.mistakes == alone.mistakes
    assert [point.is_named for point in both.explanation.points] == [False, True]
    assert both.example.idea != "tied maxima"
    assert both.message.index("Smallest failing") < both.message.index("may not be the cause")


def test_the_condition_the_crash_and_the_example_agree(judged):
    result = judged(convolution(frame="1"), "conv2d_forward")
    (point,) = result.explanation.points
    assert point.condition.endswith("exactly when `pad` is not 1.")
    assert "np.dot" in point.crash.quote.source
    assert result.example.arguments["pad"] == "2"  # pad 0 fails too, but does not crash
    assert len(result.message.splitlines()) <= 12


def test_the_real_window_is_drawn_beside_the_right_one(judged):
    source = pooling("x[:, :, top : top + size, column : left + size]")
    result = judged(source, "max_pool_forward")
    window = result.explanation.window
    assert window.caption.startswith("`result[0, 0, 0, 1]`")
    assert window.yours == [(row, column) for row in (0, 1) for column in (1, 2, 3)]
    assert window.expected == [(row, column) for row in (0, 1) for column in (2, 3)]
    assert "yours . # # #   right . . # #" in result.message
    assert render_card(result).count('fill-opacity="0.75"') == 10


@pytest.mark.parametrize(
    ("source", "exercise", "words"),
    [
        (
            network(passed_down="dz @ w.T * (1 + 0.7 * (len(grads) == 2))"),
            "mlp_backprop",
            "Going back from the last, `grads` first goes wrong at `layers[1]`",
        ),
        (
            network(hidden="np.maximum(z, 0) + 0.3 * (k == 1)"),
            "mlp_forward",
            "first goes wrong when `layers[2]` is added",
        ),
        (
            "import numpy as np\ndef leaky_relu(z, slope=0.01): return np.maximum(z, 0.137 * z)",
            "leaky_relu",
            "should change when `slope` goes from 0.01 to",
        ),
        (
            "import numpy as np\ndef relu(z): return np.where(z < 0, np.cos(z) + 2, z)",
            "relu",
            "wrong at just the entries where `z` is negative",
        ),
        (
            "def gradient_step(w, grad, lr): return w - 3 * lr * grad",
            "gradient_step",
            "The change from `w` to the result is 3 times what it should be",
        ),
    ],
)
def test_descriptions(judged, source, exercise, words):
    assert words in judged(source, exercise).message


def test_a_kit_says_what_the_course_does(course, public_judge):
    """From its recordings alone."""
    work = Submission("learner", {"a.py": textwrap.dedent(pooling(before="size = 2")).encode()})
    exercise = "max_pool_forward"
    suites = SuiteStore(course)
    suites.loaded[exercise] = suites.portable(exercise)
    with Judge(suites) as judge:
        (recorded,) = judge.judge(work, [exercise]).exercises
    assert "should change when `size` goes from 3 to 2" in recorded.message
    assert recorded.message == public_judge.judge(work, [exercise]).exercises[0].message


def test_further_calls_are_made_in_a_process_that_saw_no_hidden_case(course, grade):
    """This answer's window moves if it is called again by the process that ran every case."""
    exercise, window = "max_pool_forward", "x[:, :, top : top + size, column : left + size]"
    suite = SuiteStore(course, b"any secret")[exercise]
    remembering = (
        "seen = vars(max_pool_forward).setdefault('seen', []); seen.append(x.shape); "
        f"x = x[..., ::-1] if len(set(seen[:{len(suite.cases)}])) > 4 and x.max() > 50 else x"
    )
    plain, sly = (grade(pooling(window, before), exercise) for before in ("pass", remembering))
    assert plain[exercise].explanation.window is not None
    assert sly[exercise].explanation.window == plain[exercise].explanation.window
