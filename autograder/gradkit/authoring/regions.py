"""The marked regions and headings of a script, and the stub that is left without the regions."""

import re

from gradkit.source.cells import CELL_MARK
from gradkit.source.written import ANSWER_PLACEHOLDER, CODE_PLACEHOLDER
from gradkit.support.errors import GradkitError

SOLUTION_REGION = re.compile(
    r"^(?P<indent>[ \t]*)#[# ]*BEGIN SOLUTION[^\n]*\n(?P<body>.*?)"
    r"^[ \t]*#[# ]*END SOLUTION[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)
HEADING = re.compile(r"^# #+ +(.+?) *$", re.MULTILINE)


def stub_text(solution: str, name: str = "the solution") -> str:
    def replacement(region: re.Match[str]) -> str:
        if "BEGIN SOLUTION" in region["body"]:
            raise GradkitError(f"{name}: a BEGIN SOLUTION marker has no END SOLUTION.")
        if indent := region["indent"]:
            return f"{indent}{CODE_PLACEHOLDER}\n{indent}raise NotImplementedError\n"
        cell_marks = CELL_MARK.findall(solution, 0, region.start())
        in_prose = cell_marks and "[markdown]" in cell_marks[-1]
        return f"# {ANSWER_PLACEHOLDER}\n" if in_prose else ""

    stub = SOLUTION_REGION.sub(replacement, solution)
    if re.search(r"(BEGIN|END) SOLUTION", stub):
        raise GradkitError(
            f"{name}: every ### BEGIN SOLUTION needs an ### END SOLUTION after it, and each must "
            "be on a line of its own."
        )
    stub = re.sub(r"^# %%\n+(?=# %%|\Z)", "", stub, flags=re.MULTILINE)  # cells of helpers only
    stub = re.sub(r"^# %%\n\n+", "# %%\n", stub, flags=re.MULTILINE)
    return re.sub(r"\n{4,}", "\n\n\n", stub).rstrip() + "\n"
