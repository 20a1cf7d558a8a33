"""What a learner does with their own work: check, watch, hint, reset and submit."""
