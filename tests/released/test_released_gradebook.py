"""A gradebook or backup from any release opens whole, and gives the marks that it gave then."""

import shutil

import pytest

from gradkit.course import open_course
from gradkit.course.assignments import assignments_of
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import Signature, trail
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marking_queue import answers_to
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.rubric_marks import Choice
from gradkit.gradebook.rubrics import Rubric
from gradkit.report.staff.listings import local_time
from tests.released.observe import (
    dashboard,
    observe,
    plain,
    read_table,
    rescored,
    run_in_turn,
    verdicts,
)

FIRST, SECOND = "6e7feb9", "357874e"  # with revisions 0001 and 0002 of the gradebook


def in_old_columns(rows, old):
    """A later version may add columns."""
    return [{heading: row.get(heading, "no such column") for heading in old[0]} for row in rows]


def lost_lines(old, new):
    """A later version may add lines, but must keep the old ones, in their order."""
    for number, line in enumerate(old):
        if line not in new:
            return old[number:]
        new = new[new.index(line) + 1 :]
    return []


def stored_facts(course):
    """The audit trail and each learner's decisions, in the terse form of the releases."""
    with Gradebook(open_course(course), create=False) as book:
        facts = {"log": ["When Who Learner What Before After Why"]}
        for at, who, why, kind, learner, *rest in trail(book):
            fields = [local_time(book, at), who, learner, kind, *rest, why]
            facts["log"].append(plain(" ".join(str(each) for each in fields if each is not None)))
        for assignment in assignments_of(book.course):
            for mark in class_marks(book, assignment.id):
                facts.setdefault(f"show {mark.learner.key}", []).extend(
                    plain(f"{kind} {item}".strip() + f": {made.value} ({made.who}) {made.why}")
                    for (kind, item), made in mark.decisions.items()
                )
    return facts


def assert_whole(stored):
    expected = stored.expected
    learners = [name.split()[1] for name in expected["listings"] if name.startswith("show ")]
    # The upgrade step: Canvas's scale is now asked for, where it used to be taken as the same.
    *_, points = expected["canvas"][0].values()
    seen = observe(stored.course, learners, expected["files"], ["--points", points])
    for form in ("csv", "xlsx", "canvas"):
        assert in_old_columns(seen[form], expected[form]) == expected[form], form
    # These are now printed as sentences, so what they state is compared in place of their text.
    facts, listings = stored_facts(stored.course), dict(expected["listings"])
    old_log = listings.pop("log")
    assert lost_lines(old_log, facts["log"]) == []
    assert len(seen["listings"]["log"]) >= len(old_log)
    for name, lines in listings.items():
        # The releases did not label a withdrawn attempt.
        printed = [line.removesuffix(" withdrawn") for line in seen["listings"][name]]
        others = [line for line in lines if line not in facts.get(name, [])]
        assert lost_lines(others, printed) == [], (name, printed)
        signed = [line for line in printed if "(An Invented Teacher" in line]
        assert len(signed) == len(lines) - len(others), (name, printed)
    assert seen["files"] == expected["files"]
    assert seen["feedback"].keys() == expected["feedback"].keys()
    for name, phrases in expected["feedback"].items():
        assert [each for each in phrases if each not in seen["feedback"][name]] == [], name


@pytest.mark.parametrize("commit", [FIRST, SECOND])
def test_a_gradebook_opens_whole(unpack, commit):
    assert_whole(unpack(commit))


@pytest.mark.parametrize("commit", [FIRST, SECOND])
def test_a_backup_restores_whole(unpack, gradkit, commit):
    stored = unpack(commit)
    backup = stored.folder / "backup.db"
    before = backup.read_bytes()
    shutil.rmtree(stored.course / ".gradkit")
    done = gradkit("gradebook", "restore", backup, cwd=stored.course)
    assert done.returncode == 0, done.stderr
    assert_whole(stored)
    assert backup.read_bytes() == before


@pytest.mark.parametrize("commit", [FIRST, SECOND])
def test_judging_stored_work_again_moves_no_mark(unpack, commit):
    stored = unpack(commit)
    old, out = stored.expected["csv"], stored.folder / "grades.csv"
    # Meant to change: a step without its learning rate had nothing, and now has a slip's share.
    for row in old:
        if total := {"ben": "2.2", "dev": "4.45"}.get(row["learner"]):
            row |= {"gradient_step": "0.45", "hw2 total": total}
        # So has a mean along the wrong axis.
        if row["learner"] == "cleo":
            row |= {"column_means": "0.45", "hw1 total": "12.45"}
        # His second hand-in lacked a unit, and now lies on the first.
        if (commit, row["learner"]) == (SECOND, "max"):
            arrays = ["as_column", "center_rows", "scale_columns", "weighted_sums", "pick_by_label"]
            row |= dict.fromkeys([*arrays, "column_means"], "1") | {"hw1 total": "13"}
    regrade = [["regrade"], ["export", "csv", "--out", out]]
    run_in_turn(stored.course, regrade)
    assert in_old_columns(read_table(out), old) == old

    # Another limit puts every result out of date.
    settings = stored.course / "course.yml"
    settings.write_text(settings.read_text().replace("cpu_seconds: 0.5", "cpu_seconds: 0.4"))
    printed, _ = run_in_turn(stored.course, regrade)
    assert f"judged again: {len(stored.expected['files'])}. Marks that moved: 0." in printed
    assert in_old_columns(read_table(out), old) == old


@pytest.mark.parametrize("commit", [FIRST, SECOND])
def test_personal_links_show_what_was_published_and_no_more(unpack, commit):
    stored = unpack(commit)
    ben, dev = (f"/learn/{stored.expected['links'][each]}/assignments" for each in ("ben", "dev"))
    with dashboard(stored.course) as fetch:
        published, held_back, uploaded = map(fetch, [f"{ben}/hw1", f"{ben}/hw2", f"{dev}/hw2"])
    assert "11.4 of 15" in published
    assert "Mind the sign." in published
    assert "1.75" not in held_back
    assert "follows the gradient" not in held_back
    assert "The learning rate is not used" in uploaded  # from the stored public result


@pytest.mark.parametrize("commit", [FIRST, SECOND])
def test_a_rubric_starts_beside_the_marks_that_were_typed(unpack, commit):
    by = Signature("a test")
    with Gradebook(open_course(unpack(commit).course)) as book:
        before = class_marks(book, "hw1")
        [question] = before[0].scheme.questions
        answers = answers_to(book, before, question)
        chosen, rubric = answers[0].marks[0], Rubric(book, "hw1", question)
        assert {len(each.marks) for each in answers} == {1}  # their attached files were not kept
        item = rubric.add("An item", 0.25, by)
        decide(book, [chosen.change("score", question, Choice(frozenset([item.id])))], by)
        rubric.change(item._replace(points=0.75), by)
        expected = [0.75 if mark is chosen else mark.cell(question).score for mark in before]
        assert [mark.cell(question).score for mark in class_marks(book, "hw1")] == expected


def test_a_submitted_zip_is_graded_as_before(unpack):
    stored = unpack(SECOND)
    commands = [["grade", stored.folder / "handed-in.zip", "--json"], ["gradebook", "answers"]]
    graded, answers = run_in_turn(stored.course, commands)
    assert verdicts(graded) == {"kim": rescored(stored.expected["kit"]["graded"]["kim"])}
    assert "Products of matrices are matrices." in answers
