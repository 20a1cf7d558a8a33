"""The site behind a learner's link, in Chromium and over HTTP. Everyone here is invented."""

import io
import json
import re
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from gradkit.authoring.stubs import stub_files
from gradkit.course import open_course
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import Gradebook, kept_work, people, sign_ins, trial_runs
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import mark_of
from gradkit.grading import Options, grade
from gradkit.intake.roster import RosterEntry
from gradkit.judge.judge import Judge
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.video.catalogue import default_folder
from tests.conftest import make_dummy_course
from tests.dashboard.support import RIGHT, STAFF, Staff, link_of, settle, wait_until, zipped
from tests.site import support
from tests.site.support import cell_of, press, type_answer

LESSON = "/site/unit1_scaling.html"
TRIAL = """
import numpy as np
from gradkit.trial import Verdict

def judge(session):
    weights = session.call("fit", session.rng.normal(size=3), cpu_seconds=5).value
    return Verdict(float(np.shape(weights) == (3,)), "It trained.", kept={"w": np.asarray(weights)})
"""
CHECKS = """
from public.fitting import judge
fit = Exercise("fit", "Scaling", trial=judge, hints=["Wait."])
"""
SOLUTION = '''
# %%
def fit(x):
    """Three weights."""
    ### BEGIN SOLUTION
    return x
    ### END SOLUTION
'''


def course_with_a_trial(folder):
    root = make_dummy_course(folder).root
    (root / "autograder/checks/public").mkdir()
    (root / "autograder/checks/public/fitting.py").write_text(TRIAL)
    for name, more in (("autograder/checks", CHECKS), ("solutions", SOLUTION)):
        with (root / name / "unit1_scaling.py").open("a") as file:
            file.write(more)
    due = (datetime.now(UTC) - timedelta(hours=5)).isoformat(timespec="seconds")
    settings = (root / "course.yml").read_text()
    settings = settings.replace("    written:", "      - {id: fit, points: 2}\n    written:")
    settings = settings.replace("units: [unit1", f"due: '{due}', units: [unit1")
    (root / "course.yml").write_text(f"late: {{percent_per_day: 10}}\n{settings}")
    for path, text in stub_files(open_course(root)).items():
        path.write_text(text)
    return open_course(root)


