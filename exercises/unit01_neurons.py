# %% [markdown]
# # Unit 1: Neurons
#
# A neuron weighs some evidence and gives a verdict. In this unit you build one, turn its verdict
# into a probability, and use it to estimate the risk that a borrower defaults. Then you meet a
# problem that no single neuron can solve, and see why a few of them together can.

# %%
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lab_tools import ACTIVATION, GRADIENT, LOSS, SERIES, WEIGHT, panels, show
from unit00_arrays import weighted_sums

# %% [markdown]
# ## The perceptron
#
# A loan officer asks three yes-or-no questions. Has the applicant a steady income? Is there
# collateral? Have they missed payments before? The answers do not count equally, so she gives each
# a *weight*, adds up the points, and approves the loan if the total reaches a threshold.
#
# With answers $x_j$ and weights $w_j$, she approves when $\sum_j x_j w_j \ge \text{threshold}$.
# Move the threshold to the left, and call its negative the *bias* $b$:
#
# $$z = x \cdot w + b, \qquad
#   \text{output} = \begin{cases} 1 & z \ge 0 \\ 0 & z < 0. \end{cases}$$
#
# This is the *perceptron*, and we say that it *fires* when its output is 1. A weight says how much
# an input matters, and in which direction. The bias says how easily the neuron fires.
#
# **Worked example.** Take $w = (3, 2, -2)$ and a threshold of 3, so $b = -3$. An applicant with an
# income, no collateral and missed payments is $x = (1, 0, 1)$. Then $z = 3 + 0 - 2 - 3 = -2$, and
# the loan is refused. With collateral, $z = 0$: just enough.
#
# Your function decides for many applicants at once, so $z$ is an array. Python's `if` takes one
# decision, and stops with "the truth value of an array is ambiguous" when it is handed several.
# A comparison of the whole array, on the other hand, gives a True or a False for every entry.


