"""The code behind the test cells of `gradkit export nbgrader`, when a Jupyter kernel runs them.

That is so for learners, for `nbgrader validate`, and for `nbgrader autograde` without the sandbox.
"""
