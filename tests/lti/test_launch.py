"""Launches and deep links from a platform that we did not write."""

import shutil
import subprocess
import sys

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from gradkit.gradebook import people, schema, staff
from gradkit.gradebook.marks import mark_of
from gradkit.integrations.lti import handshake
from gradkit.integrations.lti.connection import lms_of
from tests.dashboard.support import RIGHT, STAFF, serving
from tests.dashboard.test_access import contents
from tests.lti.platform import ASSISTANT, LEARNER, OBSERVER, TEACHER, TEACHES_ELSEWHERE, key

CLAIM = "https://purl.imsglobal.org/spec/lti/claim"
ACROSS_SITES = {"sameSite": "None", "secure": True}


def test_a_course_is_connected_only_once_its_owner_accepts_it(apart):
    assert apart.send({}).status_code == 403
    apart.register()
    assert "has not finished connecting" in apart.launch("u1").text
    assert "One step is left" in apart.launch("t").text
    assert [each.name for each in staff.all_staff(apart.book) if not each.is_owner] == []
    assert "Opened by Tia Marsh" in apart.owner.text("/lms")
    assert apart.owner.post("/lms/accept", course="deployment-1 other").status_code == 400
    apart.owner.post("/lms/accept", course="deployment-1 course-1")
    assert "/as/" in apart.launch("t").url


def test_each_role_lands_on_the_assignment_with_its_own_rights(pair):
    reply = pair.launch("u1", "1")
    assert "/learn/" in reply.url and reply.url.endswith("/assignments/first")
    assert "Ann" in reply.text
    assert reply.headers["Content-Security-Policy"].endswith(f"frame-ancestors {pair.lms.url}")
    pair.lms.enrol("a", "Al", ASSISTANT)
    for user, status in (("t", 200), ("a", 403)):
        start, _, rest = pair.launch(user, "1").url.partition("/assignments/")
        assert rest.startswith("first")
        assert requests.get(f"{start}/lms", timeout=30).status_code == status
    pair.lms.enrol("s", "Sam", TEACHES_ELSEWHERE + LEARNER)
    assert "/learn/" in pair.launch("s").url
    pair.lms.enrol("o", "Oz", TEACHES_ELSEWHERE + OBSERVER)
    assert "neither a learner nor a teacher" in pair.launch("o").text
    assert "Only staff" in pair.launch("u1", "choose").text


def test_moodles_non_editing_teacher_is_an_assistant(pair):
    pair.lms.enrol("n", "Nia", TEACHER)
    assert "Assistant for all sections" in pair.launch("n").text  # on no roster yet
    pair.sync()
    early = pair.launch("n").url
    assert '/lms"' in requests.get(early, timeout=30).text
    pair.lms.enrol("n", "Nia", ["Learner"])  # as its roster has them
    pair.sync()
    assert requests.get(early, timeout=30).status_code == 403
    pair.lms.enrol("n", "Nia", TEACHER)
    assert "Assistant for all sections" in pair.launch("n").text


def test_nobody_is_an_instructor_before_a_roster_has_been_read(apart):
    apart.register()
    apart.launch("t")
    apart.owner.post("/lms/accept", course="deployment-1 course-1")
    assert "Assistant for all sections" in apart.launch("t").text
    apart.sync()
    assert '/lms"' in apart.launch("t").text


@pytest.mark.parametrize("is_listed_first", [True, False])
def test_a_non_editing_teacher_who_has_launched_is_not_a_learner(pair, is_listed_first):
    def listed():
        pair.lms.enrol("n", "Nia", ["Learner"])
        pair.sync()
        return "Nia" in [each.name for each in people.everyone(pair.book) if each.on_roster]

    assert not is_listed_first or listed()
    pair.lms.enrol("n", "Nia", TEACHER)
    pair.launch("n")
    assert not listed()
    pair.lms.enrol("n", "Nia", LEARNER)
    assert "/learn/" in pair.launch("n").url
    assert listed()


def test_staff_who_leave_before_any_roster_lists_them_are_signed_out(pair):
    pages = []
    for user in "ab":
        pair.lms.enrol(user, user, ASSISTANT)
        pages.append(pair.launch(user).url)
    del pair.lms.members["a"]
    pair.sync()
    assert [requests.get(url, timeout=30).status_code for url in pages] == [403, 200]


@pytest.mark.parametrize("said", [True, "true"])
def test_staff_whom_canvas_limits_to_their_sections_start_with_none(pair, said):
    pair.lms.links["1"]["canvas_limited"] = said
    pair.lms.enrol("n", "Nia", TEACHER)
    pair.sync()
    page = pair.launch("n", "1").text
    assert "Assistant for no section" in page and "Ann" not in page


@pytest.mark.parametrize(
    ("groups", "listed_as", "rights"),
    [
        ("7,12", LEARNER, "assistant for no section"),
        ("", LEARNER, "assistant for all sections"),
        ("$Moodle.Person.userGroupIds", LEARNER, "assistant for all sections"),
        ("7", TEACHER, "instructor"),
    ],
)
def test_moodles_assistants_who_are_in_a_group_start_with_no_section(
    pair, groups, listed_as, rights
):
    pair.lms.links["1"]["moodle_groups"] = groups
    pair.lms.enrol("n", "Nia", listed_as)
    pair.sync()
    pair.lms.enrol("n", "Nia", TEACHER)  # as Moodle launches a non-editing teacher
    pair.launch("n", "1")
    assert [each.rights for each in staff.all_staff(pair.book) if each.name == "Nia"] == [rights]


