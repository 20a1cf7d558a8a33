"""Times the tuned and plain CNNs beside PyTorch on the CPU: `python -m benchmarks.cnn`.

Contenders take turns, each run in a fresh process with the same threads and allocator settings.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from statistics import median
from typing import Any

from benchmarks.cnn_contenders import CONTENDERS

ALLOCATORS = {
    "default": {},
    "keep": {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**25)},
}
PARTS = ("epoch", "two-threads", "to-99")
MOST_EPOCHS = 5

# Multiplications per image. Each layer has a forward product and two backward ones, except that
# the first needs no gradient for its input.
_CONV1, _LATER_LAYERS = 8 * 25 * 24 * 24, 16 * 200 * 8 * 8 + 256 * 128 + 128 * 10
FLOPS_PER_IMAGE = 2 * (2 * _CONV1 + 3 * _LATER_LAYERS)


@dataclass(frozen=True)
class Setting:
    threads: int = 1
    allocator: str = "default"

    def launch(self, *job: object) -> dict[str, Any]:
        # Inherited OPENBLAS_ settings can hold NumPy, but not PyTorch, to an older instruction set.
        inherited = ("OPENBLAS_", "MALLOC_")
        env = {key: value for key, value in os.environ.items() if not key.startswith(inherited)}
        env |= {f"{name}_NUM_THREADS": str(self.threads) for name in ("OPENBLAS", "OMP", "MKL")}
        env |= ALLOCATORS[self.allocator]
        command = [sys.executable, "-m", "benchmarks.cnn_contenders", *map(str, job)]
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)


def race(
    setting: Setting, names: list[str], options: argparse.Namespace, epochs: int = 1
) -> dict[str, dict[str, float]]:
    """Each contender's medians over the rounds, with its extremes."""
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in names}
    for seed in range(options.rounds):
        for name in reversed(names) if seed % 2 else names:
            runs[name].append(setting.launch(name, seed, epochs, options.images))
    return {
        name: {key: median(run[key] for run in each) for key in each[0]}
        | {
            f"{f.__name__}_{key}": f(run[key] for run in each)
            for f in (min, max)
            for key in each[0]
        }
        for name, each in runs.items()
    }


def report_epoch(setting: Setting, options: argparse.Namespace, peak: float) -> None:
    print(f"\nOne epoch, {setting.threads} thread(s), allocator: {setting.allocator}\n")
    print("| | wall s (range) | CPU s | x tuned | accuracy (lowest) | of one core's peak |")
    print("|---|---|---|---|---|---|")
    results = race(setting, options.only, options)
    for name, r in results.items():
        ratio = f"{r['wall'] / results['tuned']['wall']:.2f}" if "tuned" in results else ""
        print(
            f"| {name} | {r['wall']:.2f} ({r['min_wall']:.2f}-{r['max_wall']:.2f}) "
            f"| {r['cpu']:.2f} | {ratio} | {r['accuracy']:.2%} ({r['min_accuracy']:.2%}) "
            f"| {FLOPS_PER_IMAGE * options.images / r['wall'] / peak:.0%} |"
        )


def report_time_to_99(options: argparse.Namespace) -> None:
    print("\nThe fewest whole epochs for a median accuracy of 99%, on one thread\n")
    print("| | epochs | wall s | accuracy (lowest) |\n|---|---|---|---|")
    waiting = list(options.only)
    for epochs in range(1, MOST_EPOCHS + 1):
        for name, r in race(Setting(allocator="keep"), waiting, options, epochs).items():
            if r["accuracy"] >= 0.99:
                waiting.remove(name)
                accuracy = f"{r['accuracy']:.2%} ({r['min_accuracy']:.2%})"
                print(f"| {name} | {epochs} | {r['wall']:.2f} | {accuracy} |")
    for name in waiting:
        print(f"| {name} | over {MOST_EPOCHS} | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--allocators", nargs="+", choices=ALLOCATORS, default=list(ALLOCATORS))
    parser.add_argument("--rounds", type=int, default=5, help="runs of each, with a seed apiece")
    parser.add_argument("--images", type=int, default=60_000, help="in an epoch")
    options = parser.parse_args()
    if options.rounds < 1 or not 1 <= options.images <= 60_000:
        parser.error("--rounds must be at least 1, and --images from 1 to 60000")

    peak = Setting().launch("peak")
    print(f"{peak['blas']}: {peak['flops'] / 1e9:.0f} GFLOP/s on one core at best")
    print(f"{options.images} images in batches of 64, medians of {options.rounds} runs")
    if "epoch" in options.parts:
        for allocator in options.allocators:
            report_epoch(Setting(1, allocator), options, peak["flops"])
    if "two-threads" in options.parts:
        report_epoch(Setting(2, "keep"), options, peak["flops"])
    if "to-99" in options.parts:
        report_time_to_99(options)


if __name__ == "__main__":
    main()
