"""The roster follows the LMS, and only ids say who is who."""

import pytest
import requests
from flask import request

from gradkit.gradebook import people
from gradkit.gradebook.marks import mark_of
from gradkit.intake.roster import RosterEntry
from gradkit.integrations.lti import users
from gradkit.integrations.lti.connection import lms_of
from tests.dashboard.support import MARKUP, STAFF


def ties(book):
    keys = {each.id: each.key for each in people.everyone(book)}
    with book.reading() as db:
        return {u.id: keys.get(u.learner_id) for u in users.read_users(db) if u.is_learner}


def listed(book):
    return {each.key for each in people.everyone(book) if each.on_roster}


def test_every_page_of_the_roster_is_read(pair):
    assert ties(pair.book) == {"u1": "ann", "u2": "bo", "u3": "cy", "u4": "di", "u5": "fay"}
    pair.lms.enrol("u6", "Gus", ["Learner"], email="gus@example.org", ext_user_username="gus")
    pair.sync()
    assert people.find_learner(pair.book, "gus")[2:6] == ("Gus", "gus@example.org", "", True)
    pair.lms.members["u6"]["name"] = "Gus Hale"
    pair.sync()
    assert people.find_learner(pair.book, "gus").name == "Gus Hale"


def test_a_drop_signs_them_out_and_loses_no_work(pair):
    ann, page = people.find_learner(pair.book, "ann"), pair.launch("u1").url
    teacher, before = pair.launch("t").url, mark_of(pair.book, "first", ann.id).attempts
    member = pair.lms.members.pop("u1")
    pair.lms.members["u2"]["status"] = "Inactive"
    del pair.lms.members["t"]
    pair.sync()
    assert listed(pair.book) == {"cy", "di", "eve", "fay"}
    assert [requests.get(url, timeout=30).status_code for url in (page, teacher)] == [403, 403]
    assert mark_of(pair.book, "first", ann.id).attempts == before
    pair.lms.members["u1"] = member
    assert pair.launch("u1").status_code == 200
    assert (ties(pair.book)["u1"], "ann" in listed(pair.book)) == ("ann", True)


def test_a_roster_that_is_not_whole_drops_nobody(pair):
    before, ours = listed(pair.book), {"id": "course-1"}
    elsewhere = {"Link": f'<http://localhost:{pair.lms.server.port}/course/members>; rel="next"'}
    for page, reply in [
        ("2", ("", 503)),
        ("2", "<html>Sign in</html>"),
        ("2", {"context": ours}),
        ("2", ({"context": ours, "members": []}, elsewhere)),
        ("3", ("", 302, {"Location": "/"})),
        (None, {"context": ours, "members": []}),
        (None, {"context": {"id": "course-2"}, "members": [{"user_id": "x", "roles": []}]}),
    ]:
        pair.lms.before = lambda page=page, reply=reply: (
            reply if (request.path, request.args.get("page")) == ("/course/members", page) else None
        )
        pair.sync()
        assert listed(pair.book) == before
        assert "nobody was added or dropped" in lms_of(pair.book).faults[0]
    assert "nobody was added or dropped" in pair.owner.text("/lms")


@pytest.mark.parametrize(
    ("name", "ids", "is_tied"),
    [
        ("Ida Quill", {"email": "IDA@example.org"}, True),
        ("Ida Stone", {"email": "ida@example.org", "lis_person_sourcedid": "501"}, True),
        ("Ida Quill", {}, False),
        ("Ida Quill", {"email": "other@example.org"}, False),
        (f"Max {MARKUP}", {"lis_person_sourcedid": "501"}, False),
        ("Ida Quill", {"email": "ida@example.org", "lis_person_sourcedid": "502"}, False),
        ("Ida Quill", {"email": "ida@example.org", "lis_person_sourcedid": "eve"}, False),
    ],
)
def test_only_ids_that_agree_tie_a_user(pair, name, ids, is_tied):
    ida = RosterEntry("ida", "Quill, Ida", "ida@example.org", aliases={"sis": "501"})
    people.import_roster(pair.book, [ida], STAFF)
    pair.lms.enrol("new", name, **ids)
    assert pair.launch("new").status_code == (200 if is_tied else 403)
    pair.sync()
    assert ties(pair.book)["new"] == ("ida" if is_tied else None)
    if not is_tied:
        page = pair.owner.text("/lms")
        assert "This is Quill, Ida" in page and "<img src=x" not in page
        pair.owner.post("/lms/tie", user="new", learner="ida")
        assert "Quill, Ida" in pair.launch("new").text


def test_two_users_who_claim_one_learner_both_wait(pair):
    people.import_roster(pair.book, [RosterEntry("ida", "Ida")], STAFF)
    for user, claimed in (("x", "ida"), ("y", "ida"), ("z", "ann")):
        pair.lms.enrol(user, claimed.title(), lis_person_sourcedid=claimed)
    pair.sync()
    assert {user.id for user in users.in_doubt(pair.book)} == {"x", "y", "z"}
    assert "Untie them first" in pair.owner.post("/lms/tie", user="z", learner="ann").text
    pair.owner.post("/lms/tie", user="x", learner="ida")
    pair.owner.post("/lms/tie", user="y", new="yes")
    assert [ties(pair.book)[user] for user in "xyz"] == ["ida", "lms-y", None]
    assert "answered already" in pair.owner.post("/lms/tie", user="x", new="yes").text


def test_a_merge_keeps_the_tie(pair):
    people.merge(pair.book, *(people.find_learner(pair.book, k) for k in ("fay", "eve")), STAFF)
    assert ties(pair.book)["u5"] == "eve"
