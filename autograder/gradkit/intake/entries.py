"""A folder or a zip as one flat list of entries. Nothing is unpacked, and no link is followed."""

import io
import os
import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from gradkit.intake import limits
from gradkit.intake.names import moodle_name
from gradkit.support import layout
from gradkit.support.errors import GradkitError

Parts = tuple[str, ...]
KIT_MARK: Parts = tuple(layout.KIT_SETTINGS.split("/"))
KIT_STUBS: Parts = tuple(layout.KIT_STUBS.split("/"))
_CLUTTER = {"__macosx", "__pycache__", "site-packages", "node_modules", "thumbs.db", "desktop.ini"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT_FOLDERS = (
    *("bin", "etc", "include", "lib", "lib64", "man", "share", "ssl"),
    *("DLLs", "Include", "Lib", "Library", "Scripts", "Tools"),
)
_KIT_FOLDERS = (layout.KIT, layout.ANIMATIONS, layout.KIT_ENGINE.partition("/")[0])
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)
_LINK = "it is a symbolic link, and links are never followed"
_MAX_LINK_BYTES = 4096
_MADE_ON_UNIX, _NAME_IS_UTF8 = 3, 0x800


class Unreadable(GradkitError):
    """Its text completes "NAME cannot be read: ..."."""


class Entry(NamedTuple):
    parts: Parts
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None
    fault: str = ""  # why it cannot be opened

    @property
    def is_folder(self) -> bool:
        return self.open is None and not self.fault

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and self.parts[-1].lower().endswith(".zip")

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def read(self, limit: int) -> bytes:
        return b"".join(self.chunks(limit))

    def chunks(self, limit: int) -> Iterator[bytes]:
        if self.open is None:
            raise Unreadable(self.fault)
        if self.size > limit:
            raise Unreadable(f"it is larger than {limit / limits.MEGABYTE:,g} MB")
        try:
            with self.open() as stream:
                # In pieces, so that a zip that understates a size cannot fill the memory.
                yield from iter(partial(stream.read, limits.MEGABYTE), b"")
        except _ZIP_FAULTS:
            raise Unreadable("the zip is damaged there") from None
        except OSError as error:
            raise Unreadable(_reason(error)) from None

    def members(self, stack: ExitStack) -> "list[Entry]":
        """The entries of this zip, which can be read until `stack` is closed."""
        copy = stack.enter_context(SpooledTemporaryFile(8 * limits.MEGABYTE))  # noqa: SIM115
        for chunk in self.chunks(limits.MAX_NESTED_BYTES):
            copy.write(chunk)
        return zip_entries(copy)


def below(entries: Iterable[Entry]) -> list[Entry]:
    """The entries as seen from inside their top folder."""
    return [entry._replace(parts=entry.parts[1:]) for entry in entries if entry.parts[1:]]


def by_top_name(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.parts[0], []).append(entry)
    return groups


def clean_name(name: str) -> str:
    """Fit for a database and a terminal, and the same from macOS as from elsewhere."""
    text = unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "_", text)


def folder_entries(root: Path) -> list[Entry]:
    entries: list[Entry] = []
    pending: list[tuple[str, Parts]] = [(str(root), ())]
    while pending:
        folder, parts = pending.pop()
        try:
            children = list(os.scandir(folder))
        except OSError as error:
            if not parts:
                raise Unreadable(_reason(error)) from None
            entries.append(Entry(parts, fault=_reason(error)))
            continue
        for child in children:
            if not _is_clutter(child.name):
                entry = _folder_entry(child, (*parts, clean_name(child.name)))
                entries.append(entry)
                if entry.is_folder:
                    pending.append((child.path, entry.parts))
        _limit_count(len(entries))
    return _without_tools(entries)


def _folder_entry(child: os.DirEntry[str], parts: Parts) -> Entry:
    if child.is_symlink():
        return Entry(parts, fault=_LINK)
    if child.is_dir():
        too_deep = len(parts) >= limits.MAX_DEPTH
        return Entry(parts, fault=f"it lies {limits.MAX_DEPTH} folders deep" if too_deep else "")
    if not child.is_file():
        return Entry(parts, fault="it is not an ordinary file")
    return Entry(parts, child.stat().st_size, partial(_open_file, child.path))


def _open_file(path: str) -> IO[bytes]:
    return Path(path).open("rb")