def built(site):
    wait_until(lambda: site.lessons.state != "building", 300)
    assert site.lessons.state == "ready", site.lessons.run.lines


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Only the first assignment is released. `seen` is each request's path and cookies."""
    course, seen = course_with_a_trial(tmp_path_factory.mktemp("linked") / "course"), []
    with (
        Gradebook(course) as book,
        closing(Site(book, default_folder(course), "http://127.0.0.1", jobs=1)) as site,
    ):
        app = create_app(site)

        def recording(environ, start_response):
            seen.append((environ["PATH_INFO"], environ.get("HTTP_COOKIE")))
            return app(environ, start_response)

        def enrolled(key):
            people.import_roster(book, [RosterEntry(key, key.title())], STAFF)
            return people.find_learner(book, key), link_of(book, key)

        site.lessons.release(["first"], STAFF)
        built(site)
        server = make_server("127.0.0.1", 0, recording, threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield SimpleNamespace(
            address=f"http://127.0.0.1:{server.port}",
            **{"app": app, "site": site, "book": book, "seen": seen, "enrolled": enrolled},
            client=app.test_client(),
        )
        server.shutdown()


def opened(context, address):
    page = context.new_page()
    page.goto(address)
    return page


def is_saved(page, where="Saved on the server"):
    expect(page.locator("#saved")).to_have_text(where)


def look_again(page):
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def mark_for(served, learner):
    settle(served.site)
    return mark_of(served.book, "first", learner.id)


def tried(served, link, body):
    code = zipped({"unit1_scaling.py": f"import numpy as np\ndef fit(x):\n    {body}\n"})
    reply = served.client.post(f"{link}/trials/fit", data=code)
    if reply.status_code != 200:
        return reply
    address = f"{link}/trials/{reply.json['id']}"
    wait_until(lambda: "ahead" not in served.client.get(address).json)
    return served.client.get(address)


def test_a_learner_changes_device_goes_offline_tries_and_hands_in(visitor, served):
    ann, link = served.enrolled("ann")
    laptop = opened(support.without_python(visitor()), served.address + link)
    laptop.get_by_role("link", name="Open the lessons").click()
    laptop.locator("#contents").get_by_role("link", name="Scaling").first.click()
    type_answer(laptop, "triple", "return x + x + x")
    is_saved(laptop)

    context = visitor(service_workers="allow")
    tablet = opened(context, served.address + link + LESSON)
    expect(cell_of(tablet, "triple")).to_contain_text("x + x + x")
    tablet.evaluate("navigator.serviceWorker.ready")
    context.set_offline(True)
    tablet.reload()
    type_answer(tablet, "negate", "return 0 - x")
    is_saved(tablet, "Saved in this browser only")
    context.set_offline(False)
    is_saved(tablet)
    look_again(laptop)
    expect(cell_of(laptop, "negate")).to_contain_text("0 - x")

    press(cell := type_answer(tablet, "fit", "return np.arange(3.0)"), "Trial run")
    expect(cell.locator(".gk-status")).to_have_text("passed")
    expect(cell).to_contain_text("Only what you hand in earns a mark")
    weights = served.client.get(f"{link}/weights/fit").data
    assert np.load(io.BytesIO(weights))["w"].tolist() == [0, 1, 2]
    assert mark_for(served, ann).attempts == []

    tablet.get_by_role("link", name="Your work", exact=True).click()
    button, outcome = (
        tablet.get_by_role("button", name="Hand in", exact=True),
        tablet.locator(".hand-in .outcome"),
    )
    context.set_offline(True)
    button.click()
    expect(outcome).to_contain_text("may NOT be handed in")
    context.set_offline(False)
    button.dblclick()
    expect(outcome).to_contain_text("Handed in on")
    button.click()
    expect(outcome).to_contain_text("Handed in on")
    mark = mark_for(served, ann)
    assert (len(mark.attempts), mark.score) == (1, pytest.approx(0.9 * 6))  # a day late
    expect(outcome).to_contain_text(mark.counted.work.receipt)
    assert support.serious_findings(tablet) == []


def test_two_devices_that_write_one_cell_lose_neither_text(visitor, served):
    bo, link = served.enrolled("bo")
    away, home = (support.without_python(visitor()) for _ in "ab")
    first, second = (opened(each, served.address + link + LESSON) for each in (away, home))
    away.set_offline(True)
    type_answer(first, "triple", "return 'on the train'")
    type_answer(second, "triple", "return 'at home'")
    is_saved(second)
    away.set_offline(False)
    is_saved(first)
    second.reload()
    for page in (first, second):
        cell = cell_of(page, "triple")
        expect(cell.get_by_role("textbox")).to_contain_text("at home")
        press(cell, "Earlier versions")
        expect(cell.locator(".earlier")).to_contain_text("on the train")

    tab = opened(away, served.address + link + LESSON)
    type_answer(tab, "negate", "return 'in a second tab'")
    is_saved(tab)
    away.set_offline(True)
    type_answer(tab, "negate", "return 'its last words'")
    tab.close()
    expect(cell_of(first, "negate")).to_contain_text("its last words")
    away.set_offline(False)
    is_saved(first)
    look_again(second)
    expect(cell_of(second, "negate")).to_contain_text("its last words")

    longer = mark_of(served.book, "first", bo.id).change(
        "extension", "", datetime(2099, 6, 15, tzinfo=UTC)
    )
    decide(served.book, [longer], STAFF._replace(why="illness"))
    second.goto(f"{served.address}{link}/site/")
    expect(second.locator("time")).to_contain_text("2099")

    # A classmate at the same browser neither sees that work nor saves it as their own.
    cy, other = served.enrolled("cy")
    second.goto(served.address + other + LESSON)
    type_answer(second, "negate", "return -x")
    is_saved(second)
    assert len(kept_work.exchange(served.book, cy.id, [], 0).cells) == 1

    type_answer(second, "negate", "#" * kept_work.MAX_TEXT_BYTES)
    expect(second.get_by_role("alert")).to_contain_text("negate is NOT saved on the server")
    is_saved(second, "Saved in this browser only")
    people.revoke_link(served.book, bo, STAFF)
    type_answer(first, "negate", "return -x")
    expect(first.get_by_role("alert")).to_contain_text("This personal link does not work")
    is_saved(first, "Saved in this browser only")


def test_a_late_hand_in_asks_first_and_learners_code_reaches_nothing(visitor, served):
    di, link = served.enrolled("di")
    in_time = datetime.now(UTC) - timedelta(days=1)
    earlier = Submission("di", {"unit1_scaling.py": RIGHT.encode()}, submitted_at=in_time)
    grade(served.book, [earlier], Options(1), "first")
    context = visitor()
    page = opened(context, f"{served.address}/sign-in?token={served.site.token}")
    page.goto(served.address + link + LESSON)
    type_answer(page, "triple", "return x")
    page.goto(f"{served.address}{link}/site/work.html")
    for answer, said, score in (("No", "still counts", 4), ("Yes", "Handed in on", 0.9 * 1)):
        press(page, "Hand in")
        expect(page.get_by_text("it costs 10% of all your points")).to_be_visible()
        expect(page.get_by_text("Handed in on")).to_be_hidden()
        assert mark_for(served, di).score == 4
        page.get_by_role("button", name=f"{answer},").click()
        expect(page.locator(".hand-in .outcome")).to_contain_text(said)
        assert mark_for(served, di).score == pytest.approx(score)

    # Suppose that Python has got hold of all of its worker's JavaScript, in a browser where staff
    # are signed in. The page itself shows what each probe finds where there is something to find.
    (worker,) = page.workers
    token = link.rpartition("/")[2]
    served.seen.clear()
    found = worker.evaluate(PROBE, served.address)
    assert {cookie for path, cookie in served.seen if path == "/people"} == {None}
    assert found == {
        "staffPage": False,
        "caches": False,
        "databases": False,
        "known": found["known"],
    }
    assert token not in found["known"] and "/learn/" not in found["known"]
    control = page.evaluate(PROBE, served.address)
    assert control["staffPage"] and control["caches"] and control["databases"]
    assert token in control["known"]


PROBE = """async (server) => {
  const works = async (act) => { try { return Boolean(await act()); } catch { return false; } };
  const read = () => {
    const request = new XMLHttpRequest();
    request.open("GET", `${server}/people`, false);
    request.withCredentials = true;
    request.send();
    return request.responseText.includes("People and links");
  };
  const entries = performance.getEntries().map((each) => each.name);
  const known = [location.href, origin, self.name, new Error().stack, ...entries].join(" ");
  return {
    staffPage: await works(read),
    caches: await works(() => caches.keys()),
    databases: await works(() => indexedDB.open("probe")),
    known,
  };
}"""


def test_nothing_that_a_page_hands_to_python_holds_the_token(visitor, served):
    _, link = served.enrolled("eve")
    page = visitor().new_page()
    page.add_init_script(
        """window.handed = [];
        for (const kind of [Worker, MessagePort]) {
          const post = kind.prototype.postMessage;
          kind.prototype.postMessage = function (data, ...rest) {
            const bytes = data instanceof ArrayBuffer ? data : data?.bytes;
            handed.push(JSON.stringify(data) + (bytes ? new TextDecoder().decode(bytes) : ""));
            return post.call(this, data, ...rest);
          };
        }"""
    )
    page.goto(served.address + link + LESSON)
    press(type_answer(page, "triple", "return 3 * x  # mine"), "Check")
    holds = "(text) => handed.some((each) => each.includes(text))"
    page.locator(".gk-status").wait_for()
    assert page.evaluate(holds, "# mine")
    assert not page.evaluate(holds, link.rpartition("/")[2])


def test_only_what_is_released_is_served(served):
    _, link = served.enrolled("fay")
    client, staff, lessons = served.client, Staff(served.app), served.site.lessons
    (build,) = lessons.shown
    for name in build.files:
        with client.get(f"{link}/site/{name}") as reply:
            assert reply.status_code == 200
            assert b"tripled_totals" not in reply.data and b"CANARY" not in reply.data
    for name in ("unit2_totals.html", "site.json", "../../gradebook.db", "..%2f..%2fgradebook.db"):
        assert client.get(f"{link}/site/{name}").status_code == 404
    assert client.post(f"{link}/trials/triple", data=b"").status_code == 404
    try:
        staff.post("/lessons", withdraw="first")
        reply = client.get(link + LESSON)
        assert (reply.status_code, "No lessons are released" in reply.text) == (404, True)
        staff.post("/lessons", release="second")  # which would show the first too
        wait_until(lambda: lessons.state == "failed")
        assert "builds on first" in staff.text("/lessons")
        assert "cannot be shown" in client.get(link + LESSON).text
        staff.post("/lessons", withdraw="second")
        assert client.post(f"{link}/trials/fit", data=b"").status_code == 404
    finally:
        staff.post("/lessons", release="first")
    assert client.get(link + LESSON, buffered=True).status_code == 200  # at once
    made = (lessons.folder / build.name / "index.html").stat().st_mtime_ns
    built(served.site)
    assert lessons.shown == [build]
    assert (lessons.folder / build.name / "index.html").stat().st_mtime_ns == made


def test_a_sign_in_finds_the_same_work_as_the_link(served):
    gus, link = served.enrolled("gus")
    token = sign_ins.begin(served.book, gus, timedelta(hours=1), ["https://lms.invalid"])
    own, framed = (served.client.get(f"{at}/site/host.js") for at in (link, f"/learn/{token}"))
    facts = [json.loads(re.search(r"{.*}", each.text)[0])["dashboard"] for each in (own, framed)]
    assert facts[0] == facts[1] | {"isLasting": True} != facts[1]
    with served.client.get(f"/learn/{token}{LESSON}") as reply:
        assert reply.headers["Content-Security-Policy"].endswith("ancestors https://lms.invalid")


def test_trial_runs_are_sandboxed_limited_and_private(served):
    (hal, link), (_, other) = served.enrolled("hal"), served.enrolled("ivy")
    reply = tried(served, link, f"raise ValueError(open({str(served.book.path)!r}, 'rb').read(6))")
    assert reply.json["verdict"]["status"] != "passed"
    assert "SQLite" not in reply.text
    assert served.client.get(f"{other}/trials/{reply.json['id']}").status_code == 404

    assert tried(served, link, "return x").json["verdict"]["status"] == "passed"
    assert served.client.get(f"{other}/weights/fit").status_code == 204
    given = np.load(io.BytesIO(served.client.get(f"{link}/weights/fit").data))["w"]
    public = np.load(io.BytesIO(publicly_kept(served.book.course)))["w"]
    assert given.tolist() == public.tolist()  # so the secret played no part

    assert tried(served, link, f"return x  # {'x' * 3_000_000}").status_code == 413
    assert served.client.post(f"{link}/trials/fit", data=b"no zip").status_code == 400
    for _ in range(trial_runs.PER_HOUR - 2):
        trial_runs.begin(served.book, hal.id, "fit")
    reply = tried(served, link, "return x")
    assert (reply.status_code, "Try again in" in reply.json["error"]) == (429, True)
    assert mark_for(served, hal).attempts == []


def publicly_kept(course):
    with Judge(SuiteStore(course)) as judge:
        judge.judge(Submission("", {"unit1_scaling.py": b"def fit(x): return x"}), ["fit"])
        return judge.kept["fit"]
