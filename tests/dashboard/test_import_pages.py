"""Uploading a download, answering its question, undoing it, and regrading."""

import io

from gradkit.gradebook import imports, people, regrades
from gradkit.gradebook.marks import mark_of
from tests.dashboard.support import RIGHT, settle, zipped
from tests.gradebook.classroom import TOTALS


def test_a_question_is_answered_and_the_import_undone(staff, site, book):
    work = zipped({f"{who}/a.py": RIGHT + TOTALS for who in ("cy", "gus")})
    staff.post("/grading/download", file=(io.BytesIO(work), "work.zip"))
    settle(site)
    page, [waiting] = staff.text("/grading"), imports.open_imports(book)
    assert "Which assignment were these files handed in for?" in page
    assert "on no roster: gus. If one of them has two records, join those under" in page
    cy = people.find_learner(book, "cy").id
    staff.post(f"/grading/imports/{waiting.id}", assignment="first")
    settle(site)
    assert mark_of(book, "first", cy).score == 4
    staff.post(f"/grading/imports/{waiting.id}/undo")
    assert mark_of(book, "first", cy).score == 3
    assert "undone" in staff.text("/grading")


def test_a_regrade_has_a_page_of_its_moves(staff, site, book):
    solution = book.course.root / "solutions/unit1_scaling.py"
    solution.write_text(solution.read_text().replace("np.negative(x)", "x * x + 17"))
    staff.post("/grading/regrade")
    settle(site)
    address = f"/grading/regrades/{regrades.all_regrades(book)[0].id}"
    assert address in staff.text("/grading")
    assert staff.text(address).count("<td>3/6</td><td>4/6</td>") == 2
