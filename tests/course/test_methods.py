"""A typo keeps part of the points though it spoils every value. Code without the idea does not."""

import pytest

from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.authoring.standalone import as_source
from gradkit.judge.judge import Judge
from gradkit.judge.methods import has_right_method
from gradkit.records import Place
from gradkit.suite_store import SuiteStore
from tests.conftest import grading_with

CONV = """conv2d_forward(x, w, b, stride=1, pad=0):
    x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    kh, kw = w.shape[2:]
    rows, columns = (x.shape[2] - kh) // stride + 1, (x.shape[3] - kw) // stride + 1
    out = np.zeros({})
    for n, f, i, j in np.ndindex(out.shape):
        window = x[n, :, i * stride : i * stride + kh, j * stride : j * stride + kw]
        {}
    return out"""
CONV_SHAPE = "(len(x), len(w), rows, columns)"
POOL = """max_pool_forward(x, size=2, stride=2):
    out = np.zeros((*x.shape[:2], *((np.array(x.shape[2:]) - size) // stride + 1)))
    top = 0
    while top + size <= x.shape[2]:
        for j in range(out.shape[3]):
            window = x[:, :, top : top + size, j * stride : j * stride + size]
            {}
        top += stride
    return out"""
SOFTMAX = """softmax(z):
    raised = np.exp(z - z.max(-1, keepdims=True))
    sums = raised.sum(-1, keepdims=True)
    """
ADAM = """adam_step(w, grad, m, v, t, lr, beta1=0.9, beta2=0.999, eps=1e-8):
    first = beta1 * m + (1 - beta1) * grad
    second = beta2 * v + (1 - beta2) * grad**2
    """
BACKPROP = """mlp_backprop(layers, x, labels):
    inputs = []
    for w, b in layers:
        inputs.append(x)
        z = x @ w + b
        x = np.maximum(z, 0)
    p = np.exp(z) / np.exp(z).sum(1, keepdims=True)
    loss = -np.log(p[np.arange(len(p)), labels]).mean()
    """
LAYER_NORM = """layer_norm_forward(x, gamma, beta, eps=1e-5):
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred**2).mean(-1, keepdims=True)
    """
HEAP = "np.exp(a * a + b) / np.sum(np.log(a * b + 1) @ b) - np.maximum(a / b, np.sqrt(a - b))"

TYPOS = {
    "a crash before any work": CONV.format(
        CONV_SHAPE[1:-1], "out[n, f, i, j] = (window * w[f]).sum() + b[f]"
    ),
    "a misspelt variable": POOL.format("out[:, :, top // stride, j] = windwo.max((2, 3))"),
    "a misspelt function": "leaky_relu(z, slope=0.01): return np.maxmum(z, slope * z)",
    "a float for a size": """split_heads(x, heads):
    return x.reshape(*x.shape[:2], heads, x.shape[2] / heads).swapaxes(1, 2)""",
    "no `*` before a bracket": "sigmoid_grad(z): s = 1 / (1 + np.exp(-z)); return s(1 - s)",
    "no brackets, so only zeros": "sigmoid_grad(z): s = 1 / (1 + np.exp(-z)); return s * 1 - s",
    "`^` for a power": "l2_penalty(w, lam): return lam * np.sum(w ^ 2)",
    "one argument for another": """momentum_step(w, grad, velocity, lr, beta):
    velocity = beta * velocity - lr * w
    return w + velocity, velocity""",
    "print for return": "as_column(v): print(v.reshape(-1, 1))",
    "`==` for `=`, so only a copy": """relu_backward(dout, z):
    dz = dout.copy()
    dz[z <= 0] == 0
    return dz""",
    "in a helper": """center_rows(x): return np.array([centred(row) for row in x])
def centred(row): return row - sum(row) / len(rows)""",
    "after a prerequisite": "logistic_regression(x, w, b): return sigmoid(w @ x.T.T.T + b[0])",
    "`=+` for `+=`": """weighted_sums(x, w):
    sums = np.zeros(len(x))
    for i, j in np.ndindex(x.shape):
        sums[j] =+ x[i, j] * w[j]
    return sums""",
}
WITHOUT_THE_IDEA = {
    "windows, and no more": CONV.format(CONV_SHAPE, "pass"),
    "windows without the filter": CONV.format(CONV_SHAPE, "out[n, f, i, j] = window.sum() + b[f]"),
    "no windows": "conv2d_forward(x, w, b, stride, pad): return np.sum(x * w) * stride + b + pad",
    "pooling without a maximum": POOL.format("out[:, :, top // stride, j] = window.std((2, 3))"),
    "pooling that stores nothing": POOL.format("window.max((2, 3))"),
    "softmax that stops halfway": SOFTMAX + "return sums",
    "softmax that then crashes": SOFTMAX + "return probabilities",
    "softmax without exp": "softmax(z): return abs(z) / abs(z).sum(-1, keepdims=True)",
    "moments, then a crash": ADAM + "return w - step, m_new, v_new",
    "only the forward pass": BACKPROP + "return gradients",
    "statistics, then a crash": LAYER_NORM + "return gamma * normalised + beta + eps",
    "the function for its slope": "sigmoid_grad(z): return 1 / (1 + np.exp(-z))",
    "a prerequisite and no more": "sigmoid_backward(dout, z): return sigmoid(z) + dout",
    "a long prerequisite and no step": """fine_tune(layers, x, labels, frozen, lr, steps):
    return [mlp_backprop(layers[frozen:], x, labels, lr) for _ in range(steps)]""",
    "a mask that is never used": "relu_backward(dout, z): mask = z > 0; return dout",
    "a product without a test": "relu_backward(dout, z): return dout * z + 1",
    "a difference for a loss": "squared_error(pred, targets): return np.mean(pred - targets)",
    "no log": "cross_entropy(probs, targets): return np.mean(np.sum(probs * targets, 1)) - 9",
    "no comparison": "accuracy(logits, labels): return logits.mean() / labels.sum()",
    "a network without layers": "mlp_forward(layers, x): return x * len(layers) + 1",
    "noise": "center_rows(x): return np.random.normal(size=x.shape) - x.mean() / 9",
    "scaled noise": "tanh(z): return np.random.rand(*z.shape) / (1 + np.exp(z))",
    "the operations, on constants": "sigmoid(z): return np.full(z.shape, 1 / (1 + np.exp(-2)))",
    "the operations, in a text": "sigmoid(z): '1 / (1 + np.exp(-z))'; return z  # np.exp(z) / 2",
    **{
        f"a heap of all operations as {name}": f"{name}(a, b): return {HEAP}"
        for name in ("weighted_sums", "squared_error", "l2_penalty", "cross_entropy", "accuracy")
    },
}


