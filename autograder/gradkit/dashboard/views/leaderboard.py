"""Accuracy against time."""

from flask import render_template, request

from gradkit.dashboard.display import name_of, page_of
from gradkit.dashboard.timings import slowness
from gradkit.dashboard.views import assignment_pages, class_view

_MOST_POINTS = 250

pages = assignment_pages("leaderboard")


@pages.get("/leaderboard")
def show() -> str:
    whole = class_view()
    rows = whole.timings
    both = [row for row in rows if row.over_budget and row.accuracy is not None]
    drawn = both[:: len(both) // _MOST_POINTS + 1]  # more would only be a blot
    points = [
        {
            "x": row.over_budget,
            "y": row.accuracy,
            "who": name_of(whole.counted[row.work_id].learner),
        }
        for row in drawn
    ]
    by_speed = request.args.get("sort") == "speed"
    return render_template(
        "leaderboard.html",
        class_view=whole,
        page=page_of(sorted(rows, key=slowness) if by_speed else rows),
        points=points,
        plottable=len(both),
        by_speed=by_speed,
    )
