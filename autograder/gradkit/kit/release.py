"""Builds the learner kit: a folder, and a zip beside it."""

import json
import re
import tempfile
import zipfile
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import jinja2
import msgspec

from gradkit.authoring.materials import materials_of
from gradkit.authoring.regions import SOLUTION_REGION
from gradkit.authoring.scripts import Scripts
from gradkit.authoring.stubs import stub_files
from gradkit.course import Course, bundled_root
from gradkit.figures.notebooks import illustrate
from gradkit.figures.store import Figure, figures_of
from gradkit.kit import contents, selection
from gradkit.kit.suite_files import recording
from gradkit.learner.update import EXERCISES_README, MANIFEST, Manifest, manifest_in, unpack
from gradkit.learner.workspace import RELEASED, digest_list, stub_digest
from gradkit.records.manifest import Versions
from gradkit.source.attachments import EXERCISES_NOTE
from gradkit.suite_store import SuiteStore
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing
from gradkit.video import catalogue
from gradkit.video.page import write_index

# Each has wheels for Linux, macOS and Windows. Their versions are those that gradkit asks for.
_LIBRARIES = ("ipython", "jinja2", "matplotlib", "msgspec", "numpy", "psutil", "tqdm", "watchfiles")
_UNFINISHED = ".unfinished-release"  # marks a folder as ours until the kit's settings do
_ALREADY_PACKED = (".gz", ".mp4", ".jpg")

Files = Iterator[tuple[str, bytes]]