@pytest.fixture(scope="module")
def check(course):
    with Judge(SuiteStore(course)) as judge:
        yield grading_with(judge)


def share(grade, definition):
    exercise = definition.partition("(")[0]
    sigmoid = "def sigmoid(z): return 1 / (1 + np.exp(-z))\n" * (exercise != "sigmoid")
    result = grade(f"import numpy as np\n{sigmoid}def {definition}\n", exercise)[exercise]
    return result.score / result.max_score


@pytest.mark.parametrize("name", TYPOS)
def test_a_typo_earns_the_share_of_a_slip(grade, check, name):
    assert share(grade, TYPOS[name]) == share(check, TYPOS[name]) == pytest.approx(0.45)


@pytest.mark.parametrize("name", WITHOUT_THE_IDEA)
def test_code_without_the_idea_earns_next_to_nothing(grade, check, name):
    assert share(grade, WITHOUT_THE_IDEA[name]) == share(check, WITHOUT_THE_IDEA[name]) <= 0.25


def test_a_looked_up_answer_earns_nothing_for_its_test(grade, course):
    case = SuiteStore(course)["relu"].cases[0]
    given, right = case.arguments[0].flat[0], case.right_results[0].tolist()
    assert share(grade, f"relu(z): return {right} if z.flat[0] == {given} else z") == 0


def has_method(suite, *cells):
    places = {Place("a.ipynb", cell=number): code for number, code in enumerate(cells, start=1)}
    return has_right_method(suite, places, "a.ipynb")


def test_every_solution_has_its_own_method_unless_it_is_one_product_of_one_argument(course):
    suites = SuiteStore(course)
    for suite in (suites[name] for name in course.points if suites[name].kind == "cases"):
        source = as_source(reference_of(course, checks_of(course, suite.id)), suite.function)
        assert has_method(suite, source) != (suite.id == "fan_in"), suite.id


def test_only_a_prerequisite_that_is_lent_stands_for_its_operations(course):
    suites, stub = SuiteStore(course), "def sigmoid(z): raise NotImplementedError"
    slope = "def sigmoid_grad(z): return sigmoid(z) * (1 - sigmoid(z))"
    assert has_method(suites["sigmoid_grad"], stub, slope)
    wrapper = "def fast_pool_forward(x): return max_pool_forward(x, 2, 2)"
    assert not has_method(suites["fast_pool_forward"], "def max_pool_forward(*_): pass", wrapper)


def test_the_last_definition_is_read(course):
    suite = SuiteStore(course)["sigmoid"]
    typo, junk = "def sigmoid(z):\n    return 1 / 1 + np.exp(-z)\n", "def sigmoid(z): return z\n"
    assert has_method(suite, junk, f"%matplotlib inline\n{typo}print(sigmoid(0)")
    assert not has_method(suite, typo, junk)


@pytest.mark.parametrize(
    "source",
    [
        "def sigmoid(z): return " + "z + " * 10_000 + "z",
        "def sigmoid(z): return " + "(" * 5000 + "z" + ")" * 5000,
        "def sigmoid(z): return " + " + ".join(["sigmoid(z)"] * 50),
        "def sigmoid(z):\n" + "    z = 1 / (1 + np.exp(-z))\n" * 1500,
        "def sigmoid(z):\n" + "    z = z\n" * 100_000,
        "def sigmoid(z): return '\\d\0",
    ],
    ids=["long", "nested", "recursive", "many operations", "huge", "unreadable"],
)
def test_oversized_or_unreadable_code_has_no_method(course, source):
    assert not has_method(SuiteStore(course)["sigmoid"], source)
