"""Runs in the browser's Python. Saves the bytecode of every module that the site imports."""

import importlib.util
import marshal
import sys
import zipfile
from pathlib import Path
from typing import Any

sys.path += ["/libraries", "/kit/engine"]
_HEADER = importlib.util.MAGIC_NUMBER + b"\1" + bytes(11)  # PEP 552: never compared with a source
_IMPORTED_WHEN_USED = (
    *("numpy.random", "encodings.cp437", "encodings.utf_8_sig", "encodings.unicode_escape"),
    *("gradkit.judge.locating", "gradkit.execution.worker.editing", "gradkit.authoring"),
    *("gradkit.site.browser.bringing", "gradkit.learner.submit", "gradkit.learner.trial_memory"),
)
for name in ("gradkit.site.browser.session", *_IMPORTED_WHEN_USED):
    importlib.import_module(name)

modules: list[Any] = list(sys.modules.values())
files = {getattr(module, "__file__", None) or "": module for module in modules}
with zipfile.ZipFile("/tmp/bytecode.zip", "w") as packed:
    for file, module in sorted(files.items()):
        if file.endswith(".py") and module.__spec__ and module.__spec__.has_location:
            code = module.__spec__.loader.get_code(module.__spec__.name)
            inside = file.partition(".zip/")[2] or str(Path(file).relative_to("/"))
            packed.writestr(f"{inside}c", _HEADER + marshal.dumps(code))