def test_revoked_staff_can_neither_sign_in_nor_add_a_link(pair):
    [tia] = [each for each in staff.all_staff(pair.book) if each.name == "Tia Marsh"]
    staff.revoke(pair.book, tia, STAFF)
    assert [pair.launch("t", link).status_code for link in ("1", "choose")] == [403, 403]


def test_a_deep_link_names_the_assignment_and_its_points(pair):
    assert pair.add_link(1).text == "Added Totals"
    assert [each["scoreMaximum"] for each in pair.lms.columns.values()] == [6, 4]
    assert pair.launch("u2", "2").url.endswith("/assignments/second")
    pair.lms.links["2"] = {"assignment": "gone"}
    assert "which the course does not have" in pair.launch("u2", "2").text


def test_faulty_launches_are_refused_and_change_nothing(pair, monkeypatch):
    lms, theirs = pair.lms, pair.lms.get_registration()
    used = pair.signed("u1")
    assert pair.send(used).status_code == 200
    before = contents(pair.book)

    def refused(reply, why):
        assert (reply.status_code, why in reply.text) == (403, True), reply.text

    refused(pair.send(used), "used already")
    refused(pair.send({**used, "state": pair.signed("u1")["state"]}), "Invalid Nonce")
    refused(pair.send({**pair.signed("u1"), "id_token": "a.b"}), "not valid")
    refused(pair.send({}), "used already")
    for origin in (pair.site.address, "null"):
        refused(pair.send(pair.signed("u1"), origin), "registered address")
    for target, name, value, why in [
        (theirs, "_platform_private_key", key("tool").get_op_key("sign"), "Signature verif"),
        (lms, "lifetime", -5, "expired"),
        (lms, "lifetime", 0, "exp"),
        (lms, "course", "course-2", "another course"),
        (theirs, "_deployment_id", "deployment-2", "another course"),
        (lms, "claims", {"aud": "client-8"}, "Client id not registered"),
        (lms, "claims", {"iss": "https://other.invalid"}, "Registration not found"),
        (lms, "claims", {f"{CLAIM}/context": "text"}, "not valid"),
        (lms, "claims", {f"{CLAIM}/context": {}}, "inside a course"),
        (handshake, "LOGIN_SECONDS", 0, "too old"),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(target, name, value)
            for user in ("u1", "t"):
                refused(pair.launch(user, "1"), why)
    assert contents(pair.book) == before


def test_the_lms_may_change_its_key(pair):
    theirs = pair.lms.get_registration()
    theirs.set_platform_public_key(key("tool").export_to_pem().decode())
    theirs.set_platform_private_key(key("tool").get_op_key("sign"))
    assert pair.launch("u1").status_code == 200


def test_settings_are_checked_and_another_lms_starts_afresh(pair):
    def saved(address, **more):
        given = {"kind": "moodle", "address": address, "client_id": "client-7", **more}
        return pair.owner.post("/lms", **given)

    for address in ("", "lms.invalid", "http://lms.invalid", "https://a;b", "https://a:x"):
        assert "not an address" in saved(address).text
    assert "issuer and three URLs" in saved(pair.lms.url, kind="other").text
    assert "Disconnect first" in saved("https://lms.invalid").text
    signed_in = [pair.launch(user).url for user in ("t", "u1")]
    pair.owner.post("/lms/disconnect")
    assert lms_of(pair.book) is None
    assert [requests.get(url, timeout=30).status_code for url in signed_in] == [403, 403]
    with pair.book.reading() as db:
        assert db.execute(schema.lms_users.select()).all() == []
    assert mark_of(pair.book, "first", people.find_learner(pair.book, "ann").id).counted


def test_the_dashboard_needs_no_lti_library_and_makes_its_own_key(book):
    loaded = "import sys, gradkit.dashboard.server; sys.exit('pylti1p3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", loaded]).returncode == 0
    with serving(book.course) as (_, address, link), requests.Session() as owner:
        owner.get(link)
        page = owner.get(f"{address}/lms")
        assert "This is optional" in page.text
        csrf = page.text.partition('name="csrf_token" value="')[2].partition('"')[0]
        settings = {"kind": "moodle", "address": address, "client_id": "1", "csrf_token": csrf}
        owner.post(f"{address}/lms", settings)
        [public] = requests.get(f"{address}/lti/keys", timeout=30).json()["keys"]
        assert set(public) == {"kty", "n", "e", "kid", "alg", "use"}


@pytest.fixture
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--test-third-party-cookie-phaseout"]
        )


def test_in_a_cross_site_frame_with_third_party_cookies_blocked(pair, chromium, tmp_path):
    page, lms = chromium.new_page(), pair.lms
    page.context.add_cookies(
        [{"name": "c", "value": "1", "domain": "localhost", "path": "/"} | ACROSS_SITES]
    )
    frame = page.frame_locator("iframe")
    page.goto(f"{lms.url}/open/t/choose")
    frame.get_by_role("button", name="Choose second").click()
    expect(frame.get_by_text("Added Totals")).to_be_visible(timeout=30_000)

    page.goto(f"{lms.url}/open/u5/1")
    (work := tmp_path / "unit1_scaling.py").write_text(RIGHT)
    frame.locator("input[type=file]").set_input_files(work)
    assert page.frame("tool").evaluate("document.cookie") == ""
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        frame.get_by_role("button", name="Hand in").click()
    assert mark_of(pair.book, "first", people.find_learner(pair.book, "fay").id).counted

    lms.referrer_policy = "no-referrer"  # the browser then hides where the launch came from
    page.goto(f"{lms.url}/open/t/1")
    expect(frame.get_by_text("Tia Marsh")).to_be_visible(timeout=30_000)
    page.goto(f"{pair.site.address}/lti/keys")
    assert page.evaluate("document.cookie") == "c=1"  # so it was the frame that was denied it
