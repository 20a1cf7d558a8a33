"""Lecture videos. Only `catalogue` is light; the rest needs the `video` extra or Jinja."""
