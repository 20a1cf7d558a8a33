"""`gradkit render` against stock `manim render`: time, and likeness of the pictures.

    python -m benchmarks.render [UNIT...] [--draft]

Both sides start cold, in a process of their own, on one scene at the same size and frame rate.
Stock Manim keeps its default settings. CPU time counts every thread, so its ratio is what one core
would give. PSNR compares each of stock's frames with the frame that ours shows at that moment.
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

from gradkit.course import find_course
from gradkit.video.playback import load_lecture
from gradkit.video.quality import DRAFT, FINAL, Quality
from gradkit.video.sources import scripts


class Cost(NamedTuple):
    wall: float
    cpu: float


class Likeness(NamedTuple):
    frames: int
    psnr: float  # of the mean squared error over all frames and planes, in decibels
    worst: float  # of any one frame


def measure(command: list[str], scratch: Path) -> Cost:
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    # Some scenes train a network, and another thread count would round its weights differently.
    environment["OPENBLAS_NUM_THREADS"] = "1"
    before, start = os.times(), time.perf_counter()
    result = subprocess.run([sys.executable, *command], env=environment, capture_output=True)
    wall, after = time.perf_counter() - start, os.times()
    if result.returncode:
        raise SystemExit(f"{command} failed:\n{(result.stdout + result.stderr).decode()[-3000:]}")
    cpu = after.children_user + after.children_system
    return Cost(wall, cpu - before.children_user - before.children_system)


def stock_command(script: Path, scene: str, quality: Quality, media: Path) -> list[str]:
    size = ["--resolution", f"{quality.width},{quality.height}", "--fps", str(quality.rate)]
    return ["-m", "manim", "render", *size, "--media_dir", str(media), str(script), scene]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT", help="default: every lecture")
    parser.add_argument("--draft", action="store_true")
    arguments = parser.parse_args()
    course = find_course()
    lectures, quality = scripts(course), DRAFT if arguments.draft else FINAL
    print(f"{quality.width}x{quality.height} at {quality.rate} frames a second; times in seconds\n")
    print("| Lecture | Length | Stock wall / CPU | Ours wall / CPU | Speed-up wall / CPU ", end="")
    print("| PSNR dB (worst frame) | MB stock / ours |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        measure(["-c", "import manim.__main__, gradkit.video.film"], scratch)  # cache bytecode
        for unit_id in [course.unit(name).id for name in arguments.units] or lectures:
            script, media = lectures[unit_id], scratch / unit_id
            scene = load_lecture(script).__name__
            render = ["-m", "gradkit", "render", unit_id, "--out", str(media)]
            ours = measure(render + ["--draft"] * arguments.draft, scratch)
            stock = measure(stock_command(script, scene, quality, media), scratch)
            our_file, stock_file = media / f"{unit_id}.mp4", next(media.rglob(f"{scene}.mp4"))
            likeness = compare(our_file, stock_file, quality.rate)
            print(
                f"| {unit_id} | {likeness.frames / quality.rate:.0f} "
                f"| {stock.wall:.1f} / {stock.cpu:.1f} | {ours.wall:.1f} / {ours.cpu:.1f} "
                f"| {stock.wall / ours.wall:.1f}x / {stock.cpu / ours.cpu:.1f}x "
                f"| {likeness.psnr:.1f} ({likeness.worst:.1f}) "
                f"| {stock_file.stat().st_size / 1e6:.1f} / {our_file.stat().st_size / 1e6:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
