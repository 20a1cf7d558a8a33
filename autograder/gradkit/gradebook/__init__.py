"""The gradebook. Each module's functions take an open `Gradebook`.

people     learners, rosters and personal links    work       files as they were handed in
identity   which learner an LMS's id means         results    what the judge found; see `outcomes`
decisions  what staff decided; see `audit`         marks      marks, after policy and decisions
imports    downloads, their questions, undoing     states     attempts laid over each other
regrades   every mark that a regrade moved         layers     files laid over each other
insights   the class's mistakes and pass rates     attention  what staff have yet to settle
staff      who runs the course; see `sign_ins`     rubrics    their items; see `rubric_marks`
marking_queue     who marks which answer           regrade_requests   learners' questions
term       totals over all assignments             personal_data, erasing   all about one learner
"""

from gradkit.gradebook.book import Gradebook

__all__ = ["Gradebook"]
