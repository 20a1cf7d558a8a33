"""Collects the code from one learner's files, and accounts for whatever else may hold answers."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import PurePosixPath

import msgspec

from gradkit.intake import limits
from gradkit.intake.entries import KIT_MARK, Entry, Unreadable
from gradkit.records import Note
from gradkit.records.submission import CODE_SUFFIXES, Submission
from gradkit.source.copies import with_imported_names
from gradkit.source.local import MAX_FILE_BYTES, MAX_FILES
from gradkit.support import layout

OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".zipx")
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".html", ".htm")
_PHOTOS = (".jpg", ".jpeg", ".heic", ".png")
_RENAMED = re.compile(r"(.+\.(?:py|ipynb))(?:\.txt|\.json|[ _-]?\(?\d+\)?)", re.IGNORECASE)
_MAY_BE_CODE = ("", ".txt", ".json")
_LOOKS_LIKE_CODE = re.compile(rb'^(?:\xef\xbb\xbf)?def \w+\(|"cell_type"', re.MULTILINE)
_MAX_SNIFFED_BYTES = 5 * limits.MEGABYTE
_MAX_LISTED = 5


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
            unreadable=(*self.about.unreadable, *collector.unreadable[: 4 * _MAX_LISTED]),
            documents=tuple(n for n in collector.others if n.lower().endswith(DOCUMENTS + _PHOTOS)),
            notes=(*self.about.notes, *collector.notes),
        )


def is_code(name: str) -> bool:
    return name.lower().endswith(CODE_SUFFIXES) or bool(_RENAMED.fullmatch(name))


def listed(names: list[str]) -> str:
    rest = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")


class _PastLimit(Exception):
    pass


class _Collector:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.unreadable: list[Note] = []
        self.notes: list[Note] = []
        self.others: list[str] = []
        self.bytes_read = self.zips = self.zip_bytes = self.zip_entries = 0

    def take_all(self, entries: list[Entry], prefix: str, nesting: int) -> None:
        for entry in entries:
            if (
                entry.is_folder
                or entry.parts[-1] == layout.SUBMISSION_MANIFEST
                or entry.parts[-2:] == KIT_MARK
            ):
                continue
            try:
                self._take(entry, prefix + entry.path, nesting)
            except Unreadable as error:
                path = prefix + entry.path
                self.unreadable.append(Note(f"{path} cannot be read: {error}.", file=path))

    def account_for_the_rest(self) -> None:
        if not self.files and self.others:
            found = listed(self.others)
            self.unreadable.append(
                Note(f"There is no .py file or notebook, only {found}.", file=self.others[0])
            )
        elif not self.files and not self.unreadable:
            self.notes.append(Note("The hand-in holds no files."))
        elif documents := [name for name in self.others if name.lower().endswith(DOCUMENTS)]:
            self.notes.append(
                Note(f"Only code and notebooks are read, so not {listed(documents)}.")
            )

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
                self.others.append(path)
        else:
            self.others.append(path)

    def _read(self, entry: Entry) -> bytes:
        data = entry.read(MAX_FILE_BYTES)
        self.bytes_read += len(data)
        if self.bytes_read > limits.MAX_CODE_BYTES:
            raise _PastLimit(f"{limits.MAX_CODE_BYTES // limits.MEGABYTE} MB of code and text")
        return data

    def _keep(self, path: str, data: bytes) -> None:
        if len(self.files) >= MAX_FILES:
            raise _PastLimit(f"{MAX_FILES} code files")
        while self.files.setdefault(path, data) != data:  # a zip or an LMS may repeat a name
            path = f"again/{path}"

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
                self.others.append(f"{path}, which lists no files")
            self.take_all(members, f"{path}/", nesting + 1)
