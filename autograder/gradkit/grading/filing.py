"""Turns an import's hand-ins into attempts. Doing so again changes only what an answer does."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, select

from gradkit.course import Course
from gradkit.course.assignments import Scheme, assignments_of
from gradkit.gradebook import imports, looks, schema, states, work
from gradkit.gradebook.attribution import Share
from gradkit.gradebook.book import among, read_fact
from gradkit.gradebook.decisions import decided, require_past
from gradkit.gradebook.lateness import Timing, may_be_late
from gradkit.gradebook.parcels import Parcel, origin_of
from gradkit.gradebook.schema import attempts, contents, works
from gradkit.gradebook.work import Role
from gradkit.grading import ordering
from gradkit.records.questions import Answers, Question
from gradkit.support.errors import GradkitError
from gradkit.support.moments import parse_deadline

_TIMINGS = {
    Timing.ON_TIME.value: "They were all on time; I will set any late ones myself",
    Timing.AS_BEFORE.value: "Each is as late as that learner's earlier attempts, as for a repair",
}


class Stored(NamedTuple):
    """A work that is in the gradebook, with one of its attempts, if it has any."""

    id: int
    learner_id: int
    digest: str
    received_at: datetime
    submitted_at: datetime | None
    assignment: str | None
    role: str | None
    position: int | None
    timing: str | None

    @property
    def is_filed(self) -> bool:
        return self.role not in (None, Role.ASKED)


class Entry(NamedTuple):
    """One learner's share of one hand-in, on its way to being an attempt."""

    at: int  # the hand-in's position in the download
    share: Share
    parcel: Parcel
    assignments: list[str]  # just one, unless it waits
    waits: bool  # for a question about its assignment or its learner


class Shelf:
    """What is stored already of some learners' work."""

    def __init__(self, db: Connection, learner_ids: Collection[int]) -> None:
        self.db = db
        self._same: dict[tuple[int, str], list[Stored]] = defaultdict(list)
        self._theirs: dict[int, list[Stored]] = defaultdict(list)
        self.last_migrated = read_fact(db, schema.LAST_WORK_BEFORE_IMPORTS) or 0
        columns = *works.c[Stored._fields[:5]], *attempts.c[Stored._fields[5:]]
        query = select(*columns).select_from(works.outerjoin(attempts))
        query = query.where(among(works.c.learner_id, learner_ids))
        for each in map(Stored._make, db.execute(query.order_by(attempts.c.position)).all()):
            self._same[each.learner_id, each.digest].append(each)
            self._theirs[each.learner_id].append(each)
        # An earlier gradkit read downloads differently, so its works are known by their code.
        query = select(works, contents.c.files).join(contents).where(contents.c.packed.is_(None))
        query = query.where(
            works.c.id <= self.last_migrated, among(works.c.learner_id, learner_ids)
        )
        self._migrated = {r.id: (set(r.files.values()), origin_of(r)) for r in db.execute(query)}

    def copies(self, learner_id: int, parcel: Parcel) -> list[Stored]:
        """The stored works that are this very hand-in."""
        found = self._same.get((learner_id, parcel.digest), [])
        if not self._migrated:
            return found
        likeness = set(parcel.packed.files.values()), origin_of(parcel.packed.about)
        return [s for s in self._theirs[learner_id] if self._migrated.get(s.id) == likeness] + found

    def lacks_attachments(self, work_id: int) -> bool:
        return work_id in self._migrated

    def has_others(self, entry: Entry, work_id: int) -> bool:
        theirs = self._theirs[entry.share.learner_id]
        return any(each.id < work_id and each.assignment in entry.assignments for each in theirs)

    def after(self, stored: Stored) -> set[int]:
        return {
            each.id
            for each in self._theirs[stored.learner_id]
            if (each.assignment, each.role) == (stored.assignment, Role.SENT)
            if (each.position or 0) > (stored.position or 0)
        }


class Filed(NamedTuple):
    work_ids: list[int]  # of each entry
    delivered: set[int]
    questions: list[Question]
    has_changed: bool