# %%
def perceptron(x: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    """For each sample, 1 if x . w + b >= 0 and otherwise 0. A sum of exactly 0 fires.

    x: shape (N, D). w: shape (D,). b: a number. Returns shape (N,).

    >>> perceptron(np.array([[1, 0, 1], [1, 1, 1]]), np.array([3, 2, -2]), -3)
    array([0, 1])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def lab_loan_decision(quick: bool = False) -> None:
    """The loan officer's decision for all eight possible applicants."""
    applicants = np.array(list(np.ndindex(2, 2, 2)))
    weights, threshold = np.array([3, 2, -2]), 3
    approved = perceptron(applicants, weights, -threshold) == 1
    points = weighted_sums(applicants, weights)

    facts = np.array(["income", "collateral", "missed payments"])
    names = [" + ".join(facts[answers == 1]) or "none of the three" for answers in applicants]
    axes = panels(size=5.5)
    bars = axes.barh(names, points, color=np.where(approved, SERIES[0], LOSS))
    axes.axvline(threshold, color="black", linestyle="--", zorder=1)
    verdicts = np.where(approved, "approve", "refuse")
    axes.bar_label(bars, verdicts, padding=6, bbox={"color": "white", "pad": 1})
    axes.set(xlim=(-4, 7), xlabel="points (dashed: the threshold)", title="Three weighted inputs")


if __name__ == "__main__":
    show(lab_loan_decision)

# %% [markdown]
# Three applicants reach the line, and all three have an income: with these weights nothing makes up
# for lacking one. Lower the threshold to 2, and collateral alone is enough. The same neuron with
# other numbers is another lending policy. *Learning* means finding those numbers from data.
#
# ## The sigmoid
#
# To learn, we will nudge a weight and see whether the output improves. The perceptron gives no such
# signal: its output stays put, and then jumps. So we replace the step by a smooth S-shaped curve,
# the *sigmoid*. A function applied to $z$ in this way is an *activation*, and we write
# $a = \sigma(z)$ for its output.
#
# The formula comes from odds. A probability $p$ lies between 0 and 1, its odds $p / (1 - p)$
# between 0 and infinity, and the logarithm of the odds can be any number, just as $z$ can. Set
# $z = \ln \frac{p}{1 - p}$ and solve for $p$:
#
# $$\sigma(z) = \frac{1}{1 + e^{-z}} = \frac{e^{z}}{1 + e^{z}}.$$
#
# **Worked example.** $\sigma(0) = 1/2$: even odds. $\sigma(2) = 1 / (1 + 0.1353) = 0.8808$, and
# $\sigma(-2) = 0.1192$. In general $\sigma(-z) = 1 - \sigma(z)$.
#
# The two forms are equal on paper, but not in a computer, where $e^z$ *overflows* to `inf` above
# $z \approx 709$. At $z = 1000$ the second form is `inf / inf`, which is `nan`, "not a number", and
# spoils everything computed from it. At $z = -1000$ the first is `1 / inf`, which is 0: right,
# though NumPy may warn of it. So the first form is all you need.
#
# To be rid of the warning too, use for each entry the form whose exponent is not positive.
# `np.where(condition, a, b)` chooses entry by entry, but it first computes all of `a` and all of
# `b`. So write both in terms of $e^{-|z|}$, which cannot overflow.


# %%
def sigmoid(z: np.ndarray) -> np.ndarray:
    """The sigmoid 1 / (1 + e^-z) of every entry.

    z: floats of any shape. Returns the same shape.
    The values must be right for z from -1000 to 1000. An overflow warning costs nothing.

    >>> sigmoid(np.array([-2., 0., 2.])).round(4)
    array([0.1192, 0.5   , 0.8808])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## The sigmoid's gradient
#
# If $z$ rises a little, by how much does the output rise? That slope is the signal that learning
# will use. Write $\sigma(z) = (1 + e^{-z})^{-1}$ and apply the chain rule. The outer power gives a
# minus sign, the inner $e^{-z}$ gives another, and they cancel:
#
# $$\sigma'(z) = \frac{e^{-z}}{(1 + e^{-z})^2}
#   = \frac{1}{1 + e^{-z}} \cdot \frac{e^{-z}}{1 + e^{-z}}
#   = \sigma(z)\,\bigl(1 - \sigma(z)\bigr).$$
#
# **Worked example.** $\sigma'(2) = 0.8808 \times 0.1192 = 0.1050$. You can check any derivative
# with a small step to each side: $(\sigma(2.01) - \sigma(1.99)) / 0.02 = 0.1050$.
#
# Books often shorten the result to $a(1 - a)$, and some code takes the activation $a$ as its
# argument. **In this course every `..._grad` function takes $z$, the value before the activation.**


# %%
def sigmoid_grad(z: np.ndarray) -> np.ndarray:
    """The slope of the sigmoid at every entry: sigma(z) times (1 - sigma(z)).

    z: floats of any shape, the values *before* the sigmoid. Returns the same shape.
    The values must be right for z from -50 to 50.
    Use a formula: finite differences earn at most half of the points.

    >>> sigmoid_grad(np.array([-2., 0., 2.])).round(4)
    array([0.105, 0.25 , 0.105])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def lab_sigmoid(quick: bool = False) -> None:
    """The step, the sigmoid that smooths it, and the sigmoid's slope."""
    grid = np.linspace(-8, 8, 401)
    left, right = panels(2)
    left.plot(grid, perceptron(grid[:, None], np.ones(1), 0), "--", color="grey", label="step")
    left.plot(grid, sigmoid(grid), color=ACTIVATION, linewidth=2.5, label="sigmoid")
    left.set(xlabel="z", title="Output")
    left.legend()
    measured = (sigmoid(grid + 0.01) - sigmoid(grid - 0.01)) / 0.02
    right.plot(grid, sigmoid_grad(grid), color=GRADIENT, linewidth=2.5, label="sigmoid_grad")
    right.plot(grid[::20], measured[::20], "k.", label="small steps")
    right.set(xlabel="z", title="Slope")
    right.legend()


if __name__ == "__main__":
    show(lab_sigmoid)

# %% [markdown]
# The dots should lie on your curve. The slope peaks at 0.25, where the neuron is undecided, and is
# nearly 0 beyond $\pm 5$, where we say that it is *saturated*. Unit 2 shows the trouble that this
# causes.
#
# ## Logistic regression
#
# A bank wants more than a yes or a no: to price a loan it needs the *probability* of default. A
# neuron with a sigmoid gives one, and is the model that statisticians call logistic regression:
#
# $$p = \sigma(x \cdot w + b), \qquad \text{that is,} \qquad \ln\frac{p}{1 - p} = x \cdot w + b.$$
#
# The second form explains the weights. One more unit of feature $j$ adds $w_j$ to the log-odds, so
# it multiplies the odds by $e^{w_j}$.
#
# **Worked example.** Let the features be debt as a share of income, and years in the current job,
# with $w = (6, -0.3)$ and $b = -2.5$. For $x = (0.5, 5)$ we get $z = 3 - 1.5 - 2.5 = -1$, and a
# default probability of $\sigma(-1) = 0.27$. Each further year in the job multiplies the odds by
# $e^{-0.3} = 0.74$.


# %%
def logistic_regression(x: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    """For each sample, the probability sigma(x . w + b) that it belongs to class 1.

    x: shape (N, D). w: shape (D,). b: a number. Returns shape (N,).

    >>> logistic_regression(np.array([[0.5, 5.]]), np.array([6., -0.3]), -2.5).round(4)
    array([0.2689])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# The next labs need fitted weights. `fit_neuron` finds them by nudging each weight, again and
# again, in the direction that shrinks the errors. Take it on trust for now: units 3 to 5 derive it.


# %%
def fit_neuron(x: np.ndarray, targets: np.ndarray, steps: int = 500) -> tuple[np.ndarray, float]:
    """The weights and bias of a logistic regression for targets that are 0 or 1."""
    centre, spread = x.mean(axis=0), x.std(axis=0)
    standard = (x - centre) / spread  # one step size then suits every feature
    weights, bias = np.zeros(x.shape[1]), 0.0
    for _ in range(steps):
        errors = logistic_regression(standard, weights, bias) - targets
        weights -= errors @ standard / len(x)
        bias -= errors.mean()
    return weights / spread, bias - centre @ (weights / spread)


def draw_contours(axes: Any, points: np.ndarray, output: Callable, levels: list[float]) -> Any:
    """Draw the curves along which `output` takes these levels, across the area of the points."""
    across, up = np.meshgrid(*np.linspace(points.min(axis=0), points.max(axis=0), 80).T)
    heights = output(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
    return axes.contour(across, up, heights, levels=levels, colors="black")


def lab_default_risk(quick: bool = False) -> None:
    """Fit default risk on generated borrowers. No real person or loan is in the data."""
    rng = np.random.default_rng(1)
    borrowers = rng.uniform([0, 0], [0.9, 15], size=(1000, 2))
    true_risk = logistic_regression(borrowers, np.array([6, -0.3]), -2.5)
    defaulted = rng.random(len(borrowers)) < true_risk
    weights, bias = fit_neuron(borrowers, defaulted)
    risk_of = partial(logistic_regression, w=weights, b=bias)
    risk = risk_of(borrowers)
    print(f"Fitted w = {weights.round(2)}, b = {bias:.2f}. The data came from [6, -0.3] and -2.5.")

    left, right = panels(2)
    left.scatter(*borrowers[~defaulted].T, s=6, alpha=0.6, label="repaid")
    left.scatter(*borrowers[defaulted].T, s=12, color=LOSS, marker="x", lw=0.8, label="defaulted")
    lines = draw_contours(left, borrowers, risk_of, [0.1, 0.5, 0.8])
    for label in left.clabel(lines, fmt=lambda level: f"{level:.0%}"):
        label.set_bbox({"color": "white", "pad": 1})
    left.set(xlabel="debt / income", ylabel="years in job", title="Generated borrowers")
    left.legend(loc="upper left", framealpha=1)
    tenths = np.argsort(risk).reshape(10, -1)
    right.plot([0, 1], [0, 1], "--", color="grey")
    right.plot(risk[tenths].mean(axis=1), defaulted[tenths].mean(axis=1), "o")
    right.set(xlabel="predicted risk", ylabel="share that defaulted", title="Ten groups, by risk")


if __name__ == "__main__":
    show(lab_default_risk)

# %% [markdown]
# The borrowers are generated, so we know the true weights, and the fit comes close to them. Risk
# rises towards the lower right: much debt and a new job. On the right, each group defaults about as
# often as predicted, so the outputs really are probabilities. Notice that the lines of equal risk
# are straight.
#
# ## Where one neuron fails
#
# They have to be. A neuron sees its input only through $z$, and changes its mind where
# $x \cdot w + b = 0$. That is a line for two features, a plane for three, and in general a
# *hyperplane*. The weights turn it and the bias shifts it, but nothing bends it. Many questions are
# not like that: a firm may be healthy when its stock and its cash are both moderate, and in trouble
# when either is far too high *or* far too low.


# %%
def make_rings(count: int = 400) -> tuple[np.ndarray, np.ndarray]:
    """Generated points (count, 2) on two rings, and whether each lies on the outer one."""
    rng = np.random.default_rng(0)
    outer = np.arange(count) % 2 == 1
    radius = np.where(outer, 2.0, 0.6) + rng.normal(0, 0.12, count)
    angle = rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), outer


def lab_rings(quick: bool = False) -> None:
    """One neuron tries to tell two rings apart."""
    points, outer = make_rings()
    weights, bias = fit_neuron(points, outer)
    share_right = np.mean(perceptron(points, weights, bias) == outer)

    axes = panels(size=4.2)
    axes.scatter(*points.T, s=10, c=np.where(outer, LOSS, SERIES[0]))
    draw_contours(axes, points, lambda grid: weighted_sums(grid, weights), [-bias])
    axes.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    axes.set_title(f"One neuron: {share_right:.0%} right")


if __name__ == "__main__":
    show(lab_rings)

# %% [markdown]
# The fitted line does little better than tossing a coin. More data or longer training would not
# help, since no straight line has one ring on each side.
#
# ## Layers, and why they need an activation
#
# So use several neurons. A *layer* of $H$ neurons reads the same $D$ inputs. Put each neuron's
# weights in one column of a matrix $W$ of shape `(D, H)`, and their biases in a vector $b$ of shape
# `(H,)`. Then $xW + b$, of shape `(N, H)`, holds every neuron's $z$ for every sample. A second
# layer can take the first one's outputs as its inputs, and the first is then called *hidden*.
#
# Is stacking enough? Try it with one neuron per layer and no activation. If the first layer gives
# $h = 2x + 1$ and the second $3h - 4$, the result is $3(2x + 1) - 4 = 6x - 1$: one neuron again.
# The new weight is the product of the old ones, and the first bias has passed through the second
# weight on its way out. The same happens with matrices, where the order of a product matters. Work
# out the general case on paper, starting from
#
# $$(x W_1 + b_1)\, W_2 + b_2.$$


# %%
def collapse_layers(
    w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The one layer that does the same as two layers with no activation between them.

    w1: shape (D, H). b1: (H,). w2: (H, K). b2: (K,).
    Returns (w, b), of shapes (D, K) and (K,), such that x w + b = (x w1 + b1) w2 + b2 for every x.

    >>> collapse_layers(np.array([[2.]]), np.array([1.]), np.array([[3.]]), np.array([-4.]))
    (array([[6.]]), array([-1.]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# **Written question (collapse_proof), marked by staff.** Prove that a network of any number of
# layers, with no activation between them, computes $xW + b$ for a single matrix $W$ and vector $b$.
# Give $W$ and $b$ for two layers, with their shapes, and then extend the argument. What follows for
# the rings?

# %% [markdown]
# **Your answer (collapse_proof):**
#
# YOUR ANSWER HERE

# %% [markdown]
# ## Lifting the data
#
# With a sigmoid between the layers, they no longer collapse. The hidden layer then gives each point
# new coordinates, one per neuron, and the last neuron draws its hyperplane in *that* space.
#
# Three hidden neurons are enough for the rings. Place their three lines in a triangle around the
# inner ring, each neuron firing on the outward side. An inner point excites none of them, and lands
# near $(0, 0, 0)$. An outer point excites at least one, and lands far from that corner.


# %%
def lab_lift(quick: bool = False) -> None:
    """Three hidden neurons lift the rings into 3-D, where a plane separates them."""
    points, outer = make_rings()
    angles = np.radians([90, 210, 330])
    directions = np.column_stack([np.cos(angles), np.sin(angles)])

    def lift(inputs: np.ndarray) -> np.ndarray:
        return np.column_stack([logistic_regression(inputs, 3 * d, -3.3) for d in directions])

    lifted = lift(points)
    cut = 0.6  # the last neuron fires where the three activations add up to this much
    share_right = np.mean(perceptron(lifted, np.ones(3), -cut) == outer)

    colours = np.where(outer, LOSS, SERIES[0])
    flat, placeholder = panels(2, size=4.2)
    flat.scatter(*points.T, s=10, c=colours)
    for dx, dy in directions:
        flat.axline((1.1 * dx, 1.1 * dy), (1.1 * dx - dy, 1.1 * dy + dx), color=WEIGHT)
    draw_contours(flat, points, lambda grid: lift(grid).sum(axis=1), [cut])
    flat.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    flat.set_title(f"Three hidden neurons: {share_right:.0%} right")

    placeholder.remove()
    space = flat.figure.add_subplot(placeholder.get_subplotspec(), projection="3d")
    space.scatter(*lifted.T, s=8, c=colours, depthshade=False)
    space.plot_trisurf(*(cut * np.eye(3)), color="grey", alpha=0.35)
    space.view_init(elev=12, azim=-50)
    space.set_box_aspect(None, zoom=0.95)
    space.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], zticks=[0, 0.5, 1])
    space.set(xlabel="$a_1$", ylabel="$a_2$", zlabel="$a_3$", title="The same points, lifted")


if __name__ == "__main__":
    show(lab_lift)

# %% [markdown]
# On the right, a flat plane cuts off the corner that holds the inner ring. On the left, the orange
# lines are the hidden neurons, and the black curve is that same plane seen in the original
# coordinates: a closed boundary, made from straight parts. This is the idea of deep learning. Each
# layer redescribes the data, until the last one has an easy job. Here we chose the hidden weights
# ourselves, and from unit 4 on the network will find them.
