"""Every route in the URL map with every role, and how staff sign in. The people are invented."""

import io
import re
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from gradkit.dashboard import sessions
from gradkit.dashboard.access import Access, access_to, allow
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import audit, people, regrade_requests, regrades, results
from gradkit.gradebook import staff as team
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.staff import StaffRole
from gradkit.grading import Options, grade
from gradkit.intake.roster import RosterEntry
from gradkit.records.submission import Submission
from tests.dashboard.support import CUBES, RIGHT, STAFF, Staff, answer, invited, link_of, settle
from tests.dashboard.test_access import contents, routes
from tests.dashboard.test_staff import FIRST, mark

LMS = "https://lms.invalid"
ADMITTED = {
    "stranger": {Access.ANYONE},
    "learner": {Access.ANYONE, Access.LEARNER},
    "revoked": {Access.ANYONE},
    "section": {Access.ANYONE, Access.STAFF},
    "framed section": {Access.ANYONE, Access.STAFF},
    "assistant": {Access.ANYONE, Access.STAFF, Access.WHOLE_CLASS},
    "instructor": {Access.ANYONE, Access.STAFF, Access.WHOLE_CLASS, Access.INSTRUCTOR},
}
# What the manual promises, whatever the routes declare.
NOT_FOR_ASSISTANTS = re.compile(r"/(grading|exports|people|staff)\b|.*/publish$")
NOT_FOR_A_SECTION = re.compile(r".*/(similar|rubric)\b")


def member(book, name):
    return next(each for each in team.all_staff(book) if each.name == name)


def declared(app, endpoint):
    with app.app_context():
        return access_to(endpoint)


def launched(app, person, **choices):
    """Where an LMS's launch would send them."""
    with app.test_request_context():
        reply = sessions.sign_in(person, framed_by=[LMS], **choices)
    assert "Set-Cookie" not in reply.headers
    return reply.location


def visitor(app, book, role):
    """A client, what starts their addresses, and their personal link's token."""
    if role in ("stranger", "learner"):
        token = link_of(book, "ann").rpartition("/")[2] if role == "learner" else "none"
        return app.test_client(), "", token
    rights = {"assistant": (None,), "instructor": (None, StaffRole.INSTRUCTOR)}.get(role, (["A"],))
    client = invited(app, "Tess", *rights).client
    if role == "revoked":
        team.revoke(book, member(book, "Tess"), STAFF)
    if role == "framed section":
        return app.test_client(), launched(app, member(book, "Tess")).rstrip("/"), "none"
    return client, "", "none"


@pytest.mark.parametrize("role", ADMITTED)
def test_every_route_with_every_role(app, book, role):
    client, start, token = visitor(app, book, role)
    for endpoint, method, address in routes(app, token):
        access = declared(app, endpoint)
        assert access, f"{endpoint} does not say who may use it"
        if access is Access.ANYONE:
            continue  # what a stranger gets from these is in test_access.py
        # A staff form without its CSRF token gets 400, and only once the visitor is admitted.
        reply = client.open(start + address, method=method, buffered=True)
        assert reply.status_code < 500, address
        is_admitted = reply.status_code != 403
        assert is_admitted == (access in ADMITTED[role]), (method, address)
        if is_admitted and access.is_for_staff and role != "instructor":
            assert not NOT_FOR_ASSISTANTS.match(address)
            assert role == "assistant" or not NOT_FOR_A_SECTION.match(address)


def test_a_route_that_declares_nothing_is_refused_to_all(app):
    app.add_url_rule("/forgotten", "forgotten", lambda: "secret")
    app.add_url_rule("/declared", "declared", allow(Access.STAFF)(lambda: "fine"))
    client = Staff(app).client
    assert [client.get(path).status_code for path in ("/forgotten", "/declared")] == [403, 200]


def seen_by(assistant, app, addresses):
    queries = ("", "?section=B&crowd=0&names=shown&show=answered&learner=4&after=4", "?view=code")
    found = {}
    for address in (each + query for each in addresses for query in queries):
        reply = assistant.client.get(address, follow_redirects=True, buffered=True)
        text = reply.data.decode(errors="replace")
        found[address] = (
            reply.status_code,
            re.sub(r'name="(once|csrf_token)" value=".+?"', "", text),
        )
    return found


