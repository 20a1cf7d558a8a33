"""The timed trials' rules, in a learner kit whose clock the test sets."""

from itertools import chain, repeat

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from gradkit.content import public_check, solution_module
from gradkit.trial import CallFailed, Reply


class ScriptedKit:
    """A `Session` in which each step takes the next of `paces` times the budget."""

    has_reference = False

    def __init__(self, course, paces, failing=()):
        self.root, self.rng = course.root, np.random.default_rng(0)
        self.unit = solution_module(course, "unit11_mnist_cnn")
        self.paces, self.failing, self.calls = iter(paces), failing, []
        self.budget = public_check(course, "public.cnn_pace:step_budget")(self)

    def call(self, function, *args, cpu_seconds, profile=False, label="", follow=None):
        self.calls.append((function, args))
        seconds = next(self.paces) * self.budget
        if function == "train_cnn":
            seconds *= len(args[1]) / 64
            args = (*args[:3], np.random.default_rng(args[3].seed))
        if seconds > cpu_seconds:
            raise CallFailed("timeout", "Too slow.")
        if function == "cnn_loss_and_grads":  # a kit can check only its shapes
            return Reply((0.0, args[0]), seconds, {"im2col": 1.0})
        with threadpool_limits(1):
            return Reply(getattr(self.unit, function)(*args), seconds, {"im2col": 1.0})

    def run_own(self, source, function):
        return Reply(None, 0.02)

    def passes(self, exercise):
        return exercise not in self.failing

    def progress(self, steps, label):
        return iter(steps)


@pytest.fixture(scope="module")
def judge_speed(course):
    return public_check(course, "public.cnn_speed:judge_speed")


@pytest.fixture(scope="module")
def judge_training(course):
    return public_check(course, "public.cnn_training:judge_training")


@pytest.mark.parametrize(("pace", "share"), [(0.99, 1), (1.01, 0.5), (1.99, 0.5), (2.01, 0)])
def test_the_boundaries(course, judge_speed, pace, share):
    verdict = judge_speed(ScriptedKit(course, repeat(pace)))
    assert verdict.share == share
    assert "estimate" in verdict.message
    assert ("`im2col`" in verdict.message) == (share < 1)


def test_a_near_miss_is_measured_again_and_the_best_counts(course, judge_speed):
    assert judge_speed(ScriptedKit(course, chain(repeat(1.1, 32), repeat(0.9)))).share == 1


def test_one_slow_start_costs_nothing(course, judge_speed):
    assert judge_speed(ScriptedKit(course, chain([100], repeat(0.5)))).share == 1


def test_an_endless_loop_is_not_given_a_slowest_layer(course, judge_speed):
    verdict = judge_speed(ScriptedKit(course, repeat(np.inf)))
    assert verdict.timed_out
    assert "is over" in verdict.message
    assert "endless loop" in verdict.message


def test_the_kit_wants_right_answers_first(course, judge_speed, judge_training):
    speed = judge_speed(ScriptedKit(course, repeat(0.5), failing=["cnn_loss_and_grads"]))
    training = judge_training(ScriptedKit(course, repeat(0.5), failing=["cnn_logits"]))
    assert (speed.share, training.share) == (0, 0)
    assert "Fix `cnn_loss_and_grads` first" in speed.message
    assert "Fix `cnn_logits` first" in training.message


def test_training_past_two_epochs_at_the_budget_is_stopped(course, judge_training):
    verdict = judge_training(ScriptedKit(course, repeat(2.1)))
    assert (verdict.share, verdict.timed_out) == (0, True)
    assert "fewer epochs" in verdict.message


def test_the_kit_scores_with_the_learners_logits_and_sends_no_test_label(course, judge_training):
    kit = ScriptedKit(course, repeat(1.9))
    assert judge_training(kit).share == 1
    scored = [args for function, args in kit.calls if function == "cnn_logits"]
    assert sum(len(images) for _, images in scored) == 10_000
    training_labels = kit.unit.load_mnist("train")[1]
    for _, args in kit.calls:
        for labels in (a for a in args if isinstance(a, np.ndarray) and a.dtype.kind == "i"):
            renumbering = set(zip(training_labels, labels, strict=False))
            assert len(renumbering) == len(set(labels)) == 10
