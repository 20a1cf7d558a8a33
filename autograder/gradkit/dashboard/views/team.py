"""Signing in and out, and the instructor's list of staff."""

import secrets

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.dashboard import sessions
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, signature
from gradkit.gradebook import people, staff
from gradkit.gradebook.staff import Member, StaffRole
from gradkit.gradebook.tokens import new_token
from gradkit.support.errors import GradkitError

_MEMBER = f"/staff/<{ID}:staff_id>"

pages = Blueprint("team", __name__)


@pages.get("/sign-in")
@allow(Access.ANYONE)
def sign_in() -> ResponseReturnValue:
    token = request.args.get("token", "")
    if secrets.compare_digest(token.encode(), site.token.encode()):
        return sessions.sign_in(staff.owner(site.book))
    if not (member := staff.invited_with(site.book, token)):
        abort(
            403,
            "That link does not work. Ask an instructor for a new invitation. If this is your "
            "course, `gradkit dashboard` prints a new link at each start.",
        )
    return sessions.sign_in(member)


@pages.post("/sign-out")
@allow(Access.STAFF)
def sign_out() -> ResponseReturnValue:
    return sessions.sign_out()


@pages.get("/staff")
@allow(Access.INSTRUCTOR)
def show() -> str:
    members = staff.all_staff(site.book)
    sections = {each.section for each in people.everyone(site.book)} - {""}
    return render_template("team.html", members=members, sections=sections)


@pages.post("/staff")
@allow(Access.INSTRUCTOR)
def invite() -> str:
    return _invitation(*staff.invite(site.book, request.form["name"], *_rights(), signature()))


@pages.post(_MEMBER)
@allow(Access.INSTRUCTOR)
def change(staff_id: int) -> ResponseReturnValue:
    member = _member(staff_id)
    if member.is_owner:
        staff.rename(site.book, member, request.form["name"], signature())
    else:
        staff.set_rights(site.book, member, *_rights(), signature())
    flash("Saved.")
    return redirect(url_for(".show" if _member(g.staff.id).is_instructor else "overview.home"))


@pages.post(f"{_MEMBER}/invitation")
@allow(Access.INSTRUCTOR)
def invite_again(staff_id: int) -> ResponseReturnValue:
    member = _member(staff_id)
    if not member.outside_id:
        return _invitation(member, staff.invite_again(site.book, member, signature()))
    staff.readmit(site.book, member, signature())
    flash(f"{member.name} can sign in again.")
    return redirect(url_for(".show"))


@pages.post(f"{_MEMBER}/revoke")
@allow(Access.INSTRUCTOR)
def revoke(staff_id: int) -> ResponseReturnValue:
    member = _member(staff_id)
    staff.revoke(site.book, member, signature())
    if member.is_owner:
        site.token = new_token()
        print(f"Sign in: {site.sign_in_link(site.token)}", flush=True)
    flash(f"{member.name} is signed out everywhere, and their link no longer works.")
    return redirect(url_for(".show"))


def _member(staff_id: int) -> Member:
    found = [each for each in staff.all_staff(site.book) if each.id == staff_id]
    if not found:
        abort(404, "There is no such member of staff.")
    return found[0]


def _rights() -> tuple[StaffRole, list[str] | None]:
    chosen, sections = request.form["rights"], request.form.getlist("sections")
    if chosen not in ("instructor", "all", "some"):
        raise GradkitError("Choose a role.")
    if chosen == "some" and not sections:
        raise GradkitError("Tick at least one section.")
    role = StaffRole.INSTRUCTOR if chosen == "instructor" else StaffRole.ASSISTANT
    return role, sections if chosen == "some" else None


def _invitation(member: Member, token: str) -> str:
    return render_template("invitation.html", member=member, link=site.sign_in_link(token))
