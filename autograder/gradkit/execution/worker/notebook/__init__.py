"""Runs a whole notebook in a worker, as a Jupyter kernel would."""
