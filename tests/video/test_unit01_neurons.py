import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

neurons = solutions("unit01_neurons")


def test_numbers_come_from_the_course():
    scene = rehearsal("unit01_neurons").scene
    fired = neurons.perceptron(scene.applicants, scene.w, scene.b)
    zs = np.array([scene.probe, -scene.probe, scene.far, -scene.far, 0])
    risks = neurons.logistic_regression(scene.borrowers, scene.risk_w, scene.risk_b)
    points, outer = neurons.make_rings(scene.ring_points)
    one = np.mean(neurons.perceptron(points, np.array([1, 0]), scene.line_bias) == outer)
    w1 = scene.hidden_weight * np.array([np.cos(scene.angles), np.sin(scene.angles)])
    hidden = neurons.sigmoid(points @ w1 + scene.hidden_bias)
    three = np.mean(neurons.perceptron(hidden, np.ones(3), -scene.cut) == outer)
    first_w, first_b, second_w, second_b = scene.tiny_layers
    w, b = neurons.collapse_layers(*np.reshape(scene.tiny_layers, (4, 1, 1)))
    assert_numbers(
        scene,
        {"w": scene.w, "b": scene.b, "one neuron": one, "three neurons": three},
        {"tiny w": [first_w, second_w, w.item()], "tiny b": [first_b, second_b, b.item()]},
        *({"x": x, "z": x @ scene.w + scene.b} for x in scene.applicants),
        *({"fired": each} for each in fired),
        *({"a": each} for each in [0, 1]),  # the step, before it melts
        *({"probe": z, "a": neurons.sigmoid(z), "slope": neurons.sigmoid_grad(z)} for z in zs),
        *({"risk": risk} for risk in risks),
    )
    assert fired.tolist() == [0, 1], "the captions refuse the first applicant, and not the second"
    assert one < 0.75 < 1 == three, "the captions say that only the plane parts the rings"
