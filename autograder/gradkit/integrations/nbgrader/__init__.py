"""A course for stock nbgrader, and marks for its gradebook."""
