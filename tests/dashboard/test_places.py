"""A faulty line is looked for when its answer is opened, and not when a class is graded."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from gradkit.gradebook import people, results
from tests.dashboard.support import link_of, serving, wait_until

SLIPS = b"def triple(x):\n    y = x + 3\n    return y\n\ndef negate(x):\n    return +x\n"


def test_staff_and_the_learner_are_shown_the_line(page, book):
    with serving(book.course) as (_, address, sign_in):
        page.goto(address + link_of(book, "fay") + "/assignments/first")
        upload = {"name": "unit1_scaling.py", "mimeType": "text/plain", "buffer": SLIPS}
        page.locator("input[type=file]").set_input_files(upload)
        page.get_by_role("button", name="Hand in").click()
        expect(page.locator("#answer-triple")).to_contain_text("unit1_scaling.py, line 2")

        wait_until(lambda: not results.queue_length(book))
        page.goto(sign_in)
        fay = people.find_learner(book, "fay")
        page.goto(f"{page.url.partition('?')[0].rstrip('/')}/learners/{fay.id}")
        expect(page.locator("#item-triple .marked.line")).to_have_text("    y = x + 3\n")
        negate = page.locator("#item-negate")
        negate.locator("summary").first.click()
        expect(negate).to_contain_text("Check the signs on this line")


def test_grade_looks_for_lines_in_one_submission_only(dummy_course, tmp_path):
    def places(path):
        command = [sys.executable, "-m", "gradkit", "grade", path, "--json", "--only", "triple"]
        done = subprocess.run(command, cwd=dummy_course.root, capture_output=True, check=True)
        return [each["exercises"][0]["places"] for each in json.loads(done.stdout)["submissions"]]

    for name in ("ann", "bo"):
        (tmp_path / "class" / name).mkdir(parents=True)
        (tmp_path / "class" / name / "unit1_scaling.py").write_bytes(SLIPS)
    assert places(tmp_path / "class") == [[], []]
    one = tmp_path / "class/ann/unit1_scaling.py"
    assert places(one) == [[{"file": "unit1_scaling.py", "cell": None, "line": 2}]]
