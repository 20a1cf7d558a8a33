import numpy as np

from overfitting_experiments import noisy_wave, sparse_fit
from tests.video.lectures import assert_numbers, rehearsal, solutions

course = solutions("unit07_regularisation")
squared_error = solutions("unit03_losses").squared_error


def test_numbers_come_from_the_course():
    scene = rehearsal("unit07_regularisation").scene
    sets, states = noisy_wave(*scene.points), []
    for degree in scene.degrees:
        model = np.polynomial.Polynomial.fit(*sets[0], degree)
        states.append({"degree": degree, "error": [squared_error(model(x), y) for x, y in sets]})
    rigid, good, wild = (np.array(state["error"]) for state in states)
    assert (good < rigid).all() and wild[0] < good[0] and wild[1] > good[1], "as the captions say"

    for p in (0, scene.drop_prob, scene.usual_drop_prob):
        survivor = course.dropout_mask((100,), p, np.random.default_rng(0)).max()
        states.append({"drop rate": p, "keep rate": 1 - p, "survivor": survivor, "mean": 1})
    for training in (False, True):
        rng = np.random.default_rng(scene.seed)
        out, mask = course.dropout_forward(scene.x, scene.drop_prob, rng, training)
        states.append({"x": scene.x, "mask": mask, "out": out})
    states.append({"dout": scene.dout, "dx": course.dropout_backward(scene.dout, mask)})
    states.append({"mean": 1 - scene.drop_prob})  # before the survivors are rescaled
    for gradient in (course.l2_grad, course.l1_grad):
        states += [{"pull": gradient(w, scene.lam)} for w in (scene.w, scene.small_w)]

    validation = scene.training.curves[:, 1]
    best, stopped = course.early_stopping(
        lambda done: done + 1, lambda done: validation[done - 1], 0, scene.patience, scene.epochs
    )
    states += [
        {"best": validation[0], "waited": 0},
        {"best": validation[best - 1], "waited": stopped - best, "kept": best},
    ]
    assert_numbers(scene, *states)
    assert stopped < scene.epochs and validation[-1] > 1.1 * validation[best - 1], "it turns round"


def test_l1_closes_most_useless_weights_as_its_caption_says():
    scene = rehearsal("unit07_regularisation").scene
    fit = sparse_fit(course.l1_grad, scene.l1_lam, scene.signals, scene.truth)
    assert np.mean(abs(fit[len(scene.truth) :]) < 0.01) > 0.75