def test_nothing_that_happens_in_another_section_shows(app, book):
    tess = invited(app, "Tess", ["A"])
    pages = {
        address
        for learner in ("ann", "di")
        for endpoint, method, address in routes(app, learner=learner)
        if method == "GET" and "static" not in endpoint
    }
    pages = [*sorted(pages), "/requests/2", f"{FIRST}/learners/7"]  # these two do not exist yet
    before = seen_by(tess, app, pages)
    assert sum(status == 200 for status, _ in before.values()) > 40
    assert not any(re.search(r">(Cy|Di|Eve|Fay)\b", text) for _, text in before.values())

    later = {"unit2_totals.py": b"def tripled_totals(x, step):\n    return x\n"}
    grade(book, [Submission("fay", later)], Options(1), "second")
    # With no deadline, the first hand-in makes the assignment count in everyone's term total.
    before |= seen_by(tess, app, [each for each in pages if each.startswith("/term")])
    newcomers = [RosterEntry(f"new{n}", "Ann", section="BC"[n % 2]) for n in range(4)]
    people.import_roster(book, newcomers, STAFF)
    same_as_bos = {"unit1_scaling.py": (CUBES + answer("It scales.")).encode()}
    grade(book, [Submission(key, same_as_bos) for key in ("new0", "di")], Options(1), "first")
    di = mark(book, "di")
    decide(book, [di.change("score", "why_triple", 1), di.change("comment", "", "Hm")], STAFF)
    regrade_requests.ask(book, mark(book, "di"), "negate", "Why?")
    link_of(book, "cy")
    owner = Staff(app)
    listed = owner.text(f"{FIRST}/mistakes/unexplained")
    theirs = re.search(r'href="([^"]*/unexplained/negate/[^"]*)"', listed)[1]
    assert owner.post(theirs, comment="Only section B did this.").status_code == 302
    invited(app, "Bert", ["B"]).text(f"{FIRST}/written/why_triple")
    after = seen_by(tess, app, pages)
    assert [address for address in before if before[address] != after[address]] == []


def test_an_assistant_changes_nothing_in_another_section(app, book):
    tess, ann = invited(app, "Tess", ["B"]), mark(book, "ann")
    form = {"score": "1", "comment": "Mine", "reply": "No", "why": "A test", "item": "why_triple"}
    form |= {"counted": ann.work_id, "text": "An item", "points": "1", "published": "yes"}
    for kind in ("score", "comment"):
        form |= {f"{kind}_was": "", f"{kind}_version": 0}
    before = contents(book)
    for endpoint, method, address in routes(app):
        if method != "GET" and endpoint != "team.sign_out" and declared(app, endpoint).is_for_staff:
            assert tess.post(address, **form).status_code in (403, 404), address
    assert contents(book) == before

    team.set_rights(book, member(book, "Tess"), StaffRole.ASSISTANT, ["A"], STAFF)
    assert tess.post(f"{FIRST}/learners/{ann.learner.id}", **form).status_code == 302
    assert mark(book, "ann").decision("score", "why_triple").who == "Tess"


@pytest.mark.parametrize("role", ["section", "framed section", "assistant"])
def test_an_assistant_is_offered_no_link_that_refuses_them(app, book, role):
    client, start, _ = visitor(app, book, role)
    links = set()
    for _, method, address in routes(app):
        if method == "GET" and (reply := client.get(start + address)).mimetype == "text/html":
            links.update(re.findall(r'href="(/[^"#]*)', reply.text))
    assert len(links) > 20
    assert [each for each in links if client.get(each, buffered=True).status_code >= 400] == []


@pytest.mark.parametrize("whose", ["ann", None])
def test_a_regrade_takes_no_credit_for_a_colleagues_mark_or_for_new_work(book, whose):
    ann = mark(book, "ann")
    number = regrades.begin(book, STAFF, whose and ann.learner.id)
    for key in ("ann", "eve"):
        decide(book, [mark(book, key).change("score", "why_triple", 1)], STAFF)
    grade(book, [Submission("di", {"unit1_scaling.py": RIGHT.encode()})], Options(1), "first")
    marked = mark(book, "ann").score
    judged = results.result_of(book, ann.work_id, ["negate"])
    failed = replace(judged.exercises[0], status="failed", score=0)
    results.save(book, {ann.work_id: replace(judged, exercises=[failed])})
    moves = regrades.finish(book, number, 1, STAFF)
    assert [move[1:] for move in moves] == [("ann", "first", f"{marked:g}/6", f"{marked - 1:g}/6")]


def test_an_assistant_sees_the_term_totals_of_their_own_sections(app, book):
    decide(
        book,
        [mark(book, key).change("score", "", 3) for key in ("bo", "di")],
        STAFF._replace(why="agreed"),
    )
    tess = invited(app, "Tess", ["A"])
    for query in ("", "?sort=total"):
        page = tess.text(f"/term{query}")
        assert re.findall(r'href="/term/\d+">(\w+)', page).count("Bo") == 1
        assert "2 learners" in page and page.count("<b>50%</b>") == 1
    pages = [f"/term/{mark(book, key).learner.id}" for key in ("bo", "di")]
    assert [tess.client.get(each).status_code for each in pages] == [200, 404]


def test_importing_and_exporting_are_signed(app, site, book):
    tess = invited(app, "Tess", role=StaffRole.INSTRUCTOR)
    tess.post("/grading/download", file=(io.BytesIO(b"not a zip"), "work.zip"))
    tess.post("/exports", format="csv")
    settle(site)
    assert [each.who for each in audit.trail(book, limit=2)] == ["Tess", "Tess"]
    assert re.search(r"(?s)Asked for an export: csv.*Uploaded work.zip", tess.text("/audit"))