def zip_beside(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.zip")


def release(
    course: Course,
    folder: Path,
    assignments: Sequence[str] = (),
    solutions: Sequence[str] = (),
    undated: bool = False,
) -> Manifest:
    """Without `assignments`, the whole course. What `folder` released before stays released."""
    if course.is_kit:
        raise GradkitError("This is a learner kit. Release from the course's own folder.")
    earlier = _earlier_release(course, folder)
    now = datetime.now(UTC)
    solved = list(dict.fromkeys(course.unit(name).id for name in solutions))
    for unit_id in solved:
        selection.require_deadline_passed(course, unit_id, now, undated)
    asked = [unit for name in assignments for unit in course.assignment(name).units]
    asked = asked or [unit.id for unit in course.settings.units]
    suites, scripts = SuiteStore(course), Scripts(course)
    asked += solved + (earlier.units if earlier else [])
    scripts.require_sound(asked)  # first, as it explains why a suite cannot be recorded
    units = selection.with_prerequisites(suites, scripts, asked)
    scripts.require_sound(units)
    settings = selection.cut_down(course.settings, units)

    lessons = stub_files(course, units)
    _require_same_given(scripts, lessons)
    exercises = [item.id for unit in settings.units for item in unit.exercises]
    used = materials_of(course, [*lessons.values()], [suites[each] for each in exercises])
    copied = contents.engine_files() | contents.course_files(course.root, used)
    files = {name: path.read_bytes() for name, path in copied.items()}
    files[layout.KIT_SETTINGS] = msgspec.json.encode(settings)
    figures = figures_of(course, units)
    with recording(course, exercises) as recorded:
        files.update([*_lessons(suites, lessons, figures), *_solutions(course, solved)])
        files.update([*_videos(course, units), *_packaging(course)])
        files.update(recorded)
    stubs = {Path(n).name: d for n, d in files.items() if n.startswith(f"{layout.KIT_STUBS}/")}
    files[RELEASED] = digest_list({name: stub_digest(data) for name, data in stubs.items()})
    files[layout.KIT_VERSIONS] = msgspec.json.encode(Versions.here())
    listed = [each.id for each in settings.assignments]
    manifest = Manifest(settings.title, now, listed, units, solved, sorted(files))
    files[MANIFEST] = msgspec.json.encode(manifest)

    folder.mkdir(parents=True, exist_ok=True)
    (folder / _UNFINISHED).touch()
    unpack(files, folder)
    (folder / _UNFINISHED).unlink()
    # From the allowlist and never from the folder, where someone may have worked.
    with replacing(zip_beside(folder)) as draft, zipfile.ZipFile(draft, "w") as packed:
        for name, data in sorted(files.items()):
            method = zipfile.ZIP_STORED if name.endswith(_ALREADY_PACKED) else zipfile.ZIP_DEFLATED
            packed.writestr(name, data, method)
    return manifest


def _earlier_release(course: Course, folder: Path) -> Manifest | None:
    earlier, archive = manifest_in(folder), zip_beside(folder)
    is_empty = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_empty and not any((folder / n).is_file() for n in (layout.KIT_SETTINGS, _UNFINISHED)):
        raise GradkitError(f"{folder} exists, and is not a learner kit. Name a new folder.")
    if earlier and earlier.title != course.settings.title:
        raise GradkitError(f'{folder} is the kit of "{earlier.title}". Name a new folder.')
    if archive.exists() and not _is_release(archive):
        raise GradkitError(f"{archive} is in the way, and is not a release. Move it.")
    return earlier


def _is_release(archive: Path) -> bool:
    return zipfile.is_zipfile(archive) and zipfile.Path(archive, MANIFEST).exists()


def _require_same_given(scripts: Scripts, lessons: dict[Path, str]) -> None:
    """The grader takes a dropped unit's functions from exercises/."""
    for path, text in lessons.items():
        if scripts.is_dropped(path.stem) and not (
            path.exists() and path.read_text("utf-8") == text
        ):
            raise GradkitError(f"{layout.EXERCISES}/{path.name} is out of date. Run: gradkit stubs")


def _lessons(suites: SuiteStore, lessons: dict[Path, str], figures: list[Figure]) -> Files:
    """Stubs are made afresh, since someone may have tried out an answer in exercises/."""
    import nbformat  # beside Jupyter this takes a second, which the recording can use

    from gradkit.authoring.notebooks import learner_notebook

    units = {unit.id: unit for unit in suites.course.settings.units}
    for path, text in lessons.items():
        yield f"{layout.KIT_STUBS}/{path.name}", text.encode()
        if unit := units.get(path.stem):
            functions = {item.id: suites[item.id].function for item in unit.exercises}
            notebook = learner_notebook(text, functions)
            illustrate(notebook, [each for each in figures if each.unit == unit.id])
            yield f"{layout.KIT_STUBS}/{unit.id}.ipynb", f"{nbformat.writes(notebook)}\n".encode()


def _solutions(course: Course, unit_ids: list[str]) -> Files:
    for unit_id in unit_ids:
        text = (course.root / layout.SOLUTIONS / f"{unit_id}.py").read_text("utf-8-sig")
        yield (
            f"{layout.KIT_SOLUTIONS}/{unit_id}.py",
            SOLUTION_REGION.sub(r"\g<body>", text).encode(),
        )


def _videos(course: Course, unit_ids: Collection[str]) -> Files:
    rendered = catalogue.Catalogue(catalogue.default_folder(course))
    paths = [path for unit_id in unit_ids for path in rendered.files(unit_id)]
    if not paths:
        return
    with tempfile.TemporaryDirectory() as scratch:  # for an index of just these videos
        for path in paths:
            data = path.read_bytes()
            Path(scratch, path.name).write_bytes(data)
            yield f"{catalogue.FOLDER}/{path.name}", data
        index = write_index(course, Path(scratch), unit_ids)
        yield f"{catalogue.FOLDER}/{index.name}", index.read_bytes()


def _pinned(module: str) -> list[str]:
    """At the grader's minor version, on every Python that this version supports."""
    is_known = module in _LIBRARIES
    names = [module] if is_known else metadata.packages_distributions().get(module)
    if not names:
        return [module]
    package = metadata.metadata(names[0])
    pin = f"{names[0]}=={'.'.join(package['Version'].split('.')[:2])}.*"
    if oldest := re.search(r">= *(\d+\.\d+)", " ".join(package.get_all("Requires-Python", []))):
        pin += f"; python_version >= '{oldest[1]}'"
    return [pin] if is_known else [names[0], pin]


def _packaging(course: Course) -> Files:
    own_guide = course.root / layout.LEARNER_GUIDE
    guide = own_guide if own_guide.is_file() else bundled_root() / layout.LEARNER_GUIDE
    yield "README.md", guide.read_bytes()
    yield EXERCISES_README, EXERCISES_NOTE.encode()

    package = metadata.metadata("gradkit")
    lines = package.get_all("Requires-Dist", [])
    required = {re.split(r"[^\w-]", line)[0]: line for line in lines if "extra ==" not in line}
    needed = [required.get(name, name) for name in _LIBRARIES] + ["pytest>=8"]
    # An answer may import any package that the course allows.
    needed += [line for name in course.settings.limits.packages for line in _pinned(name)]
    video = [line.partition(";")[0] for line in lines if re.search("extra == .video.", line)]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("template")),
        keep_trailing_newline=True,
    )
    for name, template in (
        ("pyproject.toml", "pyproject.toml"),
        ("engine/install_hook.py", "install_hook.py"),
    ):
        text = templates.get_template(f"{template}.jinja").render(
            version=package["Version"],
            python=package["Requires-Python"],
            dependencies=json.dumps(needed, indent=4),
            video=json.dumps(video),
        )
        yield name, text.encode()
