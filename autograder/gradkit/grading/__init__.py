"""Grading, for the command line and the dashboard alike: store work first, then judge it."""

from gradkit.grading.judging import Options, judge_queued
from gradkit.grading.receiving import Batch, Received, receive, receive_roster, settle
from gradkit.grading.runs import Regraded, grade, grade_path, judge_batch, regrade
from gradkit.grading.uploads import receive_upload

__all__ = [
    "Batch",
    "Options",
    "Received",
    "Regraded",
    "grade",
    "grade_path",
    "judge_batch",
    "judge_queued",
    "receive",
    "receive_roster",
    "receive_upload",
    "regrade",
    "settle",
]
