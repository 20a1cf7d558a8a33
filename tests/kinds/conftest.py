"""A course made of the examples in docs/kinds-of-exercise.md, with one unit for each."""

import re
from functools import cache

import pytest
import yaml

from gradkit.authoring.stubs import stub_files
from gradkit.course import open_course
from gradkit.judge.judge import Judge
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from tests.conftest import ROOT, grading_with

PAGE = (ROOT / "docs/kinds-of-exercise.md").read_text()
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


def blocks(heading, language):
    return re.findall(rf"```{language}\n(.*?)```", SECTIONS[heading], re.DOTALL)


def write_course(folder, solution, checks, settings="", files=None):
    """One unit, `lesson`, whose exercises are worth 4 points each."""
    names = re.findall(r'(?:Exercise|Question)\(\s*"(\w+)"', checks)
    unit = {
        "id": "lesson",
        "title": "A lesson",
        "exercises": [{"id": n, "points": 4} for n in names],
    }
    extra = yaml.safe_load(settings) or {}
    unit["written"] = extra.pop("written", [])
    assignments = [{"id": "hw", "title": "Homework", "units": ["lesson"]}]
    listing = {"title": "Examples", "units": [unit], "assignments": assignments, **extra}
    texts = {
        "course.yml": yaml.safe_dump(listing),
        "solutions/lesson.py": solution if solution.startswith("# %%") else f"# %%\n{solution}",
        "autograder/checks/lesson.py": checks,
    }
    for name, text in (texts | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    course = open_course(folder)
    for path, text in stub_files(course).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return course


def checked(example, code, *exercises):
    """As `gradkit check` judges it."""
    with Judge(SuiteStore(example.course)) as judge:
        work = Submission("", {"lesson.py": code.encode()})
        return judge.judge(work, exercises or example.course.points).exercises[0]


class Example:
    def __init__(self, course):
        self.course = course
        self.solution = (course.root / "solutions/lesson.py").read_text()
        self.stub = (course.root / "exercises/lesson.py").read_text()
        self.judge = Judge(SuiteStore(course, b"a secret"))

    def grade(self, code, exercise=None):
        exercise = exercise or next(iter(self.course.points))
        return grading_with(self.judge)(code, exercise)[exercise]

    def changed(self, old, new):
        """The solution, with one edit."""
        assert self.solution.count(old) == 1
        return self.solution.replace(old, new)


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Makes an example of a solution and its checks."""
    examples = []

    def make(*texts, **options):
        examples.append(Example(write_course(tmp_path_factory.mktemp("course"), *texts, **options)))
        return examples[-1]

    yield make
    for each in examples:
        each.judge.close()


@pytest.fixture(scope="session")
def example(made):
    """The one under a heading of the page."""

    @cache
    def under(heading):
        solution, checks = [*blocks(heading, "python"), ""][:2]
        names = re.findall(r"`(data/[\w.]+)` holds", SECTIONS[heading])
        files = dict(zip(names, blocks(heading, "csv"), strict=True))
        return made(solution, checks, "".join(blocks(heading, "yaml")), files=files)

    return under
