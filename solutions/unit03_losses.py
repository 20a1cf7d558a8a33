# %% [markdown]
# # Unit 3: Losses
#
# To improve a network we must first say how bad it is, in one number: the *loss* $L$. Training does
# nothing but push that number down, so the loss is the whole of our instructions to the network.
# This unit builds the usual losses, and shows that they come from one principle: choose the weights
# under which the observed data are most likely.
#
# Every loss here is **added up within a sample, and averaged over the $N$ samples**. A batch twice
# as large then has a loss, and a gradient, of the same size.

# %%
import numpy as np

from lab_tools import GRADIENT, LOSS, panels, show
from unit00_arrays import pick_by_label
from unit01_neurons import sigmoid, sigmoid_grad
from unit02_activations import softmax

# %% [markdown]
# ## One-hot targets
#
# Number three sectors 0, 1 and 2, and arithmetic will believe that sector 1 lies halfway between
# the other two. Labels are names, not amounts. So we give each class a column of its own, and write
# a label as a row with a 1 in that column and 0 elsewhere, like dummy variables in a regression.
# Such a *one-hot* row is also the probability distribution of someone who knows the answer, so it
# can be compared with a row from softmax.
#
# **Worked example.** The six digits 4, 3, 2, 6, 9, 0 become a $6 \times 10$ matrix, whose first row
# is $(0, 0, 0, 0, 1, 0, 0, 0, 0, 0)$. It has ten columns although only six classes occur: the width
# belongs to the problem, not to the batch. In code, `labels` are always integers, and `targets`
# have the shape of the predictions.


# %%
def one_hot(labels: np.ndarray, num_classes: int) -> np.ndarray:
    """A row for each label, with 1 in the column that the label names and 0 elsewhere.

    labels: integers from 0 to num_classes - 1, shape (N,). Returns shape (N, num_classes).

    >>> one_hot(np.array([2, 0]), 4)
    array([[0., 0., 1., 0.],
           [1., 0., 0., 0.]], dtype=float32)
    """
    ### BEGIN SOLUTION
    is_label = labels[:, np.newaxis] == np.arange(num_classes)
    return is_label.astype(np.float32)  # exact for 0 and 1, and never widens a float32 network
    ### END SOLUTION


# %% [markdown]
# ## Squared error
#
# To predict an amount, such as a price, penalise the error $e = \hat y - y$ by its square:
#
# $$L = \frac{1}{2N} \sum_{i,k} (\hat y_{ik} - y_{ik})^2, \qquad
#   \frac{\partial L}{\partial \hat y_{ik}} = \frac{\hat y_{ik} - y_{ik}}{N}.$$
#
# Here $i$ runs over the samples, and $k$ over the outputs if there are several. The $\frac12$ is
# there to cancel the 2 from differentiating. Many libraries leave it out.
#
# Why a square? If outcomes scatter normally around the prediction, the density of an error is
# proportional to $\exp(-e^2 / 2)$, in units of the noise. Minus its logarithm is $e^2 / 2$, so the
# least squared error is the greatest likelihood.
#
# **Worked example.** Predictions $(2, 1)$ for targets $(1.5, 4)$ have errors $(0.5, -3)$, so
# $L = (0.25 + 9) / 4 = 2.3125$.


# %%
def squared_error(pred: np.ndarray, targets: np.ndarray) -> float:
    """The sum of all the squared errors, divided by 2N, where N is the number of samples.

    pred, targets: the same shape, (N,) or (N, K). Returns a number.

    >>> squared_error(np.array([2., 1.]), np.array([1.5, 4.]))
    2.3125
    """
    ### BEGIN SOLUTION
    return float(np.sum((pred - targets) ** 2) / (2 * len(pred)))
    ### END SOLUTION


# %% [markdown]
# ## Absolute error
#
# A square makes one error of 10 as costly as a hundred errors of 1, so a single crash or typing
# slip can decide the whole fit. The absolute error charges in proportion, and has no $\frac12$:
#
# $$L = \frac{1}{N} \sum_{i,k} \lvert \hat y_{ik} - y_{ik} \rvert.$$
#
# Its slope is $\pm 1/N$, so every sample pulls equally hard, however far away it is. The pulls
# balance when half the targets lie on each side. The best constant prediction is therefore the
# *median*, whereas under squared error it is the *mean*.
#
# **Worked example.** The errors $(0.5, -3)$ give $L = 3.5 / 2 = 1.75$.


# %%
def absolute_error(pred: np.ndarray, targets: np.ndarray) -> float:
    """The sum of all the absolute errors, divided by the number of samples N.

    pred, targets: the same shape, (N,) or (N, K). Returns a number.

    >>> absolute_error(np.array([2., 1.]), np.array([1.5, 4.]))
    1.75
    """
    ### BEGIN SOLUTION
    return float(np.sum(np.abs(pred - targets)) / len(pred))
    ### END SOLUTION


