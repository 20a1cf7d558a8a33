"""Every route of the application, as a stranger, as a learner and as staff."""

import io
import logging
import re
import sqlite3
from contextlib import closing

import pytest

from gradkit.dashboard.app import create_app
from gradkit.dashboard.comparisons import last_comparison
from gradkit.dashboard.site import Site
from gradkit.gradebook import audit, people, publishing
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import mark_of
from tests.dashboard.support import MARKUP, STAFF, Staff, link_of

OPEN = {"static", "exercise_styles"}
LESSONS = "portal.lesson"  # tests/site/test_at_a_link.py opens these
NO_PAGES = (".sign_in", ".fetch", "lti.keys", "lti.login")


def routes(app, token="none", learner="ann"):
    """Each endpoint, method and address. A route with a new kind of value fails here."""
    book = app.extensions["site"].book
    [pair] = last_comparison(book.course, "first").pairs
    values = {
        "assignment": "first",
        "learner_id": people.find_learner(book, learner).id,
        "work_id": mark_of(book, "first", people.find_learner(book, learner).id).work_id,
        "kind": "known",
        "exercise": "triple",
        "question": "why_triple",
        "first": pair.first,
        "second": pair.second,
        "key": "none",
        "number": 1,
        "staff_id": 1,
        "filename": "dashboard.css",
        "token": token,
    }
    for rule in app.url_map.iter_rules():
        names = {"/lectures/": "unit1_scaling.mp4", "/mistakes/": "triple-cubes", "": "first"}
        values["name"] = next(name for part, name in names.items() if part in rule.rule)
        address = re.sub(r"<(?:[^>]*:)?(\w+)>", lambda found: str(values[found[1]]), rule.rule)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield rule.endpoint, method, address


def learner_pages(app, link, query=""):
    client = app.test_client()
    for endpoint, method, address in routes(app, link.rpartition("/")[2]):
        if endpoint.startswith("portal.") and method == "GET" and LESSONS not in endpoint:
            yield client.get(address + query, buffered=True)


def texts(app, link):
    """Without each form's random token."""
    return [re.sub(r'name="once" value="\w+"', "", each.text) for each in learner_pages(app, link)]


def contents(book):
    with closing(sqlite3.connect(book.path)) as db:
        return list(db.iterdump())


def test_a_stranger_gets_nothing(app, book):
    before, client = contents(book), app.test_client()
    for endpoint, method, address in routes(app):
        reply = client.open(address, method=method, follow_redirects=True, buffered=True)
        assert reply.status_code == (200 if endpoint in OPEN else 403), address
        assert "Ann" not in reply.text
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert reply.headers["Referrer-Policy"] == "no-referrer"
    assert contents(book) == before


def test_a_personal_link_opens_no_staff_page(app, book):
    link, client = link_of(book, "bo"), app.test_client()
    assert "Set-Cookie" not in client.get(link).headers
    token = link.rpartition("/")[2]
    for endpoint, method, address in routes(app, token):
        if endpoint not in OPEN and not endpoint.startswith("portal."):
            reply = client.open(f"{address}?token={token}", method=method, follow_redirects=True)
            assert reply.status_code == 403, address


def test_every_staff_form_needs_its_csrf_token(app, staff, book):
    before = contents(book)
    for endpoint, method, address in routes(app):
        if method != "GET" and not endpoint.startswith(("portal.", "lti.")):
            reply = staff.client.open(address, method=method)
            assert (reply.status_code, "CSRF" in reply.text) == (400, True), address
    assert contents(book) == before


def test_another_host_name_is_refused(app, staff):
    for _, method, address in routes(app):
        reply = staff.client.open(address, method=method, headers={"Host": "other.invalid"})
        assert (reply.status_code, "--url" in reply.text) == (400, True), address


