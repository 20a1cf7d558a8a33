# CANARY-CHECKS
from gradkit.authoring import Exercise, call

triple = Exercise("triple", section="Scaling", hints=["Multiply."])
triple.idea("a vector")(lambda rng: call(rng.normal(size=3)))
triple.idea("a matrix")(lambda rng: call(rng.normal(size=(3, 3))))


@triple.mistake("triple-cubes", "It cubes", "Cubing multiplies a number by itself.")
def cubes(x):
    return x**3


@triple.variant
def by_adding(x):
    return x + x + x


negate = Exercise("negate", section="Scaling", hints=["Subtract from zero."])
negate.idea("images")(lambda rng: call(rng.normal(size=(2, 4, 4))))
