"""The scene that every lecture extends: chapters, captions, pacing and a record of its numbers."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from manim import LEFT, RIGHT, Animation, FadeOut, Group, Mobject, Rectangle, Scene, Wait, config

from gradkit.video.camera import ImageCamera
from gradkit.video.catalogue import Caption, Chapter
from vocabulary import style
from vocabulary.text import Label, Writing

TICKS_PER_SECOND = 15  # a tick is a whole number of frames at 15, 30 and 60 frames a second
CHARACTERS_PER_SECOND = 15  # unhurried reading, with a picture to watch as well
FASTEST_READING = 20
SHORTEST_CAPTION = 2.0
LINE_LENGTH = 76
SETTLE = 1.0  # seconds to take in a picture once it has stopped moving
BREATH = 0.5
VISIBLE = 0.05  # opacity


class Shown(NamedTuple):
    """A number as a viewer read it."""

    quantity: str
    position: tuple[int, ...]
    text: str


class Lecture(Scene):
    title = ""
    stage = (style.STAGE_LEFT, style.STAGE_BOTTOM, style.STAGE_RIGHT, style.STAGE_TOP)
    smallest_text = style.SMALLEST
    fastest_reading = FASTEST_READING

    # A renderer may set these: the seconds that a sentence takes to say, and who wants to know
    # when a caption has run its course.
    speech_length: Callable[[str], float] | None = None
    after_caption: Callable[[Caption], None] | None = None

    def __init__(self, **options: Any) -> None:
        super().__init__(camera_class=ImageCamera, **options)

    def setup(self) -> None:
        self.camera.background_color = style.BACKGROUND
        self.chapters: list[Chapter] = []
        self.captions: list[Caption] = []
        self.shown: list[Shown] = []
        self.furniture: dict[str, Mobject] = {}
        top, bottom = style.STAGE_BOTTOM - 0.1, -config.frame_height / 2
        band = Rectangle(width=config.frame_width, height=top - bottom, stroke_width=0)
        self._furnish("band", band.set_fill(style.BAND, 1).set_y((top + bottom) / 2))
        if self.title:
            name = Label(self.title, style.MUTED, style.SMALL)
            self._furnish("title", name.move_to(style.at(6.75, 3.6), aligned_edge=RIGHT))

    def chapter(
        self, title: str, explains: Sequence[str] = (), sections: Sequence[str] = ()
    ) -> None:
        """Start a chapter. Diagnoses of these exercises, or lesson headings, link to it."""
        self.chapters.append(Chapter(title, self._now(), tuple(explains), tuple(sections)))
        heading = Label(title, size=34).move_to(style.at(-6.75, 3.6), aligned_edge=LEFT)
        self._furnish("heading", heading)

    def say(self, caption: str, *animations: Any, spoken: str | None = None, **timing: Any) -> None:
        """Show `caption`, play the animations together, and hold until it is read or spoken."""
        with self.saying(caption, spoken):
            if animations:
                self.play(*animations, **timing)

    @contextmanager
    def saying(self, caption: str, spoken: str | None = None) -> Iterator[None]:
        """Like `say`, for a block that plays several steps under one caption."""
        if "caption" in self.furniture:
            raise ValueError(f"{caption!r} starts inside another caption's `saying` block.")
        start, spoken = self.time, spoken or caption
        self._furnish("caption", Label(_in_lines(caption)).move_to(self.furniture["band"]))
        yield
        self.wait(max(SETTLE, start + self._seconds_for(caption, spoken) - self.time))
        self.captions.append(Caption(caption, round(start, 3), self._now(), spoken))
        if self.after_caption:
            self.after_caption(self.captions[-1])
        self.remove(self.furniture.pop("caption"))

    def wipe(self, *keep: Mobject, run_time: float = 0.6) -> None:
        """Fade out the whole picture, apart from `keep`."""
        kept = {part for each in (*keep, *self.furniture.values()) for part in each.get_family()}
        staying = [part for part in self.get_mobject_family_members() if part in kept]
        leaving = self.get_restructured_mobject_list(self.mobjects, staying)
        if drawn := [each for each in leaving if each.family_members_with_points()]:
            self.play(FadeOut(*drawn), run_time=run_time)
        self.remove(*leaving)

    def on_stage(self) -> Group:
        """The whole picture, to fade out and bring back later."""
        return Group(*(each for each in self.mobjects if each not in self.furniture.values()))

    def visible(self) -> list[Mobject]:
        """Every shape that a viewer can see now."""
        return [each for each in self.get_mobject_family_members() if _can_be_seen(each)]

    def writings(self) -> list[Writing]:
        return [each for each in self.visible() if isinstance(each, Writing)]

    def play(self, *animations: Any, **timing: Any) -> None:
        super().play(*animations, **timing)
        self.shown += [
            Shown(each.quantity, each.index, each.text) for each in self.writings() if each.quantity
        ]

    def get_run_time(self, animations: list[Animation]) -> float:
        """Round up to whole ticks, so that captions, chapters and speech never drift."""
        ticks = math.ceil(super().get_run_time(animations) * TICKS_PER_SECOND - 1e-6)
        waiting = len(animations) == 1 and isinstance(animations[0], Wait)
        # Manim rounds a still's frame count down and an animation's up.
        nudge = 1e-6 if waiting and not self.should_update_mobjects() else -1e-6
        return ticks / TICKS_PER_SECOND + nudge

    def _seconds_for(self, caption: str, spoken: str) -> float:
        if self.speech_length is None:
            return max(SHORTEST_CAPTION, BREATH + len(caption) / CHARACTERS_PER_SECOND)
        speech = self.speech_length(spoken) + BREATH
        return max(SHORTEST_CAPTION, speech, len(caption) / FASTEST_READING)

    def _now(self) -> float:
        return round(self.time, 3)

    def _furnish(self, name: str, mobject: Mobject) -> None:
        if name in self.furniture:
            self.remove(self.furniture[name])
        self.furniture[name] = mobject
        self.add(mobject)


def _in_lines(caption: str) -> str:
    """Break a long caption near its middle, and after punctuation if there is some close by."""
    words = caption.split()
    if len(caption) <= LINE_LENGTH:
        return " ".join(words)
    breaks = [(" ".join(words[:k]), " ".join(words[k:])) for k in range(1, len(words))]
    fitting = [lines for lines in breaks if max(map(len, lines)) <= LINE_LENGTH]
    if not fitting:
        raise ValueError(
            f"A caption has at most two lines of {LINE_LENGTH} characters: {caption!r}"
        )

    def ugliness(lines: tuple[str, str]) -> int:
        return abs(len(lines[0]) - len(lines[1])) - 36 * (lines[0][-1] in ".,:;?")

    return "\n".join(min(fitting, key=ugliness))


def _can_be_seen(mobject: Mobject) -> bool:
    if len(mobject.points) == 0:
        return False
    if not hasattr(mobject, "fill_rgbas"):
        return True
    stroked = mobject.stroke_width > 0 and mobject.stroke_rgbas[0, 3] > VISIBLE
    return bool(stroked or mobject.fill_rgbas[0, 3] > VISIBLE)
