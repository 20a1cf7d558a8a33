import shutil
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from gradkit.diagnosis.wording import point_at
from gradkit.records import (
    Diagnosis,
    Example,
    ExerciseResult,
    Explanation,
    Grid,
    Histogram,
    IdeaResult,
    Note,
    Place,
    Point,
    Quote,
    Remark,
    SubmissionResult,
    WrittenAnswer,
)
from gradkit.records.suite import UNCHANGED
from gradkit.report.page import render_card, render_report
from gradkit.report.pictures import picture_svg

MARKUP = "<img src=x onerror=\"document.title='ran'\">`<i>`"


def failed(**details):
    details.setdefault("explanation", Explanation())
    return ExerciseResult(id="triple", status="failed", score=1, max_score=3, **details)


def drawings(result):
    return list(ElementTree.fromstring(f"<all>{picture_svg(result)}</all>"))


def test_heat_maps_outline_neighbouring_wrong_entries_as_one_window():
    grid = Grid("dx", [[1, 5, None]], [[1, 2, 3]], [(0, 1), (0, 2)])
    yours, _, difference = drawings(failed(example=Example("", {}, grid=grid)))
    assert [text.text for text in difference.iter("text")] == ["Difference", "0", "3", "nan or inf"]
    assert yours.find("path").get("d").count("M") == 6


def test_no_data_gives_no_picture():
    assert picture_svg(failed()) == ""


@pytest.mark.parametrize("values_are_right", [False, True])
def test_only_changed_arguments_get_a_cross(values_are_right):
    ideas = [IdeaResult("a vector", values_are_right), IdeaResult(UNCHANGED, False)]
    assert (UNCHANGED in render_card(failed(ideas=ideas))) == values_are_right


@pytest.mark.parametrize("printed", ["", "x is 3"])
def test_what_was_printed_is_not_folded_away(printed):
    example = Example("", {}, printed=printed, grid=Grid("dx", [[1]], [[2]], [(0, 0)]))
    assert ("<details open>" in render_card(failed(example=example))) == bool(printed)


def test_a_result_from_before_explanations_shows_its_whole_message():
    message = "Mistake: It doubles.\nWrong on: a vector.\nSmallest failing input:\n  x = [1]"
    stored = failed(explanation=None, message=message, example=Example("a vector", {"x": "[1]"}))
    assert message in render_card(stored)


def test_a_located_line_leads_the_text_and_the_card():
    place = Place("unit.ipynb", 4, 2)
    result = failed(explanation=Explanation(points=[Point(extent="It is wrong on every input.")]))
    point_at(result, [Remark("An operator is wrong.", Quote(place, str(place), "return 2 + x"))])
    assert result.places == [place]
    for shown in (result.message, render_card(result)):
        parts = ["An operator", "unit.ipynb, cell 4, line 2", "return 2 + x", "It is wrong"]
        assert sorted(parts, key=shown.index) == parts


@pytest.fixture
def result():
    wide = [[float(column) for column in range(16)]] * 2
    grid, histogram = Grid(MARKUP, wide, wide, [(0, 0)]), Histogram([0, 1, 2], [1, 0], [0.5, 0.5])
    remark = Remark(MARKUP, Quote(Place("a.py", None, 1), MARKUP, MARKUP), [MARKUP])
    return failed(
        message=f"{MARKUP}\n    {MARKUP}",
        explanation=Explanation(
            [remark],
            [
                Point([Diagnosis("id", MARKUP, MARKUP, MARKUP)], remark, MARKUP),
                Point(extent=MARKUP),
            ],
            lesson=MARKUP,
            remarks=[MARKUP],
        ),
        ideas=[IdeaResult(MARKUP, False), IdeaResult("a vector", True)],
        example=Example(MARKUP, {MARKUP: MARKUP}, MARKUP, MARKUP, MARKUP, grid, histogram),
        profile={MARKUP: 0.7, "im2col": 0.2},
    )


def test_pictures_need_no_styles_or_scripts(result):
    pictures = drawings(result)
    elements = [element for picture in pictures for element in picture.iter()]
    assert len(pictures) == 5
    assert {element.tag for element in elements} == {"svg", "text", "rect", "title", "path"}
    assert not any("style" in element.attrib for element in elements)


def test_the_page_in_a_browser(dummy_course, result):
    marks = SubmissionResult.of(MARKUP, [result], [WrittenAnswer("why", MARKUP, 2)], [Note(MARKUP)])
    html = render_report(dummy_course, marks, heading=MARKUP, remarks=[MARKUP])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for scheme in ("light", "dark"):
            page = browser.new_page(color_scheme=scheme, viewport={"width": 380, "height": 800})
            page.set_content(html)
            assert page.inner_text("h1") == MARKUP
            assert page.locator("[src], script, link, .gk-exercise i").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 380
            found = Axe().run(page)
            assert found.violations_count == 0, found.generate_report()
