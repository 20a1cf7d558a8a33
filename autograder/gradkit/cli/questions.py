"""The options that answer an import's questions, in `grade` and `gradebook settle`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gradkit.records.questions import Answers, Topic

_OPTIONS: dict[Topic, tuple[str, str]] = {
    "assignment": ("ID", "what it was handed in for: an id, several with commas, or all"),
    "learner": ("WHO", "whose work it is, where gradkit asks"),
    "time": ("WHEN", "when it was handed in: a date and time, on-time or as-before"),
    "order": ("WORD", "whether it is older than the work graded before: old, or again"),
}


def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("answers, for a download that leaves something unclear")
    for topic, (word, meaning) in _OPTIONS.items():
        group.add_argument(f"--{topic}", metavar=word, help=meaning)
    sheet = "Moodle's grading worksheet, or a list of teams"
    group.add_argument("--worksheet", type=Path, metavar="FILE", help=sheet)


def answers_from(given: Namespace) -> Answers:
    words = {topic: word for topic in _OPTIONS if (word := getattr(given, topic)) is not None}
    return Answers(words, given.worksheet and (given.worksheet.name, given.worksheet.read_bytes()))
