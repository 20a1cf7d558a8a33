import json
import subprocess
import sys
import threading
from xml.etree import ElementTree

import pytest

from gradkit.course import open_course
from gradkit.learner.checker import Checker
from gradkit.learner.watch import recheck, watch
from gradkit.source.definitions import imported_modules
from gradkit.source.local import read_work
from gradkit.video.catalogue import Chapter, Video, write_manifest

TOTALS = "return triple(x)[::step].sum(1), triple(x)[::step].sum(0)"


def test_a_fresh_kit_says_where_to_start(kit):
    done = kit.run("check")
    assert done.returncode == 1
    assert "0 of 3 passed" in done.stdout
    assert "Next: write triple in exercises/unit1_scaling.py" in done.stdout


def test_only_the_next_fault_is_explained(kit):
    kit.answer("unit1_scaling.py", "triple", "return x**3")
    kit.answer("unit1_scaling.py", "negate", "return 1 // 0")
    shown = kit.run("check").stdout
    assert "Next: fix triple" in shown and "It cubes" in shown
    assert "also have negate to fix" in shown and "ZeroDivisionError" not in shown
    assert "ZeroDivisionError" in kit.run("check", "--all").stdout


@pytest.mark.parametrize("suffix", [".py", ".ipynb"])
def test_scripts_and_notebooks_pass_alike(kit, suffix):
    kit.solve(suffix)
    done = kit.run("check")
    assert done.returncode == 0
    assert "not answered these written questions: why_triple" in done.stdout


def test_a_notebook_learner_is_sent_to_the_next_notebook(kit):
    kit.answer("unit1_scaling.ipynb", "triple", "return 3 * x")
    kit.answer("unit1_scaling.ipynb", "negate", "return -x")
    assert "write tripled_totals in exercises/unit2_totals.ipynb" in kit.run("check").stdout


def test_choosing_what_to_check(kit):
    kit.answer("unit1_scaling.ipynb", "triple", "return 3 * x")
    kit.answer("unit2_totals.py", "tripled_totals", TOTALS)
    assert kit.statuses("exercises/unit2_totals.py") == {"tripled_totals": "passed"}
    assert kit.statuses("1") == {"triple": "passed", "negate": "not_attempted"}
    assert kit.statuses("--only", "triple") == kit.statuses("triple") == {"triple": "passed"}
    (kit.root / "engine/not_mine.py").write_text("def negate(x):\n    return -x")
    assert kit.statuses(".")["negate"] == "not_attempted"
    assert "no file or folder nowhere" in kit.run("check", "nowhere").stderr


def test_the_report_never_lands_on_work(kit):
    before = kit.work()
    assert kit.run("check", "--report", "exercises/unit1_scaling.py").returncode == 2
    assert kit.work() == before
    kit.run("check", "--report")
    assert "tripled_totals" in (kit.root / "report.html").read_text()


def test_a_rendered_video_is_shipped_and_linked(dummy_course, gradkit, kit_at, tmp_path):
    folder = dummy_course.root / "videos"
    for unit in ("unit1_scaling", "unit2_totals"):
        video = Video(unit, unit, 90, (Chapter("Times three", 65, ("triple",)),), (), size=5)
        write_manifest(video, folder)
        for name in video.files[:3]:
            (folder / name).write_bytes(b"movie")
    gradkit("release", tmp_path / "kit", "--assignments", "first", cwd=dummy_course.root)
    kit = kit_at(tmp_path / "kit")
    assert '"Times three", at 1:05' in kit.run("check").stdout
    assert "unit2" not in (kit.root / "videos/index.html").read_text()
    assert not list(kit.root.glob("videos/unit2*"))


def test_an_engine_from_another_release_is_pointed_out(kit, gradkit):
    assert gradkit("check", cwd=kit.root).stderr == ""
    with (kit.root / "engine/gradkit/records/suite.py").open("a") as file:
        file.write("# changed\n")
    assert "pip install -e" in gradkit("check", cwd=kit.root).stderr


def test_hints_come_in_steps(dummy_course, gradkit):
    checks = dummy_course.root / "autograder/checks/unit1_scaling.py"
    checks.write_text(checks.read_text().replace('"Multiply."', '"Multiply.", "By three."'))
    first, second = (
        gradkit("hint", *ids, cwd=dummy_course.root).stdout for ids in ([], ["triple"])
    )
    assert "Multiply." in first and "By three." not in first
    assert "Multiply." in second and "By three." in second and "no more hints" in second


