"""A small class on the dummy course. Its learners are invented."""

import zipfile
from datetime import UTC, datetime

from gradkit import grading
from gradkit.course import open_course
from gradkit.gradebook import Gradebook, people
from gradkit.gradebook.audit import Signature
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import mark_of
from gradkit.records.submission import Submission

RIGHT = "def triple(x):\n    return 3 * x\n\ndef negate(x):\n    return -x\n"  # 4 of first's 6
CUBES = RIGHT.replace("3 * x", "x**3")  # 1
WRITTEN = "\n# %% [markdown]\n# **Your answer (why_triple):**\n# Three copies.\n"
TOTALS = "def tripled_totals(x, step):\n    y = 3 * x[::step]\n    return y.sum(1), y.sum(0)\n"
TOTALS_STUB = 'def tripled_totals(x, step):\n    """Sums."""\n    raise NotImplementedError\n'
DUE = datetime(2031, 3, 4, 17, tzinfo=UTC)
STAFF = Signature("staff", "a reason")
IN_TURN = grading.Options(processes=1)


def handed_in(learner, *texts, **about):
    files = {f"part{n}.py": text.encode() for n, text in enumerate(texts)}
    return Submission(learner, files, **about)


def write_class(folder, **learners):
    for learner, text in learners.items():
        (folder / learner).mkdir(parents=True, exist_ok=True)
        (folder / learner / "work.py").write_text(text)
    return folder


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


class Classroom:
    def __init__(self, course):
        self.root = course.root
        self.book = Gradebook(course)

    def edit(self, name, old, new):
        """Change a course file, and open the gradebook again."""
        path = self.root / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        self.book.close()
        self.book = Gradebook(open_course(self.root))

    def set_deadline(self, counts="latest"):
        self.edit("course.yml", "title: Scaling, ", "title: Scaling, due: 2031-03-04 17:00, ")
        policy = "late: {percent_per_day: 10, max_percent: 50, grace_minutes: 15}"
        self.edit("course.yml", "assignments:", f"{policy}\ncounts: {counts}\nassignments:")

    def grade(self, *submissions, **choices):
        return grading.grade(self.book, submissions, IN_TURN, **choices)

    def mark(self, learner, assignment="first"):
        return mark_of(self.book, assignment, people.find_learner(self.book, learner).id)

    def outcome(self, learner, assignment="first"):
        """The score, or why there is none."""
        mark = self.mark(learner, assignment)
        return mark.state if mark.score is None else mark.score

    def decide(self, learner, kind, item, value):
        decide(self.book, [self.mark(learner).change(kind, item, value)], STAFF)

    def learners(self):
        return [learner.key for learner in people.everyone(self.book)]
