"""The explorers' Python, outside a browser."""

import base64
import importlib
import io
from types import SimpleNamespace

import numpy as np
import pytest

from gradkit.content import public_check, solution_module
from gradkit.site.recordings import SolvedWork, recordings
from gradkit.support import layout
from gradkit.trial import Reply

TURN = np.linspace(0, 2 * np.pi, 30)
DRAWN = {
    0: [np.column_stack([50 + 20 * np.cos(TURN), 50 + 32 * np.sin(TURN)])],
    1: [[(52, 15), (48, 85)]],
    2: [[(28, 32), (45, 18), (66, 26), (62, 48), (28, 80), (76, 80)]],
    4: [[(35, 15), (25, 55), (75, 55)], [(63, 18), (60, 88)]],
    7: [[(25, 25), (72, 22), (42, 85)]],
}


@pytest.fixture
def explorer(course, monkeypatch):
    monkeypatch.syspath_prepend(course.root / layout.EXPLORERS)
    return importlib.import_module


@pytest.fixture(scope="module")
def work(course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    for name, data in recordings(course, {"digit"}).items():
        (folder / name).write_bytes(data)
    return SolvedWork(course, folder)


@pytest.mark.parametrize("digit", DRAWN)
def test_a_drawing_is_prepared_as_mnist_was_wherever_it_lies(explorer, work, digit):
    for scale, shift in [(1, 0), (0.3, 5), (0.4, 58)]:
        strokes = [np.array(stroke) * scale + shift for stroke in DRAWN[digit]]
        shown = explorer("digit").read(work, drawing=strokes, is_strokes=True)["shown"]
        inked = np.argwhere(shown["image"] > 0.25)
        assert np.ptp(inked, axis=0).max() + 1 == 20
        centre = np.average(inked, axis=0, weights=shown["image"][shown["image"] > 0.25])
        assert centre == pytest.approx([14, 14], abs=0.55)
        assert shown["chances"].argmax() == digit


def test_a_dot_and_a_long_scribble_are_images_too(explorer):
    scribble = np.random.default_rng(0).uniform(0, 100, (5000, 2))
    for strokes in ([[(3, 3)]], [[(3, 3), (3, 3)]], [scribble]):
        image = explorer("handwriting").as_mnist(strokes)
        assert image.shape == (28, 28) and image.min() == 0 and image.max() == 1


def test_an_array_in_a_file_of_another_kind_is_refused(explorer, work):
    for save in (np.save, np.savez):
        save(file := io.BytesIO(), np.ones(3))
        assert "does not hold" in explorer("digit").fault_in(
            work, base64.b64encode(file.getvalue())
        )


def test_kept_weights_name_the_digits_rightly_though_the_trial_renames_them(
    course, work, monkeypatch
):
    trial = public_check(course, "public.cnn_training:judge_training")
    unit, trained = (
        solution_module(course, "unit11_mnist_cnn"),
        np.load(work.file("cnn-weights.npz")),
    )
    names = np.roll(np.arange(10), 3)
    renamed = dict(trained) | {
        key: trained[key][..., names.argsort()] for key in ("fc2_w", "fc2_b")
    }
    training = SimpleNamespace(
        start=renamed,
        names=names,
        cap=9,
        step_cap=9,
        rehearse=lambda: (SimpleNamespace(profile={}), False),
        run=lambda *_: Reply(renamed, 1),
    )
    monkeypatch.setitem(trial.__globals__, "_Training", lambda session: training)
    session = SimpleNamespace(
        root=course.root,
        has_reference=True,
        progress=lambda steps, label: steps,
        reference=lambda name, *values: Reply(unit.cnn_logits(*values), 0),
    )
    images, labels = unit.load_mnist("test", 200)
    assert np.mean(unit.cnn_logits(trial(session).kept, images).argmax(axis=1) == labels) > 0.95
