"""The line between the judge and a worker."""

import os
from typing import Any, Protocol

from msgspec import msgpack

from gradkit.records.messages import Message, Request

_ENCODER = msgpack.Encoder()


class Oversized(Exception):
    """The other side announced a message larger than the limit."""


class Line(Protocol):
    """All that a worker asks of its end."""

    def send(self, message: Message) -> None: ...

    def receive(self) -> Any: ...


class Channel:
    """Length-prefixed messages over a pair of file descriptors."""

    def __init__(self, read_fd: int, write_fd: int, incoming: Any = Request) -> None:
        self.reader = open(read_fd, "rb", closefd=False)  # noqa: SIM115
        self.write_fd = write_fd
        self.decoder = msgpack.Decoder(incoming)

    def send(self, message: Message) -> None:
        _ENCODER.encode_into(message, buffer := bytearray(4), 4)
        buffer[:4] = (len(buffer) - 4).to_bytes(4, "big")
        rest = memoryview(buffer)
        while rest:
            rest = rest[os.write(self.write_fd, rest) :]

    def receive(self, max_bytes: int = 2**32) -> Any:
        size = int.from_bytes(self._read(4), "big")
        if size > max_bytes:
            raise Oversized
        return self.decoder.decode(self._read(size))

    def _read(self, size: int) -> bytes:
        data = self.reader.read(size)
        if len(data) < size:
            raise EOFError
        return data
