import json
from datetime import UTC, datetime

import msgspec
import pytest

from gradkit.intake import open_intake
from gradkit.support.errors import GradkitError
from tests.intake.downloads import NEGATE, PDF, RIGHT, WRONG, notebook, read, written, zipped


def files_by_learner(submissions):
    return {each.learner: each.files for each in submissions}


def packed(learner, code, assignment="first"):
    manifest = {"format": 1, "assignment": assignment, "learner": learner}
    return zipped({"gradkit-submission.json": json.dumps(manifest), "unit1_scaling.py": code})


def test_canvas(download):
    intake, submissions = download(
        {
            "quillida_4417_902211_unit1_scaling-1.py": RIGHT,
            "quillida_4417_902212_more_2_3_work.py": NEGATE,
            "östbo_LATE_4418_902213_work.zip": zipped({"a.py": WRONG}),
            "reedal_4419_text.html": b"<p>My answer</p>",
            "index.txt": b"a stray",
        }
    )
    ida, al, bo = submissions
    assert intake.source == "canvas" and "index.txt" in intake.notes[0]
    assert ida.files == {"unit1_scaling-1.py": RIGHT, "more_2_3_work.py": NEGATE}
    assert (ida.learner, ida.source_id, ida.name) == ("4417", "4417", "quillida")
    assert (ida.marked_late, bo.marked_late, bo.files) == (False, True, {"work.zip/a.py": WRONG})
    assert list(al.attachments) == ["text.html"]


def test_names_that_only_look_like_canvas(download):
    intake, submissions = download({"ann_2031_1_x/a.py": RIGHT, "bo_2031_1_x/a.py": WRONG})
    assert intake.source == "folder" and len(submissions) == 2


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(download, joint):
    intake, submissions = download(
        {
            f"Ida Quill_88213_assignsubmission_file{joint}my_work.py": RIGHT,
            f"Ida Quill_88213_assignsubmission_onlinetext{joint}onlinetext.html": b"<p>Hi</p>",
            f". Mononym_7_assignsubmission_file{joint}a.py": RIGHT,
            f"Al Reed_1_assignsubmission_file{joint}a.py": RIGHT,
            f"Al Reed_2_assignsubmission_file{joint}a.py": WRONG,
        },
        name="DL210-Scaling-551",
    )
    assert files_by_learner(submissions) == {
        "Ida Quill": {"my_work.py": RIGHT},
        ". Mononym": {"a.py": RIGHT},
        "Al Reed 1": {"a.py": RIGHT},
        "Al Reed 2": {"a.py": WRONG},
    }
    assert intake.source == "moodle" and "Al Reed" in intake.notes[0]
    assert submissions[-1].source_id == "88213" and not submissions[-1].unreadable
    assert submissions[-1].source_name.startswith("Ida Quill_88213_assignsubmission_file")


def test_blackboard(download):
    first = "Totals_i_quill_attempt_2031-03-04-17-05-09"
    receipt = (
        "Name: Ida Quill (i_quill)\r\nAssignment: Totals\r\n\r\nFiles:\r\n"
        f"\tOriginal filename: größe.py\r\n\tFilename: {first}_gr.py\r\n"
    )
    intake, (al, earlier, later) = download(
        {
            f"{first}.txt": receipt.encode(),
            f"{first}_gr.py": WRONG,
            "Totals_i_quill_attempt_2031-03-05-08-00-00_b.py": RIGHT,
            "Totals_areed_attempt_2031-03-04-10-00-00.txt": b"Name: Al Reed (areed)\n",
        }
    )
    assert (intake.source, intake.assignment_hint) == ("blackboard", "second")
    assert (earlier.learner, earlier.name) == ("i_quill", "Ida Quill")
    assert earlier.files == {"größe.py": WRONG}
    assert (later.learner, later.submitted_at) == ("i_quill", datetime(2031, 3, 5, 8))
    assert al.learner == "areed" and "No file is attached" in al.unreadable[0].text


@pytest.mark.parametrize("top", ["", "submitted/"])
def test_nbgrader(download, top):
    beside = {"nbgrader_config.py": b"", "source/first/a.ipynb": notebook(RIGHT)} if top else {}
    intake, submissions = download(
        {
            f"{top}ida/first/a.ipynb": notebook(WRONG),
            f"{top}ida/first/timestamp.txt": b"2031-03-04 17:05:09.123456 UTC",
            f"{top}ida/second/b.ipynb": notebook(NEGATE),
            **beside,
        }
    )
    assert (intake.source, intake.assignment_hint, intake.notes) == ("nbgrader", "", [])
    assert [each.source_name for each in submissions] == ["ida/first", "ida/second"]
    assert submissions[0].files == {"a.ipynb": notebook(WRONG)}
    assert submissions[0].submitted_at == datetime(2031, 3, 4, 17, 5, 9, 123456, UTC)


def test_an_nbgrader_assignment_brings_the_earlier_notebooks(download):
    one, two = {"unit1_scaling.ipynb": notebook(RIGHT)}, {"unit2_totals.ipynb": notebook(NEGATE)}
    files = {f"ida/first/{name}": data for name, data in one.items()}
    files |= {f"ida/second/{name}": data for name, data in two.items()}
    _, (first, second) = download(files, name="submitted")
    assert (first.files, second.files) == (one, one | two)


