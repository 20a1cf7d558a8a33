"""Reads a kit's scripts, notebooks and zips back into the site's cells."""

import difflib
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import PurePosixPath

from msgspec import Struct

from gradkit.records.submission import CODE_SUFFIXES
from gradkit.site.browser.lesson import Cell, Lesson
from gradkit.site.browser.work import OWN_FILE, Handout
from gradkit.source.attachments import is_manifest
from gradkit.source.cells import read_cells
from gradkit.source.definitions import top_level
from gradkit.source.local import MAX_FILE_BYTES
from gradkit.source.written import written_answers
from gradkit.support import layout
from gradkit.support.printable import listed

_NOTEBOOK_TOOLS = re.compile(r"(?:(?:from gradkit import |import_my_work\(|check\(|#).*\n*)+")
_ALIKE = 0.5


class Brought(Struct):
    texts: list[tuple[str, str]] = []  # by key. What is still as it was handed out is left out.
    notes: list[str] = []


def bring(handout: Handout, files: Mapping[str, bytes]) -> Brought:
    brought, others = Brought(), []
    for name, data in _unzipped(files, brought.notes):
        if not name.lower().endswith(CODE_SUFFIXES):
            others += [name] * (not is_manifest(name))
            continue
        try:
            brought.texts += _texts_in(handout, PurePosixPath(name).name, data)
        except ValueError as error:
            brought.notes.append(f"{name} cannot be read: {error}.")
    if others:
        brought.notes.append(
            f"These files were left out, because they are not code: {listed(others)}."
        )
    return brought


def _unzipped(files: Mapping[str, bytes], notes: list[str]) -> Iterator[tuple[str, bytes]]:
    """Of a whole kit, only exercises/ is the learner's."""
    for name, data in files.items():
        if not name.lower().endswith(".zip"):
            yield name, data
            continue
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as packed:
                found = [each for each in packed.infolist() if _is_visible(each)]
                found = [e for e in found if f"/{layout.EXERCISES}/" in f"/{e.filename}"] or found
                if sum(each.file_size for each in found) > 4 * MAX_FILE_BYTES:
                    raise zipfile.BadZipFile("it is too large")
                inside = [(each.filename, packed.read(each)) for each in found]
        except Exception as error:  # each way of packing has errors of its own
            notes.append(f"{name} cannot be read: {error}.")
        else:
            yield from inside


def _is_visible(entry: zipfile.ZipInfo) -> bool:
    parts = entry.filename.split("/")
    return not entry.is_dir() and not any(p.startswith((".", "__MAC", "__pyc")) for p in parts)


def _texts_in(handout: Handout, name: str, data: bytes) -> list[tuple[str, str]]:
    code, prose = read_cells(name, data)
    own = [lesson for unit, lesson in handout.lessons.items() if unit in name]
    cells = [cell for each in own or handout.lessons.values() for cell in each.cells if cell.key]
    pieces = [
        cell.text
        for _, text in code
        for cell in Lesson("", text).cells
        if cell.kind == "code" and not _NOTEBOOK_TOOLS.fullmatch(cell.text)
    ]
    found = _sorted_into([cell for cell in cells if cell.kind == "code"], pieces, bool(own))
    answers = written_answers(prose)
    for cell in cells:
        if cell.kind == "answer" and (answer := answers.get(cell.key.rpartition("/")[2])):
            found[cell.key] = answer
    if not found and not own:
        whole = "\n\n".join(text for _, text in code)
        module = f"{PurePosixPath(name).stem}.py"
        return [] if whole == handout.scripts.get(module) else [(OWN_FILE + module, whole)]
    return [(key, text) for key, text in found.items() if _is_work(handout.cells[key], text)]


def _sorted_into(cells: list[Cell], pieces: list[str], is_unit: bool) -> dict[str, str]:
    """Code of the learner's own stays with the cell before it, so that it runs in its turn."""
    key_of = {name: cell.key for cell in cells for name in cell.functions}
    if not is_unit:  # a helper module may share a name with a lab's helper, and is not that
        stubs = {cell.key for cell in cells if any(each.is_stub for each in top_level(cell.text))}
        key_of = {name: key for name, key in key_of.items() if key in stubs}
    plain = {cell.text: cell.key for cell in cells if not cell.functions and is_unit}
    found: dict[str, str] = {}
    current, waiting = "", ""
    for piece in pieces:
        for key, text in _split(piece, key_of) or [(_most_alike(piece, plain, found), piece)]:
            if current := key or current:
                parts = (found.get(current), waiting, text.strip("\n"))
                found[current], waiting = "\n\n\n".join(filter(None, parts)), ""
            else:
                waiting = f"{waiting}\n\n\n{text}".strip("\n")
    if waiting and is_unit:
        found[cells[0].key] = f"{cells[0].text}\n\n\n{waiting}"
    return found


def _split(piece: str, key_of: dict[str, str]) -> list[tuple[str, str]]:
    """At each function that belongs to another cell than the one before it."""
    lines = piece.split("\n")
    starts: list[tuple[str, int]] = []
    for each in top_level(piece):
        if (key := key_of.get(each.name)) and not (starts and starts[-1][0] == key):
            start = each.line - 1 if starts else 0
            while start and lines[start - 1].startswith("@"):
                start -= 1
            starts.append((key, start))
    bounds = pairwise([*starts, ("", None)])
    return [(key, "\n".join(lines[start:end])) for (key, start), (_, end) in bounds]


def _most_alike(piece: str, plain: dict[str, str], taken: Mapping[str, str]) -> str:
    def likeness(text: str) -> float:
        return difflib.SequenceMatcher(None, text.split(), piece.split()).ratio()

    best = max((text for text, key in plain.items() if key not in taken), key=likeness, default="")
    return plain[best] if best and likeness(best) > _ALIKE else ""


def _is_work(cell: Cell, text: str) -> bool:
    """A stub of another release must not replace an answer either."""
    definitions = top_level(text) if cell.kind == "code" else []
    rest = text
    for stub in (each for each in definitions if each.is_stub):
        rest = rest.replace(stub.text, "")
    return text != cell.text and bool(rest.strip())
