"""A small course's site, in Chromium: bad code, lost work, and every way of using it."""

import json
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from gradkit.course import open_course
from gradkit.site.build import build_site
from gradkit.video.catalogue import Chapter, Video, default_folder, write_manifest
from tests.conftest import make_dummy_course
from tests.site import support
from tests.site.support import cell_of, press, type_answer

LESSON = "unit1_scaling.html"
WRITTEN = "Three copies: $x + x + x$.\n\n%% é"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("small")
    course = make_dummy_course(root / "course")
    video = Video("unit1_scaling", "Scaling", 60, (Chapter("Thrice", 12, ("triple",)),), (), size=0)
    write_manifest(video, default_folder(course))
    for file in video.files[:-1]:
        (default_folder(course) / file).touch()
    build_site(course, root / support.SUB_PATH)
    return root


@pytest.fixture
def address(built):
    with support.hosting(built) as (address, _):
        yield address


def test_bad_code_is_stopped_and_loses_nothing(visitor, address):
    page = visitor().new_page()
    page.goto(address + LESSON)
    cell = cell_of(page, "triple")

    def outcome(body, button="Check"):
        press(type_answer(page, "triple", body), button)
        return expect(cell.locator(".outcome:not(.outdated)"))

    outcome("while True: pass").to_contain_text("still computing at the time limit of 0.5 s")
    outcome("return triple(x)").to_contain_text("RecursionError")
    outcome("return x *").to_contain_text("SyntaxError")
    expect(cell.locator(".faulty")).to_have_text("    return x *")
    outcome("return input()").to_contain_text("input")
    outcome("raise ValueError('<img src=x>')").to_contain_text("ValueError: <img src=x>")
    press(type_answer(page, "triple", "return sum(range(10**15))"), "Check")  # one endless step
    press(cell, "Stop")
    expect(cell).to_contain_text("Stopped. Your work is saved.")
    expect(cell).to_contain_text("10**15")
    outcome("return x**3").to_contain_text("It cubes")
    expect(cell.get_by_role("button", name="Watch: Thrice")).to_be_visible()
    press(cell, "Hint 1 of 1")
    expect(cell.get_by_text("Multiply.")).to_be_visible()
    assert support.serious_findings(page) == []
    outcome("return 3 * x\nprint('twelve:', triple(4))", "Run").to_have_text("twelve: 12")
    press(cell, "Check")
    expect(cell.locator(".gk-status")).to_have_text("passed")

    (worker,) = page.workers
    assert worker.evaluate("self.origin") == "null"  # so it has no cookie, storage or cache


def test_sleep_wide_integers_and_a_stuck_step_each_get_a_fair_outcome_in_sight(visitor, address):
    page = visitor().new_page()
    page.goto(address + LESSON)
    cell = cell_of(page, "triple")

    def outcome(body, button="Check"):
        press(type_answer(page, "triple", body), button)
        return expect(cell.locator(".outcome:not(.outdated)"))

    outcome("import time; time.sleep(60)").to_contain_text("Is there a call of sleep?")
    expect(cell.locator(".gk-status")).to_have_text("timeout")
    outcome("import time; time.sleep(0.01); return 3 * x").to_contain_text("passed")
    outcome("np.random.seed(np.random.randint(2**32)); return 3 * x").to_contain_text("32 bits")
    expect(cell.locator(".gk-status")).to_have_text("could not grade")
    outcome("return x**3").to_contain_text("It cubes")
    outcome("return x\nnp.arange(3) * 2**40", "Run").to_contain_text("32 bits")
    outcome("import time; time.sleep(60)", "Run").to_contain_text("Is there a call of sleep?")

    press(cell, "Reset")
    type_answer(page, "triple", "return x**3")
    cell.get_by_role("button", name="Check").evaluate("b => b.scrollIntoView({block: 'end'})")
    page.keyboard.press("Shift+Enter")
    expect(cell.get_by_text("It cubes")).to_be_in_viewport(ratio=1, timeout=30_000)

    page.clock.install()
    press(type_answer(page, "triple", "return sum(range(10**15))"), "Check")  # one endless step
    while "very long step" not in cell.text_content():
        page.clock.run_for(13_000)
    expect(cell.get_by_role("img", name="not right yet")).to_be_visible()


def test_a_right_answer_whose_integers_overflow_silently_is_not_called_wrong(visitor, address):
    page = visitor().new_page()
    page.goto(address + LESSON)
    cell = cell_of(page, "triple")

    def status(body):
        press(type_answer(page, "triple", body), "Check")
        return cell.locator(".outcome:not(.outdated) .gk-status").text_content()

    for ten_billion in (
        "np.array(100_000) ** 2",
        "(10 ** np.arange(11))[-1]",
        "np.prod([100_000, 100_000])",
        "np.array([1e10]).astype(int)[0]",
        "np.full(10, 10**9, dtype=int).sum()",
        "(np.ones(1) > 0).sum() * 100_000 * 100_000",
    ):
        assert status(f"return 3 * x * ({ten_billion} / 1e10)") == "could not grade", ten_billion
        expect(cell).to_contain_text("32 bits")
    assert status("return 4 * x * (np.array(100_000) ** 2 / 1e10)") == "failed"
    assert status("return x * np.arange(3).sum() * isinstance(1, int)") == "passed"


