"""Runs a lecture without filming it, to find faults of layout and pacing, and to take stills."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from manim import config
from PIL import Image, ImageDraw

from gradkit.support.files import replacing
from gradkit.video.catalogue import Caption, clock
from gradkit.video.painter import Painter
from gradkit.video.playback import perform, staged
from gradkit.video.quality import Quality

SHORTEST, LONGEST = 120, 240  # seconds that a unit's lecture lasts
SLACK = 0.015  # in Manim's units: about a pixel at 720p
STILL = Quality(640, 360, 15)
SHEET_COLUMNS, SHEET_ROWS, SHEET_GAP = 3, 4, 6


@dataclass
class Rehearsal:
    scene: Any  # the finished `Lecture`, with its chapters, captions and shown numbers
    layout_faults: dict[str, float] = field(default_factory=dict)  # and when each first appeared
    stills: list[Image.Image] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        """What is wrong with the layout after any `play`, or with a caption's time on screen."""
        found = [f"{clock(time)} {fault}" for fault, time in self.layout_faults.items()]
        for caption in self.scene.captions:
            if caption.end - caption.start < len(caption.text) / self.scene.fastest_reading - 0.01:
                found.append(f"{clock(caption.start)} too brief to read: {caption.text!r}")
        return found

    def lecture_faults(self, exercises: Collection[str]) -> list[str]:
        """`faults`, and what else a unit's lecture must get right."""
        found, chapters = self.faults, self.scene.chapters
        if not SHORTEST <= self.scene.time <= LONGEST:
            length = f"{clock(SHORTEST)} to {clock(LONGEST)}"
            found.append(f"lasts {clock(self.scene.time)}, not {length}")
        if not chapters or chapters[0].start > 0:
            found.append("does not begin with a chapter")
        named = [name for chapter in chapters for name in chapter.explains]
        return found + [f"explains unknown exercise {n!r}" for n in named if n not in exercises]


def rehearse(lecture: Callable[..., Any], stills: bool = False) -> Rehearsal:
    """With `stills`, also draw the picture at the end of each caption."""
    with staged(lecture, STILL) as scene:
        rehearsal, painter = Rehearsal(scene), Painter(scene.camera)

        def inspect(scene: Any) -> None:
            for fault in _layout_faults(scene):
                rehearsal.layout_faults.setdefault(fault, scene.time)

        def take_still(caption: Caption) -> None:
            painter.paint(scene.mobjects)
            still = Image.fromarray(scene.camera.pixel_array).convert("RGB")
            ImageDraw.Draw(still).text((STILL.width / 2, 2), clock(caption.start), "grey")
            rehearsal.stills.append(still)

        scene.renderer.after_play = inspect
        scene.after_caption = take_still if stills else None
        perform(scene)
    return rehearsal


def write_sheets(stills: list[Image.Image], folder: Path, name: str) -> list[Path]:
    """Lay the stills out on as many pages as they need."""
    pages: list[Path] = []
    per_page = SHEET_COLUMNS * SHEET_ROWS
    across, down = STILL.width + SHEET_GAP, STILL.height + SHEET_GAP
    for stale in folder.glob(f"{name}-sheet*.png"):
        stale.unlink()
    for first in range(0, len(stills), per_page):
        page = stills[first : first + per_page]
        rows = -(-len(page) // SHEET_COLUMNS)
        sheet = Image.new("RGB", (SHEET_COLUMNS * across, rows * down), "grey")
        for place, still in enumerate(page):
            sheet.paste(still, (place % SHEET_COLUMNS * across, place // SHEET_COLUMNS * down))
        pages.append(folder / f"{name}-sheet{len(pages) + 1}.png")
        with replacing(pages[-1]) as draft:
            sheet.save(draft)
    return pages


def _layout_faults(scene: Any) -> Iterator[str]:
    furniture = set(scene.furniture.values())
    x, y = config.frame_width / 2, config.frame_height / 2
    boxes = {shape: _box(shape) for shape in scene.visible()}
    for shape, box in boxes.items():
        if not _within(box, (-x, -y, x, y)):
            yield f"off the frame: {_name(shape, box)}"
        elif shape not in furniture and not _within(box, scene.stage):
            yield f"off the stage, in the margin, heading or captions: {_name(shape, box)}"
    writings = scene.writings()
    for writing in writings:
        if writing.size < scene.smallest_text - 0.01:
            yield f"too small to read at 720p ({writing.size:.0f} px): {writing.text!r}"
    corners = np.array([boxes[writing] for writing in writings]).reshape(-1, 4)
    low, high = corners[:, :2], corners[:, 2:]
    shared = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    for i, j in np.argwhere(np.triu((shared > SLACK).all(axis=2), k=1)):
        one, other = writings[i], writings[j]
        if not (one.formula and one.formula == other.formula and one.text != other.text):
            yield f"text overlaps: {_name(one, boxes[one])} and {other.text!r}"


def _box(shape: Any) -> tuple[float, ...]:
    xs, ys = shape.points[:, 0], shape.points[:, 1]
    return xs.min(), ys.min(), xs.max(), ys.max()


def _within(box: tuple[float, ...], bounds: tuple[float, ...]) -> bool:
    return all(box[k] >= bounds[k] - SLACK and box[k + 2] <= bounds[k + 2] + SLACK for k in (0, 1))


def _name(shape: Any, box: tuple[float, ...]) -> str:
    what = repr(shape.text) if hasattr(shape, "text") else type(shape).__name__
    return f"{what} at x {box[0]:.2f} to {box[2]:.2f}, y {box[1]:.2f} to {box[3]:.2f}"
