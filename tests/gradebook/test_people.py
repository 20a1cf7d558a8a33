"""One learner, whatever they are called; and never a guess between two."""

import pytest

from gradkit import grading
from gradkit.exports.sent import Sent
from gradkit.gradebook import people, work
from gradkit.gradebook.decisions import Conflict, decide
from gradkit.gradebook.rubric_marks import Choice
from gradkit.gradebook.rubrics import Rubric
from gradkit.grading import judge_queued
from gradkit.intake.roster import RosterEntry, read_roster
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import (
    IN_TURN,
    RIGHT,
    STAFF,
    WRITTEN,
    handed_in,
)

CANVAS_ROSTER = b'Student,ID,SIS User ID,SIS Login ID,Section\n"Quill, Ida",4417,S09,iquill,B\n'


def arrive(room, *hand_ins):
    """Each is a source, an id and a name."""
    given = [
        handed_in(key, RIGHT, source=source, source_id=key, name=name)
        for source, key, name in hand_ins
    ]
    return grading.receive(room.book, given)


@pytest.mark.parametrize("position", range(3))
def test_ids_meet_whenever_the_roster_comes(room, position):
    steps = [
        lambda: arrive(room, ("canvas", "4417", "quillida")),
        lambda: arrive(room, ("folder", "IQuill", "")),
    ]
    roster = read_roster("roster.csv", CANVAS_ROSTER)
    steps.insert(position, lambda: people.import_roster(room.book, roster, STAFF))
    for step in steps * 2:
        step()
    [ida] = people.everyone(room.book)
    assert (ida.key, ida.name, ida.section) == ("iquill", "Quill, Ida", "B")
    assert len(work.works_of(room.book, ida.id)) == 2
    assert {people.find_learner(room.book, each) for each in ("4417", "s09", "Ida Quill")} == {ida}


def test_namesakes_and_lookalike_ids_stay_apart(room):
    roster = [RosterEntry("al1", "Ann Lee"), RosterEntry("al2", "Ann Lee"), RosterEntry("4417")]
    people.import_roster(room.book, roster, STAFF)
    assert "kept apart" in arrive(room, ("canvas", "4417", "someone")).notes[0]
    arrive(room, ("folder", "bo", ""), ("folder", "Bo", ""))
    assert room.learners() == ["4417", "4417-2", "Bo", "al1", "al2", "bo"]
    with pytest.raises(GradkitError, match="could be"):
        people.find_learner(room.book, "Ann Lee")


def test_a_roster_that_joins_two_people_is_refused_whole(room):
    people.import_roster(room.book, read_roster("roster.csv", CANVAS_ROSTER), STAFF)
    clash = [RosterEntry("new"), RosterEntry("iquill", aliases={"canvas": "5000"})]
    with pytest.raises(GradkitError, match="different people"):
        people.import_roster(room.book, clash, STAFF)
    assert room.learners() == ["iquill"]


def test_merging_keeps_decisions_and_refuses_to_choose_between_them(room):
    arrive(room, ("folder", "a", ""), ("folder", "b", ""))
    room.decide("a", "score", "", 5)
    room.decide("b", "score", "", 2)
    with pytest.raises(GradkitError, match="Take one back"):
        people.merge(room.book, *people.everyone(room.book), STAFF)
    room.decide("b", "score", "", None)
    people.merge(room.book, *people.everyone(room.book), STAFF)
    assert (room.learners(), room.outcome("a")) == (["b"], 5)


def answered(room, learner, text, points):
    room.grade(handed_in(learner, RIGHT + WRITTEN.replace("Three copies.", text)))
    room.decide(learner, "score", "why_triple", points)
    return room.mark(learner).work_id


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("last", [None, 0.5])
def test_a_merge_keeps_the_mark_of_every_text_that_either_sent(room, order, last):
    item = Rubric(room.book, "first", "why_triple").add("Clear", 2, STAFF)
    first = answered(room, "a", "One.", Choice(frozenset([item.id])))
    second = answered(room, "a", "Two.", 1)
    room.decide("a", "score", "why_triple", last)
    third = answered(room, "b", "Three.", 1.5)
    people.merge(room.book, *people.everyone(room.book)[::order], STAFF)
    judge_queued(room.book, IN_TURN)
    for attempt, outcome in [(third, 5.5), (second, 4.5 if last else "pending"), (first, 6)]:
        room.decide("a", "counts", "", attempt)
        assert room.outcome("a") == outcome
    Rubric(room.book, "first", "why_triple").remove(item.id, item.version, STAFF)
    assert room.outcome("a") == "pending"


def test_a_merge_refuses_two_marks_for_one_text_but_not_two_that_agree(room):
    answered(room, "a", "One.", 1)
    answered(room, "b", "One.", 2)
    with pytest.raises(GradkitError, match="differs: score first why_triple"):
        people.merge(room.book, *people.everyone(room.book), STAFF)
    room.decide("b", "score", "why_triple", 1)
    stale = room.mark("b").change("score", "why_triple", 0)
    people.merge(room.book, *people.everyone(room.book), STAFF)
    judge_queued(room.book, IN_TURN)
    assert room.outcome("b") == 5
    with pytest.raises(Conflict):
        decide(room.book, [stale], STAFF)


def test_a_merge_keeps_what_was_exported(room):
    arrive(room, ("folder", "a", ""), ("folder", "b", ""))
    duplicate, kept = people.everyone(room.book)
    sent = Sent(room.book, "canvas", "first")
    sent[duplicate.id] = 4
    sent.save()
    people.merge(room.book, duplicate, kept, STAFF)
    assert Sent(room.book, "canvas", "first") == {kept.id: 4}


def test_a_merged_learner_keeps_their_personal_link(room):
    arrive(room, ("folder", "a", ""), ("folder", "b", ""))
    [token] = people.issue_links(room.book, people.everyone(room.book)[:1], STAFF)
    people.merge(room.book, *people.everyone(room.book), STAFF)
    assert people.learner_with_link(room.book, token).key == "b"
