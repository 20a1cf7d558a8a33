# %% [markdown]
# # Unit 10: MNIST with a dense network
#
# You have written every part of a neural network. Now the parts go to work on a real task: reading
# handwritten digits, as banks do on cheques. By the end of this unit, a network that is your own
# code from top to bottom reads more than 97 of 100 digits that it has never seen.
#
# The data is MNIST, by LeCun, Cortes and Burges, from NIST's data: 60,000 images for training and
# 10,000 for testing. Each has 28x28 grey pixels, scaled from 0 (paper) to 1 (ink). Flattened, an
# image is a row of **784 inputs**. The network has **10 outputs**, one logit for each digit.

# %%
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from course_data import load_mnist
from lab_tools import panels, show
from unit01_neurons import sigmoid, sigmoid_grad
from unit02_activations import relu, relu_grad, softmax, tanh, tanh_grad
from unit03_losses import softmax_cross_entropy
from unit04_backprop import dense_backward, dense_forward, mlp_backprop, mlp_forward
from unit05_optimisation import adam_step, minibatches, step_decay
from unit06_initialisation import he_init
from unit09_pooling import flatten

Layers = list[tuple[np.ndarray, np.ndarray]]  # [(w, b), ...], as in unit 4

# %% [markdown]
# ## Training, validation and test data
#
# Try a hundred trading rules on the same ten years of prices, and the best will look excellent by
# luck alone. Only data that played no part in the choice can tell you how good it is. Networks are
# no different, so we keep three sets apart:
#
# | Set | Used for | How often |
# |---|---|---|
# | training | the gradients, which set the weights | at every step |
# | validation | your choices: layers, learning rate, when to stop | after every experiment |
# | test | the figure that you report | once, at the end |
#
# MNIST comes with a test set. The validation set we cut from the training data. Files are often
# sorted, by class or by date of entry, so **shuffle first**, and move each label with its image.
# (Time series are the exception: there you validate on the latest period, so that the model cannot
# learn from the future.)
#
# **Worked example.** With 5 samples and a fraction of 0.4, we hold out $5 \cdot 0.4 = 2$. If the
# shuffled row numbers are 3, 0, 4, 1, 2, then rows 3 and 0 validate, and rows 4, 1 and 2 train.
#
# How many should you hold out? An accuracy $p$ measured on $n$ samples has the standard error
# $\sqrt{p(1-p)/n}$. At 97% and $n = 10{,}000$ that is 0.17 percentage points. A network that scores
# 97.1% has not been shown to beat one that scores 97.0%.


