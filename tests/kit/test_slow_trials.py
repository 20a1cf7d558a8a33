import numpy as np
import pytest

from gradkit.course import open_course
from gradkit.judge.judge import Judge
from gradkit.kit.release import release
from gradkit.learner.checker import Checker
from gradkit.learner.watch import watch
from gradkit.records import Note
from gradkit.source.local import read_work
from gradkit.suite_store import SuiteStore

TRIAL = """
import numpy as np
from gradkit.trial import Verdict

def judge(session):
    with (session.root / "runs").open("a") as log:
        log.write("x")
    rows, _ = session.call("tripled_totals", np.ones((1, 1)), 1, cpu_seconds=5).value
    return Verdict(float(rows[0] == 3 and session.passes("negate")), "It ran.", kept={"rows": rows})
"""
CHECKS = """
from public.long_run import judge
long_run = Exercise("long_run", "Totals", function="tripled_totals", trial=judge, hints=["Wait."])
"""


@pytest.fixture
def kit(dummy_course, kit_at, tmp_path):
    root = dummy_course.root
    (root / "autograder/checks/public").mkdir()
    (root / "autograder/checks/public/long_run.py").write_text(TRIAL)
    with (root / "autograder/checks/unit2_totals.py").open("a") as file:
        file.write(CHECKS)
    with (root / "course.yml").open("a") as file:
        file.write("      - {id: long_run}\n")
    release(open_course(root), tmp_path / "kit")
    kit = kit_at(tmp_path / "kit")
    kit.solve()
    return kit


def test_a_trial_runs_again_only_when_its_code_changes(kit):
    edits = [
        ("", "", "passed", 1),
        ("import numpy as np", "import numpy as np  # a comment\ndef lab(): pass", "passed", 1),
        ("return 3 * x", "return K * x\nK = 2", "failed", 2),  # imported from an earlier unit
        ("K = 2", "K = 3", "passed", 3),
        ("return -x", "return x", "failed", 4),  # only the trial's own code names it
        ("", "", "failed", 4),
    ]
    script = kit.exercises / "unit1_scaling.py"
    with Checker(open_course(kit.root)) as checker:
        for old, new, status, runs in edits:
            script.write_text(script.read_text().replace(old, new))
            (result,) = checker.check(read_work(kit.exercises), ["long_run"]).exercises
            assert (result.status, (kit.root / "runs").stat().st_size) == (status, runs)
    assert "gradkit check --only long_run" in result.message
    kit.run("check", "--only", "long_run")
    assert (kit.root / "runs").stat().st_size == 5


def test_submit_does_not_wait_for_a_trial(kit):
    done = kit.run("submit", "second")
    assert done.returncode == 0 and "long_run" not in done.stdout
    assert not (kit.root / "runs").exists()


def test_watch_gives_the_other_results_before_a_trial_runs(kit):
    with Checker(open_course(kit.root)) as checker:
        results = watch(checker, kit.exercises, list(checker.course.points))
        early = next(results)
        assert not (kit.root / "runs").exists()
        assert len(early.exercises) == 3 and early.notes == [
            Note("gradkit is still running long_run.")
        ]
        full = next(results)
    assert [each.status for each in full.exercises] == ["passed"] * 4 and not full.notes


def test_check_saves_what_a_passing_trial_keeps_and_grading_does_not(kit, dummy_course):
    saved, script = kit.root / "weights/long_run.npz", kit.exercises / "unit1_scaling.py"
    assert "weights/long_run.npz" in kit.run("check", "--only", "long_run").stdout
    assert np.load(saved)["rows"].tolist() == [3]
    with Judge(SuiteStore(open_course(dummy_course.root), b"a secret")) as judge:
        (result,) = judge.judge(read_work(kit.exercises), ["long_run"]).exercises
        assert (result.status, judge.kept) == ("passed", {})
    script.write_text(script.read_text().replace("return 3 * x", "return 2 * x"))
    assert "weights/" not in kit.run("check", "--only", "long_run").stdout
    assert np.load(saved)["rows"].tolist() == [3]
