"""Turns one lecture scene into an MP4, its WebVTT captions and a poster."""

import html
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing
from gradkit.video.catalogue import Caption, Video
from gradkit.video.encoder import Encoder, write_mp4
from gradkit.video.painter import Painter
from gradkit.video.playback import perform, staged
from gradkit.video.quality import FINAL, Quality

if TYPE_CHECKING:
    from gradkit.video.narration import Narrator

POSTER_SIZE = (960, 540)


class _Recorder:
    def __init__(self, painter: Painter, encoder: Encoder, report: Callable[[float], None]) -> None:
        self.painter, self.encoder, self.report = painter, encoder, report
        self.poster = painter.camera.pixel_array
        self.poster_shapes = 0

    def record(self, scene: Any, frames: int) -> None:
        pixels = self.painter.camera.pixel_array
        self.encoder.add(pixels, self.painter.paint(scene.mobjects), frames)
        if frames > 1 and len(self.painter.drawn) > self.poster_shapes:  # the fullest still
            self.poster, self.poster_shapes = pixels.copy(), len(self.painter.drawn)
        self.report(self.encoder.frames / self.encoder.rate)


def film(
    lecture: Callable[..., Any],
    folder: Path,
    name: str,
    quality: Quality = FINAL,
    narrator: "Narrator | None" = None,
    report: Callable[[float], None] = lambda seconds: None,
) -> Video:
    """Write NAME.mp4, NAME.vtt and NAME.jpg. `report` hears how many seconds have been drawn."""
    # The pictures go to a file without a name, which not even a killed process leaves behind.
    with staged(lecture, quality) as scene, tempfile.TemporaryFile() as silent:
        with closing(Encoder(silent, *quality)) as encoder:
            recorder = _Recorder(Painter(scene.camera), encoder, report)
            scene.renderer.on_frames = recorder.record
            scene.speech_length = narrator.length if narrator else None
            perform(scene)
            if not encoder.frames:
                raise GradkitError(f"The scene of {name} plays nothing.")
            encoder.finish()
        seconds, title = encoder.frames / quality.rate, scene.title or name
        sound = narrator.track(scene.captions, seconds) if narrator else None
        with replacing(folder / f"{name}.mp4") as draft:
            write_mp4(silent, draft, title, scene.chapters, seconds, sound)
            size = draft.stat().st_size
    chapters, captions = tuple(scene.chapters), tuple(scene.captions)
    video = Video(name, title, seconds, chapters, captions, size, quality != FINAL, bool(narrator))
    with replacing(folder / video.subtitles) as draft:
        draft.write_text(webvtt(captions), encoding="utf-8")
    with replacing(folder / video.poster) as draft:
        Image.fromarray(recorder.poster).convert("RGB").resize(POSTER_SIZE).save(draft, quality=88)
    return video


def webvtt(captions: Iterable[Caption]) -> str:
    cues = [
        f"{_timestamp(each.start)} --> {_timestamp(each.end)}\n"
        f"{html.escape(' '.join(each.text.split()), quote=False)}\n"
        for each in captions
    ]
    return "\n".join(["WEBVTT\n", *cues])


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
