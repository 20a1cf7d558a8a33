"""The result records. Every interface, from the terminal to the dashboard, shows these."""

from typing import Literal

from msgspec import Struct

# "answered" comes only from a check: the question's answer can be read, and its key is secret.
Status = Literal[
    "passed", "failed", "error", "timeout", "not_attempted", "could_not_grade", "answered"
]


class Place(Struct, frozen=True):
    """A line of a learner's code or, at line 0, a whole cell or script."""

    file: str
    cell: int | None = None  # counted from 1, among all of a notebook's cells; None in a script
    line: int = 0

    @property
    def cell_name(self) -> str:
        """As tracebacks show it."""
        return self.file if self.cell is None else f"{self.file}, cell {self.cell}"

    def at(self, line: int) -> "Place":
        return Place(self.file, self.cell, line)

    def __str__(self) -> str:
        return f"{self.cell_name}, line {self.line}" if self.line else self.cell_name


class Note(Struct, frozen=True, omit_defaults=True):
    """A remark on a submission. One about an exercise is shown only beside that one's result."""

    text: str
    exercise: str = ""
    file: str = ""

    def __str__(self) -> str:
        return self.text


class Hold(Struct, frozen=True):
    """Why an exercise has no score, and the file that staff should open."""

    reason: Literal[
        "unread_file",
        "competing_files",
        "missing_helper",  # a module or a data file that was not handed in
        "grader_fault",
        "outside_code",  # the answer lies in a Markdown cell, a comment or the like
        "environment",  # the grader's own Python, libraries or sandbox may be the cause
        "other_cell",  # code outside the answer changes it, or did not finish
        "passed_check",  # `gradkit submit` saw it pass
        "unclear_answer",  # to a question
        "other_learner",  # it answers a question with the numbers of an id that is not theirs
        "changed_numbers",  # the question no longer draws the numbers that were released
    ]
    file: str = ""


class Diagnosis(Struct, frozen=True):
    """Why an answer is wrong: a known mistake, or a general pattern such as a flipped sign."""

    id: str
    title: str
    explanation: str
    section: str = ""  # the lesson heading that teaches it
    known: bool = True


class IdeaResult(Struct):
    """One group of cases. It has passed only if all of them pass."""

    idea: str
    passed: bool
    message: str = ""


class Grid(Struct):
    """Two-dimensional slices of a wrong and a right array, for heat maps."""

    label: str  # such as "dx[0, 1]"
    yours: list[list[float | None]]  # None stands for NaN and infinity
    expected: list[list[float | None]]
    wrong: list[tuple[int, int]]  # row and column of each entry outside the tolerance


class Histogram(Struct):
    """A random function's draws beside the target's, as shares of the sample in each bin."""

    edges: list[float]
    yours: list[float]
    expected: list[float]


class Example(Struct, omit_defaults=True):
    """The smallest failing public case. Hidden cases never appear here."""

    idea: str
    arguments: dict[str, str]
    expected: str = ""
    got: str = ""
    printed: str = ""
    grid: Grid | None = None
    histogram: Histogram | None = None
    first_wrong: str = ""  # a sentence that can stand for `expected` and `got`
    forms: dict[str, str] = {}  # words that can stand for the arguments of several lines


class Quote(Struct, omit_defaults=True):
    """A line of the learner's code."""

    place: Place
    where: str  # the place in words
    source: str


class Remark(Struct, omit_defaults=True):
    """Something seen in the code, such as a crash or a slip, and the line that it concerns."""

    text: str
    quote: Quote | None = None
    details: list[str] = []


class Point(Struct, omit_defaults=True):
    """One thing to fix: a known mistake, or else a description of what was seen."""

    diagnoses: list[Diagnosis] = []
    crash: Remark | None = None
    condition: str = ""  # a sentence on when it shows, if that is known exactly
    extent: str = ""  # otherwise, one on which cases it showed
    ideas: list[str] = []  # those that it spoils

    @property
    def is_named(self) -> bool:
        return any(diagnosis.known for diagnosis in self.diagnoses)


class Window(Struct):
    """The entries of a plane that are tied to one entry of another, and those that should be."""

    caption: str
    shape: tuple[int, int]
    yours: list[tuple[int, int]]
    expected: list[tuple[int, int]]


class Explanation(Struct, omit_defaults=True):
    """What a result says, in the order shown. Its text and its HTML are both made from this."""

    suspects: list[Remark] = []  # lines that hold the fault, likeliest first
    points: list[Point] = []  # the one to fix first leads
    illustrated: int = 0  # how many points come before the example, which shows the last of them
    window: Window | None = None
    lesson: str = ""  # the heading to read, where no mistake gives one
    remarks: list[str] = []


class ExerciseResult(Struct, kw_only=True):
    id: str
    status: Status
    score: float | None  # None only for could_not_grade and answered
    max_score: float
    mistakes: list[str] = []  # ids of the known mistakes among the diagnoses
    message: str = ""  # everything that the learner needs, as plain text
    explanation: Explanation | None = None  # if there is one, `message` is its text
    diagnoses: list[Diagnosis] = []
    ideas: list[IdeaResult] = []
    example: Example | None = None
    file: str = ""  # where the answer was found
    places: list[Place] = []  # where the fault lies, likeliest first; empty when unsure
    hold: Hold | None = None  # of could_not_grade
    version: str = ""  # of the checks that judged it
    behaviour: str = ""  # equal for wrong answers that behave alike on every case
    fix_first: list[str] = []  # prerequisites that are themselves wrong or missing
    metrics: dict[str, float] = {}  # what a trial measured, under names of its own
    profile: dict[str, float] = {}  # of timed work: each function's share of the time
    stalled: bool = False  # it ran out of time while not computing

    @property
    def is_done(self) -> bool:
        """Whether the learner has nothing left to do, as far as can be told."""
        return self.status in ("passed", "answered")

    @property
    def may_be_located(self) -> bool:
        """Whether it is wrong by a fault of its own, whose line could be looked for."""
        return self.status in ("failed", "error", "timeout") and not self.fix_first


class WrittenAnswer(Struct):
    """Text for staff to mark. Empty when the question was left unanswered."""

    id: str
    text: str
    max_score: float


class SubmissionResult(Struct):
    learner: str
    score: float | None  # None when no exercise could be graded
    max_score: float
    exercises: list[ExerciseResult]
    written: list[WrittenAnswer] = []  # not part of score or max_score
    notes: list[Note] = []  # syntax errors, unreadable files, files that compete

    @classmethod
    def of(
        cls,
        learner: str,
        exercises: list[ExerciseResult],
        written: list[WrittenAnswer] | None = None,
        notes: list[Note] | None = None,
    ) -> "SubmissionResult":
        scores = [result.score for result in exercises if result.score is not None]
        total = round(sum(scores), 2) if scores or not exercises else None
        possible = sum(result.max_score for result in exercises)
        return cls(learner, total, possible, exercises, written or [], notes or [])
