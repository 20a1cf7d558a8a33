"""The dashboard's pages with 200 and 2,000 learners, and a deadline rush.

    python -m benchmarks.dashboard [--sizes 200 2000] [--uploads 300] [--seconds 60]

The class is `gradkit demo`'s generated one, on the whole course. It is really judged once, and
its files and results are then repeated under new ids, with every tenth learner's mark overridden.
Half of the answers to one question are marked by a rubric, and a tenth have a regrade request.
Pages come from the real command, over loopback. "Usual" is the median of repeated requests. "Cold"
is the median just after every learner's details, and every mark of the page's assignment, have
changed, as when a whole download has been graded. "All cold" is the same after every mark of every
assignment has changed, as when a learner has been erased.
The rush goes to the largest class, and each of its uploads is really judged, in the sandbox.
"""

import argparse
import http.cookiejar
import io
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from msgspec.structs import replace

from gradkit import demo
from gradkit.course import find_course, open_course
from gradkit.dashboard import tasks
from gradkit.gradebook import (
    Gradebook,
    people,
    publishing,
    regrade_requests,
    results,
    schema,
    sign_ins,
    staff,
    work,
)
from gradkit.gradebook.audit import Signature
from gradkit.gradebook.book import touch
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import class_marks, mark_of
from gradkit.gradebook.rubric_marks import Choice
from gradkit.gradebook.rubrics import Rubric
from gradkit.grading import Options, grade, receive
from gradkit.intake.roster import RosterEntry
from gradkit.records import SubmissionResult
from gradkit.records.submission import Submission

Samples = dict[str, list[tuple[Submission, SubmissionResult]]]  # by assignment
Times = tuple[float, float, float, float]  # a page's milliseconds, in the order of CASES
CASES = ("usual", "after an override", "cold", "all cold")
BY = Signature("the benchmark", "a generated class")
REPEATS = 9
DRAIN_SECONDS = 600


def new_gradebook(folder: Path) -> Gradebook:
    """Where `gradkit dashboard`, run in `folder`, finds it."""
    return Gradebook(open_course(find_course(folder).root, folder / ".gradkit"))


def judged_samples(folder: Path) -> Samples:
    found: Samples = {}
    with new_gradebook(folder) as book:
        dated = demo.sample_course(book.course)
        for assignment in dated.settings.assignments:
            batch = grade(
                book, demo.sample_submissions(dated, assignment), Options(), assignment.id
            )
            found[assignment.id] = [
                (
                    work.submission_of(book, each.work_id),
                    results.result_of(book, each.work_id, each.exercises),
                )
                for each in batch.received
            ]
    return found


def fill(book: Gradebook, samples: Samples, size: int) -> None:
    keys = [f"sample-{number:05}" for number in range(size)]
    roster = [RosterEntry(key, section=f"Lab {at % 8}") for at, key in enumerate(keys)]
    people.import_roster(book, roster, BY)
    for assignment, judged in samples.items():
        copies = dict(zip(keys, itertools.cycle(judged)))
        handed_in = (replace(each, learner=key, name="") for key, (each, _) in copies.items())
        batch = receive(book, handed_in, assignment)
        results.save(book, {each.work_id: copies[each.learner][1] for each in batch.received})
        marks = class_marks(book, assignment)[::10]
        decide(book, [mark.change("score", "", 1) for mark in marks], BY)
    publishing.publish(book, list(samples)[1], True, BY)
    marks = class_marks(book, next(iter(samples)))
    question = next(iter(marks[0].scheme.questions))
    rubric = Rubric(book, marks[0].assignment, question)
    items = [rubric.add(f"Item {number}", 0.25, BY).id for number in range(5)]
    choice = Choice(frozenset(items[:3]))
    decide(book, [mark.change("score", question, choice) for mark in marks[::2]], BY)
    for mark in marks[::10]:
        regrade_requests.ask(book, mark, "", "Please look at this again.")


class StayPut(urllib.request.HTTPErrorProcessor):
    """Following a form's redirect would warm the page that is about to be timed."""

    def http_response(self, request: Any, response: Any) -> Any:
        return response if response.status == 302 else super().http_response(request, response)


