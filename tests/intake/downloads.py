"""Builds downloads for the tests. Every name in them is invented."""

import io
import json
import zipfile
from typing import NamedTuple

from gradkit.intake import open_intake

RIGHT = b"def triple(x):\n    return 3 * x\n"
WRONG = b"def triple(x):\n    return x ** 3\n"
NEGATE = b"def negate(x):\n    return -x\n"
PDF = b"%PDF-1.7\n"


class Seen(NamedTuple):
    """Of a download as a whole."""

    source: str
    assignment_hint: str
    notes: list[str]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def zip_link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o120777 << 16
    return member


def encrypted(files):
    """With the flag that says so, in the zip's index."""
    data = bytearray(zipped(files))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.decode()} for cell in cells]
    return json.dumps({"cells": code}).encode()


def written(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def read(path, course):
    with open_intake(path, course) as intake:
        submissions = list(intake)
        return Seen(submissions[0].source, intake.assignment_hint, intake.notes), submissions
