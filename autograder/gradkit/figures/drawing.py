"""Draws pictures. Each job runs the course's code, so it is given a process of its own."""

import contextlib
import io
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageChops, ImageOps

from gradkit.content import solution_module
from gradkit.course import open_course
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing
from gradkit.video.quality import Quality
from gradkit.video.sources import blaming

_STILL = Quality(1600, 900, 15)
_DOTS_PER_INCH = 130
_MARGIN = 36
_COLOURS = 128  # a palette makes a picture a third of the size


class Job(NamedTuple):
    root: Path
    script: Path
    listed_in: Path
    targets: dict[str, Path]  # by the function's name, or by the first words of the caption


def draw(job: Job) -> None:
    is_lecture = job.script.parent == job.root / layout.ANIMATIONS
    with blaming(job.script), contextlib.redirect_stdout(io.StringIO()):
        for name, picture in (_stills if is_lecture else _plots)(job):
            with replacing(job.targets[name]) as draft:
                _framed(picture).save(draft, optimize=True)


def _plots(job: Job) -> Iterator[tuple[str, Image.Image]]:
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    plt.rcdefaults()  # pictures are shared between courses, so no local style may shape them
    if job.script.parent == job.root / layout.SOLUTIONS:
        functions = vars(solution_module(open_course(job.root), job.script.stem))
    else:
        sys.path.append(str(job.root / layout.ANIMATIONS))
        functions = runpy.run_path(str(job.script))
    for name in job.targets:
        if name not in functions:
            raise GradkitError(f"{job.listed_in}: {job.script.name} has no function `{name}`.")
        plt.close("all")
        functions[name]()
        if not plt.get_fignums():
            raise GradkitError(f"{job.listed_in}: `{name}` draws nothing.")
        plt.savefig(drawn := io.BytesIO(), dpi=_DOTS_PER_INCH)
        yield name, Image.open(drawn)


class _AllTaken(Exception):
    """Ends a lecture early, since its later chapters may train networks."""


def _stills(job: Job) -> Iterator[tuple[str, Image.Image]]:
    from gradkit.video.painter import Painter
    from gradkit.video.playback import load_lecture, perform, staged

    taken: dict[str, Image.Image] = {}
    with staged(load_lecture(job.script), _STILL) as scene, contextlib.suppress(_AllTaken):
        painter = Painter(scene.camera)

        def take(caption: Any) -> None:
            for words in job.targets.keys() - taken.keys():
                if caption.text.startswith(words):
                    painter.paint(scene.on_stage())
                    taken[words] = Image.fromarray(scene.camera.pixel_array).convert("RGB")
            if len(taken) == len(job.targets):
                raise _AllTaken

        scene.after_caption = take
        perform(scene)
    for words in job.targets:
        if words not in taken:
            raise GradkitError(f'{job.listed_in}: no caption of the lecture begins "{words}".')
        yield words, taken[words]


def _framed(picture: Image.Image) -> Image.Image:
    """With an even margin around what is drawn."""
    picture = picture.convert("RGB")
    background: Any = picture.getpixel((0, 0))
    drawn = ImageChops.difference(picture, Image.new("RGB", picture.size, background)).getbbox()
    framed = ImageOps.expand(picture.crop(drawn), _MARGIN, background)
    return framed.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, 2, dither=Image.Dither.NONE)
