"""A unit's percent script as a Jupyter notebook."""

from collections.abc import Mapping
from typing import Any

import jupytext
from nbformat import NotebookNode, from_dict, v4

from gradkit.source.definitions import top_level

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_SETUP = """\
from gradkit import check, import_my_work

import_my_work()  # so that imports from earlier units find what you wrote in their notebooks"""


def notebook_of(script_text: str) -> NotebookNode:
    """The same text always gives the same notebook."""
    return notebook_with(jupytext.reads(script_text, fmt="py:percent").cells)


def learner_notebook(script_text: str, functions: Mapping[str, str]) -> NotebookNode:
    """With a `check` cell after each exercise. `functions` gives each exercise's function."""
    cells: list[Any] = []
    is_set_up = False
    for cell in notebook_of(script_text).cells:
        is_code = cell.cell_type == "code"
        if is_code and not is_set_up:
            cells.append(v4.new_code_cell(_SETUP))
            is_set_up = True
        cells.append(cell)
        defined = [each.name for each in top_level(cell.source)] if is_code else []
        cells += [
            v4.new_code_cell(
                f"check({function})" if exercise == function else f'check("{exercise}")'
            )
            for exercise, function in functions.items()
            if function in defined
        ]
    return notebook_with(cells)


def notebook_with(cells: list[Any]) -> NotebookNode:
    """A notebook of these cells, whose ids count up from cell-1."""
    for number, cell in enumerate(cells, start=1):
        cell.id = f"cell-{number}"
        cell.metadata.pop("lines_to_next_cell", None)
    metadata = from_dict({"kernelspec": _KERNEL, "language_info": {"name": "python"}})
    return v4.new_notebook(cells=cells, metadata=metadata)
