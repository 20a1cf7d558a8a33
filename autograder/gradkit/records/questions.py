"""What is unclear about a download, and what staff answered."""

from typing import Literal

from msgspec import Struct

# Each is also an option of `gradkit grade` and `gradkit gradebook settle`.
Topic = Literal["assignment", "learner", "time", "order"]


class Question(Struct, frozen=True):
    """One for the whole download. Its text names no command, as the browser shows it too."""

    topic: Topic
    text: str
    choices: dict[str, str] = {}  # each word that answers it, and what that means
    typed: str = ""  # what may be typed in place of a choice, such as "a learner's id"
    file: str = ""  # what file answers it, such as "Moodle's grading worksheet"
    about: tuple[int, ...] = ()  # the positions of the hand-ins whose marks wait for it
    works: tuple[int, ...] = ()  # stored attempts whose place among the others it decides


class Answers(Struct, frozen=True):
    words: dict[Topic, str] = {}
    worksheet: tuple[str, bytes] | None = None  # a file's name and bytes

    def __or__(self, later: "Answers") -> "Answers":
        return Answers(self.words | later.words, later.worksheet or self.worksheet)


NO_ANSWERS = Answers()
