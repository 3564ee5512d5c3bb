"""The time to find each fault of deep.cu, with each kind of feedback.

Further arguments go to each nanfuzz run.
"""

import argparse
import statistics
from pathlib import Path

from common import DEFAULT_NANFUZZ, MISSED, first_hit, print_head, print_row

FAULTS = ["at_a_threshold", "in_a_last_block", "behind_branches"]
FEEDBACK = ["none", "edges", "launches", "edges,launches"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", default="10s")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--device", default="cpu")
    args, more = parser.parse_known_args()
    # A GPU reports no edges, and so nothing about the branches of the last fault.
    kinds, names = (FEEDBACK, FAULTS) if args.device == "cpu" else (FEEDBACK[::2], FAULTS[:-1])
    print_head(["found; median seconds", *kinds])
    for name in names:
        target = f"{Path(__file__).with_name('deep.cu')}:{name}@{args.device}"
        cells = []
        for feedback in kinds:
            options = f"--op maxloc --jobs 1 --time {args.time} --feedback {feedback}".split()
            times = [
                first_hit(args.nanfuzz, target, *options, *more, "--seed", seed + 1)
                for seed in range(args.seeds)
            ]
            cells.append(
                f"{sum(t < MISSED for t in times)} of {len(times)}; {statistics.median(times):.2f}"
            )
        print_row([name, *cells])


if __name__ == "__main__":
    main()
