"""`gradkit gradebook`"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gradkit import grading
from gradkit.cli import decisions, judging, questions
from gradkit.cli.decisions import signature
from gradkit.cli.nbgrader_marks import up_to_date_course
from gradkit.course import find_course
from gradkit.course.assignments import chosen_assignments
from gradkit.gradebook import Gradebook, audit, imports, leaving, people, regrades
from gradkit.gradebook.attention import left_out
from gradkit.gradebook.backups import back_up, restore
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import class_marks, mark_of
from gradkit.gradebook.publishing import RESUBMISSION_ENDED, publication_of, publish
from gradkit.gradebook.term import class_totals, counting_marks
from gradkit.grading.repairs import write_for_repair
from gradkit.integrations.lti.connection import lms_of
from gradkit.report.staff import listings, summary
from gradkit.report.staff.imports import imports_text, moves_text, questions_text, regrades_text
from gradkit.report.staff.warnings import warnings_about
from gradkit.support.errors import GradkitError
from gradkit.support.printable import printable

Action = Callable[[Gradebook, Namespace], str]
_ARGUMENTS = {
    "learner": "an id, or a full name that only one learner has",
    "item": "an exercise, a written question, or an assignment for its total",
    "attempt": "its number, which `gradkit gradebook show` gives",
    "deadline": 'such as "2031-03-09 17:00", in the course\'s time zone',
    "when": 'a time such as "2031-03-05 09:30", or whole days late (0 waives the penalty)',
}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def add(name: str, summary: str, act: Action | None, *words: str) -> ArgumentParser:
        """A word that ends in ? is optional."""
        action = actions.add_parser(name, help=summary, description=summary)
        for word in words:
            bare, optional = word.rstrip("?"), {"nargs": "?"} if "?" in word else {}
            described = dict[str, Any](optional, help=_ARGUMENTS.get(bare))
            action.add_argument(bare, metavar=bare.upper(), **described)
        action.set_defaults(act=act, who=None, why="")
        return action

    def signed(action: ArgumentParser) -> ArgumentParser:
        action.add_argument("--why", default="", help="the reason, for the audit trail")
        action.add_argument("--who", help="who decides (default: your login)")
        return action

    def decision(name: str, summary: str, act: Action, *words: str) -> ArgumentParser:
        action = signed(add(name, summary, act, "learner", *words))
        action.add_argument("--undo", action="store_true", help="take the decision back")
        return action

    add("learners", "list the learners", lambda book, given: listings.learners_text(book))
    add("marks", "list marks, and what needs attention", _marks, "assignment?")
    add("term", "list term totals", _term)
    add("show", "show one learner's attempts and marks", _show, "learner", "assignment?")
    add("files", "write an attempt's files into a new folder", _files, "attempt", "folder?")
    add("answers", "print the written answers that wait for a mark", _answers, "assignment?")
    add("log", "print the audit trail", _log, "learner?")
    add("imports", "list the downloads graded, and open questions", lambda b, _: imports_text(b))
    questions.add_options(signed(add("settle", "answer an import's questions", _settle, "number")))
    signed(add("undo", "take a whole import back", _undo, "number"))
    add("regrades", "list regrades, or the marks that one moved", _regrades, "number?")
    signed(add("roster", "import a class list", _roster, "file"))
    signed(add("drop", "take a learner off the roster, and keep their work", _drop, "learner"))
    signed(add("merge", "join two records of one person", _merge, "duplicate", "learner"))
    decision(
        "mark",
        "mark a written answer, or override an exercise or a total",
        decisions.give_mark,
        "item",
        "points?",
    )
    decision("comment", "add a comment to a learner's feedback", decisions.comment, "item", "text?")
    decision(
        "extend", "give a learner their own deadline", decisions.extend, "assignment", "deadline?"
    )
    decision(
        "extra-time",
        "add whole days to all of a learner's deadlines",
        decisions.extra_time,
        "days?",
    )
    decision("excuse", "excuse a learner from an assignment", decisions.excuse, "assignment")
    late = decision(
        "late",
        "say when work was handed in, or how late it was",
        decisions.late,
        "assignment",
        "when?",
    )
    late.add_argument("--attempt", help="its number (default: the attempt that counts)")
    decision("count", "choose the attempt that counts", decisions.count, "assignment", "attempt?")
    decision("withdraw", "set an attempt aside", decisions.withdraw, "assignment", "attempt")
    publish = signed(add("publish", "let learners see their marks", _publish, "assignment"))
    ways = publish.add_mutually_exclusive_group()
    ways.add_argument("--undo", action="store_true", help="hide them again")
    ways.add_argument(
        "--resubmit", action="store_true", help="let them read their results and hand in again"
    )
    add("send", "read a connected LMS's roster, and send it the marks that are due", _send)
    signed(add("data", "write all that is kept about a learner to a zip", _data, "learner", "file"))
    erase = signed(add("erase", "delete a learner and all of their data", _erase, "learner"))
    erase.add_argument("--yes", action="store_true", help="do it; otherwise it is only described")
    add("backup", "copy the gradebook, with its secret, to one file", _backup, "file")
    add("restore", "make a backup this course's gradebook", None, "file")


def run(arguments: Namespace) -> int:
    course = find_course() if arguments.action == "restore" else up_to_date_course()
    if arguments.action == "restore":
        restore(course, Path(arguments.file))
    with Gradebook(course, create=arguments.action == "roster") as book:
        print(arguments.act(book, arguments) if arguments.act else f"Restored {book.path}.")
    return 0


def _class(book: Gradebook, given: Namespace) -> list[list[Mark]]:
    return [class_marks(book, a.id) for a in chosen_assignments(book.course, given.assignment)]


def _marks(book: Gradebook, given: Namespace) -> str:
    marks = _class(book, given)
    notes = [*imports.waiting_notes(book), *_held_back(book, given)]
    notes += leaving.roster_notes(book, marks)
    return "\n".join([listings.marks_text(marks), *(printable(f"- {each}") for each in notes)])


def _held_back(book: Gradebook, given: Namespace) -> Iterator[str]:
    for each in chosen_assignments(book.course, given.assignment):
        yield from publication_of(book, each.id).notes(class_marks(book, each.id))


def _term(book: Gradebook, given: Namespace) -> str:
    totals, left = class_totals(book), leaving.off_roster(book)
    for at, total in enumerate(totals):
        if (who := total.learner).id in left:
            flagged = who._replace(name=f"{who.name} (not on the roster)".strip())
            totals[at] = total._replace(learner=flagged)
    notes = (printable(f"- {each}") for each in left_out(counting_marks(totals)))
    return "\n".join([listings.term_text(totals), *notes])


def _answers(book: Gradebook, given: Namespace) -> str:
    return listings.answers_text(book, _class(book, given))


def _show(book: Gradebook, given: Namespace) -> str:
    learner = people.find_learner(book, given.learner)
    chosen = chosen_assignments(book.course, given.assignment)
    return "\n\n".join(_learner_text(book, mark_of(book, a.id, learner.id)) for a in chosen)


def _learner_text(book: Gradebook, mark: Mark) -> str:
    notes = (printable(str(each)) for each in left_out([[mark]]))
    return "\n".join([listings.learner_text(book, mark), *notes])


def _log(book: Gradebook, given: Namespace) -> str:
    learner = people.find_learner(book, given.learner).id if given.learner else None
    return listings.trail_text(book, audit.trail(book, learner))


def _number(text: str, what: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise GradkitError(f"{text!r} is not {what}'s number.")
    return int(text)


def _files(book: Gradebook, given: Namespace) -> str:
    if "," in given.attempt:
        raise GradkitError(
            "Attempts now add up by themselves. Name just one, or run `gradkit regrade`."
        )
    attempt = _number(given.attempt, "an attempt")
    return printable(write_for_repair(book, attempt, given.folder and Path(given.folder)))


def _settle(book: Gradebook, given: Namespace) -> str:
    number, answers = _number(given.number, "an import"), questions.answers_from(given)
    batch = grading.settle(book, number, answers, signature(given))
    judging.judge_new_states(book)
    filed = ", ".join(batch.assignments)
    parts = [
        f"Import {number} is filed under {filed}." * (bool(filed) and not batch.questions),
        summary.attention_text(warnings_about(book, batch)),
        questions_text(number, batch.questions),
    ]
    return "\n\n".join(filter(None, parts))


def _undo(book: Gradebook, given: Namespace) -> str:
    undone = imports.undo(book, _number(given.number, "an import"), signature(given))
    judging.judge_new_states(book)
    return printable(f"Import {undone.id} ({undone.name}) is undone.")


def _regrades(book: Gradebook, given: Namespace) -> str:
    if given.number is None:
        return regrades_text(book)
    return moves_text(
        regrades.moves_of(book, regrades.find(book, _number(given.number, "a regrade")).id)
    )


def _roster(book: Gradebook, given: Namespace) -> str:
    from gradkit.intake.roster import read_roster

    entries = read_roster(given.file, Path(given.file).read_bytes())
    lines = grading.receive_roster(book, entries, signature(given))
    lines += people.off_roster_notes(book)
    judging.judge_new_states(book)
    asked = (questions_text(each.id, each.questions) for each in imports.open_imports(book))
    return "\n\n".join([printable("\n".join(lines)), *asked])


def _drop(book: Gradebook, given: Namespace) -> str:
    learner = people.find_learner(book, given.learner)
    leaving.drop(book, learner, signature(given))
    return printable(f"{learner.key} is off the roster. {leaving.KEPT}")


def _merge(book: Gradebook, given: Namespace) -> str:
    duplicate, kept = (people.find_learner(book, each) for each in (given.duplicate, given.learner))
    people.merge(book, duplicate, kept, signature(given))
    judging.judge_new_states(book)
    return printable(f"{duplicate.key} is now part of {kept.key}.")


def _publish(book: Gradebook, given: Namespace) -> str:
    has_ended = publish(book, given.assignment, not given.undo, signature(given), given.resubmit)
    said = f"Learners can {'no longer' if given.undo else 'now'} see their marks."
    if given.resubmit:
        said += " They can hand in again for credit until you publish without --resubmit."
        said = printable("\n".join([said, *_held_back(book, given)]))
    elif held := list(_held_back(book, given)):
        until = "Each sees them after their deadline, or on saying that they have finished."
        said = printable("\n".join(["Marks are published.", *held, until]))
    if has_ended:
        said += f"\n{RESUBMISSION_ENDED}"
    if not lms_of(book):
        return said
    print(said, flush=True)  # sending takes a while, and may fail
    return _send(book, given)


def _send(book: Gradebook, given: Namespace) -> str:
    from gradkit.integrations.lti.sync import summary, sync

    if not lms_of(book):
        raise GradkitError("No LMS is connected. Connect one on the dashboard's LMS page.")
    sync(book)
    return "\n".join(map(printable, summary(book))) or "No marks are due to the LMS."


def _backup(book: Gradebook, given: Namespace) -> str:
    back_up(book, Path(given.file))
    return f"Wrote {given.file}. It holds the course's secret and everyone's work: keep it private."


def _data(book: Gradebook, given: Namespace) -> str:
    from gradkit.gradebook.personal_data import write_data

    write_data(book, people.find_learner(book, given.learner), Path(given.file), signature(given))
    return f"Wrote {given.file}. It includes their hidden results and the reasons that staff gave."


def _erase(book: Gradebook, given: Namespace) -> str:
    from gradkit.gradebook.erasing import ELSEWHERE, erase

    learner = people.find_learner(book, given.learner)
    who = printable(f"{learner.name} ({learner.key})" if learner.name else learner.key)
    if not given.yes:
        raise GradkitError(
            f"This would erase {who}, with all of their work, marks and history. "
            "It cannot be undone. To go ahead, add --yes."
        )
    erase(book, learner, signature(given))
    return f"Erased {who}. {ELSEWHERE}"
