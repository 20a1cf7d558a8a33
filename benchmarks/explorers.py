"""How long a drawn digit takes to be read, and the recording at the top of the README.

Run it as `python -m benchmarks.explorers SITE`, on a site of the whole course. The learner's
answers are the course's solutions.
"""

import argparse
import io
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.site import EXERCISE, LESSON, WRONG, cpu_seconds, visiting
from gradkit.authoring.regions import SOLUTION_REGION
from gradkit.course import find_course
from gradkit.support import layout

STROKES = {
    "7": [(0.26, 0.26), (0.5, 0.25), (0.73, 0.23), (0.56, 0.54), (0.43, 0.85)],
    "3": [
        *((0.48 + 0.2 * np.cos(a), 0.33 + 0.16 * np.sin(a)) for a in np.linspace(-2.6, 1.6, 8)),
        *((0.48 + 0.23 * np.cos(a), 0.67 + 0.18 * np.sin(a)) for a in np.linspace(-1.3, 2.6, 8)),
    ],
}
_READS = 21
_SIZE = (900, 790)
_READ = """(explorer) => new Promise((resolve) => {
    const start = performance.now();
    new MutationObserver(() => explorer.ariaBusy === "false" && resolve(performance.now() - start))
        .observe(explorer, {attributeFilter: ["aria-busy"]});
    explorer.querySelector("select").dispatchEvent(new Event("change"));
})"""


class Film:
    """Pictures of the page, each with its time on screen, however busy the computer is."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.frames: list[tuple[Image.Image, int]] = []

    def take(self, milliseconds: int) -> None:
        picture = Image.open(io.BytesIO(self.page.screenshot(animations="disabled")))
        self.frames.append((picture.convert("RGB"), milliseconds))

    def save(self, path: Path) -> None:
        first, *rest = (each.quantize(255, dither=Image.Dither.NONE) for each, _ in self.frames)
        durations = [milliseconds for _, milliseconds in self.frames]
        first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


def _to_top(element: Locator) -> None:
    element.evaluate(
        "(e) => scrollBy({top: e.getBoundingClientRect().top - 66, behavior: 'instant'})"
    )


def slip(page: Page, address: str, film: Film) -> None:
    page.goto(address + LESSON)
    cell = page.get_by_role("group", name=f"Exercise {EXERCISE}", exact=True)
    cell.get_by_role("textbox").focus()
    for key in ("Control+End", "Shift+Home", "Backspace"):
        page.keyboard.press(key)
    _to_top(cell)
    film.take(700)
    for start in range(0, len(WRONG), 4):
        page.keyboard.insert_text(WRONG[start : start + 4])
        film.take(130)
    film.take(600)
    page.keyboard.press("Shift+Enter")
    cell.locator(".faulty").wait_for()
    _to_top(cell)
    film.take(4200)


def solved_explorer(page: Page, address: str) -> Locator:
    page.goto(f"{address}work.html")
    with tempfile.TemporaryDirectory() as scratch:
        for path in (find_course().root / layout.SOLUTIONS).glob("unit*.py"):
            Path(scratch, path.name).write_text(SOLUTION_REGION.sub(r"\g<body>", path.read_text()))
        page.locator("[type=file]").set_input_files(sorted(Path(scratch).iterdir()))
        page.wait_for_function("() => Object.keys(localStorage).join().includes('cnn_logits')")
    page.goto(f"{address}unit11_mnist_cnn.html")
    explorer = page.locator("[data-explorer=digit]")
    explorer.scroll_into_view_if_needed()
    page.locator("[data-explorer=digit][data-source=own]").wait_for()
    _to_top(explorer.locator(".."))
    return explorer


def draw(page: Page, explorer: Locator, digit: str, film: Film | None) -> None:
    pad = explorer.get_by_role("application")
    pad.dispatch_event("keydown", {"key": "Delete"})
    box = pad.bounding_box()
    assert box
    corners = np.array(STROKES[digit]) * box["width"] + (box["x"], box["y"])
    page.mouse.move(*corners[0])
    page.mouse.down()
    for start, end in pairwise(corners):
        for place in np.linspace(start, end, 2 + int(np.hypot(*(end - start)) / 28))[1:]:
            page.mouse.move(*place)
            page.locator("[data-explorer=digit][aria-busy=false]").wait_for()
            if film:
                film.take(110)
    page.mouse.up()
    assert explorer.locator("output").text_content() == digit
    if film:
        film.take(2200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--gif", type=Path, help="also record this file")
    options = parser.parse_args()
    with sync_playwright() as playwright, visiting(playwright, options.site) as (page, address, _):
        page.set_viewport_size({"width": _SIZE[0], "height": _SIZE[1]})
        film = Film(page) if options.gif else None
        if film:
            slip(page, address, film)
        explorer = solved_explorer(page, address)
        for digit in STROKES:
            draw(page, explorer, digit, film)
        if film:
            film.save(options.gif)
        idle = cpu_seconds()
        waits = [explorer.evaluate(_READ) for _ in range(_READS)]
        spent = 1000 * (cpu_seconds() - idle) / _READS
    print(f"A drawn digit is read and shown in {statistics.median(waits):.0f} ms (target 100).")
    print(f"That is the median of {_READS}, from {min(waits):.0f} to {max(waits):.0f} ms.")
    print(f"Each costs the browser {spent:.0f} ms of CPU.")


if __name__ == "__main__":
    main()
