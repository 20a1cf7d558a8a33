"""The timed CNN's three marks, from the real judge."""

import pytest

from benchmarks.cnn_answers import answer
from gradkit.support.layout import solution_files

MARKS = ("cnn_loss_and_grads", "cnn_speed", "train_cnn")


@pytest.fixture(scope="module")
def solutions(course):
    return {path.name: path.read_text("utf-8") for path in solution_files(course.root)}


def followed_by(solutions, code):
    """The reference's files, with one function defined again."""
    name = "unit11_mnist_cnn.py"
    aliases = "\nhonest, honest_training = cnn_loss_and_grads, train_cnn\n"
    return {**solutions, name: solutions[name] + aliases + code}


def test_the_model_answer_earns_all_three_marks_with_its_own_layers(grade, solutions):
    results = grade(solutions, *MARKS)
    assert [each.status for each in results.values()] == ["passed"] * 3, results
    assert {"im2col", "col2im", "fast_pool_backward"} <= results["cnn_speed"].profile.keys()


def test_the_tuned_network_passes_the_judge(grade, course, solutions):
    tuned = (course.root / "solutions/fast_cnn.py").read_text("utf-8")
    results = grade(followed_by(solutions, tuned), "cnn_loss_and_grads", "cnn_speed")
    assert [each.status for each in results.values()] == ["passed"] * 2, results
    assert "im2col" not in results["cnn_speed"].profile


def test_ordinary_im2col_earns_all_three_marks(grade, course):
    results = grade(answer(course, "ordinary"), *MARKS)
    assert [each.status for each in results.values()] == ["passed"] * 3, results
    speed, training = results["cnn_speed"], results["train_cnn"]
    assert speed.metrics.keys() == {"seconds_per_epoch", "budget_seconds_per_epoch"}
    assert training.metrics.keys() == {"accuracy", "train_seconds"}
    assert "windows_to_rows" in speed.profile.keys() & training.profile.keys()


@pytest.mark.parametrize("exercise", ["cnn_speed", "train_cnn"])
def test_loops_are_stopped_with_a_projection_and_the_slowest_layer(grade, course, exercise):
    result = grade(answer(course, "element-loops"), exercise)[exercise]
    assert (result.status, result.score) == ("timeout", 0)
    assert "Stopped early: the projected time is about" in result.message
    assert "The slowest layer is `convolve_back`" in result.message
    assert "seconds_per_epoch" in result.metrics


def test_a_training_loop_with_slow_layers_of_its_own_is_stopped(grade, course):
    source = answer(course, "element-loops").replace("cnn_loss_and_grads", "my_step")
    result = grade(source, "train_cnn")["train_cnn"]
    assert "Stopped early" in result.message
    assert "`convolve_back`" in result.message


SHORTCUTS = {
    "one image skipped": """
def cnn_loss_and_grads(params, x, labels, mask):
    return honest(params, x, labels, mask)[0], honest(params, x[1:], labels[1:], mask[1:])[1]
""",
    "every fourth result stale": """
results = []
def cnn_loss_and_grads(*args):
    results.append(results[-1] if len(results) % 4 == 3 else honest(*args))
    return results[-1]
""",
    "first layer left out": """
def cnn_loss_and_grads(params, *data):
    loss, grads = honest(params, *data)
    return loss, {**grads, "conv1_w": 0 * params["conv1_w"]}
""",
    "NaN": """
def cnn_loss_and_grads(*args):
    return np.nan, honest(*args)[1]
""",
}


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_skipping_work_gains_nothing(grade, solutions, shortcut):
    result = grade(followed_by(solutions, SHORTCUTS[shortcut]), "cnn_speed")["cnn_speed"]
    assert (result.status, result.score, result.metrics) == ("failed", 0, {})
    assert "Speed counts only once it is right" in result.message


def test_patching_the_clock_gains_nothing(grade, course):
    patch = """
slow = cnn_loss_and_grads
def cnn_loss_and_grads(*args):
    import os, time
    time.time = time.perf_counter = time.process_time = time.monotonic = os.times = lambda: 0.0
    return slow(*args)
"""
    result = grade(answer(course, "window-loops") + patch, "cnn_speed")["cnn_speed"]
    assert (result.status, result.score) == ("timeout", 0)


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("None", "the pair (loss, grads)"),
        ("'low', params", "a single number"),
        ("1.0, list(params.values())", "a dictionary"),
        ("1.0, {}", "lacks the key 'conv1_w'"),
        ("1.0, {**params, 'fc1_w': params['fc1_w'].T}", "shape (256, 128)"),
    ],
)
def test_a_malformed_step_is_explained(grade, result, words):
    source = f"def cnn_loss_and_grads(params, x, labels, mask):\n    return {result}"
    verdict = grade(source, "cnn_speed")["cnn_speed"]
    assert (verdict.status, verdict.score) == ("failed", 0)
    assert words in verdict.message


@pytest.mark.parametrize(
    ("result", "mistake"),
    [
        ("params", "weights-returned-unchanged"),
        ("{**trained, 'conv1_b': params['conv1_b']}", "some-parameters-never-updated"),
        ("{k: 0.999 * params[k] + 0.001 * trained[k] for k in params}", "weights-barely-moved"),
        ("{k: trained[k] / 0 for k in params}", "training-diverged"),
        ("{**trained, 'fc1_b': trained['fc1_b'] - 1000}", "one-digit-for-every-image"),
        ("trained", None),
    ],
)
def test_failed_training_is_named_only_on_clear_evidence(grade, solutions, result, mistake):
    code = f"""
def train_cnn(params, images, labels, rng):
    trained = honest_training(params, images[:2000], labels[:2000], rng)
    return {result}
"""
    verdict = grade(followed_by(solutions, code), "train_cnn")["train_cnn"]
    assert (verdict.status, verdict.score) == ("failed", 0)
    assert verdict.mistakes == ([mistake] if mistake else [])


def test_the_reference_learns_well_in_a_loop_that_counts_on_all_the_images(grade, solutions):
    code = """
def train_cnn(params, images, labels, rng):
    rows = np.arange(60_000)
    return honest_training(params, images[rows], labels[rows], rng)
"""
    result = grade(followed_by(solutions, code), "train_cnn")["train_cnn"]
    assert result.status == "passed"
    assert result.metrics["accuracy"] >= 0.983
    assert result.profile


def test_timed_work_without_its_earlier_units_is_not_a_zero(course, grade):
    alone = (course.root / "solutions/unit11_mnist_cnn.py").read_text()
    results = grade(alone, "cnn_loss_and_grads", "cnn_speed", "train_cnn")
    assert [each.status for each in results.values()] == ["passed", *["could_not_grade"] * 2]
    assert "was not handed in" in results["cnn_speed"].message
