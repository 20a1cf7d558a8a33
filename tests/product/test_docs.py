"""The docs are true."""

import re
import shlex

from gradkit.cli.dispatch import COMMANDS
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_adding_an_exercise_as_the_page_says(gradkit, tmp_path):
    page = (ROOT / "docs/writing-exercises.md").read_text().split("\n## ")[1]
    solution, checks, entry, commands = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    assert (solution + checks + entry).count("\n") < 30
    assert gradkit("new", "my-course", cwd=tmp_path).returncode == 0
    course = tmp_path / "my-course"
    for name, text in zip(re.findall(r"Append to `(.*?)`", page), (solution, checks), strict=True):
        (course / name).write_text(f"{(course / name).read_text()}\n\n{text}")
    settings = course / "course.yml"
    settings.write_text(settings.read_text().replace("exercises:\n", f"exercises:\n{entry}", 1))
    for command in commands.splitlines():
        run = gradkit(*shlex.split(command)[1:], cwd=course)
        assert run.returncode == 0, run.stdout + run.stderr
    (course / "wrong.py").write_text("def row_ranges(x): return x.max(0) - x.min(0)")
    assert (
        "It measures the columns"
        in gradkit("grade", "wrong.py", "--only=row_ranges", cwd=course).stdout
    )


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_command_is_documented():
    text = "\n".join(page.read_text() for page in PAGES)
    assert [name for name in COMMANDS if f"gradkit {name}" not in text] == []
