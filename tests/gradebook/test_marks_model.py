"""Random terms: after each step, every page and export must give the marks of `marks_model`."""

import shutil
import tempfile
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from gradkit import content, grading
from gradkit.course import open_course
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import Gradebook, imports, people, publishing, regrades
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.rubric_marks import Choice
from gradkit.gradebook.rubrics import Rubric
from gradkit.intake.roster import RosterEntry
from gradkit.judge.judge import Judge
from gradkit.records.questions import Answers
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.conftest import make_dummy_course
from tests.dashboard.support import Staff, answer, link_of
from tests.gradebook import marks_model as model
from tests.gradebook import marks_shown as shown
from tests.gradebook.classroom import IN_TURN, STAFF, TOTALS

DUE = datetime(2021, 3, 4, 17, tzinfo=UTC)
POLICY = """late: {{percent_per_day: 10, max_percent: 50, slip_days: {0.slip_days}}}
term: {{drop_lowest: {0.drop_lowest}}}
counts: {0.counts}
assignments:"""
RULES = st.builds(
    model.Rules,
    counts=st.sampled_from(["latest", "first", "best"]),
    slip_days=st.sampled_from([3, 0, 1]),
    weights=st.sampled_from([(3, 1), (1, 1), (0.5, 2)]),
    drop_lowest=st.sampled_from([0, 1, 2]),
    earlier_is_extra=st.booleans(),
)
DAYS_LATE = st.sampled_from([2, 0, 1, 9])
STUB = "raise NotImplementedError"
BODIES = {
    "triple": {"right": "return 3 * x", "wrong": "return x", "stub": STUB},
    "negate": {"right": "return -x", "wrong": "return x", "stub": STUB},
}
BODIES["triple"]["lucky"] = "return 3 * x if x.ndim < 3 else x"
NAMES = ["unit1_scaling.py", "unit1_scaling (1).py", "fix.py", "work.zip/src/unit1_scaling.py"]
ANY = st.integers(0, 50)  # picks one of whatever there is
ITEM_POINTS = st.sampled_from([-0.5, 0.25, 1, 1.75])
CONTENTS = st.tuples(
    ANY,
    st.sampled_from([-30, -5, 5, 30, 80]),
    st.sampled_from(NAMES),
    st.fixed_dictionaries({}, optional={e: st.sampled_from([*b]) for e, b in BODIES.items()}),
    st.sampled_from([None, None, "Thrice.", "It scales."]),
)


def pick(things, number):
    things = list(things)
    return things[number % len(things)]


