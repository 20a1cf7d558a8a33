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
# msgspec's words for the usual slips, and ours. Any other message is shown as it is.
_PLAINER = {
    r"Expected `float.*got": "The value must be a plain number, like 2.5",
    r"Expected `int.*got": "The value must be a whole number, like 15",
    r"Expected `(?:float|int)` (.*)": r"The number must be \1",
    r"Expected `bool": "The value must be true or false",
    r"Expected `array": "The value must be a list, like [one, two]",
    r"Expected `object": "The value must be keys with their values, like {key: value}",
    r"Invalid enum value (.*)": r"The value \1 is not one of the choices, which are in lower case",
    r"Object contains unknown field (.*)": r"The key \1 is not known",
    r"Object missing required field (.*)": r"The key \1 is missing",
}


def read_settings(path: Path) -> Settings:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GradkitError(f"It is larger than {MAX_BYTES:,} bytes.")
        text = path.read_bytes()
        _limit_nesting(text)
        document = _Builder().value(yaml.compose(text, Loader=yaml.CBaseLoader))
        if document is None:
            raise GradkitError("It is empty.")
        _resolve_deadlines(document)
        settings = msgspec.convert(document, Settings, strict=False)
        _check_references(settings)
    except msgspec.ValidationError as error:
        problem = _about_value(error)
    except yaml.MarkedYAMLError as error:
        problem = _about_syntax(error, text)
    except yaml.reader.ReaderError:
        problem = "It is not plain UTF-8 text. Save it as UTF-8."
    except RecursionError:
        problem = "An anchor refers to itself."
    except GradkitError as error:
        problem = str(error)
    else:
        return settings
    raise GradkitError(f"{path} cannot be used. {problem}")


def _about_value(error: msgspec.ValidationError) -> str:
    words, _, key = str(error).partition(" - at `$.")
    for pattern, sentence in _PLAINER.items():
        if found := re.match(pattern, words):
            words = found.expand(sentence)
    return _at(f"{words}.", key.rstrip("`")) if key else f"{words}."


def _about_syntax(error: yaml.MarkedYAMLError, text: bytes) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    near = "".join(text.decode(errors="replace").split("\n")[:line][-2:])
    advice = "Check the indentation and the space after each key. Put text with a colon in quotes."
    if re.search(r"[\t\xa0]", near):
        advice = "There is a tab or a no-break space there. Use ordinary spaces."
    return f"It is not valid YAML at line {line}, or just above ({error.problem}). {advice}"


def _at(problem: object, key: str) -> str:
    return f"{problem} Look at `{key}`."


def _limit_nesting(text: bytes) -> None:
    """The C composer recurses without a limit of its own."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_FLOW_DEPTH:
            raise GradkitError(f"It is nested more than {MAX_FLOW_DEPTH} levels deep.")


class _Builder:
    """Keeps every scalar as text, so that the schema and not YAML decides what `no` or 1.10 is."""

    def __init__(self) -> None:
        self.count = 0

    def value(self, node: yaml.Node | None) -> Any:
        self.count += 1
        if self.count > MAX_VALUES:
            raise GradkitError(f"It expands to more than {MAX_VALUES:,} values.")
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
                raise GradkitError(f"Line {key.start_mark.line + 1} repeats the key `{name}`.")
            entries[name] = self.value(child)
            if entries[name] is None and name not in _MAY_BE_EMPTY:
                advice = _COMMA_ADVICE if node.flow_style else ""
                raise GradkitError(
                    f"In line {key.start_mark.line + 1}, `{name}` has no value.{advice}"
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
        raise GradkitError(_at(error, key)) from None


def _check_references(settings: Settings) -> None:
    unit_ids = [unit.id for unit in settings.units]
    _refuse_repeats("units", unit_ids)
    _refuse_repeats("assignments", (each.id.casefold() for each in settings.assignments))
    items = (item.id for unit in settings.units for item in unit.exercises + unit.written)
    _refuse_repeats("exercises", items)
    exercises = {item.id for unit in settings.units for item in unit.exercises}
    if both := exercises.intersection(settings.given):
        problem = f"{min(both)} is an exercise too. Take it out of its unit."
        raise GradkitError(_at(problem, "given"))
    for index, assignment in enumerate(settings.assignments):
        if assignment.late and (assignment.late.slip_days or 0) > (settings.late.slip_days or 0):
            problem = "An assignment cannot allow more slip days than the term's `late.slip_days`."
            raise GradkitError(_at(problem, f"assignments[{index}].late.slip_days"))
        for name in assignment.units:
            if name not in unit_ids:
                key = f"assignments[{index}].units"
                raise GradkitError(_at(unknown("unit", name, unit_ids), key))


def _refuse_repeats(key: str, ids: Iterable[str]) -> None:
    for name, count in Counter(ids).items():
        if count > 1:
            raise GradkitError(_at(f"The id {name!r} is used {count} times.", key))
