"""A small class on the dummy course, and a real server to show it with."""

import io
import re
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager

from gradkit.gradebook import people, staff
from gradkit.gradebook.audit import Signature

RIGHT = "def triple(x):\n    return x * 3\n\ndef negate(x):\n    return -x\n"
CUBES = RIGHT.replace("x * 3", "x ** 3")
ODD = RIGHT.replace("-x", "x * x + 17")
MARKUP = "<img src=x onerror=alert(1)>"
ORIGINAL = """
def tally(rows, limit):
    seen, total = {}, 0
    for index, row in enumerate(rows[::-1]):
        if row[0] in seen and seen[row[0]] > limit - 7:
            total += seen.pop(row[0]) * (index % 11) - len(row)
        while total > limit ** 2 or not isinstance(total, int):
            total = int(total // (3 + max(row[1:], default=1)))
        seen[row[0]] = sum(abs(each) for each in row if each != 42)
    return sorted(seen.items(), key=lambda pair: -pair[1])[:total]
"""
RENAMED = ORIGINAL.replace("seen", "met").replace("total", "acc").replace(":\n", ":  # mine\n")
STAFF = Signature("a test")


def answer(text):
    return f"\n# %% [markdown]\n# **Your answer (why_triple):**\n# {text}\n"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def link_of(book, key):
    [token] = people.issue_links(book, [people.find_learner(book, key)], STAFF)
    return f"/learn/{token}"


def invited(app, name, sections=None, role=staff.StaffRole.ASSISTANT):
    return Staff(app, staff.invite(app.extensions["site"].book, name, role, sections, STAFF)[1])


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)


def settle(site):
    queues = (site.background.marks, site.background.public, site.background.exports)
    wait_until(lambda: all(run.is_over for queue in queues for run in queue.runs))


class Staff:
    """A signed-in browser without the browser."""

    def __init__(self, app, invitation=None):
        self.client = app.test_client()
        self.client.get(f"/sign-in?token={invitation or app.extensions['site'].token}")
        self.csrf = re.search(r'name="csrf_token" value="(.+?)"', self.text("/lectures"))[1]

    def text(self, path):
        reply = self.client.get(path, follow_redirects=True)
        assert reply.status_code == 200, reply.text
        return reply.text

    def post(self, path, **fields):
        return self.client.post(path, data={"csrf_token": self.csrf, **fields})


@contextmanager
def serving(course, port=0):
    """Runs the real command. Yields its process, its address and its sign-in link."""
    command = [sys.executable, "-m", "gradkit", "dashboard", "--port", str(port)]
    with subprocess.Popen(command, cwd=course.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().split()[-1]
            yield process, link.partition("/sign-in")[0], link
        finally:
            process.terminate()
