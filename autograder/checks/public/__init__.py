"""Measures and trials. The learner kit ships this folder, so nothing here may hold an answer."""
