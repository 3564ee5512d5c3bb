"""The time to find each fault of relations.cu, with and without feedback from comparisons."""

import argparse
import statistics
from pathlib import Path

from common import DEFAULT_NANFUZZ, MISSED, first_hit, print_head, print_row

FAULTS = ["all_at_once", "by_selects", "by_extremes"]
FEEDBACK = ["none", "edges", "comparisons", "edges,comparisons"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", default="3s")
    parser.add_argument("--seeds", type=int, default=31)
    args = parser.parse_args()
    source = f"{Path(__file__).with_name('relations.cu')}@cpu"
    options = f"--op=max --length=7:16 --rows=1:4 --jobs=1 --time={args.time}".split()
    print_head(["found; median seconds", *FEEDBACK])
    for name in FAULTS:
        run = [source, f"--call=kernel<{name}><<<1, 1>>>(x, rows, n, value)", *options]
        cells = []
        for feedback in FEEDBACK:
            times = [
                first_hit(args.nanfuzz, *run, f"--feedback={feedback}", f"--seed={seed + 1}")
                for seed in range(args.seeds)
            ]
            found = sum(t < MISSED for t in times)
            cells.append(f"{found} of {len(times)}; {statistics.median(times):.2f}")
        print_row([name, *cells])


if __name__ == "__main__":
    main()
