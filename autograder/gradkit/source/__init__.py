"""Reads learners' code without running it."""
