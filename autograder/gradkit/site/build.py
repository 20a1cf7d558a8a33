"""Builds the site. It is made from a learner kit, so it holds nothing that a kit does not."""

import hashlib
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from gradkit.course import Course, open_course
from gradkit.kit.release import release
from gradkit.learner.workspace import RELEASED
from gradkit.site import runtime
from gradkit.site.assets import Assets
from gradkit.site.browser.work import KIT_EXPLORERS
from gradkit.site.chapters import Chapter
from gradkit.site.inserts import inserts_for
from gradkit.site.pages import pages
from gradkit.site.toolchain import WEB, Toolchain
from gradkit.suite_store import SuiteStore, suite_path
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import write_whole
from gradkit.video import catalogue

RECORD = "site.json"

_LICENSED = ("@codemirror/view", "@lezer/highlight", "dompurify", "@fontsource*/*")

Files = dict[str, bytes]


class Record(msgspec.Struct):
    """What a build has published."""

    title: str
    assignments: list[str]
    units: list[str]
    files: list[str]


def build_site(course: Course, folder: Path, assignments: Sequence[str] = ()) -> Record:
    """Without `assignments`, the whole course. What `folder` published before stays published."""
    earlier = _earlier_site(course, folder)
    Toolchain()  # it may be missing, and a kit takes a while
    still_set = {each.id for each in course.settings.assignments}
    kept = [each for each in earlier.assignments if each in still_set] if earlier else []
    with tempfile.TemporaryDirectory() as scratch:
        release(course, Path(scratch, "kit"), assignments and [*assignments, *kept])
        return site_from_kit(course, Path(scratch, "kit"), folder)


def site_from_kit(course: Course, kit_folder: Path, folder: Path) -> Record:
    earlier, tools, kit = _earlier_site(course, folder), Toolchain(), open_course(kit_folder)
    units = [unit.id for unit in kit.settings.units]
    inserts, assets = inserts_for(course, units), Assets()
    explorers = course.root / layout.EXPLORERS
    assets.bundle(tools, {explorers / f"{each.name}.js" for each in inserts.explorers})
    assets.add("icon.svg", (WEB / "icon.svg").read_bytes())
    offline = assets.take("offline.js")
    for name, data in (runtime.runtime_files(tools) | _packs(kit, explorers)).items():
        assets.add(name, data)
    for name, data in inserts.files.items():
        assets.add(name, data)
    suites = SuiteStore(kit)
    chapters = [Chapter(unit, suites, inserts, assets) for unit in kit.settings.units]

    files = pages(kit, chapters, assets)
    files = assets.files | {"host.js": b"export default {};\n"} | files
    version = hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
    kept_offline = json.dumps({"version": version, "files": list(files)})
    files["offline.js"] = f"const SITE = {kept_offline};\n".encode() + offline
    files = _videos(kit) | {"licences.txt": _licences(tools), ".nojekyll": b""} | files
    listed = [each.id for each in kit.settings.assignments]
    record = Record(kit.settings.title, listed, units, sorted(files))
    _publish(files, record, earlier, folder)
    return record


def _earlier_site(course: Course, folder: Path) -> Record | None:
    """A folder with only hidden files, such as a new git repository, counts as empty."""
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return None
    try:
        earlier = msgspec.json.decode((folder / RECORD).read_bytes(), type=Record)
    except (OSError, msgspec.DecodeError):
        raise GradkitError(f"{folder} exists, and is not a site. Name a new folder.") from None
    if earlier.title != course.settings.title:
        raise GradkitError(f'{folder} is the site of "{earlier.title}". Name a new folder.')
    return earlier


def _publish(files: Files, record: Record, earlier: Record | None, folder: Path) -> None:
    """Pages follow the files that they need, so a visitor meanwhile finds a whole site."""
    before = set(earlier.files if earlier else ())
    both = msgspec.structs.replace(record, files=sorted(before | {*files}))
    write_whole(folder / RECORD, msgspec.json.encode(both))  # so a failed build can be redone
    for name, data in files.items():
        write_whole(folder / name, data)
    for path in (folder / name for name in before - {*files}):
        if path.resolve().is_relative_to(folder.resolve()):
            path.unlink(missing_ok=True)
    write_whole(folder / RECORD, msgspec.json.encode(record))


def _packs(kit: Course, explorers: Path) -> Files:
    """Each exercise's checks are apart, since a page needs only a few."""

    def packed(*paths: Path) -> Files:
        return {
            f"{runtime.KIT}/{p.relative_to(kit.root).as_posix()}": p.read_bytes() for p in paths
        }

    course = packed(
        kit.root / layout.KIT_SETTINGS,
        kit.root / RELEASED,
        *sorted((kit.root / layout.KIT_STUBS).glob("*.py")),
        *sorted((kit.root / layout.KIT_PUBLIC_CHECKS).rglob("*.py")),
    )
    for path in sorted(explorers.glob("*.py")):
        course[f"{runtime.KIT}/{KIT_EXPLORERS}/{path.name}"] = path.read_bytes()
    packs = {"course.pack": runtime.pack(course)}
    for exercise in kit.points:
        suite = packed(suite_path(kit.root / layout.KIT_SUITES, exercise))
        packs[f"check-{exercise}.pack"] = runtime.pack(suite)
    return packs


def _videos(kit: Course) -> Files:
    rendered = catalogue.Catalogue(kit.root / catalogue.FOLDER)
    names = (n for v in rendered.videos.values() for n in (v.movie, v.subtitles, v.poster))
    return {f"{catalogue.FOLDER}/{name}": (rendered.folder / name).read_bytes() for name in names}


def _licences(tools: Toolchain) -> bytes:
    paths = [path for name in _LICENSED for path in sorted(tools.modules.glob(f"{name}/LICENSE"))]
    paths += sorted(tools.wheels.glob("*.dist-info/licenses/LICENSE*"))
    texts = (
        f"\n\n== {p.relative_to(tools.folder).as_posix()}\n\n".encode() + p.read_bytes()
        for p in paths
    )
    return (WEB / "licences.txt").read_bytes() + b"".join(texts)
