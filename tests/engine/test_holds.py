"""A zero needs evidence: what waits for staff, and what stays final."""

import io
import json

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from gradkit.intake import limits, read_upload
from gradkit.judge.judge import Judge
from gradkit.records import Hold, SubmissionResult
from gradkit.records.manifest import SubmitManifest, Versions, digest_of
from gradkit.records.submission import Submission
from gradkit.report.page import render_report
from gradkit.source.attachments import EXERCISES_NOTE
from gradkit.suite_store import SuiteStore
from tests.intake.downloads import zipped

RIGHT = "def triple(x):\n    return 3 * x\n"
WRONG = "def triple(x):\n    return x\n"
STUB = 'def triple(x):\n    """Thrice."""\n    # YOUR CODE HERE\n    raise NotImplementedError\n'
OTHER = "def negate(x):\n    return -x\n"
PNG = b"\x89PNG\r\n\x1a\n\0\0"


def notebook(*cells):
    """A cell is code, or a pair of its type and its text."""
    pairs = (("code", cell) if isinstance(cell, str) else cell for cell in cells)
    return json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in pairs]})


def prefixed(mark, code):
    return "".join(mark + line for line in code.splitlines(True))


def saved(save):
    stream = io.BytesIO()
    save(stream, np.ones(3))
    return stream.getvalue()


def handed_in(files):
    data = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    return read_upload("ann", "work.zip", zipped(data))


@pytest.fixture
def judged(dummy_judge):
    def judge(files, **fields):
        return dummy_judge.judge(replace(handed_in(files), **fields), ["triple"]).exercises[0]

    return judge


TRACES = {
    "markdown": {"a.ipynb": notebook(("markdown", RIGHT))},
    "raw cell beside its stub": {"a.ipynb": notebook(STUB, ("raw", RIGHT))},
    "fenced": {"a.ipynb": notebook(STUB, ("markdown", f"Mine:\n```python\n{RIGHT}```"))},
    "inline": {"a.ipynb": notebook(("markdown", "It is `triple = lambda x: 3 * x`."))},
    "unindented": {"a.ipynb": notebook(("markdown", "def triple(x):\nreturn 3 * x"))},
    "colab's export": {"a.py": OTHER + prefixed("# ", f"%%time\n{RIGHT}")},
    "comment after its stub": {"a.py": STUB + OTHER + prefixed("#", RIGHT)},
    "string": {"a.py": f"'''\n{RIGHT}'''\n{STUB}"},
    "method": {"a.py": "class Mine:\n" + prefixed("    ", RIGHT)},
    "text file": {"notes.md": prefixed("> ", RIGHT), "a.py": STUB + OTHER},
}


@pytest.mark.parametrize("kind", TRACES)
def test_an_answer_outside_code_waits(judged, kind):
    result = judged(TRACES[kind])
    assert (result.score, result.hold) == (None, Hold("outside_code", next(iter(TRACES[kind]))))


@pytest.mark.parametrize("name", ["loss.png", "a.pdf", "report.html", "scan", "x.unknown"])
@pytest.mark.parametrize("code", [OTHER, STUB], ids=["no definition", "a unit of stubs"])
def test_an_unread_file_of_any_name_waits(judged, name, code):
    assert judged({"a.py": code, name: PNG}).hold == Hold("unread_file", name)


def test_a_file_that_arrived_empty_waits(judged):
    assert judged({"a.py": ""}).hold == Hold("unread_file", "a.py")
    assert judged({"a.py": OTHER, "unit1_scaling.py": ""}).hold.file == "unit1_scaling.py"
    assert judged({"a.py": OTHER, "tools/__init__.py": ""}).score == 0


FINAL = {
    "stub": {"a.py": STUB},
    "stub among answers": {"a.py": STUB + OTHER, "proof.pdf": PNG},
    "stub in a comment": {"a.py": STUB + prefixed("# ", STUB)},
    "a mention": {"a.ipynb": notebook(STUB, ("markdown", "I gave up on `triple(x)`."))},
    "a text that was read": {"a.py": OTHER, "README.txt": "I gave up on triple."},
    "data": {"a.py": OTHER, "w.npy": saved(np.save), "w.npz": saved(np.savez)},
    "own mistake": {"a.py": WRONG + prefixed("# ", RIGHT), "proof.pdf": PNG},
    "own typo": {"a.py": "def triple(x):\n    return thre * x\n"},
    "own syntax error": {"a.py": "def triple(x)\n    return 3 * x\n"},
    "a library in a demo": {"a.py": f"import pandas\n{WRONG}pandas.Series(triple(1))\n"},
    "a whole kit": {
        "exercises/unit1_scaling.py": STUB,
        "exercises/README.md": EXERCISES_NOTE,
        **dict.fromkeys(["course/settings.json", "videos/1.mp4", "data/d/x.gz", "README.md"], PNG),
    },
}


@pytest.mark.parametrize("kind", FINAL)
def test_what_the_grader_saw_is_final(judged, kind):
    result = judged(FINAL[kind])
    assert (result.score, result.hold) == (0, None)


def test_a_kit_that_was_answered_in_its_stubs_is_read(judged):
    kit = {"course/settings.json": "{}", "exercises/a.py": STUB}
    assert judged({**kit, "course/stubs/a.py": RIGHT}).status == "passed"
    assert list(handed_in({**kit, "course/stubs/a.py": STUB}).files) == ["exercises/a.py"]


