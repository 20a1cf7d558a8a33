import io
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from gradkit.dashboard.site import MAX_UPLOAD_BYTES, UPLOADS_PER_HOUR
from gradkit.gradebook import audit, people, results
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.work import works_of
from gradkit.grading import Options, grade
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
        (zipped({"essay.pdf": "text"}), "first", 400, "essay.pdf"),
        (GOOD, "second", 400, "no answer to Totals"),
        (zipped({"a.py": "def triple(x):\n    raise NotImplementedError"}), "first", 400, "saved"),
        (GOOD, "third", 404, "no assignment"),
        (MAX_UPLOAD_BYTES + 1, "first", 413, "20 MB"),
    ],
    ids=range(6),
)
def test_a_bad_upload_is_refused_and_replaces_nothing(app, book, data, assignment, status, message):
    reply = send(app, link_of(book, "cy"), bytes(data), assignment)
    assert (reply.status_code, message in reply.json["error"]) == (status, True)
    assert len(works(book, "cy")) == 1


@pytest.mark.usefixtures("ungraded")
def test_attempts_are_rate_limited_even_when_they_come_at_once(app, book):
    link = link_of(book, "fay")
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: send(app, link), range(UPLOADS_PER_HOUR + 4)))
    accepted = {reply.json["receipt"] for reply in replies if reply.status_code == 200}
    assert accepted == {work.receipt for work in works(book, "fay")}
    assert len(accepted) == UPLOADS_PER_HOUR
    assert [0 < int(r.headers["Retry-After"]) <= 3601 for r in replies if r.status_code == 429] == [
        True
    ] * 4
    assert send(app, link_of(book, "cy")).status_code == 200


@pytest.mark.usefixtures("ungraded")
def test_publishing_closes_uploads_for_those_who_have_seen_hidden_results(app, book):
    audit.set_published(book, "first", True, STAFF)
    link = link_of(book, "cy")
    assert send(app, link).status_code == 403
    assert send(app, link_of(book, "fay")).status_code == 200
    mark = mark_of(book, "first", people.find_learner(book, "cy").id)
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    decide(book, [mark.change("extension", "", tomorrow)], STAFF._replace(why="ill"))
    assert send(app, link).status_code == 200


def test_a_learner_is_warned_before_a_late_attempt_replaces_their_last(app, book):
    client, address = app.test_client(), link_of(book, "cy") + "/assignments/first"
    assert "deadline has passed" not in client.get(address).text
    mark = mark_of(book, "first", people.find_learner(book, "cy").id)
    yesterday = datetime.now(UTC) - timedelta(days=1)
    decide(book, [mark.change("extension", "", yesterday)], STAFF._replace(why="ill"))
    assert "takes the place of your last one" in client.get(address).text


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
    audit.set_published(book, "second", True, STAFF)
    client, link = app.test_client(), link_of(book, "fay")
    assert "earns" not in client.get(f"{link}/assignments/second").text
    audit.set_published(book, "first", True, STAFF)
    assert "unit1_scaling.py earns 3" in client.get(f"{link}/assignments/first").text
