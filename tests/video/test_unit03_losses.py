import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

losses = solutions("unit03_losses")
sigmoid = solutions("unit01_neurons").sigmoid
softmax = solutions("unit02_activations").softmax


def fitted_lines(scene):
    def loss(loss_of, beta, stock):
        return {"loss": loss_of(beta * scene.market, stock)}

    def best(loss_of, stock):
        return min(scene.betas, key=lambda beta: loss(loss_of, beta, stock)["loss"])

    squared, absolute, spoilt = losses.squared_error, losses.absolute_error, scene.spoilt
    clean, dragged, robust = (
        best(squared, scene.stock),
        best(squared, spoilt),
        best(absolute, spoilt),
    )
    assert abs(robust - clean) < abs(dragged - clean) / 4, "the caption says that the line returns"
    return [
        *(loss(squared, beta, scene.stock) for beta in (scene.betas[0], clean)),
        *(loss(squared, beta, spoilt) for beta in (clean, dragged)),
        *(loss(absolute, beta, spoilt) for beta in (dragged, robust)),
    ]


def test_numbers_come_from_the_course():
    scene = rehearsal("unit03_losses").scene
    states, y, labels = fitted_lines(scene), scene.defaulted, np.array([scene.label])
    for p in (*scene.guesses, y.mean()):
        states.append({"p": p, "likelihood": np.prod(np.where(y, p, 1 - p))})
    target = losses.one_hot(labels, len(scene.probs))
    states += [
        {"bce": losses.binary_cross_entropy(np.full(len(y), y.mean()), y), "target": target},
        {"labels": scene.digits, "one-hot": losses.one_hot(scene.digits, scene.classes)},
    ]
    for probs in (scene.probs, softmax(0 * scene.probs), scene.mistaken):
        states.append({"probs": probs, "cross-entropy": losses.cross_entropy(probs[None], target)})

    def judged(z):
        return losses.softmax_cross_entropy(z, labels)

    descend, start = solutions("unit05_optimisation").gradient_descent, scene.logits[None]
    for z in (start, descend(lambda z: judged(z)[1], start, scene.lr, scene.steps)):
        states.append({"z": z, "softmax": softmax(z), "fused": judged(z)[0], "dz": judged(z)[1]})
    for z in scene.head_logits:
        states.append({"regression": z[:1], "binary": sigmoid(z[:1])})
        states.append({"multi-label": sigmoid(z), "multi-class": softmax(z)})
    assert_numbers(scene, *states)
