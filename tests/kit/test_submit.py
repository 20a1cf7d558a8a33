import io
import json
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gradkit.course import open_course
from gradkit.judge.judge import Judge
from gradkit.learner.submit import clean_link, send
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError

RECEIPT = b'{"receipt": "R-17", "received_at": "2031-03-04T16:59:00Z"}'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, self.headers["Content-Type"], body))
        status, reply = self.server.reply
        if status:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply)


@pytest.fixture
def server(monkeypatch, kit):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    kit.environment["no_proxy"] = "127.0.0.1"
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.reply = [], (200, RECEIPT)
        server.link = f"http://127.0.0.1:{server.server_port}/me/token"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def unzipped(file):
    with zipfile.ZipFile(file) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def test_the_zip_holds_what_grading_needs(kit, released):
    kit.answer("unit1_scaling.ipynb", "triple", "import math, tools; return tools.K * x")
    totals = "return triple(x)[::step].sum(1), triple(x)[::step].sum(0)"
    kit.answer("unit2_totals.py", "tripled_totals", totals)
    (kit.exercises / "tools.py").write_text("K = 3")
    (kit.exercises / "diary.py").write_text("print('private')")
    assert "Say which assignment" in kit.run("submit").stderr
    done = kit.run("submit", "second", "--learner", "s17")
    assert "Warning" not in done.stdout and "Not handed in yet" in done.stdout
    files = unzipped(kit.root / "second-submission.zip")
    manifest = json.loads(files.pop("gradkit-submission.json"))
    assert manifest.items() >= {"format": 1, "assignment": "second", "learner": "s17"}.items()
    assert manifest["checked"] == {"tripled_totals": "passed"}
    assert manifest["versions"]["python"] == "{}.{}".format(*sys.version_info)
    assert set(files) == {"tools.py", "unit1_scaling.ipynb", "unit2_totals.py"}
    with Judge(SuiteStore(open_course(released.with_name("course")), b"secret")) as judge:
        assert judge.judge(Submission("s17", files), ["triple", "tripled_totals"]).score == 7


def test_it_warns_sends_and_remembers_the_link(kit, server):
    kit.answer("unit1_scaling.py", "triple", "return x**3")
    shown = kit.run("submit", "--link", f" {server.link}/ ").stdout
    assert "not written these exercises: negate" in shown and "do not pass yet: triple" in shown
    assert "Receipt: R-17" in shown
    assert "Receipt: R-17" in kit.run("submit").stdout
    assert "Not handed in" in kit.run("submit", "--no-send").stdout
    _, (path, kind, body) = server.received
    assert (path, kind) == ("/me/token/submit?assignment=first", "application/zip")
    assert unzipped(io.BytesIO(body))["unit1_scaling.py"] == kit.work()["unit1_scaling.py"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((403, b'{"error": "That link was withdrawn."}'), "link was withdrawn"),
        ((502, b"<html>"), "answered 502"),
        ((200, b"<html>Sign in</html>"), "not a receipt"),
        ((None, b""), "No answer"),
    ],
)
def test_nothing_but_a_receipt_counts_as_handed_in(kit, server, reply, reason):
    server.reply = reply
    (kit.root / "work.zip").write_bytes(b"zip")
    with pytest.raises(GradkitError, match=f"NOT handed in.*{reason}"):
        send(kit.root / "work.zip", server.link, open_course(kit.root).assignment("first"))


@pytest.mark.parametrize("link", ["token", "file:///work.zip", "http://", "http://127.0.0.1:port"])
def test_a_mistyped_link_is_refused(link):
    with pytest.raises(GradkitError, match="not a personal link"):
        clean_link(link)
