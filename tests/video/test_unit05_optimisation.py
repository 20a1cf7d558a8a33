import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

descent = solutions("unit05_optimisation")


def race(scene):
    """Each optimiser's weights after every step."""
    c, beta = scene.curvature, scene.beta
    plain, heavy, adam = ([scene.start] for _ in range(3))
    u, m, v = np.zeros((3, 2))
    for t in range(1, scene.race_steps + 1):
        plain.append(descent.gradient_descent(lambda w: c * w, scene.start, scene.race_lr, t))
        w, u = descent.momentum_step(heavy[-1], c * heavy[-1], u, scene.race_lr, beta)
        heavy.append(w)
        w, m, v = descent.adam_step(adam[-1], c * adam[-1], m, v, t, scene.adam_lr, beta, 0.999, 0)
        adam.append(w)
    return plain, heavy, adam


def test_numbers_come_from_the_course():
    scene = rehearsal("unit05_optimisation").scene

    def after(lr, steps):
        return descent.gradient_descent(lambda w: 2 * w, scene.first_w, lr, steps)

    def loss(w):
        return w**2 @ scene.curvature / 2

    ws = [after(scene.lr, steps) for steps in (0, 1, 2, 3, scene.bowl_steps)]
    ends = [after(lr, scene.bowl_steps) ** 2 for lr in scene.rates]
    plain, heavy, adam = race(scene)
    schedule = scene.factor, scene.every
    assert_numbers(
        scene,
        *({"w": w, "g": 2 * w} for w in ws),
        *({"lr": lr} for lr in scene.rates),
        *({"bowl loss": each} for each in (scene.first_w**2, *ends)),
        *({"gradient descent": loss(plain[t]), "Adam": loss(adam[t])} for t in (0, -1)),
        *({"momentum": loss(heavy[t])} for t in (0, 2, 3, -1)),
        {"gradient": abs(scene.curvature * scene.start), "step": abs(adam[1] - adam[0])},
        {"m": 1 - scene.beta1 ** np.arange(1, scene.warm_up + 1)},
        {"m": np.ones(scene.warm_up)},
        *(
            {"rate": descent.step_decay(scene.noisy_lr, e, *schedule)}
            for e in (0, scene.epochs - 1)
        ),
    )
    assert ends[1] < ends[0] < scene.first_w**2 < ends[2], "the rates crawl, arrive and overshoot"
    assert loss(plain[-1]) > 10 * max(loss(heavy[-1]), loss(adam[-1])), "plain descent trails"
