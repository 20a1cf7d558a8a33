"""The 2-3-1 network."""

from replay.network import NetworkReplay


class TinyBackprop(NetworkReplay):
    answers = "targets"
    loss_rule = "The right loss: half the squared error of the output, averaged over the samples."
