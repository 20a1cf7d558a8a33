"""Other graders and learning management systems."""