class Client:
    def __init__(self, sign_in: str) -> None:
        self.address = sign_in.partition("/sign-in")[0]
        self._opener = urllib.request.build_opener(
            StayPut(),
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()),
        )
        self.fetch(sign_in.removeprefix(self.address))

    def fetch(self, path: str, data: bytes | None = None) -> tuple[float, str]:
        """The milliseconds that it took, and the reply."""
        started = time.perf_counter()
        with self._opener.open(self.address + path, data, timeout=60) as reply:
            text = reply.read().decode()
        return 1000 * (time.perf_counter() - started), text

    def first_link(self, path: str, pattern: str) -> str:
        return re.findall(f'href="([^"]*{pattern})"', self.fetch(path)[1])[0]


@contextmanager
def serving(folder: Path) -> Iterator[Client]:
    command = [sys.executable, "-m", "gradkit", "dashboard", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Client(process.stdout.readline().split()[-1])
        finally:
            process.terminate()


def pages(book: Gradebook, client: Client, assignments: list[str]) -> dict[str, str]:
    first, last = (f"/assignments/{name}" for name in (assignments[0], assignments[-1]))
    learner = client.first_link(f"{first}/learners", r"/learners/\d+")
    [token] = people.issue_links(book, people.everyone(book)[-1:], BY)
    assistant, _ = staff.invite(book, "Assistant", staff.StaffRole.ASSISTANT, ["Lab 1"], BY)
    in_section = f"/as/{sign_ins.begin(book, assistant, timedelta(days=1), [])}"
    marking = client.first_link(f"{first}/written", r"/written/\w+/\d+")
    return {
        "overview": first,
        "mistakes": f"{first}/mistakes",
        "other wrong answers": f"{first}/mistakes/unexplained",
        "one mistake": client.first_link(first, r"/mistakes/known/[^\"]+"),
        "heat map": f"{first}/learners",
        "heat map, filtered": f"{first}/learners?sort=softmax&section=Lab+1&search=sample",
        "learner": learner,
        "learner's code": f"{learner}?view=code",
        "written questions": f"{first}/written",
        "marking": marking,
        "marking, next answer": marking.rpartition("/")[0],
        "rubric": client.first_link(f"{first}/written", "/rubric"),
        "regrade requests": "/requests",
        "one request": "/requests/1",
        "staff": "/staff",
        "term totals": "/term",
        "term totals, lowest first": "/term?sort=total",
        "one term total": "/term/1",
        "a section's overview": in_section + first,
        "a section's heat map": f"{in_section}{first}/learners",
        "a section's trail": f"{in_section}/audit",
        "leaderboard": f"{last}/leaderboard",
        "similar code": f"{first}/similar",
        **{name: f"/{name}" for name in ("grading", "people", "exports", "audit", "lectures")},
        "portal": f"/learn/{token}",
        "portal, feedback": f"/learn/{token}/assignments/{assignments[1]}",
    }


def after_change(book: Gradebook, client: Client, assignment: str, path: str) -> float:
    with book.writing() as db:
        db.execute(schema.learners.update().values(on_roster=True))
        touch(db, assignment)
    return client.fetch(path)[0]


def time_pages(book: Gradebook, client: Client, paths: dict[str, str]) -> Iterator[Times]:
    csrf = re.findall(r'"csrf_token" value="(.+?)"', client.fetch("/grading")[1])[0]
    assignment, _, learner_id = paths["learner"].split("/")[2:]

    def post(path: str, **fields: object) -> None:
        client.fetch(path, urlencode({"csrf_token": csrf, **fields}).encode())

    def after_override(path: str) -> float:
        mark = mark_of(book, assignment, int(learner_id))
        seen = {"counted": mark.work_id, "score_version": mark.decision("score").version}
        post(paths["learner"], score=2, score_was="", why=BY.why, **seen)
        return client.fetch(path)[0]

    def cold(path: str) -> float:
        changed = re.findall(r"/(?:assignments|marks)/(\w+)", path) or [assignment]
        return after_change(book, client, changed[0], path)

    post(paths["one mistake"], comment="A comment to many.")
    for path in paths.values():
        first = statistics.median(cold(path) for _ in range(3))
        usual = statistics.median(client.fetch(path)[0] for _ in range(REPEATS))
        overridden = statistics.median(after_override(path) for _ in range(3))
        worst = [after_change(book, client, schema.EVERY_ASSIGNMENT, path) for _ in range(3)]
        client.fetch(paths["term totals, lowest first"])  # leaves nothing for the next page to read
        yield usual, overridden, first, statistics.median(worst)


def rush(
    book: Gradebook, client: Client, samples: Samples, paths: list[str], count: int, seconds: float
) -> None:
    assignment, judged = next(iter(samples.items()))
    tokens = people.issue_links(book, people.everyone(book)[:count], BY)
    started = time.monotonic()

    def upload(number: int) -> tuple[float, str]:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in judged[number % len(judged)][0].files.items():
                archive.writestr(name, data + b"\n# upload %d\n" % number)
        time.sleep(max(0, started + seconds * number / count - time.monotonic()))
        path = f"/learn/{tokens[number % len(tokens)]}/submit?assignment={assignment}"
        took, reply = client.fetch(path, packed.getvalue())
        return took, json.loads(reply)["receipt"]

    page_times = []
    with ThreadPoolExecutor(32) as pool:
        sent = [pool.submit(upload, number) for number in range(count)]
        for path in itertools.takewhile(lambda _: not sent[-1].done(), itertools.cycle(paths)):
            page_times.append(client.fetch(path)[0])
            time.sleep(0.2)
    acknowledged = [each.result() for each in sent if not each.exception()]
    ended, public_at = time.monotonic(), None
    while time.monotonic() < ended + DRAIN_SECONDS:
        if public_at is None and not results.uploads_without_public_result(book):
            public_at = time.monotonic() - ended
        if public_at is not None and not results.queue_length(book):
            break
        time.sleep(0.5)
    receipts = {receipt for _, receipt in acknowledged}
    marks = class_marks(book, assignment)
    stored = [each for mark in marks for each in mark.attempts if each.work.receipt in receipts]
    print(f"\nRush: {count} uploads in {ended - started:.0f} s. Acknowledged {len(acknowledged)},")
    print(f"stored {len(stored)}, graded {sum(0 < a.graded == len(a.outcomes) for a in stored)}.")
    print(f"Upload: {spread([took for took, _ in acknowledged])}")
    print(f"Pages meanwhile ({len(page_times)} requests): {spread(page_times)}")
    public = "never" if public_at is None else f"{public_at:.0f} s"
    print(f"After the last upload: public results {public}, marks {time.monotonic() - ended:.0f} s")


def spread(times: list[float]) -> str:
    cuts = statistics.quantiles(times, n=20, method="inclusive")
    return f"median {cuts[9]:.0f} ms, 95th percentile {cuts[18]:.0f} ms, worst {max(times):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[200, 2000])
    parser.add_argument("--uploads", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        samples, timers = judged_samples(Path(scratch, "samples")), []
        for size in arguments.sizes:
            folder = Path(scratch, f"class-{size}")
            book = stack.enter_context(new_gradebook(folder))
            fill(book, samples, size)
            tasks.compare(book, Options(), next(iter(samples)))
            client = stack.enter_context(serving(folder))
            paths = pages(book, client, list(samples))
            timers.append(time_pages(book, client, paths))
        columns = "".join(f"{each:>8}" for each in (*arguments.sizes, "ratio"))
        cases = "".join(f"{each:>24}" for each in CASES)
        print(f"{'ms':26}{cases}\n{'':26}{columns * len(CASES)}")
        # The classes take turns, page by page, so that the machine's other work hits both alike.
        for name, small, large in zip(paths, *timers, strict=True):
            figures = zip(small, large, strict=True)
            print(f"{name:26}" + "".join(f"{a:8.0f}{b:8.0f}{b / a:8.1f}" for a, b in figures))
        with serving(folder) as restarted:
            print(f"The first page after a start: {restarted.fetch(paths['overview'])[0]:.0f} ms")
        by_total = paths["term totals, lowest first"]
        worst = [after_change(book, client, schema.EVERY_ASSIGNMENT, by_total) for _ in range(3)]
        print(f"By term total, had all marks changed at once: {statistics.median(worst):.0f} ms")
        rush(book, client, samples, list(paths.values()), arguments.uploads, arguments.seconds)


if __name__ == "__main__":
    main()