class _BoundedReader:
    """`zipfile` reads a zip's whole index at once, and parses it before anyone can count it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        if size > limits.MAX_ZIP_INDEX_BYTES:
            megabytes = limits.MAX_ZIP_INDEX_BYTES // limits.MEGABYTE
            raise Unreadable(f"its list of files is longer than {megabytes} MB")
        return self._stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def zip_entries(stream: IO[bytes]) -> list[Entry]:
    try:
        archive = zipfile.ZipFile(_BoundedReader(stream))
    except (*_ZIP_FAULTS, OSError):
        raise Unreadable("it is damaged, cut short or not a zip") from None
    members = archive.infolist()
    _limit_count(len(members))
    if sum(member.file_size for member in members) > limits.MAX_ZIP_BYTES:
        raise Unreadable(f"it unpacks to more than {limits.MAX_ZIP_BYTES // limits.MEGABYTE:,} MB")
    listed = (_zip_entry(archive, member) for member in members)
    entries = _without_tools([entry for entry in listed if entry.parts])
    for entry in entries:
        if len(entry.parts) > limits.MAX_DEPTH:
            raise Unreadable(f"its folders are nested more than {limits.MAX_DEPTH} deep")
        if entry.fault == _LINK:
            target = entry.read(_MAX_LINK_BYTES).decode(errors="replace").replace("\\", "/")
            if _leaves_folder(posixpath.normpath(posixpath.join(*entry.parts[:-1], target))):
                raise Unreadable(f"the link {entry.path} leads out of the folder")
    return [entry._replace(open=None) if entry.fault else entry for entry in entries]


def _zip_entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    name = clean_name(_name_of(member)).replace("\\", "/")  # as some Windows tools write it
    if name != "/" and _leaves_folder(name):
        raise Unreadable(f"the path {name[:200]} leads out of the folder")
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if name.endswith("/"):
        return Entry(parts)
    fault = ""
    if member.flag_bits & 1:
        fault = "it is encrypted"
    elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # `zipfile` sets no bound on what its other methods unpack in one step.
        fault = "it is packed by an unusual method (zip it again with the usual one, deflate)"
    elif stat.S_ISLNK(member.external_attr >> 16):
        fault = _LINK
    return Entry(parts, member.file_size, partial(archive.open, member), fault)


def _name_of(member: zipfile.ZipInfo) -> str:
    """Zips from macOS and Linux name their files in UTF-8, but often lack the flag that says so."""
    if member.create_system != _MADE_ON_UNIX or member.flag_bits & _NAME_IS_UTF8:
        return member.filename
    return member.orig_filename.encode("cp437").decode(errors="surrogateescape")


def bytes_entry(name: str, data: bytes) -> Entry:
    return Entry((name,), len(data), partial(io.BytesIO, data))


def _leaves_folder(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", path)) or ".." in path.split("/")


def _limit_count(count: int) -> None:
    if count > limits.MAX_ENTRIES:
        raise Unreadable(f"it holds more than {limits.MAX_ENTRIES:,} files and folders")


def _is_clutter(name: str) -> bool:
    # Where a first name is required, people who have only one name are often given a dot.
    return name.lower() in _CLUTTER or (name.startswith(".") and not moodle_name(name))


def _without_tools(entries: list[Entry]) -> list[Entry]:
    """Drops clutter, Python environments and a kit's engine, of which the mark and stubs stay."""
    tools: set[Parts] = set()
    for entry in entries:
        for depth, part in enumerate(entry.parts[: limits.MAX_DEPTH]):
            if part in _ENVIRONMENT_MARKS:
                # `python -m venv .` puts an environment's folders right beside the work.
                tools.update((*entry.parts[:depth], name) for name in (part, *_ENVIRONMENT_FOLDERS))
        if entry.parts[-2:] == KIT_MARK:
            tools.update((*entry.parts[:-2], name) for name in _KIT_FOLDERS)

    def is_kept(parts: Parts) -> bool:
        in_tool = any(
            parts[: depth + 1] in tools for depth in range(len(parts[: limits.MAX_DEPTH]))
        )
        is_read = parts[-2:] == KIT_MARK or parts[-3:-1] == KIT_STUBS
        return not any(map(_is_clutter, parts)) and (is_read or not in_tool)

    return sorted((entry for entry in entries if is_kept(entry.parts)), key=lambda e: e.parts)


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