# %%
def train_val_split(
    x: np.ndarray, labels: np.ndarray, val_fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Split the samples at random into (x_train, labels_train, x_val, labels_val).

    `x` is (N, ...) and `labels` is (N,). The validation set gets N * val_fraction samples, rounded
    to the nearest whole number, which may be 0. The training set gets the rest. Each sample lands
    in exactly one set, with its own label, and every sample is equally likely to be held out.
    Even an empty `x_val` keeps the other axes of `x`.

    Take all randomness from `rng`, in any way you like. Leave the arrays unchanged.

    >>> parts = train_val_split(np.ones((5, 3)), np.arange(5), 0.4, np.random.default_rng(0))
    >>> [part.shape for part in parts]
    [(3, 3), (3,), (2, 3), (2,)]
    """
    ### BEGIN SOLUTION
    shuffled_rows = rng.permutation(len(x))
    val_count = round(len(x) * val_fraction)
    val_rows, train_rows = shuffled_rows[:val_count], shuffled_rows[val_count:]
    return x[train_rows], labels[train_rows], x[val_rows], labels[val_rows]
    ### END SOLUTION


# %% [markdown]
# ## Accuracy
#
# We train on the cross-entropy because it has a slope. What we want to know is simpler: how often
# is the network right? Its prediction is the class with the largest logit. There is no need for the
# softmax here, since it keeps the order of the logits.
#
# $$\text{accuracy} = \frac{\text{number of samples } n \text{ with }
#   \operatorname{argmax}_k z_{n,k} = y_n}{N}$$
#
# | Logits | Prediction | Label | |
# |---|---|---|---|
# | (2.0, 0.1, -1.0) | 0 | 0 | right |
# | (0.3, 0.2, 0.9) | 2 | 1 | wrong |
# | (-3.0, -1.0, -2.0) | 1 | 1 | right |
#
# The accuracy is 2/3. Always compare it with the dullest rule available. Guessing scores 10% on
# MNIST. But if 2% of loans default, "nobody defaults" scores 98% and is worthless.


# %%
def accuracy(logits: np.ndarray, labels: np.ndarray) -> float:
    """The share, from 0 to 1, of the rows of `logits` (N, K) that are largest at their label.

    `labels` (N,) holds integers. No row has a tie. Leave the arguments unchanged. Tolerance:
    relative 1e-5, absolute 1e-7.

    >>> accuracy(np.array([[2.0, 0.1, -1.0], [0.3, 0.2, 0.9]]), np.array([0, 1]))
    0.5
    """
    ### BEGIN SOLUTION
    return float(np.mean(logits.argmax(axis=1) == labels))
    ### END SOLUTION


# %% [markdown]
# ## The confusion matrix
#
# Accuracy counts the errors; the **confusion matrix** says which they are. Its entry in row $i$
# and column $j$ counts the samples whose *true* class is $i$ and whose *predicted* class is $j$.
# Here is an invented lender with 100 loans:
#
# | | predicted: repays | predicted: defaults |
# |---|---|---|
# | **true: repays** | 90 | 5 |
# | **true: defaults** | 3 | 2 |
#
# The diagonal holds the right answers, so the accuracy is 92%. Yet the second row shows that the
# model finds only 2 of the 5 defaults (its *recall*), and the second column that only 2 of its 7
# alarms are real (its *precision*). The two kinds of error have very different costs, and only the
# matrix tells them apart.


# %%
def confusion_matrix(predicted: np.ndarray, labels: np.ndarray, num_classes: int) -> np.ndarray:
    """Counts (num_classes, num_classes): entry [i, j] is how often class i was predicted as j.

    `predicted` and `labels` are (N,) and hold integers from 0 to num_classes - 1. Rows are true
    classes. A class that never occurs keeps its row and column. Leave the arguments unchanged.

    >>> confusion_matrix(np.array([0, 1, 1, 1]), np.array([0, 0, 1, 1]), 2)
    array([[1, 1],
           [0, 2]])
    """
    ### BEGIN SOLUTION
    counts = np.zeros((num_classes, num_classes), dtype=int)
    for true_class, predicted_class in zip(labels, predicted, strict=True):
        counts[true_class, predicted_class] += 1
    return counts
    ### END SOLUTION


# %% [markdown]
# ## Building the network
#
# The task fixes the two ends of the network, 784 and 10. What lies between is your choice, and a
# list of sizes describes it. Each pair of neighbours in the list is one dense layer, so
# `[784, 256, 10]` has two:
#
# | Layer | `w` | `b` | Parameters | Standard deviation of `w` |
# |---|---|---|---|---|
# | hidden, with ReLU | `(784, 256)` | `(256,)` | 200,960 | $\sqrt{2/784} = 0.051$ |
# | output | `(256, 10)` | `(10,)` | 2,570 | $\sqrt{2/256} = 0.088$ |
#
# The weights start as unit 6 recommends for ReLU, with He's variance $2 / \text{fan-in}$. They must
# be random, or all the neurons of a layer would learn the same thing. That is enough to tell the
# neurons apart, so the biases can start at zero.
#
# To walk through neighbours, `pairwise([1, 2, 3])` gives `(1, 2)` and then `(2, 3)`.


# %%
def init_mlp(sizes: Sequence[int], rng: np.random.Generator) -> Layers:
    """A new network [(w, b), ...], with one dense layer for each pair of neighbours in `sizes`.

    Every `w`, the last included, is (inputs, outputs) and is drawn afresh from `rng` by He's rule:
    normal, with mean 0 and variance 2 / inputs. Every `b` is (outputs,) and zero. The weights are
    judged by their distribution, so you may use `rng` in any way.

    >>> [(w.shape, b.shape) for w, b in init_mlp([784, 256, 10], np.random.default_rng(0))]
    [((784, 256), (256,)), ((256, 10), (10,))]
    """
    ### BEGIN SOLUTION
    return [
        (he_init((inputs, outputs), rng), np.zeros(outputs)) for inputs, outputs in pairwise(sizes)
    ]
    ### END SOLUTION


# %% [markdown]
# ## The training loop
#
# Training repeats one step, and you have written all of its parts:
#
# 1. Take the next shuffled mini-batch (`minibatches`, unit 5).
# 2. Compute the gradient of its loss for every weight and bias (`mlp_backprop`, unit 4).
# 3. Move every weight and bias a little way downhill (an optimiser of unit 5).
#
# One pass through the data is an epoch. With batches of 128, an epoch of MNIST has 469 steps, the
# last on the remaining 96 images. Each of these recipes reaches 97% with the network above:
#
# | Optimiser | Learning rate | Batch size | Epochs |
# |---|---|---|---|
# | plain gradient descent | 0.2 | 32 | 8 |
# | momentum, $\beta = 0.9$ | 0.05 | 64 | 6 |
# | Adam | 0.001 | 64 | 6 |
# | Adam | 0.004, halved after each epoch (`step_decay`) | 128 | 4 |
#
# Momentum and Adam have a memory. Each array of parameters needs its own, which starts at zero and
# is carried from step to step, and from epoch to epoch. Adam's `t` counts steps, starting from 1.
# The first cell imports Adam; add `gradient_step` or `momentum_step` there if you choose those.
#
# While you experiment, use a few thousand images and print the loss now and then. It should start
# near $\ln 10 = 2.3$, the loss of guessing, and fall below 0.5 within a hundred steps or so.
#
# | What you see | What to suspect |
# |---|---|
# | the loss stays where it began | the new weights are thrown away, or the rate is tiny |
# | the loss sticks at 2.3 | labels were shuffled apart from their images, or the ReLUs died |
# | the loss grows, or becomes NaN | the rate is too high, or the step goes uphill |
# | accuracy ends at 90 to 96% | too few steps, too low a rate, or a layer that is never updated |
# | accuracy jumps up and down at the end | the rate should decay |


# %%
def train_mlp(
    layers: Layers, x: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Layers:
    """Train the network `layers` on `x` (N, D) and integer `labels` (N,); return the new layers.

    The optimiser, learning rate, batch size and number of epochs are yours to choose. Shuffle with
    `rng`. Return a list [(w, b), ...] of the same shapes. The labs reuse this function with other
    depths and sizes, so assume none. Leave the arguments unchanged (here that is not judged).

    The judge passes a new float32 network of sizes [784, 256, 10] and all 60,000 training images.
    It scores the returned layers on the 10,000 test images: 97% earns all the points, and 95% half
    of them. Speed earns nothing, but the call is stopped after 120 seconds of CPU time.
    The judge renumbers the classes, and the result must come from training `layers` itself.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(5000, 2))
    >>> labels = (x[:, 0] > x[:, 1]).astype(int)
    >>> trained = train_mlp(init_mlp([2, 32, 2], rng), x, labels, rng)
    >>> accuracy(mlp_forward(trained, x), labels) > 0.9
    True
    """
    ### BEGIN SOLUTION
    epochs, batch_size, first_lr = 4, 128, 0.004
    beta1, beta2, eps = 0.9, 0.999, 1e-8

    # Adam treats weights and biases alike, so keep them in one flat list: w1, b1, w2, b2, ...
    params = [array for layer in layers for array in layer]
    m = [np.zeros_like(array) for array in params]
    v = [np.zeros_like(array) for array in params]
    t = 0
    for epoch in range(epochs):
        lr = step_decay(first_lr, epoch, 0.5, 1)
        for x_batch, label_batch in minibatches(x, labels, batch_size, rng):
            _, layer_grads = mlp_backprop(layers, x_batch, label_batch)
            t += 1
            for k, grad in enumerate(grad for pair in layer_grads for grad in pair):
                params[k], m[k], v[k] = adam_step(
                    params[k], grad, m[k], v[k], t, lr, beta1, beta2, eps
                )
            layers = list(zip(params[::2], params[1::2], strict=True))
    return layers
    ### END SOLUTION


# %% [markdown]
# ## Choosing depth, width and activation
#
# No formula gives the best network. You try a few, and compare them on the **validation** set. The
# first lab does so with your `train_mlp`, on a fifth of the data to keep the wait short.


# %%
def digits_for_experiments(quick: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Some flattened training digits, with a fifth of them held out for validation."""
    images, labels = load_mnist("train", 300 if quick else 15_000)
    return train_val_split(flatten(images), labels, 0.2, np.random.default_rng(0))


