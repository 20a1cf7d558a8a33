"""Does the work of `nbgrader autograde`, in the sandbox. See docs/nbgrader.md.

It imports neither nbgrader nor nbformat, which take longer to load than a class takes to grade.

directory  the course's settings and folders     database   nbgrader's gradebook
master     the instructor's notebooks            finding    which file is a learner's notebook
repair     that file with the tests put back     running    its cells through a worker
marking    each cell's mark, or why it waits     exported   test cells that gradkit wrote
grader     one submission, from files to marks   autograde  a class of them
writing    the notebook in autograded/          outline    the course, as gradkit sees one
mirror     its marks in gradkit's gradebook      entered    staff's own marks, carried over
telling    whether a course has tests of its own
"""
