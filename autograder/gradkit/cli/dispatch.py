"""Runs a subcommand. Each is a module here, imported only when it is used.

A subcommand has `configure(parser)` and `run(arguments) -> int`.
"""

import argparse
import gc
import importlib
import io
import sys
from pathlib import Path
from types import ModuleType

from gradkit.support.errors import GradkitError

COMMANDS = {
    "demo": "grade a generated sample class, end to end",
    "check": "check your work against the public cases",
    "hint": "show the next hint for an exercise",
    "reset": "put an exercise's stub back, keeping a backup",
    "submit": "pack your work, and send it if the course has a server",
    "update": "take a later release into this kit, keeping your work",
    "new": "make your own editable copy of the course",
    "stubs": "generate exercises/ from solutions/",
    "upgrade": "merge this gradkit's course into your own",
    "verify": "prove that solutions pass, stubs fail and mistakes are named",
    "release": "build the learner kit",
    "site": "build the course as a website that needs no install",
    "grade": "grade a file, a folder of learners or an LMS download",
    "regrade": "grade stored work again where the checks have changed",
    "gradebook": "rosters, marks, overrides, extensions and backups",
    "export": "write grades, feedback or a package for another grader",
    "dashboard": "open the web interface",
    "render": "make the lecture videos, or a replay of your own bug",
}


def dispatch(words: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe's encoding lacks many symbols
        sys.stdout.reconfigure(errors="replace")
    parser = argparse.ArgumentParser(
        prog="gradkit", description="Deep learning in plain NumPy, with a grader that teaches."
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in _offered(words):
        summary = COMMANDS[name]
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if words[:1] == [name]:
            module = _load(name)
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words or ["--help"])
    try:
        return arguments.run(arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except (GradkitError, OSError) as error:
        print(f"gradkit: {error}", file=sys.stderr)
        return 2


def _offered(words: list[str]) -> list[str]:
    """The one that is asked for, or else all. The learner kit ships only the learner's."""

    def is_shipped(name: str) -> bool:
        return name in COMMANDS and Path(__file__).with_name(f"{name}.py").is_file()

    return list(filter(is_shipped, words[:1])) or list(filter(is_shipped, COMMANDS))


def _load(command: str) -> ModuleType:
    """Imports make no garbage, so the collector need not look at them: now, later or at exit."""
    gc.disable()
    try:
        return importlib.import_module(f"gradkit.cli.{command}")
    finally:
        gc.freeze()
        gc.enable()
