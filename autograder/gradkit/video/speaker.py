"""The process that runs Piper, which is under the GPL and so is never imported by gradkit itself.

Each line of input is the JSON list [text, WAV file to write], and is answered with "done".
"""

import json
import sys
import wave

from piper import PiperVoice


def main(model: str, settings: str) -> None:
    voice = PiperVoice.load(model, settings)
    for line in sys.stdin:
        text, path = json.loads(line)
        with wave.open(path, "wb") as file:
            voice.synthesize_wav(text, file)
        print("done", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
