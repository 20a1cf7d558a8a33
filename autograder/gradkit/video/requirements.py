"""Says exactly what to install when an optional part is missing."""

import importlib
import importlib.util
import sys

from gradkit.support.errors import GradkitError

MANIM_VERSION = "0.22.0"  # as in pyproject.toml; the renderer relies on Manim's internals
_INSTALL_MANIM = f'pip install "manim[typst]=={MANIM_VERSION}"'
_SYSTEM_LIBRARIES = {
    "linux": "sudo apt install build-essential pkg-config python3-dev libcairo2-dev libpango1.0-dev"
    "\n  (on Fedora: sudo dnf install gcc pkg-config python3-devel cairo-devel pango-devel)",
    "darwin": "brew install cairo pkg-config",
}


def require_manim() -> None:
    system = _SYSTEM_LIBRARIES.get(sys.platform)
    steps = "".join(f"\n  {step}" for step in (system, _INSTALL_MANIM) if step)
    try:
        version = importlib.import_module("manim").__version__
        importlib.import_module("typst")
    except ModuleNotFoundError as error:
        message = f"Videos need Manim with Typst, and {error.name} is not installed. Run:{steps}"
        raise GradkitError(message) from error
    except (ImportError, OSError) as error:
        message = f"Manim cannot load a system library ({error}). Run:{steps}"
        raise GradkitError(message) from error
    if version != MANIM_VERSION:
        raise GradkitError(
            f"Videos need Manim {MANIM_VERSION}, not {version}. Run:\n  {_INSTALL_MANIM}"
        )


def require_piper() -> None:
    if not all(map(importlib.util.find_spec, ("piper", "huggingface_hub"))):
        raise GradkitError("Narration needs Piper. Run:\n  pip install piper-tts huggingface-hub")
