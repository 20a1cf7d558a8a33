"""Four markers, each in a Chromium of their own, finish one question's answers at once.

    python -m benchmarks.marking [--answers 300] [--markers 4]

The learners are generated, on a copy of the tests' small course. Each answer says which rubric keys
it deserves, and every tenth is handed in by a second learner too. The markers sign in with their
own invitations, and use only the keyboard. A clash is an answer that two of them were given, or a
refused save. A loss is a mark that is missing, wrong, or signed by someone who did not give it.
"""

import argparse
import re
import shutil
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

from benchmarks.dashboard import BY, serving, spread
from gradkit.course import open_course
from gradkit.gradebook import Gradebook, audit, staff
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.rubrics import Rubric
from gradkit.grading import Options, grade
from gradkit.records.submission import Submission

COURSE = Path(__file__).parents[1] / "tests" / "dummy_course"
QUESTION = "why_triple"
POINTS = {"1": 0.25, "2": 0.5, "3": 1.0}  # by key; no two sets of them have the same sum
KEYS = ("1", "2", "3", "12", "13", "23", "123")
WORK = """def triple(x):
    return 3 * x

# %% [markdown]
# **Your answer (why_triple):**
# Answer {number} deserves {keys}.
"""


class Given(NamedTuple):
    number: int
    marker: str
    milliseconds: float  # from Enter until the next page has loaded
    is_refused: bool


class Tally(NamedTuple):
    given: list[Given]
    clashes: int
    lost: int


def mark_together(book: Gradebook, answers: int, markers: int) -> Tally:
    numbers = {f"sample-{n:04}": n for n in range(answers)}
    numbers |= {f"sample-{n:04}-twin": n for n in range(0, answers, 10)}
    texts = {key: WORK.format(number=n, keys=KEYS[n % len(KEYS)]) for key, n in numbers.items()}
    work = [Submission(key, {"unit1_scaling.py": text.encode()}) for key, text in texts.items()]
    grade(book, work, Options(1), "first")
    for key, points in POINTS.items():
        Rubric(book, "first", QUESTION).add(f"Item {key}", points, BY)
    names = [f"Marker {n + 1}" for n in range(markers)]
    tokens = [staff.invite(book, name, staff.StaffRole.ASSISTANT, None, BY)[1] for name in names]
    ready = threading.Barrier(markers)
    with serving(book.course.root) as client, ThreadPoolExecutor(markers) as pool:
        runs = [
            pool.submit(_mark, client.address, name, token, ready)
            for name, token in zip(names, tokens, strict=True)
        ]
        given = [each for run in runs for each in run.result()]
    marker_of = {each.number: each.marker for each in given}
    saves = Counter((e.learner, e.who) for e in audit.trail(book) if e.kind == "score")
    lost = 0
    for mark in class_marks(book, "first"):
        number = numbers[mark.learner.key]
        deserved = sum(POINTS[key] for key in KEYS[number % len(KEYS)])
        is_signed = saves[mark.learner.key, marker_of.get(number, "")] == 1
        lost += not (is_signed and mark.cell(QUESTION).score == deserved)
    return Tally(given, len(given) - len(marker_of) + sum(g.is_refused for g in given), lost)


def _mark(address: str, name: str, token: str, ready: threading.Barrier) -> list[Given]:
    given = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{address}/sign-in?token={token}")
        ready.wait(timeout=120)
        queue = f"{address}/assignments/first/written/{QUESTION}"
        page.goto(queue)
        while shown := re.search(r"Answer (\d+) deserves (\d+)", page.content()):
            page.keyboard.type(shown[2])
            started = time.perf_counter()
            with page.expect_navigation() as arrived:
                page.keyboard.press("Enter")
            took = 1000 * (time.perf_counter() - started)
            given.append(Given(int(shown[1]), name, took, not arrived.value.ok))
            if given[-1].is_refused:
                page.goto(queue)
    return given


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=300)
    parser.add_argument("--markers", type=int, default=4)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(COURSE, Path(scratch, "course")))
        with Gradebook(open_course(root)) as book:
            given, clashes, lost = mark_together(book, arguments.answers, arguments.markers)
    shares = ", ".join(map(str, Counter(each.marker for each in given).values()))
    print(f"Answers marked: {len(given)} ({shares}). Clashes: {clashes}. Marks lost: {lost}.")
    print(f"From Enter to the next answer: {spread([each.milliseconds for each in given])}")
    raise SystemExit(bool(clashes or lost))


if __name__ == "__main__":
    main()
