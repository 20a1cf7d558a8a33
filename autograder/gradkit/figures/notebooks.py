"""Puts figures into a notebook, as attachments, so that they go wherever it goes."""

import base64
import re
from collections.abc import Iterable
from typing import Any

from gradkit.figures.store import Figure
from gradkit.source.written import ANSWER_HEADING, FIGURE_MARK, QUESTION_HEADING

# A figure below a written question would be read as its answer.
_END = rf"\n##+ |\n[^\n]*(?:{QUESTION_HEADING.pattern}|{ANSWER_HEADING.pattern})|\Z"
_ACTIVE_IN_ALT = re.compile(r"[][\\$*_`<]")


def illustrate(notebook: Any, figures: Iterable[Figure]) -> None:
    """Each ends the opening prose of its section. No cell is added, so none changes its number."""
    for number, figure in enumerate(figures, start=1):
        name, image = f"figure-{number}.png", base64.b64encode(figure.image).decode()
        alt = _ACTIVE_IN_ALT.sub(r"\\\g<0>", " ".join(figure.alt.split()))
        caption = f"<br>*{' '.join(figure.caption.split())}*" if figure.caption else ""
        shown = f"\n\n![{alt}](attachment:{name}){caption} {FIGURE_MARK}"
        prose = re.compile(rf"(?ms)^#+ +{re.escape(figure.section)} *$.*?(?=\s*(?:{_END}))")
        for cell in notebook.cells:
            if cell.cell_type == "markdown" and (found := prose.search(cell.source)):
                cell.source = cell.source[: found.end()] + shown + cell.source[found.end() :]
                cell.setdefault("attachments", {})[name] = {"image/png": image}
                break