def lab_depth_and_width(quick: bool = False) -> None:
    """Draw the training and validation accuracy of networks of several widths and depths."""
    x, labels, x_val, labels_val = digits_for_experiments(quick)
    rng = np.random.default_rng(1)
    experiments = {
        "neurons in one hidden layer": {width: [width] for width in (4, 16, 64, 256)},
        "hidden layers of 64 neurons": {depth: [64] * depth for depth in (0, 1, 2, 4)},
    }
    axes = panels(2, sharey=True)
    for ax, (varied, choices) in zip(axes, experiments.items(), strict=True):
        starts = [init_mlp([784, *hidden, 10], rng) for hidden in choices.values()]
        networks = [train_mlp(start, x, labels, rng) for start in starts]
        for name, inputs, truth in (("training", x, labels), ("validation", x_val, labels_val)):
            scores = [100 * accuracy(mlp_forward(network, inputs), truth) for network in networks]
            ax.plot([str(choice) for choice in choices], scores, marker="o", label=name)
        ax.set_xlabel(varied)
        ax.grid(axis="y", alpha=0.3)
    axes[0].set_ylabel("accuracy (%)")
    axes[0].legend(frameon=False)


if __name__ == "__main__":
    show(lab_depth_and_width)

# %% [markdown]
# Four neurons are a bottleneck: the network is poor even on its training data, so it underfits.
# Width helps, with diminishing returns. On the right, no hidden layer means logistic regression for
# ten classes, which gets about nine digits in ten right. The first hidden layer brings the largest
# gain. Further layers add little, and the gap between the two curves grows. That gap is
# overfitting: it calls for more data or for regularisation, not for more parameters.
#
# Your `mlp_backprop` always uses ReLU. To compare activations, the next lab wires up a network with
# one hidden layer from your functions of units 1 to 4, and trains it by plain gradient descent.