class Term(RuleBasedStateMachine):
    def __init__(self, template, checks):
        super().__init__()
        self.template, self.checks, self.stack = template, checks, ExitStack()
        self.records = {key: model.Record() for key in ("ann", "bo", "ann-at-home")}
        self.imports, self.last_download, self.ticks = {}, None, 0

    @initialize(
        rules=RULES,
        days=DAYS_LATE,
        sent=st.lists(CONTENTS, min_size=2, max_size=4),
    )
    def open(self, rules, days, sent):
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        root = shutil.copytree(self.template, self.folder / "course")
        text = (root / "course.yml").read_text().replace("assignments:", POLICY.format(rules))
        earlier = f"weight: {rules.weights[1]}, extra_credit: {str(rules.earlier_is_extra).lower()}"
        text = text.replace("Totals, ", f"Totals, due: 2021-02-04 17:00, {earlier}, ")
        text = text.replace("Scaling, ", f"Scaling, weight: {rules.weights[0]}, ")
        (root / "course.yml").write_text(
            text.replace("Scaling, ", "Scaling, due: 2021-03-04 17:00, ")
        )
        self.rules = self.checks.rules = rules
        self.book = self.stack.enter_context(Gradebook(open_course(root)))
        roster = [
            RosterEntry(key, key, f"{key}@example.org", aliases={"canvas": str(number)})
            for number, key in enumerate(self.records, 1)
        ]
        people.import_roster(self.book, roster, STAFF)
        for name in ("first", "second"):
            publishing.publish(self.book, name, True, STAFF)
        self.links = {key: link_of(self.book, key) for key in self.records}
        site = self.stack.enter_context(closing(Site(self.book, root, "http://localhost", jobs=1)))
        self.staff = Staff(create_app(site))
        self.grade_a_download(sent, is_unclear=False)
        self.hand_in_the_earlier_one("ann", days)
        self.rubric = Rubric(self.book, "first", "why_triple")
        for points in (1.5, 1, -0.25):
            self.rules.rubric[self.rubric.add("An item", points, STAFF).id] = points
        self.mark_by_the_rubric(ticks=[0, 1], extra=None)

    def teardown(self):
        self.stack.close()

    def hours(self, about):
        """No two are equal."""
        self.ticks += 1
        return about + self.ticks / 100

    def some_hand_in(self, number):
        return pick([(k, h) for k, r in self.records.items() for h in r.hand_ins], number)

    def has_work(self):
        return any(record.hand_ins for record in self.records.values())

    def decide(self, key, kind, item, value, assignment="first"):
        mark = mark_of(self.book, assignment, people.find_learner(self.book, key).id)
        decide(self.book, [mark.change(kind, str(item), value)], STAFF)

    @rule(sent=st.lists(CONTENTS, min_size=1, max_size=3), is_unclear=st.booleans())
    def grade_a_download(self, sent, is_unclear):
        download, made = [], {}
        for who, about, name, answers, text in sent:
            key, hours = pick(self.records, who), self.hours(about)
            code = "".join(f"def {e}(x):\n    {BODIES[e][a]}\n\n" for e, a in answers.items())
            files = {name: f"import math\n{code}{answer(text) if text else ''}".encode()}
            files |= {"later.py": TOTALS.encode()} if is_unclear else {}
            download.append(Submission(key, files, submitted_at=DUE + timedelta(hours=hours)))
            made.setdefault(key, []).append(model.HandIn(0, hours, answers, text, is_unclear))
        batch = grading.grade(self.book, download, IN_TURN, "first")
        hand_ins = [hand_in for key in sorted(made) for hand_in in made[key]]
        for hand_in, received in zip(hand_ins, batch.received, strict=True):
            hand_in.number, hand_in.is_asked = received.work_id, bool(batch.questions)
            self.records[received.learner].hand_ins.append(hand_in)
        assert is_unclear or not batch.questions
        self.imports[batch.number], self.last_download = hand_ins, (batch.number, download)

    @precondition(lambda self: any(h[0].is_asked for h in self.imports.values()))
    @rule(which=ANY)
    def answer_a_question(self, which):
        number = pick([n for n, h in self.imports.items() if h[0].is_asked], which)
        grading.settle(self.book, number, Answers({"assignment": "first"}), STAFF)
        for hand_in in self.imports[number]:
            hand_in.is_asked = False

    @precondition(lambda self: self.imports)
    @rule(which=ANY)
    def undo_an_import(self, which):
        number = pick(self.imports, which)
        imports.undo(self.book, number, STAFF)
        gone = self.imports.pop(number)
        for record in self.records.values():
            record.hand_ins = [each for each in record.hand_ins if each not in gone]
            record.chosen = None if record.chosen in gone else record.chosen

    @rule(key=st.sampled_from(["ann", "bo"]), days=DAYS_LATE)
    def hand_in_the_earlier_one(self, key, days):
        earlier = self.records[key].earlier
        if earlier.percent is None:
            at = DUE + timedelta(days - 28, -60)
            sent = Submission(key, {"totals.py": TOTALS.encode()}, submitted_at=at)
            grading.grade(self.book, [sent], IN_TURN, "second")
            earlier.percent, earlier.days_late = 100, days

    @rule(key=st.sampled_from(["ann", "bo"]))
    def excuse_from_the_earlier_one_or_not(self, key):
        earlier = self.records[key].earlier
        earlier.is_excused ^= True
        self.decide(key, "excused", "", earlier.is_excused or None, "second")

    @rule(who=ANY, days=st.sampled_from([0, 1, 2]))
    def give_extra_time(self, who, days):
        key = pick(self.records, who)
        self.decide(key, "extra time", "", days)
        self.records[key].extra_time = days

    @rule(who=ANY, days=st.sampled_from([0, 1, 3]))
    def extend(self, who, days):
        key = pick(self.records, who)
        self.decide(key, "extension", "", DUE + timedelta(days) if days else None)
        self.records[key].extension = days

    @precondition(has_work)
    @rule(which=ANY, about=st.sampled_from([-40, 10, 50]))
    def give_a_time(self, which, about):
        key, hand_in = self.some_hand_in(which)
        hand_in.sent_at = hand_in.sent_at or hand_in.hours_late
        hand_in.hours_late, hand_in.settled = self.hours(about), None
        self.decide(key, "lateness", hand_in.number, DUE + timedelta(hours=hand_in.hours_late))

    @precondition(has_work)
    @rule(which=ANY, days=st.integers(0, 4))
    def give_days_late(self, which, days):
        key, hand_in = self.some_hand_in(which)
        if days and self.records[key].days_granted:
            with pytest.raises(GradkitError, match="either deadline"):
                self.decide(key, "lateness", hand_in.number, days)
            return
        self.decide(key, "lateness", hand_in.number, days)
        hand_in.hours_late = hand_in.sent_at or hand_in.hours_late
        hand_in.settled = days, self.records[key].days_granted

    @precondition(has_work)
    @rule(which=ANY)
    def withdraw_or_restore(self, which):
        key, hand_in = self.some_hand_in(which)
        hand_in.is_withdrawn ^= True
        self.decide(key, "withdrawn", hand_in.number, hand_in.is_withdrawn or None)

    @precondition(has_work)
    @rule(which=ANY)
    def choose_or_let_go(self, which):
        key, hand_in = self.some_hand_in(which)
        record = self.records[key]
        record.chosen = None if record.chosen else hand_in
        self.decide(key, "counts", "", record.chosen and hand_in.number)

    @rule(
        who=ANY,
        item=st.sampled_from([*BODIES, "total", "excuse"]),
        points=st.sampled_from([0, 0.5]),
    )
    def override_or_take_back(self, who, item, points):
        record = self.records[key := pick(self.records, who)]
        if item == "excuse":
            record.is_excused ^= True
            self.decide(key, "excused", "", record.is_excused or None)
        elif item == "total":
            record.total = points if record.total is None else None
            self.decide(key, "score", "", record.total)
        else:
            if record.overrides.pop(item, None) is None:
                record.overrides[item] = points
            self.decide(key, "score", item, record.overrides.get(item))

    @rule(points=st.sampled_from([0, 1, 2]))
    def mark_written_answers(self, points):
        self.mark_each(lambda _: (points, (set(), points)))

    @rule(ticks=st.lists(ANY, min_size=1, max_size=2), extra=st.sampled_from([None, 0.5]))
    def mark_by_the_rubric(self, ticks, extra):
        def given(at):
            items = frozenset(pick(self.rules.rubric, tick + at) for tick in ticks)
            return Choice(items, extra), (items, extra or 0)

        self.mark_each(given)

    @rule(which=ANY, points=ITEM_POINTS)
    def change_a_rubric_item(self, which, points):
        item = pick(self.rubric.items(), which)
        self.rubric.change(item._replace(points=points), STAFF)
        self.rules.rubric[item.id] = points

    @rule(which=ANY, points=ITEM_POINTS)
    def replace_a_rubric_item(self, which, points):
        item = pick(self.rubric.items(), which)
        self.rubric.remove(item.id, item.version, STAFF)
        del self.rules.rubric[item.id]
        self.rules.rubric[self.rubric.add("Another", points, STAFF).id] = points

    def mark_each(self, given):
        """`given` has the mark for a learner's place: as the gradebook and the model take it."""
        for at, (key, record) in enumerate(self.records.items()):
            if (state := model.counted(record, self.rules)) and state.text:
                value, record.text_marks[state.text] = given(at)
                self.decide(key, "score", "why_triple", value)

    @precondition(lambda self: "ann-at-home" in self.records)
    @rule()
    def merge(self):
        duplicate, kept = (people.find_learner(self.book, key) for key in ("ann-at-home", "ann"))
        try:
            people.merge(self.book, duplicate, kept, STAFF)
        except GradkitError as refusal:
            assert "both have this decision" in str(refusal)
        else:
            self.records["ann"].absorb(self.records.pop("ann-at-home"))
            del self.links["ann-at-home"]

    @rule()
    def change_the_checks_and_regrade(self):
        before = self.expected()
        self.rules.is_strict ^= True
        number, download = self.last_download
        if number in self.imports:
            assert grading.grade(self.book, download, IN_TURN, "first").number == number
        assert shown.gradebook(self.book) == before
        moves = grading.regrade(self.book, IN_TURN).moves
        moved = {key for key, mark in self.expected().items() if mark != before[key]}
        assert moved <= {move.learner for move in moves if move.assignment == "first"}
        if moves:
            assert regrades.moves_of(self.book, regrades.all_regrades(self.book)[0].id) == moves

    def expected(self):
        return {key: model.mark(record, self.rules) for key, record in self.records.items()}

    @invariant()
    def everything_agrees(self):
        grading.judge_queued(self.book, IN_TURN)
        marks = self.expected()
        numbers = {key: shown.NO_NUMBER if isinstance(m, str) else m for key, m in marks.items()}
        assert shown.gradebook(self.book) == marks
        assert shown.staff_pages(self.book, self.staff) == marks
        assert shown.learners_pages(self.staff.client, self.links) == numbers
        if set(marks.values()) != {"missing"}:
            for form, found in shown.exports(self.book, self.folder, [*marks]).items():
                assert found == (marks if form in ("csv", "xlsx") else numbers), form
        is_asked = any(each[0].is_asked for each in self.imports.values())
        totals = {k: model.term_total(r, self.rules, is_asked) for k, r in self.records.items()}
        for place, found in shown.term_totals(self.book, self.staff, self.links, self.folder):
            assert found == pytest.approx(totals, abs=0.0051), place


