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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(link, folder, own_name=""):
    name, _, anchor = link.partition("#")
    target = folder / (name or own_name)
    return not target.exists() or bool(anchor and anchor not in anchors(target))


def test_links_lead_somewhere():
    broken = [
        f"{page.name}: {link}"
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
        if is_broken(link, page.parent, page.name)
    ]
    assert broken == []


def test_pages_that_the_code_names_exist():
    broken = [
        f"{path.name}: {link}"
        for folder in ("autograder", "animations", "benchmarks", "solutions")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".html", ".js", ".yml") and "node_modules" not in path.parts
        for link in re.findall(r"(?<![\w/])docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text())
        if is_broken(link, ROOT)
    ]
    assert broken == []


def test_the_learner_guide_stands_alone():
    """It is the kit's README, and a kit has no other page."""
    assert re.findall(r"\]\((?!https?:|#)[^)]+\)", prose(ROOT / "docs/learner-guide.md")) == []


def test_every_command_is_documented():
    text = "\n".join(page.read_text() for page in PAGES)
    assert [name for name in COMMANDS if f"gradkit {name}" not in text] == []
