"""How well mistakes are named when an answer holds two or three at once.

python -m benchmarks.diagnosis [--samples N] [--seed N]
"""

import argparse
import random
from collections import Counter

from gradkit.authoring.recorder import checks_of
from gradkit.authoring.standalone import as_source
from gradkit.course import find_course
from gradkit.judge.judge import Judge
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore

HEADLINE = (
    *("sigmoid_grad", "softmax", "cross_entropy", "mlp_backprop", "conv2d_forward"),
    *("conv2d_backward", "max_pool_forward", "max_pool_backward", "dropout_mask", "he_init"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=30, help="for each exercise and size")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    course, draw = find_course(), random.Random(arguments.seed)
    tally: Counter[str] = Counter()
    with Judge(SuiteStore(course, draw.randbytes(16), cached=False)) as judge:
        for exercise in HEADLINE:
            family = max(checks_of(course, exercise).families, key=lambda f: len(f.mistakes))
            for size in (2, 3) * arguments.samples:
                flags = draw.sample(list(family.mistakes), size)
                source = as_source(family.function, exercise, family.mistakes, flags)
                work = Submission("sample", {"answer.py": source.encode()})
                named = set(judge.judge(work, [exercise]).exercises[0].mistakes)
                made = {family.mistakes[flag].id for flag in flags}
                outcome = "all named" if named == made else "some named" if named else "none named"
                if named - made:
                    outcome = "another named"
                    print(f"{exercise}: made {sorted(made)}, named {sorted(named)}")
                tally[outcome] += 1
    print(f"Seed {arguments.seed}: {dict(tally.most_common())}")


if __name__ == "__main__":
    main()
