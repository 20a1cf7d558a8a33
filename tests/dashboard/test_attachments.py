"""A learner's documents and images, opened by staff."""

import io

from PIL import Image
from playwright.sync_api import expect

from gradkit.grading import Options, grade
from gradkit.records.submission import Submission
from tests.dashboard.support import MARKUP, RIGHT, serving
from tests.dashboard.test_staff import FIRST, mark


def picture(kind):
    data = io.BytesIO()
    Image.new("RGB", (30, 20), "teal").save(data, kind)
    return data.getvalue()


def hand_in(book, attachments):
    files = {"unit1_scaling.py": RIGHT.encode()}
    grade(book, [Submission("fay", files, attachments=attachments)], Options(1), "first")
    fay = mark(book, "fay")
    return f"{FIRST}/learners/{fay.learner.id}", fay.work_id


def test_only_documents_and_images_are_shown_and_by_their_content(staff, book):
    files = {
        "preuve/é.pdf": (picture("PDF"), "application/pdf", "inline"),
        "photo.png": (picture("JPEG"), "image/jpeg", "inline"),
        "notes.txt": (MARKUP.encode(), "text/plain", "inline"),
        "page.pdf": (MARKUP.encode(), "application/octet-stream", "attachment"),
        "figure.svg": (b"<svg/>", "application/octet-stream", "attachment"),
    }
    page, work_id = hand_in(book, {name: data for name, (data, _, _) in files.items()})
    address = f"{page}/attempts/{work_id}/file"
    for name, expected in files.items():
        reply = staff.client.get(address, query_string={"name": name})
        how = reply.headers["Content-Disposition"].partition(";")[0]
        assert (reply.data, reply.mimetype, how) == expected
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert staff.client.get(f"{address}?name=absent.pdf").status_code == 404
    anothers = f"{page}/attempts/{mark(book, 'ann').work_id}/file?name=unit1_scaling.py"
    assert staff.client.get(anothers).status_code == 404


def test_an_image_opens_from_the_learners_page(page, book):
    path, _ = hand_in(book, {"proof.png": picture("PNG")})
    with serving(book.course) as (_, address, sign_in):
        page.goto(sign_in)
        page.goto(address + path)
        with page.expect_popup() as opened:
            page.get_by_role("link", name="proof.png").first.click()
        expect(opened.value.locator("img")).to_have_js_property("naturalWidth", 30)