# %%
def lab_activations(quick: bool = False) -> None:
    """Draw how fast the same network learns with each of three activations."""
    x, labels, x_val, labels_val = digits_for_experiments(quick)
    activations = {
        "sigmoid": (sigmoid, sigmoid_grad),
        "tanh": (tanh, tanh_grad),
        "ReLU": (relu, relu_grad),
    }
    ax = panels()
    for name, (activate, slope) in activations.items():
        rng = np.random.default_rng(1)  # the same start and the same batches for each
        (w1, b1), (w2, b2) = init_mlp([784, 64, 10], rng)
        scores = []
        for _ in range(8):
            for inputs, truth in minibatches(x, labels, 64, rng):
                hidden_z = dense_forward(inputs, w1, b1)
                hidden = activate(hidden_z)
                dscores = softmax_cross_entropy(dense_forward(hidden, w2, b2), truth)[1]
                dhidden, *output_grads = dense_backward(dscores, hidden, w2)
                _, *hidden_grads = dense_backward(dhidden * slope(hidden_z), inputs, w1)
                for array, grad in zip((w1, b1, w2, b2), hidden_grads + output_grads, strict=True):
                    array -= 0.2 * grad
            val_logits = dense_forward(activate(dense_forward(x_val, w1, b1)), w2, b2)
            scores.append(100 * accuracy(val_logits, labels_val))
        ax.plot(range(1, 9), scores, marker="o", label=name)
    ax.set(xlabel="epoch", ylabel="validation accuracy (%)")
    ax.legend(frameon=False)


