"""The real command, in Chromium."""

import csv
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from gradkit.gradebook import people, results
from gradkit.gradebook.marks import class_marks
from gradkit.intake.roster import RosterEntry
from tests.dashboard.support import CUBES, RIGHT, STAFF, link_of, serving, zipped
from tests.dashboard.test_access import routes

# Only the findings cross to Python: the whole report is slow to send.
RUN_AXE = "async options => (await axe.run({...options, preload: false})).violations"
RULES_OF_LOOKS = {
    "runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
}


def chosen(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_from_a_canvas_zip_to_an_export_with_an_override(page, dummy_course):
    download = zipped(
        {
            "sampleann_101_9001_unit1_scaling.py": CUBES,
            "samplebo_102_9002_unit1_scaling.py": CUBES,
            "samplecy_103_9003_unit1_scaling.py": RIGHT,
        }
    )
    with serving(dummy_course) as (_, _, sign_in):
        page.goto(sign_in)
        page.get_by_role("link", name="Import work").click()
        page.get_by_label("A zip from Canvas").set_input_files(chosen("submissions.zip", download))
        page.get_by_role("button", name="Grade", exact=True).click()
        expect(page.locator("#live")).to_contain_text("Submissions graded: 3, for first.")
        page.get_by_role("link", name="See the results").click()
        expect(page.locator(".topic").first).to_contain_text("2 of 3")
        page.get_by_role("link", name="It cubes").click()
        expect(page.locator(".code")).to_contain_text("x ** 3")
        page.get_by_role("link", name="samplebo").click()
        triple = page.locator("#item-triple")
        triple.get_by_label("Override").fill("2.25")
        triple.get_by_label("Reason").fill("A slip of the finger")
        triple.get_by_role("button", name="Save").click()
        expect(page.locator("#mark")).to_have_text("3.25 of 6")
        page.get_by_role("link", name="Export", exact=True).click()
        page.get_by_role("button", name="Make the file").click()
        with page.expect_download() as saved:
            page.get_by_role("link", name="Download").click()
        rows = list(csv.DictReader(Path(saved.value.path()).read_text("utf-8-sig").splitlines()))
    [bo] = [row for row in rows if "samplebo" in str(row)]
    assert (bo["triple"], bo["first total"]) == ("2.25", "3.25")


def test_a_learner_hands_in_and_reads_the_feedback(page, book):
    with serving(book.course) as (_, address, sign_in):
        page.goto(address + link_of(book, "fay"))
        page.get_by_role("main").get_by_role("link", name="Scaling").click()
        page.locator("[type=file]").set_input_files(chosen("unit1_scaling.py", CUBES.encode()))
        page.get_by_role("button", name="Hand in").click()
        expect(page.get_by_role("status")).to_contain_text("Your receipt is")
        expect(page.locator("#live")).to_contain_text("It cubes")
        expect(page.locator("#mark")).to_have_count(0)
        feedback = page.url
        page.get_by_role("link", name="Three times, 0:12").click()
        assert page.locator("video").get_attribute("src").endswith("unit1_scaling.mp4#t=12.0")

        page.goto(sign_in)
        page.get_by_role("button", name="Publish marks").click()
        expect(page.get_by_role("status")).to_contain_text("can now see")
        page.goto(feedback)
        expect(page.locator("#mark")).to_have_text("1 of 6")


def test_the_heat_map_keeps_its_headings_in_sight_and_says_when_it_is_cut_off(page, book):
    people.import_roster(book, [RosterEntry(f"invented-learner-{n}") for n in range(50)], STAFF)
    with serving(book.course) as (_, address, sign_in):
        page.goto(sign_in)
        page.goto(f"{address}/assignments/first/learners")
        for width in (1366, 280):
            page.set_viewport_size({"width": width, "height": 700})
            expect(page.get_by_text("Scroll sideways")).to_be_visible(visible=width == 280)
            page.locator("tbody th").last.scroll_into_view_if_needed()
            expect(page.get_by_role("link", name="triple", exact=True)).to_be_in_viewport()


def give_timings(book):
    for number, mark in enumerate(class_marks(book, "first")[:3], 1):
        result = results.result_of(book, mark.work_id, ["triple", "negate"])
        speed, training = result.exercises
        speed.metrics = {"seconds_per_epoch": 4 * number, "budget_seconds_per_epoch": 10}
        training.metrics = {"accuracy": 0.9 + number / 100, "train_seconds": 5}
        results.save(book, {mark.work_id: result})


def test_every_page_is_accessible_and_fits_a_phone(page, app, book):
    give_timings(book)
    token = link_of(book, "ann").rpartition("/")[2]
    no_page = ("static", "styles", "media", "fetch", "weights", "follow_trial", "overview.home")
    paths = {
        p for name, how, p in routes(app, token) if how == "GET" and not name.endswith(no_page)
    }
    findings = []
    page.add_init_script(Axe().axe_script)
    with serving(book.course) as (_, address, sign_in):
        page.goto(sign_in)
        for path in sorted(paths):
            page.goto(address + path)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            for scheme, width, rules in (("light", 1366, {}), ("dark", 390, RULES_OF_LOOKS)):
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size({"width": width, "height": 800})
                report = page.evaluate(RUN_AXE, {"resultTypes": ["violations"], **rules})
                findings += [
                    (path, scheme, each["id"], each["nodes"][0]["html"])
                    for each in report
                    if each["impact"] in ("serious", "critical")
                ]
                assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        page.goto(f"{address}/assignments/first/leaderboard")
        best = page.locator("tbody tr").first.get_by_role("cell")
        expect(best).to_have_text(["1", "Cy", "12 120% of budget", "0.93", "5"])
        page.evaluate("document.fonts.ready")
        drawn = page.evaluate("Object.values(Chart.instances)[0].data.datasets[0].data")
    assert [(point["who"], point["x"]) for point in drawn] == [
        ("Cy", 1.2),
        ("Bo", 0.8),
        ("Ann", 0.4),
    ]
    assert findings == []