def test_inviting_changing_and_revoking(app, staff, book):
    def token_in(reply):
        return re.search(r"sign-in\?token=([\w-]+)", reply.text)[1]

    first = token_in(staff.post("/staff", name=" Tess  Ito ", rights="some", sections=["B"]))
    tess, here = Staff(app, first), f"/staff/{member(book, 'Tess Ito').id}"
    assert first not in "".join(contents(book))
    assert ">Ann<" not in tess.text(f"{FIRST}/learners")
    staff.post(here, rights="all")
    assert ">Ann<" in tess.text(f"{FIRST}/learners")
    for refused in ({"name": "tess ito"}, {"name": " "}, {"rights": "some"}, {"rights": "dean"}):
        form = {"name": "Uma", "rights": "all"} | refused
        assert staff.post("/staff", **form).status_code == 400

    second = token_in(staff.post(f"{here}/invitation"))
    assert tess.client.get("/audit").status_code == 403
    tess = Staff(app, second)
    staff.post(f"{here}/revoke")
    for path in ("/audit", f"/sign-in?token={first}", f"/sign-in?token={second}", "/sign-in"):
        assert tess.client.get(path).status_code == 403
    kinds = [entry.kind.removeprefix("staff ") for entry in audit.trail(book, limit=4)]
    assert kinds == ["revoked", "invited", "rights", "invited"]


def test_the_owner_can_end_every_sign_in_and_the_printed_link(app, staff, site, capsys):
    elsewhere, printed = Staff(app), site.token
    staff.post("/staff/1/revoke")
    assert elsewhere.client.get("/audit").status_code == 403
    assert elsewhere.client.get(f"/sign-in?token={printed}").status_code == 403
    assert "Staff" in Staff(app, capsys.readouterr().out.strip().rpartition("=")[2]).text("/staff")


def test_a_sign_in_and_its_open_form_survive_a_restart(app, site, book):
    tess = invited(app, "Tess", role=StaffRole.INSTRUCTOR)
    cookie = tess.client.get_cookie(f"gradkit-{site.course_key}")
    with closing(Site(book, site.videos, "http://localhost:1")) as restarted:
        tess.client = create_app(restarted).test_client()
        tess.client.set_cookie(cookie.key, cookie.value)
        tess.post(f"{FIRST}/publish", published="yes")
        assert audit.trail(book, limit=1)[0][1:4] == ("Tess", "", "published")
        tess.post("/sign-out")
        tess.client.set_cookie(cookie.key, cookie.value)
        assert tess.client.get("/audit").status_code == 403


def test_a_sign_in_without_a_cookie(app, site, book):
    person = team.vouched_for(book, "an LMS's id", "Tess", StaffRole.INSTRUCTOR)
    client, start = app.test_client(use_cookies=False), launched(app, person).rstrip("/")
    page = client.get(f"{start}/", follow_redirects=True)
    assert page.headers["Content-Security-Policy"].endswith(f"; frame-ancestors {LMS}")
    form = {"csrf_token": re.search(r'"csrf_token" value="(.+?)"', page.text)[1]}
    saved = client.post(f"{start}{FIRST}/publish", data=form | {"published": "yes"})
    assert "can now see" in client.get(saved.location).text

    token = start.rpartition("/")[2]
    assert token not in client.post(f"{start}/people/links", data=form).text
    assert client.get(f"/learn/{token}").status_code == 403
    as_cookie = {"Cookie": f"gradkit-{site.course_key}={token}"}
    assert client.get("/audit", headers=as_cookie).status_code == 403


def test_a_learners_sign_in_ends_and_leaves_their_link_alone(app, book, monkeypatch):
    link, client, ann = link_of(book, "ann"), app.test_client(), mark(book, "ann").learner
    page = launched(app, ann, endpoint="portal.show", name="first")
    assert [client.get(each).status_code for each in (page, link)] == [200, 200]
    assert client.get(f"/as/{page.split('/')[2]}/audit").status_code == 403
    monkeypatch.setattr(sessions, "IN_THE_ADDRESS", timedelta(0))
    ended = client.get(launched(app, ann))
    assert (ended.status_code, "from your LMS" in ended.text) == (403, True)
    assert ended.headers["Content-Security-Policy"].endswith(LMS)


def test_an_lms_neither_widens_sections_nor_undoes_a_revocation(book):
    def launch(outside_id="one"):
        return team.vouched_for(book, outside_id, "Tess", StaffRole.ASSISTANT)

    team.set_rights(book, launch(), StaffRole.ASSISTANT, ["A"], STAFF)
    team.revoke(book, launch(), STAFF)
    assert (launch().sections, launch().is_active) == ({"A"}, False)
    assert launch("a namesake").name == "Tess (2)"