@pytest.mark.parametrize(
    ("zone", "stamp", "hour"),
    [
        ("America/New_York", "2031-03-04 17:05:09.123456 EST", 22),
        ("America/New_York", "2031-11-02 01:05:09.123456 EST", 6),
        ("America/New_York", "2031-03-04 17:05:09.123456", 17),
        ("Europe/Zurich", "2031-03-04 17:05:09.123456 +03", 14),
        ("Europe/Zurich", "2031-03-04 17:05:09.123456 EST", None),
        ("Europe/Zurich", "2031-03-04 17:05:09 America/New_York", 22),
        ("Europe/Zurich", "2031-03-0", None),
        ("Europe/Zurich", "17:05:09", None),
    ],
)
def test_nbgrader_timestamps_in_a_local_zone(dummy_course, tmp_path, zone, stamp, hour):
    folder = tmp_path / "submitted/ida/first"
    folder.mkdir(parents=True)
    (folder / "a.py").write_bytes(RIGHT)
    (folder / "timestamp.txt").write_text(stamp)
    dummy_course.settings = msgspec.structs.replace(dummy_course.settings, timezone=zone)
    with open_intake(tmp_path / "submitted", dummy_course) as intake:
        [submission] = intake
    assert (submission.submitted_at and submission.submitted_at.hour) == hour
    assert bool(submission.notes) == (hour is None)


def test_packed_hand_ins_that_name_nobody_are_told_apart(download):
    files = {"gradkit-submission.json": b'{"assignment": "first"}', "a.py": RIGHT}
    _, [one] = download(files, name="first-submission")
    _, [other] = download(files | {"a.py": WRONG}, name="first-submission (1)")
    assert "" != one.nameless != other.nameless != ""
    assert not download(files, name="ida")[1][0].nameless


def test_nbgrader_without_timestamps(download):
    intake, _ = download({"a/first/x.py": RIGHT, "b/first/x.py": RIGHT}, name="submitted")
    assert (intake.source, intake.assignment_hint) == ("nbgrader", "first")


@pytest.mark.parametrize(
    ("files", "learners"),
    [
        (["ann/a.py", "bo/deep/er/b.py", "roster.csv"], ["ann", "bo"]),
        (["ann/a.py", "bo/a.py", "cy.py", "unit1_scaling.py"], ["ann", "bo", "cy"]),
        (["ann/a.py", "bo/report.pdf"], ["ann", "bo"]),
        (["ann/a.py", "bo/x/timestamp.txt"], ["ann", "bo"]),
        (["negate/a.py", "triple/a.py"], ["negate", "triple"]),
        (["solutions/a.py", "exercises/a.py"], ["exercises", "solutions"]),
        (["ann/exercises/unit1_scaling.py"], ["ann"]),
        (["ann/report.pdf"], ["ann"]),
        (["ann.py", "bo.b.ipynb", "cy.pdf", "di.tar.gz"], ["ann", "bo.b", "cy", "di"]),
        (["s-1.py", "s-2.py"], ["s-1", "s-2"]),
        (["ann_unit1_scaling.py", "ann_unit2_totals.py", "bo_unit1_scaling.py"], ["ann", "bo"]),
        (["unit1_scaling.py", "unit1_scaling (1).py", "lab_tools.py"], ["download"]),
        (["triple.py", "Copy of triple.py", "old/triple.py", "data/x.npy"], ["download"]),
        (["exercises/a.py", "notebooks/a.ipynb"], ["download"]),
        (["course/settings.json", "mine/a.py", "more/a.py", "check.py"], ["download"]),
    ],
)
def test_a_class_or_one_learner(download, files, learners):
    _, submissions = download({name: PDF if name.endswith("pdf") else RIGHT for name in files})
    assert [each.learner for each in submissions] == learners


def test_files_that_answer_different_exercises_are_one_hand_in_that_may_be_a_class(download):
    _, (only,) = download({"up.py": RIGHT, "down.py": NEGATE})
    assert len(only.files) == 2 and only.senders == {"up.py": "up", "down.py": "down"}


def test_zips_from_submit(download):
    intake, submissions = download({"1.zip": packed("ann", RIGHT), "2.zip": packed("bo", WRONG)})
    assert [(s.learner, *s.files.values()) for s in submissions] == [("ann", RIGHT), ("bo", WRONG)]
    assert intake.assignment_hint == "first"


def test_one_zip_from_submit(tmp_path, dummy_course):
    written(tmp_path, {"work.zip": packed("ann", RIGHT)})
    intake, submissions = read(tmp_path / "work.zip", dummy_course)
    assert files_by_learner(submissions) == {"ann": {"unit1_scaling.py": RIGHT}}
    assert (intake.assignment_hint, intake.notes) == ("first", [])


def test_a_zip_cannot_take_a_classmates_place(download):
    _, submissions = download({"ann.zip": packed("ann", RIGHT), "bo.zip": packed("ann", WRONG)})
    assert [(s.learner, s.rival_names) for s in submissions] == [("ann", ()), ("bo", ("bo", "ann"))]


def test_one_file_brings_what_it_imports(tmp_path, dummy_course):
    work = written(tmp_path / "w", {"ann.py": b"import tools", "tools.py": RIGHT, "bo.py": WRONG})
    _, (only,) = read(work / "ann.py", dummy_course)
    assert (only.learner, set(only.files)) == ("ann", {"ann.py", "tools.py"})


def test_the_solutions_are_one_learner(course):
    intake, (only,) = read(course.root / "solutions", course)
    assert {f"{unit.id}.py" for unit in course.settings.units} <= set(only.files)
    assert intake.notes == []


@pytest.mark.parametrize(
    ("name", "message"),
    [("nothing", "no file or folder"), ("a.rar", "not a .py file"), ("empty", "no submissions")],
)
def test_what_is_no_download(tmp_path, dummy_course, name, message):
    written(tmp_path, {"a.rar": b"Rar!", "empty/.DS_Store": b""})
    with pytest.raises(GradkitError, match=message):
        read(tmp_path / name, dummy_course)
