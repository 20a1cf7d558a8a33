"""The two timed trials. Their procedures are in `public/`, since the learner kit runs them."""

from gradkit.authoring import Exercise, Metric
from public.cnn_speed import judge_speed
from public.cnn_training import SYMPTOMS, judge_training

speed = Exercise(
    "cnn_speed",
    section="The time budget",
    hints=[
        "Start with the slowest function in the report. Nothing else matters until it is fixed.",
        "Only loops over the 25 filter positions or the 4 corners are cheap. Does your "
        "network call this unit's layers, and not those of units 8 and 9?",
        "Keep everything in float32, and skip the first convolution's dx, which nobody uses.",
    ],
    function="cnn_loss_and_grads",
    trial=judge_speed,
    timed=True,
    leaderboard=[
        Metric(
            "seconds_per_epoch", "seconds per epoch", "lowest", budget="budget_seconds_per_epoch"
        )
    ],
)
training = Exercise(
    "train_cnn",
    section="Training the network",
    hints=[
        "Try 6,400 images and print the loss every ten batches. It should fall below 0.5.",
        "Keep three dictionaries with the same keys: the parameters, Adam's m and Adam's v.",
        "For each batch: count the step, draw a mask with one row per image, get the gradients, "
        "and store all three results of adam_step under each key.",
    ],
    trial=judge_training,
    timed=True,
    explains=SYMPTOMS,
    leaderboard=[
        Metric("accuracy", "accuracy", percent=True),
        Metric("train_seconds", "seconds of training", "lowest"),
    ],
)
