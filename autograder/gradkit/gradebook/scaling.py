"""A mark on an LMS's scale."""

from gradkit.gradebook.mark_record import Mark


def scaled(mark: Mark, points: float) -> float | None:
    """Out of the LMS's points. One that is worth none there, as a bonus is, keeps its own."""
    if mark.score is None or not (points and mark.max_score):
        return mark.score
    return round(mark.score * points / mark.max_score, 2)