# %% [markdown]
# ## Huber loss
#
# The absolute error ignores how close we are: it pulls as hard on a tiny error as on a large one,
# so training jitters around the answer. Huber's loss is a square for errors up to a size $\delta$,
# and a straight line beyond. At $\lvert e \rvert = \delta$ the square has height $\delta^2 / 2$ and
# slope $\delta$, and the line must carry on from there with the same height and slope:
#
# $$h(e) = \begin{cases} \frac12 e^2 & \lvert e \rvert \le \delta \\
#   \delta \bigl(\lvert e \rvert - \frac12 \delta\bigr) & \lvert e \rvert > \delta, \end{cases}
#   \qquad L = \frac1N \sum_{i,k} h(e_{ik}).$$
#
# **Worked example.** With $\delta = 1$, the error 0.5 is small and costs 0.125. The error $-3$ is
# large and costs $3 - 0.5 = 2.5$. So $L = 1.3125$. Each error chooses its own branch.


# %%
def huber_loss(pred: np.ndarray, targets: np.ndarray, delta: float = 1.0) -> float:
    """The sum of the costs of all the errors, divided by the number of samples N.

    An error e costs e^2 / 2 if |e| <= delta, and otherwise delta (|e| - delta / 2).
    pred, targets: the same shape, (N,) or (N, K). delta: positive. Returns a number.

    >>> huber_loss(np.array([2., 1.]), np.array([1.5, 4.]))
    1.3125
    """
    ### BEGIN SOLUTION
    sizes = np.abs(pred - targets)
    costs = np.where(sizes <= delta, sizes**2 / 2, delta * (sizes - delta / 2))
    return float(np.sum(costs) / len(pred))
    ### END SOLUTION


# %%
def lab_outliers(quick: bool = False) -> None:
    """Fit a stock's beta under each loss, on generated returns with three bad records."""
    rng = np.random.default_rng(0)
    market = np.linspace(-4, 4, 30)
    stock = 1.2 * market + rng.normal(0, 0.5, market.shape)
    stock[[-5, -3, -1]] -= 14
    errors, betas = np.linspace(-4, 4, 161), np.linspace(-1, 2, 301)

    left, right = panels(2)
    right.scatter(market, stock, s=14, color="grey")
    losses = {"squared": squared_error, "absolute": absolute_error, "Huber": huber_loss}
    for (name, loss_of), style in zip(losses.items(), ("-", "-", "--"), strict=True):
        curve = [loss_of(np.array([error]), np.zeros(1)) for error in errors]
        left.plot(errors, curve, style, label=name)
        best = betas[np.argmin([loss_of(beta * market, stock) for beta in betas])]
        right.plot(market, best * market, style, label=f"{name}: beta {best:.2f}")
    left.set(xlabel="error", ylabel="loss", title="What one error costs")
    right.set(xlabel="market return, %", ylabel="stock return, %", title="True beta: 1.2")
    left.legend()
    right.legend(loc="lower left")


if __name__ == "__main__":
    show(lab_outliers)

# %% [markdown]
# Three bad records in thirty drag the squared-error line far from the rest. The other two lines
# hardly notice. That is a virtue only if the outliers are mistakes: if they are real crashes, a
# loss that ignores them hides the very risk that you care about.
#
# ## Binary cross-entropy
#
# Now let the target $y$ be 0 or 1, and let the network give a probability $p$ that it is 1. This is
# a *Bernoulli* distribution. The probability that the network gave to what really happened is $p$
# if $y = 1$ and $1 - p$ if $y = 0$, or in one expression, $p^y (1 - p)^{1 - y}$.
#
# For independent samples these multiply, and the product is the *likelihood*. A product of
# thousands of probabilities is too small for a computer, so we take the natural logarithm, which
# makes it a sum and keeps the maximum in the same place. Change the sign to get something to
# minimise, and average:
#
# $$L = -\frac1N \sum_i \bigl[\, y_i \ln p_i + (1 - y_i) \ln (1 - p_i) \,\bigr].$$
#
# **Worked example.** Two borrowers have default probabilities 0.8 and 0.4, and only the first
# defaults. What happened had probabilities 0.8 and 0.6, so $L = (0.2231 + 0.5108) / 2 = 0.3670$.
#
# In a *multi-label* task each sample has $K$ separate yes-or-no questions: a news item can be about
# both mergers and lawsuits. Each has its own sigmoid, and a sample's $K$ losses add up.
#
# **A trap.** A perfect prediction, $p = y = 1$, should cost 0. But the formula then holds
# $0 \cdot \ln 0$, and to NumPy that is `0 * -inf`, or `nan`. Either select the term that counts
# before you take the logarithm, or keep the logarithm's argument a tiny distance from 0.


