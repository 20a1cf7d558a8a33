import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from gradkit.course import open_course
from gradkit.dashboard import tasks
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import Gradebook, people, regrade_requests, regrades
from gradkit.gradebook.marks import class_marks
from gradkit.grading import Options, grade
from gradkit.intake.roster import RosterEntry
from gradkit.records.submission import Submission
from gradkit.video.catalogue import Chapter, Video, default_folder, write_manifest
from tests.conftest import make_dummy_course
from tests.dashboard import support
from tests.dashboard.support import CUBES, MARKUP, ODD, ORIGINAL, RENAMED, RIGHT, answer

expect.set_options(timeout=60_000)

RAISES = RIGHT.replace("return -x", f"raise ValueError({MARKUP!r})")
FORMULAS = r"It scales: $3x$, so $$\begin{aligned} y &= 3x \\ \color{red} y/x &= 3 \end{aligned}$$"
WORK = [
    ("ann", RIGHT.replace("x * 3", "x * 2")),
    ("ann", CUBES + ORIGINAL + "# ANN-ONLY\n" + answer(f"ANN-ONLY: {FORMULAS}")),
    ("bo", CUBES + RENAMED + answer("It scales.")),
    ("cy", ODD),
    ("di", ODD.replace("x * x + 17", "17 + x * x")),
    ("eve", f"{RAISES}# {MARKUP}\n{answer(MARKUP)}"),
]


@pytest.fixture(scope="session")
def graded_once(tmp_path_factory):
    course = make_dummy_course(tmp_path_factory.mktemp("dashboard") / "course")
    names = {"ann": "Ann", "bo": "Bo", "cy": "Cy", "di": "Di", "eve": f"Eve {MARKUP}", "fay": "Fay"}
    with Gradebook(course) as book:
        roster = [RosterEntry(k, name, section="AB"[k > "c"]) for k, name in names.items()]
        people.import_roster(book, roster, support.STAFF)
        work = [
            Submission(key, {f"{MARKUP if key == 'eve' else 'unit1_scaling'}.py": text.encode()})
            for key, text in WORK
        ]
        grade(book, work, Options(1), "first")
        regrades.finish(book, regrades.begin(book, support.STAFF), len(work), support.STAFF)
        regrade_requests.ask(book, class_marks(book, "first")[0], "triple", f"ANN-ONLY {MARKUP}")
        tasks.compare(book, Options(), "first")
    folder = default_folder(course)
    chapters = (Chapter("Three times", 12, ("triple",)),)
    for name in ("unit1_scaling", "replay"):
        video = Video(name, "Scaling", 60, chapters, (), size=0)
        write_manifest(video, folder)
        for file in video.files[:-1]:
            (folder / file).touch()
    return course.root


@pytest.fixture
def book(graded_once, tmp_path):
    """The graded class, to change at will."""
    with Gradebook(open_course(shutil.copytree(graded_once, tmp_path / "class"))) as opened:
        yield opened


@pytest.fixture
def site(book):
    with closing(Site(book, default_folder(book.course), "http://localhost", jobs=1)) as made:
        yield made


@pytest.fixture
def app(site):
    return create_app(site)


@pytest.fixture
def staff(app):
    return support.Staff(app)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, or on anything that the security policy blocks."""
    with browser.new_context() as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        opened.on("dialog", lambda dialog: dialog.accept())
        yield opened
    assert faults == []
