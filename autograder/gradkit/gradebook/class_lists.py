"""What else rosters say: the teams, and the assignments in Canvas's gradebook."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import Connection

from gradkit.gradebook.book import read_fact, set_fact

if TYPE_CHECKING:
    from gradkit.intake.roster import CanvasColumn, RosterEntry

_TEAMS, _CANVAS_COLUMNS = "teams", "canvas columns"


class Teams(msgspec.Struct):
    """Teams change, so a list is trusted for one assignment only: the first that uses it."""

    source: str
    team_of: dict[str, str]  # by the LMS's number for each member
    assignment: str = ""


def teams_in(entries: Sequence["RosterEntry"]) -> Teams | None:
    for source in ("moodle", "canvas"):
        if team_of := {
            e.aliases[source]: e.team for e in entries if e.team and source in e.aliases
        }:
            return Teams(source, team_of)
    return None


def known_teams(db: Connection) -> list[Teams]:
    """The newest first."""
    return msgspec.convert(read_fact(db, _TEAMS) or [], list[Teams])


def keep_teams(db: Connection, teams: Teams) -> None:
    def is_replaced(old: Teams) -> bool:
        if old.source != teams.source:
            return False
        if old.assignment:
            return old.assignment == teams.assignment
        return not old.team_of.keys().isdisjoint(teams.team_of)

    kept = [old for old in known_teams(db) if not is_replaced(old)]
    set_fact(db, _TEAMS, msgspec.to_builtins([teams, *kept]))


def canvas_columns(db: Connection) -> list["CanvasColumn"]:
    from gradkit.intake.roster import CanvasColumn

    return msgspec.convert(read_fact(db, _CANVAS_COLUMNS) or [], list[CanvasColumn])


def keep_from_roster(db: Connection, entries: Sequence["RosterEntry"]) -> None:
    from gradkit.intake.roster import Roster

    if teams := teams_in(entries):
        # Moodle's numbers belong to one assignment, so a newer worksheet is for the same one.
        for old in known_teams(db) if teams.source == "moodle" else ():
            if old.source == "moodle" and old.team_of.keys() & teams.team_of.keys():
                teams.assignment = old.assignment
        keep_teams(db, teams)
    if isinstance(entries, Roster) and entries.canvas_columns:
        set_fact(db, _CANVAS_COLUMNS, msgspec.to_builtins(entries.canvas_columns))


def leave_teams(db: Connection, numbers: Sequence[tuple[str, str]]) -> None:
    """Each is an LMS, and its number for one person."""
    lists = known_teams(db)
    for teams in lists:
        teams.team_of = {n: t for n, t in teams.team_of.items() if (teams.source, n) not in numbers}
    set_fact(db, _TEAMS, msgspec.to_builtins(lists))
