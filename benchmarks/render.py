"""`gradkit render` against stock `manim render`: time, and likeness of the pictures.

    python -m benchmarks.render [UNIT...] [--draft]

Each side renders one lecture in a process of its own, with default settings, at the same size and
frame rate, and into an empty folder, so that no cache helps. They take turns to go first. CPU time
counts every thread, so its ratio is what one core would give.

PSNR compares each of stock's frames with the frame that ours shows at that moment. Some lectures
train a network, whose rounding depends on the number of BLAS threads: gradkit's default is one,
and Manim's one per core. Where that makes the pictures differ, ours is rendered again, untimed,
with one per core. A star marks those rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from benchmarks.timing import ENVIRONMENT
from gradkit.course import find_course
from gradkit.video.playback import load_lecture
from gradkit.video.quality import DRAFT, FINAL, Quality
from gradkit.video.sources import scripts

LEAST_PSNR = 45
HEADINGS = (
    *("Lecture", "Stock wall / CPU", "Ours wall / CPU", "Speed-up wall / CPU"),
    *("Length", "PSNR dB (worst frame)", "MB stock / ours"),
)


class Cost(NamedTuple):
    wall: float
    cpu: float


class Likeness(NamedTuple):
    frames: int
    psnr: float  # of the mean squared error over all frames and planes, in decibels
    worst: float  # of any one frame


def measure(command: list[str], scratch: Path, **variables: str) -> Cost:
    environment = {**ENVIRONMENT, "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"), **variables}
    before, start = os.times(), time.perf_counter()
    result = subprocess.run([sys.executable, *command], env=environment, capture_output=True)
    wall, after = time.perf_counter() - start, os.times()
    if result.returncode:
        raise SystemExit(f"{command} failed:\n{(result.stdout + result.stderr).decode()[-3000:]}")
    cpu = after.children_user + after.children_system
    return Cost(wall, cpu - before.children_user - before.children_system)


def our_command(script: Path, quality: Quality, folder: Path) -> list[str]:
    draft = ["--draft"] * (quality == DRAFT)
    return ["-m", "gradkit", "render", script.stem, *draft, "--out", str(folder)]


def stock_command(script: Path, scene: str, quality: Quality, media: Path) -> list[str]:
    """`--silent` spares Manim its online check for a newer version, which is not rendering."""
    size = ["--resolution", f"{quality.width},{quality.height}", "--fps", str(quality.rate)]
    options = ["--silent", *size, "--media_dir", str(media)]
    return ["-m", "manim", "render", *options, str(script), scene]


def every_frame(path: Path, rate: int) -> Iterator[np.ndarray]:
    """The YUV picture on screen at each tick, however long the file's own frames last."""
    with av.open(str(path)) as container:
        ticks = 0
        picture: np.ndarray = np.empty(0)
        for frame in container.decode(video=0):
            while picture.size and ticks < round(frame.time * rate):
                ticks += 1
                yield picture
            picture = frame.to_ndarray()
        yield picture


def compare(ours: Path, stock: Path, rate: int) -> Likeness:
    """Fails unless the two videos are exactly as long."""
    errors = []
    with av.open(str(stock)) as container:
        for mine, theirs in zip(every_frame(ours, rate), container.decode(video=0), strict=True):
            difference = np.subtract(mine, theirs.to_ndarray(), dtype=np.float32).ravel()
            errors.append(float(difference @ difference) / difference.size)
    mean, worst = 10 * np.log10(255**2 / np.maximum([np.mean(errors), max(errors)], 1e-10))
    return Likeness(len(errors), mean, worst)


def race(script: Path, quality: Quality, scratch: Path, stock_first: bool) -> tuple[Cost, Cost]:
    """Print a lecture's row, and return stock's cost and ours."""
    scene, media = load_lecture(script).__name__, scratch / script.stem
    sides = {
        "stock": stock_command(script, scene, quality, media),
        "ours": our_command(script, quality, media),
    }
    costs = {side: measure(sides[side], scratch) for side in sorted(sides, reverse=stock_first)}
    stock, ours = next(media.rglob(f"{scene}.mp4")), media / f"{script.stem}.mp4"
    likeness, star = compare(ours, stock, quality.rate), ""
    if likeness.psnr < LEAST_PSNR:
        again, cores = media / "again", str(os.cpu_count())
        measure(our_command(script, quality, again), scratch, OPENBLAS_NUM_THREADS=cores)
        likeness, star = compare(again / ours.name, stock, quality.rate), "*"
    print_row(
        script.stem,
        *times(costs["stock"], costs["ours"]),
        f"{likeness.frames / quality.rate:.0f}",
        f"{likeness.psnr:.1f} ({likeness.worst:.1f}){star}",
        f"{stock.stat().st_size / 1e6:.1f} / {ours.stat().st_size / 1e6:.1f}",
    )
    return costs["stock"], costs["ours"]


def times(stock: Cost, ours: Cost) -> list[str]:
    speed_up = f"{stock.wall / ours.wall:.2f}x / {stock.cpu / ours.cpu:.2f}x"
    return [*(f"{side.wall:.1f} / {side.cpu:.1f}" for side in (stock, ours)), speed_up]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT", help="default: every lecture")
    parser.add_argument("--draft", action="store_true")
    arguments = parser.parse_args()
    course = find_course()
    lectures, quality = scripts(course), DRAFT if arguments.draft else FINAL
    unit_ids = dict.fromkeys(course.unit(name).id for name in arguments.units) or lectures
    print(f"{quality.width}x{quality.height} at {quality.rate} frames a second; times in seconds\n")
    print_row(*HEADINGS)
    print_row(*["---"] * len(HEADINGS))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        measure(["-c", "import manim.__main__, gradkit.video.film"], scratch)  # cache bytecode
        costs = [
            race(lectures[unit_id], quality, scratch, stock_first=turn % 2 == 1)
            for turn, unit_id in enumerate(unit_ids)
        ]
    print_row("All", *times(*map(Cost._make, np.sum(costs, axis=0))), "", "", "")


if __name__ == "__main__":
    main()
