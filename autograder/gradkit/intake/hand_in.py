"""Collects the code from one learner's files, and accounts for whatever else may hold answers."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import PurePosixPath

import msgspec

from gradkit.intake import limits
from gradkit.intake.entries import KIT_MARK, KIT_STUBS, Entry, Parts, Unreadable
from gradkit.records import Note
from gradkit.records.submission import CODE_SUFFIXES, Submission
from gradkit.source.attachments import NOT_KEPT, documents, is_ours, plain_text
from gradkit.source.copies import with_imported_names
from gradkit.source.local import MAX_FILE_BYTES, MAX_FILES
from gradkit.source.written import ANSWER_PLACEHOLDER
from gradkit.support import layout
from gradkit.support.printable import listed

OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".zipx")
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".html", ".htm")
_RENAMED = re.compile(r"(.+\.(?:py|ipynb))(?:\.txt|\.json|[ _-]?\(?\d+\)?)", re.IGNORECASE)
_MAY_BE_CODE = ("", ".txt", ".json")
_LOOKS_LIKE_CODE = re.compile(rb'^(?:\xef\xbb\xbf)?def \w+\(|"cell_type"', re.MULTILINE)
_GAP = re.compile(b"raise NotImplementedError|" + ANSWER_PLACEHOLDER.encode())
_KIT_FILE = re.compile(
    rf"{layout.KIT_SETTINGS}|README\.md|pyproject\.toml|videos/.*|{layout.DATA}/.*\.(?:gz|md)"
)
_MAX_SNIFFED_BYTES = 5 * limits.MEGABYTE
_MAX_UNREADABLE_LISTED = 20
_NBGRADER_SECRET = "submission_secret.txt"


@dataclass(frozen=True, slots=True)
class HandIn:
    """Who handed in which entries. No file is read until `collect`."""

    about: Submission
    entries: list[Entry]

    def collect(self) -> Submission:
        collector = _Collector()
        try:
            collector.take_all(self.entries, "", nesting=0)
        except _PastLimit as error:  # grading a part of it would be a guess
            lost = f"The hand-in cannot be read: it holds more than {error}."
            return msgspec.structs.replace(self.about, unreadable=(Note(lost),))
        collector.account_for_the_rest()
        return msgspec.structs.replace(
            self.about,
            files=with_imported_names(collector.files),
            unreadable=(*self.about.unreadable, *collector.unreadable[:_MAX_UNREADABLE_LISTED]),
            attachments=collector.attachments,
            notes=(*self.about.notes, *collector.notes),
        )


def is_code(name: str) -> bool:
    return name.lower().endswith(CODE_SUFFIXES) or bool(_RENAMED.fullmatch(name))


def _came_with_kit(parts: Parts, kits: set[Parts]) -> bool:
    """`kits` are the top folders of kits. Their engines are gone already."""
    inside = ("/".join(parts[depth:]) for depth in range(len(parts)) if parts[:depth] in kits)
    return parts[-1] == _NBGRADER_SECRET or any(map(_KIT_FILE.fullmatch, inside))


def _put(files: dict[str, bytes], path: str, data: bytes) -> None:
    while files.setdefault(path, data) != data:  # a zip or an LMS may repeat a name
        path = f"again/{path}"


class _PastLimit(Exception):
    pass


class _Collector:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.unreadable: list[Note] = []
        self.notes: list[Note] = []
        self.attachments: dict[str, bytes] = {}
        self.not_kept: list[str] = []
        self.attached_bytes = 0
        self.bytes_read = self.zips = self.zip_bytes = self.zip_entries = 0

    def take_all(self, entries: list[Entry], prefix: str, nesting: int) -> None:
        kits = {entry.parts[:-2] for entry in entries if entry.parts[-2:] == KIT_MARK}
        by_parts = {entry.parts: entry for entry in entries} if kits else {}
        for entry in entries:
            if entry.is_folder or _came_with_kit(entry.parts, kits):
                continue
            try:
                is_stub = entry.parts[-3:-1] == KIT_STUBS and entry.parts[:-3] in kits
                if not is_stub or self._was_worked_in(entry, by_parts):
                    self._take(entry, prefix + entry.path, nesting)
            except Unreadable as error:
                path = prefix + entry.path
                self.unreadable.append(Note(f"{path} cannot be read: {error}.", file=path))

    def _was_worked_in(self, stub: Entry, by_parts: dict[Parts, Entry]) -> bool:
        """Whether a file of a kit's course/stubs/ has fewer gaps than its twin in exercises/."""
        twin = by_parts.get((*stub.parts[:-3], layout.EXERCISES, stub.parts[-1]))
        if twin is None or twin.is_folder:
            return False
        theirs, ours = (len(_GAP.findall(self._read(each))) for each in (twin, stub))
        return ours < theirs

    def account_for_the_rest(self) -> None:
        if names := listed(self.not_kept):
            text = f"These were too large or too many to keep, so look in the download: {names}."
            self.attachments[self.not_kept[0] + NOT_KEPT] = text.encode()
            self.notes.append(Note(text))
        kept = self.attachments
        if not (self.files or kept or self.unreadable):
            self.notes.append(Note("The hand-in holds no files."))
        elif unread := [name for name in documents(kept) if plain_text(name, kept[name]) is None]:
            self.notes.append(Note(f"These were kept for staff, but not read: {listed(unread)}."))

    def _take(self, entry: Entry, path: str, nesting: int) -> None:
        name = entry.parts[-1].lower()
        if is_code(name):
            renamed = _RENAMED.fullmatch(path)
            self._keep(renamed[1] if renamed else path, self._read(entry))
        elif entry.is_zip:
            self._open_zip(entry, path, nesting)
        elif name.endswith(OTHER_ARCHIVES):
            raise Unreadable("only .zip archives are opened, so unpack it and grade it again")
        elif PurePosixPath(name).suffix in _MAY_BE_CODE and entry.size <= _MAX_SNIFFED_BYTES:
            if _LOOKS_LIKE_CODE.search(data := self._read(entry)):
                self.notes.append(Note(f"{path} was read as code, despite its name.", file=path))
                self._keep(f"{path}.py", data)
            else:
                self._attach(entry, path)
        else:
            self._attach(entry, path)

    def _attach(self, entry: Entry, path: str) -> None:
        room = min(limits.MAX_ATTACHMENT_BYTES, limits.MAX_ATTACHED_BYTES - self.attached_bytes)
        if entry.size > room or len(self.attachments) >= MAX_FILES:
            self.not_kept.append(path)
        elif not is_ours(data := entry.read(room)):
            self.attached_bytes += len(data)
            _put(self.attachments, path, data)

    def _read(self, entry: Entry) -> bytes:
        data = entry.read(MAX_FILE_BYTES)
        self.bytes_read += len(data)
        if self.bytes_read > limits.MAX_CODE_BYTES:
            raise _PastLimit(f"{limits.MAX_CODE_BYTES // limits.MEGABYTE} MB of code and text")
        return data

    def _keep(self, path: str, data: bytes) -> None:
        if len(self.files) >= MAX_FILES:
            raise _PastLimit(f"{MAX_FILES} code files")
        _put(self.files, path, data)

    def _open_zip(self, entry: Entry, path: str, nesting: int) -> None:
        if nesting >= limits.MAX_NESTING:
            raise Unreadable(f"zips are nested more than {limits.MAX_NESTING} deep")
        self.zips += 1
        self.zip_bytes += entry.size
        if self.zips > limits.MAX_NESTED_ZIPS:
            raise _PastLimit(f"{limits.MAX_NESTED_ZIPS} zips")
        if self.zip_bytes > limits.MAX_NESTED_BYTES:
            raise _PastLimit(f"{limits.MAX_NESTED_BYTES // limits.MEGABYTE} MB of zips")
        with ExitStack() as stack:
            members = entry.members(stack)
            self.zip_entries += len(members)
            if self.zip_entries > limits.MAX_ENTRIES:
                raise _PastLimit(f"{limits.MAX_ENTRIES:,} files")
            if all(member.is_folder for member in members):  # a damaged index can look like this
                raise Unreadable("it lists no files")
            self.take_all(members, f"{path}/", nesting + 1)