# %%
def binary_cross_entropy(probs: np.ndarray, targets: np.ndarray) -> float:
    """The sum of -[y ln p + (1 - y) ln(1 - p)] over all entries, divided by the N samples.

    probs: shape (N,), or (N, K) for K labels per sample. targets: 0 or 1, the same shape.
    Returns a number, judged to a relative 1e-4 plus an absolute 1e-5, so you may clip p, or add
    an epsilon inside the logarithms, by 1e-7 or less. A prediction of exactly 0 or 1 that is
    right must cost 0, not nan. One that is wrong costs infinity, and is not judged.

    >>> round(binary_cross_entropy(np.array([0.8, 0.4]), np.array([1., 0.])), 4)
    0.367
    """
    ### BEGIN SOLUTION
    outcome_probs = np.where(targets == 1, probs, 1 - probs)  # choosing first avoids 0 * ln 0
    return float(-np.sum(np.log(outcome_probs)) / len(probs))
    ### END SOLUTION


# %% [markdown]
# ## Categorical cross-entropy
#
# With $C$ classes of which exactly one is true, the network gives a row of probabilities, a
# *categorical* distribution. With a one-hot target, the probability of what happened is
# $\prod_k p_k^{y_k}$, since every factor but the true class's is 1. The same three steps
# (logarithm, sign, average) give
#
# $$L = -\frac1N \sum_{i=1}^N \sum_{k=1}^C y_{ik} \ln p_{ik}.$$
#
# In each row just one term survives: minus the logarithm of the probability of the true class. No
# $\ln(1 - p)$ terms are needed, because whatever the wrong classes get is already missing from the
# true one. The trap of $0 \cdot \ln 0$ is here too, whenever a wrong class has probability 0.
#
# **Worked example.** Two samples have probabilities $(0.7, 0.2, 0.1)$ and $(0.25, 0.25, 0.5)$, and
# true classes 0 and 2. So $L = -(\ln 0.7 + \ln 0.5) / 2 = 0.5249$. Remember one more value: equal
# probabilities cost $\ln C$, so an untrained network for ten digits should start near 2.30.


# %%
def cross_entropy(probs: np.ndarray, targets: np.ndarray) -> float:
    """The mean over the samples of -ln(the probability given to the true class).

    probs: shape (N, C), each row adding up to 1. targets: one-hot, shape (N, C).
    Returns a number, judged to a relative 1e-4 plus an absolute 1e-5, so you may clip p, or add
    an epsilon inside the logarithm, by 1e-7 or less. A wrong class may have probability exactly 0,
    which must not give nan. A true class with probability 0 costs infinity, and is not judged.

    >>> probs = np.array([[0.7, 0.2, 0.1], [0.25, 0.25, 0.5]])
    >>> round(cross_entropy(probs, np.array([[1., 0., 0.], [0., 0., 1.]])), 4)
    0.5249
    """
    ### BEGIN SOLUTION
    true_class_probs = np.sum(probs * targets, axis=1)  # choosing first avoids 0 * ln 0
    return float(-np.mean(np.log(true_class_probs)))
    ### END SOLUTION


# %%
def lab_likelihood(quick: bool = False) -> None:
    """Twenty loans, of which five defaulted: which default probability explains them best?"""
    defaulted = np.repeat([1, 0], [5, 15])
    candidates = np.linspace(0.01, 0.9, 90)
    likelihood = candidates**5 * (1 - candidates) ** 15
    binary = [binary_cross_entropy(np.full(20, p), defaulted) for p in candidates]
    two_classes = one_hot(defaulted, 2)
    categorical = [cross_entropy(np.tile([1 - p, p], (20, 1)), two_classes) for p in candidates]

    left, right = panels(2)
    left.plot(candidates, likelihood)
    left.axvline(candidates[np.argmax(likelihood)], color="grey", linestyle="--")
    left.set(xlabel="default probability p", title="Likelihood")
    right.plot(candidates, binary, color=LOSS, label="binary")
    right.plot(candidates[::4], categorical[::4], "k.", label="categorical, two classes")
    right.axvline(candidates[np.argmin(binary)], color="grey", linestyle="--")
    right.set(xlabel="default probability p", title="Cross-entropy")
    right.legend(loc="upper center", framealpha=1)


if __name__ == "__main__":
    show(lab_likelihood)