def test_work_survives_two_tabs_a_reset_and_a_new_release(visitor, built, tmp_path):
    root = shutil.copytree(built, tmp_path / "copy")
    context = support.without_python(visitor())
    first, second = context.new_page(), context.new_page()
    with support.hosting(root) as (address, _):
        for page in (first, second):
            page.goto(address + LESSON)
        type_answer(first, "triple", "return x + x + x")
        type_answer(second, "negate", "return 0 - x")
        expect(cell_of(second, "triple")).to_contain_text("x + x + x")
        expect(cell_of(first, "negate")).to_contain_text("0 - x")
        second.close()

        source = root / "course/solutions/unit1_scaling.py"
        newer = source.read_text().replace("Minus each", "The negative of each")
        source.write_text(f"# %%\nMOVED = True\n\n{newer}")
        build_site(open_course(root / "course"), root / support.SUB_PATH)
        first.reload()
        triple, negate = cell_of(first, "triple"), cell_of(first, "negate")
        expect(first.get_by_text("MOVED")).to_be_visible()
        expect(triple).to_contain_text("x + x + x")
        expect(triple.locator(".revised")).to_be_hidden()
        expect(negate.locator(".revised")).to_be_visible()
        press(negate, "Reset")
        expect(negate.get_by_role("textbox")).to_contain_text("The negative of each")
        first.reload()
        press(negate, "Earlier versions")
        press(negate, "Restore")
        expect(negate.get_by_role("textbox")).to_contain_text("0 - x")


def test_a_browser_that_cannot_save_says_so(visitor, address):
    page = support.without_python(visitor()).new_page()
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    page.goto(address + LESSON)
    type_answer(page, "triple", "return 3 * x")
    expect(page.get_by_role("alert")).to_contain_text("NOT saving")
    expect(page.locator("#saved")).to_have_text("Not saved")


def test_work_comes_from_a_kit_and_its_zip_is_graded(visitor, address, built, gradkit, tmp_path):
    script = (built / "course/exercises/unit1_scaling.py").read_text()
    (tmp_path / "unit1_scaling (1).py").write_text(
        script.replace("raise NotImplementedError", "return 3 * x", 1)
    )
    page = visitor().new_page()
    page.route("**/*.wasm", lambda route: None)
    page.goto(address + LESSON)
    page.get_by_label("Your answer to why_triple").fill(WRITTEN)
    type_answer(page, "negate", "return -x")
    page.unroute("**/*.wasm")
    page.get_by_role("link", name="Your work").first.click()
    page.get_by_label("Your id").fill("ann")
    page.get_by_label("Files to bring in").set_input_files(tmp_path / "unit1_scaling (1).py")
    expect(page.locator("#transfer")).to_contain_text("Your work on triple was brought in.")
    box = page.locator("[data-assignment=first]")
    expect(box).to_contain_text("2 of 2 done")
    with page.expect_download() as download:
        press(box, "Download the zip to hand in")
    download.value.save_as(packed := tmp_path / download.value.suggested_filename)
    assert packed.name == "first-submission.zip"
    graded = gradkit(
        "grade", packed, "--json", cwd=shutil.copytree(built / "course", tmp_path / "c")
    )
    (result,) = json.loads(graded.stdout)["submissions"]
    assert (result["learner"], result["score"], result["max_score"]) == ("ann", 4, 4)
    assert result["written"][0]["text"].replace(" %", "%") == WRITTEN
    with page.expect_download() as download:
        press(page, "Download a copy")
    assert zipfile.ZipFile(download.value.path()).namelist() == ["exercises/unit1_scaling.py"]
    assert support.serious_findings(page) == []


def test_by_keyboard(visitor, address):
    page = support.without_python(visitor()).new_page()
    page.goto(address)
    expect(page.locator(".cover")).to_contain_text("0 of 3")
    page.keyboard.press("/")
    page.keyboard.type("NEGATE")
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_count(1)
    assert support.serious_findings(page) == []
    page.keyboard.press("Enter")
    cell = type_answer(page, "triple", "if x is not None:")
    page.keyboard.type("\nreturn 6 * x / 2")
    expect(cell.locator(".cm-line").last).to_have_text("        return 6 * x / 2")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(cell.get_by_role("button", name="Check")).to_be_focused()


def test_by_touch(visitor, address):
    phone = visitor(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    page = support.without_python(phone).new_page()
    page.goto(address)
    expect(page.locator(".cover")).to_contain_text("0 of 3")
    page.get_by_role("button", name="Switch between light and dark").tap()
    page.get_by_role("button", name="Contents").tap()
    page.get_by_role("navigation").get_by_role("link", name="Scaling").tap()
    cell = cell_of(page, "triple")
    cell.locator(".cm-line").last.tap()
    page.keyboard.type("  # tapped")
    expect(page.locator("#saved")).to_have_text("Saved in this browser")
    cell.get_by_role("button", name="Hint 1 of 1").tap()
    expect(cell.get_by_text("Multiply.")).to_be_visible()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert cell.get_by_role("button", name="Check").bounding_box()["height"] >= 44