def test_check_and_hint_take_a_unit_or_an_assignment(kit):
    kit.answer("unit1_scaling.py", "triple", "return 3 * x")
    assert kit.statuses("first") == {"triple": "passed", "negate": "not_attempted"}
    assert kit.run("hint", "1").stdout.startswith("negate")
    assert kit.run("hint", "second").stdout.startswith("tripled_totals")
    assert "Did you mean negate?" in kit.run("check", "negat").stderr


def test_watch_passes_over_a_file_caught_empty_in_a_save(kit, monkeypatch):
    kit.solve()
    script = kit.exercises / "unit1_scaling.py"
    text = script.read_text()

    def events(*_, **__):
        for saved in ("", text + "\n", "", ""):  # the last two: it really was emptied
            script.write_text(saved)
            yield set()

    monkeypatch.setattr("watchfiles.watch", events)
    with Checker(open_course(kit.root)) as checker:
        results = watch(checker, kit.exercises, ["triple"])
        statuses = [result.exercises[0].status for result in results]
    assert statuses == ["passed", "passed", "not_attempted"]


def test_watch_checks_again_on_save(kit):
    command = [sys.executable, "-m", "gradkit", "check", "--watch"]
    options = {"cwd": kit.root, "env": kit.environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as watcher:
        deadline = threading.Timer(60, watcher.kill)
        deadline.start()
        try:
            assert any("0 of 3 passed" in line for line in watcher.stdout)
            kit.answer("unit1_scaling.py", "triple", "return 3 * x")
            assert any("1 of 3 passed" in line for line in watcher.stdout)
        finally:
            deadline.cancel()
            watcher.kill()


def test_a_recheck_equals_a_fresh_check(kit):
    def write(name, text):
        return lambda: (kit.exercises / name).write_text(text)

    saves = [
        lambda: kit.answer("unit2_totals.py", "tripled_totals", TOTALS),
        write("tools.py", "K = 2"),
        lambda: kit.answer("unit1_scaling.py", "triple", "import math, tools; return tools.K * x"),
        write("tools.py", "K = 3"),
        write("extra.py", "def negate(x):\n    return -x +"),
        write("extra.py", "negate = lambda x: -x"),
        write("rival.py", "def negate(x):\n    return x"),
        (kit.exercises / "rival.py").unlink,
        (kit.exercises / "tools.py").unlink,
    ]
    with Checker(open_course(kit.root)) as checker:
        before = read_work(kit.exercises)
        last, scores = checker.check(before, checker.course.points), []
        for save in saves:
            save()
            after = read_work(kit.exercises)
            (last,), before = recheck(checker, last, before, after), after
            assert last == checker.check(after, checker.course.points)
            scores.append(last.score)
    assert scores == [1.8, 1.8, 1.8, 7, 7, 8, 7, 8, 2.8]


def test_imports_are_found_however_they_are_written():
    code = b"import numpy as np, tools\nfrom lib.maths import f\nfrom . import a, b"
    assert imported_modules(code) >= {"numpy", "tools", "maths", "a", "b"}


def test_pytest_has_a_test_for_each_idea_with_the_same_message(kit):
    kit.answer("unit1_scaling.py", "triple", "return 3 * x")
    kit.answer("unit2_totals.ipynb", "tripled_totals", "return 3 * x.sum(1), 3 * x.sum(0)")
    done = kit.python("-m", "pytest", "-k", "not negate", "--junitxml", "out.xml")
    assert done.returncode == 1
    cases = {
        each.get("name"): each for each in ElementTree.parse(kit.root / "out.xml").iter("testcase")
    }
    failures = {name: each[0].text for name, each in cases.items() if len(each)}
    assert len(cases) == 7 and list(failures) == ["tripled_totals[a step of 2 or more]"]
    (result,) = json.loads(kit.run("check", "--json").stdout)["submissions"]
    assert [result["exercises"][2]["message"]] == list(failures.values())
    assert "cell 4, line 3" in result["exercises"][2]["message"]


def test_pytest_never_runs_a_learners_file_itself(kit):
    kit.solve()
    with (kit.exercises / "unit1_scaling.py").open("a") as file:
        file.write("raise SystemExit('a demo')\n")
    assert "5 passed" in kit.python("-m", "pytest", "exercises/unit1_scaling.py").stdout
