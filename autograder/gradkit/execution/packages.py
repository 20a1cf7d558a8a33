"""The libraries that a worker may import: those named, and what they depend on."""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache, cached_property, partial
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from gradkit.execution.policy import Policy

# Plots, magics, `%run` of a notebook and progress bars in one are part of how learners write.
_TOOLS = ("matplotlib", "IPython", "nbformat", "ipywidgets")
_NEVER = ("gradkit", "..", "__pycache__", "tests", "")  # a course's files may lie in these


class Packages:
    """As a finder, it takes the place of site-packages, so that the rest there looks absent."""

    def __init__(self, policy: Policy) -> None:
        self.names = (*policy.packages, *_TOOLS)
        self._environment = {"MPLBACKEND": "agg"}
        if policy.sandboxed:  # Matplotlib wants a folder that looks writable, and manages without
            self._environment |= {"MPLCONFIGDIR": str(Path(policy.scratch).parent)}
            self._environment |= {"HOME": policy.scratch}
        standard = Path(os.__file__).parent
        self._standard = [
            entry
            for entry in sys.path
            if Path(entry) == standard or Path(entry).name in ("lib-dynload", "DLLs")
        ]
        self._installed = [entry for entry in sys.path if entry not in self._standard]

    def hide_all_others(self) -> None:
        sys.path[:] = self._standard
        sys.modules["gradkit"].__path__ = []
        finders: Any = [BuiltinImporter, FrozenImporter, PathFinder, self]
        sys.meta_path[:] = finders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if path is not None:
            return None
        if name in _TOOLS:
            os.environ.update(self._environment)
        if name in self.names and "_specs" not in vars(self):  # no need to read any metadata yet
            return PathFinder.find_spec(name, self._installed)
        return None if name in sys.stdlib_module_names else self._specs.get(name)

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """For libraries that ask `importlib.metadata` for a version."""
        for name, distribution in self._distributions.items():
            if context.name is None or _canonical(context.name) == name:
                yield distribution

    def paths(self) -> list[Path]:
        """All their files and folders."""
        specs = self._specs.values()
        modules = [s.origin for s in specs if s.origin and not s.submodule_search_locations]
        folders = [folder for s in specs for folder in s.submodule_search_locations or ()]
        return [*map(Path, modules + folders), *self._top_level]

    @cached_property
    def _specs(self) -> dict[str, ModuleSpec]:
        names = {*self.names, *(path.name.partition(".")[0] for path in self._top_level)}
        found = (PathFinder.find_spec(n, self._installed) for n in names if n.isidentifier())
        specs = {spec.name: spec for spec in found if spec}
        for spec in specs.values():  # a namespace package would look at sys.path again
            if spec.submodule_search_locations is not None:
                spec.submodule_search_locations = list(spec.submodule_search_locations)
        return specs

    @cached_property
    def _top_level(self) -> list[Path]:
        return [
            Path(distribution.locate_file(name))
            for distribution in self._distributions.values()
            for name in _top_level_names(distribution)
        ]

    @cached_property
    def _distributions(self) -> dict[str, Any]:
        named = partial(_distributions_named, tuple(self._installed))
        pending = list(self.names)
        for name in self.names:  # `sklearn` comes from scikit-learn
            if not named(name) and PathFinder.find_spec(name, self._installed):
                pending += [each.name for each in named(None) if name in _top_level_names(each)]
        found: dict[str, Any] = {}
        while pending:
            name = _canonical(pending.pop())
            if name not in found and name not in _NEVER and named(name):
                found[name] = named(name)[0]
                pending += _required_by(found[name])
        return found


class InstalledPackages(Packages):
    """All that a notebook could import in a kernel, but for gradkit, which holds a course."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._environment = {}

    @cached_property
    def _top_level(self) -> list[Path]:
        sites = [Path(entry) for entry in self._installed if entry.endswith("-packages")]
        found = (path for site in sites if site.is_dir() for path in site.iterdir())
        return [path for path in found if path.name not in _NEVER and "gradkit" not in path.name]

    @cached_property
    def _distributions(self) -> dict[str, Any]:
        from importlib import metadata

        records = (path for path in reversed(self._top_level) if path.suffix.endswith("-info"))
        return {_canonical(p.stem.partition("-")[0]): metadata.PathDistribution(p) for p in records}

    def paths(self) -> list[Path]:
        _ = self._distributions  # read now, and not in each worker
        return super().paths()


# What these three read is remembered, so that the warm Python can read it ahead for every judge.
@cache
def _distributions_named(folders: tuple[str, ...], name: str | None) -> list[Any]:
    from importlib import metadata

    context = metadata.DistributionFinder.Context(name=name, path=list(folders))
    return list(metadata.MetadataPathFinder.find_distributions(context))


@cache
def _required_by(distribution: Any) -> list[str]:
    required = (line for line in distribution.requires or () if "extra" not in line)
    return [re.split(r"[^\w.-]", line)[0] for line in required]


@cache
def _top_level_names(distribution: Any) -> set[str]:
    listing = distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
    names = set(re.findall(r"^[^/,\n]+", listing, re.MULTILINE)) - set(_NEVER)
    return names | {name.removesuffix(".py") for name in names}


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
