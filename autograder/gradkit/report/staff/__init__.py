"""The gradebook and grading runs, as text for staff."""
