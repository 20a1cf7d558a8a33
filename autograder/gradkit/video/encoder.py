"""H.264 in which a still is one long frame, and the MP4 that adds chapters and sound to it."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from gradkit.video.catalogue import Chapter

KEYFRAME_SECONDS = 5
LONGEST_FRAME_SECONDS = 0.5  # players seek and show progress badly across longer ones
FILTER_MARGIN = 8  # rows around a changed band that the chroma filter reads
BACKLOG = 16  # pictures that may wait to be encoded, at up to 8 MB each
BT601 = 6  # FFmpeg's code for the matrix that it converts with; untagged, players guess another
# A constant quantiser, since rate control would starve the one frame that a still consists of.
X264 = {"preset": "superfast", "qp": "17", "bf": "0", "g": "9999", "sc_threshold": "0"}


class Encoder:
    """Converts and encodes in a thread of its own, while the caller paints the next frames."""

    def __init__(self, file: IO[bytes], width: int, height: int, rate: int) -> None:
        self.container = av.open(file, "w", format="mp4")
        self.stream: Any = self.container.add_stream("libx264", rate=rate, options=X264)
        self.stream.width, self.stream.height, self.stream.pix_fmt = width, height, "yuv420p"
        self.stream.codec_context.colorspace = BT601
        self.stream.codec_context.thread_count = 1  # one keeps up with the painter
        self.rate = rate
        self.frame = av.VideoFrame(width, height, "yuv420p")
        self.frame.time_base = Fraction(1, rate)
        self.reformatter = VideoReformatter()
        self.frames = 0
        self.last_sent = self.last_keyframe = -KEYFRAME_SECONDS * rate
        self.thread = ThreadPoolExecutor(1)
        self.backlog: deque[Future[None]] = deque()

    def add(self, pixels: np.ndarray, changed: range, frames: int = 1) -> None:
        """Show `pixels`, of which only the rows `changed` are new, for some frames."""
        band = pixels[_with_margin(changed)].copy()
        shown = range(self.frames, self.frames + frames)
        self.backlog.append(self.thread.submit(self._encode, band, changed, shown))
        self.frames = shown.stop
        self._catch_up(BACKLOG)

    def finish(self) -> None:
        self._catch_up(0)
        if self.last_sent < self.frames - 1:
            self._send(self.frames - 1)
        self.container.mux(self.stream.encode())

    def close(self) -> None:
        self.thread.shutdown(cancel_futures=True)
        self.container.close()

    def _catch_up(self, waiting: int) -> None:
        while len(self.backlog) > waiting:
            self.backlog.popleft().result()

    def _encode(self, band: np.ndarray, changed: range, shown: range) -> None:
        if changed:
            self._convert(band, changed)
        # A fade leaves faint traces that a still would keep in view. A keyframe clears them.
        settling = len(shown) >= self.rate // 2
        if changed or settling:
            self._send(shown.start, settling)
        longest = int(LONGEST_FRAME_SECONDS * self.rate)
        while self.last_sent + longest < shown.stop:
            self._send(self.last_sent + longest)

    def _convert(self, band: np.ndarray, changed: range) -> None:
        start, rgba = _with_margin(changed).start, av.VideoFrame.from_numpy_buffer(band, "rgba")
        converted = self.reformatter.reformat(rgba, format="yuv420p", threads=1)
        for source, target, step in zip(
            converted.planes, self.frame.planes, (1, 2, 2), strict=True
        ):
            top, bottom, skipped = changed.start // step, changed.stop // step, start // step
            _rows(target)[top:bottom] = _rows(source)[top - skipped : bottom - skipped]

    def _send(self, number: int, keyframe: bool = False) -> None:
        keyframe |= number - self.last_keyframe >= KEYFRAME_SECONDS * self.rate
        if keyframe:
            self.last_keyframe = number
        kinds = av.video.frame.PictureType
        self.frame.pict_type = kinds.I if keyframe else kinds.NONE
        self.frame.pts = self.last_sent = number
        self.container.mux(self.stream.encode(self.frame))


def _with_margin(rows: range) -> slice:
    return slice(max(rows.start - FILTER_MARGIN, 0), rows.stop + FILTER_MARGIN)


def _rows(plane: Any) -> np.ndarray:
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width]


def write_mp4(
    silent: IO[bytes],
    path: Path,
    title: str,
    chapters: Sequence[Chapter],
    seconds: float,
    sound: tuple[np.ndarray, int] | None,
) -> None:
    """Copy the encoded pictures to `path`, with `sound` as 16-bit mono samples and their rate."""
    silent.seek(0)
    with (
        av.open(silent, "r") as source,
        av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as target,
    ):
        target.metadata["title"] = title
        marks = [round(1000 * time) for time in (*(each.start for each in chapters), seconds)]
        target.set_chapters(
            [
                {
                    "id": number,
                    "start": marks[number],
                    "end": marks[number + 1],
                    "time_base": Fraction(1, 1000),
                    "metadata": {"title": chapter.title},
                }
                for number, chapter in enumerate(chapters)
            ]
        )
        video = target.add_stream_from_template(source.streams.video[0])
        speech = _encode_sound(target, *sound) if sound else []
        pictures: list[Any] = [packet for packet in source.demux(video=0) if packet.dts is not None]
        for packet in pictures:
            packet.stream = video
        target.mux(sorted(pictures + speech, key=lambda each: each.dts * each.time_base))


def _encode_sound(target: Any, samples: np.ndarray, rate: int) -> list[Any]:
    stream = target.add_stream("aac", rate=rate, layout="mono", options={"aac_coder": "fast"})
    stream.bit_rate = 64_000
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
    return [*stream.encode(frame), *stream.encode()]
