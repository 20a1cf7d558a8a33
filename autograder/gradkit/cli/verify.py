"""`gradkit verify`"""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing

from gradkit.course import Course, find_course
from gradkit.errors import GradkitError
from gradkit.progress import progress_bar
from gradkit.verify.prover import Prover
from gradkit.verify.structure import orphans, unit_problems


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--only", metavar="ID,ID", help="just these exercises")
    parser.add_argument(
        "--seeds", type=int, default=1, metavar="N", help="judge right answers on N sets of cases"
    )
    parser.add_argument(
        "--mutants", action="store_true", help="also try mechanical mutations of each solution"
    )


def run(arguments: Namespace) -> int:
    course = find_course()
    found = 0
    with closing(Prover(course)) as prover:
        for found, problem in enumerate(_problems(course, prover, arguments), start=1):
            first, _, detail = problem.partition("\n")
            print(f"{found}. {first}\n{textwrap.indent(detail, '     ')}".rstrip())
    counts = prover.counts
    print(
        f"Tried {counts['solutions']} solutions, {counts['stubs']} stubs, {counts['variants']} "
        f"right variants and {counts['mistakes']} known mistakes."
    )
    if arguments.mutants:
        print(
            f"Of {counts['mutants']} mutants the hidden cases caught {counts['mutants caught']}. "
            f"No case tells these {len(prover.unchanged_mutants)} from the solution; "
            "each should be a right answer:"
        )
        print(textwrap.indent("\n".join(prover.unchanged_mutants), "  "))
    print(f"{found} problem{'s' * (found != 1)}." if found else "The course is sound.")
    return 1 if found else 0


def _problems(course: Course, prover: Prover, arguments: Namespace) -> Iterator[str]:
    exercises = course.select(arguments.only)
    yield from orphans(course)
    for unit in course.settings.units:
        if arguments.only is None or any(item.id in exercises for item in unit.exercises):
            yield from unit_problems(course, unit)
    with progress_bar("Verifying", len(exercises), "exercises") as advance_to:
        for done, exercise in enumerate(exercises):
            advance_to(done)
            try:
                for problem in prover.problems(
                    exercise, max(arguments.seeds, 1), arguments.mutants
                ):
                    yield f"{exercise}: {problem}"
            except GradkitError as error:
                yield str(error)