def test_every_page_opens_shows_text_as_text_and_says_it_is_generated(book, site):
    audit.set_generated(book)
    with closing(Site(book, site.videos, site.address)) as generated:
        app = create_app(generated)
        staff, token, shown = Staff(app), link_of(book, "eve").rpartition("/")[2], 0
        publishing.publish(book, "first", True, STAFF)
        for endpoint, method, address in routes(app, token, "eve"):
            if method != "GET" or endpoint.endswith(NO_PAGES) or LESSONS in endpoint:
                continue
            for query in ("", f"?view=code&search={MARKUP}&page=-3&sort=%00&t=x", "?view=changes"):
                reply = staff.client.get(address + query, follow_redirects=True, buffered=True)
                assert reply.status_code == 200, address
                if reply.mimetype == "text/html":
                    assert "Generated sample class" in reply.text, address
                    assert "<img src=x" not in reply.text, address
                    shown += "&lt;img src=x" in reply.text
    assert shown > 10


@pytest.mark.parametrize("published", [False, True])
def test_no_learner_reaches_anothers_work(app, book, published):
    publishing.publish(book, "first", published, STAFF)
    ann = mark_of(book, "first", people.find_learner(book, "ann").id)
    decide(book, [ann.change("comment", "", "ANN-ONLY")], STAFF)
    link = link_of(book, "cy")
    for query in ("", f"?attempt={ann.work_id}", f"?learner_id={ann.learner.id}"):
        for reply in learner_pages(app, link, query):
            for secret in ("ANN-ONLY", "It cubes", ann.counted.work.receipt):
                assert secret not in reply.text
    client = app.test_client()
    assert client.get(f"{link}/assignments/first?attempt={ann.work_id}").status_code == 404
    assert client.get(f"{link}/lectures/replay.mp4").status_code == 404


def test_an_unpublished_mark_changes_nothing_that_its_learner_sees(app, book):
    link = link_of(book, "ann")
    before = texts(app, link)
    assert "It cubes" not in "".join(before)  # graded with hidden cases
    mark = mark_of(book, "first", people.find_learner(book, "ann").id)
    changes = [mark.change("score", "", 4.37), mark.change("comment", "triple", "See me")]
    changes.append(mark.change("counts", "", mark.attempts[0].work.id))
    decide(book, changes, STAFF._replace(why="STAFF-ONLY"))
    assert texts(app, link) == before

    publishing.publish(book, "first", True, STAFF)
    after = "".join(reply.text for reply in learner_pages(app, link))
    assert "4.37" in after
    assert "See me" in after
    assert "STAFF-ONLY" not in after


def test_a_revoked_or_replaced_link_stops_working(app, staff, book):
    bo, old = people.find_learner(book, "bo"), link_of(book, "bo")
    new = re.search(r"/learn/[\w-]+", staff.post(f"/people/{bo.id}/link").text)[0]
    assert {reply.status_code for reply in learner_pages(app, old)} == {403}
    assert {reply.status_code for reply in learner_pages(app, new)} == {200}
    staff.post(f"/people/{bo.id}/revoke")
    assert {reply.status_code for reply in learner_pages(app, new)} == {403}


def test_signing_out(staff):
    staff.post("/sign-out")
    assert staff.client.get("/people").status_code == 403


def test_a_fault_does_not_log_the_token(app, book, caplog, monkeypatch):
    link = link_of(book, "bo")
    monkeypatch.setattr("gradkit.dashboard.views.portal.mark_of", lambda *_: 1 / 0)
    assert app.test_client().get(link).status_code == 500
    logging.getLogger("waitress").error("Exception while serving %s", link)
    assert caplog.text.count("/learn/...") == 2
    assert link not in caplog.text


def test_behind_an_https_proxy(book, site):
    with closing(Site(book, site.videos, "https://course.invalid")) as proxied:
        client, at = create_app(proxied).test_client(), {"base_url": proxied.address}
        cookie = client.get(f"/sign-in?token={proxied.token}", **at).headers["Set-Cookie"]
        assert all(flag in cookie for flag in ("Secure", "HttpOnly", "SameSite=Lax"))
        csrf = re.search(r'"csrf_token" value="(.+?)"', client.get("/people", **at).text)[1]
        table = client.post("/people/links", data={"csrf_token": csrf}, **at).text
    assert len(io.StringIO(table).readlines()) == 7
    assert table.count("https://course.invalid/learn/") == 6


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--port", "70000"], "between 0"), (["--url", "example"], "no path"), (["--demo"], "first")],
)
def test_bad_options(gradkit, dummy_course, words, message):
    finished = gradkit("dashboard", *words, cwd=dummy_course.root, timeout=60)
    assert (finished.returncode, message in finished.stderr) == (2, True)
