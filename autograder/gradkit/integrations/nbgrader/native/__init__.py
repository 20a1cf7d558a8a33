"""Does the work of `nbgrader autograde`, in the sandbox. See docs/nbgrader.md.

It imports neither nbgrader nor nbformat, which take longer to load than a class takes to grade.

Start at `grader.py`, which takes one submission through `finding`, `repair`, `running`, `marking`
and `notebook_file`. `autograde.py` does that for a class, and `both_gradebooks.py` also keeps the
marks in gradkit's own gradebook.
"""
