"""Work that is kept for a learner, and the lessons' page when there is no site."""

import json
import zipfile

import pytest

from gradkit.dashboard.site import SAVES_PER_MINUTE
from gradkit.gradebook import erasing, kept_work, people, personal_data, trial_runs
from tests.dashboard.support import STAFF, link_of


@pytest.fixture
def send(app, book):
    links = {key: link_of(book, key) for key in ("ann", "bo", "fay")}

    def post(who, *changes, since=0):
        """Each change is a key, a text, a time and a device."""
        listed = [
            {"key": k, "entry": {"text": t, "at": at, "device": d}} for k, t, at, d in changes
        ]
        body = {"since": since, "changes": listed}
        return app.test_client().post(f"{links[who]}/kept-work", json=body)

    return post


def texts(reply, key="cell/a"):
    cell = reply.json["cells"][key]
    return [cell["entry"]["text"], *(each["entry"]["text"] for each in cell["earlier"])]


def test_the_newer_wins_and_only_another_devices_text_is_set_aside(send):
    send("ann", ("cell/a", "r", 1, "laptop"))
    assert texts(send("ann", ("cell/a", "return", 3, "laptop"))) == ["return"]
    assert texts(send("ann", ("cell/a", "ret", 2, "laptop"))) == ["return"]  # a slower tab
    assert texts(send("ann", ("cell/a", "old", 2, "phone"))) == ["return", "old"]
    assert texts(send("ann", ("cell/a", "tie", 3, "phone"))) == ["return", "tie", "old"]
    reply = send("ann", ("cell/a", "new\0é", 4, "phone"))
    assert texts(reply) == ["new\0é", "return", "tie", "old"]
    again = send("ann", ("cell/a", "new\0é", 4, "phone"), since=reply.json["revision"])
    assert again.json == {"revision": reply.json["revision"], "cells": {}, "refused": {}}
    assert send("bo").json["cells"] == {}


def test_a_limit_refuses_only_what_is_past_it(send, monkeypatch):
    long = "é" * (kept_work.MAX_TEXT_BYTES // 2 + 1)
    reply = send("ann", ("cell/a", long, 1, "x"), ("cell/b", "fine", 1, "x"))
    assert ([*reply.json["refused"]], [*reply.json["cells"]]) == (["cell/a"], ["cell/b"])
    many = [(f"cell/{n}", "x" * 199_000, 1, "x") for n in range(52)]
    assert [*send("ann", *many).json["refused"]] == ["cell/50", "cell/51"]
    assert send("ann", ("cell/0", "shorter", 2, "x"), since=99).json["refused"] == {}
    few = [(f"cell/{n}", "", 1, "x") for n in range(kept_work.MAX_CELLS + 1)]
    assert len(send("bo", *few).json["refused"]) == 1
    monkeypatch.setattr("gradkit.dashboard.pacing.time.monotonic", lambda: 0)
    statuses = [send("fay").status_code for _ in range(SAVES_PER_MINUTE + 1)]
    assert statuses == [200] * SAVES_PER_MINUTE + [429]


@pytest.mark.parametrize(
    "body", [b"", b"\xff", b'{"since": -1, "changes": []}', b'{"a": ' + b"[" * 100_000]
)
def test_a_garbled_save_is_refused(app, book, body):
    reply = app.test_client().post(f"{link_of(book, 'bo')}/kept-work", data=body)
    assert (reply.status_code, "not work to keep" in reply.json["error"]) == (400, True)


def test_merging_keeps_both_learners_work(send, book):
    fay, ann = (people.find_learner(book, key) for key in ("fay", "ann"))
    since = send("ann", ("cell/a", "ours", 1, "x")).json["revision"]
    send("fay", ("cell/a", "theirs", 2, "x"), ("cell/b", "only theirs", 1, "x"))
    trial_runs.keep(book, trial_runs.begin(book, fay.id, "fit"), b"weights")
    people.merge(book, fay, ann, STAFF)
    reply = send("ann", since=since)
    assert (texts(reply), texts(reply, "cell/b")) == (["theirs", "ours"], ["only theirs"])
    assert trial_runs.kept_for(book, ann.id) == {"fit": b"weights"}


def test_it_is_exported_and_erased_with_its_learner(send, book, tmp_path):
    fay = people.find_learner(book, "fay")
    send("fay", ("cell/a", "FAY-TYPED", 1, "x"))
    trial_runs.keep(book, trial_runs.begin(book, fay.id, "fit"), b"FAY-TRAINED")
    personal_data.write_data(book, fay, tmp_path / "fay.zip", STAFF)
    with zipfile.ZipFile(tmp_path / "fay.zip") as packed:
        kept = json.loads(packed.read("data.json"))["kept_work"]
        assert kept["cell/a"]["entry"]["text"] == "FAY-TYPED"
        assert packed.read("weights/fit.npz") == b"FAY-TRAINED"
    erasing.erase(book, fay, STAFF)
    assert not any(b"FAY-T" in path.read_bytes() for path in book.path.parent.glob("*.db*"))


def test_without_the_extra_both_sides_are_told(app, staff, book, monkeypatch):
    monkeypatch.setattr("gradkit.site.toolchain.is_installed", lambda: False)
    link, client = link_of(book, "bo"), app.test_client()
    assert "Open the lessons" not in client.get(link).text
    staff.post("/lessons", release="first")
    assert "pip install" in staff.text("/lessons")
    assert "site extra" in client.get(f"{link}/site/").text
    assert "Chose the released lessons: first" in staff.text("/audit")
