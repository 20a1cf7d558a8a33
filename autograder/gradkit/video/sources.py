"""Which lectures and replays a course has, and a fingerprint of what a lecture is made from."""

import ast
import hashlib
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gradkit.course import Course
from gradkit.support import layout
from gradkit.support.errors import GradkitError

REPLAYS = "replay"
_RENDERER = ("camera", "encoder", "film", "narration", "painter", "playback", "requirements")


def scripts(course: Course) -> dict[str, Path]:
    """Each lecture's script by its unit's id, in course order."""
    folder = course.root / layout.ANIMATIONS
    paths = {unit.id: folder / f"{unit.id}.py" for unit in course.settings.units}
    return {unit_id: path for unit_id, path in paths.items() if path.is_file()}


def replay_scripts(course: Course) -> dict[str, Path]:
    """Each replay's script by its exercise's id, in course order."""
    folder = course.root / layout.ANIMATIONS / REPLAYS
    return {name: path for name in course.points if (path := folder / f"{name}.py").is_file()}


class Fingerprints:
    """Code counts by its syntax tree, so an edit to lesson text or a comment renders nothing."""

    def __init__(self, course: Course) -> None:
        root, animations = course.root, course.root / layout.ANIMATIONS
        self.course, self.lectures = course, scripts(course)
        self._code: dict[Path, str] = {}
        self.optional = [
            path
            for folder in (animations, root / layout.SOLUTIONS, root / layout.PUBLIC_CHECKS)
            for path in folder.glob("[!_]*.py")
            if path not in self.lectures.values()
        ]
        unfilmed = (animations / REPLAYS, root / layout.FIGURES, root / layout.EXPLORERS)
        filmed = [p for p in animations.rglob("[!.]*.*") if set(p.parents).isdisjoint(unfilmed)]
        self.packages = [p for p in animations.glob("*/**/*.py") if p in filmed]
        self.common = hashlib.sha256()
        renderer = [Path(__file__).with_name(f"{name}.py") for name in _RENDERER]
        files = [*filmed, *(root / layout.DATA).rglob("[!.]*.*")]
        assets = sorted(path for path in files if path.suffix not in (".py", ".pyc", ".md"))
        for path in filter(Path.is_file, renderer + assets):
            self.common.update(hashlib.sha256(path.read_bytes()).digest())

    def of(self, unit_id: str, settings: object) -> str:
        return self.of_script(self.lectures[unit_id], settings)

    def of_script(self, script: Path, settings: object) -> str:
        digest = self.common.copy()
        digest.update(repr(settings).encode())
        for path in sorted(self._used_by(script)):
            digest.update(self._read(path).encode())
        return digest.hexdigest()

    def _used_by(self, script: Path) -> set[Path]:
        """The script, a scene's vocabulary, and every course module whose name they lead to."""
        is_scene = script.parent == self.course.root / layout.ANIMATIONS
        used, waiting = {script, *(self.packages if is_scene else ())}, [script]
        while waiting:
            words = set(re.findall(r"\w+", self._read(waiting.pop())))
            named = {path for path in self.optional if path.stem in words} - used
            used |= named
            waiting += named
        return used

    def _read(self, path: Path) -> str:
        if path not in self._code:
            try:
                self._code[path] = ast.dump(ast.parse(path.read_bytes()))
            except SyntaxError as error:
                raise GradkitError(f"{path}, line {error.lineno}: {error.msg}") from error
        return self._code[path]


@contextmanager
def blaming(script: Path) -> Iterator[None]:
    """Turn an exception that passed through `script` into a message with the line to fix."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == script]
        if not lines and not isinstance(error, SyntaxError):
            raise
        place = f"{script}, line {lines[-1]}" if lines else script
        raise GradkitError(f"{place}: {type(error).__name__}: {error}") from error
