"""What a notebook's cell shows. As JSON, each is the output of that name in nbformat 4."""

from typing import Literal

from msgspec import Struct


class _Output(Struct, tag_field="output_type"):
    pass


class Stream(_Output, tag="stream"):
    name: Literal["stdout", "stderr"]
    text: str


class Display(_Output, tag="display_data"):
    data: dict[str, str]  # by media type
    metadata: dict[str, str] = {}


class Value(_Output, tag="execute_result"):
    data: dict[str, str]
    execution_count: int | None = None
    metadata: dict[str, str] = {}


class Error(_Output, tag="error"):
    ename: str
    evalue: str
    traceback: list[str]


Output = Stream | Display | Value | Error
