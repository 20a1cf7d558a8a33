"""Results as HTML: the learner's report, the graded feedback page and a notebook's output."""

from gradkit.report.page import render_card, render_report
from gradkit.report.pictures import picture_svg

__all__ = ["picture_svg", "render_card", "render_report"]
