"""Speech for a lecture's captions. Each sentence is spoken once, and then kept in a cache."""

import hashlib
import json
import logging
import subprocess
import sys
import wave
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing
from gradkit.video.catalogue import Caption

VOICES = "rhasspy/piper-voices"
VOICE = "en_US-ljspeech-medium"
MODEL = f"en/en_US/ljspeech/medium/{VOICE}.onnx"
SAMPLE_RATE = 22_050  # the voice's


class Narrator:
    def __init__(self, cache: Path | None = None) -> None:
        self.cache = cache or platformdirs.user_cache_path("gradkit") / "speech" / VOICE
        self._speaker: subprocess.Popen[str] | None = None

    def length(self, text: str) -> float:
        return len(self._samples(text)) / SAMPLE_RATE

    def track(self, captions: Iterable[Caption], seconds: float) -> tuple[np.ndarray, int]:
        """The whole sound track and its sample rate, with each sentence at its caption's start."""
        track = np.zeros(round(seconds * SAMPLE_RATE), np.int16)
        for caption in captions:
            speech, start = self._samples(caption.spoken), round(caption.start * SAMPLE_RATE)
            track[start : start + len(speech)] = speech
        return track, SAMPLE_RATE

    def close(self) -> None:
        if self._speaker:
            self._speaker.kill()
            self._speaker.communicate()

    def _samples(self, text: str) -> np.ndarray:
        path = self.cache / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.wav"
        if not path.is_file():
            with replacing(path) as draft:
                self._speak(text, draft)
        with wave.open(str(path)) as file:
            return np.frombuffer(file.readframes(file.getnframes()), "<i2")

    def _speak(self, text: str, path: Path) -> None:
        if self._speaker is None:
            command = [sys.executable, "-m", "gradkit.video.speaker", *_fetch_voice()]
            pipe = subprocess.PIPE
            self._speaker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        assert self._speaker.stdin and self._speaker.stdout
        with suppress(BrokenPipeError):  # reported below, as the missing answer
            print(json.dumps([text, str(path)]), file=self._speaker.stdin, flush=True)
        if self._speaker.stdout.readline() != "done\n":
            raise GradkitError(f"Piper stopped while saying {text!r}. Its own message is above.")


def _fetch_voice() -> list[str]:
    from huggingface_hub import hf_hub_download

    logging.getLogger().setLevel(logging.WARNING)  # Manim lowers it, which logs every request
    try:
        return [str(hf_hub_download(VOICES, name)) for name in (MODEL, f"{MODEL}.json")]
    except Exception as error:  # the hub's own errors, and those of its HTTP client
        raise GradkitError(
            f"Cannot download the voice {VOICE} from {VOICES}: {error}\n"
            "Check the connection, or render without --narrate."
        ) from error
