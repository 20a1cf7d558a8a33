"""A network of any depth."""

from replay.network import NetworkReplay


class MlpBackprop(NetworkReplay):
    answers = "labels"
    loss_rule = (
        "The right loss: the cross-entropy of the last layer's softmax, averaged over samples."
    )
