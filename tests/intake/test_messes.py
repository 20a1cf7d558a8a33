"""Work as learners really hand it in, taken all the way to a mark."""

import os
import tracemalloc
import zipfile

import pytest

from gradkit.intake import limits, open_intake, read_upload
from gradkit.source.cells import read_sources
from gradkit.support.errors import GradkitError
from tests.intake.downloads import (
    PDF,
    RIGHT,
    WRONG,
    encrypted,
    notebook,
    read,
    written,
    zip_link,
    zipped,
)

STUB = b"def triple(x):\n    raise NotImplementedError\n"
USES_HELPER = b"from helpers import three\ndef triple(x):\n    return three * x\n"
KIT = {
    "kit/course/settings.json": b"{}",
    **{f"kit/engine/gradkit/m{number}.py": WRONG for number in range(250)},
    "kit/course/solutions/unit1_scaling.py": WRONG,
    "kit/data/mnist/train.gz": b"\x1f\x8b",
    "kit/exercises/unit1_scaling.py": RIGHT,
    "kit/notebooks/unit1_scaling.ipynb": notebook(STUB),
}
ENVIRONMENT = {"env/pyvenv.cfg": b"", "env/bin/x.py": WRONG, "env/lib/a/site-packages/b.py": WRONG}


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"a.py": RIGHT})


def damaged():
    data = zipped({"a.py": RIGHT}, zipfile.ZIP_STORED)
    return data.replace(b"3 * x", b"4 * x")


GRADED_AS_CLEAN = {
    "renamed": {"final FINAL (1).PY": RIGHT},
    "saved as text": {"triple.py.txt": RIGHT},
    "notebook saved as json": {"triple.ipynb.json": notebook(RIGHT)},
    "no suffix": {"triple": RIGHT},
    "from Windows": {"a.py": b"\xef\xbb\xbf" + RIGHT.replace(b"\n", b"\r\n")},
    "zip in a zip": {"work.zip": nested(2)},
    "zip with backslashes": {"w.zip": zipped({"w\\a.py": RIGHT, "w\\.git\\b.py": WRONG})},
    "from macOS": {"w.zip": zipped({"a.py": RIGHT, "__MACOSX/._a.py": b"\0"})},
    "checkpoint": {"a.ipynb": notebook(RIGHT), ".ipynb_checkpoints/a.ipynb": notebook(WRONG)},
    "stub beside it": {"triple.py": STUB, "triple (1).py": RIGHT},
    "helper renamed by the LMS": {"a-1.py": USES_HELPER, "helpers-1.py": b"three = 3\n"},
    "data beside it": {"a.py": RIGHT, "loss.csv": b"step,loss\n1,0.5\n"},
    "environment": {"a.py": RIGHT, **ENVIRONMENT},
    "environment right beside it": {"a.py": RIGHT, "pyvenv.cfg": b"", "bin/x.py": WRONG},
    "zipped environment": {
        "w.zip": zipped({"a.py": RIGHT, **ENVIRONMENT, zip_link("env/bin/python"): "/usr/bin/py"})
    },
    "whole kit": KIT,
    "whole kit, zipped": {"kit.zip": zipped(KIT)},
}
NOT_GRADED = {
    "only report.pdf": {"report.pdf": PDF},
    "only IMG_1.jpg": {"IMG_1.jpg": b"\xff\xd8"},
    "w.rar cannot be read": {"w.rar": b"Rar!", "triple.py": STUB},
    "cut short": {"w.zip": zipped({"a.py": RIGHT})[:-30]},
    "damaged there": {"w.zip": damaged()},
    "encrypted": {"w.zip": encrypted({"a.py": RIGHT})},
    "unusual method": {"w.zip": zipped({"a.py": RIGHT}, zipfile.ZIP_BZIP2)},
    "nested more than 3": {"w.zip": nested(4)},
    "leads out": {"w.zip": zipped({"../a.py": RIGHT})},
    "200 code files": {"w.zip": zipped({f"{number}.py": RIGHT for number in range(201)})},
    "20 zips": {f"{number}.zip": nested(1) for number in range(21)},
    "compete": {"a.py": RIGHT, "a (1).py": WRONG},
}


@pytest.fixture
def mark(tmp_path, dummy_judge):
    """Bo's result, after checking that a classmate's is untouched."""

    def of(files):
        folder = written(tmp_path / "class", {"ann/a.py": RIGHT})
        written(folder / "bo", files)
        _, (ann, bo) = read(folder, dummy_judge.course)
        assert ann.files == {"a.py": RIGHT} and not ann.unreadable
        return dummy_judge.judge(bo, ["triple", "negate"]).exercises

    return of


@pytest.mark.parametrize("mess", GRADED_AS_CLEAN)
def test_graded_like_a_clean_file(mark, mess):
    triple, negate = mark(GRADED_AS_CLEAN[mess])
    assert (triple.status, negate.status) == ("passed", "not_attempted")


