"""Reads and validates course.yml."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import yaml

from gradkit.course.settings import Settings
from gradkit.support.errors import GradkitError, unknown
from gradkit.support.moments import parse_deadline, time_zone

MAX_BYTES = 1_000_000
MAX_FLOW_DEPTH = 50
MAX_VALUES = 200_000
# Elsewhere an empty value is a slip, and the default in its place could change a mark.
_MAY_BE_EMPTY = ("assignments", "exercises", "written", "due", "late", "limits", "server", "term")
_COMMA_ADVICE = (
    " Inside { } a comma ends a value: write a number like 2.5, and put text or a date in quotes."
)


def read_settings(path: Path) -> Settings:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GradkitError(f"the file is larger than {MAX_BYTES:,} bytes.")
        text = path.read_bytes()
        _limit_nesting(text)
        document = _Builder().value(yaml.compose(text, Loader=yaml.CBaseLoader))
        if document is None:
            raise GradkitError("the file is empty.")
        _resolve_deadlines(document)
        settings = msgspec.convert(document, Settings, strict=False)
        _check_references(settings)
    except (yaml.YAMLError, msgspec.ValidationError, GradkitError) as error:
        reason = str(error).replace("`$.", "`").replace('in "<byte string>", ', "at ")
        raise GradkitError(f"{path}: {reason}{_likely_cause(error, path)}") from None
    except RecursionError:
        raise GradkitError(f"{path}: an anchor refers to itself.") from None
    return settings


def _likely_cause(error: Exception, path: Path) -> str:
    """For the slips that the libraries' own words leave unclear."""
    if isinstance(error, msgspec.ValidationError) and re.match(
        r"Expected `(float|int)", str(error)
    ):
        return ". Write a plain number, like 2.5" * ("got `str`" in str(error))
    if isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
        lines = path.read_bytes().decode(errors="replace").split("\n")
        if re.search(r"[\t\xa0]", "".join(lines[max(mark.line - 1, 0) : mark.line + 1])):
            return "\nThere is a tab or a no-break space there. Use ordinary spaces."
    return ""


def _limit_nesting(text: bytes) -> None:
    """The C composer recurses without a limit of its own."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_FLOW_DEPTH:
            raise GradkitError(f"it is nested more than {MAX_FLOW_DEPTH} levels deep.")


class _Builder:
    """Keeps every scalar as text, so that the schema and not YAML decides what `no` or 1.10 is."""

    def __init__(self) -> None:
        self.count = 0

    def value(self, node: yaml.Node | None) -> Any:
        self.count += 1
        if self.count > MAX_VALUES:
            raise GradkitError(f"it expands to more than {MAX_VALUES:,} values.")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(child) for child in node.value]
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node)
        return None if node is None or node.value in ("", "~", "null") else node.value

    def mapping(self, node: yaml.MappingNode) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key, child in node.value:
            name = str(key.value).casefold()
            if name in entries:
                raise GradkitError(f"line {key.start_mark.line + 1} repeats the key `{name}`.")
            entries[name] = self.value(child)
            if entries[name] is None and name not in _MAY_BE_EMPTY:
                advice = _COMMA_ADVICE if node.flow_style else ""
                raise GradkitError(
                    f"line {key.start_mark.line + 1}: `{name}` has no value.{advice}"
                )
        return {name: value for name, value in entries.items() if value is not None}


def _resolve_deadlines(document: Any) -> None:
    if not isinstance(document, dict):
        return
    zone = str(document.get("timezone", "UTC"))
    key = "timezone"
    try:
        if zone != "UTC":
            time_zone(zone)
        for index, assignment in enumerate(document.get("assignments", ())):
            if isinstance(assignment, dict) and isinstance(assignment.get("due"), str):
                key = f"assignments[{index}].due"
                assignment["due"] = parse_deadline(assignment["due"], zone)
    except GradkitError as error:
        raise GradkitError(f"{error} - at `{key}`") from None


def _check_references(settings: Settings) -> None:
    unit_ids = [unit.id for unit in settings.units]
    _refuse_repeats("units", unit_ids)
    _refuse_repeats("assignments", (each.id.casefold() for each in settings.assignments))
    items = (item.id for unit in settings.units for item in unit.exercises + unit.written)
    _refuse_repeats("exercises", items)
    for name in {item.id for unit in settings.units for item in unit.exercises} & {*settings.given}:
        raise GradkitError(f"{name} is an exercise too. Take it out of its unit - at `given`")
    for index, assignment in enumerate(settings.assignments):
        if assignment.late and (assignment.late.slip_days or 0) > (settings.late.slip_days or 0):
            raise GradkitError(
                "an assignment can only limit the term's slip days, which `late.slip_days` gives"
                f" - at `assignments[{index}].late.slip_days`"
            )
        for name in assignment.units:
            if name not in unit_ids:
                problem = unknown("unit", name, unit_ids)
                raise GradkitError(f"{problem} - at `assignments[{index}].units`")


def _refuse_repeats(key: str, ids: Iterable[str]) -> None:
    for name, count in Counter(ids).items():
        if count > 1:
            raise GradkitError(f"the id {name!r} is used {count} times - at `{key}`")
