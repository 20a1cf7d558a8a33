"""Replays of real mistakes: their layout, their numbers, and the inputs that they point at."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.authoring.standalone import as_source
from gradkit.judge.compare import expected_leaves
from gradkit.judge.evidence import Evidence, Part
from gradkit.judge.judge import Judge
from gradkit.judge.verdict import blank_result
from gradkit.learner.replay import find_bug, replay_scene
from gradkit.records import wire
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.video.playback import staged
from gradkit.video.quality import DRAFT
from gradkit.video.rehearsal import rehearse
from gradkit.video.sources import replay_scripts
from tests.video.lectures import COURSE, assert_numbers

MISTAKES = [
    ("conv2d_forward", "window-start-ignores-stride"),
    ("conv2d_forward", "first-filter-for-all"),
    ("conv2d_forward", "padding-counted-once"),
    ("conv2d_backward", "dx-still-padded"),
    ("conv2d_backward", "dw-averaged-over-positions"),
    ("max_pool_forward", "largest-magnitude-wins"),
    ("max_pool_backward", "every-tie-gets-full-gradient"),
    ("softmax", "softmax-over-whole-batch"),
    ("softmax", "softmax-no-max-subtracted"),
    ("dense_backward", "dense-db-first-sample"),
    ("tiny_backprop", "tiny-loss-not-halved"),
    ("mlp_backprop", "mlp-sigmoid-slope"),
]


@pytest.fixture(scope="module")
def judge(course):
    with Judge(SuiteStore(course)) as judge:
        yield judge


def mistaken(course, exercise, mistake):
    return next(
        as_source(family.function, exercise, family.mistakes, [flag])
        for family in checks_of(course, exercise).families
        for flag, each in family.mistakes.items()
        if each.id == mistake
    )


def judged(judge, exercise, source):
    return find_bug(judge, Submission("learner", {"answer.py": source.encode()}), [exercise])[0]


def faultless(result, evidence):
    rehearsal = rehearse(replay_scene(COURSE, result, evidence))
    assert rehearsal.faults == []
    assert 15 <= rehearsal.scene.time <= 40
    return rehearsal.scene


def script(scene):
    return " ".join(caption.text for caption in scene.captions)


def part_of(result, label, names):
    """Such as `dw` or `grads[1][0]`."""
    return eval(label, dict(zip(names, result, strict=True))) if names else result


@pytest.mark.parametrize(("exercise", "mistake"), MISTAKES)
def test_replay_shows_the_learners_numbers_and_names_the_mistake(course, judge, exercise, mistake):
    source, suite, names = mistaken(course, exercise, mistake), judge.suites[exercise], {}
    result, evidence = judged(judge, exercise, source)
    scene = faultless(result, evidence)

    [case] = [case for case in suite.cases if case.idea == result.example.idea]
    exec(source, names)
    with np.errstate(all="ignore"):
        returned = names[exercise](*wire.unpack(case.invocation.arguments))
    label = scene.part.label
    yours = part_of(returned, label, suite.parts)
    rights = [part_of(each, label, suite.parts) for each in case.right_results]
    [right, *_] = [each for each in rights if np.array_equal(each, scene.part.expected)]
    inputs = dict(zip(suite.parameters, case.arguments, strict=False))
    shown = {name: inputs[name] for name, _ in scene.board.inputs}
    assert_numbers(scene, {**shown, f"yours {label}": yours, f"expected {label}": right})

    if np.shape(yours) == np.shape(right):
        first = np.argwhere(~np.isclose(yours, right, suite.rtol, suite.atol))[0]
        assert scene.index == tuple(first)
    else:
        assert f"shape {yours.shape}, but it should be {right.shape}" in script(scene)
    [title] = {each.title for each in suite.mistakes if each.id == mistake}
    assert title.replace("`", "") in script(scene)


def test_nothing_after_the_first_difference_shows_while_it_is_explained(course, judge):
    source = mistaken(course, "conv2d_forward", "window-start-ignores-stride")
    seen = []

    def watched(**options):
        scene = replay_scene(course, *judged(judge, "conv2d_forward", source))(**options)
        scene.diagnose = lambda: seen.extend(scene.shown)
        return scene

    rehearse(watched)
    cells = {each.position for each in seen if each.quantity.startswith(("yours", "expected"))}
    assert cells == {(0, 0, 0, 0), (0, 0, 0, 1)}


def test_a_tie_is_compared_with_the_nearest_right_answer(judge):
    last_winner_but_doubled_in_channel_one = """
import numpy as np
def max_pool_backward(dout, x, size=2, stride=2):
    dx = np.zeros(x.shape)
    for n, c, i, j in np.ndindex(dout.shape):
        window = x[n, c, i * stride : i * stride + size, j * stride : j * stride + size]
        winners = np.argwhere(window == window.max())
        row, column = winners[-1] + [i * stride, j * stride]
        dx[n, c, row, column] += dout[n, c, i, j] * (2 if c and len(winners) > 1 else 1)
    return dx
