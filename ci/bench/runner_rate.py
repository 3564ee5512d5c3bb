"""Slices a second on the CPU runner, beside another nanfuzz; and how soon a run starts.

Both get the same cases. The zoo is measured with its fixes, so that no time goes to minimizing.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, fuzz, print_head, print_row


def rate(nanfuzz: Path, name: str, args: argparse.Namespace) -> float:
    same_cases = f"--cases={args.cases} --seed=1 --feedback=none --max-bytes={args.max_bytes}"
    run = fuzz(nanfuzz, f"{name}@cpu", *same_cases.split())
    if run["status"]:
        raise RuntimeError(f"{name}: {run['error'] or run['findings']}")
    return float(run["slices"] / run["targets"][0]["seconds"])


def print_starts(nanfuzz: Path) -> None:
    print_head(["seconds for a run of one case", "first", "second"])
    run = (f"{ROOT}/tests/data/tail.cu:row_max@cpu", "--op=maxloc", "--cases=1", "--length=1")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NANFUZZ_CACHE"] = cache
        seconds = []
        for _ in range(2):
            start = time.monotonic()
            fuzz(nanfuzz, *run)
            seconds.append(f"{time.monotonic() - start:.2f}")
        print_row(["tail.cu", *seconds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--baseline", type=Path, required=True, help="another nanfuzz")
    parser.add_argument("--cases", type=int, default=1500)
    parser.add_argument("--max-bytes", default="4M")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--filter", default="", help="a regular expression")
    args = parser.parse_args()
    listed = subprocess.check_output([args.nanfuzz, "targets", "builtin", "fixed", "--json"])
    names = [t["name"] for t in json.loads(listed)["targets"] if re.search(args.filter, t["name"])]
    print_head(["slices/s", "baseline", "this", "ratio"])
    ratios = []
    for name in names:
        # In turn, so that a busy moment does not fall on one of them alone.
        both = (args.baseline, args.nanfuzz)
        rounds = [[rate(each, name, args) for each in both] for _ in range(args.repeats)]
        old, new = map(max, zip(*rounds, strict=True))
        ratios.append(new / old)
        print_row([name, f"{old:,.0f}", f"{new:,.0f}", f"{new / old:.2f}"])
    print_row(["median", "", "", f"{statistics.median(ratios):.2f}"])
    print()
    print_starts(args.nanfuzz)


if __name__ == "__main__":
    main()
