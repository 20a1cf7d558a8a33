"""The one way to load a learner's code. It uses no fork, thread or subprocess."""
