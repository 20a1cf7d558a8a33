"""The one exception that commands turn into a message."""


class GradkitError(Exception):
    """A problem that the user can fix. Its text names the cause, and needs no traceback."""
