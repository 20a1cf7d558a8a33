"""Where things lie in a course folder."""

import re
from pathlib import Path

COURSE_FILE = "course.yml"
SOLUTIONS = "solutions"
EXERCISES = "exercises"
CHECKS = "autograder/checks"
PUBLIC_CHECKS = "autograder/checks/public"
ANIMATIONS = "animations"
FIGURES = "animations/figures"
EXPLORERS = "animations/explorers"
DATA = "data"
WEIGHTS = "weights"  # what `check` keeps of a trial that passed
STATE = ".gradkit"
NBGRADER_OUTLINE = "nbgrader-course"  # in the state folder of an nbgrader course
REPAIRS = "repairs"  # this and the next are in the state folder
COMPARISONS = "cache/similar"
STOCK_RECORD = ".gradkit-stock"  # gradkit's own course, as this one last took it in
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
LEARNER_GUIDE = "docs/learner-guide.md"  # the kit's README
SUBMISSION_MANIFEST = "gradkit-submission.json"  # in the zip of `gradkit submit`

# A file of solutions/ with this line is never handed out, and is no part of the reference.
STAFF_ONLY = "### STAFF ONLY"
_STAFF_ONLY_LINE = rb"(?m)^(?:\xef\xbb\xbf)?%b\s*$" % STAFF_ONLY.encode()  # as any editor saves it

# A learner kit has this folder in place of course.yml, the solutions and the checks.
KIT = "course"
KIT_SETTINGS = "course/settings.json"
KIT_VERSIONS = "course/versions.json"  # of the Python and NumPy that grade
KIT_SUITES = "course/suites"
KIT_PUBLIC_CHECKS = "course/public"
KIT_STUBS = "course/stubs"
KIT_SOLUTIONS = "course/solutions"
KIT_ENGINE = "engine/gradkit"

_COURSE_PATTERNS = (
    COURSE_FILE,
    LEARNER_GUIDE,
    f"{SOLUTIONS}/*.py",
    f"{EXERCISES}/*.py",
    f"{CHECKS}/**/*.py",
    *(f"{ANIMATIONS}/**/*.{suffix}" for suffix in ("py", "yml", "js", "css")),
)


def course_files(root: Path) -> list[Path]:
    """Every file that makes up a course. An allowlist, so that state and strays stay behind."""
    listed = (path for pattern in _COURSE_PATTERNS for path in root.glob(pattern))
    return sorted([*listed, *data_files(root)])


def data_files(root: Path) -> list[Path]:
    paths = sorted((root / DATA).rglob("*"))
    hidden = (".", "__pycache__")
    return [
        path
        for path in paths
        if path.is_file() and not any(p.startswith(hidden) for p in path.relative_to(root).parts)
    ]


def solution_files(root: Path) -> list[Path]:
    """The units' scripts, and the modules that they share. Learners get a stub of each."""
    paths = sorted((root / SOLUTIONS).glob("*.py"))
    return [path for path in paths if not _is_for_staff(path.read_bytes())]


def _is_for_staff(code: bytes) -> bool:
    return STAFF_ONLY.encode() in code and bool(re.search(_STAFF_ONLY_LINE, code))
