"""The instructor chooses which assignments' lessons the learners' links show."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.views import signature
from gradkit.site.toolchain import INSTALL

pages = Blueprint("releasing", __name__, url_prefix="/lessons")


@pages.get("")
@allow(Access.INSTRUCTOR)
def show() -> str:
    shown = [unit for build in site.lessons.shown[:1] for unit in build.units]
    units = [unit for unit in site.course.settings.units if unit.id in shown]
    return render_template("lessons.html", units=units, state=site.lessons.state, install=INSTALL)


@pages.post("")
@allow(Access.INSTRUCTOR)
def release() -> ResponseReturnValue:
    """One assignment at a time, so that a page that is out of date changes no other."""
    form, released = request.form, site.lessons.released
    chosen = [each for each in released if each != form.get("withdraw")]
    site.lessons.release([*chosen, form.get("release", "")], signature())
    return redirect(url_for(".show"), 303)
