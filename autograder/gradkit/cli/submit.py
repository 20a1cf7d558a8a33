"""`gradkit submit`"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gradkit.course import find_course
from gradkit.course.settings import Assignment
from gradkit.learner import submit
from gradkit.learner.checker import Checker
from gradkit.learner.work import prepared_folder, shown_path
from gradkit.records import SubmissionResult
from gradkit.report.terminal import styled
from gradkit.source.local import packed_name, read_work
from gradkit.support.errors import GradkitError
from gradkit.support.printable import excerpt


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("assignment", nargs="?", metavar="ASSIGNMENT", help="default: the only one you have begun")
    add("--link", metavar="URL", help="your personal link, which is remembered")
    add("--learner", metavar="ID", help="your id in the course, which is remembered")
    add("--out", type=Path, metavar="FILE.zip", help="default: ASSIGNMENT-submission.zip")
    add("--accept-late", action="store_true", help="accept a late penalty on your earlier work too")
    add("--no-send", action="store_true", help="only pack the work, even if there is a link")


def run(arguments: Namespace) -> int:
    course = find_course()
    known = submit.remembered_sender(course)
    link = submit.clean_link(arguments.link) if arguments.link else known.link
    learner = known.learner if arguments.learner is None else arguments.learner.strip()
    if arguments.out and arguments.out.suffix.lower() != ".zip":
        raise GradkitError(f"The name after --out must end in .zip, unlike {arguments.out}.")
    folder = prepared_folder(course)
    everything = read_work(folder)
    named = arguments.assignment
    assignment = (
        course.assignment(named) if named else submit.current_assignment(course, everything)
    )
    path = arguments.out or Path(f"{packed_name(assignment.id)}.zip")

    with Checker(course) as checker:
        work = submit.needed_work(checker.suites, everything, assignment)
        if not work.files:
            raise GradkitError(f"{folder} holds no work for {assignment.title}.")
        work = submit.with_attachments(course, work, folder)
        # Packed first, so that there is a zip even if the check is interrupted.
        submit.pack(work, assignment, learner, path, SubmissionResult.of(learner, []))
        names = ", ".join([*work.files, *work.attachments])
        print(f"Packed {assignment.title} into {shown_path(path)}: {names}")
        result = submit.checked(checker, work, assignment)
        submit.pack(work, assignment, learner, path, result)
        for warning in submit.warnings(result):
            print(f"{styled('Warning:', '33')} {warning}")

    if link and not arguments.no_send:
        _send(path, link, assignment, "yes" * arguments.accept_late)
    elif course.settings.server and not link:
        print("Not handed in yet. Add --link with the personal link that your instructor gave you.")
    else:
        print("Not handed in yet: upload that file where your instructor asked for it.")
    if (sender := submit.Sender(learner, link)) != known:  # never a link that has just failed
        submit.remember_sender(course, sender)
    return 0


def _send(path: Path, link: str, assignment: Assignment, late: str) -> None:
    try:
        receipt = submit.send(path, link, assignment, late)
    except submit.HasCost as cost:
        if not sys.stdin.isatty():
            how = "To let it count, add --accept-late, or confirm it at your personal link."
            raise GradkitError(
                f"Your work is stored, but does NOT count yet. {cost} {how}"
            ) from None
        print(cost)
        late = "yes" if input("Should it count? [y/N] ").strip().lower() in ("y", "yes") else "no"
        receipt = submit.send(path, link, assignment, late)
        if late == "no":
            print("This upload does not count. Your earlier work stands.")
            return
    moment = f"{receipt.received_at.astimezone():%Y-%m-%d %H:%M:%S %Z}".strip()
    print(f"{styled('Handed in', '32')} at {moment}. Receipt: {excerpt(receipt.receipt, 80)}")
