"""Reads a gradebook through the command line alone, whichever gradkit is on the path.

`make_fixtures.py` stores what a release shows, and the tests compare what today's code shows.
"""

import csv
import hashlib
import html
import json
import re
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from contextlib import contextmanager
from pathlib import Path

from openpyxl import load_workbook

# One process for many commands: starting Python for each would take most of the time.
_IN_TURN = """
import contextlib, io, json, sys
from gradkit.cli import main

printed = []
for words in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
        if main(words):
            sys.exit(f"gradkit {' '.join(words)} failed")
    output.seek(0)
    printed.append(output.read())
print(json.dumps(printed))
"""


def run_in_turn(folder, commands):
    """What each command prints. All must succeed."""
    given = json.dumps([list(map(str, words)) for words in commands])
    options = {"cwd": folder, "capture_output": True, "text": True, "timeout": 300}
    done = subprocess.run([sys.executable, "-c", _IN_TURN], input=given, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def observe(course, learners, attempts, for_canvas=()):
    """Listings, exports and stored files, as plain data."""
    listings = ["learners", "marks", "answers", "log", *(f"show {each}" for each in learners)]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        commands = [["gradebook", *each.split()] for each in listings]
        commands += [["gradebook", "files", n, out / str(n)] for n in attempts]
        commands += [["export", form, "--out", out / f"all.{form}"] for form in ("csv", "xlsx")]
        commands += [
            ["export", "canvas", "--assignment", "hw1", "--out", out / "canvas.csv", *for_canvas],
            ["export", "feedback", "--out", out / "feedback.zip"],
        ]
        printed = run_in_turn(course, commands)
        headings, *rows = load_workbook(out / "all.xlsx").active.values
        with zipfile.ZipFile(out / "feedback.zip") as pages:
            feedback = {name: page_text(pages.read(name).decode()) for name in pages.namelist()}
        return {
            "listings": dict(zip(listings, map(lines_of, printed), strict=False)),
            "files": {str(n): digests(out / str(n)) for n in attempts},
            "csv": read_table(out / "all.csv"),
            "xlsx": [dict(zip(headings, row, strict=True)) for row in rows],
            "canvas": read_table(out / "canvas.csv"),
            "feedback": feedback,
        }


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def lines_of(text):
    """Without the padding of tables, and without advice, which is worded anew each time."""
    return [plain(line) for line in text.splitlines() if line.strip() and "`gradkit " not in line]


def plain(text):
    return " ".join(text.replace("`", "").split())


def page_text(page):
    return plain(html.unescape(re.sub(r"<[^>]*>", "", page)))


def digests(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        for path in files
    }


def verdicts(printed):
    """From `--json`: each learner's status, score and known mistakes, by exercise."""
    return {
        result["learner"]: {
            each["id"]: [each["status"], each["score"], each["mistakes"]]
            for each in result["exercises"]
        }
        for result in json.loads(printed)["submissions"]
    }


def rescored(results):
    """Meant to change: a flipped sign and a wrong axis had nothing, and now have a slip's share."""
    return results | {
        "sigmoid": ["failed", 0.45, ["sigmoid-exponent-sign"]],
        "column_means": ["failed", 0.45, ["means-along-rows"]],
    }


@contextmanager
def dashboard(course):
    """Serves the course on a free local port, and gives a function that fetches a page's text."""
    command = [sys.executable, "-u", "-m", "gradkit", "dashboard", "--port", "0", "--jobs", "1"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(path, body=None):
        request = urllib.request.Request(address + path, body, {"Content-Type": "application/zip"})
        with direct.open(request, timeout=60) as reply:
            return page_text(reply.read().decode())

    with subprocess.Popen(command, cwd=course, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            address = next(filter(None, found))[0]
            yield fetch
        finally:
            server.terminate()
