"""Says why an answer is wrong, and where."""
