"""An LMS's questions, answered in Chromium. The people are invented."""

import zipfile

from playwright.sync_api import expect

from tests.dashboard.support import CUBES, RIGHT, serving, zipped
from tests.dashboard.test_browser import chosen
from tests.gradebook.classroom import TOTALS
from tests.gradebook.test_attribution import GROUPS

GRADEBOOK = b"""Student,ID,SIS Login ID,Section,Homework 1 (51),Totals (52)
Points Possible,,,,30.00,8.00
"Quill, Ida",41,ida,A,,
"Reed, Al",42,al,A,,
"Vale, Bo",43,bo,A,,
"""


def test_canvas_teams_and_their_column(page, dummy_course):
    def grade(files, assignment):
        page.goto(f"{address}/grading?assignment={assignment}")
        page.get_by_label("A zip from Canvas").set_input_files(chosen("work.zip", zipped(files)))
        page.get_by_role("button", name="Grade", exact=True).click()

    def export(assignment, column=""):
        page.goto(f"{address}/exports?format=canvas")
        page.locator("main select[name=assignment]").select_option(assignment)
        page.get_by_label("column in the LMS").fill(column)
        page.get_by_role("button", name="Make the file").click()
        return page.locator("#live li").first

    with serving(dummy_course) as (_, address, sign_in):
        page.goto(sign_in)
        page.goto(f"{address}/grading")
        page.get_by_label("A class list").set_input_files(chosen("all.csv", GRADEBOOK))
        page.get_by_role("button", name="Import roster").click()
        grade({"team_1_43_901_a.py": RIGHT, "team_2_42_902_a.py": CUBES}, "first")
        question = page.locator("form", has_text="may be teams")
        question.get_by_label("list of the groups").set_input_files(
            chosen("g.csv", GROUPS.encode())
        )
        question.get_by_role("button", name="Answer").click()
        expect(question).to_have_count(0)
        grade({"reedal_42_911_a.py": RIGHT + TOTALS}, "second")
        expect(page.locator("#live")).to_contain_text("for second")

        expect(export("")).to_contain_text("Which column in Canvas is for first?")
        expect(export("first", "Homework 1")).to_contain_text("6 points here are 30")
        made = export("")
        expect(made).to_contain_text("Import canvas-second.csv too")
        with page.expect_download() as saved:
            made.get_by_role("link", name="Download").click()
        with zipfile.ZipFile(saved.value.path()) as files:
            first, second = (files.read(n).decode() for n in ("canvas.csv", "canvas-second.csv"))
    assert [row.split(",")[-3::2] for row in first.splitlines()[2:]] == [
        ["al", "5"],
        ["bo", "20"],
        ["ida", "20"],
    ]
    assert second.splitlines()[2].endswith("al,A,8")
