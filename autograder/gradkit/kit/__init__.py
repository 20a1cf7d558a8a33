"""The learner kit: what it holds, how it is built, and how a later release is taken in."""
