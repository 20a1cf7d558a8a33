import io
import re
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from gradkit.course import open_course
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import MAX_UPLOAD_BYTES, UPLOADS_PER_HOUR, Site
from gradkit.gradebook import Gradebook, people, publishing, results
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.work import works_of
from gradkit.grading import Options, grade, judge_queued
from gradkit.records.submission import Submission
from tests.dashboard.support import (
    CUBES,
    RIGHT,
    STAFF,
    link_of,
    serving,
    settle,
    wait_until,
    zipped,
)
from tests.gradebook.classroom import TOTALS

GOOD = zipped({"unit1_scaling.py": RIGHT})


def send(app, link, data=GOOD, assignment="first"):
    return app.test_client().post(f"{link}/submit?assignment={assignment}", data=data)


def works(book, key):
    return works_of(book, people.find_learner(book, key).id)


@pytest.fixture
def ungraded(site, monkeypatch):
    monkeypatch.setattr(site.background, "grade_uploads", lambda: None)


@pytest.mark.parametrize(
    ("data", "assignment", "status", "message"),
    [
        (b"not a zip", "first", 400, "cannot be read"),
        (zipped({"essay.pdf": "%PDF-"}), "second", 400, "essay.pdf"),
        (
            zipped({"a.py": RIGHT, "gradkit-submission.json": '{"assignment": "second"}'}),
            "first",
            400,
            "packed for second",
        ),
        (GOOD, "second", 400, "no answer to Totals"),
        (zipped({"a.py": "def triple(x):\n    raise NotImplementedError"}), "first", 400, "saved"),
        (GOOD, "third", 404, "no assignment"),
        (MAX_UPLOAD_BYTES + 1, "first", 413, "20 MB"),
    ],
    ids=range(7),
)
def test_a_bad_upload_is_refused_and_replaces_nothing(app, book, data, assignment, status, message):
    reply = send(app, link_of(book, "cy"), bytes(data), assignment)
    assert (reply.status_code, message in reply.json["error"]) == (status, True)
    assert len(works(book, "cy")) == 1


@pytest.mark.usefixtures("ungraded")
def test_attempts_are_rate_limited_even_when_they_come_at_once(app, book):
    link = link_of(book, "fay")
    with ThreadPoolExecutor(6) as pool:
        replies = list(
            pool.map(
                lambda n: send(app, link, zipped({"a.py": f"{RIGHT}# {n}"})),
                range(UPLOADS_PER_HOUR + 4),
            )
        )
    accepted = {reply.json["receipt"] for reply in replies if reply.status_code == 200}
    assert accepted == {work.receipt for work in works(book, "fay")}
    assert len(accepted) == UPLOADS_PER_HOUR
    assert [0 < int(r.headers["Retry-After"]) <= 3601 for r in replies if r.status_code == 429] == [
        True
    ] * 4
    assert send(app, link_of(book, "cy")).status_code == 200


@pytest.mark.usefixtures("ungraded")
def test_publishing_closes_uploads_for_those_who_have_seen_hidden_results(app, book):
    publishing.publish(book, "first", True, STAFF)
    link = link_of(book, "cy")
    assert send(app, link).status_code == 403
    assert send(app, link_of(book, "fay")).status_code == 200
    mark = mark_of(book, "first", people.find_learner(book, "cy").id)
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    decide(book, [mark.change("extension", "", tomorrow)], STAFF._replace(why="ill"))
    assert send(app, link).status_code == 200


def test_public_results_come_from_the_sandbox(app, site, book):
    canary = book.course.root / "canary.txt"
    canary.write_text("CANARY-TEXT")
    files = {
        "unit1_scaling.py": f"def triple(x):\n    raise ValueError(open({str(canary)!r}).read())",
        "more.py": "def negate(x):\n    return -x",
    }
    chosen = [(io.BytesIO(text.encode()), name) for name, text in files.items()]
    client, address = app.test_client(), link_of(book, "fay") + "/assignments/first"
    assert client.post(address, data={"files": chosen}).status_code == 303
    settle(site)
    page = client.get(address).text
    assert "Public results: 1 of 2 right" in page
    assert "PermissionError" in page
    assert "CANARY-TEXT" not in page


def test_an_acknowledged_upload_outlives_a_killed_server(book):
    link, fay = link_of(book, "fay"), people.find_learner(book, "fay")
    with serving(book.course) as (process, address, _):
        data = zipped({"unit1_scaling.py": CUBES})
        urllib.request.urlopen(f"{address}{link}/submit?assignment=first", data).close()
        process.kill()
    [work] = works(book, "fay")
    with serving(book.course):
        wait_until(lambda: mark_of(book, "first", fay.id).state == "graded")
        wait_until(lambda: results.public_result(book, work.id))
    assert results.result_of(book, work.id, ["triple"]).exercises[0].mistakes == ["triple-cubes"]


def test_gradkit_submit(gradkit, book, tmp_path):
    kit = tmp_path / "kit"
    assert gradkit("release", kit, cwd=book.course.root).returncode == 0
    (kit / "exercises/unit1_scaling.py").write_text(RIGHT)
    with serving(book.course) as (_, address, _):
        sent = gradkit("submit", "first", "--link", address + link_of(book, "fay"), cwd=kit)
    [work] = works(book, "fay")
    assert f"Receipt: {work.receipt}" in sent.stdout


