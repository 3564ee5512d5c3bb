"""The time to find each fault of deep.cu on the CPU runner, with each kind of feedback."""

import argparse
import statistics
from pathlib import Path

from common import DEFAULT_NANFUZZ, MISSED, first_hit, print_head, print_row

FEEDBACK = ["none", "edges", "launches", "edges,launches"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", default="10s")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    print_head(["found; median seconds", *FEEDBACK])
    for name in ("at_a_threshold", "in_a_last_block", "behind_branches"):
        target = f"{Path(__file__).with_name('deep.cu')}:{name}@cpu"
        cells = []
        for feedback in FEEDBACK:
            options = f"--op maxloc --jobs 1 --time {args.time} --feedback {feedback}".split()
            times = [
                first_hit(args.nanfuzz, target, *options, "--seed", seed + 1)
                for seed in range(args.seeds)
            ]
            cells.append(
                f"{sum(t < MISSED for t in times)} of {len(times)}; {statistics.median(times):.2f}"
            )
        print_row([name, *cells])


if __name__ == "__main__":
    main()