class Checks:
    """The real judge, with lenient or strict checks. Each is started once for all of the terms."""

    def __init__(self, folder, stack):
        self.judges, self.rules = [], None
        for name in ("lenient", "strict"):
            course = make_dummy_course(folder / name)
            if name == "strict":
                path = course.root / "autograder/checks/unit1_scaling.py"
                cubic = path.read_text().replace("size=3", "size=(2, 2, 2)")
                path.write_text(cubic.replace("size=(3, 3)", "size=(2, 3, 3)"))
            suites = SuiteStore(course, b"a secret")
            assert [suites[each] for each in course.points]
            content.forget(course)
            self.judges.append(stack.enter_context(Judge(suites)))

    def suites(self, book, hidden=True):
        return self.judges[self.rules.is_strict].suites

    def judge_all(self, setup, jobs, processes, executor=None):
        judge = self.judges[self.rules.is_strict]
        return ((job, judge.judge(job.submission, job.exercises)) for job in jobs)


@pytest.fixture
def checks(tmp_path, monkeypatch):
    with ExitStack() as stack:
        made = Checks(tmp_path, stack)
        for module in ("gradebook.versions", "grading.judging", "grading.runs"):
            monkeypatch.setattr(f"gradkit.{module}.fresh_suites", made.suites)
        monkeypatch.setattr("gradkit.grading.judging.judge_all", made.judge_all)
        yield made


def test_every_page_and_export_agrees_with_the_model(checks, tmp_path):
    seeded = settings(
        max_examples=8,
        stateful_step_count=16,
        derandomize=True,
        database=None,
        phases=[Phase.generate],  # shrinking takes minutes, and a term is short enough to read
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Term(tmp_path / "lenient", checks), settings=seeded)