def test_a_note_tells_no_score_of_an_unpublished_assignment(app, book):
    files = {"unit1_scaling.py": RIGHT, "old.py": CUBES, "unit2_totals.py": TOTALS}
    whole = Submission("fay", {name: text.encode() for name, text in files.items()})
    for assignment in ("second", "first"):
        grade(book, [whole], Options(1), assignment)
    publishing.publish(book, "second", True, STAFF)
    client, link = app.test_client(), link_of(book, "fay")
    assert "earns" not in client.get(f"{link}/assignments/second").text
    publishing.publish(book, "first", True, STAFF)
    assert "unit1_scaling.py earns 3" in client.get(f"{link}/assignments/first").text


def upload(app, address, **files):
    chosen = [
        (io.BytesIO(data), name.replace("_py", ".py").replace("_zip", ".zip"))
        for name, data in files.items()
    ]
    return app.test_client().post(address, data={"files": chosen}, follow_redirects=True)


def outcome(book, key):
    judge_queued(book, Options(1))
    return mark_of(book, "first", people.find_learner(book, key).id).score


@pytest.mark.usefixtures("ungraded")
def test_an_old_zip_with_a_fixed_file_and_then_only_a_helper(app, book):
    address = link_of(book, "fay") + "/assignments/first"
    fixed = "from helpers import K\n" + RIGHT.replace("x * 3", "x * K")
    old = zipped({"w.py": CUBES, "helpers.py": "K = 1"})
    upload(app, address, old_zip=old, w_py=fixed.encode())
    assert outcome(book, "fay") == 1
    upload(app, address, helpers_py=b"K = 3")
    assert outcome(book, "fay") == 4
    page = " ".join(re.sub("<[^>]*>", " ", app.test_client().get(address).text).split())
    assert (
        "Files replaced helpers.py Files kept w.py Answers kept from before triple negate" in page
    )


@pytest.mark.usefixtures("ungraded")
def test_the_same_upload_twice_is_one_attempt(app, book):
    link = link_of(book, "fay")
    assert send(app, link).json == send(app, link).json
    send(app, link, zipped({"unit1_scaling.py": CUBES}))
    send(app, link)
    assert (len(works(book, "fay")), outcome(book, "fay")) == (3, 4)


@pytest.fixture
def overdue(book):
    """Gus was on time, with one mistake. Yields an app that knows of the deadline."""
    due = datetime.now(UTC) - timedelta(hours=30)
    path = book.course.root / "course.yml"
    text = path.read_text().replace("Scaling, ", f"Scaling, due: {due:%Y-%m-%d %H:%M}, ")
    path.write_text(text + "late: {percent_per_day: 10, max_percent: 50}\n")
    with Gradebook(open_course(book.course.root)) as late:
        grade(
            late,
            [Submission("gus", {"w.py": CUBES.encode()}, submitted_at=due - timedelta(1))],
            Options(1),
        )
        with closing(Site(late, book.course.root, "http://localhost", jobs=1)) as site:
            site.background.grade_uploads = lambda: None
            yield create_app(site), late


@pytest.mark.parametrize(("answer", "mark"), [("yes", 3.2), ("no", 1)])
def test_a_late_upload_is_stored_and_counts_only_with_consent(overdue, answer, mark):
    app, book = overdue
    link, client = link_of(book, "gus"), app.test_client()
    assert "it costs 20% of all" in client.get(f"{link}/assignments/first").text
    reply = send(app, link)  # as a kit that knows nothing of this sends it
    assert (reply.status_code, "It is stored" in reply.json["error"]) == (409, True)
    assert (len(works(book, "gus")), outcome(book, "gus")) == (2, 1)
    page = client.get(f"{link}/assignments/first").text
    client.post(re.search(r'action="([^"]*/uploads/\d+)"', page)[1], data={"counts": answer})
    assert outcome(book, "gus") == mark
    assert "/uploads/" not in client.get(f"{link}/assignments/first").text


def test_gradkit_submit_tells_the_cost(overdue, gradkit, tmp_path):
    _, book = overdue
    kit = tmp_path / "kit"
    assert gradkit("release", kit, cwd=book.course.root).returncode == 0
    (kit / "exercises/unit1_scaling.py").write_text(RIGHT)
    with serving(book.course) as (_, address, _):
        words = ["submit", "first", "--link", address + link_of(book, "gus")]
        assert "it costs 20%" in gradkit(*words, cwd=kit, stdin=subprocess.DEVNULL).stderr
        assert "Receipt" in gradkit(*words, "--accept-late", cwd=kit).stdout
    assert outcome(book, "gus") == 3.2


@pytest.mark.usefixtures("ungraded")
def test_a_first_hand_in_after_publishing_stays_open_until_the_mark_is_asked_for(app, book):
    publishing.publish(book, "first", True, STAFF)
    link, client = link_of(book, "fay"), app.test_client()
    assert [send(app, link, zipped({"w.py": t})).status_code for t in (CUBES, RIGHT)] == [200] * 2
    assert outcome(book, "fay") == 4
    assert 'id="mark"' not in client.get(f"{link}/assignments/first").text
    assert (
        'id="mark">4' in client.post(f"{link}/assignments/first/finish", follow_redirects=True).text
    )
    assert send(app, link).status_code == 403


def test_a_learner_sees_what_staff_decided(app, book):
    cy = people.find_learner(book, "cy").id
    link, client, by = link_of(book, "cy"), app.test_client(), STAFF._replace(why="agreed")
    publishing.publish(book, "first", True, STAFF)
    decide(book, [mark_of(book, "first", cy).change("score", "negate", 1)], by)
    assert "1 of 1 right, and 1 marked by staff" in client.get(f"{link}/assignments/first").text
    mark = mark_of(book, "first", cy)
    decide(book, [mark.change("withdrawn", str(mark.work_id), True)], by)
    assert "This attempt is withdrawn" in client.get(f"{link}/assignments/first").text
    assert "gradkit submit second --link" in client.get(link).text
