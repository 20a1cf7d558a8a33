"""The real course's site, in Chromium."""

import random
import re

import pytest
from playwright.sync_api import expect

from gradkit.authoring.recorder import checks_of
from gradkit.course import open_course
from gradkit.demo.samples import SampleClass
from gradkit.learner.checker import Checker
from gradkit.site.assets import Assets
from gradkit.site.browser.work import Handout, Work
from gradkit.site.build import site_from_kit
from gradkit.site.chapters import Chapter
from gradkit.site.inserts import Inserts
from gradkit.suite_store import SuiteStore
from tests.kit.test_real_kit import course, forbidden, leaks, real_kit, secret  # noqa: F401
from tests.site import support
from tests.site.support import cell_of, type_answer

# ruff: noqa: F811

# WebAssembly has no flags for floating-point errors, so NumPy cannot warn there.
NUMPY_WARNED = re.compile(r"Right, though NumPy warned.*")
CHECK = """([exercise, key, text, files]) => {
    store.put(key, text);
    return python.call("check", {exercise}, files);
}"""


@pytest.fixture(scope="module")
def host_root(course, real_kit, tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    site_from_kit(course, real_kit, root / support.SUB_PATH)
    return root


@pytest.fixture(scope="module")
def handout(real_kit):
    return Handout(open_course(real_kit))


@pytest.fixture(scope="module")
def solved(course, handout):
    return support.solved_texts(course, handout)


def test_a_learner_solves_units_1_to_4_slips_reloads_and_goes_offline(
    visitor, host_root, course, handout, solved
):
    page = visitor(service_workers="allow").new_page()
    with support.hosting(host_root) as (address, unplug):
        page.goto(address)
        page.get_by_role("main").get_by_role("link", name="Unit 1 Neurons").click()
        sigmoid = type_answer(page, "sigmoid", "return 1 / (1 + np.exp(z))")
        page.keyboard.press("Shift+Enter")
        expect(sigmoid.locator(".faulty")).to_have_text("    return 1 / (1 + np.exp(z))")
        expect(sigmoid).to_contain_text("The exponent has the wrong sign")
        expect(sigmoid.get_by_role("img", name="Expected")).to_be_visible()
        line = sigmoid.locator(".cm-gutterElement").last.text_content()
        expect(sigmoid).to_contain_text(f"unit01_neurons.py, line {line}")
        sigmoid.get_by_role("link", name="The sigmoid").click()
        expect(page.get_by_role("heading", name="The sigmoid", exact=True)).to_be_in_viewport()

        page.reload()
        expect(sigmoid).to_contain_text("np.exp(z))")
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        unplug()

        page.locator("[rel=prev]").click()
        units = course.settings.units[:5]  # the others build on unit 0
        for unit in units:
            for item in unit.exercises:
                cell = cell_of(page, item.id)
                cell.get_by_role("textbox").focus()
                page.keyboard.press("Control+a")
                page.keyboard.insert_text(solved[cell.get_attribute("data-key")])
                page.keyboard.press("Shift+Enter")
                assert cell.locator(".gk-status").text_content() == "passed", item.id
            if unit is not units[-1]:
                page.locator("[rel=next]").click()
        page.goto(address)
        expect(page.locator(".cover")).to_contain_text(f"{sum(len(u.exercises) for u in units)} of")
        expect(page.locator("#continue")).to_have_text("Continue with gradient_step")


def test_every_solution_and_a_sample_of_mistakes_fare_as_in_check(
    visitor, host_root, course, handout, solved
):
    page, samples, draw = visitor().new_page(), SampleClass(course, 0), random.Random(0)
    page.route(
        "**/host.js", lambda r: r.fulfill(body=support.OPEN_HOST, content_type="text/javascript")
    )
    with support.hosting(host_root) as (address, _), Checker(handout.course) as checker:
        page.goto(address)
        page.wait_for_function("() => window.python")
        page.evaluate("texts => Object.entries(texts).map((each) => store.put(...each))", solved)
        listed = page.evaluate(
            "JSON.parse(document.querySelector('#course').textContent).exercises"
        )
        assert set(listed) == set(course.points)
        named = set()
        for index, (exercise, about) in enumerate(listed.items()):
            if about["isSlow"]:
                continue
            key, families = about["cell"], checks_of(course, exercise).families
            known = [(n, frozenset([flag])) for n, f in enumerate(families) for flag in f.mistakes]
            chosen = [draw.choice(known)] if known and index % 2 else []
            wrong = ["\n".join(samples.answer(exercise, "mistake", *each)) for each in chosen]
            files = [f"check-{name}.pack" for name in (exercise, *about["calls"])]
            for text in (*wrong, solved[key]):
                there = page.evaluate(CHECK, [exercise, key, text, files])
                work = Work(handout, solved | {key: text}).submission()
                (here,) = checker.check(work, [exercise]).exercises
                expected = here.status, here.score, NUMPY_WARNED.sub("", here.message)
                assert (there["status"], there["score"], there["message"]) == expected, exercise
                named |= set(here.mistakes)
            assert there["status"] == "passed", exercise
    assert len(named) > 30


def test_silent_overflow_in_an_earlier_unit_spoils_no_verdict_and_no_hand_in(
    visitor, host_root, handout, solved
):
    page = visitor().new_page()
    page.route(
        "**/host.js", lambda r: r.fulfill(body=support.OPEN_HOST, content_type="text/javascript")
    )
    key = "cell/unit01_neurons/sigmoid"
    text = "ONE = np.array(10**5) ** 2 / 1e10\ndef sigmoid(z):\n    return ONE / (1 + np.exp(-z))"
    files = [f"check-{name}.pack" for name in handout.course.points]
    with support.hosting(host_root) as (address, _):
        page.goto(address)
        page.wait_for_function("() => window.python")
        pack = "files => python.call('pack', {assignment: 'hw4'}, files)"
        unwritten = page.evaluate(pack, files)["warnings"][0]
        assert "not written" in unwritten and "train_cnn" in unwritten
        page.evaluate("texts => Object.entries(texts).map((each) => store.put(...each))", solved)
        for exercise in ("sigmoid", "tiny_backprop"):
            assert page.evaluate(CHECK, [exercise, key, text, files])["status"] == "could_not_grade"
        assert not any("train_cnn" in each for each in page.evaluate(pack, files)["warnings"])


def test_the_site_holds_no_solution_mistake_hidden_case_or_secret(host_root, forbidden):
    """Python and its libraries are left out: they are packed without sight of the course."""
    paths = [path for path in host_root.rglob("*") if path.is_file()]
    foreign = ("python-", "standard-library-", "libraries-")
    files = {p.name: p.read_bytes() for p in paths if not p.name.startswith(foreign)}
    files |= {  # highlighting breaks a line of code into pieces
        f"{name} as text": re.sub(rb"<[^>]*>", b"", data)
        for name, data in files.items()
        if name.endswith(".html")
    }
    assert leaks(files, forbidden) == set()


def test_every_diagnosis_has_a_section_to_link_to(handout):
    for unit in handout.course.settings.units:
        chapter = Chapter(unit, SuiteStore(handout.course), Inserts([], [], {}), Assets())
        named = {each.section for suite in chapter.exercises for each in (suite, *suite.mistakes)}
        assert all(chapter.section(title) for title in named), unit.id


def test_the_fullest_lesson_is_accessible_and_readable_before_python(visitor, host_root):
    page = support.without_python(visitor()).new_page()
    with support.hosting(host_root) as (address, _):
        page.goto(f"{address}unit04_backprop.html")
        expect(cell_of(page, "dense_forward").get_by_role("textbox")).to_be_visible()
        assert page.locator("math mtable").count()
        assert support.serious_findings(page) == []


def test_no_page_shows_raw_markup_or_a_picture_twice_in_one_section(host_root):
    pages = sorted((host_root / support.SUB_PATH).glob("unit*.html"))
    assert len(pages) == 15
    for path in pages:
        page = path.read_text("utf-8")
        prose = re.sub(r"(?s)<(pre|code|script|math)\b.*?</\1>|<[^>]*>", "", page)
        assert re.findall(r"&lt;/?\w+|\$\S|\\[a-z]{2,}|\*\*|`", prose) == [], path.name
        for section in page.split("<h2"):
            pictures = re.findall(r'<img src="(.*?)"', section)
            assert len(pictures) == len(set(pictures)), path.name
