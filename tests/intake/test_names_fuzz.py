import contextlib
from datetime import datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from gradkit.intake import names, read_upload
from gradkit.intake.roster import read_roster
from gradkit.source.copies import without_copy_mark
from gradkit.support.errors import GradkitError
from tests.intake.downloads import RIGHT, zipped

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
numbers = st.integers(1, 10**12).map(str)
file_names = st.text("abLATE019_-. ()é", min_size=1, max_size=20)
words = st.text("abcxyzéß李", min_size=1, max_size=8)


@seeded
@given(st.lists(words, max_size=3).map("_".join), st.booleans(), numbers, numbers, file_names)
def test_canvas_names(who, late, user, attachment, file):
    name = f"{who}_{'LATE_' * late}{user}_{attachment}_{file}"
    assert names.canvas_name(name, user) == (who, user, late, file, int(attachment))


@seeded
@given(st.booleans(), st.text("aZ09", min_size=5, max_size=5), numbers, file_names)
def test_anonymous_canvas_names(late, user, attachment, file):
    name = f"{'LATE_' * late}anon_{user}_{attachment}_{file}"
    assert names.canvas_readings(name) == [("", user, late, file, int(attachment))]


@seeded
@given(st.text("aB é'-.2", min_size=1), numbers, st.just("") | file_names)
def test_moodle_names(who, participant, file):
    name = f"{who}_{participant}_assignsubmission_file_{file}"
    assert names.moodle_name(name) == (who, participant, file)


@seeded
@given(file_names, words, st.datetimes(datetime(2000, 1, 1)), st.just("") | file_names)
def test_blackboard_names(title, login, at, file):
    name = f"{title}_{login}_attempt_{at:%Y-%m-%d-%H-%M-%S}" + (f"_{file}" if file else ".txt")
    assert names.blackboard_name(name)[:3] == (f"{title}_{login}", at.replace(microsecond=0), file)


@seeded
@given(words, st.lists(st.sampled_from([" (1)", "(12)", "-2", " - Copy", " copy 2", "-Copy1"])))
def test_copy_marks(stem, marks):
    assert without_copy_mark(stem + "".join(marks[:5])) == stem


@settings(seeded, max_examples=400)
@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_zip_never_raises_and_never_yields_other_code(changes):
    data = bytearray(zipped({"w/a.py": RIGHT}))
    for position, byte in changes:
        data[position % len(data)] = byte
    upload = read_upload("ann", "w.zip", bytes(data))
    assert set(upload.files.values()) <= {RIGHT}
    assert upload.files or upload.unreadable


@seeded
@given(st.binary() | st.text('id,name;"\n\r\t =7').map(str.encode))
def test_any_bytes_are_a_roster_or_a_message(data):
    with contextlib.suppress(GradkitError):
        assert all(entry.learner for entry in read_roster("roster.csv", b"id,name\n" + data))