if __name__ == "__main__":
    show(lab_activations)

# %% [markdown]
# The sigmoid trails throughout. Its slope is at most 0.25, so at the same learning rate the hidden
# layer takes much smaller steps. Tanh and ReLU are close, and ReLU is the cheaper to compute. A
# sound start for a new problem is one or two hidden layers with ReLU, He's initialisation and Adam.
# Then change one thing at a time.
#
# ## Looking at the errors
#
# The choices are made, so we may now train on everything and open the test set. Never stop at the
# one number. The lab draws the confusion matrix, and the **worst errors**: the digits whose true
# class got the lowest probability, and which therefore have the highest loss.


# %%
def lab_errors(quick: bool = False) -> None:
    """Train on all of MNIST, and draw the test set's confusion matrix and its worst errors."""
    images, labels = load_mnist("train", 500 if quick else None)
    test_images, truth = load_mnist("test", 500 if quick else None)
    rng = np.random.default_rng(0)
    network = train_mlp(init_mlp([784, 256, 10], rng), flatten(images), labels, rng)
    logits = mlp_forward(network, flatten(test_images))
    probs = softmax(logits)
    predicted = probs.argmax(axis=1)
    matrix = confusion_matrix(predicted, truth, 10)

    left, right = panels(2, size=4.6)
    errors = matrix * (1 - np.eye(10))  # the diagonal would outshine everything else
    left.imshow(errors, cmap="Oranges", vmax=1.5 * errors.max())
    for (row, col), count in np.ndenumerate(matrix):
        left.text(col, row, count or "", ha="center", va="center", fontsize=8)
    left.set(xlabel="predicted", ylabel="true", xticks=range(10), yticks=range(10))
    left.set_title(f"Test accuracy {accuracy(logits, truth):.1%}")

    right.set_axis_off()
    right.set_title("The worst errors")
    worst = np.argsort(probs[np.arange(len(truth)), truth])[:12]
    for place, index in enumerate(worst):
        ax = right.inset_axes([place % 4 / 4, 0.74 - place // 4 / 3, 0.24, 0.24])
        ax.imshow(test_images[index, 0], cmap="gray_r")
        ax.set(xticks=[], yticks=[], xlabel=f"{truth[index]} read as {predicted[index]}")


if __name__ == "__main__":
    show(lab_errors)

# %% [markdown]
# The errors are not spread evenly. They gather on digits that share strokes, such as 4 and 9, or
# 8 and 3. Some of the worst would puzzle you too. Others are easy to read but oddly placed or
# slanted, and they fool a network that ties each weight to one fixed pixel. That is the weakness
# that convolution and pooling address, and the next unit puts them to work.

# %% [markdown]
# **Written question (best_of_many), marked by staff.** A colleague trains 50 networks, scores each
# on the same 1,000 test images, and reports the best: 98.1%. Suppose that all 50 are in truth right
# on 97% of all possible images. Compute the standard error of one score, and explain the reported
# figure. What should your colleague have done?

# %% [markdown]
# **Your answer (best_of_many):**
#
# ### BEGIN SOLUTION
# Each image is classified rightly with probability 0.97, so one score has the standard error
# $\sqrt{0.97 \cdot 0.03 / 1000} \approx 0.0054$, or 0.54 percentage points.
#
# The reported 98.1% lies two standard errors above the truth. That is rare for one network, with a
# chance of about 2%, but it is what we should expect of the best of 50 independent scores. (The
# networks' errors overlap in practice, which makes the effect smaller, but does not remove it.)
# Each score is unbiased, while their maximum is biased upwards: the winner was chosen for its luck
# on these images, and will score about 97% on new ones.
#
# The choice should have been made on a validation set. Only the chosen network should then have
# been scored on the test set, once.
# ### END SOLUTION
