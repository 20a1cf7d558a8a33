"""Puts the course into the wheel, as `gradkit/bundled`."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleCourse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it reads the checkout; a copy would go stale
            return
        root = Path(self.root)
        layout = runpy.run_path(str(root / "autograder/gradkit/support/layout.py"))
        for path in layout["course_files"](root):
            inside = path.relative_to(root).as_posix()
            build_data["force_include"][str(path)] = f"gradkit/bundled/{inside}"
