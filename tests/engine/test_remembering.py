"""What the judge remembers from one learner never changes another's result."""

import os
import subprocess
import sys

import pytest
from msgspec.structs import replace

from gradkit.demo.samples import SampleClass
from gradkit.diagnosis.remembering import once_per_behaviour
from gradkit.judge.compare import examine
from gradkit.judge.judge import Judge
from gradkit.records import wire
from gradkit.records.messages import Returned
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.parallel import as_batch_work

SECRET = b"a secret for tests"
NEARLY_ALIKE = [
    "import numpy as np\ndef softmax(z):\n    return np.exp(z) / np.exp(z).sum()",
    "import numpy as np\ndef softmax(z):\n    return np.exp(z) / np.exp(z).max()",
    "def softmax(z):\n    return z.total",
    "\n\ndef softmax(z):\n    return z.total",
]


def test_a_class_gets_the_results_that_each_learner_would_get_alone(course):
    generated = SampleClass(course, seed=3).learners(["softmax"], 25)
    texts = [*NEARLY_ALIKE, *(text for _, files in generated for text in files.values())]
    works = [Submission("learner", {"answer.py": text.encode()}) for text in texts]
    with Judge(SuiteStore(course, SECRET)) as judge:
        together = [judge.judge(work, ["softmax"]) for work in works]
        alone = []
        for work in works:
            judge.suites = SuiteStore(course, SECRET)
            alone.append(judge.judge(work, ["softmax"]))
    assert together == alone
    assert len({result.exercises[0].message for result in together[:4]}) == 4


def test_one_behaviour_is_worked_out_once_for_each_suite(course):
    suite, asked = replace(SuiteStore(course, SECRET)["softmax"], may_change_arguments=False), []
    remembering = once_per_behaviour(lambda suite, findings: asked.append(suite) or len(asked))

    def findings(value, changed=()):
        return [examine(suite, suite.cases[0], Returned([wire.pack(value)], list(changed)), None)]

    behaviours = [findings(1.0), findings(1.0), findings(2.0), findings(1.0, changed=[0])]
    assert [remembering(suite, each) for each in behaviours] == [1, 1, 2, 3]
    assert remembering(replace(suite, rtol=1), findings(1.0)) == 4


def test_ever_new_replies_do_not_fill_the_memory(course):
    suite = SuiteStore(course, SECRET)["softmax"]
    case = suite.cases[0]
    for value in [*map(float, range(1000)), [0.0] * 10_000]:
        assert not examine(suite, case, Returned([wire.pack(value)]), None).passed
    assert sum(len(value) for values in case.memo["replies"] for value in values) < 2000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has batch scheduling")
def test_judging_leaves_the_callers_scheduling_as_it_was():
    before = os.sched_getscheduler(0)
    with as_batch_work():
        with as_batch_work():
            pass
        assert os.sched_getscheduler(0) == (os.SCHED_BATCH if before == os.SCHED_OTHER else before)
    assert os.sched_getscheduler(0) == before


def test_a_quick_exit_keeps_the_status_and_the_output(dummy_course):
    command = [sys.executable, "-m", "gradkit", "check"]
    done = subprocess.run(command, cwd=dummy_course.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "") and done.stdout.endswith("\n")
    refused = subprocess.run([*command, "absent.py"], cwd=dummy_course.root, capture_output=True)
    assert refused.returncode == 2 and b"absent.py" in refused.stderr
