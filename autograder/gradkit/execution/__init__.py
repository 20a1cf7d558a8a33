"""Runs learners' code, apart from the judge and within limits."""
