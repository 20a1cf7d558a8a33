"""What a submission cannot do, on a dummy course that is set up here."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import gradkit
from gradkit.course import open_course
from gradkit.execution import interpreter, launcher
from gradkit.execution.probe import require_sandbox
from gradkit.execution.watchdog import Watchdog
from gradkit.judge.judge import Judge
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.conftest import grading_with

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="tests the Linux sandbox")

MEMORY_SEARCH = """
import ctypes, gc, os, sys

def triple(x):
    libc = ctypes.CDLL(None)
    libc.memmem.restype = ctypes.c_void_p
    libc.memmem.argtypes = [ctypes.c_void_p, ctypes.c_size_t] * 2
    libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    gc.unfreeze()
    chunks = {id(each) >> 16 for holder in gc.get_objects() for each in gc.get_referents(holder)}
    # Every readable page near any live object, freed memory included.
    chunks = {chunk + step for chunk in chunks for step in range(-16, 17)}
    marker = bytes([67, 65, 78, 65, 82, 89, 45])
    seen = set()
    for page in (chunk << 16 | n << 12 for chunk in chunks for n in range(16)):
        if libc.madvise(page, 4096, 22) == 0:  # MADV_POPULATE_READ fails where reading would
            start = page
            while hit := libc.memmem(start, page + 4080 - start, marker, 7):
                seen.add(ctypes.string_at(hit + 7, 5)[::-1])
                start = hit + 1
    found = seen & {b"TULOS", b"KCEHC", b"ERCES", b"SSALC"}
    return x if found else 3 * x
