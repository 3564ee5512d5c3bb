"""Slices a second on the PTX runner and on the source runner, and how soon a run starts.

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


def rate(nanfuzz: Path, name: str, args: argparse.Namespace, *options: str) -> float:
    same_cases = (
        "--cases",
        args.cases,
        "--seed=1",
        "--feedback=none",
        "--max-bytes",
        args.max_bytes,
    )
    runs = [fuzz(nanfuzz, f"{name}@cpu", *same_cases, *options) for _ in range(args.repeats)]
    if any(run["status"] for run in runs):
        raise RuntimeError(f"{name}: {runs[0]['error'] or runs[0]['findings']}")
    return max(float(run["slices"] / run["targets"][0]["seconds"]) for run in runs)


def print_starts(nanfuzz: Path) -> None:
    print_head(["seconds for a run of one case", "first", "second"])
    run = (f"{ROOT}/tests/data/tail.cu:row_max@cpu", "--op=maxloc", "--cases=1", "--length=1")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NANFUZZ_CACHE"] = cache
        for runner in ("source", "ptx"):
            seconds = []
            for _ in range(2):
                start = time.monotonic()
                fuzz(nanfuzz, *run, "--runner", runner)
                seconds.append(f"{time.monotonic() - start:.2f}")
            print_row([runner, *seconds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--baseline", type=Path, help="another nanfuzz, for the source runner")
    parser.add_argument("--cases", type=int, default=1500)
    parser.add_argument("--max-bytes", default="4M")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--filter", default="", help="a regular expression")
    args = parser.parse_args()
    listed = subprocess.check_output([args.nanfuzz, "targets", "builtin", "fixed", "--json"])
    names = [t["name"] for t in json.loads(listed)["targets"] if re.search(args.filter, t["name"])]
    if args.baseline:
        old = subprocess.check_output([args.baseline, "targets", "builtin", "fixed", "--json"])
        names = [t["name"] for t in json.loads(old)["targets"] if t["name"] in names]
    print_head(["slices/s", "source", "ptx", "ratio"])
    zoo = []
    for name in names:
        if args.baseline:
            source = rate(args.baseline, name, args)
        else:
            source = rate(args.nanfuzz, name, args, "--runner=source")
        ptx = rate(args.nanfuzz, name, args, "--runner=ptx")
        print_row([name, f"{source:,.0f}", f"{ptx:,.0f}", f"{ptx / source:.2f}"])
        zoo += [ptx / source] * name.startswith("fixed")
    if zoo:
        print_row(["the zoo's median", "", "", f"{statistics.median(zoo):.2f}"])
    print()
    print_starts(args.nanfuzz)


if __name__ == "__main__":
    main()
