"""The sizes at which a video is made."""

from typing import NamedTuple


class Quality(NamedTuple):
    width: int
    height: int
    rate: int  # frames a second


FINAL = Quality(1920, 1080, 30)
DRAFT = Quality(854, 480, 15)
