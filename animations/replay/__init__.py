"""Replays of a learner's bug: EXERCISE_ID.py holds that exercise's scene. See docs/videos.md.

Learner kits ship this package. A scene points at the inputs that a value depends on, and never
computes that value: each number comes from the recorded case or from the learner's own result.
"""
