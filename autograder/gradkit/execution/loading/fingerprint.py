"""Tells whether the code behind some functions has changed, without running any of it."""

import hashlib
import posixpath
from collections.abc import Collection, Iterator

from gradkit.execution.loading.library import Library
from gradkit.execution.loading.shortcut import IMPORTERS, REFLECTION
from gradkit.source.needs import FILE_USE

# Nearly every script has `__name__`, in its main guard.
_REACH_ANYTHING = {*REFLECTION, *IMPORTERS, "getattr", "__dict__", "locals"} - {"__name__"}


def fingerprint(library: Library, functions: Collection[str]) -> str:
    """Comments, prose, saved outputs and functions that these never use may change freely."""
    digest = hashlib.sha256()
    for name in sorted(functions):
        digest.update(ascii([name, library.definitions(name), *_inputs(library, name)]).encode())
    return digest.hexdigest()


def _inputs(library: Library, function: str) -> Iterator[object]:
    for definition in library.definitions(function):
        plan = library.plan(library.script(definition.file).as_main, [function], ())
        mentioned = set[str]().union(*(needs.mentioned for needs in plan.values()))
        if mentioned & _REACH_ANYTHING:
            yield sorted(library.sources.items())
        for file, needs in sorted(plan.items()):
            script, needed = library.script(file), set(needs.statements)
            yield file, [problem.functions for problem in script.problems], len(script.superseded)
            for each in script.as_main.statements:
                # A real run, which every failure gets, also runs the demos and all imports.
                if each in needed or each.is_import or not each.is_passive:
                    yield each.is_guarded, each.tree
        may_open_any = bool(mentioned & (FILE_USE | _REACH_ANYTHING))
        for name, data in sorted(library.data_files.items()):
            words = [posixpath.basename(name)]
            if may_open_any or any(library.script(file).contains(words) for file in plan):
                yield name, hashlib.sha256(data).digest()
