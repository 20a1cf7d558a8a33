"""Documents and the record of `gradkit submit` reach the judge and staff through the gradebook."""

from gradkit.gradebook.results import result_of
from gradkit.gradebook.work import submission_of
from gradkit.records import Hold
from tests.engine.test_holds import PNG, WRONG, claim, handed_in


def test_a_hold_names_a_file_that_was_kept(room):
    files = {"a.py": WRONG, "gradkit-submission.json": claim(WRONG), "scan.png": PNG}
    room.grade(handed_in(files), assignment="first")
    work_id = room.mark("ann").work_id
    holds = [each.hold for each in result_of(room.book, work_id, ["triple", "negate"]).exercises]
    assert holds == [Hold("passed_check", "a.py"), Hold("unread_file", "scan.png")]
    assert submission_of(room.book, work_id).attachments["scan.png"] == PNG
    assert room.outcome("ann") == "could_not_grade"
