"""Double clicks, reloads and typed text, in Chromium."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from playwright.sync_api import expect

from gradkit import dashboard
from gradkit.gradebook import audit, people, results
from gradkit.gradebook.decisions import decide
from tests.dashboard.support import STAFF, Staff, serving, wait_until, zipped
from tests.dashboard.test_staff import FIRST, mark


def test_every_form_that_posts_carries_its_token():
    for path in Path(dashboard.__file__).with_name("templates").glob("*.html"):
        for form in re.findall(r'<form[^>]*method="post".*?</form>', path.read_text(), re.DOTALL):
            goes_to_the_lms = 'action="{{ back }}"' in form  # which must never get our token
            has_token = bool(re.search(r"\b(csrf|once|mark_fields)\(", form))
            assert has_token != goes_to_the_lms, path.name


def test_requests_that_cross_act_once_and_get_the_same_file(app, book):
    tabs = [Staff(app) for _ in range(4)]
    for tab in tabs[1:]:
        [cookie] = tabs[0].client._cookies.values()
        tab.client.set_cookie(cookie.key, cookie.value)
        tab.csrf = tabs[0].csrf
    with ThreadPoolExecutor(4) as pool:
        [table] = set(pool.map(lambda tab: tab.post("/people/links", once="a").text, tabs))
    tokens = re.findall(r"/learn/([\w-]+)", table)
    assert len(tokens) == 6 and all(people.learner_with_link(book, each) for each in tokens)
    assert tabs[0].post("/people/links", once="another page").status_code == 400


def test_another_file_from_the_same_page_is_no_repeat(staff, book):
    for name in (b"gus", b"hal", b"hal"):
        staff.post("/grading/roster", once="a", file=(io.BytesIO(b"id\n" + name), "class.csv"))
    assert {"gus", "hal"} <= {each.key for each in people.everyone(book)}
    assert [entry.kind for entry in audit.trail(book)].count("roster") == 3  # with the fixture's


def test_double_clicks_and_reloads(page, book):
    with serving(book.course) as (_, address, sign_in):
        page.goto(sign_in)
        page.goto(f"{address}/people")
        expect(page.get_by_role("main")).to_contain_text("open only on this computer")
        with page.expect_download() as saved:
            page.get_by_role("button", name="Download 6 new links").dblclick()
        tokens = re.findall(r"/learn/([\w-]+)", Path(saved.value.path()).read_text("utf-8"))
        assert len(tokens) == 6 and all(people.learner_with_link(book, each) for each in tokens)

        new_link = page.get_by_role("button", name="New link", exact=True).first
        new_link.click()  # on a page that does not know of the download
        page.get_by_role("link", name="Go back").click()
        assert all(people.learner_with_link(book, each) for each in tokens)
        new_link.dblclick()
        link = page.locator("#link").input_value()
        page.reload()
        expect(page.locator("#link")).to_have_value(link)
        assert people.learner_with_link(book, link.rpartition("/")[2])

        page.goto(address + FIRST)
        page.get_by_role("button", name="Publish marks").click()
        page.get_by_role("button", name="Hide marks").hover()
        page.mouse.down(click_count=2)  # the late second half of a double click
        page.mouse.up(click_count=2)
        page.wait_for_timeout(200)
        assert audit.is_published(book, "first")


def test_typed_text_outlives_another_save_a_conflict_a_reload_and_a_restart(page, book):
    ann = mark(book, "ann")
    triple, written = page.locator("#item-triple"), page.locator("#item-why_triple")
    with serving(book.course) as (_, address, sign_in):
        here = f"{address}{FIRST}/learners/{ann.learner.id}"
        page.goto(sign_in)
        page.goto(here)
        written.locator("summary").first.click()
        written.get_by_label("Comment").fill("Two lines,\nunsaved")
        triple.get_by_label("Override").press_sequentially("2,5")
        triple.get_by_label("Reason").fill("Nearly")
        triple.get_by_role("button", name="Save").dblclick()
        expect(page.get_by_role("status")).to_have_text("Saved.")
        assert mark(book, "ann").cell("triple").score == 2.5
        expect(page.locator(".unsaved")).to_have_count(1)
        page.reload()
        expect(written.get_by_label("Comment")).to_have_value("Two lines,\nunsaved")

        decide(book, [ann.change("comment", "why_triple", "A colleague's")], STAFF)
        written.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="Look again").click()
        expect(written.locator(".unsaved")).to_contain_text("has become “A colleague's”")
    with serving(book.course, port=address.rpartition(":")[2]) as (_, _, sign_in):
        page.context.clear_cookies()
        written.get_by_role("button", name="Save").click()
        expect(page.get_by_role("main")).to_contain_text("Two lines, unsaved")
        page.goto(sign_in)
        page.locator("#drafts").get_by_role("link").click()
        written.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_have_text("Saved.")
        expect(page.locator(".unsaved")).to_have_count(0)

        page.goto(here + "#item-triple")
        page.reload()
        triple.get_by_label("Override").fill("1")
        page.reload()
        triple.get_by_role("button", name="Discard").click()
        expect(triple.get_by_label("Override")).to_have_value("2.5")
        expect(page.locator("#drafts")).to_be_empty()
    assert mark(book, "ann").decision("comment", "why_triple").value == "Two lines,\nunsaved"


def test_a_run_ends_with_its_server_and_the_page_says_so(page, book):
    endless = "def triple(x):\n    while True: pass\n"
    download = zipped({f"gus{n}/unit1_scaling.py": f"{endless}# {n}" for n in range(40)})
    with serving(book.course) as (server, address, sign_in):
        page.goto(sign_in)
        page.goto(f"{address}/grading?assignment=first")
        file = {"name": "work.zip", "mimeType": "application/zip", "buffer": download}
        page.locator("[type=file]").first.set_input_files(file)
        page.get_by_role("button", name="Grade", exact=True).click()
        wait_until(lambda: results.queue_length(book))
        graders = psutil.Process(server.pid).children(recursive=True)
        server.kill()
        expect(page.get_by_role("alert")).to_contain_text("not answering")
        expect(page.locator(".badge.running, progress")).to_have_count(0)
        wait_until(lambda: not any(map(is_alive, graders)), seconds=20)
    assert graders and results.queue_length(book)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
