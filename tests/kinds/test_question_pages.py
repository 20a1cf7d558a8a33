"""What a learner's page says of a question, before and after marks are published."""

import re
from contextlib import closing

from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import Gradebook, people, publishing
from gradkit.grading import Options, judge_queued
from gradkit.intake.roster import RosterEntry
from tests.dashboard.support import STAFF, link_of, settle, zipped
from tests.kinds.conftest import blocks, write_course
from tests.kinds.test_questions import CHOICE

ANSWERS = {"ann": "b", "bob": "a"}  # invented people


def test_right_and_wrong_look_alike_until_marks_are_published(tmp_path):
    course = write_course(tmp_path, *blocks(CHOICE, "python"))
    with Gradebook(course) as book, closing(Site(book, tmp_path, "http://localhost", 1)) as site:
        people.import_roster(book, [RosterEntry(key, key) for key in ANSWERS], STAFF)
        client, links = create_app(site).test_client(), {k: link_of(book, k) for k in ANSWERS}
        for key, choice in ANSWERS.items():
            work = zipped({"lesson.py": f"def steepest_at_zero():\n    return {choice!r}"})
            assert client.post(f"{links[key]}/submit?assignment=hw", data=work).status_code == 200
        settle(site)
        judge_queued(book, Options(1))

        def page(key):
            return client.get(f"{links[key]}/assignments/hw").text

        def results(key):
            return re.search(r"<h2>Public results.*?</section>", page(key), re.DOTALL)[0]

        assert results("ann") == results("bob")
        assert "Answered, and marked once" in results("ann") and "0 of 0" not in results("ann")
        assert "sigmoid" not in page("bob")
        publishing.publish(book, "hw", True, STAFF)
        assert 'id="mark">4' in page("ann") and 'id="mark">0' in page("bob")
        assert "It picks the sigmoid" in page("bob") and "Answered, and" not in page("bob")