# %% [markdown]
# The likelihood is highest exactly where the loss is lowest: at 0.25, the observed default rate.
# Cross-entropy rewards honest probabilities. The dots lie on the curve, because the binary loss is
# the categorical one with two classes.
#
# ## Softmax and cross-entropy together
#
# A classifier ends with softmax and then cross-entropy, and it pays to treat them as one step. For
# one sample with logits $z$ and true class $c$, the logarithm undoes the exponential:
#
# $$\ell = -\ln \frac{e^{z_c}}{\sum_j e^{z_j}} = \ln \sum_j e^{z_j} - z_c.$$
#
# **It is safer.** For $z = (0, 1000)$ and $c = 0$ the loss is 1000. But softmax rounds $p_0$ to 0,
# whose logarithm is `-inf`, and adding an epsilon of $10^{-12}$ would report 27.6. The right-hand
# form never takes the logarithm of a probability. As in unit 2, first subtract the row's largest
# logit from the whole row: that leaves $\ell$ as it is, and puts the sum between 1 and $C$.
#
# **Its gradient is simple.** The derivative of $\ln \sum_j e^{z_j}$ with respect to $z_k$ is
# $e^{z_k} / \sum_j e^{z_j}$, which is $p_k$. The derivative of $z_c$ is 1 for $k = c$ and otherwise
# 0, which is the one-hot $y_k$. The batch's loss is the mean of the $N$ values of $\ell$, so
#
# $$\frac{\partial L}{\partial z_{ik}} = \frac{p_{ik} - y_{ik}}{N}:$$
#
# predicted minus observed, just as for squared error. Backpropagation will start from here.
#
# **Worked example.** Two samples have logits $(0, 0)$, and labels 0 and 1. Each has
# $p = (0.5, 0.5)$ and loss $\ln 2 = 0.6931$. The first row of the gradient is
# $(0.5 - 1,\ 0.5 - 0) / 2 = (-0.25, 0.25)$: raising the true class's logit lowers the loss.


# %%
def softmax_cross_entropy(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean cross-entropy of softmax(logits), and its gradient with respect to the logits.

    logits: floats of shape (N, C). labels: integers from 0 to C - 1, shape (N,).
    Returns (loss, dlogits): a number, and (p - y) / N of shape (N, C), y being the one-hot labels.
    Both are judged to a relative 1e-4 plus an absolute 1e-5. They must be right for logits in the
    thousands, even where the true class's probability rounds to 0: [[0, 1000]] with label 0 has
    loss 1000.
    Use a formula: finite differences earn at most half of the points.

    >>> loss, dlogits = softmax_cross_entropy(np.zeros((2, 2)), np.array([0, 1]))
    >>> round(loss, 4)
    0.6931
    >>> dlogits
    array([[-0.25,  0.25],
           [ 0.25, -0.25]])
    """
    ### BEGIN SOLUTION
    n, num_classes = logits.shape
    shifted = logits - logits.max(axis=1, keepdims=True)
    # Working from the logits avoids the logarithm of a probability that has rounded to 0.
    sample_losses = np.log(np.exp(shifted).sum(axis=1)) - pick_by_label(shifted, labels)
    dlogits = (softmax(logits) - one_hot(labels, num_classes)) / n
    return float(sample_losses.mean()), dlogits
    ### END SOLUTION


# %%
def lab_confident_mistakes(quick: bool = False) -> None:
    """Why not use squared error for classes too? Compare how hard each loss pulls on a logit."""
    leads = np.linspace(-8, 8, 161)  # the true class's logit; the other class's is 0
    results = [softmax_cross_entropy(np.array([[lead, 0.0]]), np.array([0])) for lead in leads]
    true_prob = sigmoid(leads)  # softmax with two classes
    squared = [squared_error(np.array([p]), np.ones(1)) for p in true_prob]

    left, right = panels(2)
    left.plot(leads, [value for value, _ in results], color=LOSS, label="cross-entropy")
    left.plot(leads, squared, "--", color=LOSS, label="squared error")
    right.plot(leads, [-slopes[0, 0] for _, slopes in results], color=GRADIENT)
    right.plot(leads, (1 - true_prob) * sigmoid_grad(leads), "--", color=GRADIENT)
    left.set(xlabel="lead of the true class's logit", title="Loss")
    right.set(xlabel="lead of the true class's logit", title="Size of the gradient")
    left.legend()


if __name__ == "__main__":
    show(lab_confident_mistakes)

# %% [markdown]
# At the far left of each panel the network is confident and wrong. Cross-entropy pulls hardest
# there. Squared error hardly pulls at all, because its gradient passes through the saturated
# sigmoid, so the worst mistakes would be the slowest to mend.
#
# ## Which output and which loss
#
# The task decides the distribution, and the distribution decides both the last layer and the loss.
#
# | Task | Example | Outputs | Activation | Loss |
# |---|---|---|---|---|
# | regression | next quarter's sales | 1 per amount | none | squared, absolute or Huber |
# | binary | will this loan default? | 1 | sigmoid | binary cross-entropy |
# | multi-label | a news item's topics | 1 per label | sigmoid on each | binary cross-entropy |
# | multi-class | which digit is this? | 1 per class | softmax | categorical cross-entropy |
