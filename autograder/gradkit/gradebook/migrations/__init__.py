"""Alembic's migrations, imported only when a gradebook is out of date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from gradkit.support.errors import GradkitError


def upgrade(db: Connection, revision: str = "head") -> None:
    """Runs inside the caller's transaction, so a failure changes nothing."""
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise GradkitError(f"A newer gradkit wrote this gradebook: upgrade. ({error})") from None
