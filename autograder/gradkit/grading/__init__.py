"""Grading, for the command line and the dashboard alike: store work first, then judge it."""

from gradkit.grading.judging import Options, judge_queued
from gradkit.grading.receiving import Batch, Received, receive, receive_upload
from gradkit.grading.runs import Move, Regrade, grade, grade_path, regrade

__all__ = [
    "Batch",
    "Move",
    "Options",
    "Received",
    "Regrade",
    "grade",
    "grade_path",
    "judge_queued",
    "receive",
    "receive_upload",
    "regrade",
]
