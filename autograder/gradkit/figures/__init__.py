"""The pictures in a lesson, drawn from the course's own code and kept until that changes."""
