"""The untrusted side: runs a learner's code, and knows nothing of the course's answers."""