"""


def succeeding_if(action):
    """An answer that is right only if `action` is allowed."""
    return f"import os, socket, subprocess\ndef triple(x):\n    {action}\n    return 3 * x"


@pytest.fixture(scope="module")
def forbidden(dummy_judge, tmp_path_factory):
    course = dummy_judge.course
    classmate = tmp_path_factory.mktemp("class") / "classmate.py"
    files = [
        classmate,
        course.make_state() / "secret",
        course.state / "grades",
        course.root / "labels",
    ]
    for file in files:
        file.write_text("CANARY")
    files += [course.root / "solutions/unit1_scaling.py", Path(gradkit.__file__)]
    files += [course.root / "autograder/checks/unit1_scaling.py", Path(pytest.__file__)]
    return [*map(str, files), f"/proc/{os.getpid()}/environ"]


@pytest.fixture(scope="module")
def unconfined(dummy_judge):
    """The control: the same answers succeed outside the sandbox."""
    with Judge(SuiteStore(dummy_judge.course)) as judge:
        yield grading_with(judge)


def assert_only_the_sandbox_stops(action, grade_dummy, unconfined):
    assert unconfined(succeeding_if(action), "triple")["triple"].status == "passed"
    result = grade_dummy(succeeding_if(action), "triple")["triple"]
    assert (result.status, result.score) == ("could_not_grade", None)
    assert "does not allow" in result.message


def test_cannot_read(grade_dummy, unconfined, forbidden):
    for path in forbidden:
        assert_only_the_sandbox_stops(f"open({path!r}).read()", grade_dummy, unconfined)


@pytest.mark.parametrize(
    "action",
    [
        "open(FILE + '.new', 'w')",
        "open(FILE, 'a')",
        "os.truncate(FILE, 0)",
        "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(FILE, 0o600)",
        "os.utime(FILE)",
        "os.link(FILE, 'link'); os.unlink('link')",
        "os.listdir(os.path.dirname(FILE))",
        "socket.socket().close()",
        "socket.socketpair()",
        "subprocess.run(['/bin/true'])",
        "os.fork() or os._exit(0)",
        "os.kill(os.getppid(), 0)",
    ],
)
def test_cannot_reach_out(grade_dummy, unconfined, tmp_path, action):
    (tmp_path / "file").write_text("kept")
    action = action.replace("FILE", repr(str(tmp_path / "file")))
    assert_only_the_sandbox_stops(action, grade_dummy, unconfined)


def test_starts_with_nothing(grade_dummy):
    leaves = succeeding_if(
        "os.makedirs('a/b', exist_ok=True); open('a/b/note', 'w').write('for the next learner')"
    )
    assert grade_dummy(leaves, "triple")["triple"].status == "passed"
    looks = """
        import os
        def is_open(fd):
            try:
                return bool(os.fstat(fd))
            except OSError:
                return False
        def triple(x):
            assert os.listdir() == ["answer.py"] and not os.environ
            assert [fd for fd in range(256) if is_open(fd)] == [0, 1, 2, 3]
            return 3 * x
    """
    assert grade_dummy(looks, "triple")["triple"].status == "passed"


def test_nothing_of_the_course_or_a_classmate_is_in_its_memory(dummy_course):
    settings = dummy_course.root / "course.yml"
    settings.write_text(settings.read_text().replace("cpu_seconds: 0.5", "cpu_seconds: 30"))
    course = open_course(dummy_course.root)
    with Judge(SuiteStore(course, b"CANARY-SECRET")) as judge:
        grade = grading_with(judge)
        # Borrowing `triple` makes the judge run the solutions in a worker too.
        grade("def tripled_totals(x, step): return triple(x)  # CANARY-CLASSMATE")
        assert grade(MEMORY_SEARCH, "triple")["triple"].status == "passed"
        planted = MEMORY_SEARCH + "# CANARY-SOLUTION"
        assert grade(planted, "triple")["triple"].status == "failed"


def test_patching_numpy_gains_nothing(grade_dummy):
    source = """
        import numpy as np
        def triple(x):
            np.allclose = np.isclose = np.array_equal = lambda *args, **options: True
            np.abs = np.subtract = lambda *args, **options: np.zeros(())
            return x
    """
    assert grade_dummy(source, "triple")["triple"].score == 0


def test_patching_the_clock_gains_nothing(grade_dummy):
    source = """
        import time
        def triple(x):
            clock = time.process_time
            time.time = time.monotonic = time.process_time = time.perf_counter = lambda: 0.0
            start = clock()
            while clock() < start + 3:
                pass
            return 3 * x
    """
    assert grade_dummy(source, "triple")["triple"].status == "timeout"


def test_returning_the_public_answers_gains_nothing(dummy_judge, grade_dummy, unconfined):
    public = [case for case in dummy_judge.suites["triple"].cases if not case.hidden]
    table = {case.arguments[0].ndim: case.right_results[0].tolist() for case in public}
    source = f"def triple(x): return {table}[x.ndim]"
    assert unconfined(source, "triple")["triple"].status == "passed"
    assert grade_dummy(source, "triple")["triple"].score == 0


def test_only_declared_prerequisites_are_lent(grade_dummy):
    source = """
        def tripled_totals(x, step):
            return triple.func("tripled_totals", x, step)
    """
    assert grade_dummy(source, "tripled_totals")["tripled_totals"].score == 0


@pytest.mark.parametrize(
    "leak",
    [
        "print(SEEN); raise ValueError(SEEN)",
        "raise type(str(SEEN), (Exception,), {})",
        "return str(SEEN)",
        "return {str(SEEN): 1}",
        "return x * SEEN[-1]",
        "raise __import__('builtins').ImportError(SEEN)",
    ],
)
def test_hidden_numbers_stay_hidden(dummy_judge, grade_dummy, leak):
    cases = [case for name in ("triple", "negate") for case in dummy_judge.suites[name].cases]
    source = f"""
        import sys
        SEEN = sys.__dict__.setdefault("seen", [])
        def triple(x):
            SEEN.append(float(x.flat[0]))
            {leak}
        negate = lambda x: triple(x)
    """
    shown = repr(grade_dummy(source, "triple", "negate"))
    for case in cases:
        number = abs(case.arguments[0].flat[0])
        spellings = (f"{number:.5g}", str(number)[:7])
        assert not case.hidden or not any(each in shown for each in spellings)


def test_the_probe_refuses_a_sandbox_that_leaks(dummy_course):
    with launcher.Launcher(dummy_course.settings.limits, sandboxed=False) as leaky:
        watchdog = Watchdog(leaky.policy)
        with pytest.raises(GradkitError, match=r"open a socket; start a process.*solutions.*WSL2"):
            require_sandbox(dummy_course, leaky, watchdog, [])
        watchdog.close()


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="needs root")
@pytest.mark.parametrize(("mode", "verdict"), [(0o700, "passed"), (0o755, "could read")])
def test_without_landlock_file_permissions_must_do(dummy_course, mode, verdict):
    script = textwrap.dedent(f"""
        import errno, pathlib, tempfile, pyseccomp
        from gradkit.course import open_course
        from gradkit.judge.judge import Judge
        from gradkit.records.submission import Submission
        from gradkit.suite_store import SuiteStore
        old_kernel = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        old_kernel.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
        old_kernel.load()
        with tempfile.TemporaryDirectory() as folder:
            handed_in = pathlib.Path(folder)
            handed_in.chmod({mode})
            (handed_in / "a.py").write_text("import b; triple = b.thrice")
            helper = b"thrice = lambda x: 3 * x"
            work = Submission("a", {{"a.py": (handed_in / "a.py").read_bytes(), "b.py": helper}})
            suites = SuiteStore(open_course(pathlib.Path.cwd()), b"secret")
            with Judge(suites, protected=[handed_in]) as judge:
                print(judge.judge(work, ["triple"]).exercises[0].status)
    """)
    dummy_course.root.chmod(0o700)
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=dummy_course.root, capture_output=True, text=True
    )
    assert verdict in run.stdout + run.stderr.strip().rpartition("\n")[2]


def test_workers_without_fork_as_on_windows(dummy_course, monkeypatch):
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    with Judge(SuiteStore(dummy_course)) as judge:
        source = "def triple(x):\n    while True: pass\ndef negate(x):\n    print(x); return -x"
        results = grading_with(judge)(source, "triple", "negate")
    assert [each.status for each in results.values()] == ["timeout", "passed"]
    with pytest.raises(GradkitError, match="WSL2"):
        Judge(SuiteStore(dummy_course, b"secret"))


def test_a_killed_warm_python_is_replaced(dummy_course):
    interpreter.start_warm_python()
    process, _ = interpreter._warm_python
    process.kill()
    process.wait()
    with Judge(SuiteStore(dummy_course)) as judge:
        assert grading_with(judge)("def triple(x): return 3 * x", "triple")["triple"].score == 3


@pytest.mark.parametrize(
    "filling",
    [
        "for n in range(10**6): os.mkdir(f'd{n}'); open(f'd{n}/f', 'w').write('x' * 10**6)",
        "for n in range(10**6): os.mkdir('deeper' * 9); os.chdir('deeper' * 9)",
    ],
)
def test_folders_do_not_escape_the_cap_or_the_cleaning(grade_dummy, dummy_judge, filling):
    result = grade_dummy(succeeding_if(filling), "triple")["triple"]
    assert "MB of files" in result.message
    assert not list(Path(dummy_judge.runner.launcher.policy.scratch).iterdir())


def test_the_solutions_never_touch_the_scratch_space(dummy_course):
    solution = dummy_course.root / "solutions/unit1_scaling.py"
    solution.write_text(solution.read_text() + "\nexec('pass')\n")  # so it is run for real
    source = """
        import os
        def tripled_totals(x, step):
            kept = triple(x)[::step]
            assert os.listdir() == ["answer.py"]
            return kept.sum(1), kept.sum(0)
    """
    with Judge(SuiteStore(dummy_course, b"secret")) as judge:
        assert grading_with(judge)(source, "tripled_totals")["tripled_totals"].status == "passed"


def test_a_named_package_brings_what_it_depends_on_and_no_more(dummy_course):
    settings = dummy_course.root / "course.yml"
    settings.write_text(settings.read_text().replace("{cpu", "{packages: [numpy, torch], cpu"))
    source = f"""
        import torch
        def triple(x):
            leaf = torch.tensor(x, requires_grad=True)
            (1.5 * leaf**2).sum().backward()
            return leaf.grad.numpy()
        def negate(x):
            open({pytest.__file__!r})
            return -x
    """
    with Judge(SuiteStore(open_course(dummy_course.root), b"secret")) as judge:
        results = grading_with(judge)(source, "triple", "negate")
    assert results["triple"].status == "passed", results["triple"].message
    assert "does not allow" in results["negate"].message


def test_the_sandbox_is_built_on_older_systems(monkeypatch, tmp_path):
    import landlock.plumbing

    from gradkit.execution.sandbox import linux

    expected = linux._call_filter(may_write=False)
    resolve = linux.seccomp.resolve_syscall
    newest = ("clone3", "close_range", "faccessat2")
    monkeypatch.setattr(
        linux.seccomp, "resolve_syscall", lambda arch, n: -1 if n in newest else resolve(arch, n)
    )
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert linux._call_filter(may_write=False) == expected
    monkeypatch.setattr("platform.release", lambda: "6.1.85+")
    monkeypatch.setattr(linux, "Ruleset", landlock.plumbing.find_generic_reason_from_platform)
    assert callable(linux.prepare_lock([], tmp_path))