def file_entries(
    shelf: Shelf, course: Course, entries: Sequence[Entry], answers: Answers, number: int
) -> Filed:
    db, (timing, moment) = shelf.db, _time_given(course, answers)
    order, ours = ordering.order_given(answers), imports.delivered(db, number)
    found = _find(shelf, entries, ours)
    repeats = _repeats(shelf, entries, found, ours)
    if order == ordering.AGAIN:
        found, repeats = [None if at in repeats else each for at, each in enumerate(found)], []
    abouts = [
        replace(about, submitted_at=moment) if moment and not about.submitted_at else about
        for about in (entry.share.submission for entry in entries)
    ]
    new = [at for at, stored in enumerate(found) if not stored]
    owned = [(entries[at].share.learner_id, abouts[at], entries[at].parcel) for at in new]
    ids = dict(zip(new, work.add_works(db, owned), strict=True))
    work_ids = [stored.id if stored else ids[at] for at, stored in enumerate(found)]
    rows, changed = [], defaultdict[str, set[int]](set)
    for entry, about, stored, work_id in zip(entries, abouts, found, work_ids, strict=True):
        role = Role.ASKED if entry.waits else Role.SENT
        if stored and stored.is_filed:
            is_told = "assignment" in answers.words and not entry.waits
            moved = _update(shelf, stored, entry.parcel, about.submitted_at, timing, ours, is_told)
        else:
            if stored:
                _read_again(db, work_id, entry.parcel, about.submitted_at)
            # An empty folder is missing work, not a zero.
            has_files = entry.parcel.packed.blobs or not entry.parcel.readable
            rows += [(work_id, name, role, timing) for name in entry.assignments if has_files]
            moved = bool(has_files)
        for name in entry.assignments if moved else ():
            changed[name].add(entry.share.learner_id)
    work.add_attempts(db, rows)
    for name, learner_ids in changed.items():
        states.lay(db, name, learner_ids)
        if timing == Timing.ON_TIME:
            looks.note_deadlines_met(db, course, name, learner_ids)
    brought = imports.first_delivered(db, number).union(ids.values())
    owners = {
        work_id: (entry.assignments[0], entry.share.learner_id)
        for entry, work_id in zip(entries, work_ids, strict=True)
        if work_id in brought and not entry.waits and shelf.has_others(entry, work_id)
    }
    on_time = ordering.on_time_after_late(db, course, owners)
    # An answer is about those in doubt. Given unasked, it is about the whole download.
    older = (on_time if on_time or repeats else owners) if order == ordering.OLD else ()
    reordered = states.set_older(db, owners, older)
    for name, learner_ids in ordering.learners_by_assignment(owners, reordered).items():
        states.lay(db, name, learner_ids)
    questions = [*_time_question(db, course, entries, found, work_ids, None if moment else timing)]
    if not order:
        doubted = [at for at, work_id in enumerate(work_ids) if work_id in on_time]
        again, early = ({work_ids[at]: abouts[at].learner for at in e} for e in (repeats, doubted))
        questions += ordering.question(again, early, {entries[at].at for at in repeats + doubted})
    delivered = set(work_ids) - {work_ids[at] for at in repeats}
    return Filed(work_ids, delivered, questions, bool(changed or new or reordered))


def _time_given(course: Course, answers: Answers) -> tuple[Timing, datetime | None]:
    word = answers.words.get("time")
    if not word or word in _TIMINGS:
        return Timing(word or Timing.UNKNOWN), None
    try:
        moment = parse_deadline(word, course.settings.timezone)
    except GradkitError as error:
        raise GradkitError(f"{error} Or answer {' or '.join(_TIMINGS)}.") from None
    require_past(moment)
    return Timing.UNKNOWN, moment


def _find(shelf: Shelf, entries: Sequence[Entry], ours: set[int]) -> list[Stored | None]:
    """Each entry's work, where there is one: filed under its assignment, or else under none."""
    found: list[Stored | None] = []
    taken: set[int] = set()
    for entry in entries:
        copies = shelf.copies(entry.share.learner_id, entry.parcel)
        filed = [s for s in copies if s.is_filed and s.assignment in entry.assignments]
        filed = filed if len(entry.assignments) == 1 else []
        free = [s for s in copies if not s.is_filed and s.id not in taken]
        best = max(reversed(filed or free), key=lambda stored: stored.id in ours, default=None)
        found.append(best)
        taken.add(best.id if best else 0)
    return found


