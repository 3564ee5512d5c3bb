"""Slices judged a second on the CPU runner, with and without checks for races."""

import argparse
import statistics
from pathlib import Path

from common import DEFAULT_NANFUZZ, fuzz, print_head, print_row

TARGETS = ["builtin/propagate", "builtin/scan", "builtin/scatter", "builtin/order"]
TARGETS += ["fixed/torch-nan", "fixed/missing-barrier", "fixed/unsigned-atomic"]
CHECKS = ["none", "some", "all"]


def rate(args: argparse.Namespace, target: str, races: str) -> float:
    """A count bounds each run, so all three make the same calls."""
    options = f"--races={races} --cases={args.cases} --seed=1 --max-bytes=1M".split()
    runs = [fuzz(args.nanfuzz, f"{target}@cpu", *options) for _ in range(args.repeats)]
    if any(run["status"] for run in runs):
        raise RuntimeError(f"{target}: {runs[0]['error'] or runs[0]['findings']}")
    return max(float(run["slices"] / run["targets"][0]["seconds"]) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=2, help="the fastest counts")
    args = parser.parse_args()
    print_head(["slices/s (share)", *CHECKS])
    shares = []
    for target in TARGETS:
        rates = [rate(args, target, races) for races in CHECKS]
        shares.append(rates[1] / rates[0])
        print_row([target, *(f"{each:.0f} ({each / rates[0]:.0%})" for each in rates)])
    print(f"by default: median {statistics.median(shares):.0%}, least {min(shares):.0%}")


if __name__ == "__main__":
    main()
