"""How long a learner waits for the site: on loopback, with a new browser profile each round.

Run it as `python -m benchmarks.site`. Times are the page's own, from the start of navigation.
The server compresses nothing, so the bytes are also given as a compressing host would send them.
"""

import argparse
import gzip
import shutil
import statistics
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Page, Playwright, sync_playwright

from benchmarks import jupyterlite
from gradkit.course import find_course
from gradkit.site.build import build_site

LESSON, EXERCISE = "unit01_neurons.html", "sigmoid"
RIGHT, WRONG = "return 1 / (1 + np.exp(-z))", "return 1 / (1 + np.exp(z))"
_RECHECKS = 7
_PAUSE_MS = 1500  # between checks, in which the search for a faulty line ends
_PAINTED = """() => new Promise((resolve) => new PerformanceObserver(
    (seen) => seen.getEntriesByName("first-contentful-paint").map((e) => resolve(e.startTime))
).observe({type: "paint", buffered: true}))"""
_SHOWN = "(text) => document.body?.textContent.includes(text) && performance.now()"
_CHECK = """(cell) => new Promise((resolve) => {
    const [outcome, start] = [cell.querySelector(".outcome"), performance.now()];
    new MutationObserver(() => {
        const status = outcome.querySelector(".gk-status, .bad")?.textContent;
        if (status) resolve([start, performance.now(), status]);
    }).observe(outcome, {childList: true});
    cell.querySelector("[data-do=check]").click();
})"""


@contextmanager
def visiting(playwright: Playwright, folder: Path) -> Iterator[tuple[Page, str, list[Path]]]:
    """A page in a new browser, the folder's address, and the files sent so far."""
    sent: list[Path] = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, format: str, *values: Any) -> None:
            pass

        def log_request(self, code: Any = "", size: Any = "") -> None:
            if code == 200 and (path := Path(self.translate_path(self.path))).is_file():
                sent.append(path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
            page = browser.new_page()
            page.set_default_timeout(180_000)
            yield page, f"http://127.0.0.1:{server.server_port}/", sent
        server.shutdown()


def cpu_seconds() -> float:
    """Of the browser's processes."""
    ours = (each for each in psutil.Process().children(recursive=True) if "chrom" in each.name())
    return sum(sum(each.cpu_times()[:2]) for each in ours)


def megabytes(paths: list[Path]) -> dict[str, float]:
    contents = [path.read_bytes() for path in paths]
    return {
        "MB fetched by then": sum(map(len, contents)) / 1e6,
        "MB, if compressed": sum(len(gzip.compress(data, 6)) for data in contents) / 1e6,
    }


def checked(page: Page, body: str, expected: str) -> tuple[float, float]:
    """When the check began and ended."""
    cell = page.get_by_role("group", name=f"Exercise {EXERCISE}", exact=True)
    cell.get_by_role("textbox").focus()
    page.keyboard.press("Control+End")
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text(body)
    start, end, status = cell.evaluate(_CHECK)
    assert status == expected, status
    return start, end


def our_round(playwright: Playwright, site: Path) -> dict[str, float]:
    with visiting(playwright, site) as (page, address, sent):
        idle = cpu_seconds()
        page.goto(address + LESSON, wait_until="commit")
        figures = {"lesson readable, ms (target 1000)": page.evaluate(_PAINTED)}
        figures["first check ends, ms (target 4000)"] = checked(page, RIGHT, "passed")[1]
        figures["the browser's CPU by then, s"] = cpu_seconds() - idle
        figures |= megabytes(list(sent))
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        for kind, body, status in (("right", RIGHT, "passed"), ("wrong", WRONG, "failed")):
            waits = []
            for number in range(_RECHECKS):
                page.wait_for_timeout(_PAUSE_MS)
                start, end = checked(page, f"{body}  # {number}", status)
                waits.append(end - start)
            figures[f"re-check of a {kind} answer, ms (target 150)"] = statistics.median(waits)
        figures["MB with the offline copy"] = sum(path.stat().st_size for path in sent) / 1e6
    return figures


def jupyterlite_round(playwright: Playwright, folder: Path) -> dict[str, float]:
    with visiting(playwright, folder) as (page, address, sent):
        idle = cpu_seconds()
        page.goto(address + jupyterlite.ADDRESS, wait_until="commit")
        shown = page.wait_for_function(_SHOWN, arg=jupyterlite.RESULT, polling=20).json_value()
        figures = {
            "first NumPy result, ms": shown,
            "the browser's CPU by then, s": cpu_seconds() - idle,
        }
        return figures | megabytes(list(sent))


def report(title: str, rounds: list[dict[str, float]]) -> None:
    print(f"\n{title}: the median of {len(rounds)}, and the range")
    for name in rounds[0]:
        values = [each[name] for each in rounds]
        print(
            f"  {name:48}{statistics.median(values):9.1f}  ({min(values):.1f} to {max(values):.1f})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--site", type=Path, help="one that is already built")
    parser.add_argument("--alone", action="store_true", help="leave JupyterLite out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = options.site or Path(scratch, "site")
        if not options.site:
            build_site(find_course(), site)
        with sync_playwright() as playwright:
            report("gradkit", [our_round(playwright, site) for _ in range(options.rounds)])
            if not options.alone:
                peer = jupyterlite.build(Path(scratch))
                rounds = [jupyterlite_round(playwright, peer) for _ in range(options.rounds)]
                report("JupyterLite's console", rounds)


if __name__ == "__main__":
    main()
