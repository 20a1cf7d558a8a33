"""The first choice of every setting, and each other choice by itself."""

from typing import Any

import playground
from recorded import key, write

FRAMES = 26
CHOICES: dict[str, dict[Any, str]] = {
    "data": {"rings": "Rings", "corners": "Corners", "moons": "Moons", "spirals": "Spirals"},
    "activation": {
        "tanh": "Tanh",
        "relu": "ReLU",
        "leaky_relu": "Leaky ReLU",
        "sigmoid": "Sigmoid",
    },
    "start": {
        "uniform": "Uniform",
        "zeros": "All zero",
        "gaussian_init": "Gaussian",
        "xavier_init": "Xavier",
        "he_init": "He",
    },
    "optimiser": {"adam_step": "Adam", "momentum_step": "Momentum", "gradient_step": "Plain"},
    "rate": {0.01: "0.01", 0.001: "0.001", 0.1: "0.1", 1: "1"},
    "dropout": {0: "None", 0.2: "0.2", 0.5: "0.5"},
}


def record(work: Any) -> None:
    first = {name: next(iter(choices)) for name, choices in CHOICES.items()}
    runs = [first | {name: each} for name, choices in CHOICES.items() for each in [*choices][1:]]
    replies = {
        key("frame", *settings.values(), number): playground.frame(work, number=number, **settings)
        for settings in (first, *runs)
        for number in range(FRAMES)
    }
    points = {}
    for data in CHOICES["data"]:
        places, labels = playground.points(data)
        points[data] = list(zip(*(places / playground.REACH).round(3).T, labels, strict=True))
    choices = {name: list(each.items()) for name, each in CHOICES.items()}
    write(work, "playground", replies, points=points, choices=choices, sizes=playground.SIZES)
