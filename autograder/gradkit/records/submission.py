"""One learner's files, as they were handed in."""

from datetime import datetime

from msgspec import Struct

from gradkit.records import Note, Place

CODE_SUFFIXES = (".py", ".ipynb")


class Submission(Struct, frozen=True):
    learner: str  # a stable id: a folder name, a login or the LMS's number
    files: dict[str, bytes]  # scripts and notebooks, by relative path with forward slashes
    name: str = ""  # the learner's name, where the source gives it
    submitted_at: datetime | None = None  # without a zone, it is in the course's
    marked_late: bool = False  # the LMS says so, but gives no time
    source: str = "folder"  # or canvas, moodle, blackboard, brightspace, nbgrader, upload
    source_id: str = ""  # what that source calls the learner, for sending grades back
    source_name: str = ""  # the download's own file or folder name, for sending feedback back
    assignment: str = ""  # what the source says it is for, which need not be one of ours
    sequence: int = 0  # Canvas's highest file number, which gives the order of hand-ins
    rival_names: tuple[str, ...] = ()  # a zip's own name and the learner inside, if they differ
    nameless: str = ""  # a digest of a zip that names nobody, inside or out
    senders: dict[str, str] = {}  # if its loose files may be a class: whose each would then be
    has_two_readings: bool = False  # its Canvas name fits both a person and a numbered team
    unreadable: tuple[Note, ...] = ()  # one for each file that may hold answers but is lost
    notes: tuple[Note, ...] = ()  # anything else that the instructor should be told
    ages: dict[str, int] = {}  # of files kept from earlier hand-ins: how many hand-ins ago
    attachments: dict[str, bytes] = {}  # every other file: documents, images, data, the manifest
    known_as: tuple[str, ...] = ()  # the learner's other ids, for questions with own numbers
    maybe_fixed: tuple[str, ...] = ()  # taken from an earlier assignment, where they did not pass
    cell_names: dict[Place, str] = {}  # in messages, for cells that the learner sees no number on
