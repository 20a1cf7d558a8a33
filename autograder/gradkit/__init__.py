"""A grader for NumPy exercises that names the mistake."""

TYPE_CHECKING = False  # importing `typing` would slow the start of every worker
if TYPE_CHECKING:
    from gradkit.learner.importer import import_my_work
    from gradkit.learner.live import check

__all__ = ["check", "import_my_work"]


def __getattr__(name: str) -> object:
    """The notebooks' two functions, imported only when they are asked for."""
    if name not in __all__:
        raise AttributeError(f"module 'gradkit' has no attribute {name!r}")
    from gradkit.learner import importer, live

    return live.check if name == "check" else importer.import_my_work
