"""The gradebook: stored work, staff's decisions, and the marks that follow from both.

Functions take an open `Gradebook`, or a `Connection` if they are part of a larger transaction.

the database   book, schema, backups, migrations/
learners       people, merging, identity, class_lists, leaving, personal_data, erasing
downloads      imports, attribution, owners, doubts, canvas_names
work           work, parcels, states, layers, sending, kept_work, trial_runs
results        results, outcomes, versions, regrades, insights
decisions      decisions, typed, rubrics, rubric_marks, group_comments, regrade_requests, audit
marks          marks, mark_record, mark_rules, lateness, term, scaling, attention
publishing     publishing, looks
staff          staff, sign_ins, tokens, marking_queue
"""

from gradkit.gradebook.book import Gradebook

__all__ = ["Gradebook"]
