"""Proves that a course grades rightly."""
