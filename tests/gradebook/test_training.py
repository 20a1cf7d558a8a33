"""Training comes last, and only for code that is new. The learners are invented."""

import pytest

from gradkit import grading
from gradkit.cli.judging import options_with
from gradkit.gradebook import results
from gradkit.gradebook.versions import fresh_suites
from gradkit.grading.training import _may_call
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.progress import time_left
from tests.gradebook.classroom import RIGHT, Classroom, write_class
from tests.kit.test_slow_trials import CHECKS, TRIAL

TOTALS = """
def total(x, axis):
    return x.sum(axis)

def tripled_totals(x, step):
    y = 3 * x[::step]
    return total(y, 1), total(y, 0)
"""
WORK = RIGHT + TOTALS


@pytest.fixture
def room(dummy_course):
    root = dummy_course.root
    (root / "autograder/checks/public").mkdir()
    (root / "autograder/checks/public/long_run.py").write_text(TRIAL)
    with (root / "autograder/checks/unit2_totals.py").open("a") as file:
        file.write(CHECKS)
    with (root / "course.yml").open("a") as file:
        file.write("      - {id: long_run}\n")
    (root / "runs").touch()
    classroom = Classroom(dummy_course)
    classroom.edit("course.yml", "long_run", "long_run")
    yield classroom
    classroom.book.close()


def runs(room):
    return (room.root / "runs").stat().st_size


def hand_in(learner, code, **attachments):
    return Submission(learner, {"work.py": code.encode()}, attachments=attachments)


def trained(room, *submissions):
    """Each one's status, and how often the trial ran for them."""
    before, batch = runs(room), room.grade(*submissions, assignment="second")
    found = results.outcomes_of(room.book, [each.work_id for each in batch.received])
    return [found[each.work_id]["long_run"][0] for each in batch.received], runs(room) - before


def test_quick_marks_are_saved_before_anyone_trains(room):
    seen = []

    def look(batch):
        found = results.outcomes_of(room.book, [each.work_id for each in batch.received])
        seen.extend([runs(room), *found.values()])

    options = grading.Options(processes=2, on_quick_marks=look)
    grading.grade(room.book, [hand_in("ada", WORK), hand_in("bo", WORK)], options, "second")
    quick = {"tripled_totals": ("passed", room.book.course.points["tripled_totals"])}
    assert seen == [0, quick, quick]
    assert runs(room) == 2  # equal code of two learners
    assert not results.queued(room.book)


def test_the_command_shows_them_first(room, run, tmp_path):
    text = run(f"grade {write_class(tmp_path / 'class', ada=WORK, bo=WORK)} --assignment second")
    assert text.index("1 passed, 1 pending") < text.index("2 passed")


@pytest.mark.parametrize(
    ("old", "new", "status", "has_run"),
    [
        ("def total(", "# A comment.\ndef lab(): pass\n\ndef total(", "passed", False),
        ("x.sum(axis)", "2 * x.sum(axis)", "failed", True),
        ("return -x", "return x", "failed", True),  # only the trial's own code names it
        ("def total(", "print(1)\ndef total(", "passed", True),
    ],
)
def test_a_later_attempt_trains_only_if_its_code_changed(room, old, new, status, has_run):
    assert trained(room, hand_in("ada", WORK)) == (["passed"], 1)
    statuses, count = trained(room, hand_in("ada", WORK.replace(old, new)))
    assert (statuses, bool(count)) == ([status], has_run)


def test_attempts_in_one_download_share_their_training(room):
    attempts = [hand_in("ada", f"{WORK}# try {number}") for number in range(3)]
    assert trained(room, *attempts) == (["passed"] * 3, 1)


def test_a_function_that_is_reached_by_its_name_counts(room):
    code = WORK.replace("total(y, 1), total(y, 0)", "[globals()['total'](y, n) for n in (1, 0)]")
    assert trained(room, hand_in("ada", code))[0] == ["passed"]
    assert trained(room, hand_in("ada", code.replace("x.sum", "2 * x.sum")))[0] == ["failed"]


def test_a_file_that_the_code_opens_counts(room):
    code = WORK.replace("y = 3 *", "y = int(open('factor').read()) *")
    assert trained(room, hand_in("ada", code, factor=b"3"))[0] == ["passed"]
    assert trained(room, hand_in("ada", code, factor=b"2"))[0] == ["failed"]


def test_a_changed_trial_runs_again(room):
    trained(room, hand_in("ada", WORK))
    room.edit("autograder/checks/public/long_run.py", "== 3", "== 3.5")
    assert trained(room, hand_in("ada", WORK + "# again"))[0] == ["failed"]


def test_the_time_left_follows_the_pace_so_far():
    assert time_left(2, 300, 40) == time_left(300, 300, 6000) == ""
    assert time_left(30, 300, 600) == "about 90 minutes left"


def test_a_function_named_in_a_module_that_the_trial_imports_counts(room):
    public = room.root / "autograder/checks/public"
    (public / "names.py").write_text('LATER = "later"\n')
    (public / "long_run.py").write_text(f"import public.names\n{TRIAL}")
    room.edit("course.yml", "{id: long_run}\n", "{id: long_run}\n      - {id: later}\n")
    assert "later" in _may_call(SuiteStore(room.book.course), "long_run", ["long_run"])


def test_a_suites_version_follows_a_module_that_its_trial_imports(room):
    public = room.root / "autograder/checks/public"
    (public / "long_run.py").write_text(f"import public.limits\n{TRIAL}")
    versions = set()
    for limit in (1, 2):
        (public / "limits.py").write_text(f"LIMIT = {limit}\n")
        versions.add(fresh_suites(room.book)["long_run"].version)
    assert len(versions) == 2


def test_the_terminal_counts_the_wait_for_the_first_result_in_its_estimate(monkeypatch, capsys):
    clock = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    estimates = []
    monkeypatch.setattr("tqdm.tqdm.set_postfix_str", lambda _, text, __: estimates.append(text))
    with options_with(8, None) as options:
        options.on_progress(0, 80)
        clock[0] = 60  # eight judges finish their first submissions together
        for done in range(1, 9):
            options.on_progress(done, 80)
    assert estimates[-1] == "about 9 minutes left"
