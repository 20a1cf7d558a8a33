"""`gradkit new`"""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gradkit import exports
from gradkit.course import bundled_root
from gradkit.support import layout
from gradkit.support.errors import GradkitError

# What commands leave in a course folder. Much of it holds marks, learners' work or the secret.
IGNORED = (
    f"{layout.STATE}/",
    *(exports.default_name(form, which) for form in exports.FORMATS for which in (None, "*")),
    "*.db",  # backups
    "*.zip",  # downloads, kits and what `gradkit submit` packs
    "/kit/",
    "report.html",
    "videos/",
    f"/{layout.WEIGHTS}/",
    "__pycache__/",
    ".ipynb_checkpoints/",
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")


def run(arguments: Namespace) -> int:
    folder, source = arguments.folder.expanduser(), bundled_root()
    if folder.is_file() or any(path.name != ".git" for path in folder.glob("*")):
        raise GradkitError(f"{folder} exists, and is not an empty folder. Name a new one.")
    for path in layout.course_files(source):
        copy = folder / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)  # without permissions: an installed course may be read-only
    (folder / ".gitignore").write_text("".join(f"{line}\n" for line in IGNORED))
    print(f"Your course is in {folder}. It holds the solutions, so keep it private. There:")
    print(f"  edit {layout.COURSE_FILE}       units, points and deadlines")
    print("  gradkit verify        proves the course after a change")
    print("  gradkit release DIR   builds the kit to hand out")
    return 0
