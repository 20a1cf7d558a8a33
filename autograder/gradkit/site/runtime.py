"""The browser's Python, its libraries and the engine, packed to start quickly.

The modules that a check imports go as bytecode, since compiling them takes seconds in a browser.
"""

import gzip
import hashlib
import importlib.util
import io
import json
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from gradkit.site.toolchain import TOOLS, Toolchain
from gradkit.support import engine, layout
from gradkit.support.files import replacing, write_whole

KIT = "kit"  # these two folders are at the top of the browser's file system
LIBRARIES = "libraries"
PACKAGES = ("numpy", "msgspec", "jinja2", "markupsafe", "tqdm")

_PURE = {
    **dict.fromkeys(("jinja2", "markupsafe", "tqdm"), ("**/*.py",)),
    # Enough to read a line that starts with `%`.
    "IPython": ("__init__.py", "[cu][ot]*/__init__.py", "*/inputtransformer2.py", "*/tokenutil.py"),
}
_UNUSED = {"tests", "f2py", "distutils", "_pyinstaller", "_examples"}

Files = dict[str, bytes]


def runtime_files(tools: Toolchain) -> Files:
    pyodide = tools.modules / "pyodide"
    sources = _libraries(tools) | _engine()
    with zipfile.ZipFile(pyodide / "python_stdlib.zip") as packed:
        standard = {name: packed.read(name) for name in packed.namelist()}
    with zipfile.ZipFile(_bytecode(tools, sources)) as packed:
        for name in packed.namelist():
            files = sources if name[:-1] in sources else standard
            del files[name[:-1]]
            files[name] = packed.read(name)
    libraries = {name: data for name, data in sources.items() if name.startswith(LIBRARIES)}
    return {
        "python.wasm": (pyodide / "pyodide.asm.wasm").read_bytes(),
        "standard-library.zip": _zipped(standard),
        "libraries.pack": pack(libraries),
        "engine.pack": pack({name: sources[name] for name in sources if name not in libraries}),
    }


def pack(files: Mapping[str, bytes]) -> bytes:
    """A line that lists the files, and then their bytes. The browser itself can inflate it."""
    listing = json.dumps([[name, len(data)] for name, data in files.items()])
    return gzip.compress(b"".join([listing.encode(), b"\n", *files.values()]), 6, mtime=0)


def _zipped(files: Files) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as packed:
        for name in sorted(files):  # with no dates, so that browsers keep it across releases
            packed.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _libraries(tools: Toolchain) -> Files:
    paths = {
        path.relative_to(tools.wheels): path
        for path in tools.wheels.rglob("*")
        if path.suffix in (".py", ".so") and "_tests." not in path.name
    }
    for package, patterns in _PURE.items():
        spec = importlib.util.find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        paths |= {p.relative_to(folder.parent): p for each in patterns for p in folder.glob(each)}
    used = sorted(name for name in paths if _UNUSED.isdisjoint(name.parts))
    return {f"{LIBRARIES}/{name.as_posix()}": paths[name].read_bytes() for name in used}


def _engine() -> Files:
    names = engine.files_needed_by("site.browser", "authoring")
    return {f"{KIT}/{layout.KIT_ENGINE}/{n}": (engine.PACKAGE / n).read_bytes() for n in names}


def _bytecode(tools: Toolchain, sources: Files) -> Path:
    """Only the browser's own version of Python can make it, so that runs here under Node."""
    digest = hashlib.sha256((TOOLS / "compile.py").read_bytes())
    for name, data in sources.items():
        digest.update(name.encode() + data)
    path = tools.folder / "bytecode" / f"{digest.hexdigest()[:16]}.zip"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch, replacing(path) as draft:
            for name, data in sources.items():
                write_whole(Path(scratch, name), data)
            tools.node(TOOLS / "compile.cjs", scratch, TOOLS / "compile.py", draft)
    return path