def _repeats(
    shelf: Shelf, entries: Sequence[Entry], found: Sequence[Stored | None], ours: set[int]
) -> list[int]:
    """Files that were graded before other work of the same learner, and carry no time."""
    here = {stored.id for stored in found if stored}
    return [
        at
        for at, (entry, stored) in enumerate(zip(entries, found, strict=True))
        if stored and stored.is_filed and stored.id not in ours
        if not (entry.parcel.packed.about.submitted_at or entry.share.submission.sequence)
        if not stored.submitted_at or stored.submitted_at != entry.share.submission.submitted_at
        if shelf.after(stored) - here
    ]


def _update(
    shelf: Shelf,
    stored: Stored,
    parcel: Parcel,
    moment: datetime | None,
    timing: Timing,
    ours: set[int],
    is_told: bool,
) -> bool:
    """Apply staff's answers to an attempt that is there already. Returns whether any mattered."""
    db, changes = shelf.db, dict[str, str]()
    is_migrated = stored.id <= shelf.last_migrated
    if shelf.lacks_attachments(stored.id):
        _complete(db, stored.id, parcel)
    if is_told and stored.role in (Role.STAND_IN, Role.ASIDE):
        changes["role"] = Role.SENT
    is_ours = not is_migrated and (stored.id in ours or stored.timing == Timing.UNKNOWN)
    if is_ours and timing not in (Timing.UNKNOWN, stored.timing):
        changes["timing"] = timing
    if changes:
        db.execute(attempts.update().filter_by(work_id=stored.id), changes)
    may_retime = is_ours and (stored.id in ours or not stored.submitted_at)
    if is_retimed := may_retime and moment != stored.submitted_at and (moment or changes):
        db.execute(works.update().filter_by(id=stored.id), {"submitted_at": moment})
    return bool(changes or is_retimed)


def _complete(db: Connection, work_id: int, parcel: Parcel) -> None:
    """An earlier gradkit kept no documents or data files. A regrade will now find them."""
    known = db.execute(select(contents.c.own_answers).filter_by(work_id=work_id)).scalar_one()
    leads = [question for question in parcel.leads if question not in known]
    found = work.findings(parcel) | {"own_answers": parcel.answers | known, "leads": leads}
    found["meant_for"] = None  # these findings are a mixture, and fit no other work
    db.execute(contents.update().filter_by(work_id=work_id), found)
    db.execute(works.update().filter_by(id=work_id), {"digest": parcel.digest})


def _read_again(db: Connection, work_id: int, parcel: Parcel, moment: datetime | None) -> None:
    """Which written answers a work holds depends on the assignment that it is for."""
    db.execute(attempts.delete().filter_by(work_id=work_id))
    db.execute(contents.update().filter_by(work_id=work_id), work.findings(parcel))
    known = {"submitted_at": moment, "readable": parcel.readable}
    db.execute(works.update().filter_by(id=work_id), known)
    states.write_answers(db, work_id, [])


def _time_question(
    db: Connection,
    course: Course,
    entries: Sequence[Entry],
    found: Sequence[Stored | None],
    work_ids: Sequence[int],
    timing: Timing | None,
) -> Iterator[Question]:
    if timing != Timing.UNKNOWN:
        return
    now, about = datetime.now(UTC), set()
    for scheme in (Scheme.of(course, each.id) for each in assignments_of(course)):
        name, due = scheme.assignment.id, scheme.assignment.due
        if not may_be_late(now, due, scheme.late):
            continue
        made = decided(db, name)
        for entry, stored, work_id in zip(entries, found, work_ids, strict=True):
            given = entry.share.submission
            says = given.submitted_at or given.source == "canvas" or not entry.parcel.packed.blobs
            if says or entry.assignments != [name]:
                continue
            if stored and stored.is_filed and (stored.submitted_at or stored.timing != timing):
                continue
            settled = made and made[entry.share.learner_id].get(("lateness", str(work_id)))
            is_open = not settled or settled.value is None
            if is_open and may_be_late(stored.received_at if stored else now, due, scheme.late):
                about.add(entry.at)
    if about:
        text = (
            "When were these handed in? The deadline has passed, late work costs points, and no "
            f"time is known for {len(about)} of them."
        )
        sheet = "Moodle's grading worksheet, or a class list with a “Submitted at” column"
        typed = "the time at which they were all handed in"
        yield Question("time", text, _TIMINGS, typed, sheet, tuple(sorted(about)))
