"""The engine's own files, as its imports tie them together. No list of them is kept by hand."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

_LOOSE = (PACKAGE, PACKAGE / "cli")  # their modules are taken one by one
_IMPORT = re.compile(r"from (gradkit[\w.]*) import (\([^)]*\)|.*)")


def files_needed_by(*modules: str) -> list[str]:
    """Those of the packages that these modules import, at any depth, by their paths inside ours."""
    found = {PACKAGE / "__init__.py"}
    pending = [f"gradkit.{name}" for name in modules]
    seen = set(pending)
    while pending:
        for path in _files_of(pending.pop()) - found:
            found.add(path)
            new = _imports_of(path) - seen
            pending += new
            seen |= new
    return sorted(path.relative_to(PACKAGE).as_posix() for path in found)


@cache
def fingerprint(*modules: str) -> str:
    """Changes with any code that these modules can reach."""
    digest = hashlib.sha256()
    for name in files_needed_by(*modules):
        digest.update((PACKAGE / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


@cache
def _files_of(module: str) -> set[Path]:
    """Its whole package, without subpackages. Nothing if the name is not a module's."""
    path = PACKAGE.joinpath(*module.split(".")[1:])
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if not file.is_file():
        return set()
    own = {file} if file.parent in _LOOSE else _package_files(file.parent)
    return own | {each / "__init__.py" for each in file.parents if each.is_relative_to(PACKAGE)}


@cache
def _package_files(folder: Path) -> set[Path]:
    return {path for path in folder.glob("[!.]*.*") if path.is_file()}


@cache
def _imports_of(path: Path) -> set[str]:
    """With the imported names, since any of them may be a module."""
    found = _IMPORT.findall(path.read_text("utf-8")) if path.suffix == ".py" else []
    names = {f"{module}.{name}" for module, listed in found for name in re.findall(r"\w+", listed)}
    return names | {module for module, _ in found}
