"""What the checks of random functions share: error margins, and misuses of the generator."""

import math

from gradkit.authoring import Mistake, Near

# A normal statistic strays this far with probability 8e-11, so even a hundred of them in one
# exercise stay far below one false alarm in a million.
SIGMAS = 6.5


def near(target: float, standard_error: float) -> Near:
    return Near(target, SIGMAS * standard_error)


def near_share(share: float, count: int) -> Near:
    return near(share, math.sqrt(share * (1 - share) / count))


def two_draws(same: bool) -> dict[str, bool]:
    return {"the two calls give the same array": same}


IGNORES_RNG = Mistake(
    "random-ignores-rng",
    "The random numbers do not come from rng",
    "Functions such as `np.random.rand`, or a new generator of your own, know nothing of the "
    "caller's seed, so an experiment cannot be repeated. Call the methods of the rng that you are "
    "given.",
)
RESEEDS = Mistake(
    "random-same-every-call",
    "Every call gives the same random numbers",
    "A fixed seed inside the function restarts the sequence each time. Seeding is the caller's "
    "job, done once; the rng that you are given then supplies new numbers on every call.",
)