def test_our_own_report_is_no_answer(judged, dummy_judge):
    page = render_report(dummy_judge.course, SubmissionResult.of("ann", []))
    assert judged({"a.py": STUB, "mine.html": page}).score == 0


def test_the_lessons_own_example_is_no_answer(dummy_course):
    example = "# %% [markdown]\n# Not like this:\n#\n" + prefixed("#     ", WRONG)
    with (dummy_course.root / "solutions/unit1_scaling.py").open("a") as lesson:
        lesson.write(example)
    works = [{"a.py": STUB + example}, {"a.ipynb": notebook(STUB, ("markdown", WRONG))}]
    with Judge(SuiteStore(dummy_course, b"secret")) as judge:
        assert [judge.judge(handed_in(each), ["triple"]).score for each in works] == [0, 0]


def test_a_helper_in_markdown_waits(judged):
    cells = ("markdown", "def three():\n    return 3"), "def triple(x):\n    return three() * x"
    assert judged({"a.ipynb": notebook(*cells)}).hold == Hold("outside_code", "a.ipynb")


def claim(code):
    checked, files = {"triple": "passed"}, [digest_of(code.encode())]
    return msgspec.json.encode(SubmitManifest(1, "", "", Versions("3.9", "1.2"), checked, files))


def test_what_passed_there_and_fails_here_waits(judged):
    result = judged({"a.py": WRONG, "gradkit-submission.json": claim(WRONG)})
    assert (result.score, result.hold) == (None, Hold("passed_check", "a.py"))
    assert "Python 3.9 and NumPy 1.2" in result.message


@pytest.mark.parametrize(
    "manifest", [claim(RIGHT), b'{"format": 1, "learner": "ann"}', b'{"checked": 3}', b"\xff["]
)
def test_a_stale_old_or_damaged_manifest_changes_nothing(judged, manifest):
    assert judged({"a.py": WRONG, "gradkit-submission.json": manifest}).score == 0


def test_failing_only_hidden_cases_is_the_learners_own(judged, dummy_judge):
    public = [
        case.arguments[0].tolist() for case in dummy_judge.suites["triple"].cases if not case.hidden
    ]
    code = f"def triple(x):\n    return 3 * x if x.tolist() in {public} else x\n"
    result = judged({"a.py": code, "gradkit-submission.json": claim(code)})
    assert (result.status, result.hold) == ("failed", None)


@pytest.mark.parametrize(
    ("new", "old", "status"),
    [
        (WRONG, RIGHT, "failed"),
        (STUB, RIGHT, "passed"),
        ("triple = 5", RIGHT, "passed"),
        ("def f(x):\n    return 3 * x\ntriple = f", WRONG, "passed"),
        (prefixed("# ", RIGHT), WRONG, "could_not_grade"),
        ("\0", WRONG, "could_not_grade"),
        (WRONG, "\0", "failed"),
    ],
)
def test_the_newest_attempt_decides(judged, new, old, status):
    assert judged({"new.py": new, "old.py": old}, ages={"old.py": 1}).status == status


def test_a_file_too_large_to_keep_is_named_and_waits(judged, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ATTACHMENT_BYTES", 5)
    files = {"a.py": OTHER, "scan.png": PNG}
    assert b"scan.png" in handed_in(files).attachments[judged(files).hold.file]


def test_check_gives_the_learner_no_hold_for_a_plot(dummy_course):
    work = Submission("ann", {"a.py": STUB.encode()}, attachments={"loss.png": PNG})
    with Judge(SuiteStore(dummy_course)) as judge:
        assert judge.judge(work, ["triple"]).exercises[0].status == "not_attempted"


OBSTACLES = {
    "a helper that was left out": ("missing_helper", "from tools import K\n", "K * x"),
    "a data file that was left out": ("missing_helper", "", "int(open('k.txt').read()) * x"),
    "an installed library": ("missing_helper", "import pandas\n", "pandas.Series(3)[0] * x"),
    "an older NumPy": ("environment", "import numpy as np\n", "np.float_(3) * x"),
    "the sandbox": ("environment", "import os\n", "os.fork() * x"),
}


@pytest.mark.parametrize("kind", OBSTACLES)
def test_a_failure_that_may_not_be_the_learners_waits(judged, kind):
    reason, before, value = OBSTACLES[kind]
    result = judged({"a.py": f"{before}def triple(x):\n    return {value}\n"})
    assert (result.score, result.hold) == (None, Hold(reason, "a.py"))


def test_a_newer_pythons_syntax_passes_or_waits(judged):
    code = 'def triple(x):\n    d = {"k": 3}\n    return int(f"{d["k"]}") * x\n'
    result = judged({"a.py": code})
    assert result.status == "passed" or result.hold == Hold("environment", "a.py")


def test_a_later_cell_that_changes_the_answer_is_named(judged):
    cells = "k = 3", "def triple(x):\n    return k * x", "for k in (1, 2):\n    pass"
    result = judged({"a.ipynb": notebook(*cells)})
    assert result.hold == Hold("other_cell", "a.ipynb") and "cell 3" in result.message


def test_a_data_file_lies_beside_the_code(judged):
    code = "def triple(x):\n    return int(open('k.txt').read()) * x\n"
    assert judged({"a.py": code, "k.txt": "3"}).status == "passed"
