"""`gradkit verify` finds each kind of fault in a course."""

import pytest

CHECKS = "autograder/checks/unit1_scaling.py"
SOLUTION = "solutions/unit1_scaling.py"


def test_a_sound_course(gradkit, dummy_course):
    run = gradkit("verify", "--mutants", cwd=dummy_course.root)
    assert run.returncode == 0
    assert "Of 10 mutants the hidden cases caught 10" in run.stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (SOLUTION, "Three times", "Thrice", "exercises/unit1_scaling.py is out of date"),
        (SOLUTION, "## Scaling", "## Other", 'cites the section "Scaling"'),
        (SOLUTION, "    ### END SOLUTION\n", "", "has no END SOLUTION"),
        (SOLUTION, 'Minus each entry."""', 'Minus."""\n    x = +x', "negate: its stub is judged"),
        (CHECKS, "x + x + x", "x + x", "variant 1 (by_adding) is rejected"),
        (CHECKS, "x**3", "x * 3", "triple-cubes is not caught"),
        (CHECKS, "rng.normal(size=3)", "[1.0, 2.0]", '"a vector" also passes its hidden cases'),
        (CHECKS, "rng.normal(size=3)", "1 / 0", "unit1_scaling.py, line 5: ZeroDivisionError"),
        (CHECKS, ', hints=["Multiply."]', "", "triple has no hints"),
        (
            CHECKS,
            "@triple.variant",
            "@triple.mistake('twin', 'A', 'B')\ndef twin(x): return x * x * x\n@triple.variant",
            "triple-cubes is named as nothing",
        ),
        (CHECKS, 'itself.")', 'itself.", severity="edge")', 'triple-cubes earns 0%, but "edge"'),
        (CHECKS, 'itself.")', 'itself.", severity="bad")', "Use one of: edge, slip, central"),
        ("course.yml", "      - {id: negate, points: 1}\n", "", "negate has a solution but no"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_fault_is_found(gradkit, dummy_course, file, old, new, words):
    path = dummy_course.root / file
    path.write_text(path.read_text().replace(old, new, 1))
    run = gradkit("verify", cwd=dummy_course.root)
    assert run.returncode != 0
    assert words in run.stdout + run.stderr