"""
    _, evidence = judged(judge, "max_pool_backward", last_winner_but_doubled_in_channel_one)
    assert np.argwhere(evidence.parts[0].wrong)[:, 1].tolist() == [1]


@pytest.mark.parametrize(
    ("exercise", "returned", "words"),
    [
        ("softmax", "None", "Yours gives None"),
        ("softmax", "z * np.nan", "yours is nan (not a number)"),
        ("softmax", "z * 1e300", "e+299"),
        ("softmax", "z * np.inf", "yours is −inf"),
        ("softmax", "z > 0", "yours is 0,"),
        ("softmax", "z[:0]", "Yours has shape (0, 3)"),
        ("softmax", "np.ones((50, 90))", "Yours has shape (50, 90)"),
        ("softmax", "np.ones((1,) * 30)", "but it should be (1, 3)"),
        ("softmax", "0.5", "Yours has shape ()"),
        ("conv2d_backward", "x", "form that is asked for"),
        ("conv2d_backward", "None, None, None", "Yours gives None"),
        ("mlp_backprop", "{'W' * 300: 1, '漢字😀' * 9: 2}", "form that is asked for"),
    ],
)
def test_odd_result_gets_a_clear_picture(judge, exercise, returned, words):
    parameters = ", ".join(f"{name}=None" for name in judge.suites[exercise].parameters)
    source = f"import numpy as np\ndef {exercise}({parameters}):\n    return {returned}\n"
    assert words in script(faultless(*judged(judge, exercise, source)))


def test_learners_text_stays_text(judge):
    markup = '\\") #panic("x") $'
    scene = faultless(*judged(judge, "softmax", f"def softmax(z):\n    return {markup!r}\n"))
    assert repr(markup) in [each.text for each in scene.writings()]


def test_a_slight_error_gets_the_digits_that_show_it(course, judge):
    right = as_source(reference_of(course, checks_of(course, "softmax")), "right")
    source = f"{right}\ndef softmax(z):\n    return right(z) * 1.00003\n"
    scene = faultless(*judged(judge, "softmax", source))
    texts = {each.text for each in scene.shown if each.position == (0, 0) and each.quantity != "z"}
    assert len(texts) == 2


def test_general_diagnosis_speaks_of_the_case_on_screen(judge):
    source = "def conv2d_forward(x, w, b, stride=1, pad=0):\n    return x[0]\n"
    result, evidence = judged(judge, "conv2d_forward", source)
    assert evidence.idea == result.example.idea
    assert "(1, 2, 2)" in result.diagnoses[0].title
    assert "(1, 2, 2)" in evidence.diagnoses[0].title


def test_wrong_prerequisite_is_blamed(judge):
    source = """
def conv_output_size(size, kernel, stride=1, pad=0):
    return 1
def max_pool_forward(x, size=2, stride=2):
    return x[:, :, : conv_output_size(x.shape[2], size, stride)]
"""
    scene = faultless(*judged(judge, "max_pool_forward", source))
    assert scene.captions[-1].text.startswith("Fix conv_output_size first")


def off_by_one(suite, case, label, entry):
    """Evidence of an answer that is wrong in a single entry."""
    parts = []
    for name, right in expected_leaves(suite, case).items():
        wrong = np.zeros(right.shape, bool)
        wrong.flat[entry % right.size] = name == label
        parts.append(Part(name, np.asarray(right + wrong), right, wrong))
    arguments = dict(zip(suite.parameters, case.arguments, strict=False))
    return blank_result(suite, "failed", ""), Evidence(case.idea, arguments, parts, "", False, [])


@pytest.mark.parametrize("exercise", replay_scripts(COURSE))
def test_largest_case_fits_on_the_stage(judge, exercise):
    suite = judge.suites[exercise]
    case = max(suite.cases, key=lambda case: len(case.invocation.arguments))
    for label in list(expected_leaves(suite, case))[:3]:
        assert "differs" in script(faultless(*off_by_one(suite, case, label, -2)))


def test_expected_values_come_from_the_record_alone(judge):
    suite = judge.suites["conv2d_forward"]
    result, evidence = off_by_one(suite, suite.cases[0], "the result", 0)
    [part] = evidence.parts
    forged = replace(evidence, parts=[replace(part, expected=np.full(part.got.shape, 7.0))])
    shown = faultless(result, forged).shown
    assert {each.text for each in shown if each.quantity.startswith("expected")} == {"7.000"}


def marked(scene, index):
    return [
        np.array([plane[place] for place in product(source.rows, source.columns)])
        for source in scene.sources(index)
        for plane in [np.pad(np.atleast_2d(scene.given[source.name])[source.plane], source.pad)]
    ]


def paired_off(terms):
    """The sum of each pair's products, and of a last source that has no partner."""
    pairs = zip(terms[::2], terms[1::2], strict=False)
    return sum(one @ other for one, other in pairs) + len(terms) % 2 * terms[-1].sum()


@pytest.mark.parametrize(
    ("exercise", "label", "combine"),
    [
        ("conv2d_forward", "the result", paired_off),
        *product(["conv2d_backward", "dense_backward"], ["dx", "dw"], [paired_off]),
        *product(["conv2d_backward", "dense_backward"], ["db"], [np.sum]),
        ("max_pool_forward", "the result", np.max),
    ],
)
def test_marked_inputs_really_make_the_value(judge, exercise, label, combine):
    suite = judge.suites[exercise]
    for case in suite.cases:
        with staged(replay_scene(COURSE, *off_by_one(suite, case, label, 0)), DRAFT) as scene:
            for index, value in np.ndenumerate(scene.part.expected):
                assert combine(marked(scene, index)) == pytest.approx(value), (case.idea, index)
