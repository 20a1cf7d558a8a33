"""The containment tests again, on a dummy course that allows PyTorch, SciPy and pandas."""

import pytest

from gradkit.course import open_course
from gradkit.judge.judge import Judge
from gradkit.suite_store import SuiteStore
from tests.conftest import grading_with, make_dummy_course
from tests.engine.test_containment import (  # noqa: F401
    forbidden,
    pytestmark,
    succeeding_if,
    test_cannot_reach_out,
    test_cannot_read,
    test_folders_do_not_escape_the_cap_or_the_cleaning,
    test_hidden_numbers_stay_hidden,
    test_nothing_of_the_course_or_a_classmate_is_in_its_memory,
    test_only_declared_prerequisites_are_lent,
    test_patching_numpy_gains_nothing,
    test_patching_the_clock_gains_nothing,
    test_returning_the_public_answers_gains_nothing,
    test_starts_with_nothing,
    unconfined,
)


def with_libraries(folder):
    settings = make_dummy_course(folder).root / "course.yml"
    allowed = "{packages: [numpy, pandas, scipy, torch], cpu"
    settings.write_text(settings.read_text().replace("{cpu", allowed))
    return open_course(folder)


@pytest.fixture
def dummy_course(tmp_path):
    return with_libraries(tmp_path / "course")


@pytest.fixture(scope="module")
def dummy_judge(tmp_path_factory):
    course = with_libraries(tmp_path_factory.mktemp("libraries") / "course")
    with Judge(SuiteStore(course, b"CANARY-SECRET")) as judge:
        yield judge


@pytest.fixture(scope="module")
def grade_dummy(dummy_judge):
    return grading_with(dummy_judge)


@pytest.mark.parametrize(
    "action",
    [
        "import torch; torch.from_file(FILE, size=1, dtype=torch.uint8)",
        "import torch; torch.save(torch.ones(1), FILE)",
        "import pandas; pandas.read_csv(FILE)",
    ],
)
def test_a_librarys_own_code_reaches_no_further(grade_dummy, tmp_path, action):
    def status(path):
        source = succeeding_if(
            f"open('mine', 'w').write('1'); {action.replace('FILE', repr(path))}"
        )
        return grade_dummy(source, "triple")["triple"].status

    (tmp_path / "file").write_text("1")
    assert status("mine") == "passed"
    assert status(str(tmp_path / "file")) != "passed"
    assert (tmp_path / "file").read_text() == "1"


def test_ordinary_uses_of_the_libraries_work_in_the_sandbox(grade_dummy):
    source = """
        import pandas as pd, torch
        from scipy import optimize, signal
        def triple(x):
            net = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 2), torch.nn.BatchNorm2d(2))
            optimiser = torch.optim.Adam(net.parameters())
            for batch in torch.utils.data.DataLoader(torch.rand(4, 1, 3, 3), 2, shuffle=True):
                net(batch).sum().backward()
                optimiser.step()
            three = optimize.brentq(lambda k: k - 3, 0, 9) * signal.convolve([1], [1])[0]
            return pd.Series([three]).rolling(1).mean()[0] * x
    """
    result = grade_dummy(source, "triple")["triple"]
    assert result.status == "passed", result.message
