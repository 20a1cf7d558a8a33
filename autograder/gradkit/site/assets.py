"""The files that pages refer to. Each is named for its content, so browsers can keep it."""

import hashlib
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from gradkit.site.hosting import HASHED
from gradkit.site.toolchain import TOOLS, WEB, Toolchain

_MODULES = ("main.js", "lesson.js", "work-page.js", "site.css")
_SCRIPTS = ("worker.js", "theme.js", "offline.js")  # each stands alone


class Assets:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}  # by address
        self.addresses: dict[str, str] = {}  # by plain name
        self._imports: dict[str, list[str]] = {}

    def add(self, name: str, data: bytes) -> str:
        plain, digest = PurePosixPath(name), hashlib.sha256(data).hexdigest()[:10]
        address = self.addresses[name] = f"{HASHED}/{plain.stem}-{digest}{plain.suffix}"
        self.files[address] = data
        return address

    def take(self, name: str) -> bytes:
        """For a file that must have a fixed address."""
        return self.files.pop(self.addresses.pop(name))

    def modules_behind(self, *names: str) -> list[str]:
        """A page that lists them all can fetch them at once."""
        found = [self.addresses[name] for name in names]
        for address in found:
            found += [each for each in self._imports[address] if each not in found]
        return found

    def bundle(self, tools: Toolchain, explorers: Iterable[Path]) -> None:
        modules = {name: WEB / name for name in _MODULES}
        modules |= {f"explorer-{path.name}": path for path in explorers}
        plan = {"pages": _entries(modules), "alone": _entries({n: WEB / n for n in _SCRIPTS})}
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "plan.json").write_text(json.dumps(plan))
            tools.node(TOOLS / "bundle.cjs", Path(scratch, "plan.json"), scratch)
            for name, imports in json.loads(Path(scratch, "made.json").read_bytes()).items():
                address = f"{HASHED}/{name}"
                self.files[address] = Path(scratch, address).read_bytes()
                self.addresses[name.rpartition("-")[0] + Path(name).suffix] = address
                self._imports[address] = [f"{HASHED}/{each}" for each in imports]


def _entries(paths: dict[str, Path]) -> list[dict[str, str]]:
    return [{"in": str(path), "out": Path(name).stem} for name, path in paths.items()]
