"""`gradkit verify`"""

import textwrap
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial

from gradkit.authoring.scripts import Scripts
from gradkit.course import Course, find_course
from gradkit.support.parallel import parallel_map
from gradkit.support.progress import progress_bar
from gradkit.support.wording import counted
from gradkit.verify.prover import Proof, prove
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
    found, proofs = 0, list[Proof]()
    for found, problem in enumerate(_problems(course, arguments, proofs), start=1):
        first, _, detail = problem.partition("\n")
        print(f"{found}. {first}\n{textwrap.indent(detail, '     ')}".rstrip())
    counts = sum((proof.counts for proof in proofs), Counter[str]())
    unchanged = [mutant for proof in proofs for mutant in proof.unchanged_mutants]
    print(
        f"Solutions tried: {counts['solutions']}. Stubs: {counts['stubs']}. "
        f"Right variants: {counts['variants']}. Known mistakes: {counts['mistakes']}."
    )
    if described := counts["mistakes described"]:
        print(f"{described} of them show only as a crash or zeros: they are described, not named.")
    if arguments.mutants:
        print(f"Of {counts['mutants']} mutants the hidden cases caught {counts['mutants caught']}.")
    if unchanged:
        print("These mutants pass every case. Check that each is really a right answer:")
        print(textwrap.indent("\n".join(unchanged), "  "))
    print(f"{counted(found, 'problem')}." if found else "The course is sound.")
    return 1 if found else 0


def _problems(course: Course, arguments: Namespace, proofs: list[Proof]) -> Iterator[str]:
    """Each as it is found. Every exercise's proof is added to `proofs`."""
    exercises = course.select(arguments.only)
    yield from orphans(course)
    scripts = Scripts(course)
    if unsound := list(scripts.problems(scripts.units)):
        yield from unsound
        return  # a missing unit would fail every exercise that builds on it
    for unit in course.settings.units:
        if arguments.only is None or any(item.id in exercises for item in unit.exercises):
            yield from unit_problems(course, unit)
    task = partial(prove, course, max(arguments.seeds, 1), arguments.mutants)
    with (
        parallel_map(task, exercises) as proved,
        progress_bar("Verifying", len(exercises), "exercises") as advance_to,
    ):
        for proof in proved:
            proofs.append(proof)
            advance_to(len(proofs))
            yield from proof.problems
