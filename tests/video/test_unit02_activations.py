import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

neurons = solutions("unit01_neurons")
activations = solutions("unit02_activations")


def test_numbers_come_from_the_course():
    scene = rehearsal("unit02_activations").scene
    probed = [
        neurons.sigmoid_grad(np.array([-3.0, 0, 3])),
        activations.tanh_grad(np.array([0, 2.5])),
        activations.relu_grad(np.array([2.5])),
        activations.leaky_relu_grad(np.array([-2.0]), scene.leak),
        activations.softplus_grad(np.array([-2.0, 2])),
        activations.selu_grad(np.array([2.0, -1])),
    ]
    steepest = [probed[0].max(), probed[2].max()]
    alive, dead, revived = (scene.sums + bias for bias in scene.biases)
    layers = [activations.relu_grad(z) for z in (alive, dead)]
    layers += [activations.leaky_relu_grad(z, scene.leak) for z in (dead, revived)]
    z, g = scene.logits, scene.dout
    dz, p = activations.softmax_backward(g[None], z[None])[0], activations.softmax(z)
    assert_numbers(
        scene,
        *({"slope": slope} for slope in np.concatenate(probed)),
        *({"factor": s, "gradient": s ** np.arange(scene.depth)[::-1]} for s in steepest),
        *({"mean slope": slopes.mean()} for slopes in layers),
        {"mean": 0, "variance": 1},  # before SELU and after it
        *(
            {"z": each, "exp": np.exp(each), "p": activations.softmax(each)}
            for each in (z, z - z.max(), z / 4, scene.raised)
        ),
        {"total": 1, "dout": g, "centred": dz / p, "dz": dz, "dz total": 0},
    )
    assert not layers[1].any(), "the caption says that the neuron is dead"
