"""What a hand-in changed, for the learner to see."""

from typing import NamedTuple

from gradkit.gradebook import Gradebook, work
from gradkit.gradebook.layers import places_over, sent_name
from gradkit.records import SubmissionResult


class Sending(NamedTuple):
    replaced: list[str]  # files
    added: list[str]
    kept: list[str]
    new_answers: list[str]  # exercises and written questions
    kept_answers: list[str]


def sending(book: Gradebook, work_id: int, result: SubmissionResult | None) -> Sending | None:
    """None for a first hand-in. Only the judge's `result` says which file each answer is from."""
    state, beneath = work.state_of(book, work_id)
    if not beneath:
        return None
    sent = places_over(work.submission_of(book, beneath[-1]), work.handed_in(book, work_id))
    replaced, added = ([name for name in sent if sent[name] is kind] for kind in (True, False))
    kept = [sent_name(path) for path in state.ages if sent_name(path) == path.rpartition("/")[2]]
    answered = [e for e in result.exercises if e.status != "not_attempted"] if result else []
    is_old = {each.id: each.file in state.ages for each in answered if each.file}
    own = work.own_questions(book, work_id)
    is_old |= {
        each.id: each.id not in own for each in (result.written if result else ()) if each.text
    }
    new, old = ([name for name in is_old if is_old[name] is kind] for kind in (False, True))
    return Sending(replaced, added, kept, new, old)
