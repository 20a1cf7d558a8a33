"""The slips and the tolerance that several losses share."""

from gradkit.authoring import Mistake

# Wide enough for an epsilon of 1e-7, with room to spare, on any probability above 0.002.
LOG_RTOL, LOG_ATOL = 1e-4, 1e-5

SUMMED = Mistake(
    "loss-summed-over-batch",
    "The loss is summed over the batch, and not divided by the number of samples",
    "A batch twice as large would then seem twice as bad. Losses in this course are means over "
    "the samples.",
    severity="slip",
)
MEAN_OF_ENTRIES = Mistake(
    "loss-mean-over-all-entries",
    "It averages over every entry instead of over the samples",
    "A mean of the whole table also divides by the number of columns. The terms within a sample "
    "add up, and only the samples are averaged.",
    severity="slip",
)
BY_COLUMNS = Mistake(
    "loss-divided-by-columns",
    "It divides by the number of columns instead of the number of samples",
    "Rows are samples here, so N is the size of the first axis. Check also which axis you sum.",
    severity="slip",
)
PER_SAMPLE = Mistake(
    "loss-not-reduced",
    "It returns a loss for each sample instead of one number",
    "Training needs a single number to push down: the mean of those losses.",
    severity="slip",
)
NO_MINUS = Mistake(
    "loss-minus-sign-missing",
    "The minus sign is missing, so the loss is negative",
    "The logarithm of a probability is at most 0, and is higher for better predictions. A loss "
    "must be lower for them.",
    severity="slip",
)
BASE_TEN = Mistake(
    "loss-log-base-10",
    "It uses the logarithm to base 10",
    "The course's losses and their gradients use the natural logarithm: in NumPy, the plain log.",
    severity="slip",
)
BASE_TWO = Mistake(
    "loss-log-base-2",
    "It uses the logarithm to base 2",
    "That measures in bits. The course's losses and their gradients use the natural logarithm.",
    severity="slip",
)
ZERO_TIMES_LOG_ZERO = Mistake(
    "loss-zero-times-log-zero",
    "It multiplies 0 by the logarithm of 0, which gives nan",
    "A term whose factor is 0 should drop out, but 0 times infinity is not a number. Select the "
    "terms that count before taking logarithms, or keep their arguments just above 0.",
    severity="edge",
)
BINARY_FORMULA = Mistake(
    "loss-binary-formula-for-classes",
    "It uses the binary formula, with a term for every wrong class",
    "That is for separate yes-or-no questions. When a row adds up to 1, whatever the wrong classes "
    "get is already missing from the true one, so only its term counts.",
    section="Categorical cross-entropy",
    severity="slip",
)
LABELS_AS_TARGETS = Mistake(
    "loss-labels-as-targets",
    "Class numbers are used where the formula needs one-hot targets",
    "A label is a name, not an amount. Used as a factor, class 2 counts double and class 0 not at "
    "all. It should only select a column.",
    section="One-hot targets",
    severity="slip",
)
ALL_PAIRS = Mistake(
    "loss-every-label-for-every-row",
    "Every sample is scored against every sample's label",
    "A colon as the row index, or a matrix product, pairs each row with all the labels. Each row "
    "should meet its own label only.",
    severity="slip",
)
NO_LOGARITHM = Mistake(
    "loss-no-logarithm",
    "The logarithm is missing",
    "The loss is minus the log-likelihood. It is the logarithm that makes a confident wrong "
    "prediction so costly.",
    severity="central",
)
FIXED_BATCH_SIZE = Mistake(
    "loss-fixed-batch-size",
    "It divides by a fixed number instead of the size of this batch",
    "Batches differ in size, and the last of an epoch is often short. Read N from the array.",
    severity="slip",
)
# One flag for each usual number. 2 is the size of the docstrings' examples.
FIXED_BATCH_SIZES = dict.fromkeys(["n2", "n10", "n32", "n64", "n100", "n128"], FIXED_BATCH_SIZE)
