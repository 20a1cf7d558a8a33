"""An nbgrader course directory, as a place to find submissions and to leave marks."""

from pathlib import Path

SUBMITTED = "submitted"
COURSE_MARKS = ("nbgrader_config.py", "gradebook.db", "source", "release")


def is_nbgrader_course(path: Path) -> bool:
    return (path / SUBMITTED).is_dir() and any((path / mark).exists() for mark in COURSE_MARKS)