@pytest.mark.parametrize("reason", NOT_GRADED)
def test_never_a_zero(mark, reason):
    triple, _ = mark(NOT_GRADED[reason])
    assert (triple.status, triple.score) == ("could_not_grade", None) and reason in triple.message


def test_links_and_pipes_are_never_opened(tmp_path, dummy_course):
    written(tmp_path, {"class/ann/a.py": WRONG, "class/bo/a.py": WRONG, "outside/a.py": RIGHT})
    (tmp_path / "class/bo/b.py").symlink_to(tmp_path / "outside/a.py")
    (tmp_path / "class/bo/more").symlink_to(tmp_path / "outside")
    (tmp_path / "class/cy").symlink_to(tmp_path / "outside")
    os.mkfifo(tmp_path / "class/bo/c.py")
    _, (_, bo, cy) = read(tmp_path / "class", dummy_course)
    assert bo.files == {"a.py": WRONG} and len(bo.unreadable) == 3
    assert not cy.files and "symbolic link" in cy.unreadable[0].text


def test_a_huge_file_is_refused_unread():
    data = zipped({"a.py": bytes(51 * limits.MEGABYTE), "b.py": RIGHT})
    upload = read_upload("ann", "w.zip", data)
    assert list(upload.files) == ["b.py"] and "larger than 50 MB" in upload.unreadable[0].text


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"ann/../../a.py": RIGHT}, "leads out"),
        ({"/etc/a.py": RIGHT}, "leads out"),
        ({"C:\\a.py": RIGHT}, "leads out"),
        ({zip_link("ann/a.py"): "../../a.py"}, "link ann/a.py leads out"),
        ({zip_link("a.py"): "/tmp/a.py"}, "link a.py leads out"),
        ({"d/" * 40 + "a.py": RIGHT}, "more than 32 deep"),
        ({f"{number}/a.py": b"" for number in range(101)}, "more than 100 files"),
        ({"ann/a.npy": bytes(3 * 2**20)}, "more than 2 MB"),
        ({f"{number}{'x' * 60_000}": b"" for number in range(20)}, "list of files"),
    ],
)
def test_outer_zips_that_are_refused(tmp_path, dummy_course, monkeypatch, files, reason):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 100)
    monkeypatch.setattr(limits, "MAX_ZIP_BYTES", 2 * 2**20)
    monkeypatch.setattr(limits, "MAX_ZIP_INDEX_BYTES", 2**20)
    written(tmp_path, {"class.zip": zipped({"bo/a.py": RIGHT, **files})})
    with pytest.raises(GradkitError, match=reason):
        read(tmp_path / "class.zip", dummy_course)


def test_names_that_no_terminal_or_database_should_get(tmp_path, dummy_course):
    names = [os.fsdecode(b"caf\xe9"), "Jose\u0301", "\x1b[2J"]
    folder = written(tmp_path / "class", {f"{name}/a.py": RIGHT for name in names})
    _, submissions = read(folder, dummy_course)
    assert [each.learner for each in submissions] == ["Jos\xe9", "_[2J", "caf\\udce9"]
    assert all(each.files for each in submissions)


def test_uploads():
    assert read_upload("ann", "C:\\work\\a.py", RIGHT).files == {"a.py": RIGHT}
    assert read_upload("ann", "w.ZIP", zipped(KIT)).files["kit/exercises/unit1_scaling.py"] == RIGHT
    assert "damaged" in read_upload("ann", "w.zip", b"PK").unreadable[0].text
    assert read_upload("ann", "a.pdf", PDF).attachments == {"a.pdf": PDF}


def test_a_class_is_never_held_in_memory(tmp_path, dummy_course):
    files = {f"s{number}/a.py": RIGHT + bytes(2**19) for number in range(60)}
    written(tmp_path, {"class.zip": zipped(files)})
    tracemalloc.start()
    with open_intake(tmp_path / "class.zip", dummy_course) as intake:
        total = sum(len(each.files["a.py"]) for each in intake)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < total / 5


@pytest.mark.parametrize(("system", "encoding"), [(3, "utf-8"), (0, "cp437")])
def test_names_in_a_zip_without_the_utf8_flag(system, encoding):
    """macOS and Windows each write their own encoding."""
    name = "aidé.py".encode(encoding)
    member = zipfile.ZipInfo("x" * len(name))
    member.create_system = system
    packed = zipped({member: RIGHT}).replace(b"x" * len(name), name)
    assert list(read_upload("ida", "work.zip", packed).files) == ["aidé.py"]


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "utf-8"])
def test_a_script_is_read_in_the_encoding_that_it_declares(encoding):
    text = f"# -*- coding: {encoding} -*-\nété = 3\n"
    reading = read_sources(read_upload("ida", "work.py", text.encode(encoding)))
    assert [code for _, code in reading.sources[0].cells] == [text]
