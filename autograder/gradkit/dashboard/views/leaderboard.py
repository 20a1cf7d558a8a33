"""The class ranked by the metrics that the course names."""

from typing import Any

from flask import render_template, request

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.class_view import ClassView
from gradkit.dashboard.display import name_of, page_of
from gradkit.dashboard.views import assignment_pages, class_view
from gradkit.grading.leaderboard import Column, Figure

_MOST_POINTS = 250

pages = assignment_pages("leaderboard")


@pages.get("/leaderboard")
@allow(Access.STAFF)
def show() -> str:
    whole = class_view()
    ranking, asked = whole.ranking, request.args.get("sort")
    ids = [column.id for column in ranking.columns]
    chosen = ids.index(asked) if asked in ids else ranking.main
    return render_template(
        "leaderboard.html",
        class_view=whole,
        columns=ranking.columns,
        chosen=chosen,
        page=page_of(ranking.ordered_by(chosen)),
        chart=_chart(whole),
    )


def _chart(whole: ClassView) -> dict[str, Any] | None:
    ranking = whole.ranking
    if ranking.second is None:
        return None
    across, up = ranking.columns[ranking.second], ranking.columns[ranking.main]
    both = [
        (row.work_id, x, y)
        for row in ranking.ordered_by(ranking.main)
        if (x := _drawn(across, row.figures[ranking.second])) is not None
        if (y := _drawn(up, row.figures[ranking.main])) is not None
    ]
    points = [
        {"x": x, "y": y, "who": name_of(whole.counted[work_id].learner)}
        for work_id, x, y in both[:: len(both) // _MOST_POINTS + 1]  # more would only be a blot
    ]
    chart = {"x": _axis(across), "y": _axis(up), "points": points, "plottable": len(both)}
    return chart if points else None


def _drawn(column: Column, figure: Figure | None) -> float | None:
    if figure is None:
        return None
    return (figure.of_budget or None) if column.metric.budget else figure.value  # a log has no 0


def _axis(column: Column) -> dict[str, Any]:
    metric = column.metric
    return {
        "name": metric.title,
        "title": f"{column.exercise}: {metric.title}" + " ÷ budget" * bool(metric.budget),
        "best": metric.best,
        "budget": bool(metric.budget),
        "percent": metric.percent and not metric.budget,
    }
