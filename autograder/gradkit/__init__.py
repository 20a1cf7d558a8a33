"""A grader for NumPy exercises that names the mistake."""
