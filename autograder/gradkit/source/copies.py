"""Files that are later copies of others, such as `helpers-1.py`."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from gradkit.source.definitions import imported_modules

_COPY_MARK = re.compile(r"^Copy of |(?: ?\(\d+\)|-\d+| - Copy| copy(?: \d+)?|-Copy\d+)+$")


def without_copy_mark(stem: str) -> str:
    """`softmax`, from what browsers, Colab, Jupyter, file managers and Canvas call a copy."""
    return _COPY_MARK.sub("", stem[:255])


def original_stem(path: str) -> str:
    return without_copy_mark(PurePosixPath(path).stem)


def with_imported_names(files: dict[str, bytes]) -> dict[str, bytes]:
    """Gives `helpers-1.py` its name back where the code says `import helpers`."""
    restored = dict(files)
    for module, paths in _versions_of_imported(files).items():
        if len(paths) == 1:
            restored[PurePosixPath(paths[0]).with_stem(module).as_posix()] = restored.pop(paths[0])
    return restored


def rival_modules(files: Mapping[str, bytes]) -> dict[str, list[str]]:
    """The imported modules that are there in versions that differ."""
    versions = _versions_of_imported(files)
    return {name: paths for name, paths in versions.items() if len({files[p] for p in paths}) > 1}


def _versions_of_imported(files: Mapping[str, bytes]) -> dict[str, list[str]]:
    """Only of modules that have a copy."""
    versions: dict[str, list[str]] = {}
    for path in files:
        versions.setdefault(original_stem(path), []).append(path)
    return {
        module: paths
        for module, paths in versions.items()
        if module.isidentifier()
        and any(PurePosixPath(path).stem != module for path in paths)
        and any(module in imported_modules(code) for code in files.values())
    }
